"""Conversion of a binary target to a boolean event mask."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from binwright.base.arrays import Bools, Level
from binwright.base.errors import BinwrightError
from binwright.inputs.labels import resolve_event_keys
from binwright.inputs.levels import convert_to_level, get_level_sort_key, read_levels
from binwright.inputs.vectors import Vector, convert_to_vector, get_series_name

_MULTICLASS_REMEDY = (
    "pass the event labels as a list to count all others as non-events. Only binary "
    "classification is supported. For other targets, use `bw.fit` or `bw.TargetBinner` with "
    "target_type='continuous' or 'multiclass'"
)


def read_events(y: Any, event: Any = None) -> Bools:
    """Return True for each event row. `event` is one of two labels, or a list of labels."""
    name = get_series_name(y, "y")
    vector = convert_to_vector(y, name)
    if event is None and (event_mask := _read_binary_flags(vector)) is not None:
        return event_mask
    column = read_levels(vector, name)
    events = resolve_event_labels(name, column.count_observed_levels(), event)
    return np.array([label in events for label in column.levels])[column.codes]


def resolve_event_labels(
    name: str, row_counts: Mapping[Level | None, int], event: Any
) -> set[Level | None]:
    """Return the event labels of target `name`, given the row count of each label."""
    labels = sort_observed_labels(name, row_counts)
    is_collection = isinstance(event, set | frozenset) or np.ndim(event) > 0
    events = (
        None if event is None else list(map(convert_to_level, event if is_collection else [event]))
    )
    event_keys = resolve_event_keys(
        name,
        labels,
        events,
        key=convert_to_level,
        multiclass_remedy=None if is_collection else _MULTICLASS_REMEDY,
    )
    return {label for label in labels if label in event_keys}


def sort_observed_labels(name: str, row_counts: Mapping[Level | None, int]) -> list[Level]:
    """Return the sorted labels of target `name`; raise if it is empty or has missing values."""
    if not row_counts:
        raise BinwrightError(f"target {name!r} has no rows")
    if None in row_counts:
        raise BinwrightError(
            f"target {name!r} is missing (NaN) in {row_counts[None]} rows; label or drop them first"
        )
    return sorted((label for label in row_counts if label is not None), key=get_level_sort_key)


def _read_binary_flags(vector: Vector) -> Bools | None:
    """Fast path: return the mask if `vector` holds both 0 and 1 and nothing else, or None."""
    if isinstance(vector, pa.ChunkedArray):
        if not pa.types.is_primitive(vector.type):
            return None
        vector = vector.to_numpy()
    if vector.dtype.kind not in "biuf":
        return None
    event_mask = vector == 1
    event_count = np.count_nonzero(event_mask)
    return event_mask if 0 < event_count == np.count_nonzero(vector != 0) < len(vector) else None
