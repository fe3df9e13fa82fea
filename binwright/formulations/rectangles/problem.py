"""The rectangles of a grid with their scores, and a partition into such rectangles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel, make_read_only

# Maps one array for each additive channel to one number for each rectangle.
type RectangleFunction = Callable[[tuple[Floats, ...]], Floats]


class Intervals(NamedTuple):
    """All ranges of cells on one axis, sorted by length, so that the whole axis is last."""

    start: Ints
    end: Ints  # exclusive
    index_by_edges: Ints  # element [start, end] is the index of that interval


@dataclass(frozen=True)
class RectangleProblem:
    """Maximise the total score of `min_bins` to `max_bins` rectangles that partition a grid.

    `scores` and `means` have a row for each interval of the first axis and a column for each
    interval of the second. A score of -inf forbids the rectangle. A direction of 1 (or -1)
    requires that the mean never falls (or rises) between rectangles that are adjacent on that
    axis; 0 leaves the axis unconstrained.
    """

    shape: tuple[int, int]
    scores: Floats
    means: Floats
    max_bins: int
    min_bins: int = 1
    directions: tuple[int, int] = (0, 0)

    @classmethod
    def from_cells(
        cls,
        cell_sums: Sequence[Floats],
        compute_scores: RectangleFunction,
        *,
        max_bins: int,
        min_bins: int = 1,
        directions: tuple[int, int] = (0, 0),
        compute_means: RectangleFunction | None = None,
    ) -> Self:
        """Score every rectangle of `cell_sums`, which has one 2-D array for each channel.

        The functions receive the sums of all rectangles, with the whole grid last.
        `compute_means` is required if a direction is nonzero.
        """
        shape = cell_sums[0].shape
        first, second = map(enumerate_intervals, shape)
        sums = tuple(
            _sum_rectangles(np.ascontiguousarray(channel, np.float64), *first[:2], *second[:2])
            for channel in cell_sums
        )
        scores = means = compute_scores(sums).reshape(len(first.start), len(second.start))
        if any(directions):
            if compute_means is None:
                raise ValueError(f"directions={directions} requires `compute_means`")
            means = compute_means(sums).reshape(scores.shape)
        max_bins = min(max_bins, shape[0] * shape[1])
        return cls((shape[0], shape[1]), scores, means, max_bins, min_bins, directions)

    @property
    def intervals(self) -> tuple[Intervals, Intervals]:
        return enumerate_intervals(self.shape[0]), enumerate_intervals(self.shape[1])


@dataclass(frozen=True)
class Partition:
    """A solver's result. Without rectangles and with `proved`, the problem is infeasible."""

    rectangles: Ints  # rows of (first start, first end, second start, second end), in cells
    value: float
    proved: bool
    notes: tuple[str, ...] = ()

    def build_cell_bins(self) -> Ints:
        """Return the index of the rectangle that contains each cell."""
        cell_bins = np.empty(self.rectangles[:, 1::2].max(axis=0), np.intp)
        for index, (top, bottom, left, right) in enumerate(self.rectangles):
            cell_bins[top:bottom, left:right] = index
        return cell_bins


@cache
def enumerate_intervals(cell_count: int) -> Intervals:
    start, end = np.triu_indices(cell_count + 1, 1)
    order = np.argsort(end - start, kind="stable")
    start, end = start[order], end[order]
    index_by_edges = np.full((cell_count + 1, cell_count + 1), -1)
    index_by_edges[start, end] = np.arange(len(start))
    return Intervals(*map(make_read_only, (start, end, index_by_edges)))


@compile_kernel
def _sum_rectangles(cells: Floats, tops: Ints, bottoms: Ints, lefts: Ints, rights: Ints) -> Floats:
    row_count, column_count = cells.shape
    prefix = np.zeros((row_count + 1, column_count + 1))
    for row in range(row_count):
        row_sum = 0.0
        for column in range(column_count):
            row_sum += cells[row, column]
            prefix[row + 1, column + 1] = prefix[row, column + 1] + row_sum
    sums, strip = np.empty((len(tops), len(lefts))), np.empty(column_count + 1)
    for first in range(len(tops)):
        for column in range(column_count + 1):
            strip[column] = prefix[bottoms[first], column] - prefix[tops[first], column]
        for second in range(len(lefts)):
            sums[first, second] = strip[rights[second]] - strip[lefts[second]]
    return sums.ravel()
