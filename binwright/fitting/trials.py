"""Run several methods on one counted column, and rank their results."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from binwright.base.errors import BinwrightError, ColumnError
from binwright.core.counts import Counts
from binwright.core.notes import RelaxationNote, TimeoutNote
from binwright.core.problem import Problem
from binwright.core.registry import METHODS, Method, get_method_name, resolve_method
from binwright.fitting.evaluator import fit_counts
from binwright.fitting.options import Options, ValidatedOptions
from binwright.fitting.problem_builder import build_problem
from binwright.results.binning import Binning


@dataclass(frozen=True, eq=False)
class Trial:
    """One method's bins, or the reason why it has none."""

    method: str
    status: str  # the binning's, or else "skipped" or "failed"
    binning: Binning | None = None
    reason: str = ""
    seconds: float = float("nan")
    penalty: float = 0.0  # `bin_penalty` for each bin after the first

    @property
    def penalized_value(self) -> float:
        """The objective value that the method maximized; NaN without bins."""
        return self.binning.value - self.penalty if self.binning else float("nan")

    @property
    def relaxation_note(self) -> str | None:
        return self._find_note(RelaxationNote)

    @property
    def timed_out(self) -> bool:
        return self._find_note(TimeoutNote) is not None

    def _find_note(self, note_type: type[str]) -> str | None:
        notes = self.binning.notes if self.binning else ()
        return next((note for note in notes if isinstance(note, note_type)), None)


def run_trial(counts: Counts, options: ValidatedOptions, problem: Problem | None = None) -> Trial:
    """Fit with `options.method`, without warnings; any exception becomes a failed `Trial`.

    `problem` is the result of `build_problem`, if the caller already has it.
    """
    method = resolve_method(options.method)
    name = get_method_name(method)
    problem = problem or build_problem(counts, options)
    if reason := method.capabilities.get_unsupported_reason(problem):
        return Trial(name, "skipped", reason=reason)
    start = time.perf_counter()
    try:
        binning = fit_counts(counts, options, warn=False, problem=problem)
    except ColumnError as error:
        return Trial(name, "failed", reason=error.reason)
    except Exception as error:
        return Trial(name, "failed", reason=f"{type(error).__name__}: {error}")
    seconds = time.perf_counter() - start
    penalty = options.bin_penalty * max(binning.n_bins - 1, 0)
    return Trial(name, binning.status, binning, seconds=seconds, penalty=penalty)


def list_methods() -> list[Method]:
    """List the registered methods, with the default first so that it wins an exact tie."""
    return [
        resolve_method(name) for name in sorted(METHODS, key=lambda name: name != Options.method)
    ]


def resolve_methods(methods: Any) -> list[Method]:
    """Resolve a name, a method object, or a list of either."""
    is_collection = isinstance(methods, Iterable) and not isinstance(methods, str)
    if resolved := [resolve_method(method) for method in (methods if is_collection else [methods])]:
        return resolved
    raise BinwrightError("the list of methods is empty; name at least one from bw.methods()")


def rank_trials(trials: Iterable[Trial], min_bins: int) -> list[Trial]:
    """Sort stably by meeting `min_bins`, then penalised score, then proof of optimality."""

    def get_sort_key(trial: Trial) -> tuple[float, ...]:
        if (binning := trial.binning) is None:
            return (1,)
        missing_bin_count = max(min_bins - binning.n_bins, 0)
        proof_rank = binning.status != "optimal", binning.bound is None
        score = round(trial.penalized_value, 10)
        return 0, missing_bin_count, -score, *proof_rank, binning.n_bins

    return sorted(trials, key=get_sort_key)
