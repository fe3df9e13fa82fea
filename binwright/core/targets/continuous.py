"""A continuous target: bins are compared by their mean, and scored by explained variance."""

import math
from dataclasses import dataclass

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.bins import BinStatistics
from binwright.core.level_samples import ContinuousSample, LevelSample
from binwright.core.objectives import Objective
from binwright.core.totals import Sums, TargetModel


@dataclass(frozen=True, slots=True)
class ContinuousTotals(TargetModel):
    """The moments of the deviations d = (y - center) / scale over all rows.

    The channels are the sums of w, w d and w d**2. A heavy-tailed target has two more, with the
    rounding residuals of the last two, so that an outlier does not cost other bins their precision.
    """

    weight: float
    row_weight: float
    observation_weight: float  # the weight that statistical tests count as one observation
    center: float
    scale: float
    mean_deviation: float
    deviation_variance: float
    minimum: float
    maximum: float

    target_type = "continuous"
    means_name = "means"

    @property
    def count(self) -> float:
        return self.weight

    @property
    def mean(self) -> float:
        return self.center + self.scale * self.mean_deviation

    @property
    def standard_deviation(self) -> float:
        return self.scale * math.sqrt(self.deviation_variance)

    @property
    def channel_definition(self) -> tuple[object, ...]:
        return self.center, self.scale

    @property
    def effective_size(self) -> float:
        return self.weight / self.observation_weight

    @property
    def noise_variance(self) -> float:
        """That of two balanced classes, for which the IV is four times the explained variance."""
        return 4 / self.effective_size

    def make_level_samples(self, table: Floats) -> list[LevelSample]:
        sums = tuple(table.T)
        sizes = sums[0] / self.observation_weight
        return [ContinuousSample(sizes, _compute_moment(sums, 1), _compute_variance(sums))]

    def compute_count(self, sums: Sums) -> Floats:
        return sums[0]

    def compute_mean(self, sums: Sums) -> Floats:
        return self.center + self.scale * _compute_moment(sums, 1)

    def compute_curve(self, sums: Sums) -> tuple[Floats, Floats]:
        return sums[0], _sum_power(sums, 1)

    def standardize_means(self, means: Floats) -> Floats:
        return (means - self.mean) / self.standard_deviation

    def compute_standard_deviation(self, sums: Sums) -> Floats:
        """Return the weighted standard deviation of y in each bin, with divisor `count`."""
        return self.scale * np.sqrt(_compute_variance(sums))

    def compute_z_score(self, left: Sums, right: Sums) -> Floats:
        """Use the variance of both bins together: for a 0/1 target, the two-proportion test."""
        merged = tuple(map(np.add, left, right, strict=True))
        difference = _compute_moment(right, 1) - _compute_moment(left, 1)
        weight = merged[0] + (merged[0] == 0)
        between_variance = left[0] * right[0] * (difference / weight) ** 2
        variance = np.maximum(_compute_variance(merged), between_variance)
        explained_share = between_variance / (variance + (variance == 0))
        return np.sign(difference) * np.sqrt(explained_share * weight / self.observation_weight)

    def make_perturbed_table(self) -> Floats:
        means = self.mean_deviation + np.array([-0.02, 0.02]) * math.sqrt(self.deviation_variance)
        moments = np.ones(2), means, means**2 + self.deviation_variance * (1 - 0.02**2)
        return np.transpose(moments) * (self.weight / 2)


class ExplainedVariance(Objective):
    """The share of the target's variance that the bin means explain."""

    name = "explained_variance"
    targets = frozenset({"continuous"})

    def score(self, bins: BinStatistics) -> Floats:
        totals = bins.totals
        assert isinstance(totals, ContinuousTotals)
        offsets = _compute_moment(bins.sums, 1) - totals.mean_deviation
        return bins.count * offsets**2 / (totals.weight * totals.deviation_variance)


def _sum_power(sums: Sums, power: int) -> Floats:
    return sums[power] + sums[power + 2] if len(sums) > 3 else sums[power]


def _compute_moment(sums: Sums, power: int) -> Floats:
    """Return the weighted mean of d**power in each bin, and 0 for an empty bin."""
    weights = sums[0]
    if np.count_nonzero(is_empty := weights == 0.0):
        weights = weights + is_empty
    return _sum_power(sums, power) / weights


def _compute_variance(sums: Sums) -> Floats:
    return np.maximum(_compute_moment(sums, 2) - _compute_moment(sums, 1) ** 2, 0.0)
