"""Detection of rows that are not records in a CSV file or a sheet: empty rows, units and totals."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError, emit_warning, format_values
from binwright.base.numerals import is_missing_text
from binwright.inputs.text.numbers import match_numbers

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|average|mean)\b.{0,20}", re.I)
_REMEDY = "leave it out with --footer-rows 1, or keep it with --footer-rows 0"
_MIN_SUM_TERMS = 5  # with fewer terms, the last value can equal their sum by chance
_SAMPLE_ROW_COUNT = 64


def drop_empty_rows(table: pa.Table) -> pa.Table:
    """Drop empty rows with a warning. In a single-column table they are missing values."""
    if table.num_columns == 1:
        return table
    is_empty = None
    for column in table.columns:
        is_blank = _is_blank(column)
        is_empty = is_blank if is_empty is None else pc.and_(is_empty, is_blank)
        if not pc.any(is_empty).as_py():
            return table
    empty_count = pc.sum(is_empty).as_py()
    message = f"{empty_count:,} empty {'row is' if empty_count == 1 else 'rows are'} left out"
    emit_warning(message)
    return table.filter(pc.invert(is_empty))


def check_no_units_row(table: pa.Table) -> None:
    """Raise if the first row has text above columns of numbers, and no value of a record."""
    units = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        cell = column[0].as_py()
        is_dash = cell == "-" and table.num_columns > 1  # the mark for "no unit"
        if cell is None or (is_missing_text(str(cell)) and not is_dash):
            continue
        if not isinstance(cell, str):
            return
        texts = pc.utf8_trim_whitespace(column.drop_null()[:_SAMPLE_ROW_COUNT].combine_chunks())
        is_number = match_numbers(texts)
        if is_number[0] or pc.index(column[1:], cell).as_py() >= 0:
            return
        if 2 * is_number.sum() >= len(texts):
            units.append(f"{cell[:30]!r} in column {name!r}")
    if units:
        raise BinwrightError(
            f"the first row under the header has {' and '.join(units[:2])}, like a row of units or"
            " labels; leave it out with --unit-rows 1, or keep it with --unit-rows 0"
        )


def check_no_totals_row(table: pa.Table) -> None:
    """Raise if the last row starts with a word such as "Total" that is unique in its column."""
    for column in table.columns:
        if (cell := column[-1].as_py()) is None:
            continue
        is_total = isinstance(cell, str) and _TOTAL.fullmatch(cell.strip())
        if is_total and len(column) > 1 and pc.index(column, cell).as_py() == len(column) - 1:
            raise BinwrightError(
                f"the last row starts with {cell!r}, like a row of totals; {_REMEDY}"
            )
        return


def check_no_sum_row(table: pa.Table, parse_numbers: Callable[[pa.ChunkedArray], Floats]) -> None:
    """Raise if the last row holds the sums of two columns, or of one and has an empty cell."""
    columns = zip(table.column_names, table.columns, strict=True)
    sum_columns = [name for name, column in columns if _ends_with_sum(column, parse_numbers)]
    has_empty_cell = any(not column[-1].is_valid for column in table.columns)
    if len(sum_columns) > (0 if has_empty_cell else 1):
        raise BinwrightError(
            f"the last row holds the sum of {format_values(sum_columns, 3)}, like a row of totals;"
            f" {_REMEDY}"
        )


def _ends_with_sum(
    column: pa.ChunkedArray, parse_numbers: Callable[[pa.ChunkedArray], Floats]
) -> bool:
    last_text = str(column[-1].as_py())
    if any(map(str.isalpha, last_text)):
        return False
    # In most columns the first rows already exceed the last value, which avoids a full parse.
    sample = parse_numbers(
        pa.chunked_array([*column[:-1][:_SAMPLE_ROW_COUNT].chunks, *column[-1:].chunks])
    )
    if (
        (sample < 0).any()
        or np.isinf(sample).any()
        or not 0 < sample[-1] >= np.nansum(sample[:-1]) - 0.5
    ):
        return False
    values = parse_numbers(column)
    terms, total = values[:-1][values[:-1] > 0], values[-1]
    tolerance = min(0.5, 1e-4 * total)
    return len(terms) >= _MIN_SUM_TERMS and bool(abs(terms.sum() - total) <= tolerance)


def _is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_string(column.type):
        return pc.or_kleene(column.is_null(), pc.utf8_is_space(column))
    return column.is_null()
