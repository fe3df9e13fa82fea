"""The sums of any target along a numerical column, from one sort of all rows."""

from abc import abstractmethod
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from binwright.aggregation.row_data import RowData
from binwright.aggregation.sorting import sort_with_indices
from binwright.base.arrays import Floats, Ints, Level, compile_kernel
from binwright.core.axis import EMPTY_ECDF, Axis, WeightedEcdf
from binwright.core.counts import Counts
from binwright.core.totals import TargetModel
from binwright.inputs.precision import parse_special_codes, round_to_precision

_MAX_COMPARED_CODES = 8


class SortedTargetData[T: TargetModel](RowData[T]):
    """A target whose sums along a numerical column come from one sort of all rows."""

    def count_numbers(self, name: str, x: Floats, special: tuple[Level, ...] = ()) -> Counts[T]:
        """Return the `Counts` of the numerical column `x`."""
        special, single_precision = parse_special_codes(special), x.dtype == np.float32
        # 0 for a regular value, then 1, 2, ... for each special value and for missing.
        codes = np.isnan(x) * np.min_scalar_type(len(special) + 1).type(len(special) + 1)
        for code, special_value in enumerate(round_to_precision(special, single_precision), 1):
            codes[x == special_value] = code
        reserved_rows = np.flatnonzero(codes != 0)
        reserved_sums = self._sum_rows(reserved_rows, codes[reserved_rows] - 1, len(special) + 1)
        if len(reserved_rows) or (self.weights is not None and not self.weights.all()):
            regular_rows = np.flatnonzero((codes == 0) & (self.row_weights > 0))
            values, order = sort_with_indices(x[regular_rows].astype(np.float64, copy=False))
            rows: Ints = regular_rows[order]
        else:
            values, rows = sort_with_indices(np.ascontiguousarray(x, np.float64))
        support, by_period = self._build_weight_ecdf(values, rows), []
        if self.period_codes is not None:
            period_codes, period_count = self.period_codes[rows], len(self.periods)
            groups = (group_by_code(items, period_codes, period_count) for items in (values, rows))
            for period_values, period_rows in zip(*groups, strict=True):
                period_support = self._build_weight_ecdf(period_values, period_rows)
                by_period.append(self._build_channels(period_support, period_rows))
        axis = Axis(self._build_channels(support, rows), (support, EMPTY_ECDF), tuple(by_period))
        return Counts(
            name,
            "numerical",
            self.totals,
            axis,
            reserved_sums,
            special,
            periods=self.periods,
            single_precision=single_precision,
        )

    def aggregate_weights(self, cell_indices: Ints, cell_count: int) -> Floats:
        return self._sum_rows(slice(None), cell_indices, cell_count)

    @abstractmethod
    def _sum_channels(self, rows: Ints | slice, cell_indices: Ints, cell_count: int) -> Floats:
        """Return the (cells, channels) sums of `rows`, given the cell index of each."""

    @abstractmethod
    def _build_channels(self, support: WeightedEcdf, rows: Ints) -> tuple[WeightedEcdf, ...]:
        """Return the step function of each channel for `rows`, whose distribution is `support`."""

    def _sum_rows(self, rows: Ints | slice, cell_indices: Ints, cell_count: int) -> Floats:
        period_count, flat_indices = len(self.periods) or 1, cell_indices.astype(np.intp)
        if self.period_codes is not None:
            flat_indices = flat_indices * period_count + self.period_codes[rows]
        table = self._sum_channels(rows, flat_indices, cell_count * period_count)
        return table.astype(np.float64).reshape(cell_count, period_count, -1)

    def _get_weights(self, rows: Ints | slice) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def _build_weight_ecdf(self, values: Floats, rows: Ints) -> WeightedEcdf:
        if self.weights is None:
            return WeightedEcdf(values)
        return WeightedEcdf(values, accumulate_rows(self.weights, rows))


def count_codes(codes: Ints, code_count: int) -> Ints:
    """Return `np.bincount`; for a few codes, SIMD comparisons are several times faster."""
    if code_count > _MAX_COMPARED_CODES:
        return np.bincount(codes, minlength=code_count)
    return np.array([np.count_nonzero(codes == code) for code in range(code_count)])


def group_by_code(items: Any, codes: Ints, code_count: int) -> list[Any]:
    """Split the array `items` by their `codes`, keeping the order within each group."""
    sorted_items = np.empty_like(items)
    edges = [0, *accumulate(count_codes(codes, code_count).tolist())]
    _sort_by_code(items, codes, np.array(edges, np.uint64), sorted_items)
    return [sorted_items[start:end] for start, end in pairwise(edges)]


@compile_kernel
def _sort_by_code(items: Any, codes: Ints, offsets: Ints, sorted_items: Any) -> None:
    """Fill `sorted_items` by a stable counting sort, given the start offset of each code."""
    for index in range(len(codes)):
        code = np.uint64(codes[index])
        position = offsets[code]
        sorted_items[position], offsets[code] = items[index], position + np.uint64(1)


def accumulate_rows(terms: Floats, rows: Ints) -> Floats:
    """Return 0 and the cumulative sums of `terms[rows]`."""
    sums = np.empty(len(rows) + 1)
    _fill_cumulative_sums(terms, rows, sums)
    return sums


@compile_kernel
def _fill_cumulative_sums(terms: Floats, rows: Ints, sums: Floats) -> None:
    total = sums[0] = 0.0
    for position in range(len(rows)):
        total += terms[np.uint64(rows[position])]
        sums[position + 1] = total
