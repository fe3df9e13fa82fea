"""Conversion of a feature column to floats or to dictionary-encoded levels."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from binwright.base.arrays import Floats, Kind, Level, compile_kernel, make_read_only
from binwright.base.errors import ColumnError
from binwright.inputs.levels import LevelColumn, read_levels
from binwright.inputs.precision import MAX_EXACT_INTEGER, get_text_codes
from binwright.inputs.text.columns import is_declared_text, parse_plain_levels, parse_text_numbers
from binwright.inputs.text.conventions import DecimalMark, Remedies, SavedMark, choose_decimal_mark
from binwright.inputs.text.dates import check_no_compact_dates, make_date_error
from binwright.inputs.text.encoded import EncodedTextColumn
from binwright.inputs.vectors import Vector, convert_to_vector

# Numbers are float32 or float64, with NaN for missing.
type Column = Floats | LevelColumn

_NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_TIME_TYPES = {"date", "datetime", "datetime64", "time", "timedelta", "timedelta64"}


class ParsedNumbers(np.ndarray[Any, np.dtype[np.float64]]):
    """Floats parsed from text, with the decimal mark that a model must save to parse more."""

    decimal: DecimalMark | None

    def __array_finalize__(self, source: Any) -> None:
        self.decimal = getattr(source, "decimal", None)


def read_column(
    values: Any,
    name: str,
    kind: Kind | None = None,
    special: Collection[Level] = (),
    decimal: SavedMark | None = None,
) -> Column:
    """Read a list or a NumPy, pandas, Polars or Arrow column; infer `kind` if it is None.

    In a numerical column, text listed in `special` becomes its sentinel (`encode_text_code`), and
    `decimal` resolves text such as 1.234.
    """
    column: Column
    if isinstance(values, ParsedNumbers) and kind != "categorical":
        return values
    if isinstance(values, LevelColumn):
        return (
            _parse_levels(values, name, True, special, decimal) if kind == "numerical" else values
        )
    vector = convert_to_vector(values, name)
    if kind == "categorical":
        return read_levels(vector, name)
    value_type = infer_value_type(vector)
    if value_type == "times":
        raise make_date_error(name)
    if value_type == "numbers":
        column = _convert_to_floats(vector, name)
    else:
        column = read_levels(vector, name)
        is_category = isinstance(vector, pa.ChunkedArray) and pa.types.is_dictionary(vector.type)
        if kind == "numerical" or not is_category:
            column = _parse_levels(column, name, kind == "numerical", special, decimal)
    if kind is None and not isinstance(column, LevelColumn):
        check_no_compact_dates(name, column, Remedies())
    return column


def read_numbers(values: Any, name: str) -> Floats:
    column = read_column(values, name, "numerical")
    assert not isinstance(column, LevelColumn)
    return column


def get_column_kind(column: Column) -> Kind:
    return "categorical" if isinstance(column, LevelColumn) else "numerical"


def infer_value_type(vector: Vector) -> str:
    """Return "numbers", "times" or "levels", according to the data type of `vector`."""
    if isinstance(vector, pa.ChunkedArray):
        types, arrow_type = pa.types, vector.type
        is_numeric = (
            types.is_floating(arrow_type)
            or types.is_integer(arrow_type)
            or types.is_decimal(arrow_type)
            or types.is_null(arrow_type)
        )
        is_temporal = not is_numeric and types.is_temporal(arrow_type)
    elif vector.dtype.kind == "O":
        if len(vector) and isinstance(vector[0], str):  # one text decides, without a scan
            return "levels"
        inferred = pd.api.types.infer_dtype(vector, skipna=True)
        is_numeric, is_temporal = inferred in _NUMBER_TYPES, inferred in _TIME_TYPES
    else:
        is_numeric, is_temporal = vector.dtype.kind in "iuf", vector.dtype.kind in "mM"
    return "numbers" if is_numeric else "times" if is_temporal else "levels"


def _convert_to_floats(vector: Vector, name: str) -> Floats:
    if isinstance(vector, pa.ChunkedArray):
        is_decimal = pa.types.is_decimal(arrow_type := vector.type)
        is_integer = arrow_type.scale == 0 if is_decimal else pa.types.is_integer(arrow_type)
        vector = _convert_decimals(vector) if is_decimal else vector.to_numpy()
    else:
        is_integer = vector.dtype.kind in "iu"
    if vector.dtype.kind == "O":
        is_integer = pd.api.types.infer_dtype(vector, skipna=True) == "integer"
        is_missing = pd.isna(vector)
        present_values = vector[~is_missing]
        all_float32 = len(present_values) and all(
            type(value) is np.float32 for value in present_values
        )
        vector = _cast_to_floats(
            np.where(is_missing, np.nan, vector), name, np.float32 if all_float32 else np.float64
        )
    is_float32 = vector.dtype.type is np.float32
    numbers = make_read_only(vector if is_float32 else vector.astype(np.float64, copy=False))
    if is_integer and _has_inexact_integers(numbers):
        raise ColumnError(
            name,
            "expected integers below 2**53 in magnitude, the limit of float64 cuts; subtract an "
            "offset, or set kind='categorical' if the values are codes",
        )
    return numbers


@compile_kernel
def _has_inexact_integers(numbers: Floats) -> bool:
    has_inexact = False
    for index in range(len(numbers)):
        has_inexact |= abs(numbers[index]) >= MAX_EXACT_INTEGER
    return has_inexact


def _convert_decimals(decimals: pa.ChunkedArray) -> Floats:
    """Return the nearest floats. Arrow's cast can misround; dividing exact floats cannot."""
    if 0 <= decimals.type.scale <= 22:
        scale_factor = float(10**decimals.type.scale)
        unscaled = np.rint(decimals.cast(pa.float64()).to_numpy() * scale_factor)
        if not (np.abs(unscaled) > 1e14).any():
            return unscaled / scale_factor
    return decimals.cast(pa.string()).cast(pa.float64()).to_numpy()


def _parse_levels(
    column: LevelColumn,
    name: str,
    required: bool,
    special: Collection[Level],
    decimal: SavedMark | None,
) -> Column:
    """Return the numbers that `column` holds as text, or `column` itself if it holds levels."""
    if required and (plain_numbers := parse_plain_levels(column.levels)) is not None:
        return make_read_only(_cast_to_floats(np.array(plain_numbers), name)[column.codes])
    text_codes = get_text_codes(special)
    if not required and is_declared_text(column, text_codes):
        if all(level is None or str(level).isdecimal() for level in column.levels):
            check_no_compact_dates(name, np.array(column.levels, np.float64), Remedies())
        return column
    parsed = parse_text_numbers(
        EncodedTextColumn.from_levels(name, column),
        lambda suggests_point: choose_decimal_mark(
            decimal, suggests_point, any("," in str(level) for level in column.levels)
        ),
        required,
        text_codes,
    )
    if parsed is None or (not required and pa.types.is_integer(parsed.numbers.type)):
        return column
    numbers = parsed.numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    rows = make_read_only(numbers[column.codes]).view(ParsedNumbers)
    rows.decimal = parsed.decimal
    return rows


def _cast_to_floats(values: Any, name: str, dtype: Any = np.float64) -> Floats:
    try:
        return values.astype(dtype)
    except OverflowError as error:
        raise ColumnError(
            name, "expected numbers within the range of float64, up to 1.8e308; rescale them"
        ) from error
