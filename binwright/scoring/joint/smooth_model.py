"""Fit the smooth additive model, whose probabilities the bins and points then approximate."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from binwright.base.arrays import Floats
from binwright.scoring.joint.backfitting import AdditiveModel
from binwright.scoring.joint.smoothing import (
    PRIOR_COUNT,
    smooth_regular_cells,
    smooth_reserved_cells,
)

# The first steps are short, so that correlated columns share an effect whatever their order.
STEP_SIZES = (0.5, 0.5, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0)
MAX_STEP = 2.0  # in log odds; a longer Newton step may diverge
# Divides each prior's log likelihood, which is overstated by treating the other terms as known.
_TEMPERATURE = 2.0


@dataclass(frozen=True)
class CellGeometry:
    """How the cells of a term relate: the regular ones come first, and may have an order."""

    regular_count: int
    spacings: Floats | None = None
    # For each special or missing cell, the maximum fraction of its observed effect that it keeps.
    reserved_credibility: Floats | float = 1.0


def smooth_term(
    responses: Floats, precisions: Floats, geometry: CellGeometry, log_prior: Floats
) -> tuple[Floats, Floats, float]:
    """Return the posterior mean effects, the weight of each prior and the log Bayes factor."""
    regular, reserved = np.s_[: geometry.regular_count], np.s_[geometry.regular_count :]
    means, log_factors = smooth_regular_cells(
        responses[regular], precisions[regular], geometry.spacings
    )
    log_weights = log_factors / _TEMPERATURE + log_prior
    prior_weights = np.exp(log_weights - log_weights.max())
    prior_weights /= prior_weights.sum()
    effects = prior_weights @ means
    level = effects @ precisions[regular] / precisions[regular].sum() if len(effects) else 0.0
    offsets, log_factor = smooth_reserved_cells(responses[reserved] - level, precisions[reserved])
    limits = geometry.reserved_credibility * np.abs(responses[reserved] - level)
    offsets = offsets.clip(-limits, limits)
    log_factor += np.logaddexp.reduce(log_factors) - np.log(PRIOR_COUNT)
    return np.concatenate([effects, level + offsets]), prior_weights, log_factor


def fit_smooth_model(
    model: AdditiveModel,
    geometries: Mapping[str, CellGeometry],
    step_sizes: tuple[float, ...] = STEP_SIZES,
) -> dict[str, float]:
    """Update `model` by one Newton sweep for each step size; return each term's log Bayes factor.

    Each term averages its priors by their marginal likelihood. A prior that suits many of the
    table's columns gains weight in the next sweep.
    """
    log_prior, log_factors = np.zeros(PRIOR_COUNT), {}
    for step_size in step_sizes:
        prior_usage = np.full(PRIOR_COUNT, 1 / PRIOR_COUNT)
        for name, term in model.terms.items():
            events = model.compute_observed_events(name)
            effects, prior_weights, log_factors[name] = smooth_term(
                *model.compute_responses(name, events), geometries[name], log_prior
            )
            step = (effects - term.effects).clip(-MAX_STEP, MAX_STEP)
            model.set_effects(name, term.effects + step_size * step)
            prior_usage += prior_weights
        log_prior = np.log(prior_usage)
    return log_factors
