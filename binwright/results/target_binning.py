"""The shared implementation of the results for continuous and multiclass targets."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats, Level
from binwright.base.errors import BinwrightError
from binwright.core.bins import BinStatistics
from binwright.core.trend import classify_shape
from binwright.results.base import BaseBinning
from binwright.results.edit_records import TargetEdit
from binwright.results.layout_edits import LayoutEdit
from binwright.results.record import compute_objective_value


@dataclass(frozen=True, repr=False, kw_only=True)
class TargetBinning(BaseBinning):
    """The tables and edits of `ContinuousBinning` and `MulticlassBinning`."""

    given_values: tuple[float | None, ...] = ()  # for each special value and then missing
    edits: tuple[TargetEdit, ...] = ()

    @property
    def trend(self) -> str:
        """The shape of the mean over the non-empty regular bins."""
        regular = self._statistics[: self.n_bins]
        return classify_shape(regular[regular.count > 0].mean.tolist())

    @property
    def table(self) -> pd.DataFrame:
        """A row for each bin: the regular ones in order, then special values, then missing."""
        bins = self._statistics
        return pd.DataFrame(
            {
                "bin": self.layout.labels,
                **self._build_columns(bins),
                "share": bins.share,
                "kind": self.layout.bin_kinds,
            }
        )

    @property
    def period_table(self) -> pd.DataFrame:
        """A row for each period and bin, with the statistics of the bin within that period."""
        bins = BinStatistics.from_table(np.concatenate(self._get_period_sums()), self.totals)
        return self._build_period_table(self._build_columns(bins))

    @property
    def value_given_up(self) -> float:
        """The objective value that all edits together lost; negative if they gained."""
        return math.fsum(edit.value_given_up for edit in self.edits)

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = self._statistics.count
        if weights.min() < 0 or not math.isclose(weights.sum(), self.totals.count):
            raise BinwrightError(f"the counts of {self.name!r} do not add up to its totals")

    def __repr__(self) -> str:
        return self._format_summary(
            self.table.drop(columns="kind"), f"{self.objective} {self.value:.4f}"
        )

    @abstractmethod
    def _build_columns(self, bins: BinStatistics) -> dict[str, Any]:
        """Return the table columns that describe the target in `bins`."""

    @cached_property
    def _statistics(self) -> BinStatistics:
        return BinStatistics.from_table(np.array(self.counts), self.totals)

    def _apply_edit(self, edit: LayoutEdit, bin_counts: Floats, periods: tuple[Level, ...]) -> Self:
        edited = self._rebuild_bins(edit.layout, self.totals, bin_counts, periods)
        objective = edited.objective_instance or self.default_objective
        old_value = compute_objective_value(
            self.name, objective, np.array(self.counts), self.totals
        )
        record = TargetEdit(edit.description, old_value - edited.value)
        return replace(edited, edits=(*self.edits, record), notes=(*edited.notes, str(record)))

    def _get_manual_fields(self) -> dict[str, Any]:
        return {"edits": self.edits, "given_values": self.given_values}
