"""Loading of the columns that a command's options select."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from binwright.base.errors import BinwrightError, ColumnError, emit_warning
from binwright.base.parallel import map_columns
from binwright.cli.labels import LabelCounts, exclude_rows
from binwright.cli.options import FileOptions, PeriodOptions, TrainingOptions
from binwright.cli.overrides import get_read_kind, read_overrides
from binwright.cli.role_columns import (
    read_cluster_column,
    read_event_column,
    read_nonbinary_column,
    read_period_column,
    read_weight_column,
)
from binwright.console.progress import show_progress
from binwright.files.reading.header import resolve_names

if TYPE_CHECKING:
    from binwright.core.layout import Layout
    from binwright.core.layout_2d import AxisLayout
    from binwright.files.reading.source import TableSource
    from binwright.results.base import BaseBinning
    from binwright.results.binning import Binning


@dataclass(frozen=True)
class OpenedTable:
    """Unparsed rows, without those of the excluded labels, and the options to parse them with."""

    source: TableSource
    table: TrainingOptions
    periods: PeriodOptions | None
    excluded_counts: dict[str, int]
    column_options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    selection: str | None = None  # the rule that selected `source` from the file's rows

    def count_labels(self) -> LabelCounts:
        """Return the row count of each label of a binary target."""
        from binwright.files.reading.target import count_labels

        target = self.table.target
        row_counts = {**count_labels(self.source.read_text(target)), **self.excluded_counts}
        return LabelCounts.from_counts(target, row_counts, self.table.labels)


@dataclass(frozen=True)
class TrainingData:
    """The loaded training table. `features` holds Arrow columns; `y` is True for an event."""

    source: TableSource
    target: str
    features: dict[str, Any]
    y: Any
    weights: Any
    period: Any
    cluster: Any
    overrides: dict[str, dict[str, Any]]
    skipped: dict[str, str]
    opened: OpenedTable

    def count_labels(self) -> LabelCounts:
        return self.opened.count_labels()


def open_table(
    path: Path, expected_columns: Iterable[str], file_options: FileOptions
) -> TableSource:
    with show_progress(f"Reading {path.name}"):
        from binwright.files.reading.source import read_table

        return read_table(path, list(expected_columns), file_options.to_read_options())


def open_training_table(table: TrainingOptions, periods: PeriodOptions | None) -> OpenedTable:
    source = open_table(table.path, _get_role_columns(table, periods), table.file)
    source, excluded_counts = exclude_rows(source, table.target, table.labels)
    return OpenedTable(source, table, periods, excluded_counts)


def load_training(
    table: TrainingOptions, periods: PeriodOptions | None = None, target_type: str = "binary"
) -> TrainingData:
    return read_training(open_training_table(table, periods), target_type=target_type)


def read_training(
    opened: OpenedTable,
    saved_binnings: Mapping[str, Binning] | None = None,
    target_type: str = "binary",
) -> TrainingData:
    """Parse the columns. A column that cannot be read is `skipped`, with a warning."""
    from binwright.cli.specials import find_text_codes, parse_special_values

    source, table, periods = opened.source, opened.table, opened.periods
    names, overrides = resolve_features(source, table, periods, opened.column_options)
    if target_type == "binary":
        y = read_event_column(source, table.target, table.labels)
    else:
        y = read_nonbinary_column(source, table.target, table.labels, target_type)
    if not table.feature:
        for position in source.find_unnamed_columns():
            message = f"column {position} has no name in the header, and is left out"
            emit_warning(message)

    layouts = {
        source.resolve_name(name): item.layout for name, item in (saved_binnings or {}).items()
    }

    def read_feature(name: str) -> Any:
        if name in layouts and layouts[name].kind == "numerical":
            return read_fitted_numbers(source, name, layouts[name])
        column_options = overrides.get(name, {})
        text_codes = find_text_codes(table.special or [], source, name, column_options)
        return source.read_column(name, get_read_kind(overrides, name), text_codes)

    features, skipped = read_columns(read_feature, names, source.row_count)
    if not features:
        reasons = "".join(f"; {ColumnError(*item)}" for item in list(skipped.items())[:3])
        raise BinwrightError(f"no column is left to bin{reasons}")
    for name, values in parse_special_values(table.special or [], source, features).items():
        overrides.setdefault(name, {}).setdefault("special", values)
    weights, period_labels = (
        read_weight_column(source, table.weights),
        read_period_column(source, periods),
    )
    for name, reason in skipped.items():
        emit_warning(f"skipped {ColumnError(name, reason)}")
    return TrainingData(
        source=source,
        target=source.resolve_name(table.target),
        features=features,
        y=y,
        weights=weights,
        period=period_labels,
        cluster=read_cluster_column(source, table.cluster),
        overrides={
            name: column_options for name, column_options in overrides.items() if name in features
        },
        skipped=skipped,
        opened=opened,
    )


def add_file_conventions[B: (BaseBinning | AxisLayout)](binning: B, source: TableSource) -> B:
    """Return `binning` with the missing codes and the text format with which `source` was read."""
    layout = binning.layout.add_missing_codes(source.options.missing)
    saved_format, file_format = layout.text_format, source.get_text_format(binning.name)
    text_format = replace(
        saved_format,
        decimal=file_format.decimal or saved_format.decimal,
        date_order=file_format.date_order or saved_format.date_order,
    )
    return replace(binning, layout=replace(layout, text_format=text_format))


def resolve_features(
    source: TableSource,
    table: TrainingOptions,
    periods: PeriodOptions | None,
    column_options: Mapping[str, Mapping[str, Any]] | None = None,
) -> tuple[list[str], dict[str, dict[str, Any]]]:
    """Return the feature names and the per-column option overrides."""
    role_columns = [source.resolve_name(name) for name in _get_role_columns(table, periods)]
    if len(set(role_columns)) < len(role_columns):
        raise BinwrightError("the target, the weights and the period must be different columns")
    if table.cluster is not None:
        role_columns.append(source.resolve_name(table.cluster))
    excluded_names = {*role_columns, *resolve_names(table.drop, source.column_names)}
    names = resolve_names(table.feature, source.column_names) or source.column_names
    names = [name for name in names if name not in excluded_names]
    return names, read_overrides(source, table, names, column_options or {})


def _get_role_columns(table: TrainingOptions, periods: PeriodOptions | None) -> list[str]:
    period = periods.period if periods else None
    return [name for name in (table.target, table.weights, period) if name is not None]


def read_fitted_numbers(source: TableSource, name: str, layout: Layout) -> Any:
    """Parse a numerical column with the codes and the decimal mark that `layout` saved."""
    from binwright.inputs.precision import get_text_codes

    return source.add_missing_codes(layout.missing_codes).read_column(
        name, "numerical", get_text_codes(layout.special), layout.text_format.decimal
    )


def read_columns(
    read_column: Callable[[str], Any], names: Collection[str], row_count: int
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the columns that can be read, and the error reason for each of the others."""
    with show_progress("Reading columns", len(names)) as advance:
        columns, errors = map_columns(read_column, names, None, row_count, advance)
    return columns, {name: error.reason for name, error in errors.items()}
