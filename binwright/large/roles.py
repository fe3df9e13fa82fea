"""The target, weight and period columns: profiled once, then decoded batch by batch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from binwright.aggregation.row_data import RowData
from binwright.base.arrays import Floats, Ints, Level
from binwright.base.errors import BinwrightError, ColumnError
from binwright.core.periods import read_periods
from binwright.inputs.levels import read_levels
from binwright.inputs.vectors import convert_to_vector
from binwright.inputs.weights import WeightKind, check_frequencies, check_weights, round_weights
from binwright.large.distinct import DistinctAccumulator, DistinctValues
from binwright.large.outcomes import (
    BinaryOutcomes,
    ContinuousOutcomes,
    ContinuousProfile,
    ContinuousProfiler,
)
from binwright.large.passes import Accumulator, Summaries
from binwright.large.reader import ValueDecoder, decode_labels
from binwright.large.weights import WeightAccumulator, WeightExtremes


@dataclass(frozen=True)
class ColumnRoles:
    """The names of the columns that are not features, and the meaning of their values."""

    target: str
    weights: str | None = None
    period: str | None = None
    weight_kind: WeightKind = "sampling"
    is_continuous: bool = False  # the type of the target

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            raise BinwrightError("the target, the weights and the period must be different columns")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in (self.target, self.weights, self.period) if name is not None)

    def make_accumulator_factories(
        self, decoder: ValueDecoder
    ) -> dict[str, Callable[[], Accumulator]]:
        factories: dict[str, Callable[[], Accumulator]] = {
            self.target: partial(
                ContinuousProfiler, self.target, self.weights, decoder.decode_numbers
            )
            if self.is_continuous
            else partial(DistinctAccumulator, self.target)
        }
        if self.weights is not None:
            read_numbers = partial(decoder.decode_numbers, self.weights)
            factories[self.weights] = partial(
                WeightAccumulator,
                self.weights,
                read_numbers,
                None if self.is_continuous else self.target,
            )
        if self.period is not None:
            factories[self.period] = partial(DistinctAccumulator, self.period, _truncate_to_days)
        return factories


@dataclass
class TargetReader:
    """Decodes the outcomes, weights and periods of a batch, using the first pass's summaries."""

    roles: ColumnRoles
    decoder: ValueDecoder
    outcomes: BinaryOutcomes | ContinuousOutcomes = field(init=False)
    max_weight: float = 1.0
    fractional_weight_count: int = 0
    days: DistinctValues | None = None
    period_codes: Ints | None = None  # for each of the days
    periods: tuple[Level, ...] = ()

    @classmethod
    def from_summaries(
        cls, roles: ColumnRoles, decoder: ValueDecoder, summaries: Summaries
    ) -> TargetReader:
        for name in roles.names:
            if isinstance(summaries[name], ColumnError):
                raise summaries[name]
        target_reader = cls(roles, decoder)
        weights = None if roles.weights is None else summaries[roles.weights]
        if weights is not None:
            target_reader._validate_weights(weights)
        target_reader._set_outcomes(summaries[roles.target], weights)
        if roles.period is not None:
            target_reader._set_periods(summaries[roles.period].sort_values())
        return target_reader

    @property
    def row_count(self) -> int:
        return self.outcomes.row_count

    @property
    def sum_count(self) -> int:
        """The number of sums in a range: one for each period and channel."""
        return self.outcomes.channel_count * (len(self.periods) or 1)

    def __call__(self, batch: pa.RecordBatch) -> RowData[Any]:
        weights = codes = None
        if (name := self.roles.weights) is not None:
            weights = self._round_weights(self.decoder.decode_numbers(name, batch[name]))
        if self.days is not None and self.period_codes is not None:
            codes = self.days.map_values(
                self.period_codes, _truncate_to_days(batch[self.days.name])
            )
        return self.outcomes.decode_batch(
            batch[self.roles.target], weights, codes, self.periods, self.roles.weight_kind
        )

    def _validate_weights(self, summary: WeightExtremes) -> None:
        name = str(self.roles.weights)
        self.max_weight = max(summary.maxima.values())
        self.fractional_weight_count = summary.fractional_count
        check_weights(name, summary.non_finite_count, summary.negative_count, self.max_weight)
        if self.roles.weight_kind == "frequency":
            check_frequencies(name, summary.fractional_count)

    def _set_outcomes(
        self, summary: DistinctValues | ContinuousProfile, weights: WeightExtremes | None
    ) -> None:
        if isinstance(summary, ContinuousProfile):
            self.outcomes = ContinuousOutcomes.from_profile(
                self.roles.target, self.decoder.decode_numbers, summary, self.max_weight
            )
            return
        labels = summary.sort_values()
        is_event = self.decoder.decode_events(labels)
        self.outcomes = BinaryOutcomes(labels, is_event)
        if weights is not None:
            maxima = np.array([weights.maxima[label] for label in decode_labels(labels)])
            class_maxima = np.array([maxima[~is_event].max(), maxima[is_event].max()])
            self.outcomes.max_weights = self._round_weights(class_maxima)

    def _round_weights(self, weights: Floats) -> Floats:
        return round_weights(weights.astype(np.float64), self.max_weight, self.row_count)

    def _set_periods(self, days: DistinctValues) -> None:
        vector = convert_to_vector(self.decoder.decode_periods(days), days.name)
        column = read_levels(vector, days.name)
        is_missing = np.array([level is None for level in column.levels])[column.codes]
        if missing_count := days.row_counts[is_missing].sum():
            raise BinwrightError(
                f"period {days.name!r} is missing in {missing_count} rows; fill or drop them"
            )
        period_series = pd.Series(pd.arrays.ArrowExtensionArray(vector), name=days.name)
        self.days = days
        self.period_codes, self.periods = read_periods(period_series, order=days.order)


def _truncate_to_days(values: pa.Array) -> pa.Array:
    """Cast timestamps to local dates, which have few distinct values."""
    return values.cast(pa.date32()) if pa.types.is_timestamp(values.type) else values
