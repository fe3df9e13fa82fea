"""The evaluator: it recounts any method's proposal, validates it, and builds the `Binning`."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from binwright.aggregation.column import count_column
from binwright.aggregation.row_data import RowData
from binwright.base.arrays import Floats
from binwright.base.errors import ColumnError, emit_warning, format_values
from binwright.core.bins import Bins
from binwright.core.counts import Counts
from binwright.core.layout import compute_thresholds
from binwright.core.notes import HiddenSegmentNote
from binwright.core.problem import Problem
from binwright.core.registry import Proposal, get_method_name
from binwright.core.shared_results import shareable
from binwright.core.solving import resolve_proposal, solve_problem
from binwright.fitting.assembly import assemble_binning
from binwright.fitting.layout_fields import build_layout_fields
from binwright.fitting.min_share import LoweredMinShare, find_lower_min_share
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.problem_builder import build_problem
from binwright.formulations.dp.bounds import get_tightest_bound
from binwright.formulations.grouping.partition_bound import compute_partition_bound
from binwright.inputs.precision import round_to_precision
from binwright.results.binning import Binning
from binwright.results.record import Status

# The relative difference between a bound and a score that rounding or a solver can cause.
_BOUND_TOLERANCE = 1e-9
_MAX_HIDDEN_FEATURE_SCORE = 0.1  # with a higher IV, `min_share` does not hide the feature


def bin_column(name: str, x: Any, target: RowData[Any], options: ValidatedOptions) -> Binning:
    return fit_counts(count_column(name, x, target, options.aggregation), options)


def fit_counts(
    counts: Counts[Any],
    options: ValidatedOptions,
    *,
    warn: bool = True,
    problem: Problem | None = None,
) -> Binning:
    """Bin an aggregated column with the manual bins in `options`, or else with its method.

    For a target that is not binary, the result is of that target's class instead of `Binning`.
    `problem` is the result of `build_problem`, if the caller already has it.
    """
    if warn and counts.single_precision:
        _warn_equal_special_values(counts)
    if options.bins is not None:
        binning = options.bins.refit_counts(counts)
        if options.unseen_rule == "auto":
            return binning
        return replace(binning, layout=replace(binning.layout, unseen_rule=options.unseen_rule))
    problem = problem or build_problem(counts, options)
    if options.cuts is not None or options.groups is not None:
        return _build_manual_binning(problem, options)
    method, name = options.method, get_method_name(options.method)
    rng = np.random.default_rng(options.seed)
    solved_problem, proposal = solve_problem(problem, method, rng, warn=warn)
    binning = evaluate_proposal(solved_problem, proposal, options=options, method=name)
    if binning.method != name:  # shared with a method that made the same proposal
        binning = replace(binning, method=name, details=proposal.details)
    return binning if solved_problem is problem else replace(binning, status="relaxed")


@shareable
def evaluate_proposal(
    problem: Problem, proposal: Proposal, options: ValidatedOptions, method: str
) -> Binning:
    """Build the `Binning` for `proposal`; raise if it violates a constraint or its own bound."""
    counts, cuts = resolve_proposal(problem, proposal)
    bins = counts.grid(cuts).split()
    if counts.regular_count and (violations := problem.broken_by(bins)):
        reason = f"method {method!r} proposed bins that break {', '.join(map(str, violations))}"
        raise ColumnError(counts.name, reason)
    layout_fields = build_layout_fields(counts, cuts, options.closed, problem.counts.levels)
    score = float(problem.score(bins).sum())
    absolute_gap = _compute_absolute_gap(problem, proposal.bound, score, method)
    # A proof over cuts covers only the groupings that are contiguous in the order of the levels.
    has_other_groupings = proposal.groups is None and len(counts.levels) > 2
    if proposal.proved and has_other_groupings and absolute_gap != 0:
        bound = get_tightest_bound(proposal.bound, compute_partition_bound(problem))
        absolute_gap = _compute_absolute_gap(problem, bound, score, method)
    is_optimal = proposal.proved and (absolute_gap == 0 or not has_other_groupings)
    status: Status = "optimal" if is_optimal else "feasible"
    return assemble_binning(
        replace(problem, counts=counts) if proposal.groups is not None else problem,
        cuts,
        options,
        layout_fields,
        method=method,
        status=status,
        absolute_gap=absolute_gap,
        notes=(
            *proposal.notes,
            *_build_single_bin_notes(problem, bins),
            *_build_min_share_notes(problem, options, score),
        ),
        details=proposal.details,
    )


def _warn_equal_special_values(counts: Counts) -> None:
    """Warn if float32 rounds several special values to one number that occurs in the column."""
    rounded = round_to_precision(counts.special, single_precision=True)
    for index, number in enumerate(rounded):
        equal_values = list(compress(counts.special, rounded == number))
        if len(equal_values) > 1 and counts.special_and_missing_counts[index].any():
            emit_warning(
                f"column {counts.name!r}: the special values {format_values(equal_values)} are one"
                " number in float32, so they share a bin; load the column as float64"
            )


def _compute_absolute_gap(
    problem: Problem, bound: float | None, score: float, method: str
) -> float | None:
    """Return the proved limit on what another binning adds to the score, or None."""
    # A bound over cells that are ranges of values does not cover the cuts inside those ranges.
    if bound is None or problem.counts.cell_minima is not None:
        return None
    gap, tolerance = bound - score, _BOUND_TOLERANCE * abs(score) + 1e-14
    if gap < -tolerance:
        reason = f"method {method!r} claimed a bound below the score of its own bins"
        raise ColumnError(problem.counts.name, reason)
    return gap if gap > tolerance else 0.0


def _build_single_bin_notes(problem: Problem, bins: Bins) -> list[str]:
    if len(bins) > 1:
        return []
    if not problem.counts.regular_count:
        return ["every value is missing or special"]
    unmet = problem.describe_unmet_bin_constraints(bins)
    return [f"all regular rows together fall short of {unmet}"] if unmet else []


def _build_min_share_notes(problem: Problem, options: ValidatedOptions, score: float) -> list[str]:
    if options.min_share == "auto":
        return [
            f"min_share was lowered from {lowered.original_share:g} to {lowered.share:g}, because "
            "a rare segment has most of the IV"
            for lowered in problem.get_constraints(LoweredMinShare)
        ]
    if score < _MAX_HIDDEN_FEATURE_SCORE and (lowered := find_lower_min_share(problem)):
        note = (
            f"min_share={options.min_share:g} hides a rare segment that has most of the IV; "
            f"set min_share={lowered.share:g} or 'auto'"
        )
        return [HiddenSegmentNote(note)]
    return []


def _build_manual_binning(problem: Problem, options: ValidatedOptions) -> Binning:
    counts = problem.counts
    cuts: Floats
    if options.groups is None:
        cuts = compute_thresholds(options.cuts or (), options.closed, counts.single_precision)
        layout_fields: dict[str, Any] = {"cuts": options.cuts}
    else:
        cell_by_level = {level: cell for cell, (level,) in enumerate(counts.levels)}
        groups = [
            [cell_by_level.pop(level) for level in group if level in cell_by_level]
            for group in options.groups
        ]
        if cell_by_level:
            raise ColumnError(
                counts.name,
                f"`groups` leaves out the levels {format_values(cell_by_level)}; add them, "
                "or pass a fitted Binning as `bins`",
            )
        counts, cuts = counts.regroup_cells(groups), np.arange(len(groups) - 1.0)
        layout_fields = {"groups": options.groups}
    unconstrained = Problem(counts, problem.objective)
    return assemble_binning(
        unconstrained, cuts, options, layout_fields, method="manual", status="manual"
    )
