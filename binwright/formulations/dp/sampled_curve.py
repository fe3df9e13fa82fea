"""Candidate cuts for a target without two class distributions, from a sample of the cells."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel, compile_subroutine
from binwright.core.axis import find_rank
from binwright.core.bins import Grid
from binwright.core.problem import Problem
from binwright.core.totals import Sums, TargetModel
from binwright.formulations.dp.hull import find_lower_hull_vertices

_SAMPLE_SIZE = 2048
_MAX_EXHAUSTIVE_CELLS = 8192  # up to this count, the sample is every cell
_BEST_CUT_COUNT = 4
_MAX_TREE_LEAVES = 32


class _Curve(NamedTuple):
    """The nodes of a grid, with one row of `points` for each of x, y and the class counts."""

    cuts: Floats
    points: Floats

    @classmethod
    def from_grid(cls, grid: Grid) -> Self:
        return cls(grid.cuts, _stack_coordinates(grid.totals, grid.sums))


@dataclass
class SampledCurve:
    """The cumulative sums of a column at all of its cells, or at a sample evenly spaced by rank."""

    problem: Problem

    def find_hull_cuts(
        self, anchors: Floats, low: float, high: float, focus: float | None = None
    ) -> list[Floats]:
        """Return the cuts in [`low`, `high`] on the lower and on the upper hull of the curve.

        `anchors` holds the cumulative sums, of shape (2, channels), at which the hull starts and
        ends. Around the cut `focus`, the cells between the sampled ones are searched too.
        """
        counts = self.problem.counts
        ends = _stack_coordinates(counts.totals, tuple(anchors.T))
        cut_sets = list(_search_curve(*self._curve, ends, low, high))
        if focus is not None and self._cells is None:
            rank, radius = self._values.searchsorted(focus), self._stride
            cuts = _drop_repeats(self._values[max(rank - radius, 0) : rank + radius])
            cut_sets += _search_curve(*_Curve.from_grid(counts.grid(cuts)), ends, low, high)
        return cut_sets

    def find_global_hull_cuts(self, low: float, high: float) -> dict[int, Floats]:
        """Return the cuts on each side of the whole curve's hull, by the direction of the means."""
        cuts, points = self._curve.cuts, self._curve.points[:2]
        lower, upper, _ = _search_curve(cuts, points, points.take((0, -1), axis=1), low, high)
        return {1: lower, -1: upper}

    def find_tree_cuts(self) -> Floats:
        """Return the splits of a greedy regression tree, on the class indicators if multiclass.

        They locate steps inside the curve, which neither quantiles nor the global hull contain.
        """
        grid, weights = self._grid, self._grid.weight
        points = self._curve.points
        responses = points[2:] if len(points) > 2 else points[1:]
        min_weight = max(self.problem.min_bin_size.count, weights[-1] / _MAX_TREE_LEAVES)
        return grid.cuts[_find_tree_nodes(points[0], responses, weights, min_weight) - 1]

    @cached_property
    def _values(self) -> Floats:
        return self.problem.counts.axis.support[0].values

    @cached_property
    def _stride(self) -> int:
        return 1 + len(self._values) // _SAMPLE_SIZE

    @cached_property
    def _cells(self) -> Floats | None:
        """All cells, or None if there are too many."""
        values, limit = self._values, _MAX_EXHAUSTIVE_CELLS
        # A sample usually shows that there are too many, without a pass over all rows.
        cells = _drop_repeats(values[:: max(len(values) // (limit + 1), 1)])
        if len(cells) <= limit < len(values) // 2:
            counts = self.problem.counts
            return counts.find_cells_between(*counts.value_range, limit)
        return cells if len(cells) <= limit else None

    @cached_property
    def _grid(self) -> Grid:
        cells = _drop_repeats(self._values[:: self._stride]) if self._cells is None else self._cells
        return self.problem.counts.grid(cells)

    @cached_property
    def _curve(self) -> _Curve:
        return _Curve.from_grid(self._grid)


def _drop_repeats(sorted_values: Floats) -> Floats:
    is_first = np.ones(len(sorted_values), bool)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_first[1:])
    return sorted_values[is_first]


def _stack_coordinates(totals: TargetModel, sums: Sums) -> Floats:
    class_counts = sums if totals.target_type == "multiclass" else ()
    return np.array((*totals.compute_curve(sums), *class_counts))


@compile_kernel
def _search_curve(
    cuts: Floats, points: Floats, ends: Floats, low: float, high: float
) -> tuple[Floats, Floats, Floats]:
    """Return the `cuts` in [`low`, `high`] on the lower and upper hull, and the best class splits.

    The curve runs between the two columns of `ends`. The hull of one class does not contain the
    best cuts for the other classes, which is why the splits are needed.
    """
    start = find_rank(cuts, np.nextafter(low, -np.inf), 0, len(cuts)) if low > -np.inf else 0
    count = find_rank(cuts, high, start, len(cuts)) - start if low <= high else 0
    x, y, negated_y = np.empty(count + 2), np.empty(count + 2), np.empty(count + 2)
    for index in range(count + 2):
        source, node = (points, start + index) if 0 < index <= count else (ends, min(index, 1))
        x[index], y[index], negated_y[index] = source[0, node], source[1, node], -source[1, node]
    return (
        _take_inner_cuts(cuts, start, find_lower_hull_vertices(x, y)),
        _take_inner_cuts(cuts, start, find_lower_hull_vertices(x, negated_y)),
        _find_best_splits(cuts, points, ends, start, count if len(points) > 2 else 0),
    )


@compile_subroutine
def _take_inner_cuts(cuts: Floats, start: int, vertices: Ints) -> Floats:
    result = np.empty(len(vertices) - 2)
    for index in range(len(result)):
        result[index] = cuts[start + vertices[index + 1] - 1]
    return result


@compile_subroutine
def _find_best_splits(cuts: Floats, points: Floats, ends: Floats, start: int, count: int) -> Floats:
    """Return the best of `count` cuts from `start`, by the class log likelihood of both sides."""
    size = min(count, _BEST_CUT_COUNT)
    best_cuts, best_scores = np.empty(size), np.empty(size)
    for index in range(count):
        node, score = start + index + 1, 0.0
        for side in range(2):
            weight = abs(points[0, node] - ends[0, side])
            for row in range(2, len(points)):
                class_count = abs(points[row, node] - ends[row, side])
                if class_count > 0:
                    score += class_count * np.log(class_count / weight)
        position = min(index, size)
        while position > 0 and score > best_scores[position - 1]:
            if position < size:
                best_cuts[position] = best_cuts[position - 1]
                best_scores[position] = best_scores[position - 1]
            position -= 1
        if position < size:
            best_cuts[position], best_scores[position] = cuts[node - 1], score
    return best_cuts


@compile_kernel
def _find_tree_nodes(x: Floats, responses: Floats, weights: Floats, min_weight: float) -> Ints:
    """Split recursively at the node that maximises the sum of response**2 / x over both sides.

    All arrays are cumulative. Each side must have at least `min_weight`, which is positive.
    """
    is_split, segments = np.zeros(len(x), np.bool_), [(0, len(x) - 1)]
    while segments:
        start, end = segments.pop()
        best_node, best_score = 0, -1.0
        for node in range(start + 1, end):
            left_x, right_x = x[node] - x[start], x[end] - x[node]
            smaller_weight = min(weights[node] - weights[start], weights[end] - weights[node])
            if smaller_weight >= min_weight and min(left_x, right_x) > 0:
                left_squares = right_squares = 0.0
                for row in range(len(responses)):
                    left_squares += (responses[row, node] - responses[row, start]) ** 2
                    right_squares += (responses[row, end] - responses[row, node]) ** 2
                score = left_squares / left_x + right_squares / right_x
                if score > best_score * (1 + 1e-12):
                    best_node, best_score = node, score
        if best_node:
            is_split[best_node] = True
            segments.extend([(start, best_node), (best_node, end)])
    return np.flatnonzero(is_split)
