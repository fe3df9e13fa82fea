"""Row weights in batches: the extremes that validate and round them as for a loaded column."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa

from binwright.aggregation.row_data import RowData
from binwright.base.arrays import Level
from binwright.inputs.levels import LevelColumn, read_levels
from binwright.inputs.weights import count_fractional_weights
from binwright.large.ranges import NumberReader


@dataclass(frozen=True)
class WeightExtremes:
    non_finite_count: int = 0
    negative_count: int = 0
    fractional_count: int = 0
    # The maximum weight by label; the event label is not yet known.
    maxima: dict[Level | None, float] = field(default_factory=dict)

    def merge(self, other: Self) -> WeightExtremes:
        maxima = dict(self.maxima)
        for label, maximum in other.maxima.items():
            maxima[label] = max(maxima.get(label, 0.0), maximum)
        return WeightExtremes(
            self.non_finite_count + other.non_finite_count,
            self.negative_count + other.negative_count,
            self.fractional_count + other.fractional_count,
            maxima,
        )


@dataclass
class WeightAccumulator:
    name: str
    read_numbers: NumberReader
    target: str | None  # the column of class labels, if there is one
    summary: WeightExtremes = field(default_factory=WeightExtremes)

    def add(self, batch: pa.RecordBatch, target_data: RowData[Any] | None) -> None:
        weights = self.read_numbers(batch[self.name]).astype(np.float64, copy=False)
        labels = LevelColumn(np.zeros(len(batch), np.intp), [None])
        if self.target is not None:
            labels = read_levels(pa.chunked_array([batch[self.target]]), self.target)
        maxima = np.zeros(len(labels.levels))
        np.maximum.at(maxima, labels.codes, np.fmax(weights, 0))
        batch_summary = WeightExtremes(
            int(np.count_nonzero(~np.isfinite(weights))),
            int(np.count_nonzero(weights < 0)),
            count_fractional_weights(weights),
            dict(zip(labels.levels, maxima.tolist(), strict=True)),
        )
        self.summary = self.summary.merge(batch_summary)

    def get_summary(self) -> WeightExtremes:
        return self.summary
