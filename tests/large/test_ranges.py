from decimal import Decimal
from functools import reduce

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from binwright.inputs.columns import read_numbers
from binwright.large.grids import GridAccumulator, subdivide_ranges
from binwright.large.histogram import Histogram, HistogramAccumulator

FLOATS = st.floats() | st.sampled_from([0.0, -0.0, 5e-324, -5e-324, 1.0, np.nextafter(1, 2)])


def build_histogram(*batches, max_ranges):
    accumulator = HistogramAccumulator("x", np.asarray, max_ranges)
    for batch in batches:
        accumulator.add_numbers(batch)
    return accumulator.get_summary()


def count_ranges(values, cuts):
    accumulator = GridAccumulator("x", np.asarray, cuts)
    accumulator.add_numbers(values)
    return accumulator.get_summary()


@given(st.lists(FLOATS, max_size=60), st.lists(FLOATS, max_size=30))
def test_ranges_match_searchsorted(values, cuts):
    values, cuts = np.array(values + cuts), np.unique([cut for cut in cuts if cut == cut])
    ranges, present = count_ranges(values, cuts), values[~np.isnan(values)]
    range_indices = cuts.searchsorted(present)
    assert ranges.missing == len(values) - len(present)
    for index, statistics in enumerate(ranges.statistics.tolist()):
        inside = present[range_indices == index]
        assert statistics == [inside.min(initial=np.inf), inside.max(initial=-np.inf), len(inside)]


@given(st.lists(FLOATS, max_size=60), st.integers(2, 12), st.integers(1, 6))
def test_histogram_has_the_smallest_shift_for_any_partitioning(values, max_ranges, batch_count):
    values = np.array(values)
    present = np.sort(values[~np.isnan(values)] + 0.0)
    bits = present.view(np.uint64)
    shift = next(shift for shift in range(64) if len(set(bits >> shift)) <= max_ranges)
    groups = (present[bits >> shift == key] for key in dict.fromkeys(bits >> shift))
    expected = [[group.min(), group.max(), len(group)] for group in groups]
    batches = np.array_split(values, batch_count)
    parts = (build_histogram(batch, max_ranges=max_ranges) for batch in batches)
    for histogram in (
        build_histogram(*batches, max_ranges=max_ranges),
        reduce(Histogram.merge, parts),
    ):
        assert (histogram.shift, histogram.ranges.statistics.tolist()) == (shift, expected)
        assert histogram.ranges.missing == len(values) - len(present)


def test_rows_of_zero_weight_create_no_range():
    accumulator = HistogramAccumulator("x", np.asarray, max_ranges=2)
    accumulator.add_numbers(np.array([1.0, 1.5, 7.0, np.nan]), np.array([2.0, 3.0, 0.0, 4.0]))
    ranges = accumulator.get_summary().ranges
    assert (ranges.statistics.tolist(), ranges.missing) == ([[1, 1, 2], [1.5, 1.5, 3]], 4)


@given(st.lists(FLOATS, max_size=60), st.integers(2, 9))
def test_subdivision_separates_range_minimum_from_maximum(values, part_count):
    ranges = build_histogram(np.array(values), max_ranges=4).ranges
    ranges = ranges[ranges.is_wide]
    cuts = subdivide_ranges(ranges, np.full(len(ranges.low), part_count)).reshape(
        -1, part_count - 1
    )
    assert ((ranges.low[:, None] <= cuts) & (cuts < ranges.high[:, None])).all()


@given(
    st.lists(st.integers(-(10**16), 10**16) | st.integers(-(10**14), 10**14)), st.integers(0, 24)
)
def test_decimals_are_read_as_their_nearest_floats(digits, scale):
    for number in (Decimal(integer).scaleb(-scale) for integer in digits):
        if scale or abs(number) < 2**53:
            assert read_numbers(pa.array([number], pa.decimal128(38, scale)), "x") == float(number)
