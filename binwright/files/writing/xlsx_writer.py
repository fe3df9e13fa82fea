"""Writer for xlsx. Text is never a formula or a link, and long integers keep their digits."""

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from traceback import clear_frames
from typing import Any

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from binwright.base.errors import BinwrightError

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS, MAX_DIGITS = 1_048_575, 16_384, 32_767, 15
_REMEDY = "write CSV or Parquet instead"


def write_sheet(batches: Iterator[pa.Table], path: Path) -> None:
    tables, row_count = [], 0
    for batch in batches:
        if (row_count := row_count + batch.num_rows) > MAX_ROWS or batch.num_columns > MAX_COLUMNS:
            raise BinwrightError(
                f"an Excel sheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns; {_REMEDY}"
            )
        tables.append(batch)
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    # Files that a failed write leaves open would print tracebacks from their finalizers, so the
    # archive is built in memory, and the temporary file of rows is closed explicitly.
    workbook = xlsxwriter.Workbook(archive := io.BytesIO(), options)
    try:
        _write_worksheet(workbook, pa.concat_tables(tables))
        workbook.close()
    except FileCreateError as error:
        [cause] = error.args
        clear_frames(cause.__traceback__)  # finalizes the open ZipFile before its buffer
        raise cause from None
    finally:
        for sheet in workbook.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()
    path.write_bytes(archive.getbuffer())


def _write_worksheet(workbook: Any, table: pa.Table) -> None:
    sheet = workbook.add_worksheet()
    header_format = workbook.add_format({"bold": True})
    date_format = workbook.add_format({"num_format": "yyyy-mm-dd"})
    datetime_format = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    sheet.freeze_panes(1, 0)

    def write_text(row_index: int, column_index: int, text: str, cell_format: Any = None) -> None:
        if len(text) > MAX_CHARACTERS:
            raise BinwrightError(f"an Excel cell holds {MAX_CHARACTERS:,} characters; {_REMEDY}")
        if text.startswith("<r>") and text.endswith("</r>"):
            # xlsxwriter copies such a string as raw XML, unless it is split into fragments.
            sheet.write_rich_string(row_index, column_index, text[0], text[1], text[2:])
        else:
            sheet.write_string(row_index, column_index, text, cell_format)

    for column_index, name in enumerate(table.column_names):
        sheet.set_column(column_index, column_index, min(max(len(name) + 2, 12), 50))
        write_text(0, column_index, name, header_format)
    batches = table.to_batches(max_chunksize=10_000)
    rows = (
        row
        for batch in batches
        for row in zip(*(array.to_pylist() for array in batch.columns), strict=True)
    )
    for row_index, cells in enumerate(rows, start=1):
        for column_index, cell in enumerate(cells):
            match cell:
                case float() if math.isfinite(cell):
                    sheet.write_number(row_index, column_index, cell)
                case None | float() if cell is None or math.isnan(cell):
                    pass
                case bool():
                    sheet.write_boolean(row_index, column_index, cell)
                case int() if abs(cell) < 10**MAX_DIGITS:
                    sheet.write_number(row_index, column_index, cell)
                case Decimal() if len(cell.normalize().as_tuple().digits) <= MAX_DIGITS:
                    sheet.write_number(row_index, column_index, float(cell))
                case datetime(tzinfo=None) if cell.year > 1900:
                    sheet.write_datetime(
                        row_index,
                        column_index,
                        cell,
                        date_format if cell.time() == time() else datetime_format,
                    )
                case date() if not isinstance(cell, datetime) and cell.year > 1900:
                    sheet.write_datetime(row_index, column_index, cell, date_format)
                case _:
                    write_text(row_index, column_index, str(cell))
