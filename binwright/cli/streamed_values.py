"""Parsing of streamed values, with the same results as for a loaded file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from binwright.base.arrays import Bools, Floats, Kind
from binwright.cli.new_rows import read_fitted_columns
from binwright.cli.options import LabelOptions, PeriodOptions
from binwright.cli.role_columns import read_event_column, read_period_column
from binwright.cli.streaming import make_batch_source
from binwright.files.reading.options import ReadOptions
from binwright.files.reading.source import COMMAND_REMEDIES, TableSource
from binwright.inputs.columns import read_numbers
from binwright.inputs.text.conventions import DecimalMark
from binwright.large.distinct import DistinctValues
from binwright.large.reader import ValueDecoder
from binwright.results.binning import Binning

_MAX_SAMPLE_ROWS = 200_000


@dataclass(frozen=True)
class FileValueDecoder(ValueDecoder):
    """Decodes streamed values with the parsers of `TableSource`."""

    remedies = COMMAND_REMEDIES

    read_options: ReadOptions = field(default_factory=ReadOptions)
    labels: LabelOptions = field(default_factory=LabelOptions)
    period_options: PeriodOptions | None = None
    text_codes: Mapping[str, list[str]] = field(default_factory=dict)
    saved_binnings: Mapping[str, Binning] = field(default_factory=dict)  # by column name
    decimal_marks: dict[str, DecimalMark] = field(default_factory=dict)  # filled by parsing

    def is_numeric_column(self, name: str, stored_type: pa.DataType, kind: Kind | None) -> bool:
        if pa.types.is_temporal(stored_type) or pa.types.is_nested(stored_type):
            source = TableSource(pa.table({name: pa.nulls(1, stored_type)}), self.read_options)
            source.read_column(name, kind)  # raises ColumnError for an unsupported type
        return super().is_numeric_column(name, stored_type, kind)

    def decode_numbers(self, name: str, values: pa.Array) -> Floats:
        source = make_batch_source(pa.table({name: values}), self.read_options)
        return read_numbers(source.read_column(name, "numerical"), name)

    def decode_feature(
        self, distinct: DistinctValues, stored_type: pa.DataType, kind: Kind | None
    ) -> Any:
        if binning := self.saved_binnings.get(name := distinct.name):
            source = make_batch_source(pa.table({name: distinct.values}), self.read_options)
            return read_fitted_columns(source, {name: binning})[name]
        return self._read_distinct_values(
            distinct,
            lambda source: source.read_column(distinct.name, kind, self.text_codes[distinct.name]),
        )

    def decode_events(self, distinct: DistinctValues) -> Bools:
        event_mask: Bools = self._read_distinct_values(
            distinct, lambda source: read_event_column(source, distinct.name, self.labels)
        )
        return event_mask

    def decode_label_values(self, distinct: DistinctValues) -> Any:
        return self._read_distinct_values(
            distinct, lambda source: source.read_column(distinct.name)
        )

    def decode_periods(self, distinct: DistinctValues) -> Any:
        if distinct.values.null_count:
            return distinct.values  # the caller raises, with the missing row count
        return self._read_distinct_values(
            distinct, lambda source: read_period_column(source, self.period_options)
        )

    def _read_distinct_values(
        self, distinct: DistinctValues, read_column: Callable[[TableSource], Any]
    ) -> Any:
        """Apply `read_column` to a proportional sample that has every distinct value."""
        scale = min(_MAX_SAMPLE_ROWS / distinct.row_counts.sum(), 1)
        repeats = np.ceil(distinct.row_counts * scale).astype(np.int64)
        cells = distinct.values.take(np.repeat(np.arange(len(repeats)), repeats))
        source = make_batch_source(pa.table({distinct.name: cells}), self.read_options)
        column = read_column(replace(source, decimal_marks=self.decimal_marks))
        return column.take(repeats.cumsum() - 1)
