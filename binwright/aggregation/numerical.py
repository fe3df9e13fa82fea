"""Aggregation of a numerical column: partition the values by class and sort each class."""

import numpy as np

from binwright.aggregation.sorting import sort_with_indices
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Bools, Floats, Level, compile_tiered_kernel, to_unsigned
from binwright.core.axis import Axis, ClassEcdfs, WeightedEcdf
from binwright.core.counts import Counts
from binwright.inputs.precision import parse_special_codes, round_to_precision


def count_numbers(
    name: str, x: Floats, target: TargetData, special: tuple[Level, ...] = ()
) -> Counts:
    """Return the `Counts` of the numerical column `x`."""
    special = parse_special_codes(special)
    special_values = round_to_precision(special, x.dtype == np.float32)
    class_ecdfs, reserved_counts = _count_classes(x, target, special_values)
    by_period = []
    if target.period_codes is not None:
        order = np.argsort(target.period_codes, kind="stable")
        ends = np.bincount(target.period_codes, minlength=len(target.periods)).cumsum()
        by_period = [
            _count_classes(x[part], target[part], special_values)
            for part in np.split(order, ends[:-1])
        ]
    return Counts(
        name,
        "numerical",
        target.totals,
        Axis.from_classes(class_ecdfs, tuple(period_ecdfs for period_ecdfs, _ in by_period)),
        np.stack([table for _, table in by_period], axis=1)
        if by_period
        else reserved_counts[:, None],
        special,
        periods=target.periods,
        single_precision=x.dtype == np.float32,
    )


def _count_classes(
    x: Floats, target: TargetData, special_values: Floats
) -> tuple[ClassEcdfs, Floats]:
    """Return the ECDF of each class, and the class counts of the special and missing values."""
    if target.weights is None:
        partitioned, event_count = np.empty(len(x)), np.count_nonzero(target.is_event)
        ends = _split_by_class(x, target.is_event, partitioned)
        parts = partitioned[: ends[0]], partitioned[ends[1] :]
        class_results = [
            _sort_unweighted(part, row_count, special_values)
            for part, row_count in zip(parts, (len(x) - event_count, event_count), strict=True)
        ]
    else:
        class_results = [
            _sort_weighted(x, target.weights, mask, special_values)
            for mask in (~target.is_event, target.is_event)
        ]
    (non_event_ecdf, non_event_reserved), (event_ecdf, event_reserved) = class_results
    reserved_counts = np.array([non_event_reserved, event_reserved], np.float64).T
    return (non_event_ecdf, event_ecdf), reserved_counts


@compile_tiered_kernel
def _split_by_class(x: Floats, is_event: Bools, output: Floats) -> tuple[int, int]:
    """Fill `output` with non-events from the front and events from the back, omitting NaN."""
    front, back = 0, len(x) - 1
    for row_index in range(len(x)):
        # Write to both ends and advance one: a branch on the class would be mispredicted.
        value, event = x[row_index], int(is_event[row_index])
        output[to_unsigned(front)] = output[to_unsigned(back)] = value
        is_present = int(value == value)
        front += is_present & ~event
        back -= is_present & event
    return front, back + 1


def _sort_unweighted(
    values: Floats, row_count: int | np.integer, special_values: Floats
) -> tuple[WeightedEcdf, list[float]]:
    values.sort()
    missing_count, reserved_counts = float(row_count - len(values)), []
    for special_value in special_values:
        start, end = values.searchsorted(special_value), values.searchsorted(special_value, "right")
        reserved_counts.append(float(end - start))
        values[start : len(values) - (end - start)] = values[end:]
        values = values[: len(values) - (end - start)]
    return WeightedEcdf(values), [*reserved_counts, missing_count]


def _sort_weighted(
    x: Floats, weights: Floats, is_regular: Bools, special_values: Floats
) -> tuple[WeightedEcdf, list[float]]:
    reserved_counts = []
    for mask in (*(x == special_value for special_value in special_values), np.isnan(x)):
        mask &= is_regular
        reserved_counts.append(float(weights[mask].sum()))
        is_regular = is_regular ^ mask
    values, order = sort_with_indices(x.compress(is_regular).astype(np.float64, copy=False))
    weights = weights.compress(is_regular)[order]
    del order
    return WeightedEcdf.from_weights(values, weights), reserved_counts
