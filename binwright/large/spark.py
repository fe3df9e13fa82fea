"""A Spark DataFrame as a large table.

Executors merge the summaries before the driver collects them.
"""

import pickle
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, Row, functions
from pyspark.sql.pandas.types import to_arrow_type

from binwright.base.errors import BinwrightError, ColumnError
from binwright.console.progress import show_progress
from binwright.files.reading.header import check_column_names
from binwright.large.passes import Summaries, TablePass, accumulate_batches, merge_summaries

_SUMMARY_SCHEMA = "name string, summary binary"
_DEFAULT_TASK_COUNT = 200  # Spark's own default


class SparkTable:
    def __init__(self, frame: DataFrame) -> None:
        self.column_names: list[str] = frame.columns
        check_column_names(self.column_names)
        # Spark reads dots and backticks in a name as syntax, and by default ignores its case.
        self.frame = frame.toDF(*(f"c{index}" for index in range(len(self.column_names))))
        self._fields = dict(zip(self.column_names, self.frame.schema.fields, strict=True))

    def get_column(self, name: str) -> Column:
        return functions.col(self._fields[name].name)

    def get_column_type(self, name: str) -> pa.DataType:
        stored_type = self._fields[name].dataType
        try:
            arrow_type = to_arrow_type(stored_type, timezone="UTC")
        except PySparkException as error:
            reason = f"expected a numeric or text type, got {stored_type.simpleString()}"
            raise ColumnError(name, reason) from error
        return pa.float64() if pa.types.is_null(arrow_type) else arrow_type

    def run_pass(self, table_pass: TablePass) -> Summaries:
        # A summary's size is independent of the task's row count, so limit the number of tasks.
        setting = str(self.frame.sparkSession.conf.get("spark.sql.shuffle.partitions"))
        task_count = int(setting) if setting.isdigit() else _DEFAULT_TASK_COUNT
        with warnings.catch_warnings():
            # Spark emits this warning for any Python step, although these use only Arrow.
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
            merged = (
                self.frame.select([self._get_typed_column(name) for name in table_pass.columns])
                .coalesce(task_count)
                .mapInArrow(partial(_accumulate_partition, table_pass), _SUMMARY_SCHEMA)
                .repartition(min(task_count, len(table_pass.accumulator_factories)), "name")
                .mapInArrow(_merge_partition, _SUMMARY_SCHEMA)
            )
        with show_progress(table_pass.title):
            rows = _collect_rows(merged)
        return _deserialize_and_merge((row.name, row.summary) for row in rows)

    def _get_typed_column(self, name: str) -> Column:
        is_void = self._fields[name].dataType.typeName() == "void"
        return self.get_column(name).cast("double") if is_void else self.get_column(name)


def _collect_rows(frame: DataFrame) -> Sequence[Row]:
    try:
        return frame.collect()
    except Exception as error:
        # Spark's message for a damaged file names it, but deep in a Java stack trace.
        read_errors = [line for line in str(error).splitlines() if "[FAILED_READ_FILE" in line]
        if read_errors:
            raise BinwrightError(
                read_errors[0][read_errors[0].index("[FAILED_READ_FILE") :]
            ) from error
        raise


def _accumulate_partition(
    table_pass: TablePass, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    try:
        summaries = accumulate_batches(
            (batch.rename_columns(table_pass.columns) for batch in batches), table_pass
        )
    except BinwrightError as error:
        return _serialize_summaries({"": _WorkerError(error)})
    return _serialize_summaries(summaries)


def _merge_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    pairs = (
        (name.as_py(), summary.as_py())
        for batch in batches
        for name, summary in zip(*batch.columns, strict=True)
    )
    try:
        return _serialize_summaries(_deserialize_and_merge(pairs))
    except BinwrightError as error:
        return _serialize_summaries({"": _WorkerError(error)})


class _WorkerError:
    """An error sent to the driver as data, because Spark retries and wraps a raised one."""

    def __init__(self, error: BinwrightError) -> None:
        self.error = error


def _serialize_summaries(summaries: Summaries) -> Iterator[pa.RecordBatch]:
    for name, summary in summaries.items():
        yield pa.record_batch({"name": [name], "summary": [pickle.dumps(summary)]})


def _deserialize_and_merge(pairs: Iterable[tuple[str, bytes]]) -> Summaries:
    merged: Summaries = {}
    for name, pickled in pairs:
        summary = pickle.loads(pickled)  # written by `_serialize_summaries`, within the same job
        if isinstance(summary, _WorkerError):
            raise summary.error
        merge_summaries(merged, {name: summary})
    return merged
