"""Decode the stored values of a large table into numbers, levels, events and periods."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from binwright.base.arrays import Bools, Floats, Kind, Level
from binwright.core.periods import CalendarUnit, calendar_labels
from binwright.inputs.columns import read_column, read_numbers
from binwright.inputs.levels import LevelColumn, read_levels
from binwright.inputs.target import resolve_event_labels
from binwright.inputs.text.conventions import Remedies
from binwright.large.distinct import DistinctValues


@dataclass(frozen=True)
class ValueDecoder:
    """Decodes values as `bw.fit` does; the command line subclasses it to parse text.

    Non-numeric columns are decoded once, from their `DistinctValues`, so that all batches agree.
    """

    remedies: ClassVar[Remedies] = Remedies()

    event: Any = None
    period_unit: CalendarUnit | None = None

    def is_numeric_column(self, name: str, stored_type: pa.DataType, kind: Kind | None) -> bool:
        """Return whether `decode_numbers` applies; raise if the type cannot be binned."""
        return not isinstance(read_column(pa.nulls(1, stored_type), name, kind), LevelColumn)

    def decode_numbers(self, name: str, values: pa.Array) -> Floats:
        return read_numbers(values, name)

    def decode_feature(
        self, distinct: DistinctValues, stored_type: pa.DataType, kind: Kind | None
    ) -> Any:
        """Return one element per distinct value, as a column that `bw.fit` accepts."""
        return (
            distinct.values.dictionary_encode()
            if pa.types.is_dictionary(stored_type)
            else distinct.values
        )

    def decode_events(self, distinct: DistinctValues) -> Bools:
        labels = decode_labels(distinct)
        row_count_by_label: dict[Level | None, int] = {}
        for label, count in zip(labels, distinct.row_counts.tolist(), strict=True):
            row_count_by_label[label] = row_count_by_label.get(label, 0) + count
        events = resolve_event_labels(distinct.name, row_count_by_label, self.event)
        return np.array([label in events for label in labels])

    def decode_label_values(self, distinct: DistinctValues) -> Any:
        """Return each distinct value of the target, as a card saves it."""
        return distinct.values

    def decode_periods(self, distinct: DistinctValues) -> Any:
        """Return a label or date for each distinct value."""
        if self.period_unit is None:
            return distinct.values
        dates = pd.Series(pd.arrays.ArrowExtensionArray(distinct.values), name=distinct.name)
        return calendar_labels(dates, self.period_unit)


def decode_labels(distinct: DistinctValues) -> list[Level | None]:
    column = read_levels(pa.chunked_array([distinct.values]), distinct.name)
    return [column.levels[code] for code in column.codes.tolist()]
