"""A binary or continuous target, decoded batch by batch after the first pass has profiled it."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from binwright.aggregation.continuous_data import ContinuousData, build_continuous_totals
from binwright.aggregation.evidence import compute_observation_weight, sum_relative_variances
from binwright.aggregation.row_data import RowData
from binwright.aggregation.target_data import TargetData, require_both_classes
from binwright.base.arrays import Bools, Floats
from binwright.base.errors import BinwrightError, ColumnError
from binwright.core.targets.continuous import ContinuousTotals
from binwright.core.totals import Totals
from binwright.inputs.nonbinary_targets import MAX_TARGET_MAGNITUDE
from binwright.inputs.weights import WeightKind, round_weights
from binwright.large.distinct import DistinctValues
from binwright.large.histogram import Histogram, HistogramAccumulator
from binwright.large.passes import Accumulator, ArraySum, SumAccumulator

# Called with a column name and its values.
type NumberDecoder = Callable[[str, pa.Array], Floats]

_TARGET_RANGE_COUNT = 1_024  # enough to locate the median


@dataclass
class BinaryOutcomes:
    """Decodes labels into events. The channels are the weights of the two classes."""

    labels: DistinctValues
    is_event: Bools  # for each of the labels
    max_weights: Floats = field(default_factory=lambda: np.ones(2))  # by class

    channel_count = 2

    @property
    def row_count(self) -> int:
        return int(self.labels.row_counts.sum())

    def decode_batch(self, values: pa.Array, *row_fields: Any) -> TargetData:
        return TargetData(self.labels.map_values(self.is_event, values), *row_fields)

    def make_totals_factory(self) -> Callable[[], Accumulator]:
        return partial(SumAccumulator, self._sum_batch)

    def build_totals(self, summary: ArraySum, kind: WeightKind) -> Totals:
        weights, row_counts, variances = summary.sums.T.tolist()
        require_both_classes(*row_counts)
        units = (
            compute_observation_weight(weights[index], variances[index], kind, max_weight)
            for index, max_weight in enumerate(self.max_weights.tolist())
        )
        row_weight = 1.0 if kind == "frequency" else sum(weights) / sum(row_counts)
        return Totals(weights[0], weights[1], row_weight, *units)

    def _sum_batch(self, batch: pa.RecordBatch, target: RowData[Any]) -> Floats:
        by_class = zip((~target.outcomes, target.outcomes), self.max_weights.tolist(), strict=True)
        return np.array([_sum_weights(target, *pair, self.row_count) for pair in by_class])


@dataclass(frozen=True)
class ContinuousProfile:
    """The distribution of the target over the rows of positive weight, and two row counts."""

    histogram: Histogram
    row_count: int
    invalid_count: int

    def merge(self, other: Self) -> ContinuousProfile:
        return ContinuousProfile(
            self.histogram.merge(other.histogram),
            self.row_count + other.row_count,
            self.invalid_count + other.invalid_count,
        )


class ContinuousProfiler:
    def __init__(self, name: str, weights_name: str | None, decode_numbers: NumberDecoder) -> None:
        self._name, self._weights_name, self._decode_numbers = name, weights_name, decode_numbers
        self._ranges = HistogramAccumulator(name, np.asarray, _TARGET_RANGE_COUNT)
        self._row_count = self._invalid_count = 0

    def add(self, batch: pa.RecordBatch, target_data: RowData[Any] | None) -> None:
        try:
            values = self._decode_numbers(self._name, batch[self._name]).astype(np.float64)
        except ColumnError as error:
            raise BinwrightError(
                f"target_type='continuous' expects numbers in target {self._name!r}, got other "
                f"values of type {batch[self._name].type}; for class labels, use 'binary'"
            ) from error
        self._row_count += len(values)
        self._invalid_count += int(np.count_nonzero(~(np.abs(values) <= MAX_TARGET_MAGNITUDE)))
        if (name := self._weights_name) is not None:
            values = values[self._decode_numbers(name, batch[name]) > 0]
        self._ranges.add_numbers(values)

    def get_summary(self) -> ContinuousProfile:
        return ContinuousProfile(self._ranges.get_summary(), self._row_count, self._invalid_count)


@dataclass
class ContinuousOutcomes:
    """Decodes numbers into the five channels of `ContinuousTotals`."""

    name: str
    decode_numbers: NumberDecoder
    row_count: int
    order_statistics: tuple[float, float, float]  # the minimum, about the median, the maximum
    max_weight: float = 1.0

    channel_count = 5

    @classmethod
    def from_profile(
        cls, name: str, decode_numbers: NumberDecoder, profile: ContinuousProfile, max_weight: float
    ) -> Self:
        if profile.invalid_count:
            raise BinwrightError(
                f"target {name!r} is missing (NaN), infinite or beyond {MAX_TARGET_MAGNITUDE:g} in "
                f"{profile.invalid_count:,} rows; fill in or drop those rows"
            )
        ranges = profile.histogram.ranges
        cumulative_counts = ranges.counts[:, 0].cumsum()
        center = ranges.low[cumulative_counts.searchsorted(cumulative_counts[-1] / 2)]
        statistics = float(ranges.low[0]), float(center), float(ranges.high[-1])
        return cls(name, decode_numbers, profile.row_count, statistics, max_weight)

    def decode_batch(self, values: pa.Array, *row_fields: Any) -> ContinuousData:
        numbers = self.decode_numbers(self.name, values).astype(np.float64, copy=False)
        return _ContinuousBatch(numbers, *row_fields, table_outcomes=self)

    def make_totals_factory(self) -> Callable[[], Accumulator]:
        return partial(SumAccumulator, self._sum_batch)

    def build_totals(self, summary: ArraySum, kind: WeightKind) -> ContinuousTotals:
        weight, row_count, variance, *sums = summary.sums.tolist()
        return build_continuous_totals(
            weight,
            sums,
            self.order_statistics,
            self.row_count,
            row_weight=1.0 if kind == "frequency" else weight / row_count,
            observation_weight=compute_observation_weight(weight, variance, kind, self.max_weight),
        )

    def _sum_batch(self, batch: pa.RecordBatch, target: RowData[Any]) -> Floats:
        assert isinstance(target, ContinuousData)
        weight_sums = _sum_weights(
            target, np.ones(len(target), bool), self.max_weight, self.row_count
        )
        return np.array([*weight_sums, *(terms.sum() for terms in target.channel_terms)])


@dataclass(frozen=True, kw_only=True)
class _ContinuousBatch(ContinuousData):
    """A batch whose channels have the center, the scale and the rounding of the whole table."""

    table_outcomes: ContinuousOutcomes

    @cached_property
    def order_statistics(self) -> tuple[float, float, float]:
        return self.table_outcomes.order_statistics

    @cached_property
    def channel_terms(self) -> list[Floats]:
        """The terms and their residuals, each rounded so that its sum is exact in any order."""
        bound, row_count = self.table_outcomes.max_weight, self.table_outcomes.row_count
        terms = self._compute_moment_terms()
        rounded = [round_weights(values.copy(), bound, row_count) for values in terms]
        residual_bound = bound * 2.0 ** (row_count.bit_length() - 53)
        residuals = map(operator.isub, terms, rounded, strict=True)
        return [
            *rounded,
            *(round_weights(values, residual_bound, row_count) for values in residuals),
        ]


def _sum_weights(
    target: RowData[Any], is_selected: Bools, max_weight: float, row_count: int
) -> tuple[float, float, float]:
    """Return the weight, the row count and the `sum_relative_variances` of the selected rows."""
    if target.weights is None:
        return (count := float(np.count_nonzero(is_selected))), count, count
    if not len(weights := target.weights[is_selected & (target.weights > 0)]):
        return 0.0, 0.0, 0.0
    variance = sum_relative_variances(weights, target.weight_kind, max_weight, row_count)
    return float(weights.sum()), len(weights), variance
