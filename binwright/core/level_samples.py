"""One response of a target, summarised by level for `aggregation.reliability`."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from binwright.base.arrays import Bools, Floats


class LevelSample(Protocol):
    """The observations of one response in each level. Sizes are effective sample sizes."""

    @property
    def sizes(self) -> Floats: ...

    @property
    def means(self) -> Floats: ...

    def __getitem__(self, selection: Bools) -> Self: ...

    def compute_moments(self) -> tuple[float, float]:
        """Return the variance and the excess kurtosis of one observation, over all levels."""

    def compute_divergences(self, reference: Self) -> Floats:
        """Return each level's log likelihood ratio against the mean of `reference`."""


@dataclass(frozen=True)
class BernoulliSample:
    """The indicator of one class."""

    observations: Floats  # of shape (levels, 2): the other classes, and this class

    @property
    def sizes(self) -> Floats:
        return self.observations.sum(axis=1)

    @property
    def means(self) -> Floats:
        return self.observations[:, 1] / self.sizes

    def __getitem__(self, selection: Bools) -> BernoulliSample:
        return BernoulliSample(self.observations[selection])

    def compute_moments(self) -> tuple[float, float]:
        non_events, events = self.observations.sum(axis=0).tolist()
        if not (non_events and events):
            return 0.0, 0.0
        variance = non_events * events / (non_events + events) ** 2
        return variance, 1 / variance - 6

    def compute_divergences(self, reference: BernoulliSample) -> Floats:
        # exp(-divergence) is the Chernoff bound on the binomial tail, which holds for any count.
        class_sizes = reference.observations.sum(axis=0)
        ratios = self.observations / np.outer(self.sizes, class_sizes / class_sizes.sum())
        return (self.observations * np.log(ratios + (ratios == 0))).sum(axis=1)


@dataclass(frozen=True)
class ContinuousSample:
    """A numerical response, which may have heavy tails."""

    sizes: Floats
    means: Floats
    variances: Floats  # within each level

    def __getitem__(self, selection: Bools) -> ContinuousSample:
        return ContinuousSample(
            self.sizes[selection], self.means[selection], self.variances[selection]
        )

    def compute_moments(self) -> tuple[float, float]:
        if not (sample_size := self.sizes.sum()):
            return 0.0, 0.0
        mean_squares = self.variances + (self.means - self._compute_mean()) ** 2
        if not (variance := float(self.sizes @ mean_squares / sample_size)):
            return 0.0, 0.0
        # The sum of n squared deviations has the variance n (kurtosis + 2) variance**2.
        residuals = self.sizes * (mean_squares / variance - 1)
        return variance, float(residuals @ residuals / sample_size) - 2

    def compute_divergences(self, reference: ContinuousSample) -> Floats:
        # An extreme row raises its level's variance with its mean, so it is no evidence.
        variances = np.maximum(self.variances, reference.compute_moments()[0])
        return self.sizes / 2 * np.log1p((self.means - reference._compute_mean()) ** 2 / variances)

    def _compute_mean(self) -> float:
        return float(self.sizes @ self.means / self.sizes.sum())
