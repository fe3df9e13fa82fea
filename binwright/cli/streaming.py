"""Selection of streaming for large Parquet tables, and parsing of their batches."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from binwright.base.errors import BinwrightError
from binwright.files.reading.formats import INPUT_FORMATS, get_input_format
from binwright.files.reading.options import ReadOptions
from binwright.files.reading.source import TableSource

if TYPE_CHECKING:
    from binwright.large.parquet import ParquetTable

MAX_IN_MEMORY_CELLS = 20_000_000


def open_streamed_table(path: Path, stream: bool | None) -> ParquetTable | None:
    """Return the table to stream, or None to load it. If `stream` is None, size decides."""
    if stream is False or not path.exists():
        return None
    try:
        if get_input_format(path) is not INPUT_FORMATS["parquet"]:
            raise BinwrightError(f"--stream needs a Parquet file or directory, not {path}")
        from binwright.large.parquet import ParquetTable

        table = ParquetTable(path)
    except BinwrightError:
        if stream or path.is_dir():
            raise
        return None
    return (
        table if stream or table.row_count * len(table.column_names) > MAX_IN_MEMORY_CELLS else None
    )


def make_batch_source(batch: pa.Table, read_options: ReadOptions) -> TableSource:
    # separator=";" disables the default of reading 1.234 as a decimal, which another batch could
    # contradict.
    return TableSource(batch, read_options, separator=";", row_offset=None)


def make_header_source(names: Sequence[str]) -> TableSource:
    """Return a source without data, for resolving column names."""
    return TableSource(pa.table(dict.fromkeys(names, pa.nulls(1))), ReadOptions())
