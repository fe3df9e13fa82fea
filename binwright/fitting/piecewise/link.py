"""The link function of a piecewise fit, for a binary or a continuous target."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.bins import BinStatistics
from binwright.core.targets.continuous import ContinuousTotals
from binwright.core.totals import Totals
from binwright.core.trend import TURN_THRESHOLD_MAX_CELLS, compute_turn_threshold
from binwright.formulations.piecewise.loss import Loss


@dataclass(frozen=True)
class Link:
    """The scale of the fit: log odds, or the standardized mean."""

    totals: Any
    null_value: float  # of the best constant
    offset: float  # a result is `offset + scale * value`
    scale: float
    observation_count: float  # twice a decrease in loss, times this, is a chi-square statistic

    @classmethod
    def from_totals(cls, totals: Totals | ContinuousTotals) -> Self:
        if isinstance(totals, ContinuousTotals):
            observation_count = totals.count / totals.observation_weight
            return cls(totals, 0.0, totals.mean, totals.standard_deviation, observation_count)
        observation_count = totals.count / totals.gradient_variance_ratio
        return cls(totals, math.log(totals.events / totals.non_events), 0, 1, observation_count)

    @property
    def is_logistic(self) -> bool:
        return isinstance(self.totals, Totals)

    def build_loss(self, x: Floats, table: Floats) -> Loss:
        """Return the loss of the nonempty rows of `table`, located at `x`."""
        cells = BinStatistics.from_table(table, self.totals)
        return Loss(x, cells.share, self.totals.standardize_means(cells.mean), self.is_logistic)

    def smooth_means(self, means: Floats) -> Floats:
        """Mix one observation at the overall rate into the rows, so that log odds stay finite."""
        if not self.is_logistic:
            return means
        return means + (self.totals.rate - means) / (self.observation_count + 1)

    def compute_value_range(self) -> tuple[float, float]:
        """Return the values that fit the most extreme means that any rows can have."""
        if not self.is_logistic:
            means = np.array([self.totals.minimum, self.totals.maximum])
            low, high = self.totals.standardize_means(means)
            return low, high
        low, high = self.smooth_means(np.array([0.0, 1.0]))
        return math.log(low / (1 - low)), math.log(high / max(1 - high, 1e-16))

    def compute_turn_penalty(self, cell_count: int) -> float:
        threshold = compute_turn_threshold(min(cell_count, TURN_THRESHOLD_MAX_CELLS))
        return threshold / (2 * self.observation_count)

    def compute_constants(self, bins: BinStatistics) -> Floats:
        """Return the fitted value of each bin alone; `null_value` if it is empty."""
        if self.is_logistic:
            return self.null_value + bins.woe
        return np.where(bins.count > 0, self.totals.standardize_means(bins.mean), 0.0)
