"""Table output as CSV, gzipped CSV, Parquet or xlsx, selected by the file suffix."""

import zlib
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from binwright.base.errors import BinwrightError, emit_warning, format_values
from binwright.files.cells import cast_to_text, convert_to_arrow, normalize_arrow_type
from binwright.files.formats import get_output_format, is_gzipped
from binwright.files.writing.atomic import write_atomically

_CSV_CHUNK_ROWS = 2**16
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^\s*[+-]?((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?|inf)?\s*$"


def write_table(table: Any, path: Path | str, *, verbatim: Collection[str] = ()) -> None:
    """Write an Arrow table or a pandas frame (without its index) atomically.

    In CSV, text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe,
    except in the `verbatim` columns.
    """
    write_batches([convert_to_arrow(table)], path, verbatim=verbatim)


def write_batches(
    batches: Iterable[pa.Table], path: Path | str, *, verbatim: Collection[str] = ()
) -> None:
    """Like `write_table`, for one or more `batches` with one schema, consumed lazily."""
    file_format = get_output_format(Path(path))
    with write_atomically(path) as temporary_path:
        match file_format:
            case "csv":
                _write_csv(iter(batches), temporary_path, verbatim)
            case "parquet":
                _write_parquet(iter(batches), temporary_path)
            case "xlsx":
                from binwright.files.writing.xlsx_writer import write_sheet

                write_sheet(iter(batches), temporary_path)


def _write_parquet(batches: Iterator[pa.Table], path: Path) -> None:
    import pyarrow.parquet as pq

    first_batch = next(batches)
    with path.open("wb") as file, pq.ParquetWriter(file, first_batch.schema) as writer:
        for batch in chain([first_batch], batches):
            writer.write_table(batch)


def _write_csv(batches: Iterator[pa.Table], path: Path, verbatim: Collection[str]) -> None:
    unescaped_columns: set[str] = set()
    # wbits=31 selects gzip. GzipFile would print a traceback from its finalizer on a full disk.
    compressor = zlib.compressobj(3, wbits=31) if is_gzipped(path) else None
    with path.open("wb") as file:
        for batch_index, batch in enumerate(batches):
            columns = []
            for name, cells in zip(batch.column_names, batch.columns, strict=True):
                column = _convert_for_csv(name, cells)
                if name not in verbatim:
                    column = _escape_formulas(column)
                elif _escape_formulas(column) is not column:
                    unescaped_columns.add(name)
                columns.append(column)
            names = _escape_formulas(pa.array(batch.column_names)).to_pylist()
            for chunk in _encode_csv(pa.table(columns, names=names), batch_index == 0):
                file.write(compressor.compress(chunk) if compressor else chunk)
        if compressor:
            file.write(compressor.flush())
    if unescaped_columns:
        emit_warning(
            f"{format_values(sorted(unescaped_columns))} is copied unchanged, with cells that a"
            " spreadsheet would run as formulas; write .xlsx to open it in one"
        )


def _encode_csv(table: pa.Table, include_header: bool) -> Iterator[pa.Buffer]:
    for start in range(0, len(table) or 1, _CSV_CHUNK_ROWS):
        options = arrow_csv.WriteOptions(include_header=include_header and start == 0)
        sink = pa.BufferOutputStream()
        arrow_csv.write_csv(table.slice(start, _CSV_CHUNK_ROWS), sink, options)
        yield sink.getvalue()


def _convert_for_csv(name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = normalize_arrow_type(cells)
    data_type = cells.type
    # Arrow would write an identifier such as 12345678901 with an exponent.
    if pa.types.is_floating(data_type) and (pc.max(pc.abs(cells)).as_py() or 0) < 1e10:
        return pc.if_else(pc.is_nan(cells), None, cells)
    is_plain = (
        pa.types.is_integer(data_type)
        or pa.types.is_boolean(data_type)
        or pa.types.is_date(data_type)
    )
    try:
        return cells if is_plain else cast_to_text(cells)
    except pa.ArrowException as error:
        raise BinwrightError(
            f"column {name!r} holds {data_type}, which CSV cannot store"
        ) from error


def _escape_formulas(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Prefix formulas with an apostrophe. Return `cells` itself if there are none."""
    if not pa.types.is_string(cells.type):
        return cells
    texts = cells.unique()
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _SIGNED_NUMBER)
    )
    if not len(formulas := texts.filter(is_formula)):
        return cells
    return pc.if_else(pc.is_in(cells, formulas), pc.binary_join_element_wise("'", cells, ""), cells)
