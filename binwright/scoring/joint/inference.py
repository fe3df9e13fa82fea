"""The quadratic approximation of the log loss around a fitted card.

It gives the standard error of each bin's effect, and the likelihood that is lost when a term is
removed and the effects of the other terms adjust.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.scoring.joint.backfitting import AdditiveModel

# The variance of a weak prior on each effect. It bounds the interval of a bin without rows, and
# makes the hessian invertible although every term can absorb a constant.
_PRIOR_VARIANCE = 4.0
_MAX_EXCHANGE_TERMS = 25  # above this many, exchanges gain little and cost a solve each


@dataclass(frozen=True)
class QuadraticLoss:
    """The hessian in the effects of all bins, with the intercept profiled out."""

    hessian: Floats
    effects: Floats
    bin_shares: Floats
    slices: dict[str, slice]

    @classmethod
    def from_model(cls, model: AdditiveModel) -> Self:
        """Approximate the loss of a model that has at least one term."""
        hessian, slices = model.compute_hessian(), model.get_bin_slices()
        curvatures = hessian.diagonal().copy()
        hessian -= np.outer(curvatures, curvatures) / (curvatures.sum() / len(slices))
        hessian += np.eye(len(hessian)) / _PRIOR_VARIANCE
        terms = model.terms.values()
        bin_shares = np.concatenate([term.sum_by_bin(term.cell_shares) for term in terms])
        return cls(hessian, model.bin_effects, bin_shares, slices)

    @cached_property
    def covariance(self) -> Floats:
        return np.linalg.inv(self.hessian)

    def compute_std_errors(self, name: str) -> Floats:
        """Return the standard error of each bin's effect, relative to the term's mean effect."""
        bins = self.slices[name]
        centering = np.eye(bins.stop - bins.start) - self.bin_shares[bins]
        variances = ((centering @ self.covariance[bins, bins]) * centering).sum(axis=1)
        return np.sqrt(variances.clip(0))

    def compute_contribution(self, name: str) -> float:
        """Return the log likelihood that is lost if the term `name` is removed."""
        return _compute_removal_cost(self.covariance, self.effects, self.slices[name])

    def eliminate_terms(self, forced_names: Collection[str]) -> Iterator[tuple[str, float]]:
        """Yield the terms in the order of backward elimination, each with the cost of removal."""
        covariance, effects = self.covariance.copy(), self.effects.copy()
        remaining = {name: bins for name, bins in self.slices.items() if name not in forced_names}
        while remaining:
            costs = {
                name: _compute_removal_cost(covariance, effects, bins)
                for name, bins in remaining.items()
            }
            name = min(costs, key=costs.__getitem__)
            yield name, costs[name]
            # Condition the Gaussian approximation on this term's effects being 0.
            bins = remaining.pop(name)
            multipliers = np.linalg.solve(covariance[bins, bins], covariance[bins]).T
            effects -= multipliers @ effects[bins]
            covariance -= multipliers @ covariance[bins]

    def exchange_terms(self, names: Collection[str], forced_names: Collection[str]) -> set[str]:
        """Swap one of `names` for an excluded term while that lowers the loss."""
        selected = set(names)
        if len(selected) > _MAX_EXCHANGE_TERMS:
            return selected
        best_gain, has_improved = self._compute_deviance_gain(selected), True
        while has_improved:
            has_improved = False
            for removed in [name for name in self.slices if name not in forced_names]:
                for added in self.slices:
                    if removed in selected and added not in selected:
                        candidate = selected - {removed} | {added}
                        gain = self._compute_deviance_gain(candidate)
                        if gain > best_gain * (1 + 1e-9):
                            selected, best_gain, has_improved = candidate, gain, True
        return selected

    @cached_property
    def _gradient_at_zero(self) -> Floats:
        return self.hessian @ self.effects

    def _compute_deviance_gain(self, names: Collection[str]) -> float:
        """Return twice the log likelihood that the best effects of these terms gain."""
        bins: Ints = np.r_[*(bins for name, bins in self.slices.items() if name in names)]
        gradient = self._gradient_at_zero[bins]
        return float(gradient @ np.linalg.solve(self.hessian[np.ix_(bins, bins)], gradient))


def _compute_removal_cost(covariance: Floats, effects: Floats, bins: slice) -> float:
    return float(effects[bins] @ np.linalg.solve(covariance[bins, bins], effects[bins])) / 2
