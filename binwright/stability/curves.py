"""Learning curves: a mean deviation against the sample size, as k / v^alpha + floor."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.stability.subscripts import SubscriptableResult

_MIN_POOL_COUNT = 4
_MIN_SIZE_RATIO = 4


@dataclass(frozen=True, eq=False)
class LearningCurve(SubscriptableResult):
    """A mean deviation fitted against the effective sample size v as k / v^alpha + floor.

    Attributes
    ----------
    k, alpha, floor : float
        The fitted parameters; NaN with fewer than four pools.
    r2 : float
        The weighted R-squared of the fit.
    anomalous : bool
        Whether the fit is too poor, or the pools too similar in size, for extrapolation.
    extrapolations : dict
        The fitted deviation at each sample size in `extrapolate_to`.
    pool_sizes, effective_sizes : ndarray
        The row count and v of each pool.
    means, stds : ndarray
        The mean and standard deviation of the deviations at each pool size.
    """

    k: float
    alpha: float
    floor: float
    r2: float
    anomalous: bool
    extrapolations: dict[int, float]
    pool_sizes: Ints = field(repr=False)
    effective_sizes: Floats = field(repr=False)  # v of each pool
    means: Floats = field(repr=False)
    stds: Floats = field(repr=False)

    def at(self, rows: Floats | float) -> Floats:
        """Return the fitted deviation at the effective sample sizes `rows`."""
        return self.k / np.power(rows, self.alpha) + self.floor


@dataclass(frozen=True)
class PoolSchedule:
    """Pools of `sizes` rows out of `row_count`, each resampled to `resample_frac` of its size."""

    sizes: Ints
    row_count: int
    resample_frac: float = 0.8

    @property
    def draw_sizes(self) -> Ints:
        return np.maximum(np.rint(self.resample_frac * self.sizes), 1).astype(np.int64)

    @property
    def effective_sizes(self) -> Floats:
        """The size of a single sample with the same variance around the full sample."""
        return 1 / (1 / self.draw_sizes + 1 / self.sizes - 1 / self.row_count)


@dataclass(frozen=True)
class CurveFitter:
    alphas: tuple[float, ...] = (0.5,)  # candidate exponents; the best fit is selected
    r2_threshold: float = 0.70
    extrapolate_to: Iterable[int] = (500, 1000)

    def fit(self, pools: PoolSchedule, means: Floats, stds: Floats) -> LearningCurve:
        sizes, effective_sizes = pools.sizes, pools.effective_sizes
        k = alpha = floor = r2 = math.nan
        if len(sizes) >= _MIN_POOL_COUNT:
            k, alpha, floor, r2 = _fit_least_squares(effective_sizes, means, np.array(self.alphas))
        is_reliable = r2 >= self.r2_threshold and k > 0 and sizes[-1] >= _MIN_SIZE_RATIO * sizes[0]
        extrapolations = {size: k / size**alpha + floor for size in self.extrapolate_to}
        return LearningCurve(
            k,
            alpha,
            floor,
            r2,
            not is_reliable,
            extrapolations,
            sizes,
            effective_sizes,
            means,
            stds,
        )


def compute_pool_sizes(
    row_count: int, min_size: int, linear_threshold: int, point_count: int
) -> Ints:
    """Return sizes spaced linearly up to `linear_threshold`, and geometrically above it."""
    if row_count <= linear_threshold:
        sizes = np.linspace(min_size, row_count, point_count)
    elif linear_threshold <= min_size:
        sizes = np.geomspace(min_size, row_count, point_count)
    else:
        linear_count = point_count // 2
        geometric = np.geomspace(linear_threshold, row_count, point_count - linear_count + 1)
        sizes = np.append(np.linspace(min_size, linear_threshold, linear_count), geometric[1:])
    return np.unique(np.rint(sizes).astype(np.int64))


def _fit_least_squares(sizes: Floats, means: Floats, alphas: Floats) -> tuple[float, ...]:
    """Return k >= 0, alpha, floor and r2 in closed form.

    The weights are proportional to `sizes`, because the variance of a mean is proportional to 1/v.
    """
    weights = sizes / sizes.sum()
    terms = sizes ** -alphas[:, None]
    mean_terms, mean = terms @ weights, means @ weights
    centred_terms, variance = terms - mean_terms[:, None], (means - mean) ** 2 @ weights
    if variance < 1e-24:  # constant up to rounding error
        return 0.0, float(alphas[0]), float(mean), 0.0
    covariances = np.maximum(centred_terms @ (weights * (means - mean)), 0)
    slopes = covariances / (centred_terms**2 @ weights)
    best_index = (slopes * covariances).argmax()
    k = slopes[best_index]
    parameters = (
        k,
        alphas[best_index],
        mean - k * mean_terms[best_index],
        k * covariances[best_index] / variance,
    )
    return tuple(map(float, parameters))
