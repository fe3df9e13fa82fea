"""Dictionary encoding of a categorical column."""

import datetime
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from binwright.base.arrays import Ints, Level
from binwright.base.errors import ColumnError
from binwright.base.numerals import is_numeral
from binwright.inputs.vectors import Vector


@dataclass(frozen=True, slots=True)
class LevelColumn:
    """Row `i` has the value `levels[codes[i]]`. `None` means missing; a level may be unused."""

    codes: Ints
    levels: Sequence[Level | None]
    is_ordered: bool = False  # whether `levels` are in the order that the data type declares

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, selection: Any) -> LevelColumn:
        return LevelColumn(self.codes[selection], self.levels, self.is_ordered)

    @property
    def order(self) -> tuple[Level, ...] | None:
        """The levels of an ordered category, including unused ones; None for any other column."""
        if not self.is_ordered:
            return None
        return tuple(dict.fromkeys(level for level in self.levels if level is not None))

    def count_rows_by_level(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.levels))

    def count_observed_levels(self) -> dict[Level | None, int]:
        """Return the row count of each distinct level that has rows."""
        row_counts: dict[Level | None, int] = {}
        for level, count in zip(self.levels, self.count_rows_by_level().tolist(), strict=True):
            if count:
                row_counts[level] = row_counts.get(level, 0) + count
        return row_counts

    def encode_rows(self, labels: Sequence[Level | None], dtype: type[np.integer[Any]]) -> Ints:
        """Return each row's index in `labels`, which must list every observed level."""
        index_by_label = {label: index for index, label in enumerate(labels)}
        indices = np.array([index_by_label.get(level, 0) for level in self.levels], dtype)
        return indices.take(self.codes)


def convert_to_level(value: Any) -> Level | None:
    """Return the canonical Python value of a level, so that 1, 1.0 and np.int8(1) are equal."""
    match value:
        case str():
            return str(value)
        case bool() | np.bool_():
            return bool(value)
        case float():
            return int(value) if value.is_integer() else None if math.isnan(value) else float(value)
        case _ if pd.isna(value) is True:
            return None
        case np.datetime64():
            return convert_to_level(pd.Timestamp(value))
        case datetime.timedelta() | np.timedelta64():
            return str(pd.Timedelta(value))
        case int() | np.integer():
            return int(value)
        case np.floating() | Decimal():
            # Convert through `str`, so that np.float32(0.1) becomes 0.1 and not 0.10000000149.
            number = float(str(value))
            return int(value) if math.isfinite(number) and value == int(value) else number
        case datetime.date() | datetime.time():
            return value.isoformat().removesuffix("T00:00:00")
        case pd.Period() | pd.Interval():
            return str(value)
        case bytes():
            return value.decode()
    raise TypeError(f"expected a string or a number, got {type(value).__name__}")


def get_level_sort_key(level: Level) -> tuple[bool, Level]:
    """Return a sort key for levels of mixed types: numbers first, then text."""
    return isinstance(level, str), level


def sort_levels(levels: Collection[Level]) -> list[Level]:
    """Sort by `get_level_sort_key`, which only a mix of numbers and text needs."""
    is_mixed = len(set(map(type, levels))) > 1
    return sorted(levels, key=get_level_sort_key if is_mixed else None)


def get_natural_sort_key(level: Level) -> tuple[bool, list[float | str], str]:
    """Sort numbers by value, and then text with its digit runs by value: A2 precedes A10."""
    if not isinstance(level, str) or is_numeral(level):
        return False, [level if not isinstance(level, str) else float(level)], str(level)
    parts = re.split(r"([0-9]+)", level)
    return True, [float(part) if index % 2 else part for index, part in enumerate(parts)], level


def read_levels(vector: Vector, name: str) -> LevelColumn:
    try:
        codes, unique_values = _factorize_vector(vector)
        levels = [
            value if type(value) is str else convert_to_level(value) for value in unique_values
        ]
    except (TypeError, UnicodeDecodeError, pa.ArrowNotImplementedError) as error:
        raise ColumnError(name, f"the values cannot be levels ({error})") from error
    return LevelColumn(codes, levels, _is_ordered(vector))


def read_declared_order(vector: Vector, name: str) -> tuple[Level, ...] | None:
    """Return the levels of an ordered category, and None for any other column."""
    return read_levels(vector, name).order if _is_ordered(vector) else None


def _is_ordered(vector: Vector) -> bool:
    return isinstance(vector, pa.ChunkedArray) and getattr(vector.type, "ordered", False)


def _factorize_vector(vector: Vector) -> tuple[Ints, Any]:
    if isinstance(vector, pa.ChunkedArray):
        return _factorize_arrow(vector)
    if vector.dtype.kind == "U" and vector.itemsize:
        # Hash the fixed-width bytes without copying, and decode only the distinct values.
        buffers = [None, pa.py_buffer(np.ascontiguousarray(vector).view(np.uint8))]
        binary_array = pa.Array.from_buffers(pa.binary(vector.itemsize), len(vector), buffers)
        codes, unique_values = _factorize_arrow(pa.chunked_array([binary_array]))
        return codes, np.frombuffer(b"".join(unique_values[:-1]), vector.dtype).tolist()
    codes, unique_values = pd.factorize(vector)
    codes[codes < 0] = len(unique_values)
    return codes, [*unique_values, None]


def _factorize_arrow(vector: pa.ChunkedArray) -> tuple[Ints, Any]:
    if pa.types.is_null(vector.type) or not len(vector):
        return np.zeros(len(vector), np.int32), [None]
    if pa.types.is_dictionary(vector.type) and pa.types.is_string_view(vector.type.value_type):
        vector = vector.cast(pa.dictionary(pa.int32(), pa.large_string()))
    if not pa.types.is_dictionary(vector.type):
        vector = vector.dictionary_encode()
    encoded = vector.chunk(0) if vector.num_chunks == 1 else vector.combine_chunks()
    values = encoded.dictionary
    is_float32 = pa.types.is_float32(values.type)
    unique_values = values.to_numpy(zero_copy_only=False) if is_float32 else values.to_pylist()
    codes = encoded.indices
    if codes.null_count:
        codes = codes.cast(pa.int32()).fill_null(len(unique_values))
    return codes.to_numpy().astype(np.int32, copy=False), [*unique_values, None]
