"""The sums of a column as step functions of its value, queried by binary search."""

from typing import Any, NamedTuple, Self

import numpy as np

from binwright.base.arrays import Floats, compile_subroutine, compile_tiered_kernel
from binwright.base.kernels import Searched
from binwright.core.totals import Sums, TargetModel

_UNWEIGHTED = np.empty(0)


def _require_floats(values: Any) -> Floats:
    """Return a contiguous, writable float64 array, the one type that the kernels compile for."""
    array = np.ascontiguousarray(values, np.float64)
    return array if array.flags.writeable else array.copy()


class WeightedEcdf(NamedTuple):
    """The sorted values of one channel and their cumulative weights, not normalised."""

    values: Floats  # sorted float64, ties allowed
    # element i is the weight of values[:i]; empty if all weights are 1
    cumulative_weight: Floats = _UNWEIGHTED

    @classmethod
    def from_weights(cls, values: Floats, weights: Floats) -> Self:
        """Build from sorted `values`, omitting those with weight 0."""
        if np.count_nonzero(weights) < len(weights):
            values, weights = values[weights != 0], weights[weights != 0]
        cumulative_weight = np.zeros(len(values) + 1)
        np.add.accumulate(weights, out=cumulative_weight[1:])
        return cls(_require_floats(values), cumulative_weight)

    @property
    def total_weight(self) -> float:
        return float(
            self.cumulative_weight[-1] if len(self.cumulative_weight) else len(self.values)
        )

    def accumulate_weights(self, cuts: Floats) -> Floats:
        """Return 0, the weight at or below each cut, and the total weight."""
        weights = np.empty(len(cuts) + 2)
        _accumulate_weights(self.values, self.cumulative_weight, _require_floats(cuts), weights)
        return weights


type ClassEcdfs = tuple[WeightedEcdf, WeightedEcdf]  # non-events, events

EMPTY_ECDF = WeightedEcdf(np.empty(0))


class Axis(NamedTuple):
    """The regular rows of a column, as one step function for each channel of the target.

    Each function holds only the values at which it changes, so that the memory does not grow with
    the number of classes or periods.
    """

    channels: tuple[WeightedEcdf, ...]
    # Two distributions that hold the weight of all rows together. Two classes are their own
    # support, which saves merging them; otherwise the second distribution is empty.
    support: ClassEcdfs
    channels_by_period: tuple[tuple[WeightedEcdf, ...], ...] = ()

    @classmethod
    def from_classes(cls, ecdfs: ClassEcdfs, by_period: tuple[ClassEcdfs, ...] = ()) -> Self:
        return cls(ecdfs, ecdfs, by_period)

    @classmethod
    def from_cells(
        cls, values: Floats, table: Floats, totals: TargetModel, has_periods: bool
    ) -> Self:
        """Build from ascending `values` and sums of shape (cells, periods or 1, channels)."""

        def build_ecdfs(cells: Floats) -> tuple[WeightedEcdf, ...]:
            return tuple([WeightedEcdf.from_weights(values, channel) for channel in cells.T])

        cells = table.sum(axis=1)
        channels = build_ecdfs(cells)
        by_period = tuple(map(build_ecdfs, table.swapaxes(0, 1))) if has_periods else ()
        if len(channels) == 2:
            return cls(channels, channels, by_period)
        weights = totals.compute_count(tuple(cells.T))
        return cls(channels, (WeightedEcdf.from_weights(values, weights), EMPTY_ECDF), by_period)

    @property
    def has_two_classes(self) -> bool:
        return len(self.channels) == 2

    def accumulate_sums(self, cuts: Floats) -> Sums:
        """Return, for each channel, 0, the sum at or below each cut, and the total."""
        return tuple([ecdf.accumulate_weights(cuts) for ecdf in self.channels])

    def accumulate_by_period(self, cuts: Floats) -> Floats:
        """Return `accumulate_sums` of each period, of shape (nodes, periods, channels)."""
        cumulative_sums = [
            [ecdf.accumulate_weights(cuts) for ecdf in channels]
            for channels in self.channels_by_period
        ]
        return np.ascontiguousarray(np.transpose(cumulative_sums, (2, 0, 1)))


# `formulations/dp/hull.py` also calls the next two subroutines. numba does not invalidate the
# cache of that file when they change.
@compile_subroutine
def find_rank(values: Floats, cut: float, low: int, high: int) -> int:
    """Return the number of `values` <= `cut`, which must be in the range [low, high]."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] <= cut:
            low = middle + 1
        else:
            high = middle
    return low


@compile_subroutine
def get_prefix_weight(cumulative_weight: Floats, value_count: int) -> float:
    """Return the total weight of the first `value_count` values."""
    return cumulative_weight[value_count] if len(cumulative_weight) else float(value_count)


@compile_tiered_kernel
def _accumulate_weights(
    values: Searched[Floats], cumulative_weight: Searched[Floats], cuts: Floats, weights: Floats
) -> None:
    weights[0], rank, step = 0.0, 0, 1 + len(values) // (len(cuts) + 1)
    for index in range(len(cuts)):
        # Cuts usually ascend, so the search resumes at the previous rank.
        low = rank if rank and values[rank - 1] <= cuts[index] else 0
        rank = _find_next_rank(values, cuts[index], low, step)
        weights[index + 1] = get_prefix_weight(cumulative_weight, rank)
    weights[len(cuts) + 1] = get_prefix_weight(cumulative_weight, len(values))


@compile_tiered_kernel
def search_neighbors(
    first_values: Searched[Floats], second_values: Searched[Floats], cut: float
) -> tuple[float, float]:
    """Return the largest value <= `cut` and the smallest > it in both arrays; NaN if none."""
    lower = upper = np.nan
    for values in (first_values, second_values):
        rank = find_rank(values, cut, 0, len(values))
        if rank > 0 and not values[rank - 1] <= lower:
            lower = values[rank - 1]
        if rank < len(values) and not values[rank] >= upper:
            upper = values[rank]
    return lower, upper


@compile_tiered_kernel
def fill_neighbors(
    first_values: Searched[Floats],
    second_values: Searched[Floats],
    cuts: Floats,
    lower: Floats,
    upper: Floats,
) -> None:
    for index in range(len(cuts)):
        lower[index], upper[index] = search_neighbors(first_values, second_values, cuts[index])


@compile_tiered_kernel
def snap_sorted_cuts(
    first_values: Searched[Floats], second_values: Searched[Floats], cuts: Floats
) -> int:
    """Overwrite the start of `cuts` with their distinct lower neighbours, and return the count.

    A cut with no value on one of its sides is dropped.
    """
    count, upper = 0, np.nan
    for index in range(len(cuts)):
        if not cuts[index] < upper:  # otherwise it is in the same gap as the previous cut
            lower, upper = search_neighbors(first_values, second_values, cuts[index])
            if lower < upper:
                cuts[count] = lower
                count += 1
    return count


@compile_tiered_kernel
def fill_weighted_quantiles(
    first_values: Searched[Floats],
    first_cumulative: Searched[Floats],
    second_values: Searched[Floats],
    second_cumulative: Searched[Floats],
    targets: Floats,
    result: Floats,
) -> None:
    """Write the smallest value whose combined cumulative weight is >= each target, or NaN."""
    low = second_low = 0
    for index in range(len(targets)):
        # Targets usually ascend, so an exponential search resumes at the previous result.
        if index and not targets[index] >= targets[index - 1]:
            low = second_low = 0
        high, second_high = len(first_values), len(second_values)
        step = 1 + len(first_values) // len(targets)
        # Each step in `first_values` also narrows the search range in `second_values`.
        while low < high:
            middle = min((low + high) >> 1, low + step)
            second_rank = find_rank(second_values, first_values[middle], second_low, second_high)
            if (
                get_prefix_weight(first_cumulative, middle + 1)
                + get_prefix_weight(second_cumulative, second_rank)
                >= targets[index]
            ):
                high, second_high = middle, second_rank
            else:
                low, second_low, step = middle + 1, second_rank, 2 * step
        first_quantile = first_values[low] if low < len(first_values) else np.nan
        remaining_weight, end = (
            targets[index] - get_prefix_weight(first_cumulative, low),
            second_high,
        )
        while second_low < second_high:
            middle = (second_low + second_high) >> 1
            if get_prefix_weight(second_cumulative, middle + 1) >= remaining_weight:
                second_high = middle
            else:
                second_low = middle + 1
        result[index] = second_values[second_low] if second_low < end else first_quantile


@compile_tiered_kernel
def fill_values_between(
    first_values: Searched[Floats],
    second_values: Searched[Floats],
    low: float,
    high: float,
    result: Floats,
) -> int:
    """Write the distinct values in [low, high] until `result` is full, and return their count."""
    count, first_rank, second_rank, value = 0, 0, 0, low
    while count < len(result) and value <= high:
        result[count] = value
        count += 1
        first_rank = _find_next_rank(first_values, value, first_rank, 1)
        second_rank = _find_next_rank(second_values, value, second_rank, 1)
        value = first_values[first_rank] if first_rank < len(first_values) else np.nan
        if second_rank < len(second_values) and not second_values[second_rank] >= value:
            value = second_values[second_rank]
    return count


@compile_subroutine
def _find_next_rank(values: Floats, cut: float, low: int, step: int) -> int:
    """Return `find_rank` by an exponential search, for a rank that is about `step` above `low`."""
    while low + step <= len(values) and values[low + step - 1] <= cut:
        low, step = low + step, 2 * step
    return find_rank(values, cut, low, min(low + step - 1, len(values)))
