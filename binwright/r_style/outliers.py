"""Outlier methods. Each returns clipping limits for at least three sorted, finite values."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from binwright.base.arrays import Floats

type Limits = tuple[float, float]

_SIZE_BATCH_LENGTH = 512


def compute_iqr_limits(values: Floats, k: float) -> Limits:
    """Return Tukey's fences: `k` interquartile ranges beyond the quartiles."""
    lower, upper = np.quantile(values, [0.25, 0.75]).tolist()
    return lower - k * (upper - lower), upper + k * (upper - lower)


def compute_zscore_limits(values: Floats, threshold: float) -> Limits:
    mean, radius = float(values.mean()), threshold * float(values.std(ddof=1))
    return mean - radius, mean + radius


def compute_grubbs_limits(values: Floats, alpha: float) -> Limits:
    """Return the extremes that remain when the iterated two-sided Grubbs test stops rejecting."""
    middle = len(values) // 2
    offsets = values - values[middle]
    sums, squares = _accumulate_outward(middle, offsets), _accumulate_outward(middle, offsets**2)
    start, end = 0, len(values)
    for critical_value in _generate_critical_values(len(values), alpha):
        size = end - start
        mean = (sums[end] - sums[start]) / size
        variance = (squares[end] - squares[start] - size * mean**2) / (size - 1)
        below, above = mean - offsets[start], offsets[end - 1] - mean
        if not (variance > 0 and max(below, above) > critical_value * math.sqrt(variance)):
            break
        start, end = (start + 1, end) if below > above else (start, end - 1)
    return float(values[start]), float(values[end - 1])


def _accumulate_outward(middle: int, terms: Floats) -> Floats:
    """Accumulate outward from `middle`, so that rejected extremes cause no cancellation error."""
    before = terms[:middle][::-1].cumsum()[::-1]
    return np.concatenate([-before, [0.0], terms[middle:].cumsum()])


def _generate_critical_values(size: int, alpha: float) -> Iterator[float]:
    """Yield the critical values of the Grubbs statistic for sample sizes from `size` down to 3."""
    from scipy.special import stdtrit

    for batch_start in range(size, 2, -_SIZE_BATCH_LENGTH):
        n = np.arange(batch_start, max(batch_start - _SIZE_BATCH_LENGTH, 2), -1.0)
        t = stdtrit(n - 2, alpha / (2 * n))
        yield from ((n - 1) / np.sqrt(n * (1 + (n - 2) / t**2))).tolist()


OUTLIER_METHODS: dict[str, Callable[[Floats, float], Limits]] = {
    "iqr": compute_iqr_limits,
    "zscore": compute_zscore_limits,
    "grubbs": compute_grubbs_limits,
}
