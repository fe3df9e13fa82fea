"""The search state of `bb` for one shape: open ranges of cuts, and the bins between them.

A convex score attains its maximum at a vertex of each range's convex hull, so the vertices
represent the whole range. Each constraint is relaxed to hold if some cut in the range satisfies
it, and becomes exact when the range is a single cut. papers/formulations.md has the proof.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from binwright.base.arrays import Bools, Floats, Ints, expand_ranges
from binwright.core.bins import Bins
from binwright.core.builtin_constraints import FixedCuts, MaxShare
from binwright.core.trend import PHASES
from binwright.formulations.branching.curve import CumulativeCountCurve
from binwright.formulations.branching.range_paths import (
    ArcEndpoints,
    RangeArcs,
    compute_slot_bounds,
)
from binwright.formulations.dp.paths import compute_max_bin_count


@dataclass
class CutRangeGraph:
    """Range r is the nodes `low[r]` to `high[r]`; arc a is the bins from `tail[a]` to `head[a]`."""

    curve: CumulativeCountCurve
    shape: str
    low: Ints
    high: Ints
    tail: Ints
    head: Ints

    @classmethod
    def make_root(cls, curve: CumulativeCountCurve, shape: str) -> Self:
        """Return the graph with three ranges: the first node, all cuts, and the last node."""
        last_node = curve.grid.last_node
        low, high = np.array([0, 1, last_node]), np.array([0, last_node - 1, last_node])
        return cls(curve, shape, low, high, np.array([0, 0, 1, 1]), np.array([1, 2, 1, 2]))

    @cached_property
    def hull_points(self) -> tuple[Ints, Ints]:
        """The concatenated hull nodes of all ranges, and their number in each range."""
        ranges = zip(self.low.tolist(), self.high.tolist(), strict=True)
        hulls = [self.curve.get_hull_nodes(low, high) for low, high in ranges]
        return np.concatenate(hulls), np.array([len(hull) for hull in hulls])

    @property
    def table_size(self) -> int:
        """The approximate number of floats that `compute_bounds` holds in memory."""
        sizes, max_bins = self.hull_points[1], compute_max_bin_count(self.curve.problem)
        return int(sizes[self.tail] @ sizes[self.head] + sizes[self.head].sum() * max_bins)

    def compute_bounds(self) -> tuple[Floats, Floats]:
        """Return upper bounds on the score of a binning through each arc and each hull point."""
        problem, (nodes, sizes) = self.curve.problem, self.hull_points
        point_bounds = np.full(len(nodes), -np.inf)
        if not len(self.tail):
            return np.empty(0), point_bounds
        arcs, max_bins = self._build_arcs(), compute_max_bin_count(problem)
        slot_bounds = compute_slot_bounds(
            arcs, PHASES[self.shape], problem.min_bins, max_bins, len(self.low) - 1
        )
        arc_indices, ranks = _expand_groups(sizes[self.head])
        point_indices = _compute_offsets(sizes)[self.head[arc_indices]] + ranks
        np.maximum.at(point_bounds, point_indices, slot_bounds)
        return np.maximum.reduceat(slot_bounds, arcs.head.slot_offsets[:-1]), point_bounds

    def select_arcs(self, mask: Bools) -> Self:
        """Return the subgraph with the arcs in `mask` and the ranges incident to them."""
        tail, head = self.tail[mask], self.head[mask]
        ranges = np.unique(np.concatenate([tail, head, [0, len(self.low) - 1]]))
        tail, head = ranges.searchsorted(tail), ranges.searchsorted(head)
        return replace(self, low=self.low[ranges], high=self.high[ranges], tail=tail, head=head)

    def split_ranges(self, part_counts: Ints) -> Self:
        """Split range r into `part_counts[r]` ranges, keeping the arcs that may be feasible."""
        widths = self.high - self.low + 1
        part_counts = np.minimum(part_counts, widths)
        parents, ranks = _expand_groups(part_counts)
        low, stop = (
            self.low[parents] + widths[parents] * boundary // part_counts[parents]
            for boundary in (ranks, ranks + 1)
        )
        tail, head = _enumerate_item_pairs(part_counts, self.tail, self.head)
        is_forward = low[tail] < stop[head] - 1
        graph = replace(self, low=low, high=stop - 1, tail=tail[is_forward], head=head[is_forward])
        return graph.select_arcs(graph._check_relaxed_constraints())

    def _make_extreme_bins(self) -> tuple[Bins, Bins]:
        """Return each arc's shortest and longest bin. Within one range, the shortest is empty."""
        grid, start = self.curve.grid, self.high[self.tail]
        inner = grid.make_bins(start, np.maximum(self.low[self.head], start))
        return inner, grid.make_bins(self.low[self.tail], self.high[self.head])

    def _check_relaxed_constraints(self) -> Bools:
        """Return whether each arc may contain a bin that satisfies the bin constraints."""
        problem, (inner, outer) = self.curve.problem, self._make_extreme_bins()
        is_allowed = np.ones(len(outer), bool)
        is_exempt = problem.is_exempt_from_minimums(outer)
        for constraint in problem.bin_constraints:
            if constraint.is_minimum:
                is_allowed &= constraint.allows(outer) | is_exempt
            elif isinstance(constraint, MaxShare | FixedCuts):
                is_allowed &= constraint.allows(inner)
        is_single_bin = (inner.start == outer.start) & (inner.end == outer.end)
        is_allowed[is_single_bin] = problem.allows_bins(outer[is_single_bin])
        return is_allowed

    def _build_arcs(self) -> RangeArcs:
        curve, (nodes, sizes) = self.curve, self.hull_points
        tail_sizes, head_sizes = sizes[self.tail], sizes[self.head]
        pair_counts = tail_sizes * head_sizes
        offsets = _compute_offsets(pair_counts)[:-1]
        start, end = (
            nodes[points] for points in _enumerate_item_pairs(sizes, self.tail, self.head)
        )
        # A pair within one range may have start >= end. Substitute a valid bin: the rates and
        # scores of such arcs are overwritten below.
        bins = curve.grid.make_bins(np.where(start < end, start, 0), end)
        scores = curve.problem.score(bins)
        rate_limits = np.array(
            [np.minimum.reduceat(bins.rate, offsets), np.maximum.reduceat(bins.rate, offsets)]
        )
        rate_limits[:, self.tail == self.head] = [[0.0], [1.0]]
        inner, outer = self._make_extreme_bins()
        may_be_pure = np.minimum(inner.non_events, inner.events) == 0
        if may_be_pure.any():
            bounds = curve.compute_score_bound(inner[may_be_pure], outer[may_be_pure])
            scores[np.repeat(may_be_pure, pair_counts)] = np.repeat(
                bounds, pair_counts[may_be_pure]
            )
        tail = ArcEndpoints(self.tail, _compute_offsets(tail_sizes), head_sizes)
        head = ArcEndpoints(self.head, _compute_offsets(head_sizes), np.ones_like(head_sizes))
        return RangeArcs(tail, head, offsets, scores, rate_limits)


def _compute_offsets(sizes: Ints) -> Ints:
    return np.append(0, sizes.cumsum())


def _expand_groups(sizes: Ints) -> tuple[Ints, Ints]:
    """Return each item's group index and its rank in the group, for groups of these `sizes`."""
    ranks, group_indices = expand_ranges(np.zeros_like(sizes), sizes)
    return group_indices, ranks


def _enumerate_item_pairs(sizes: Ints, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Return the Cartesian products of the items of groups `left[i]` and `right[i]`, for all i."""
    offsets = _compute_offsets(sizes)
    pair_indices, ranks = _expand_groups(sizes[left] * sizes[right])
    left_ranks, right_ranks = np.divmod(ranks, sizes[right][pair_indices])
    return offsets[left][pair_indices] + left_ranks, offsets[right][pair_indices] + right_ranks
