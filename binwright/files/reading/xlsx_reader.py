"""Reader for Excel workbooks. Numeric columns are read as floats, and all others as text."""

from collections.abc import Collection, Sequence
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from binwright.base.errors import BinwrightError, format_values, make_unknown_name_error
from binwright.base.numerals import format_exact_number
from binwright.files.reading.header import (
    LATE_HEADER_SEARCH_ROWS,
    Header,
    check_column_names,
    check_header_position,
    find_header,
)
from binwright.files.reading.options import HEADER_SEARCH_ROWS, ReadOptions, check_uncompressed_size
from binwright.files.reading.raw_table import RawTable
from binwright.files.reading.xlsx_formulas import check_formula_values


def read_workbook(path: Path, expected_columns: Collection[str], options: ReadOptions) -> RawTable:
    """Read the rows below the header, from the sheet that best matches `expected_columns`."""
    try:
        with ZipFile(path) as archive:
            check_uncompressed_size(sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet, header = _select_sheet(workbook, expected_columns, options.sheet)
            rows = _read_body_rows(sheet, header.row_index)
    except (BadZipFile, CalamineError) as error:
        raise BinwrightError(f"not a valid Excel workbook ({error})") from error
    check_column_names(header.names)
    footer_rows = options.footer_rows or 0
    while rows and footer_rows:
        footer_rows -= any(_format_cell(cell) for cell in rows.pop())
    if not rows:
        raise BinwrightError("the table has a header but no rows")
    first_row_number = (sheet.start or (0, 0))[0] + header.row_index + 2
    check_formula_values(path, sheet.name, range(first_row_number, first_row_number + len(rows)))
    columns = [_build_column(cells) for cells in zip(*rows, strict=True)]
    return RawTable(pa.table(columns, names=header.names))


def _select_sheet(
    workbook: CalamineWorkbook, expected_columns: Collection[str], sheet_name: str | None
) -> tuple[CalamineSheet, Header]:
    if sheet_name is not None and sheet_name not in workbook.sheet_names:
        raise make_unknown_name_error("sheet", sheet_name, workbook.sheet_names)
    visible_names = [
        metadata.name
        for metadata in workbook.sheets_metadata
        if metadata.typ == SheetTypeEnum.WorkSheet and metadata.visible == SheetVisibleEnum.Visible
    ]
    candidates = []
    for name in visible_names if sheet_name is None else [sheet_name]:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        first_rows = [
            [_format_cell(cell) or "" for cell in row]
            for row in sheet.to_python(nrows=HEADER_SEARCH_ROWS)
        ]
        if any(cell.strip() for row in first_rows for cell in row):
            candidates.append((sheet, find_header(first_rows, expected_columns)))
    if not candidates:
        raise BinwrightError("the file is empty")
    max_match_count = max(header.match_count for _, header in candidates)
    if not max_match_count:
        for sheet, _ in candidates:
            rows = sheet.to_python(nrows=LATE_HEADER_SEARCH_ROWS)
            check_header_position(([*map(str, row)] for row in rows), expected_columns)
    best_candidates = [
        (sheet, header) for sheet, header in candidates if header.match_count == max_match_count
    ]
    if len(best_candidates) > 1 and (max_match_count or not expected_columns):
        names = format_values(sheet.name for sheet, _ in best_candidates)
        raise BinwrightError(
            f"the table could be on any of the sheets {names}; name one with --sheet"
        )
    return max(best_candidates, key=lambda candidate: candidate[0].height)


def _read_body_rows(sheet: CalamineSheet, header_index: int) -> list[list[Any]]:
    """Return the rows below the header, repeating a vertically merged cell in each row."""
    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    row_offset, column_offset = sheet.start or (0, 0)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        first_row, column_index = top - row_offset, left - column_offset
        if header_index < first_row < len(rows) and 0 <= column_index < len(rows[0]):
            for row in rows[first_row + 1 : bottom - row_offset + 1]:
                row[column_index] = rows[first_row][column_index]
    return rows[header_index + 1 :]


def _build_column(cells: Sequence[object]) -> pa.Array:
    if set(map(type, cells)) <= {float, int, type(None)}:
        return pa.array(cells, pa.float64())
    return pa.array([_format_cell(cell) for cell in cells], pa.string())


def _format_cell(cell: object) -> str | None:
    match cell:
        case str() | None:
            return cell or None
        case float():
            return format_exact_number(cell)
        case CellError():
            return cell.value
        case datetime() if cell.time() == time():
            return cell.date().isoformat()
        case _:
            return str(cell)
