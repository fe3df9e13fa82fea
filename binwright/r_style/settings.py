"""Translate the controls into fit options, constraints and tuned methods."""

from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from binwright.aggregation.column import AggregationOptions
from binwright.aggregation.reliability import MIN_RELIABILITY
from binwright.base.arrays import Bools
from binwright.core.bins import Bins
from binwright.core.constraints import BinConstraint, Constraint
from binwright.core.counts import Counts
from binwright.core.registry import Method, get_method_name, resolve_method
from binwright.core.totals import Totals
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.trials import list_methods
from binwright.fitting.validation import validate_options
from binwright.inputs.columns import Column
from binwright.inputs.levels import LevelColumn
from binwright.r_style.control import Control

# The controls that set a method's field of the same name.
TUNING_FIELDS = frozenset(
    {"pvalue_threshold", "penalty", "min_iv_gain", "max_depth", "max_iterations", "max_n_prebins"}
    | {"population_size", "max_generations", "mutation_rate", "initial_temperature", "cooling_rate"}
)
_ADAPTIVE_CANDIDATE_METHODS = {"dplc", "bb"}
_GRIDLESS_METHODS = {"ewb", "ubsd"}
_MAX_UNMERGED_LEVELS = 20
# `gap` stops a solver at the same point on any machine; `time_limit` is only a safeguard.
_AUTO_SOLVER_LIMITS = {"gap": 1e-4, "time_limit": 10.0}


@dataclass(frozen=True)
class NoRareSingletonBin(BinConstraint):
    """Forbids a bin of one rare level, identified by its class counts in any level order."""

    cutoff: float
    rare_counts: tuple[complex, ...]  # non-events + events * 1j

    def allows(self, bins: Bins) -> Bools:
        return ~np.isin(bins.non_events + 1j * bins.events, self.rare_counts)

    def __str__(self) -> str:
        return f"cat_cutoff={self.cutoff:g}"


def build_method_options(
    method: str | Method, min_bins: int, max_bins: int, control: Control, totals: Totals
) -> list[ValidatedOptions]:
    """Return the validated options of each method to run."""
    shared_options = {
        "min_bins": min_bins,
        "max_bins": max_bins,
        "min_share": control.min_share if control.explicit_shares else "auto",
        "min_events": control.min_bads * totals.events or None,
        "trend": control.trend,
        "closed": "right" if control.include_upper_bound else "left",
    }
    # A method object keeps its own tuning, except for the controls that were given.
    names = TUNING_FIELDS if isinstance(method, str) else TUNING_FIELDS & control.explicit_fields
    tuning = {name: getattr(control, name) for name in names}
    if method == "auto":
        methods = [
            _apply_tuning(default_method, tuning | _AUTO_SOLVER_LIMITS)
            for default_method in list_methods()
        ]
    else:
        methods = [_apply_tuning(resolve_method(method), tuning)]
    return [
        validate_options(
            {
                **shared_options,
                "method": tuned_method,
                "candidates": _resolve_candidates(tuned_method, control),
            }
        )
        for tuned_method in methods
    ]


def resolve_aggregation(options: ValidatedOptions, column: Column) -> AggregationOptions:
    """Merge the noisy levels of a column with many levels, even if `min_bins` is then relaxed."""
    if isinstance(column, LevelColumn):
        present_levels = compress(column.levels, column.count_rows_by_level().tolist())
        if len({*present_levels} - {None}) > _MAX_UNMERGED_LEVELS:
            return replace(options.aggregation, min_reliability=MIN_RELIABILITY)
    return options.aggregation


def build_level_constraints(counts: Counts, control: Control) -> tuple[Constraint, ...]:
    """Return the constraints that `cat_cutoff` adds to the minimum bin size."""
    if len(counts.levels) < 2:
        return ()
    non_events, events = counts.get_cell_statistics().sum(axis=1).T
    shares = (non_events + events) / counts.totals.count
    is_rare = (shares < control.cat_cutoff) & (shares >= control.min_share - 1e-12)
    is_rare &= [len(levels) == 1 for levels in counts.levels]
    rare_counts = (non_events + 1j * events)[is_rare].tolist()
    return (NoRareSingletonBin(control.cat_cutoff, tuple(rare_counts)),) if rare_counts else ()


def _apply_tuning(method: Any, tuning: dict[str, Any]) -> Method:
    if not is_dataclass(method) or isinstance(method, type):
        return method  # type: ignore[return-value]
    overrides = {field.name: tuning[field.name] for field in fields(method) if field.name in tuning}
    return replace(method, **overrides)  # type: ignore[return-value]


def _resolve_candidates(method: Method, control: Control) -> int | str:
    """Return the `candidates` option, which applies `max_n_prebins` to methods without it."""
    name = get_method_name(method)
    if hasattr(method, "max_n_prebins") or name in _GRIDLESS_METHODS:
        return "auto"
    if name in _ADAPTIVE_CANDIDATE_METHODS and "max_n_prebins" not in control.explicit_fields:
        return "auto"
    return control.max_n_prebins
