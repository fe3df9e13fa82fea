"""Parsing of `--special VALUE` and `--special COLUMN=VALUE` into each column's value type."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from binwright.base.errors import BinwrightError, ColumnError
from binwright.base.numerals import is_numeral
from binwright.files.reading.source import ArrowColumn, TableSource
from binwright.inputs.labels import normalize_label
from binwright.inputs.parsing import parse_items
from binwright.inputs.precision import encode_text_code, get_text_codes


def parse_special_values(
    arguments: Sequence[str], source: TableSource, features: Mapping[str, ArrowColumn]
) -> dict[str, list[object]]:
    """Return the special values of each column in `features`.

    Without a column name, a number applies to every numerical column, and any value applies to the
    columns in which it occurs.
    """
    special_by_column: dict[str, list[object]] = {}
    for entry in arguments:
        column, texts = _split_entry(entry, source)
        for text in texts:
            names = list(features) if column is None else features.keys() & {column}
            values = {
                name: value
                for name in names
                if (value := _convert_value(text, features[name], column)) is not None
            }
            if names and not values:
                if column is not None:
                    reason = f"the special value {text!r} is not a number or a text of the column"
                    raise ColumnError(column, reason)
                raise BinwrightError(f"no column can hold the special value {text!r}")
            for name, value in values.items():
                if value not in special_by_column.setdefault(name, []):
                    special_by_column[name].append(value)
    return special_by_column


def find_text_codes(
    arguments: Sequence[str], source: TableSource, name: str, column_options: Mapping[str, Any]
) -> list[str]:
    """Return the special values of column `name` that are text, which parsing needs first."""
    if "special" in column_options:
        return get_text_codes(parse_items(column_options["special"]))
    entries = (_split_entry(entry, source) for entry in arguments)
    return get_text_codes(
        text for column, texts in entries if column in {None, name} for text in texts
    )


def _split_entry(entry: str, source: TableSource) -> tuple[str | None, list[str]]:
    """Return the column name, or None, and the values. Only numbers form lists, as in -7,-8."""
    column, text = split_column_prefix(entry, source)
    return column, parts if all(map(is_numeral, parts := text.split(","))) else [text]


def split_column_prefix(entry: str, source: TableSource) -> tuple[str | None, str]:
    """Split `COLUMN=TEXT`, of which both parts may contain `=`; None if there is no column."""
    separator_indices = [index for index, character in enumerate(entry) if character == "="]
    separator_index = next(
        (
            separator_index
            for separator_index in separator_indices
            if entry[:separator_index] in source.column_names
        ),
        separator_indices[0] if separator_indices else -1,
    )
    column = source.resolve_name(entry[:separator_index]) if separator_index > 0 else None
    return column, entry[separator_index + 1 :]


def _convert_value(text: str, values: ArrowColumn, column_name: str | None) -> object:
    """Convert `text` to the type of `values`; return None if the column cannot hold it."""
    if pa.types.is_dictionary(values.type):
        levels = values.dictionary.to_pylist()
        equivalent_levels = (
            level for level in levels if normalize_label(level) == normalize_label(text)
        )
        return text if text in levels else next(equivalent_levels, text if column_name else None)
    if pa.types.is_boolean(values.type):
        return flag if isinstance(flag := normalize_label(text), bool) else None
    if not is_numeral(text):
        is_code = values.to_numpy(zero_copy_only=False) == np.float64(encode_text_code(text))
        return text if is_code.any() else None
    return int(text) if text.strip().lstrip("+-").isdigit() else float(text)
