"""A histogram that needs no cuts in advance, so that one pass counts a numerical column.

A range holds the floats that are equal except in their last `shift` bits, and `shift` is the
smallest that leaves at most `max_ranges` non-empty ranges. More rows can only raise it, and ranges
merge exactly when it rises. The result is therefore independent of row order and partitioning.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel, make_read_only
from binwright.large.ranges import MISSING_INDEX, NumberReader, RangeAccumulator, ValueRanges

_MISSING_KEY = np.uint64(2**64 - 1)  # the bits of a NaN
_HASH_MULTIPLIER = np.uint64(0x9E37_79B9_7F4A_7C15)  # 2**64 divided by the golden ratio
_SLOT_BITS = 17  # of the hash table, whose 16-bit entries limit `max_ranges`


@dataclass(frozen=True)
class Histogram:
    ranges: ValueRanges  # non-empty and ascending
    shift: int
    max_ranges: int
    single_precision: bool

    def merge(self, other: Self) -> Histogram:
        ranges = self.ranges.concatenate(other.ranges)
        shift = max(self.shift, other.shift, _find_min_shift(ranges.low, self.max_ranges))
        keys = _view_bits(ranges.low) >> shift
        merged = ranges.merge_runs(keys[1:] != keys[:-1])
        return Histogram(merged, shift, self.max_ranges, self.single_precision)


class HistogramAccumulator(RangeAccumulator):
    """Stores the ranges in order of appearance, and finds them by key in a hash table."""

    def __init__(
        self, name: str, read_numbers: NumberReader, max_ranges: int, channel_count: int = 1
    ) -> None:
        super().__init__(name, read_numbers, max_ranges, channel_count)
        self._max_ranges = max_ranges
        self._keys = np.full(max_ranges + 1, _MISSING_KEY)
        self._slots = np.zeros(2**_SLOT_BITS, np.uint16)
        self._shift = self._range_count = 0

    def get_summary(self) -> Histogram:
        ranges = self._get_ranges(self._range_count)
        return Histogram(ranges.sort_ranges(), self._shift, self._max_ranges, self.single_precision)

    def _find_ranges(self, x: Floats, weights: Floats | None) -> Ints:
        if weights is not None:  # an ignored row must not create a range
            x = np.where(weights > 0, x, np.nan)
        ranges = self._get_ranges(self._range_count)
        while (range_indices := self._insert_numbers(x)) is None:
            # The first overflow needs dozens of bits, which a sort finds at once; others need few.
            self._shift = self._shift + 1 if self._shift else self._find_first_shift(ranges, x)
            self._slots[:] = self._range_count = 0
            parent_indices = self._insert_numbers(ranges.low)
            assert parent_indices is not None
            self._regroup_ranges(ranges, parent_indices)
        return range_indices

    def _find_first_shift(self, ranges: ValueRanges, x: Floats) -> int:
        return _find_min_shift(np.concatenate([ranges.low, x[~np.isnan(x)]]), self._max_ranges)

    def _insert_numbers(self, x: Floats) -> Ints | None:
        """Return the range index of each number, or None if they need too many ranges."""
        x, range_indices = make_read_only(x), np.empty(len(x), np.uint32)
        self._range_count = _insert_keys(
            x, self._shift, self._slots, self._keys, self._range_count, range_indices
        )
        return range_indices if self._range_count <= self._max_ranges else None


def _view_bits(numbers: Floats) -> Ints:
    return (numbers + 0.0).view(np.uint64)  # the addition replaces -0.0


def _find_min_shift(numbers: Floats, max_ranges: int) -> int:
    """Return the smallest shift at which `numbers` have at most `max_ranges` distinct keys."""
    if len(numbers) <= max_ranges:
        return 0
    bits = np.sort(_view_bits(numbers))
    # Two neighbours have the same key once the shift has removed every bit in which they differ.
    return int(np.partition(bits[1:] ^ bits[:-1], -max_ranges)[-max_ranges]).bit_length()


@compile_kernel
def _insert_keys(
    x: Floats, shift: int, slots: Ints, keys: Ints, range_count: int, range_indices: Ints
) -> int:
    """Fill `range_indices` by linear probing; return the new range count, `len(keys)` if full."""
    for row in range(len(x)):
        value = np.float64(x[row] + 0.0)
        key = value.view(np.uint64) >> np.uint64(shift) if value == value else _MISSING_KEY
        slot = (key * _HASH_MULTIPLIER) >> np.uint64(64 - _SLOT_BITS)
        # An empty slot holds `MISSING_INDEX`, so the search for `_MISSING_KEY` ends there.
        while keys[slots[slot]] != key:
            if slots[slot] != MISSING_INDEX:
                slot = (slot + np.uint64(1)) & np.uint64(2**_SLOT_BITS - 1)
                continue
            range_count += 1
            if range_count == len(keys):
                return range_count
            slots[slot], keys[range_count] = range_count, key
        range_indices[row] = slots[slot]
    return range_count
