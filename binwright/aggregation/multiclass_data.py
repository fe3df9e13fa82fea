"""The per-row data of a multiclass target."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from binwright.aggregation.evidence import ClusteredSum
from binwright.aggregation.sorted_data import SortedTargetData, count_codes, group_by_code
from binwright.base.arrays import Floats, Ints, Level
from binwright.base.errors import BinwrightError, format_values
from binwright.core.axis import WeightedEcdf
from binwright.core.targets.multiclass import MulticlassTotals


@dataclass(frozen=True, kw_only=True)
class MulticlassData(SortedTargetData[MulticlassTotals]):
    """`outcomes` holds each row's index in `classes`."""

    classes: tuple[Level, ...]
    event_index: int | None = None

    @cached_property
    def totals(self) -> MulticlassTotals:
        if self.weights is None:
            class_weights = count_codes(self.outcomes, len(self.classes)).astype(np.float64)
        else:
            class_weights = np.bincount(self.outcomes, self.weights, len(self.classes))
        if np.count_nonzero(class_weights) < 2:
            labels = [self.classes[index] for index in np.flatnonzero(class_weights)]
            raise BinwrightError(
                f"the target has one class only, {format_values(labels)}, in the rows with a "
                "weight above zero; expected at least two"
            )
        return MulticlassTotals(
            classes=self.classes,
            class_weights=tuple(class_weights.tolist()),
            row_weight=self._compute_row_weight(float(class_weights.sum())),
            observation_weights=self._scale_observation_weights(self.design_effect),
            event_index=len(self.classes) - 1 if self.event_index is None else self.event_index,
            has_event=self.event_index is not None or len(self.classes) == 2,
        )

    def _apply_design_effect(self, effect: float) -> MulticlassTotals:
        return replace(self.totals, observation_weights=self._scale_observation_weights(effect))

    def _compute_residuals(self) -> Floats:
        """Return the residuals of the class whose rate the clusters affect most."""
        clusters, weights = self.cluster_codes, self.row_weights
        assert clusters is not None
        indicators = (self.outcomes == index for index in range(len(self.classes)))
        return max(
            (indicator - np.average(indicator, weights=weights) for indicator in indicators),
            key=lambda terms: (
                ClusteredSum(clusters, terms, weights, self.weight_kind).design_effect
            ),
        )

    def _sum_channels(self, rows: Ints | slice, cell_indices: Ints, cell_count: int) -> Floats:
        class_count = len(self.classes)
        flat_indices = cell_indices * class_count + self.outcomes[rows]
        table = np.bincount(flat_indices, self._get_weights(rows), cell_count * class_count)
        return table.astype(np.float64).reshape(cell_count, class_count)

    def _build_channels(self, support: WeightedEcdf, rows: Ints) -> tuple[WeightedEcdf, ...]:
        codes, class_count = self.outcomes.take(rows), len(self.classes)
        class_values = group_by_code(support.values, codes, class_count)
        if self.weights is None:
            return tuple(map(WeightedEcdf, class_values))
        class_rows = group_by_code(rows, codes, class_count)
        return tuple(map(self._build_weight_ecdf, class_values, class_rows, strict=True))

    def _scale_observation_weights(self, effect: float) -> tuple[float, ...]:
        return tuple(weight * effect for weight in self._observation_weights)

    @cached_property
    def _observation_weights(self) -> list[float]:
        if self.weights is None:
            return [1.0] * len(self.classes)
        class_rows = group_by_code(np.arange(len(self)), self.outcomes, len(self.classes))
        return list(map(self._compute_observation_weight, class_rows))
