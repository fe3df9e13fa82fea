"""Reading and scoring of the table that a decision command takes, and printing of its results."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from binwright.base.errors import BinwrightError
from binwright.cli.loading import OpenedTable
from binwright.cli.monitored_rows import MonitoringOptions, NewRowOptions, read_monitoring_arguments
from binwright.cli.options import PeriodOptions
from binwright.console.output import print_frame

if TYPE_CHECKING:
    from binwright.decisions.sample import ScoredSample
    from binwright.scoring.card import Card

_RATE_SUFFIXES = "rate", "share", "pd", "captured_events"
_COUNT_COLUMNS = "approved", "count", "events", "non_events", "swapped", "profit"


@dataclass(frozen=True, kw_only=True)
class SampleOptions(NewRowOptions):
    def open_rows(self, path: Path, card: Card, *, needs_target: bool = True) -> OpenedTable:
        """Open `path` without the rows of excluded labels, and print their counts."""
        if needs_target and self.target is None:
            raise BinwrightError(
                "the command needs the outcome of each row; name its column with --target"
            )
        options = MonitoringOptions(**vars(self), periods=PeriodOptions())
        return options.open_and_summarize_rows(path, card)

    def read_arguments(self, opened: OpenedTable, card: Card) -> dict[str, Any]:
        """Return the keyword arguments of `ScoredSample.from_columns`."""
        arguments = read_monitoring_arguments(opened, card, self.weight_kind)
        del arguments["period"]
        return arguments

    def score_rows(self, opened: OpenedTable, card: Card) -> ScoredSample:
        from binwright.decisions.sample import ScoredSample

        return ScoredSample.from_columns(card, **self.read_arguments(opened, card))


def print_decision_table(frame: Any) -> None:
    formats = {name: ".2%" for name in frame if name.endswith(_RATE_SUFFIXES)}
    formats |= {name: ".6g" for name in frame if name.endswith(("cutoff", "score"))}
    print_frame(frame, formats | dict.fromkeys(_COUNT_COLUMNS, ",.0f") | {"lift": ".2f"})
