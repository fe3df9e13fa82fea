"""The reliability of the mean of a level or a bin, given its effective sample size."""

import math
from collections.abc import Sequence

import numpy as np

from binwright.base.arrays import Bools, Floats
from binwright.core.level_samples import LevelSample
from binwright.core.objectives import compute_relative_entropy
from binwright.core.totals import TargetModel, Totals

# The reliability of a level is the share of the variance of its observed mean that is not
# sampling noise. Below 1/2, the overall mean is a better estimate than the observed one.
MIN_RELIABILITY = 0.5
# The lower limit for a model that corrects its coefficients for the noise in the WoE.
MIN_CORRECTED_RELIABILITY = 0.2

_MAX_UNGROUPED_LEVELS = 6  # the default of `max_bins`
_MAX_NEGLIGIBLE_IV = 0.005  # the expected IV of noise levels; it costs under 0.001 of AUC
# Both significance levels are divided by the number of tests, and by the level count, to which the
# cost of an error is proportional.
_HETEROGENEITY_ALPHA = 0.1
_OUTLIER_ALPHA = 0.01
_OUTLIER_ITERATIONS = 3
# A bin is fully credible with this many observations: in all, and of the rarer class.
_CREDIBLE_SIZE = 100
_CREDIBLE_CLASS_SIZE = 10
# From this size on, a bin also gains credibility from a deviance above the noise level.
_MIN_TESTED_SIZE = 20
_NOISE_DEVIANCE = 6.0


def can_overfit(level_count: int, totals: TargetModel) -> bool:
    """Return whether grouping this many levels by their observed means can fit material noise."""
    noise_iv = (level_count - 1) * totals.noise_variance
    return level_count > _MAX_UNGROUPED_LEVELS and noise_iv > _MAX_NEGLIGIBLE_IV


def find_unreliable_levels(
    tables: Sequence[Floats], totals: TargetModel, min_reliability: float = MIN_RELIABILITY
) -> Bools:
    """Return the mask of the levels that are mostly sampling noise in every response and table.

    Each table holds the (levels, channels) sums of one subset of the rows.
    """
    samples = [sample for table in tables for sample in totals.make_level_samples(table)]
    is_unreliable = np.ones(len(tables[0]), bool)
    for sample in samples:
        has_rows = sample.sizes > 0
        reliabilities, is_heterogeneous = estimate_reliabilities(
            sample[has_rows], totals, len(samples)
        )
        is_unreliable[has_rows] &= reliabilities < (min_reliability if is_heterogeneous else 1)
    return is_unreliable


def estimate_reliabilities(
    sample: LevelSample, totals: TargetModel, test_count: int = 1
) -> tuple[Floats, bool]:
    """Return each level's reliability, and whether the level means differ significantly.

    The variance of the true means is estimated by the method of moments. An outlier has reliability
    1 and is excluded from both results, so that a few strong levels do not validate the others.
    All reliabilities are 1 unless `can_overfit` holds.
    """
    sizes = sample.sizes
    if not can_overfit(len(sizes), totals):
        return np.ones(len(sizes)), True
    is_inlier = ~_find_outliers(sample, _OUTLIER_ALPHA / test_count)
    if not can_overfit(inlier_count := int(is_inlier.sum()), totals):
        return np.ones(len(sizes)), True
    prior_size, p_value = _estimate_prior(sample[is_inlier])
    reliabilities = np.where(is_inlier, sizes / (sizes + prior_size), 1.0)
    return reliabilities, p_value <= _HETEROGENEITY_ALPHA / (inlier_count * test_count)


def compute_credibility(class_counts: Floats, totals: Totals) -> Floats:
    """Return the weight of each bin's own event rate, from 0 to 1.

    `class_counts` holds the weighted non-events and events, in the shape (bins, 2). The weight is
    the product of two factors, which grow linearly to 1: with the bin's size, and with its observed
    or expected count of the rarer class. A rate far beyond chance gets its James-Stein weight
    instead, if that is larger.
    """
    observations: Floats = class_counts / np.array([totals.non_event_unit, totals.event_unit])
    class_sizes = np.array([totals.non_event_observations, totals.event_observations])
    sizes, rare_class = observations.sum(axis=1), class_sizes.argmin()
    expected_sizes = sizes * class_sizes[rare_class] / class_sizes.sum()
    rare_sizes = np.maximum(observations[:, rare_class], expected_sizes)
    by_size = (sizes / _CREDIBLE_SIZE).clip(0, 1) * (rare_sizes / _CREDIBLE_CLASS_SIZE).clip(0, 1)
    expected = np.outer(sizes, class_sizes / class_sizes.sum())
    deviances = 2 * compute_relative_entropy(observations, expected).sum(axis=1)
    by_deviance = 1 - _NOISE_DEVIANCE / deviances.clip(_NOISE_DEVIANCE)
    return np.maximum(by_size, by_deviance * (sizes >= _MIN_TESTED_SIZE))


def shrink_woe(class_counts: Floats, totals: Totals) -> Floats:
    """Return each bin's WoE after mixing its event rate with the overall rate by credibility."""
    units = np.array([totals.non_event_unit, totals.event_unit])
    observations = class_counts / units
    class_sizes = np.array([totals.non_event_observations, totals.event_observations])
    expected = observations.sum(axis=1, keepdims=True) * class_sizes / class_sizes.sum()
    credibility = compute_credibility(class_counts, totals)[:, None]
    shrunk = credibility * observations + (1 - credibility) * expected
    woe = totals.compute_woe(*class_counts.T)
    shrunk_woe = totals.compute_woe(*(shrunk * units).T)
    return np.where((credibility[:, 0] < 1) & (np.abs(shrunk_woe) < np.abs(woe)), shrunk_woe, woe)


def _find_outliers(sample: LevelSample, alpha: float) -> Bools:
    """Return the mask of the levels whose mean differs significantly from that of the inliers."""
    is_outlier = np.zeros(len(sample.sizes), bool)
    threshold = math.log(len(is_outlier) / alpha)
    for _ in range(_OUTLIER_ITERATIONS):
        inliers = sample[~is_outlier]
        if not inliers.compute_moments()[0]:
            break
        is_outlier = sample.compute_divergences(inliers) > threshold
    return is_outlier


def _estimate_prior(sample: LevelSample) -> tuple[float, float]:
    """Return the size of the prior in observations, and the p-value of equal means."""
    sizes, means = sample.sizes, sample.means
    sample_size, degrees = sizes.sum(), len(sizes) - 1
    variance, excess_kurtosis = sample.compute_moments()
    if variance <= 0:
        return math.inf, 1.0
    chi_square = sizes @ (means - sizes @ means / sample_size) ** 2 / variance
    # A rare class or heavy tails increase the variance of the statistic beyond 2 x degrees.
    null_variance = 2 * degrees + max(excess_kurtosis, 0) * (1 / sizes).sum()
    # The Wilson-Hilferty approximation: the cube root of a scaled chi-square is nearly normal.
    root_variance = null_variance / (3 * degrees) ** 2
    z_score = (np.cbrt(chi_square / degrees) - 1 + root_variance) / math.sqrt(root_variance)
    p_value = math.erfc(z_score / math.sqrt(2)) / 2
    if chi_square <= degrees:
        return math.inf, p_value
    pair_count = sample_size - sizes @ sizes / sample_size - degrees
    return max(float(pair_count / (chi_square - degrees)) - 1, 0.0), p_value
