"""Proved upper bounds on the regular bins' score, over all cuts or groupings.

Each bound is the optimum of a relaxation, solved by dynamic programming: at most `max_bins` bins
on the hull vertices of the ROC curve, with no other constraint. The proofs are in papers/.
"""

import math

import numpy as np

from binwright.base.arrays import Floats, compile_tiered_kernel, to_unsigned
from binwright.core.bins import Grid
from binwright.core.problem import MAX_CANDIDATES
from binwright.core.search.interval_graph import get_node_pairs
from binwright.core.trend import PHASES
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.paths import compute_max_bin_count

_BATCH_SIZE = 16_384  # bins, whose temporary arrays fit in the CPU cache


def compute_upper_bound(cut_range: FeasibleCutRange, shape: str) -> float | None:
    """Return an upper bound for binnings of `shape`, or None if no bound is proved."""
    problem = cut_range.problem
    if not (problem.objective.convex and problem.counts.axis.has_two_classes):
        return None
    if problem.counts.kind == "categorical":
        grid = _build_grouping_polygon(cut_range)
    elif shape in {"ascending", "descending"}:
        grid = problem.counts.grid(cut_range.get_hull_cuts(PHASES[shape][0]))
    else:
        return None
    if grid is None or grid.last_node > MAX_CANDIDATES:
        return None
    node_count = grid.last_node + 1
    start, end = get_node_pairs(node_count)
    best = np.empty((compute_max_bin_count(problem) + 1, node_count))
    best.fill(-np.inf)
    best[0, 0] = 0.0
    nodes_per_batch = _BATCH_SIZE // node_count
    for first in range(1, node_count, nodes_per_batch):
        stop = min(first + nodes_per_batch, node_count)
        batch = slice(math.comb(first, 2), math.comb(stop, 2))
        scores = problem.score(grid.make_bins(start[batch], end[batch]))
        _extend_paths(best, np.ascontiguousarray(scores), first, stop)
    return max(best[:, -1].tolist())


@compile_tiered_kernel
def _extend_paths(best: Floats, scores: Floats, first: int, stop: int) -> None:
    """Set `best[k, end]`, the best score of k bins up to `end`, for `first` <= `end` < `stop`.

    `scores` are those of all bins with these ends, in the order of `get_node_pairs`.
    """
    offset = 0
    for end in range(first, stop):
        for k in range(1, len(best)):
            best_score = -np.inf
            for start in range(end):
                score = best[k - 1, start] + scores[to_unsigned(offset + start)]
                best_score = score if score > best_score else best_score
            best[k, end] = best_score
        offset += end


def get_tightest_bound(*bounds: float | None) -> float | None:
    """Return the smallest of `bounds`, ignoring None and positive infinity."""
    return min((bound for bound in bounds if bound is not None and bound < math.inf), default=None)


def _build_grouping_polygon(cut_range: FeasibleCutRange) -> Grid | None:
    """Return the vertices of a polygon that contains every feasible union of leading bins.

    Every union of levels lies within the ROC curve of the levels in event rate order. The ends
    of that curve are truncated where a bin would be too small. This can split a level, so
    positions are fractional level indices.
    """
    problem = cut_range.problem
    cells = problem.counts.cells()[1]
    level_count = len(cells)
    head, tail = _find_end_positions(cut_range, cells), _find_end_positions(cut_range, cells[::-1])
    if head is None or tail is None or head[-1] > level_count - tail[-1]:
        return None
    rates = cells[:, 1] / cells.sum(axis=1)
    vertices = np.flatnonzero(rates[1:] != rates[:-1]) + 1.0
    interior = vertices[(vertices > head[-1]) & (vertices < level_count - tail[-1])]
    ends = [0.0, *head, *(level_count - position for position in tail), level_count]
    positions = np.array(sorted({*ends, *interior.tolist()}))
    curve = Grid.from_table(cells, problem.counts.totals)
    non_events, events = (
        np.maximum.accumulate(np.interp(positions, np.arange(level_count + 1), cumulative))
        for cumulative in curve.sums
    )
    return Grid(positions[1:-1], (non_events, events), curve.totals)


def _find_end_positions(cut_range: FeasibleCutRange, cells: Floats) -> list[float] | None:
    """Return the extreme end positions of a first bin of `cells`, or None if there are none.

    These are the ends of the shortest and longest pure bin, if a pure bin is feasible, followed
    by the end of the shortest bin that contains both classes.
    """
    problem = cut_range.problem
    curve = Grid.from_table(cells, problem.counts.totals)
    cumulative_counts = curve.weight, curve.non_events, curve.events
    limits = zip(problem.min_bin_size, cumulative_counts, strict=True)
    if any(minimum > cumulative[-1] for minimum, cumulative in limits):
        return None
    min_end = max(map(_interpolate_position, cumulative_counts, problem.min_bin_size, strict=True))
    absent_class = next((label for label in (0, 1) if cells[0, label] == 0), None)
    if absent_class is None:
        return [min_end]
    class_counts = cells[:, absent_class]
    if not (has_class := class_counts > 0).any():
        return None
    pure_end = int(np.argmax(has_class))
    min_count = float(class_counts[has_class].min())
    mixed_end = max(min_end, _interpolate_position(cumulative_counts[1 + absent_class], min_count))
    if min_end <= pure_end and cut_range.meets_minimums(curve.split([pure_end])[:1]):
        return [min_end, pure_end, mixed_end]
    return [mixed_end]


def _interpolate_position(cumulative: Floats, count: float) -> float:
    """Return the fractional level index at which `cumulative` first reaches `count`."""
    if not (index := int(cumulative.searchsorted(count))):
        return 0.0
    return index - (cumulative[index] - count) / (cumulative[index] - cumulative[index - 1])
