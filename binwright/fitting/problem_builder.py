"""Translate validated options into the constraints and candidates of a `Problem`."""

from typing import Any

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError, ColumnError, format_values
from binwright.core.builtin_constraints import (
    FixedCuts,
    MaxPeriodReversal,
    MaxPValue,
    MaxShare,
    MinClassCounts,
    MinPureBinSize,
    MinRateGap,
    MinShare,
)
from binwright.core.constraints import BinCount, Constraint
from binwright.core.counts import Counts
from binwright.core.layout import compute_thresholds
from binwright.core.problem import Problem
from binwright.core.targets.multiclass import MulticlassTotals
from binwright.core.totals import TargetModel
from binwright.core.trend import CURVATURE_SIGNS, Curvature, Trend
from binwright.fitting.cut_step import CutStep
from binwright.fitting.min_share import DEFAULT_MIN_SHARE, find_lower_min_share, replace_min_share
from binwright.fitting.options import ValidatedOptions


def build_problem(counts: Counts[Any], options: ValidatedOptions) -> Problem:
    trend, candidates = options.trend, options.candidates
    _check_options_apply(counts.totals, options)
    if (
        counts.has_many_classes
        and trend == "auto"
        and (counts.levels or not counts.totals.has_event)
    ):
        trend = "none"  # bins can differ in other classes than the event class
    if counts.kind == "categorical" and trend not in {"descending", "none"}:
        trend = "ascending"  # levels are ordered by their event rates
    if counts.has_levels and (options.fixed_cuts or isinstance(candidates, tuple)):
        option = "`fixed_cuts`" if options.fixed_cuts else "a list of candidates"
        raise ColumnError(
            counts.name, f"{option} needs a numerical column, but this one holds levels"
        )
    fixed_thresholds = compute_thresholds(
        options.fixed_cuts, options.closed, counts.single_precision
    )
    if options.cut_step is not None and not counts.has_levels:
        step = CutStep(options.cut_step, options.closed, counts.single_precision)
        counts = step.merge_cells(counts, fixed_thresholds)
    if isinstance(candidates, tuple):
        candidates = tuple(
            compute_thresholds(candidates, options.closed, counts.single_precision).tolist()
        )
    if options.max_reversal_z is not None and not counts.period_labels:
        raise BinwrightError("max_reversal_z needs `period`, a label for each row")
    constraints = (
        *_build_cut_constraints(counts, options, fixed_thresholds),
        Trend(trend),
        *([Curvature(trend)] if trend in CURVATURE_SIGNS else []),
        *_build_constraints(options, counts.axis.has_two_classes),
    )
    problem = Problem(
        counts,
        options.objective,
        (*constraints, *options.constraints),
        candidates,
        bin_penalty=options.bin_penalty,
    )
    is_automatic = options.min_share == "auto" and options.cuts is None and options.groups is None
    lowered = find_lower_min_share(problem) if is_automatic else None
    return replace_min_share(problem, lowered) if lowered else problem


def _build_cut_constraints(
    counts: Counts[Any], options: ValidatedOptions, fixed_thresholds: Floats
) -> list[Constraint]:
    """Return the fixed cuts, and the range of the number of bins that have rows."""
    if not options.fixed_cuts:
        return [BinCount(options.min_bins, options.max_bins)]
    cells = tuple(counts.snap_cuts(fixed_thresholds).tolist())
    empty_bin_count = len(options.fixed_cuts) - len(cells)
    return [
        BinCount(max(options.min_bins - empty_bin_count, 1), options.max_bins - empty_bin_count),
        FixedCuts(options.fixed_cuts, cells),
    ]


def _check_options_apply(totals: TargetModel, options: ValidatedOptions) -> None:
    """Reject the options that refer to an event class, if the target has none."""
    is_set = {
        "min_events": bool(options.min_events),
        "min_non_events": bool(options.min_non_events),
    }
    if totals.target_type == "continuous":
        reason = "does not apply to a continuous target; use `min_share`"
    elif isinstance(totals, MulticlassTotals) and not totals.has_event:
        is_set |= {
            "trend": options.trend not in {"auto", "none"},
            "min_rate_gap": bool(options.min_rate_gap),
            "max_reversal_z": options.max_reversal_z is not None,
        }
        reason = f"applies to one class; name one of {format_values(totals.classes)} with `event`"
    else:
        return
    if name := next(filter(is_set.get, is_set), None):
        raise BinwrightError(f"{name}={getattr(options, name)!r} {reason}")


def _build_constraints(options: ValidatedOptions, has_two_classes: bool) -> list[Constraint]:
    constraints: list[Constraint] = []
    if min_share := DEFAULT_MIN_SHARE if options.min_share == "auto" else options.min_share:
        constraints.append(MinShare(min_share))
    if options.max_share is not None:
        constraints.append(MaxShare(options.max_share))
    if options.min_non_events or options.min_events:
        constraints.append(MinClassCounts(options.min_non_events or 0, options.min_events or 0))
    if has_two_classes and (options.min_non_events is None or options.min_events is None):
        constraints.append(
            MinPureBinSize(options.min_non_events is None, options.min_events is None)
        )
    if options.min_rate_gap:
        constraints.append(MinRateGap(options.min_rate_gap))
    if options.max_pvalue is not None:
        constraints.append(MaxPValue(options.max_pvalue))
    if options.max_reversal_z is not None:
        constraints.append(MaxPeriodReversal(options.max_reversal_z))
    return constraints
