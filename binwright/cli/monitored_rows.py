"""Reading of new rows, with their outcomes, weights and periods, for a saved card."""

from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from binwright.base.errors import BinwrightError
from binwright.cli.labels import exclude_rows, print_label_counts, select_present_labels
from binwright.cli.loading import OpenedTable, open_table
from binwright.cli.options import (
    ClusterOption,
    FileOptions,
    LabelOptions,
    PeriodOptions,
    TrainingOptions,
    WeightKindOption,
    make_option,
)
from binwright.cli.role_columns import (
    read_cluster_column,
    read_event_column,
    read_period_column,
    read_weight_column,
)
from binwright.inputs.labels import casefold_label

if TYPE_CHECKING:
    from binwright.files.reading.source import TableSource
    from binwright.scoring.card import Card


@dataclass(frozen=True, kw_only=True)
class NewRowOptions:
    """Options for reading new rows for a saved card."""

    target: Annotated[str | None, make_option("Target", "COLUMN", "The outcome, if known.")] = None
    labels: LabelOptions
    weights: Annotated[str | None, make_option("Target", "COLUMN", "Row weights.")] = None
    weight_kind: WeightKindOption = None
    cluster: ClusterOption = None
    file: FileOptions


@dataclass(frozen=True, kw_only=True)
class MonitoringOptions(NewRowOptions):
    """Options for reading the table to monitor."""

    periods: PeriodOptions

    def open_and_summarize_rows(self, path: Path, card: Card) -> OpenedTable:
        """Call `open_rows`, and print the row count of each excluded label."""
        opened = self.open_rows(path, card)
        print_label_counts("Excluded", opened.excluded_counts)
        return opened

    def open_rows(self, path: Path, card: Card) -> OpenedTable:
        """Open `path` without the rows of excluded labels. Without outcomes, the target is ""."""
        from binwright.core.periods import get_date_order

        if self.target is None and any(astuple(self.labels)):
            raise BinwrightError("--event, --non-event and --exclude need --target")
        role_columns = [name for name in (self.target, self.weights, self.periods.period) if name]
        file_options = replace(
            self.file, date_order=self.file.date_order or get_date_order(card.binnings)
        )
        source = open_table(path, [*card.binnings, *role_columns], file_options)
        table = TrainingOptions(
            path=path,
            target=self.target or "",
            labels=self._resolve_labels(source, self.target, card) if self.target else self.labels,
            weights=self.weights,
            cluster=self.cluster,
            file=file_options,
        )
        source, excluded_counts = exclude_rows(source, table.target, table.labels)
        return OpenedTable(source, table, self.periods, excluded_counts)

    def _resolve_labels(self, source: TableSource, target: str, card: Card) -> LabelOptions:
        """Return the command's labels, or else the labels of `card` that occur in `source`."""
        given = self.labels
        class_labels = [*(given.event or ()), *(given.non_event or ())]
        class_keys = set(map(casefold_label, class_labels))
        saved = LabelOptions(
            event=[*map(str, card.labels.events)],
            non_event=[*map(str, card.labels.non_events)],
            exclude=[
                item for item in card.labels.excluded if casefold_label(item) not in class_keys
            ],
        )
        present = select_present_labels(source, target, saved)
        return replace(
            given if class_labels or card.labels.event is None else present,
            exclude=[*(present.exclude or ()), *(given.exclude or ())],
        )


def read_monitoring_arguments(
    opened: OpenedTable, card: Card, weight_kind: str | None
) -> dict[str, Any]:
    """Parse `opened`, and return the keyword arguments of `monitor` and `report`."""
    from binwright.cli.new_rows import read_fitted_columns

    source, table = opened.source, opened.table
    return {
        "X": read_fitted_columns(source, card.binnings) or source.table,
        "y": read_event_column(source, table.target, table.labels) if table.target else None,
        "event": True,
        "weights": read_weight_column(source, table.weights),
        "weight_kind": weight_kind or "sampling",
        "cluster": read_cluster_column(source, table.cluster),
        "period": read_period_column(source, opened.periods),
    }
