"""`dplc`: dynamic programming with local constraints."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated

from numpy.random import Generator

from binwright.base.validation import Bounds, check_fields
from binwright.core.problem import Problem
from binwright.core.registry import LOCAL_CONSTRAINTS, Capabilities, Proposal, register
from binwright.core.totals import ALL_TARGETS
from binwright.core.trend import has_turn
from binwright.formulations.deadline import Deadline
from binwright.formulations.dp.bounds import compute_upper_bound
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.paths import find_best_paths, select_best_shape
from binwright.formulations.dp.refinement import (
    DEFAULT_EXHAUSTIVE_CUT_COUNT,
    DEFAULT_QUANTILE_COUNT,
    DEFAULT_REFINEMENT_COUNT,
    find_refined_paths,
)
from binwright.formulations.dp.turn_bound import compute_turn_bound
from binwright.formulations.grouping.ordered_partition_search import OrderedPartitionSearch
from binwright.formulations.grouping.partition_bound import (
    MAX_PARTITION_LEVELS,
    compute_partition_bound,
)
from binwright.formulations.grouping.regrouping import optimize_grouping
from binwright.formulations.grouping.subsets import CandidateSubsets, Groups

# Up to this count, the bound over all subsets of levels is faster than the hull's, and tighter.
_MAX_FEW_LEVELS = 8


@register("dplc")
@dataclass(frozen=True)
class DynamicProgram:
    """Dynamic programming with local constraints, exact over its candidates.

    Both parameters apply only under `candidates="auto"`.

    Parameters
    ----------
    all_cuts_up_to : int, default 128
        If the column has at most this many feasible cuts, all of them are candidates.
    refinements : int, default 4
        Otherwise, the maximum number of times that each shape is solved again on candidates
        around its best cuts. Refinement stops early when the score does not improve.

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.formulations import DynamicProgram
    >>> x, y = [1] * 40 + [2] * 40, [0, 0, 0, 1] * 10 + [0, 1] * 20
    >>> binning = bw.fit(x, y, method=DynamicProgram(all_cuts_up_to=500))
    >>> binning.n_bins, binning.status
    (2, 'optimal')
    """

    all_cuts_up_to: Annotated[int, Bounds(0)] = DEFAULT_EXHAUSTIVE_CUT_COUNT
    refinements: Annotated[int, Bounds(0)] = DEFAULT_REFINEMENT_COUNT

    capabilities = Capabilities(
        exact=True, constraints=LOCAL_CONSTRAINTS, chooses_shape=True, targets=ALL_TARGETS
    )

    def __post_init__(self) -> None:
        check_fields(self)

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        proposal, counts = self.solve_on_axis(problem), problem.counts
        # No order of the levels contains the best grouping for three or more classes.
        is_searchable = (
            counts.kind == "categorical" and 2 < len(counts.levels) <= MAX_PARTITION_LEVELS
        )
        if not (counts.has_many_classes and is_searchable and problem.candidates == "auto"):
            return proposal
        return optimize_grouping(problem, proposal, _search_subsets)

    def solve_on_axis(self, problem: Problem, *, with_bound: bool = True) -> Proposal:
        """Return the best cuts along the axis; for levels, that is their order of target mean."""
        cut_range, shapes = FeasibleCutRange(problem), problem.trend.shapes
        get_bound = cache(partial(compute_upper_bound, cut_range))
        is_auto = problem.candidates == "auto"
        all_cuts = cut_range.get_all_cuts(self.all_cuts_up_to) if is_auto else None
        if all_cuts is not None:
            paths = find_best_paths(problem, all_cuts, shapes)
        elif is_auto:
            paths = find_refined_paths(cut_range, get_bound, self.refinements)
        else:
            paths = find_best_paths(problem, problem.candidate_cuts(DEFAULT_QUANTILE_COUNT), shapes)
        if not paths:
            return Proposal(proved=True)
        best_shape = select_best_shape(problem, paths)
        path = paths[best_shape]
        if not with_bound:
            return Proposal(path.cuts, proved=True)
        # With three or more levels, some groupings are not contiguous in event rate order.
        if all_cuts is not None and len(problem.counts.levels) < 3:
            return Proposal(path.cuts, proved=True, bound=path.score)
        if (
            2 < len(problem.counts.levels) <= _MAX_FEW_LEVELS
            and not problem.counts.has_many_classes
        ):
            return Proposal(path.cuts, proved=True, bound=compute_partition_bound(problem))
        competing_shapes = problem.get_competing_shapes(problem.get_shape_penalty(best_shape))
        if has_turn(best_shape) and problem.counts.kind == "numerical":
            # A monotone binning is a peak and a valley, so the other shapes need no bound.
            other_shapes = [
                shape for shape in competing_shapes if has_turn(shape) and shape != best_shape
            ]
            bound = compute_turn_bound(problem, path, [best_shape, *other_shapes])
        else:
            bounds = [item for shape in competing_shapes if (item := get_bound(shape)) is not None]
            bound = max(bounds) if len(bounds) == len(competing_shapes) else None
        return Proposal(path.cuts, proved=True, bound=bound)


def _search_subsets(subsets: CandidateSubsets, incumbent: Groups | None) -> Proposal:
    return OrderedPartitionSearch(subsets, Deadline(math.inf), incumbent).find_best_grouping()
