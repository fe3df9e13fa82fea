"""The reference optimum against which `compare` measures each result."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, nan
from typing import NamedTuple

from binwright.core.counts import Counts
from binwright.core.registry import resolve_method
from binwright.core.trend import has_turn
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.trials import Trial, list_methods, run_trial

_VALUE_TOLERANCE = 1e-10


class _Solution(NamedTuple):
    """A trial's bins. `value` and `bound` are net of `bin_penalty`."""

    trend: str
    bin_count: int
    value: float
    bound: float | None


class ReferenceOptimum:
    """The best comparable binning among `trials` and the solution of an exact method."""

    def __init__(self, counts: Counts, options: ValidatedOptions, trials: Sequence[Trial]) -> None:
        self._options, self._counts = options, counts
        exact_solutions, solutions = self._solve_exactly(options.trend), _list_solutions(trials)
        self._solutions = [*exact_solutions, *solutions]
        self._selected_shapes = [solution.trend for solution in exact_solutions]
        if options.trend == "auto":
            # trend="auto" rejects a peak or valley with a small gain, so solve those shapes
            # separately.
            for shape in {solution.trend for solution in solutions} - {*self._selected_shapes}:
                self._solutions += self._solve_exactly(shape) if has_turn(shape) else []
        self._min_bins = min(
            max((solution.bin_count for solution in self._solutions), default=0), options.min_bins
        )

    def measure_gap(self, trial: Trial) -> tuple[float, float]:
        """Return the share of the optimum that `trial` reaches, and its proved relative gap."""
        binning, value = trial.binning, trial.penalized_value
        # If `min_bins` was relaxed, the objective values are not comparable.
        if binning is None or binning.n_bins < self._min_bins:
            return nan, nan
        comparable_solutions = [
            solution for solution in self._solutions if self._is_comparable(solution, binning.trend)
        ]
        best = max(comparable_solutions, key=lambda solution: solution.value)
        bounds = [
            solution.bound
            for solution in comparable_solutions
            if solution.trend == best.trend and solution.bound is not None
            if solution.bound > best.value - _VALUE_TOLERANCE
        ]
        is_best = value > best.value - _VALUE_TOLERANCE
        share = 1.0 if is_best else value / best.value if best.value > 0 else nan
        if not bounds:
            return share, nan
        if (absolute_gap := min(bounds) - value) < _VALUE_TOLERANCE:
            return share, 0.0
        return share, absolute_gap / abs(value) if abs(value) > _VALUE_TOLERANCE else inf

    def _is_comparable(self, solution: _Solution, trend: str) -> bool:
        is_penalized_turn = self._options.trend == "auto" and has_turn(solution.trend)
        return solution.bin_count >= self._min_bins and (
            not is_penalized_turn or solution.trend in {trend, *self._selected_shapes}
        )

    def _solve_exactly(self, trend: str) -> list[_Solution]:
        """Return the solution of the first exact method that solves the problem, or none.

        If another grouping of levels may be better, the solution of "milp" is added.
        """
        for method in list_methods():
            options = replace(self._options, method=method, trend=trend)
            if method.capabilities.exact and (trial := run_trial(self._counts, options)).binning:
                if trial.binning.kind != "categorical" or trial.status == "optimal":
                    return _list_solutions([trial])
                regrouped = run_trial(self._counts, replace(options, method=resolve_method("milp")))
                return _list_solutions([trial, regrouped])
        return []


def _list_solutions(trials: Sequence[Trial]) -> list[_Solution]:
    return [
        _Solution(
            binning.trend,
            binning.n_bins,
            trial.penalized_value,
            None if binning.bound is None else binning.bound - trial.penalty,
        )
        for trial in trials
        if (binning := trial.binning)
    ]
