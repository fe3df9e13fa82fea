"""The binnings of a whole table against a continuous or multiclass target."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from binwright.base.errors import BinwrightError, format_values
from binwright.base.serialization import JsonFormat
from binwright.results.continuous import ContinuousBinning
from binwright.results.multiclass import MulticlassBinning
from binwright.results.table import BaseTable, BinnedTable

TARGET_TABLE_FORMAT = JsonFormat("target_table", version=2)


@dataclass(frozen=True)
class TargetTable(BaseTable[ContinuousBinning | MulticlassBinning]):
    """The binning of each column, and why any column has none."""

    binnings: dict[str, ContinuousBinning | MulticlassBinning]

    target_types = ("continuous", "multiclass")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(set(map(type, self.binnings.values()))) != 1:
            raise BinwrightError("expected at least one binning, and one target type for all")
        names = [
            name
            for feature, binning in self.binnings.items()
            if isinstance(binning, MulticlassBinning)
            for name in binning.make_column_names(feature)
        ]
        if duplicates := [name for name, count in Counter(names).items() if count > 1]:
            raise BinwrightError(
                f"the rate columns {format_values(duplicates)} would each have two meanings; "
                "rename a feature or a class"
            )

    @property
    def target_type(self) -> str:
        return next(iter(self.binnings.values())).totals.target_type

    def summary(self) -> pd.DataFrame:
        """Return a row for each binned feature, in descending order of the objective's value."""
        frame = pd.DataFrame(
            {
                "feature": name,
                "kind": binning.kind,
                "value": binning.value,
                "trend": binning.trend,
                "bins": binning.n_bins,
                "status": binning.status,
            }
            for name, binning in self.binnings.items()
        )
        return frame.sort_values("value", ascending=False, kind="stable", ignore_index=True)

    def to_json(self) -> str:
        return TARGET_TABLE_FORMAT.dump_model(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return TARGET_TABLE_FORMAT.load_model(cls, text)


def load_any_table(text: bytes) -> BaseTable[Any]:
    """Load a saved table of any target type."""
    is_target_table = TARGET_TABLE_FORMAT.matches_tag(text)
    return TargetTable.from_json(text) if is_target_table else BinnedTable.from_json(text)
