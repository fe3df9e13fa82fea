"""A feature aggregated into a count table with the axes period, cell and class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.base.errors import ColumnError
from binwright.core.counts import Counts
from binwright.stability.sorted_values import SortedValues

_MAX_CELL_COUNT = 100


@dataclass(frozen=True)
class CellTable:
    """The regular cells in order, followed by the non-empty special and missing cells.

    A detached tail may start inside a cell, so the stored and resampled unit is the segment: a cell
    split at the tail cuts. A zone is the central range of values or one detached tail.
    """

    segment_counts: Ints  # shape (periods or 1, segments, 2); without a target, rows and zeros
    cell_starts: Ints  # index of the first segment of each cell
    zone_starts: Ints  # index of the first segment of each zone
    cuts: Floats  # boundaries of the regular cells, on the axis of the `Counts`
    regular_cell_count: int
    is_numerical: bool
    has_target: bool

    @classmethod
    def from_counts(cls, counts: Counts, cuts: Floats, tail_boundaries: Floats) -> Self:
        tail_boundaries = counts.snap_cuts(tail_boundaries)
        edges = np.union1d(cuts, tail_boundaries)
        regular_cell_count = len(cuts) + 1 if counts.regular_count else 0
        regular_counts = counts.count_bins(edges)[: len(edges) + 1 if regular_cell_count else 0]
        reserved_counts = counts.special_and_missing_counts
        reserved_counts = reserved_counts[reserved_counts.any(axis=(1, 2))]
        if regular_cell_count + len(reserved_counts) < 2:
            raise ColumnError(counts.name, _describe_constant_column(counts))
        cell_starts, zone_starts = (
            np.append(0, edges.searchsorted(boundaries) + 1)
            for boundaries in (cuts, tail_boundaries)
        )
        table = np.concatenate([regular_counts, reserved_counts]).swapaxes(0, 1)
        segment_counts = np.zeros((*table.shape[:2], 2), np.int64)
        segment_counts[..., : table.shape[2]] = table
        return cls(
            segment_counts,
            np.append(
                cell_starts[:regular_cell_count],
                len(regular_counts) + np.arange(len(reserved_counts)),
            ),
            zone_starts,
            cuts,
            regular_cell_count,
            counts.kind == "numerical",
            counts.axis.has_two_classes,
        )

    @cached_property
    def period_counts(self) -> Ints:
        return np.add.reduceat(self.segment_counts, self.cell_starts, axis=1)

    @cached_property
    def pooled(self) -> Ints:
        """The non-event and event counts of each cell, summed over the periods."""
        return self.period_counts.sum(axis=0)

    @cached_property
    def row_count(self) -> int:
        return int(self.pooled.sum())

    @property
    def zone_counts(self) -> Ints:
        """The non-event and event counts of each zone."""
        reserved_cell_count = len(self.cell_starts) - self.regular_cell_count
        segment_end = self.segment_counts.shape[1] - reserved_cell_count
        regular_counts = self.segment_counts[:, :segment_end].sum(axis=0)
        return np.add.reduceat(regular_counts, self.zone_starts)

    @cached_property
    def mid_ranks(self) -> Floats:
        """The mid-rank of each regular cell, as a share of the regular rows."""
        row_counts = self.pooled[: self.regular_cell_count].sum(axis=1)
        return (row_counts.cumsum() - row_counts / 2) / max(int(row_counts.sum()), 1)

    def compute_bin_starts(self, bin_count: int) -> Ints:
        """Return the first cell of about `bin_count` quantile bins, then each reserved cell.

        A categorical feature, or one with at most `bin_count` cells, has one bin per cell.
        """
        cell_indices = np.arange(len(self.pooled))
        if self.has_one_bin_per_cell(bin_count):
            return cell_indices
        bin_indices = np.floor(bin_count * self.mid_ranks + 1e-12)
        return np.append(
            np.flatnonzero(np.diff(bin_indices, prepend=-1)),
            cell_indices[self.regular_cell_count :],
        )

    def has_one_bin_per_cell(self, bin_count: int) -> bool:
        return not self.is_numerical or self.regular_cell_count <= bin_count


def compute_percentile_cuts(counts: Counts, sorted_values: SortedValues) -> Floats:
    """Return cuts that assign each distinct value to cell floor(100 * its mid-rank share)."""
    if not len(sorted_values):
        return np.empty(0)
    scaled_positions = np.arange(1, _MAX_CELL_COUNT) * len(sorted_values)
    values = sorted_values.values[scaled_positions // _MAX_CELL_COUNT]
    start = sorted_values.values.searchsorted(values)
    end = sorted_values.values.searchsorted(values, "right")
    # The value at a percentile position starts the next cell if its mid-rank is not below it.
    rows_below = np.where(_MAX_CELL_COUNT * (start + end) >= 2 * scaled_positions, start, end)
    return counts.snap_cuts(sorted_values.values[rows_below[rows_below > 0] - 1])


def _describe_constant_column(counts: Counts) -> str:
    if counts.levels and len(counts.levels[0]) > 1:
        return "every level has under 1% of the rows, so the column is constant after pooling"
    if counts.special_and_missing_counts[-1].sum() == counts.totals.count:
        return "the column is constant: every value is missing"
    return "the column is constant"
