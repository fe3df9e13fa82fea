"""Gaussian priors on the effects of a column's cells, and their posterior means.

Along an ordered column, the effect is a line plus an integrated and a plain Brownian motion. The
effects of unordered cells are independent. Both are state-space models, so a Kalman smoother
gives the posterior mean and the marginal likelihood in time linear in the number of cells.
"""

import numpy as np

from binwright.base.arrays import Floats, compile_kernel

# A prior is four variances: of the slope, of the change of the slope and of the level over the
# whole column, and of each cell's own effect. The shapes are linear, smooth, rough and very rough.
_ORDERED_SHAPES = np.array([[12, 0, 0, 0], [6, 100, 0, 0], [4, 0, 4, 0], [2, 0, 16, 0]])
_UNORDERED_SHAPES = np.tile([0, 0, 0, 1], (len(_ORDERED_SHAPES), 1))
_SCALES = np.array([0.15, 0.3, 0.6, 1.2])  # in log odds
PRIOR_COUNT = len(_ORDERED_SHAPES) * len(_SCALES)
# The last prior of each table is the constant effect, which the others are compared with.
_ORDERED_PRIORS, _UNORDERED_PRIORS = (
    np.vstack([np.kron(shapes, _SCALES[:, None] ** 2), np.zeros(4)])
    for shapes in (_ORDERED_SHAPES, _UNORDERED_SHAPES)
)
_RESERVED_VARIANCES = np.array([[0.1], [0.3], [1.0], [3.0]]) ** 2


def smooth_regular_cells(
    responses: Floats, precisions: Floats, spacings: Floats | None
) -> tuple[Floats, Floats]:
    """Return the posterior means under each prior, and each prior's log Bayes factor.

    `responses` are noisy estimates of the effects, with the inverse variances `precisions`.
    `spacings` are the distances from each cell to the next, or None if cells have no order.
    """
    priors = _UNORDERED_PRIORS if spacings is None else _ORDERED_PRIORS
    means, log_likelihoods = np.empty((len(priors), len(responses))), np.zeros(len(priors))
    spacings = np.zeros(len(responses)) if spacings is None else spacings
    _run_kalman_smoother(responses, precisions, spacings, priors, means, log_likelihoods)
    return means[:-1], log_likelihoods[:-1] - log_likelihoods[-1]


def smooth_reserved_cells(responses: Floats, precisions: Floats) -> tuple[Floats, float]:
    """Shrink independent effects toward 0; return them and their joint log Bayes factor."""
    ratios = _RESERVED_VARIANCES * precisions
    shrinkage = ratios / (1 + ratios)
    log_factors = (shrinkage * precisions * responses**2 - np.log1p(ratios)) / 2
    maxima = log_factors.max(axis=0)
    weights = np.exp(log_factors - maxima)
    means = responses * (weights * shrinkage).sum(axis=0) / weights.sum(axis=0)
    return means, float((maxima + np.log(weights.mean(axis=0))).sum())


@compile_kernel
def _run_kalman_smoother(
    responses: Floats,
    precisions: Floats,
    spacings: Floats,
    priors: Floats,
    means: Floats,
    log_likelihoods: Floats,
) -> None:
    """Filter the state (level, slope) forward, then smooth backward by disturbances."""
    history = np.empty((len(responses), 4))
    for prior in range(len(priors)):
        initial_variance, slope_noise = priors[prior, 0], priors[prior, 1]
        level_noise, cell_noise = priors[prior, 2], priors[prior, 3]
        # The line pivots on the middle of the column, whose level has variance 1.
        level, slope, level_variance = 0.0, 0.0, 1 + initial_variance / 4
        covariance, slope_variance = -initial_variance / 2, initial_variance
        for cell in range(len(responses)):
            variance = level_variance + cell_noise + 1 / precisions[cell]
            error, inverse, step = responses[cell] - level, 1 / variance, spacings[cell]
            level_gain, slope_gain = level_variance * inverse, covariance * inverse
            history[cell, 0], history[cell, 1] = level, inverse
            history[cell, 2], history[cell, 3] = level_variance, covariance
            log_likelihoods[prior] -= (error * error * inverse + np.log(variance)) / 2

            slope += slope_gain * error
            level += level_gain * error + step * slope
            slope_variance -= slope_gain * covariance
            covariance -= level_gain * covariance
            level_variance -= level_gain * level_variance
            level_variance += step * (2 * covariance + step * slope_variance + level_noise)
            level_variance += slope_noise * step**3 / 3
            covariance += step * (slope_variance + slope_noise * step / 2)
            slope_variance += slope_noise * step

        level_adjoint = slope_adjoint = 0.0
        for cell in range(len(responses) - 1, -1, -1):
            level, inverse = history[cell, 0], history[cell, 1]
            slope_adjoint += spacings[cell] * level_adjoint
            level += history[cell, 2] * level_adjoint + history[cell, 3] * slope_adjoint
            disturbance = (responses[cell] - level) * inverse
            level_adjoint += disturbance
            means[prior, cell] = level + (history[cell, 2] + cell_noise) * disturbance
