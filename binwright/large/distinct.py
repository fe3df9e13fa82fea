"""Distinct values and per-level counts of categorical features, the target and the period."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from binwright.aggregation.categorical import MAX_LEVELS, aggregate_levels
from binwright.aggregation.row_data import RowData
from binwright.base.arrays import Floats, Ints, Level
from binwright.base.errors import BinwrightError
from binwright.inputs.levels import LevelColumn, read_declared_order

type Preprocessor = Callable[[pa.Array], pa.Array]

_MISSING_MARKER_COUNT = 2  # null and NaN do not count as levels
_MAX_DIRECT_CODE = 1_024


@dataclass(frozen=True)
class DistinctValues:
    """The distinct stored values of a column, including null, and the row count of each."""

    name: str
    values: pa.Array
    row_counts: Ints
    table: Floats  # of a feature: the target's sums, of shape (values, periods or 1, channels)
    sizes: Ints  # of a feature: the rows with a weight above zero
    order: tuple[Level, ...] | None = None  # the levels of an ordered category

    def __post_init__(self) -> None:
        _check_value_count(self.name, len(self.values))

    @classmethod
    def from_array(
        cls, name: str, values: pa.Array, target_data: RowData[Any] | None = None
    ) -> Self:
        entries, codes = _encode_values(values)
        if len(entries) > MAX_LEVELS:  # before the table, which can be far larger than the entries
            _check_value_count(name, pc.count_distinct(entries.take(np.unique(codes))).as_py())
        row_counts: Ints
        table: Floats
        sizes: Ints
        if target_data is None:
            row_counts = np.bincount(codes, minlength=len(entries))
            table, sizes = np.empty((len(entries), 0)), row_counts
        else:
            table, sizes = aggregate_levels(LevelColumn(codes, range(len(entries))), target_data)
            is_weighted = target_data.weights is not None
            row_counts = np.bincount(codes, minlength=len(entries)) if is_weighted else sizes
        is_used = row_counts > 0
        sums = row_counts[is_used], table[is_used], sizes[is_used]
        order = read_declared_order(pa.chunked_array([values]), name)
        return cls(name, *_merge_duplicates(entries.filter(is_used), *sums), order)

    def merge(self, other: Self) -> DistinctValues:
        values = pa.concat_arrays([self.values, other.values])
        row_counts = np.concatenate([self.row_counts, other.row_counts])
        sizes = np.concatenate([self.sizes, other.sizes])
        sums = row_counts, np.concatenate([self.table, other.table]), sizes
        order = tuple(dict.fromkeys([*(self.order or ()), *(other.order or ())])) or None
        return DistinctValues(self.name, *_merge_duplicates(values, *sums), order)

    def sort_values(self) -> DistinctValues:
        indices = pc.sort_indices(self.values).to_numpy()
        sums = self.row_counts[indices], self.table[indices], self.sizes[indices]
        return DistinctValues(self.name, self.values.take(indices), *sums, self.order)

    def map_values[V: np.ndarray](self, lookup_table: V, values: pa.Array) -> V:
        """Map each of `values` through `lookup_table`, which is aligned with `self.values`."""
        entries, codes = _encode_values(values)
        indices = pc.index_in(entries, self.values)
        if indices.null_count and indices.is_null().to_numpy(zero_copy_only=False)[codes].any():
            raise make_table_changed_error(f"column {self.name!r} has a new value")
        return lookup_table.take(indices.fill_null(0).to_numpy()).take(codes)


@dataclass
class DistinctAccumulator:
    name: str
    preprocess: Preprocessor | None = None
    summary: DistinctValues | None = None

    def add(self, batch: pa.RecordBatch, target_data: RowData[Any] | None) -> None:
        values = batch[self.name]
        batch_summary = DistinctValues.from_array(
            self.name, self.preprocess(values) if self.preprocess else values, target_data
        )
        self.summary = self.summary.merge(batch_summary) if self.summary else batch_summary

    def get_summary(self) -> DistinctValues:
        assert self.summary
        return self.summary


def make_table_changed_error(evidence: str) -> BinwrightError:
    return BinwrightError(
        f"the table changed between two passes over it ({evidence}); if it is a Spark frame with "
        "a random or unordered step, save it first"
    )


def sum_by_code(sums: NDArray[Any], codes: Ints, code_count: int) -> NDArray[Any]:
    """Return the total of the rows of `sums` for each code."""
    totals = np.zeros_like(sums, shape=(code_count, *sums.shape[1:]))
    np.add.at(totals, codes, sums)
    return totals


def _check_value_count(name: str, value_count: int) -> None:
    # BinwrightError aborts the pass; a ColumnError would let it read the remaining rows.
    if value_count > MAX_LEVELS + _MISSING_MARKER_COUNT:
        raise BinwrightError(
            f"column {name!r}: the number of distinct values exceeds the limit of "
            f"{MAX_LEVELS:,} levels; drop it if it is an identifier, group its levels first, "
            "or declare it numerical if it holds numbers as text"
        )


def _encode_values(values: pa.Array) -> tuple[pa.Array, Ints]:
    """Return entries, which may be repeated or unused, and the entry index of each row."""
    if pa.types.is_integer(values.type) and not values.null_count and len(values):
        integers = values.to_numpy()
        # Small codes, such as most targets, are their own indices and need no hashing.
        if integers.min() >= 0 and (maximum := int(integers.max())) < _MAX_DIRECT_CODE:
            return pa.array(np.arange(maximum + 1), values.type), integers.astype(np.intp)
    encoded = values.dictionary_encode()
    entries, codes = encoded.dictionary, encoded.indices.cast(pa.int32())
    if codes.null_count:
        codes = codes.fill_null(len(entries))
        entries = pa.concat_arrays([entries, pa.nulls(1, entries.type)])
    return entries, codes.to_numpy()


def _merge_duplicates(
    values: pa.Array, row_counts: Ints, table: Floats, sizes: Ints
) -> tuple[pa.Array, Ints, Floats, Ints]:
    encoded = values.dictionary_encode(null_encoding="encode")
    grouping = encoded.indices.to_numpy(), len(encoded.dictionary)
    return (
        encoded.dictionary,
        sum_by_code(row_counts, *grouping),
        sum_by_code(table, *grouping),
        sum_by_code(sizes, *grouping),
    )
