"""A Parquet file or directory, read in batches from a few row groups at a time."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from itertools import batched, groupby
from pathlib import Path
from threading import Event
from typing import Self

import pyarrow as pa

from binwright.base.arrays import Bools
from binwright.base.parallel import resolve_thread_count
from binwright.console.progress import show_progress
from binwright.files.reading.parquet_files import (
    ParquetFile,
    find_files,
    list_column_names,
    unify_column_type,
)
from binwright.large.passes import Summaries, TablePass, accumulate_batches, merge_summaries

type RowPredicate = Callable[[pa.Array], Bools]

_MAX_OPEN_COLUMNS = 16  # an open column costs each thread a few megabytes
_VALUES_PER_BATCH = 2**21
_MIN_BATCH_ROWS, _MAX_BATCH_ROWS = 2**12, 2**18
# Each thread holds a batch and its accumulators, so this bounds memory on many-core machines.
_DEFAULT_THREADS = 8


class ParquetTable:
    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        n_jobs: int | None = None,
        batch_rows: int | None = None,
    ) -> None:
        self.path, self.batch_rows = Path(path), batch_rows
        self.files = find_files(self.path)
        self.row_count = sum(file.row_count for file in self.files)
        self.max_threads = resolve_thread_count(n_jobs, self.row_count)
        if n_jobs is None:
            self.max_threads = min(self.max_threads, _DEFAULT_THREADS)
        self.column_names = list_column_names(self.files)
        self._types: dict[str, pa.DataType] = {}
        self._row_filter: tuple[str, RowPredicate] | None = None

    def select_rows(self, name: str, predicate: RowPredicate, row_count: int) -> Self:
        """Return the table of the `row_count` rows whose value of `name` satisfies `predicate`."""
        selected = copy(self)
        selected._row_filter, selected.row_count = (name, predicate), row_count
        return selected

    def get_column_type(self, name: str) -> pa.DataType:
        """Return the column's unified type.

        It is resolved lazily, so a type conflict in an unused column raises no error.
        """
        if name not in self._types:
            self._types[name] = unify_column_type(name, self.files)
        return self._types[name]

    def read_batches(
        self, names: Sequence[str], title: str, decoded_columns: Collection[str] = ()
    ) -> Iterator[pa.Table]:
        """Yield all rows in file-name order, or one empty table if there are none.

        Text may be dictionary-encoded, except in `decoded_columns`.
        """
        names = list(dict.fromkeys(names)) or self.column_names[:1]
        if not self.row_count:
            yield pa.schema({name: self.get_column_type(name) for name in names}).empty_table()
            return
        with show_progress(title, self.row_count) as advance:
            for file in self.files:
                for batch in self._read_file(
                    file, range(file.row_group_count), names, threaded=True
                ):
                    decoded = {
                        name: batch[name].cast(self.get_column_type(name))
                        for name in decoded_columns
                    }
                    yield pa.table({name: batch[name] for name in names} | decoded)
                    advance(steps=len(batch))

    def run_pass(self, table_pass: TablePass) -> Summaries:
        """Run the pass on `_MAX_OPEN_COLUMNS` columns at a time.

        Parquet is columnar, so no feature is read twice.
        """
        column_passes = [
            replace(table_pass, accumulator_factories=dict(factories))
            for factories in batched(
                table_pass.accumulator_factories.items(), _MAX_OPEN_COLUMNS, strict=False
            )
        ]
        summaries: Summaries = {}
        with show_progress(table_pass.title, self.row_count * len(column_passes)) as advance:
            for column_pass in column_passes:
                summaries |= self._run_in_threads(column_pass, advance)
        return summaries

    def _run_in_threads(self, table_pass: TablePass, advance: Callable[..., None]) -> Summaries:
        groups = [(file, group) for file in self.files for group in range(file.row_group_count)]
        worker_count, stop = max(min(self.max_threads, len(groups)), 1), Event()

        def read_partition(worker_index: int) -> Iterator[pa.RecordBatch]:
            for file, file_groups in groupby(
                groups[worker_index::worker_count], key=lambda pair: pair[0]
            ):
                group_indices = [group for _, group in file_groups]
                for batch in self._read_file(
                    file, group_indices, table_pass.columns, worker_count < self.max_threads
                ):
                    if stop.is_set():
                        return
                    yield batch
                    advance(steps=len(batch))

        def accumulate_partition(worker_index: int) -> Summaries:
            try:
                return accumulate_batches(read_partition(worker_index), table_pass)
            except BaseException:
                stop.set()
                raise

        merged: Summaries = {}
        with ThreadPoolExecutor(worker_count) as pool:
            try:
                for summaries in pool.map(accumulate_partition, range(worker_count)):
                    merge_summaries(merged, summaries)
            finally:
                stop.set()  # so that an interrupt does not wait for the whole pass
        return merged

    def _read_file(
        self, file: ParquetFile, groups: Sequence[int], names: Sequence[str], threaded: bool
    ) -> Iterator[pa.RecordBatch]:
        batch_rows = self.batch_rows or min(
            max(_VALUES_PER_BATCH // len(names), _MIN_BATCH_ROWS), _MAX_BATCH_ROWS
        )
        read_names = [*names, self._row_filter[0]] if self._row_filter else names
        batches = file.read_batches(
            groups, {name: self.get_column_type(name) for name in read_names}, batch_rows, threaded
        )
        if self._row_filter is None:
            return batches
        name, predicate = self._row_filter
        return filter(len, (batch.filter(predicate(batch[name])) for batch in batches))
