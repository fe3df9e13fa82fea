"""Conversion of a continuous target to numbers, and of a multiclass target to class codes."""

from typing import Any

import numpy as np

from binwright.base.arrays import Floats, Ints, Level
from binwright.base.errors import BinwrightError, ColumnError, format_values
from binwright.inputs.columns import infer_value_type, read_numbers
from binwright.inputs.levels import LevelColumn, convert_to_level, read_levels
from binwright.inputs.target import sort_observed_labels
from binwright.inputs.vectors import Vector, convert_to_vector, get_series_name

MAX_CLASSES = 100
MAX_TARGET_MAGNITUDE = 1e300  # differences of target values must not overflow


def read_continuous_target(y: Any) -> Floats:
    """Return `y` as finite float64 numbers."""
    name = get_series_name(y, "y")
    expectation = f"target_type='continuous' expects numbers in target {name!r}"
    vector = convert_to_vector(y, name)
    if infer_value_type(vector) == "times":
        raise BinwrightError(f"{expectation}, got dates or times; convert them to numbers")
    try:
        values = np.asarray(read_numbers(vector, name), np.float64)
    except ColumnError as error:
        labels = dict.fromkeys(read_levels(vector, name).levels)
        texts = [label for label in labels if isinstance(label, str)]
        raise BinwrightError(
            f"{expectation}, got text such as {format_values(texts, 3)}; for class labels, use "
            "target_type='binary' or 'multiclass'"
        ) from error
    if not len(values):
        raise BinwrightError(f"target {name!r} has no rows")
    if not -MAX_TARGET_MAGNITUDE <= values.min() <= values.max() <= MAX_TARGET_MAGNITUDE:
        invalid_indices = np.flatnonzero(~(np.abs(values) <= MAX_TARGET_MAGNITUDE))
        raise BinwrightError(
            f"target {name!r} is missing (NaN), infinite or beyond {MAX_TARGET_MAGNITUDE:g} in "
            f"{len(invalid_indices):,} rows, first at index {invalid_indices[0]}; fill in or drop "
            "those rows"
        )
    return values


def read_multiclass_target(y: Any) -> tuple[Ints, tuple[Level, ...]]:
    """Return the class index of each row, and the sorted class labels."""
    name = get_series_name(y, "y")
    column = _read_class_labels(convert_to_vector(y, name), name)
    classes = sort_observed_labels(name, column.count_observed_levels())
    if len(classes) > MAX_CLASSES:
        raise BinwrightError(
            f"target {name!r} has {len(classes):,} classes, over the limit of {MAX_CLASSES} for "
            "target_type='multiclass'; group the classes, or use target_type='continuous'"
        )
    return column.encode_rows(classes, np.uint8), tuple(classes)


def _read_class_labels(vector: Vector, name: str) -> LevelColumn:
    """Read levels; small non-negative integers are their own codes, which saves hashing them."""
    if isinstance(vector, np.ndarray) and vector.dtype == np.int64 and len(vector):
        largest = int(vector.view(np.uint64).max())
        if largest <= MAX_CLASSES:
            return LevelColumn(vector, range(largest + 1))
    return read_levels(vector, name)


def find_class_index(classes: tuple[Level, ...], event: Any) -> int:
    """Return the index of the one class that `event` names."""
    if (
        isinstance(event, set | frozenset)
        or np.ndim(event)
        or convert_to_level(event) not in classes
    ):
        raise BinwrightError(
            f"with target_type='multiclass', `event` must be one of the classes "
            f"{format_values(classes)}, got {event!r}"
        )
    return classes.index(convert_to_level(event))
