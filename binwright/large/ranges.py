"""Exact counts of a numerical column in ranges of its values, with no sorting of rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from binwright.aggregation.continuous_data import ContinuousData
from binwright.aggregation.row_data import RowData
from binwright.base.arrays import Bools, Floats, Ints, compile_kernel, make_read_only

type NumberReader = Callable[[pa.Array], Floats]

MISSING_INDEX = 0  # the row of an accumulator's `statistics` that counts the missing values


@dataclass(frozen=True)
class ValueRanges:
    """One row of `statistics` per range: minimum, maximum, and sums by period and channel."""

    statistics: Floats
    missing: Floats

    @property
    def low(self) -> Floats:
        return self.statistics[:, 0]

    @property
    def high(self) -> Floats:
        return self.statistics[:, 1]

    @property
    def counts(self) -> Floats:
        return self.statistics[:, 2:]

    @property
    def is_wide(self) -> Bools:
        """Mask of the ranges with several distinct values, which contain untried cuts."""
        return self.low < self.high

    def __getitem__(self, is_selected: Bools) -> ValueRanges:
        return ValueRanges(self.statistics.compress(is_selected, axis=0), self.missing)

    def merge(self, other: Self) -> ValueRanges:
        statistics = self.statistics + 0.0
        np.minimum(self.low, other.low, out=statistics[:, 0])
        np.maximum(self.high, other.high, out=statistics[:, 1])
        statistics[:, 2:] += other.counts
        return ValueRanges(statistics, self.missing + other.missing)

    def concatenate(self, other: Self) -> ValueRanges:
        """Return the ranges of both, sorted; they may overlap."""
        statistics = np.concatenate([self.statistics, other.statistics])
        return ValueRanges(statistics, self.missing + other.missing).sort_ranges()

    def sort_ranges(self) -> ValueRanges:
        return ValueRanges(self.statistics.take(self.low.argsort(), axis=0), self.missing)

    def merge_runs(self, is_boundary: Bools) -> ValueRanges:
        """Merge ranges `i` and `i + 1` wherever `is_boundary[i]` is False."""
        run_indices = np.append(0, is_boundary.cumsum())[: len(self.low)].astype(np.uint32)
        merged = _make_statistics(np.count_nonzero(is_boundary) + 1, len(self.missing))
        _merge_ranges(self.statistics, run_indices, merged)
        return ValueRanges(merged, self.missing).drop_empty()

    def drop_empty(self) -> ValueRanges:
        return self[self.low <= self.high]

    def replace_ranges(self, is_selected: Bools, finer: ValueRanges) -> ValueRanges:
        """Replace the selected ranges with the ranges of `finer` that they contain."""
        parents = self.high.searchsorted(finer.high).clip(max=len(is_selected) - 1)
        ranges = self[~is_selected].concatenate(finer[is_selected[parents]])
        return ValueRanges(ranges.statistics, self.missing)


class RangeAccumulator(ABC):
    """Accumulates the statistics of up to `range_count` ranges, which a subclass defines."""

    def __init__(
        self, name: str, read_numbers: NumberReader, range_count: int, channel_count: int
    ) -> None:
        self.name, self.read_numbers = name, read_numbers
        self.statistics = _make_statistics(range_count + 1, channel_count)
        self.single_precision = False

    def add(self, batch: pa.RecordBatch, target_data: RowData[Any] | None) -> None:
        assert target_data is not None
        numbers = self.read_numbers(batch[self.name])
        if not isinstance(target_data, ContinuousData):
            self.add_numbers(numbers, target_data.weights, _compute_channels(target_data))
            return
        terms = target_data.channel_terms
        channels = _compute_period_offsets(target_data, len(terms) + 1)
        range_indices = self.add_numbers(numbers, target_data.weights, channels)
        _add_terms(range_indices, channels, tuple(terms), self.statistics)

    def add_numbers(
        self, numbers: Floats, weights: Floats | None = None, channels: Ints | None = None
    ) -> Ints:
        """Add each number's weight to its range and channel, and return the range indices."""
        self.single_precision = numbers.dtype == np.float32
        x = make_read_only(numbers.astype(np.float64, copy=False))
        range_indices = self._find_ranges(x, weights)
        channels = np.zeros(len(x), np.uint16) if channels is None else channels
        weights = np.empty(0) if weights is None else weights
        _accumulate_ranges(x, range_indices, channels, weights, self.statistics)
        return range_indices

    @abstractmethod
    def _find_ranges(self, x: Floats, weights: Floats | None) -> Ints:
        """Return the row of `statistics` for each number: from 1, or `MISSING_INDEX` for NaN."""

    def _get_ranges(self, range_count: int) -> ValueRanges:
        return ValueRanges(self.statistics[1 : range_count + 1], self.statistics[MISSING_INDEX, 2:])

    def _regroup_ranges(self, ranges: ValueRanges, parent_indices: Ints) -> None:
        """Restart `statistics` from `ranges`, each merged into the row of its parent."""
        self.statistics = _make_statistics(len(self.statistics), len(ranges.missing))
        self.statistics[MISSING_INDEX, 2:] = ranges.missing
        _merge_ranges(ranges.statistics, parent_indices, self.statistics)


def _make_statistics(range_count: int | np.integer, channel_count: int) -> Floats:
    statistics = np.zeros((range_count, 2 + channel_count))
    statistics[:, 0], statistics[:, 1] = np.inf, -np.inf
    return statistics


def _compute_channels(target_data: RowData[Any]) -> Ints:
    channels = target_data.outcomes.astype(np.uint16)
    return channels + _compute_period_offsets(target_data, 2) if target_data.periods else channels


def _compute_period_offsets(target_data: RowData[Any], channel_count: int) -> Ints:
    """Return the index of the first channel of each row's period."""
    if target_data.period_codes is None:
        return np.zeros(len(target_data), np.uint16)
    return channel_count * target_data.period_codes.astype(np.uint16)


@compile_kernel
def _merge_ranges(statistics: Floats, parent_indices: Ints, merged: Floats) -> None:
    for index in range(len(statistics)):
        parent = parent_indices[index]
        merged[parent, 0] = min(merged[parent, 0], statistics[index, 0])
        merged[parent, 1] = max(merged[parent, 1], statistics[index, 1])
        for column in range(2, statistics.shape[1]):
            merged[parent, column] += statistics[index, column]


@compile_kernel
def _accumulate_ranges(
    x: Floats, range_indices: Ints, channels: Ints, weights: Floats, statistics: Floats
) -> None:
    for row in range(len(x)):
        weight = weights[row] if len(weights) else 1.0
        if weight == 0:
            continue
        value, range_index = x[row] + 0.0, range_indices[row]
        if value < statistics[range_index, 0]:
            statistics[range_index, 0] = value
        if value > statistics[range_index, 1]:
            statistics[range_index, 1] = value
        statistics[range_index, np.uint64(2 + channels[row])] += weight


@compile_kernel
def _add_terms(
    range_indices: Ints, channels: Ints, terms: tuple[Floats, ...], statistics: Floats
) -> None:
    """Add the four terms of a continuous target to the channels after each row's weight."""
    linear_terms, squares, linear_residuals, square_residuals = terms
    for row in range(len(range_indices)):
        range_index, column = range_indices[row], 3 + channels[row]
        statistics[range_index, np.uint64(column)] += linear_terms[row]
        statistics[range_index, np.uint64(column + 1)] += squares[row]
        statistics[range_index, np.uint64(column + 2)] += linear_residuals[row]
        statistics[range_index, np.uint64(column + 3)] += square_residuals[row]
