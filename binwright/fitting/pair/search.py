"""The search for rectangles: an initial grid of candidate cuts, refined around the cuts in use."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import cast

import numpy as np

from binwright.aggregation.pair import EdgePair, PairCounts
from binwright.base.arrays import Floats, Ints, compile_kernel
from binwright.base.errors import BinwrightError
from binwright.core.bins import Bins, BinStatistics
from binwright.core.problem import SCORE_TOLERANCE, Problem
from binwright.fitting.pair.options import DIRECTIONS, ValidatedPairOptions
from binwright.formulations.deadline import Deadline
from binwright.formulations.rectangles.guillotine import find_guillotine_partition
from binwright.formulations.rectangles.problem import Partition, RectangleProblem

_QUANTILE_COUNT = 8
_GREEDY_CUT_COUNT = 4
_STEP_RATIO = 3  # each refinement round divides the distance to the new candidates by this
_MIN_STEP_ROWS = 20  # refinement ends after a step that moves at most this many rows
MAX_EXHAUSTIVE_CELLS = 12  # an axis with at most this many cells has every cut as a candidate
_INTERVAL_ATTRIBUTES = {"lower", "upper", "start", "end", "grid", "by_period", "by_stratum"}

type Solver = Callable[[RectangleProblem], Partition]


@dataclass(frozen=True)
class RectangleSearch:
    """Solves on subgrids of `pair`. Its partitions are in the cell indices of the encoded axes."""

    pair: PairCounts
    problem: Problem  # the objective and the bin constraints
    options: ValidatedPairOptions

    @cached_property
    def initial_edges(self) -> EdgePair:
        return self._make_axis_edges(0), self._make_axis_edges(1)

    @cached_property
    def initial_table(self) -> Floats:
        return self.pair.count_cells(self.initial_edges)

    def find_regular_bins(self) -> tuple[Partition, EdgePair]:
        """Return the best partition of the regular cells, and the grid on which it is proved."""
        edges, table = self.initial_edges, self.initial_table
        best = self._solve_table(table[:, : len(edges[0]) - 1, : len(edges[1]) - 1], edges)
        final_edges = edges
        steps = [
            math.ceil(axis.cell_count / (_STEP_RATIO * _QUANTILE_COUNT)) * self._is_refined(index)
            for index, axis in enumerate(self.pair.axes)
        ]
        while any(steps) and best.proved and len(best.rectangles) > 1:
            refined_edges = (
                self._refine_edges(best, 0, steps[0], edges[0]),
                self._refine_edges(best, 1, steps[1], edges[1]),
            )
            candidate = self._solve_grid(refined_edges, find_guillotine_partition)
            if candidate.value >= best.value - SCORE_TOLERANCE:
                best, final_edges = _inherit_status(candidate, best), refined_edges
            steps = self._reduce_steps(steps)
        if self.options.method == "milp":
            final_edges = (
                np.union1d(edges[0], best.rectangles[:, :2]),
                np.union1d(edges[1], best.rectangles[:, 2:]),
            )
            best = self._improve_by_milp(best, final_edges)
        return best, final_edges

    def split_strip(self, strip: Floats, axis: int) -> Ints:
        """Return the edges along `axis` of the bins of `strip`, of shape (2, ranges).

        A strip holds the rows that are regular on `axis` and have one reserved value on the other.
        """
        edges = self.initial_edges
        whole_axis = edges[axis][[0, -1]]
        if self.options.max_reserved_bins == 1 or not strip.any():
            return whole_axis
        table = np.expand_dims(strip, 2 - axis)
        partition = self._solve_table(table, edges, (1, self.options.max_reserved_bins))
        return np.union1d(whole_axis, partition.rectangles[:, 2 * axis])

    def _reduce_steps(self, steps: list[int]) -> list[int]:
        """Return the steps of the next round; zeros if a smaller step would move too few rows."""
        size = self.problem.counts.totals.effective_size
        has_next_round = any(
            step > 1 and step * size / axis.cell_count > _MIN_STEP_ROWS
            for step, axis in zip(steps, self.pair.axes, strict=True)
        )
        return [max(round(step / _STEP_RATIO), 1) * has_next_round for step in steps]

    def _improve_by_milp(self, incumbent: Partition, edges: EdgePair) -> Partition:
        from binwright.formulations.rectangles.set_partitioning import find_rectangle_partition

        deadline = Deadline(self.options.time_limit)
        result = self._solve_grid(edges, lambda grid: find_rectangle_partition(grid, deadline))
        if result.value > incumbent.value + SCORE_TOLERANCE:
            return result
        return replace(incumbent, proved=result.proved, notes=result.notes)

    def _solve_grid(self, edges: EdgePair, solver: Solver) -> Partition:
        table = self.pair.count_cells(edges)[:, : len(edges[0]) - 1, : len(edges[1]) - 1]
        return self._solve_table(table, edges, solver=solver)

    def _solve_table(
        self,
        table: Floats,
        edges: EdgePair,
        bin_count_range: tuple[int, int] | None = None,
        solver: Solver = find_guillotine_partition,
    ) -> Partition:
        """Solve for each allowed pair of trend directions, and return the best partition."""
        options = self.options.axes
        min_bins, max_bins = bin_count_range or (options[0].min_bins, options[0].max_bins)
        directions = list(product(DIRECTIONS[options[0].trend], DIRECTIONS[options[1].trend]))
        grid = RectangleProblem.from_cells(
            list(table),
            self._score_rectangles,
            min_bins=min_bins,
            max_bins=max_bins,
            directions=directions[0],
            compute_means=_compute_event_rates,
        )
        partitions = [
            solver(grid),
            *(solver(replace(grid, directions=pair)) for pair in directions[1:]),
        ]
        best = max(partitions, key=lambda partition: partition.value)
        for partition in partitions:
            best = _inherit_status(best, partition)
        rectangles = np.hstack([edges[0][best.rectangles[:, :2]], edges[1][best.rectangles[:, 2:]]])
        return Partition(rectangles, best.value, best.proved, best.notes)

    def _score_rectangles(self, sums: tuple[Floats, ...]) -> Floats:
        """Return the objective of each rectangle, or -inf if it is empty or not allowed."""
        is_whole = np.zeros(len(sums[0]), bool)
        is_whole[-1] = True
        bins = BinStatistics(sums, self.problem.counts.totals, is_whole)
        scores = np.full(len(bins), -np.inf)
        try:
            with np.errstate(invalid="ignore"):  # the rate of an empty rectangle
                allowed = np.flatnonzero(
                    self.problem.allows_bins(cast("Bins", bins)) & ((bins.count > 0) | is_whole)
                )
            scores[allowed] = self.problem.score(bins[allowed])
        except AttributeError as error:
            if not isinstance(error.obj, BinStatistics) or error.name not in _INTERVAL_ATTRIBUTES:
                raise
            raise BinwrightError(
                f"`constraints` or `objective` reads `bins.{error.name}`, which the rectangles of "
                "fit_2d do not have; read their counts, such as `count`, `share`, `events` and "
                "`rate`, and restrict the cuts with `candidates`"
            ) from error
        return scores

    def _is_refined(self, index: int) -> bool:
        is_automatic = self.options.axes[index].candidates == "auto"
        return is_automatic and self.pair.axes[index].cell_count > MAX_EXHAUSTIVE_CELLS

    def _make_axis_edges(self, index: int) -> Ints:
        """Return quantiles and greedy splits of the rows that are regular in both columns."""
        edges = [np.array([0, axis.cell_count]) for axis in self.pair.axes]
        edges[index] = np.arange(self.pair.axes[index].cell_count + 1)
        if not self._is_refined(index):
            return edges[index]
        table = self.pair.count_cells((edges[0], edges[1])).swapaxes(1, index + 1)
        cumulative = np.zeros((2, len(edges[index])))
        np.cumsum(table[:, : len(edges[index]) - 1, 0], axis=1, out=cumulative[:, 1:])
        weight = cumulative[0] + cumulative[1]
        quantiles = weight.searchsorted(weight[-1] * np.arange(_QUANTILE_COUNT) / _QUANTILE_COUNT)
        min_weight = self.problem.min_bin_size.count
        greedy_edges = _split_greedily(weight, cumulative[1], min_weight, _GREEDY_CUT_COUNT)
        return np.array(sorted({*quantiles.tolist(), *greedy_edges.tolist()}))

    def _refine_edges(self, partition: Partition, index: int, step: int, initial: Ints) -> Ints:
        """Return the edges that `partition` uses on an axis, and those `step` cells from them."""
        if not self._is_refined(index):
            return initial
        cell_count = self.pair.axes[index].cell_count
        used = set(partition.rectangles[:, 2 * index].tolist()) - {0}
        nearby = {edge + offset for edge in used for offset in (-step, 0, step)}
        return np.array([0, *sorted(edge for edge in nearby if 0 < edge < cell_count), cell_count])


def _inherit_status(partition: Partition, other: Partition) -> Partition:
    """Return `partition`, marked as unproved if the search for `other` was incomplete."""
    return partition if other.proved else replace(partition, proved=False, notes=other.notes)


def _compute_event_rates(sums: tuple[Floats, ...]) -> Floats:
    count = sums[0] + sums[1]
    return sums[1] / (count + (count == 0))


@compile_kernel
def _split_greedily(weight: Floats, events: Floats, min_weight: float, cut_count: int) -> Ints:
    """Return the edges of a best-first tree that minimises Gini impurity, from cumulative sums."""
    is_edge = np.zeros(len(weight), np.bool_)
    is_edge[0] = is_edge[-1] = True
    for _ in range(cut_count):
        best_gain, best_edge, edges = 0.0, 0, np.flatnonzero(is_edge)
        for index in range(len(edges) - 1):
            start, end = edges[index], edges[index + 1]
            for edge in range(start + 1, end):
                low, high = weight[edge] - weight[start], weight[end] - weight[edge]
                if min(low, high) > 0 and min(low, high) >= min_weight:
                    low_rate = (events[edge] - events[start]) / low
                    high_rate = (events[end] - events[edge]) / high
                    gain = (high_rate - low_rate) ** 2 * low * high / (low + high)
                    if gain > best_gain:
                        best_gain, best_edge = gain, edge
        is_edge[best_edge] = True
    return np.flatnonzero(is_edge)
