"""A pass over a table: the accumulation logic shared by Parquet and Spark."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

import pyarrow as pa

from binwright.aggregation.row_data import RowData
from binwright.base.arrays import Floats
from binwright.base.errors import ColumnError


class Summary(Protocol):
    """An aggregate of rows. `merge` is commutative and associative."""

    def merge(self, other: Self) -> Self: ...


class Accumulator(Protocol):
    def add(self, batch: pa.RecordBatch, target_data: RowData[Any] | None) -> None: ...

    def get_summary(self) -> Summary: ...


@dataclass(frozen=True)
class ArraySum:
    sums: Floats

    def merge(self, other: Self) -> ArraySum:
        return ArraySum(self.sums + other.sums)


@dataclass
class SumAccumulator:
    """Adds the arrays that `sum_batch` returns."""

    sum_batch: Callable[[pa.RecordBatch, RowData[Any]], Floats]
    sums: Any = 0.0

    def add(self, batch: pa.RecordBatch, target_data: RowData[Any] | None) -> None:
        assert target_data is not None
        self.sums = self.sums + self.sum_batch(batch, target_data)

    def get_summary(self) -> ArraySum:
        return ArraySum(self.sums)


# Maps a column name to its `Summary` or its `ColumnError`.
type Summaries = dict[str, Any]


@dataclass(frozen=True)
class TablePass:
    """An accumulator factory per column, and a reader of each batch's target data."""

    title: str
    accumulator_factories: Mapping[str, Callable[[], Accumulator]]
    shared_columns: tuple[str, ...] = ()  # read for all accumulators
    read_target: Callable[[pa.RecordBatch], RowData[Any]] | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.accumulator_factories, *self.shared_columns]))


class LargeTable(Protocol):
    """A table that can be read several times, in parts."""

    @property
    def column_names(self) -> list[str]: ...

    def get_column_type(self, name: str) -> pa.DataType: ...

    def run_pass(self, table_pass: TablePass) -> Summaries: ...


def accumulate_batches(batches: Iterable[pa.RecordBatch], table_pass: TablePass) -> Summaries:
    """Summarize one partition of a table; an empty partition gives an empty dict."""
    accumulators: dict[str, Accumulator] = {}
    failures: dict[str, ColumnError] = {}
    for batch in filter(len, batches):
        target_data = table_pass.read_target(batch) if table_pass.read_target else None
        for name, make_accumulator in table_pass.accumulator_factories.items():
            if name in failures:
                continue
            if name not in accumulators:
                accumulators[name] = make_accumulator()
            try:
                accumulators[name].add(batch, target_data)
            except ColumnError as error:
                failures[name] = error.with_traceback(None)
    return {
        name: failures.get(name) or accumulator.get_summary()
        for name, accumulator in accumulators.items()
    }


def merge_summaries(merged: Summaries, summaries: Summaries) -> None:
    for name, summary in summaries.items():
        operands = merged.get(name), summary
        if failures := [operand for operand in operands if isinstance(operand, ColumnError)]:
            merged[name] = min(failures, key=str)
        else:
            merged[name] = merged[name].merge(summary) if name in merged else summary
