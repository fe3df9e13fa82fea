"""Synthetic features whose cuts, trend, WoE and IV are known."""

from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri

from binwright.base.arrays import Floats, Ints
from binwright.base.errors import BinwrightError
from binwright.results.binning import Binning

# A row is its rank, uniform on (0, 1). Means over these ranks approximate the population.
_RANKS = (np.arange(4000) + 0.5) / 4000


@dataclass(frozen=True)
class GroundTruth:
    """The distribution of a lognormal feature and a two-class target.

    Parameters
    ----------
    trend : str
        The shape of the event rate, as `Binning.trend` names it.
    cut_ranks : tuple of float
        The share of the population below each cut, ascending.
    steps : tuple of float
        The log odds between the cuts, up to a constant. It has one more element than `cut_ranks`.
    slope : float, default 0
        The coefficient of the feature's logarithm in the log odds.
    event_rate : float, default 0.2
        The share of events in the population.

    Examples
    --------
    >>> truth = GroundTruth("ascending", cut_ranks=(0.5,), steps=(0, 2), event_rate=0.5)
    >>> truth.cuts.tolist(), truth.woe.round(3).tolist()
    ([1.0], [-1.0, 1.0])
    """

    trend: str
    cut_ranks: tuple[float, ...] = ()
    steps: tuple[float, ...] = (0.0,)
    slope: float = 0.0
    event_rate: float = 0.2

    def __post_init__(self) -> None:
        if not 0 < self.event_rate < 1:
            raise BinwrightError(f"event_rate must be between 0 and 1, not {self.event_rate!r}")
        widths = np.diff([0, *self.cut_ranks, 1])
        if len(self.steps) != len(widths) or not (widths > 0).all():
            raise BinwrightError(
                "cut_ranks must ascend between 0 and 1, and steps must have one more element; got "
                f"cut_ranks={self.cut_ranks!r} and steps={self.steps!r}"
            )

    @property
    def cuts(self) -> Floats:
        """The true cuts, as values of the feature."""
        return _convert_ranks_to_values(np.array(self.cut_ranks))

    @property
    def woe(self) -> Floats:
        """The true WoE of each bin between `cuts`."""
        bin_indices = np.searchsorted(self.cut_ranks, _RANKS)
        rates = np.bincount(bin_indices, self._compute_probability(_RANKS))
        return logit(rates / np.bincount(bin_indices)) - logit(self.event_rate)

    @property
    def iv(self) -> float:
        """The IV of the feature in the population, without binning."""
        probability, rate = self._compute_probability(_RANKS), self.event_rate
        share_difference = probability / rate - (1 - probability) / (1 - rate)
        return float(np.mean(share_difference * self._compute_woe_by_rank()))

    def draw_sample(self, rng: np.random.Generator, row_count: int) -> tuple[Floats, Ints]:
        """Return `row_count` independent values of the feature and of the 0/1 target."""
        ranks = rng.random(row_count)
        is_event = rng.random(row_count) < self._compute_probability(ranks)
        return _convert_ranks_to_values(ranks), is_event.astype(np.int64)

    def measure_recovery(self, binning: Binning) -> dict[str, float]:
        """Return `trend_found`, `cut_error`, `woe_error` and `iv_error` of a fitted binning."""
        # Include both ends, so that a true cut has a nearest edge even if one bin was fitted.
        edges = np.array([0, *ndtr(np.log(binning.cuts)), 1])
        cut_distances = [np.abs(edges - rank).min() for rank in self.cut_ranks]
        fitted_woe = binning.transform(_convert_ranks_to_values(_RANKS))
        return {
            "trend_found": int(binning.trend == self.trend),
            "cut_error": float(np.mean(cut_distances)) if cut_distances else nan,
            "woe_error": float(np.sqrt(np.mean((fitted_woe - self._compute_woe_by_rank()) ** 2))),
            "iv_error": binning.iv - self.iv,
        }

    @cached_property
    def _intercept(self) -> float:
        effects = self._compute_effect(_RANKS)
        return brentq(lambda shift: expit(shift + effects).mean() - self.event_rate, -20, 20)

    def _compute_woe_by_rank(self) -> Floats:
        return self._intercept + self._compute_effect(_RANKS) - logit(self.event_rate)

    def _compute_probability(self, ranks: Floats) -> Floats:
        return expit(self._intercept + self._compute_effect(ranks))

    def _compute_effect(self, ranks: Floats) -> Floats:
        steps = np.take(self.steps, np.searchsorted(self.cut_ranks, ranks))
        return steps + self.slope * ndtri(ranks)


def _convert_ranks_to_values(ranks: Floats) -> Floats:
    return np.exp(ndtri(ranks))
