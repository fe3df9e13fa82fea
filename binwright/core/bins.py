"""Candidate cuts with cumulative sums, and the statistics of arrays of bins."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from binwright.base.arrays import Bools, Floats, Ints
from binwright.base.errors import BinwrightError
from binwright.core.strata import Strata
from binwright.core.totals import Sums, TargetModel


@dataclass
class Grid:
    """Cumulative sums at nodes: 0 is the start, `i` is `cuts[i - 1]`, `last_node` is the end."""

    cuts: Floats
    sums: Sums  # cumulative, at each node
    totals: TargetModel
    count_periods: Callable[[], Floats] | None = None
    strata: Strata | None = None

    @classmethod
    def from_table(cls, table: Floats, totals: TargetModel) -> Self:
        """Build a grid with one interval for each row of a (bins, channels) table of sums."""
        cumulative_sums = np.zeros((table.shape[1], len(table) + 1))
        np.add.accumulate(table.T, axis=1, out=cumulative_sums[:, 1:])
        return cls(np.arange(len(table) - 1.0), split_channels(cumulative_sums.T), totals)

    @property
    def last_node(self) -> int:
        return len(self.sums[0]) - 1

    @property
    def weight(self) -> Floats:
        """The cumulative weight at each node."""
        return self.totals.compute_count(self.sums)

    @property
    def non_events(self) -> Floats:
        return self.totals.get_class_counts(self.sums)[0]

    @property
    def events(self) -> Floats:
        return self.totals.get_class_counts(self.sums)[1]

    @cached_property
    def by_period(self) -> Floats:
        """The cumulative sums at each node, of shape (nodes, periods, channels)."""
        if self.count_periods is None:
            raise ValueError("`by_period` requires a column that was counted with `period`")
        return self.count_periods()

    def make_bins(self, start: Ints, end: Ints) -> Bins:
        """Return the bins from each `start` node to the corresponding `end` node."""
        sums = tuple([channel[end] - channel[start] for channel in self.sums])
        return Bins(self, start, end, sums)

    def split(self, nodes: Any = None) -> Bins:
        """Return the consecutive bins that result from cutting at `nodes`.

        Parameters
        ----------
        nodes : sequence of int, optional
            Ascending inner node indices. By default, all of them.

        Returns
        -------
        Bins
        """
        if nodes is None:
            edges = np.arange(len(self.sums[0]))
            sums = tuple([channel[1:] - channel[:-1] for channel in self.sums])
            return Bins(self, edges[:-1], edges[1:], sums)
        edges = np.array([0, *nodes, self.last_node])
        return self.make_bins(edges[:-1], edges[1:])


class BinStatistics:
    """The statistics of any sets of rows: intervals, groups of levels or rectangles.

    Each property has one element for each bin. The bins may overlap, and need not form a binning.
    The properties that count events are not defined for a continuous target.

    Attributes
    ----------
    sums : tuple of ndarray
        One array for each channel of the target; (non-events, events) if it is binary.
    totals : TargetModel
        The totals of all rows.

    Examples
    --------
    >>> from binwright.core.totals import Totals
    >>> bins = BinStatistics.from_table(np.array([[3.0, 1.0], [1.0, 3.0]]), Totals(4.0, 4.0))
    >>> bins.share.tolist(), bins.mean.tolist()
    ([0.5, 0.5], [0.25, 0.75])
    """

    def __init__(self, sums: Sums, totals: TargetModel, is_whole: Bools | None = None) -> None:
        self.sums, self.totals, self._is_whole = sums, totals, is_whole

    @staticmethod
    def from_table(table: Floats, totals: TargetModel) -> BinStatistics:
        """Build from an array whose last axis is the channels."""
        return BinStatistics(split_channels(table), totals)

    def __len__(self) -> int:
        return len(self.sums[0])

    def __getitem__(self, selection: Any) -> BinStatistics:
        sums = tuple([channel[selection] for channel in self.sums])
        return BinStatistics(sums, self.totals, self.is_whole[selection])

    @property
    def is_whole(self) -> Bools:
        """Whether each bin holds all regular rows, which exempts it from minimum sizes."""
        return np.zeros(self.sums[0].shape, bool) if self._is_whole is None else self._is_whole

    @cached_property
    def count(self) -> Floats:
        """The weighted row count of each bin."""
        return self.totals.compute_count(self.sums)

    @cached_property
    def mean(self) -> Floats:
        """The value that the trend constrains: the event rate, or the mean of the target."""
        return self.totals.compute_mean(self.sums)

    @property
    def share(self) -> Floats:
        """Each bin's fraction of all rows, including missing and special ones."""
        return self.count / self.totals.count

    @property
    def non_events(self) -> Floats:
        """The weighted non-event count of each bin."""
        return self.totals.get_class_counts(self.sums)[0]

    @property
    def events(self) -> Floats:
        """The weighted event count of each bin."""
        return self.totals.get_class_counts(self.sums)[1]

    @cached_property
    def rate(self) -> Floats:
        """The event rate of each bin."""
        return self.events / self.count

    @property
    def event_share(self) -> Floats:
        """Each bin's fraction of all events."""
        return self.events / self.totals.class_totals.events

    @property
    def non_event_share(self) -> Floats:
        """Each bin's fraction of all non-events."""
        return self.non_events / self.totals.class_totals.non_events

    @property
    def woe(self) -> Floats:
        """The Weight of Evidence of each bin."""
        return self.totals.class_totals.compute_woe(self.non_events, self.events)

    @property
    def table(self) -> Floats:
        """The sums, of shape (bins, channels)."""
        return stack_channels(self.sums)

    @property
    def class_counts(self) -> Floats:
        """The non-event and event counts, of shape (bins, 2)."""
        return stack_channels(self.totals.get_class_counts(self.sums))


class Bins(BinStatistics):
    """An array of intervals on a grid: the argument of objectives and constraints.

    Attributes
    ----------
    grid : Grid
        The grid that the node indices refer to.
    start, end : ndarray of int
        The first and last node of each bin.

    Examples
    --------
    >>> import binwright as bw
    >>> x, y = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> problem = bw.problem(x, y)
    >>> bins = problem.counts.grid(problem.candidate_cuts(quantiles=2)).split()
    >>> bins.count.tolist(), bins.rate.tolist()
    ([4.0, 4.0], [0.25, 0.75])
    """

    def __init__(self, grid: Grid, start: Ints, end: Ints, sums: Sums) -> None:
        self.grid, self.start, self.end = grid, start, end
        self.sums, self.totals = sums, grid.totals

    def __getitem__(self, selection: Any) -> Bins:
        sums = tuple([channel[selection] for channel in self.sums])
        return Bins(self.grid, self.start[selection], self.end[selection], sums)

    @property
    def is_whole(self) -> Bools:
        return self.end - self.start == self.grid.last_node

    @property
    def lower(self) -> Floats:
        """The largest training value below each bin of a numerical column."""
        return np.append(-np.inf, self.grid.cuts)[self.start]

    @property
    def upper(self) -> Floats:
        """The largest training value in each bin of a numerical column; inf for the last."""
        return np.append(self.grid.cuts, np.inf)[self.end - 1]

    @property
    def by_period(self) -> Floats:
        """The sums by period, of shape (bins, periods, channels)."""
        strata, table = self.grid.strata, self.compute_period_table()
        return table if strata is None else strata.sum_by_period(table)

    @property
    def strata(self) -> Strata:
        """The strata of the rows, whose `labels` are in sorted order."""
        if self.grid.strata is None:
            raise BinwrightError(
                "a constraint or objective reads the counts by stratum, but there are no strata; "
                "pass `strata`, a label for each row, to `bw.fit`"
            )
        return self.grid.strata

    @property
    def by_stratum(self) -> Floats:
        """The sums by stratum, of shape (bins, strata, channels)."""
        return self.strata.sum_by_stratum(self.compute_period_table())

    def compute_period_table(self) -> Floats:
        """Return the sums by period or, if there are strata, by each period and stratum."""
        cumulative_counts = self.grid.by_period
        return cumulative_counts.take(self.end, axis=0) - cumulative_counts.take(self.start, axis=0)


def split_channels(table: Floats) -> Sums:
    """Return a view of each channel of an array whose last axis is the channels."""
    return tuple([table[..., index] for index in range(table.shape[-1])])


def stack_channels(sums: Sums) -> Floats:
    """Return one array whose last axis is the channels; the inverse of `split_channels`."""
    table = np.empty((*sums[0].shape, len(sums)))
    for index, channel in enumerate(sums):
        table[..., index] = channel
    return table
