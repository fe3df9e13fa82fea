"""Objectives: a binning maximises the sum of a score for each bin."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import ClassVar

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.bins import BinStatistics
from binwright.core.totals import BINARY_TARGET


class Objective(ABC):
    """Base class for an objective that is a sum over the bins. Implement `score`.

    Attributes
    ----------
    name : str, default "custom"
        The name that `Binning.objective` reports.
    convex : bool, default False
        Set it to True if the score is convex and homogeneous of degree 1 in (non-events, events),
        as every f-divergence is. The bound over all cuts is proved only for such objectives.
    targets : collection of str, default {"binary"}
        The target types that the objective can score: "binary", "continuous" or "multiclass".

    Examples
    --------
    >>> import binwright as bw
    >>> class TotalVariation(Objective):
    ...     name = "total_variation"
    ...     convex = True
    ...
    ...     def score(self, bins):
    ...         return abs(bins.event_share - bins.non_event_share) / 2
    >>> x, y = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> bw.fit(x, y, objective=TotalVariation()).value
    0.5
    """

    name: ClassVar[str] = "custom"
    convex: ClassVar[bool] = False
    targets: ClassVar[Collection[str]] = BINARY_TARGET

    @abstractmethod
    def score(self, bins: BinStatistics) -> Floats:
        """Return the score of each bin. An empty bin must score 0."""


class InformationValue(Objective):
    """Information Value. It is convex except at pure bins, which the bound handles separately."""

    name = "iv"
    convex = True

    def score(self, bins: BinStatistics) -> Floats:
        return bins.totals.class_totals.compute_iv(*bins.totals.get_class_counts(bins.sums))


class JensenShannon(Objective):
    """Jensen-Shannon divergence of the two classes, in nats."""

    name = "js"
    convex = True

    def score(self, bins: BinStatistics) -> Floats:
        p, q = bins.event_share, bins.non_event_share
        mixture = (p + q) / 2
        return (compute_relative_entropy(p, mixture) + compute_relative_entropy(q, mixture)) / 2


class Hellinger(Objective):
    """Squared Hellinger distance of the two classes."""

    name = "hellinger"
    convex = True

    def score(self, bins: BinStatistics) -> Floats:
        return (np.sqrt(bins.event_share) - np.sqrt(bins.non_event_share)) ** 2 / 2


class LogLikelihood(Objective):
    """The log-likelihood gain per row over a model with a single event rate."""

    name = "log_likelihood"
    convex = True

    def score(self, bins: BinStatistics) -> Floats:
        rate, share = bins.totals.class_totals.rate, bins.share
        event_term = compute_relative_entropy(bins.event_share, share)
        return rate * event_term + (1 - rate) * compute_relative_entropy(
            bins.non_event_share, share
        )


def compute_relative_entropy(p: Floats, q: Floats) -> Floats:
    """Return p ln(p / q) elementwise, and 0 where p is 0."""
    is_zero = p == 0
    return p * np.log((p + is_zero) / (q + is_zero))


OBJECTIVES: dict[str, Objective] = {
    objective.name: objective
    for objective in (InformationValue(), JensenShannon(), Hellinger(), LogLikelihood())
}
