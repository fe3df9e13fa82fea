"""The Kalman smoother against Gaussian process regression with dense covariance matrices."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from binwright.scoring.joint.smoothing import smooth_regular_cells, smooth_reserved_cells

SCALES = (0.15, 0.3, 0.6, 1.2)


def build_covariance(positions, slope, slope_change, level_change, independent):
    low, high = np.minimum.outer(positions, positions), np.maximum.outer(positions, positions)
    return (
        slope * np.outer(positions - 0.5, positions - 0.5)
        + slope_change * (low**2 * high / 2 - low**3 / 6)
        + level_change * low
        + independent * np.eye(len(positions))
    )


@pytest.mark.parametrize(
    ("prior_index", "shape", "is_ordered"),
    [
        (1, (12, 0, 0, 0), True),
        (6, (6, 100, 0, 0), True),
        (15, (2, 0, 16, 0), True),
        (2, (0, 0, 0, 1), False),
    ],
)
def test_posterior_mean_and_bayes_factor_match_dense_formulas(prior_index, shape, is_ordered):
    rng = np.random.default_rng(prior_index)
    positions = np.r_[0, np.sort(rng.random(9)), 1]
    responses, precisions = rng.normal(size=11), rng.uniform(1, 50, 11)
    spacings = np.append(np.diff(positions), 0) if is_ordered else None
    means, log_factors = smooth_regular_cells(responses, precisions, spacings)

    covariance = 1 + SCALES[prior_index % 4] ** 2 * build_covariance(positions, *shape)
    noise = np.diag(1 / precisions)
    expected_factor = multivariate_normal(cov=covariance + noise).logpdf(responses)
    expected_factor -= multivariate_normal(cov=1 + noise).logpdf(responses)
    expected_means = covariance @ np.linalg.solve(covariance + noise, responses)
    np.testing.assert_allclose(means[prior_index], expected_means, atol=1e-9)
    assert log_factors[prior_index] == pytest.approx(expected_factor)


def test_reserved_cell_matches_numerical_integration():
    effects = np.linspace(-20, 20, 40_001)
    prior = np.mean([norm.pdf(effects, scale=scale) for scale in (0.1, 0.3, 1, 3)], axis=0)
    posterior = prior * norm.pdf(1.5, effects, 0.5)
    means, log_factor = smooth_reserved_cells(np.array([1.5]), np.array([4.0]))
    assert means[0] == pytest.approx(np.average(effects, weights=posterior))
    assert np.exp(log_factor) == pytest.approx(posterior.sum() * 0.001 / norm.pdf(1.5, 0, 0.5))
