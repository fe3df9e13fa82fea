"""The aggregated form of a column, which is the only data that a method receives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from binwright.base.arrays import Floats, Kind, Level
from binwright.core.axis import (
    Axis,
    ClassEcdfs,
    fill_neighbors,
    fill_values_between,
    fill_weighted_quantiles,
    search_neighbors,
    snap_sorted_cuts,
)
from binwright.core.bins import Grid, stack_channels
from binwright.core.strata import Strata
from binwright.core.totals import TargetModel, Totals
from binwright.inputs.levels import sort_levels
from binwright.inputs.text.conventions import DecimalMark


@dataclass(frozen=True)
class Counts[T: TargetModel = Totals]:
    """The target's sums of the regular rows along an axis, and of special and missing rows.

    A cell is one point of the axis. In a numerical column it is a distinct value. In a categorical
    column it is a level (or the pooled rare levels), at 0, 1, 2, ... in order of target mean. A cut
    is also a point of the axis; rows at or below it belong to the bin on its left.

    Attributes
    ----------
    name : str
        The column name.
    kind : {"numerical", "categorical"}
        The column kind.
    totals : TargetModel
        The totals of all rows. They define the channels: non-events and events, if binary.
    levels : tuple of tuple
        The levels in each cell of a categorical column.

    Examples
    --------
    >>> import binwright as bw
    >>> x, y = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> problem = bw.problem(x, y)
    >>> values, class_counts = problem.counts.cells()
    >>> values.tolist(), class_counts.tolist()
    ([1.0, 2.0], [[3.0, 1.0], [1.0, 3.0]])
    >>> problem.counts.quantile_cuts(2).tolist()
    [1.0]
    """

    name: str
    kind: Kind
    totals: T
    axis: Axis
    # (each special value and then missing, periods or 1, channels)
    special_and_missing_counts: Floats
    special: tuple[Level, ...] = ()
    levels: tuple[tuple[Level, ...], ...] = ()  # the levels in each cell
    periods: tuple[Level, ...] = ()
    single_precision: bool = False
    # If each cell is a range of values, located at its maximum: the minimum of each cell.
    cell_minima: Floats | None = None
    notes: tuple[str, ...] = ()
    decimal: DecimalMark | None = None  # of numbers that were parsed from text
    is_identifier: bool = False  # nearly every row has a level of its own
    strata: Strata | None = None  # if set, `periods` numbers the (period, stratum) pairs

    @classmethod
    def from_cells(cls, values: Floats, table: Floats, *, totals: T, **fields: Any) -> Counts[T]:
        """Build from ascending cell `values` and sums of shape (cells, periods or 1, channels)."""
        axis = Axis.from_cells(values, table, totals, bool(fields.get("periods")))
        return cls(totals=totals, axis=axis, **fields)

    @property
    def period_labels(self) -> tuple[Level, ...]:
        """The labels of the `period` column, with or without strata."""
        return self.periods if self.strata is None else self.strata.periods

    @property
    def has_levels(self) -> bool:
        """Whether the column is categorical or ordinal, so that its bins are groups of levels."""
        return self.kind == "categorical" or isinstance(self, OrdinalCounts)

    @property
    def has_many_classes(self) -> bool:
        """Whether the target has three or more classes."""
        return self.totals.target_type == "multiclass" and not self.axis.has_two_classes

    @property
    def class_ecdfs(self) -> ClassEcdfs:
        """The distributions of the non-events and the events of a two-class target."""
        non_events, events = self.axis.channels
        return non_events, events

    def cells(self) -> tuple[Floats, Floats]:
        """Return the value and the sums of every cell.

        Returns
        -------
        values : ndarray of shape (cells,)
            The cell values, ascending.
        sums : ndarray of shape (cells, channels)
            The non-event and event counts, if the target is binary.
        """
        values = np.sort(np.concatenate([ecdf.values for ecdf in self.axis.support]))
        if not len(values):
            return values, np.empty((0, len(self.axis.channels)))
        values = values[np.append(values[:-1] != values[1:], True)]
        return values, np.diff(stack_channels(self.axis.accumulate_sums(values[:-1])), axis=0)

    def grid(self, cuts: Floats) -> Grid:
        """Return the cumulative sums at `cuts`.

        Parameters
        ----------
        cuts : ndarray of float
            Ascending cuts, used unchanged. Apply `snap_cuts` first to avoid empty bins.

        Returns
        -------
        Grid
            Its `split()` method returns the bins between the cuts.
        """
        by_period = partial(self.axis.accumulate_by_period, cuts) if self.periods else None
        return Grid(cuts, self.axis.accumulate_sums(cuts), self.totals, by_period, self.strata)

    def count_bins(self, cuts: Floats) -> Floats:
        """Return the sums between `cuts`, of shape (bins, periods or 1, channels)."""
        bins = self.grid(cuts).split()
        return bins.compute_period_table() if self.periods else bins.table[:, None]

    def find_adjacent_cells(self, cut: float) -> tuple[float, float]:
        """Return the largest cell <= `cut` and the smallest cell > it; NaN if none."""
        first, second = self.axis.support
        return search_neighbors(first.values, second.values, cut)

    def find_adjacent_values(self, cuts: Floats) -> tuple[Floats, Floats]:
        """Return `find_adjacent_cells` of each cut, as two arrays."""
        (first, second), lower, upper = self.axis.support, np.empty(len(cuts)), np.empty(len(cuts))
        fill_neighbors(first.values, second.values, cuts, lower, upper)
        return lower, upper

    def snap_cuts(self, cuts: Any) -> Floats:
        """Round `cuts` down to cells, sort, and drop duplicates and cuts with an empty side."""
        (first, second), snapped = self.axis.support, np.array(cuts, np.float64)
        snapped.sort()
        return snapped[: snap_sorted_cuts(first.values, second.values, snapped)]

    def find_weighted_quantiles(self, target_weights: Floats) -> Floats:
        """Return the smallest cell whose cumulative weight is >= each target; NaN if none."""
        (first, second), cells = self.axis.support, np.empty(len(target_weights))
        fill_weighted_quantiles(*first, *second, target_weights, cells)
        return cells

    def quantile_cuts(self, quantile_count: int) -> Floats:
        """Return cuts that divide the regular rows into bins of about equal weight.

        Parameters
        ----------
        quantile_count : int
            The target number of bins.

        Returns
        -------
        ndarray of float
            Ascending cuts. A cell that contains several quantiles is cut on both sides.
        """
        cells = self.find_weighted_quantiles(
            np.arange(1.0, quantile_count) * (self.regular_count / quantile_count)
        )
        repeated_cells = cells[1:][cells[1:] == cells[:-1]]
        return self.snap_cuts(np.concatenate([cells, np.nextafter(repeated_cells, -np.inf)]))

    def find_cells_between(self, low: float, high: float, max_count: int) -> Floats | None:
        """Return the cells in [low, high], or None if there are more than `max_count`."""
        (first, second), cells = self.axis.support, np.empty(max_count + 1)
        count = fill_values_between(first.values, second.values, low, high, cells)
        return cells[:count] if count <= max_count else None

    @cached_property
    def regular_count(self) -> float:
        return self.axis.support[0].total_weight + self.axis.support[1].total_weight

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The smallest and largest cell; NaN if there are no regular rows."""
        extremes = [
            float(ecdf.values[index])
            for ecdf in self.axis.support
            if len(ecdf.values)
            for index in (0, -1)
        ]
        return (min(extremes), max(extremes)) if extremes else (np.nan, np.nan)

    def get_cell_statistics(self) -> Floats:
        """Return the sums of each categorical cell: (cells, periods or 1, channels)."""
        return self.count_bins(np.arange(len(self.levels) - 1.0))

    def convert_cuts_to_groups(self, cuts: Floats) -> list[range]:
        """Return the cell indices of each bin that `cuts` define on a categorical column."""
        edges = [0, *(int(cut) + 1 for cut in cuts), len(self.levels)]
        return [range(start, end) for start, end in pairwise(edges)]

    def regroup_cells(self, groups: Sequence[Sequence[int]]) -> Counts[T]:
        """Return categorical counts in which each group of cells is one cell, in that order."""
        cells = self.get_cell_statistics()
        table = np.array([cells[list(group)].sum(axis=0) for group in groups])
        levels = tuple(self.get_levels(group) for group in groups)
        return self.replace_cells(np.arange(float(len(groups))), table, levels=levels)

    def replace_cells(self, values: Floats, table: Floats, **fields: Any) -> Counts[Any]:
        """Return a copy with other regular cells, given as for `from_cells`, and other `fields`."""
        totals = fields.get("totals", self.totals)
        axis = Axis.from_cells(values, table, totals, bool(self.periods))
        return replace(self, axis=axis, **fields)

    def get_levels(self, cell_indices: Sequence[int]) -> tuple[Level, ...]:
        """Return the sorted levels of the cells with these indices."""
        return tuple(sort_levels([level for index in cell_indices for level in self.levels[index]]))


@dataclass(frozen=True)
class OrdinalCounts(Counts[Any]):
    """An ordinal column as numerical counts, in which the value `i` is the level `order[i]`."""

    order: tuple[Level, ...] = ()  # includes the declared levels that have no rows

    def convert_cuts_to_levels(self, cuts: Floats) -> tuple[tuple[Level, ...], ...]:
        """Return the levels of each bin that `cuts` define."""
        edges = [0, *(int(cut) + 1 for cut in cuts), len(self.order)]
        return tuple(self.order[start:end] for start, end in pairwise(edges) if end > start)
