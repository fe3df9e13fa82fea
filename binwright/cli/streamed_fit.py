"""Training on streamed Parquet, with the options of a command."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from binwright.base.errors import BinwrightError, ColumnError
from binwright.cli.card_fit import add_saved_bins, select_saved_bins
from binwright.cli.labels import LabelCounts, count_excluded_labels
from binwright.cli.loading import (
    OpenedTable,
    add_file_conventions,
    resolve_features,
)
from binwright.cli.options import PeriodOptions, TrainingOptions
from binwright.cli.overrides import get_read_kind
from binwright.cli.specials import find_text_codes, parse_special_values
from binwright.cli.streamed_values import FileValueDecoder
from binwright.cli.streaming import make_batch_source, make_header_source
from binwright.files.reading.source import TableSource
from binwright.files.reading.target import count_labels, match_labels
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.table import resolve_column_options
from binwright.inputs.text.encoded import EncodedTextColumn
from binwright.large.counting import fit_profiled_table
from binwright.large.distinct import DistinctValues
from binwright.large.parquet import ParquetTable
from binwright.large.profiling import EncodedFeature, TableProfile, profile_table
from binwright.large.roles import ColumnRoles
from binwright.results.table import BaseTable


@dataclass(frozen=True)
class StreamedTraining:
    """A profiled table. The source in `opened` has its header, conventions and distinct periods."""

    table: ParquetTable
    profile: TableProfile
    column_options: dict[str, ValidatedOptions]
    opened: OpenedTable
    label_row_counts: Counter[str]

    @classmethod
    def from_table(
        cls,
        streamed_table: ParquetTable,
        table: TrainingOptions,
        periods: PeriodOptions,
        options: dict[str, Any],
        target_type: str = "binary",
        bins_path: Path | None = None,
    ) -> Self:
        """Resolve the options of a command, and profile the table."""
        if table.cluster is not None:
            raise BinwrightError("--cluster needs the whole table in memory; pass --no-stream")
        header = make_header_source(streamed_table.column_names)
        table, saved = select_saved_bins(table, bins_path) if bins_path else (table, {})
        names, overrides = resolve_features(header, table, periods)
        saved = {header.resolve_name(name): binning for name, binning in saved.items()}
        target, row_counts = header.resolve_name(table.target), Counter[str]()
        if target_type == "binary" or table.labels.exclude:
            streamed_table, row_counts = _exclude_streamed_rows(streamed_table, target, table)
        weights, period = (
            name and header.resolve_name(name) for name in (table.weights, periods.period)
        )
        decoder = FileValueDecoder(
            read_options=table.file.to_read_options(),
            labels=table.labels,
            period_options=periods,
            text_codes={
                name: find_text_codes(table.special or [], header, name, overrides.get(name, {}))
                for name in names
            },
            saved_binnings=saved,
        )
        weight_kind = options.get("weight_kind", "sampling")
        roles = ColumnRoles(target, weights, period, weight_kind, target_type == "continuous")
        kinds = {name: get_read_kind(overrides, name) for name in names}
        profile = profile_table(streamed_table, roles, kinds, decoder)
        readable = {
            name: item.decoded if isinstance(item, EncodedFeature) else pa.array([], pa.float64())
            for name, item in profile.features.items()
            if not isinstance(item, ColumnError)
        }
        for name, values in parse_special_values(table.special or [], header, readable).items():
            overrides.setdefault(name, {}).setdefault("special", values)
        if bins_path:
            binnings = {name: binning for name, binning in saved.items() if name in kinds}
            overrides = add_saved_bins(overrides, binnings, bins_path)
        column_options = resolve_column_options(
            names,
            options | {"target_type": target_type},
            {name: values for name, values in overrides.items() if name in readable},
            [target_type],
        )
        source = _make_conventions_source(header.column_names, decoder, profile.target_reader.days)
        excluded_counts = (
            count_excluded_labels(target, row_counts, table.labels) if row_counts else {}
        )
        opened = OpenedTable(source, table, periods, excluded_counts)
        return cls(streamed_table, profile, column_options, opened, row_counts)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.table.column_names if name in self.column_options)

    def count_labels(self) -> LabelCounts:
        target = self.profile.target_reader.roles.target
        return LabelCounts.from_counts(target, self.label_row_counts, self.opened.table.labels)

    def fit_bins(self) -> BaseTable[Any]:
        fitted = fit_profiled_table(self.table, self.profile, self.column_options)
        binnings = {
            name: add_file_conventions(binning, self.opened.source)
            for name, binning in fitted.binnings.items()
        }
        return replace(fitted, binnings=binnings, columns=self.feature_names)


def _make_conventions_source(
    names: Sequence[str], decoder: FileValueDecoder, periods: DistinctValues | None
) -> TableSource:
    columns = {} if periods is None else {periods.name: periods.values}
    nulls = pa.nulls(1 if periods is None else len(periods.values))
    cells = pa.table(dict.fromkeys(names, nulls) | columns)
    return TableSource(cells, decoder.read_options, decimal_marks=decoder.decimal_marks)


def _exclude_streamed_rows(
    streamed_table: ParquetTable, target: str, table: TrainingOptions
) -> tuple[ParquetTable, Counter[str]]:
    """Return the rows without those of the excluded labels, and the row count of every label."""

    def read_labels(values: pa.Array) -> EncodedTextColumn:
        batch = pa.table({target: values})
        return make_batch_source(batch, table.file.to_read_options()).read_text(target)

    row_counts = Counter[str]()
    for batch in filter(len, streamed_table.read_batches([target], "Counting labels")):
        row_counts.update(count_labels(read_labels(batch[target])))
    if not (excluded_labels := table.labels.exclude):
        return streamed_table, row_counts
    excluded_count = sum(count_excluded_labels(target, row_counts, table.labels).values())
    selected_rows = streamed_table.select_rows(
        target,
        lambda values: ~match_labels(read_labels(values), excluded_labels),
        streamed_table.row_count - excluded_count,
    )
    return selected_rows, row_counts
