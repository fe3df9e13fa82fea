"""The per-row data of a binary target."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from binwright.aggregation.row_data import RowData, read_row_fields
from binwright.base.arrays import Bools, Floats, Ints, make_read_only
from binwright.base.errors import BinwrightError
from binwright.core.totals import Totals
from binwright.inputs.target import read_events
from binwright.inputs.weights import WeightKind


@dataclass(frozen=True)
class TargetData(RowData[Totals]):
    """`outcomes` is True for each event."""

    @classmethod
    def from_columns(
        cls,
        y: Any,
        event: Any = None,
        weights: Any = None,
        period: Any = None,
        *,
        weight_kind: WeightKind = "sampling",
        cluster: Any = None,
    ) -> Self:
        is_event = make_read_only(read_events(y, event))
        return cls(
            is_event, **read_row_fields(len(is_event), weights, period, weight_kind, cluster)
        )

    @property
    def is_event(self) -> Bools:
        return self.outcomes

    @cached_property
    def totals(self) -> Totals:
        """The class totals, with the design effect of a feature that is constant by cluster."""
        if self.weights is None:
            event_count = int(np.count_nonzero(self.is_event))
            require_both_classes(len(self) - event_count, event_count)
            sums, row_weight = [float(len(self) - event_count), float(event_count)], 1.0
        else:
            weights_by_class = self._split_weights(self.weights)
            require_both_classes(*map(len, weights_by_class))
            sums = [float(weights.sum()) for weights in weights_by_class]
            row_weight = self._compute_row_weight(sum(sums))
        return Totals(sums[0], sums[1], row_weight, *self.observation_weights)

    @cached_property
    def observation_weights(self) -> tuple[float, float]:
        """The weight of one independent non-event and of one event, even if a class is absent."""
        non_event_weight, event_weight = self._unclustered_observation_weights
        return non_event_weight * self.design_effect, event_weight * self.design_effect

    def _apply_design_effect(self, effect: float) -> Totals:
        non_event_weight, event_weight = self._unclustered_observation_weights
        return replace(
            self.totals, non_event_unit=non_event_weight * effect, event_unit=event_weight * effect
        )

    def _compute_residuals(self) -> Floats:
        weights = self.row_weights
        return self.is_event - weights.compress(self.is_event).sum() / weights.sum()

    @cached_property
    def _unclustered_observation_weights(self) -> list[float]:
        if self.weights is None:
            return [1.0, 1.0]
        class_rows = map(np.flatnonzero, (~self.is_event, self.is_event))
        return list(map(self._compute_observation_weight, class_rows))

    def _split_weights(self, weights: Floats) -> list[Floats]:
        """Return the positive weights of the non-events and of the events."""
        has_weight = weights > 0
        return [
            weights.compress(has_weight & class_mask)
            for class_mask in (~self.is_event, self.is_event)
        ]

    def aggregate_weights(self, cell_indices: Ints, cell_count: int) -> Floats:
        """Sum the weights by cell, period and class: shape (cell_count, periods or 1, 2)."""
        period_count = len(self.periods) or 1
        flat_indices = cell_indices.astype(np.intp)
        if self.period_codes is not None:
            flat_indices *= period_count
            flat_indices += self.period_codes
        flat_indices *= 2
        flat_indices += self.is_event
        table = np.bincount(flat_indices, self.weights, cell_count * period_count * 2)
        return table.astype(np.float64).reshape(cell_count, period_count, 2)


def require_both_classes(non_events: int, events: int) -> None:
    if not (non_events and events):
        absent_class = "events" if non_events else "non-events"
        raise BinwrightError(
            f"the target has one class: no {absent_class} have a weight above zero"
        )
