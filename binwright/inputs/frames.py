"""Access to the named columns of a table from any supported library."""

from collections import Counter
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.errors import (
    BinwrightError,
    ColumnError,
    format_values,
    make_unknown_name_error,
)
from binwright.base.validation import check_equal_lengths
from binwright.inputs.alignment import check_row_order


def get_columns(table: Any) -> dict[str, Any]:
    """Return the columns of a frame, mapping or 2-D array (`x0`, `x1`, ...) without copying."""
    table = convert_records(table)
    if isinstance(table, Mapping):
        check_row_order(X=table)
    if isinstance(table, Mapping | pd.DataFrame):
        named_columns = list(table.items())
    elif (frame := _wrap_frame(table)) is not None:
        named_columns = [(series.name, series.to_native()) for series in frame.iter_columns()]
    else:
        array = table if isinstance(table, np.ndarray) else np.asarray(table, dtype=object)
        if array.ndim != 2:
            raise BinwrightError(
                f"expected a table of rows and columns, got {type(table).__name__} with "
                f"{array.ndim} dimension(s). Reshape your data, or use bw.fit for one column"
            )
        named_columns = [(f"x{index}", column) for index, column in enumerate(array.T)]
    columns = {str(name): column for name, column in named_columns}
    if len(columns) < len(named_columns):
        raise _make_duplicate_names_error([str(name) for name, _ in named_columns])
    return columns


def convert_records(table: Any) -> Any:
    """Convert a frame's row or a list of mappings to a mapping of columns; keep other input.

    A key that only some of the mappings have is a missing value in the others.
    """
    if isinstance(table, pd.Series) and table.index.inferred_type == "string":
        if not table.index.is_unique:
            raise _make_duplicate_names_error(list(table.index))
        table = [dict(zip(table.index, table.to_numpy(), strict=True))]
    if isinstance(table, list | tuple) and table and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        return {name: [row.get(name) for row in table] for name in names}
    return table


def get_common_length(columns: Mapping[str, Any]) -> int:
    """Return the row count of `columns`; raise an error if their lengths differ."""
    for name, column in columns.items():
        if isinstance(column, str) or not isinstance(column, Sized):
            raise ColumnError(name, f"expected a column of values; for one row, pass [{column!r}]")
    row_counts = {f"column {name!r}": len(column) for name, column in columns.items()}
    check_equal_lengths(row_counts)
    return next(iter(row_counts.values()), 0)


def get_column(columns: Mapping[str, Any], name: str) -> Any:
    if name not in columns:
        raise make_unknown_name_error("column", name, columns)
    return columns[name]


def _wrap_frame(table: Any) -> Any:
    """Return `table` as a narwhals frame, or None if it is not a data frame."""
    import narwhals as nw

    names = getattr(table, "column_names", ())
    if len(set(names)) < len(names):
        raise _make_duplicate_names_error(list(names))
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def _make_duplicate_names_error(names: list[str]) -> BinwrightError:
    duplicates = [name for name, count in Counter(names).items() if count > 1]
    return BinwrightError(
        f"repeated column names: {format_values(duplicates)}; make each name unique"
    )
