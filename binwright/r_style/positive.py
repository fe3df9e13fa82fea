"""The `positive` argument of `obwoe`: selects the event among the target's two labels."""

from collections import Counter
from typing import Any

import numpy as np

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Level, make_read_only
from binwright.base.errors import BinwrightError, format_values
from binwright.inputs.labels import casefold_label
from binwright.inputs.levels import get_level_sort_key, read_levels
from binwright.inputs.target import resolve_event_labels
from binwright.inputs.vectors import convert_to_vector


def read_target_data(name: str, y: Any, positive: Level) -> TargetData:
    """Read `y`; the event is the label that matches a `|`-separated part of `positive`."""
    column = read_levels(convert_to_vector(y, name), name)
    row_counts: Counter[Level | None] = Counter()
    for label, row_count in zip(column.levels, column.count_rows_by_level().tolist(), strict=True):
        row_counts[label] += row_count
    row_counts = +row_counts
    labels = sorted((label for label in row_counts if label is not None), key=get_level_sort_key)
    positive_keys = {casefold_label(text) for text in (str(positive), *str(positive).split("|"))}
    matches = [label for label in labels if casefold_label(label) in positive_keys]
    if len(labels) > 2 or (len(labels) == 2 and len(matches) != 1):
        raise BinwrightError(
            f"target {name!r} needs two labels, of which exactly one matches "
            f"positive={positive!r}; it has {format_values(labels)}"
        )
    events = resolve_event_labels(name, row_counts, matches)
    return TargetData(
        make_read_only(np.array([label in events for label in column.levels])[column.codes])
    )
