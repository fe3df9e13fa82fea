"""The target labels of each class, as seen in training."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from binwright.base.arrays import Bools, Level
from binwright.base.errors import BinwrightError, format_values
from binwright.inputs.levels import LevelColumn, get_level_sort_key, read_levels
from binwright.inputs.target import read_events
from binwright.inputs.vectors import convert_to_vector, get_series_name


@dataclass(frozen=True)
class TargetLabels:
    """The labels of each class. Rows with an `excluded` label were left out of the fit."""

    non_events: tuple[Level, ...] = (0,)
    events: tuple[Level, ...] = (1,)
    excluded: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.non_events and self.events):
            raise BinwrightError(
                "labels must list at least one label for each class, got "
                f"non_events={list(self.non_events)} and events={list(self.events)}"
            )

    @property
    def is_grouped(self) -> bool:
        """Whether a class has more than one label."""
        return len(self.non_events + self.events) > 2

    @property
    def classes(self) -> tuple[Level, ...]:
        """The two labels in sorted order, or (0, 1) if the labels are grouped."""
        labels = *self.non_events, *self.events
        return (0, 1) if self.is_grouped else tuple(sorted(labels, key=get_level_sort_key))

    @property
    def is_event_last(self) -> bool:
        """Whether `classes[1]` is the event."""
        return self.is_grouped or self.classes[1] == self.events[0]

    @property
    def event(self) -> Any:
        """The value of the `event` option that selects these event labels."""
        if self.is_grouped:
            return list(self.events)
        return None if (self.non_events, self.events) == ((0,), (1,)) else self.events[0]

    def read_outcomes(self, y: Any, event: Any = None) -> Bools:
        """Return the event flags of `y`, which may lack grouped labels but not add new ones.

        `event` names the event labels of `y`, if they are not the saved ones.
        """
        if event is not None:
            return read_events(y, event)
        if not self.is_grouped:
            return read_events(y, self.event)
        name = get_series_name(y, "y")
        labels = _list_distinct_labels(read_levels(convert_to_vector(y, name), name))
        if new_labels := [label for label in labels if label not in self.non_events + self.events]:
            raise BinwrightError(
                f"target {name!r} has labels that were absent in training: "
                f"{format_values(new_labels)}; map them to the events "
                f"({format_values(self.events)}) or non-events ({format_values(self.non_events)})"
            )
        return read_events(y, [label for label in self.events if label in labels] or self.event)


def read_target_labels(y: Any, is_event: Bools) -> TargetLabels:
    column = read_levels(convert_to_vector(y, "y"), "y")
    return TargetLabels(
        _list_distinct_labels(column[~is_event]), _list_distinct_labels(column[is_event])
    )


def _list_distinct_labels(column: LevelColumn) -> tuple[Level, ...]:
    codes = np.flatnonzero(column.count_rows_by_level()).tolist()
    labels = {column.levels[code] for code in codes}
    return tuple(sorted((label for label in labels if label is not None), key=get_level_sort_key))
