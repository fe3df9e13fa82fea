"""Counts of a numerical column between given cuts, and the cuts that subdivide ranges."""

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel
from binwright.large.ranges import NumberReader, RangeAccumulator, ValueRanges

_MIN_RANGES, _MAX_RANGES = 1_024, 16_384
_MAX_RANGE_PERIOD_PAIRS = 2**18

_MANTISSA_BITS = 52
_BINADE_COUNT = 4096  # intervals between consecutive powers of two, of either sign
_BUCKETS_PER_CUT = 4


def compute_range_budget(period_count: int) -> int:
    """Return the number of ranges per column and pass; each holds two counts per period."""
    return min(max(_MAX_RANGE_PERIOD_PAIRS // max(period_count, 1), _MIN_RANGES), _MAX_RANGES)


def subdivide_ranges(ranges: ValueRanges, part_counts: Ints) -> Floats:
    """Return cuts that split range `i` into `part_counts[i]` parts.

    Each part contains equally many representable floats.
    """
    cut_counts = np.maximum(part_counts - 1, 0)
    range_indices = np.repeat(np.arange(len(part_counts)), cut_counts)
    step = (
        np.arange(len(range_indices)) - np.repeat(cut_counts.cumsum() - cut_counts, cut_counts) + 1
    )
    low, high = (bounds[range_indices].view(np.int64) for bounds in (ranges.low, ranges.high))
    return (low + ((high - low) * (step / part_counts[range_indices])).astype(np.int64)).view(
        np.float64
    )


class GridAccumulator(RangeAccumulator):
    """Accumulates `ValueRanges` over ascending `cuts`; ranges are closed on the right."""

    def __init__(
        self, name: str, read_numbers: NumberReader, cuts: Floats, channel_count: int = 1
    ) -> None:
        super().__init__(name, read_numbers, len(cuts) + 1, channel_count)
        self._cuts = np.append(cuts + 0.0, np.inf)
        self._cut_index = _build_cut_index(self._cuts[:-1])

    def get_summary(self) -> ValueRanges:
        return self._get_ranges(len(self._cuts))

    def _find_ranges(self, x: Floats, weights: Floats | None) -> Ints:
        range_indices = np.empty(len(x), np.uint32)
        _search_cuts(x, x.view(np.int64), self._cuts, *self._cut_index, range_indices)
        return range_indices


def _build_cut_index(cuts: Floats) -> tuple[Ints, Ints, Ints]:
    """Build a lookup table from a float's leading bits to the cuts that share them.

    Each binade has a power-of-two number of equal buckets, at least `_BUCKETS_PER_CUT` per cut.
    """
    bits = cuts.view(np.int64)
    keys = bits ^ ((bits >> 63) & np.iinfo(np.int64).max)  # ordered as the floats are
    binades, mantissas = (
        (keys >> _MANTISSA_BITS) + _BINADE_COUNT // 2,
        keys & (2**_MANTISSA_BITS - 1),
    )
    bucket_counts = np.maximum(_BUCKETS_PER_CUT * np.bincount(binades, minlength=_BINADE_COUNT), 1)
    depths = np.ceil(np.log2(bucket_counts)).astype(np.int64)
    starts, shifts = np.append(0, np.cumsum(1 << depths)), _MANTISSA_BITS - depths
    buckets = starts[binades] + (mantissas >> shifts[binades])
    first_cuts = np.append(0, np.bincount(buckets, minlength=starts[-1]).cumsum())
    return starts.astype(np.uint32), shifts.astype(np.uint8), first_cuts.astype(np.uint32)


@compile_kernel
def _search_cuts(
    x: Floats,
    bits: Ints,
    cuts: Floats,
    starts: Ints,
    shifts: Ints,
    first_cuts: Ints,
    range_indices: Ints,
) -> None:
    # Unsigned indices let numba omit the negative-index check. Each loop has one dependent lookup
    # in a large table, so the processor overlaps the cache misses of several rows.
    unit = np.uint32(1)
    for row in range(len(x)):
        key = bits[row] ^ ((bits[row] >> 63) & 0x7FFF_FFFF_FFFF_FFFF)
        binade = np.uint64((key >> _MANTISSA_BITS) + _BINADE_COUNT // 2)
        range_indices[row] = starts[binade] + ((key & (2**_MANTISSA_BITS - 1)) >> shifts[binade])
    for row in range(len(x)):
        value, bucket = x[row], range_indices[row]
        low, high = first_cuts[bucket], first_cuts[np.uint32(bucket + unit)]
        while np.uint32(high - low) > unit:
            middle = np.uint32((low + high) >> unit)
            if value > cuts[middle]:
                low = np.uint32(middle + unit)
            else:
                high = middle
        range_index = np.uint32(low + unit + np.uint32(value > cuts[low]))
        range_indices[row] = range_index * np.uint32(value == value)  # NaN gets `MISSING_INDEX`
