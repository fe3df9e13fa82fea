"""Limit a piecewise-linear function to a range of values, by moving its knots."""

import numpy as np

from binwright.base.arrays import Floats

_TOLERANCE = 1e-6  # a smaller excess is solver error, which needs no knot


def clip_function(knots: Floats, values: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """Return the knots and values of min(max(f, `low`), `high`), where f interpolates `values`."""
    is_outside = (values < low - _TOLERANCE) | (values > high + _TOLERANCE)
    values = np.where(is_outside, values, values.clip(low, high))
    if not is_outside.any():
        return knots, values
    points = dict(zip(knots[~is_outside].tolist(), values[~is_outside].tolist(), strict=True))
    for limit in low, high:
        for index in np.flatnonzero((values[:-1] - limit) * (values[1:] - limit) < 0):
            # Measure from the nearer knot, since the other may be many magnitudes away.
            near, far = sorted((index, index + 1), key=lambda end: abs(values[end] - limit))
            fraction = (limit - values[near]) / (values[far] - values[near])
            points[knots[near] + fraction * (knots[far] - knots[near])] = limit
    clipped_knots, clipped_values = np.array(sorted(points.items())).T.copy()
    return clipped_knots, clipped_values
