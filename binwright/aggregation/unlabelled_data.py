"""The per-row data of a table that has no target."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from binwright.aggregation.row_data import read_row_fields
from binwright.aggregation.sorted_data import SortedTargetData
from binwright.base.arrays import Floats, Ints
from binwright.core.axis import WeightedEcdf
from binwright.core.targets.unlabelled import UnlabelledTotals


@dataclass(frozen=True)
class UnlabelledData(SortedTargetData[UnlabelledTotals]):
    """`outcomes` has the shape (rows, 0)."""

    @classmethod
    def from_periods(cls, row_count: int, period: Any) -> Self:
        fields = read_row_fields(row_count, None, period, "sampling", None)
        return cls(np.empty((row_count, 0)), **fields)

    @cached_property
    def totals(self) -> UnlabelledTotals:
        weight = float(self.row_weights.sum())
        return UnlabelledTotals(weight, self._compute_row_weight(weight))

    def _apply_design_effect(self, effect: float) -> UnlabelledTotals:
        return self.totals

    def _compute_residuals(self) -> Floats:
        return np.zeros(len(self))

    def _sum_channels(self, rows: Ints | slice, cell_indices: Ints, cell_count: int) -> Floats:
        return np.bincount(cell_indices, self._get_weights(rows), cell_count)[:, None] * 1.0

    def _build_channels(self, support: WeightedEcdf, rows: Ints) -> tuple[WeightedEcdf, ...]:
        return (support,)
