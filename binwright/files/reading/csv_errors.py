"""Detection of malformed CSV that would drop rows or shift fields into other columns."""

import csv
import io
import re
from collections import deque

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import InvalidRow

from binwright.base.errors import BinwrightError, emit_warning
from binwright.files.cells import contains_bytes


def make_ragged_row_error(
    rows: list[InvalidRow], body: bytes, header_line_count: int
) -> BinwrightError:
    """Build the error for the earliest of `rows`, which Arrow reports without line numbers."""

    def find_offset(row: InvalidRow) -> int:
        line_pattern = rb"(?<![^\r\n])" + re.escape(row.text.encode()) + rb"(?![^\r\n])"
        return match.start() if (match := re.search(line_pattern, body)) else len(body)

    start, first_row = min(((find_offset(row), row) for row in rows), key=lambda pair: pair[0])
    line_number = header_line_count + len(body[:start].splitlines()) + 1
    return BinwrightError(
        f"line {line_number:,} has {first_row.actual_columns} cells where the header has"
        f" {first_row.expected_columns}: {first_row.text[:60]!r}. Fix the line or, if it is a note"
        " under the table, give the number of such lines with --footer-rows"
    )


def check_quotes(table: pa.Table, body: memoryview, separator: str) -> None:
    """Raise if an unclosed quote merges rows into one field; warn if the quotes balance."""
    for name, column in zip(table.column_names, table.columns, strict=True):
        if not any(
            contains_bytes(chunk, line_end)
            for chunk in column.chunks
            for line_end in (b"\n", b"\r")
        ):
            continue
        line_break_counts = pc.count_substring_regex(column, r"[\r\n]\s*")
        min_separator_counts = pc.multiply(line_break_counts, table.num_columns - 1)
        spans_rows = pc.greater_equal(pc.count_substring(column, separator), min_separator_counts)
        row_index = pc.index(pc.and_(pc.greater(line_break_counts, 0), spans_rows), True).as_py()
        if row_index < 0:
            continue
        message = (
            f"a quote opened in data row {row_index + 1:,} of column {name!r} runs over what look"
            f" like further rows: {column[row_index].as_py()[:60]!r}"
        )
        if not _are_quotes_balanced(body, separator):
            raise BinwrightError(f"{message}. Close or remove the quote")
        emit_warning(f"{message}. They are read as one cell")


def _are_quotes_balanced(body: memoryview, separator: str) -> bool:
    lines = io.StringIO(str(body, "utf-8"), newline="")
    try:
        deque(csv.reader(lines, delimiter=separator, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True
