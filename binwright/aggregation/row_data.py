"""The per-row data that all features of a table share: outcome, weight, period and cluster."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from binwright.aggregation.evidence import (
    ClusteredSum,
    assign_quantile_cells,
    compute_observation_weight,
    compute_row_variances,
    read_clusters,
    sum_relative_variances,
)
from binwright.base.arrays import Bools, Floats, Ints, Level, make_read_only
from binwright.base.validation import check_equal_lengths
from binwright.core.periods import read_periods
from binwright.core.totals import TargetModel
from binwright.inputs.columns import Column
from binwright.inputs.text.conventions import DateOrder
from binwright.inputs.weights import WeightKind, count_fractional_weights, read_weights


@dataclass(frozen=True)
class RowData[T: TargetModel](ABC):
    """A target with optional weights, periods and clusters. Rows of weight 0 are ignored."""

    outcomes: NDArray[Any]
    weights: Floats | None = None
    period_codes: Ints | None = None
    periods: tuple[Level, ...] = ()
    weight_kind: WeightKind = "sampling"
    cluster_codes: Ints | None = None

    def __len__(self) -> int:
        return len(self.outcomes)

    def __getitem__(self, selection: Ints | Bools) -> Self:
        return replace(
            self,
            outcomes=make_read_only(self.outcomes[selection]),
            weights=None if self.weights is None else self.weights[selection],
            period_codes=None if self.period_codes is None else self.period_codes[selection],
            cluster_codes=None if self.cluster_codes is None else self.cluster_codes[selection],
        )

    @cached_property
    @abstractmethod
    def totals(self) -> T:
        """The totals, with the design effect of a feature that is constant by cluster."""

    @abstractmethod
    def aggregate_weights(self, cell_indices: Ints, cell_count: int) -> Floats:
        """Return the target's sums, of shape (cell_count, periods or 1, channels)."""

    def compute_feature_totals(self, column: Column) -> T:
        """Return `totals` with the design effect of the association between `column` and y."""
        if self._residual_sum is None or self.design_effect == 1:
            return self.totals
        cell_indices = assign_quantile_cells(column)
        return self._apply_design_effect(self._residual_sum.compute_contrast_effect(cell_indices))

    @property
    def has_frequencies(self) -> bool:
        return self.weights is not None and self.weight_kind == "frequency"

    @property
    def row_weights(self) -> Floats:
        """`weights`, or 1 for each row."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def design_effect(self) -> float:
        """The factor by which the clusters multiply the variance of the target's mean."""
        return 1.0 if self._residual_sum is None else self._residual_sum.design_effect

    def compute_effective_size(self, cell_indices: Ints) -> float:
        """Return the effective sample size for the shares of the cells, ignoring the classes."""
        if self.weights is None and self.cluster_codes is None:
            return float(len(self))
        weights = self.row_weights
        size = float(weights.sum() ** 2 / compute_row_variances(weights, self.weight_kind).sum())
        if self.cluster_codes is None:
            return size
        counts = ClusteredSum(self.cluster_codes, np.ones(len(self)), weights, self.weight_kind)
        return size / counts.compute_contrast_effect(cell_indices)

    def count_rows(self, cell_indices: Ints, cell_count: int) -> Ints:
        """Count the rows of positive weight in each cell. A frequency weight repeats its row."""
        if self.weights is None or self.has_frequencies:
            return np.bincount(cell_indices, self.weights, cell_count).astype(np.intp)
        return np.bincount(cell_indices[self.weights > 0], minlength=cell_count)

    @cached_property
    def frequency_hint(self) -> str:
        """A suffix for messages about weak evidence, if the weights might be repeat counts."""
        if (weights := self.weights) is None:
            return ""
        return format_frequency_hint(
            self.weight_kind, float(weights.max()), count_fractional_weights(weights)
        )

    @abstractmethod
    def _apply_design_effect(self, effect: float) -> T:
        """Return `totals` with `effect` in place of `design_effect`."""

    @abstractmethod
    def _compute_residuals(self) -> Floats:
        """Return each row's deviation from the weighted mean of the target."""

    @cached_property
    def _residual_sum(self) -> ClusteredSum | None:
        if self.cluster_codes is None:
            return None
        residuals = self._compute_residuals()
        return ClusteredSum(self.cluster_codes, residuals, self.row_weights, self.weight_kind)

    def _compute_row_weight(self, total_weight: float) -> float:
        """Return the mean weight of the rows that are not ignored."""
        if self.weights is None or self.has_frequencies:
            return 1.0
        return total_weight / int(np.count_nonzero(self.weights))

    def _compute_observation_weight(self, rows: Ints | slice) -> float:
        """Return the weight of one unclustered observation in `rows`, or in all rows if none."""
        if self.weights is None or self.has_frequencies:
            return 1.0
        weights = self.weights[rows]
        weights = weights if weights.any() else self.weights
        kind, max_weight = self.weight_kind, float(weights.max())
        variance = sum_relative_variances(weights, kind, max_weight, len(self))
        return compute_observation_weight(float(weights.sum()), variance, kind, max_weight)


def format_frequency_hint(kind: WeightKind, max_weight: float, fractional_count: int) -> str:
    if kind == "frequency" or max_weight <= 1 or fractional_count:
        return ""
    return "; if the weights count repeated rows, set weight_kind='frequency'"


def read_row_fields(
    row_count: int,
    weights: Any,
    period: Any,
    weight_kind: WeightKind,
    cluster: Any,
    date_order: DateOrder | None = None,
    reference: str = "the target",
) -> dict[str, Any]:
    """Validate the columns that accompany a target, and return them as fields of `RowData`.

    `reference` names the input that has `row_count` rows, for messages.
    """
    row_weights = None if weights is None else read_weights(weights, weight_kind)
    codes, periods = (None, ()) if period is None else read_periods(period, date_order)
    cluster_codes = None if cluster is None else read_clusters(cluster)
    vectors = {"weights": row_weights, "period": codes, "cluster": cluster_codes}
    for parameter, values in vectors.items():
        if values is not None:
            check_equal_lengths({reference: row_count, f"`{parameter}`": len(values)})
    return {
        "weights": row_weights,
        "period_codes": codes,
        "periods": periods,
        "weight_kind": weight_kind,
        "cluster_codes": cluster_codes,
    }
