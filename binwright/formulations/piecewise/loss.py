"""The loss of a piecewise-linear function, and its second-order expansion by segment."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from binwright.base.arrays import Floats, compile_kernel

_MIN_CURVATURE = 1e-12
_MAX_STEP_HALVINGS = 40


class Expansion(NamedTuple):
    """A function that interpolates `values` at `knots` and is constant outside them.

    `moments` has a row for the lower tail, each segment and the upper tail. Its columns are the
    sums of h, h t, h t**2, z and z t, where t runs from 0 to 1 along the segment, h is the second
    derivative of the loss, and z is h times the function minus the first derivative.
    """

    knots: Floats
    values: Floats
    loss: float
    moments: Floats


@dataclass(frozen=True)
class Loss:
    """The logistic loss or half the squared error, up to a constant, on the distinct values."""

    x: Floats  # ascending
    weights: Floats  # fractions of the total weight
    means: Floats  # the event rate or standardized mean at each x
    is_logistic: bool

    def expand_at(self, knots: Floats, values: Floats) -> Expansion:
        loss, moments = _sum_moments(
            self.x, self.weights, self.means, self.is_logistic, knots, values
        )
        return Expansion(knots, values, loss, moments)

    def step_towards(self, current: Expansion, values: Floats) -> Expansion:
        """Expand at `values`, halving the step from `current` while the loss rises."""
        for _ in range(_MAX_STEP_HALVINGS):
            candidate = self.expand_at(current.knots, values)
            if candidate.loss <= current.loss + 1e-13:
                return candidate
            values = (values + current.values) / 2
        return current


@compile_kernel
def _sum_moments(
    x: Floats, weights: Floats, means: Floats, is_logistic: bool, knots: Floats, values: Floats
) -> tuple[float, Floats]:
    moments, loss, row = np.zeros((len(knots) + 1, 5)), 0.0, 0
    for index in range(len(x)):
        while row < len(knots) and x[index] > knots[row]:
            row += 1
        t, value = 0.0, values[max(row - 1, 0)]
        if 0 < row < len(knots):
            t = (x[index] - knots[row - 1]) / (knots[row] - knots[row - 1])
            value += t * (values[row] - value)
        if is_logistic:
            odds = math.exp(-abs(value))
            prediction = (1.0 if value > 0 else odds) / (1 + odds)
            curvature = max(odds / (1 + odds) ** 2, _MIN_CURVATURE)
            log_partition = max(value, 0.0) + math.log1p(odds)
        else:
            prediction, curvature, log_partition = value, 1.0, value * value / 2
        loss += weights[index] * (log_partition - means[index] * value)
        h = weights[index] * curvature
        z = h * value + weights[index] * (means[index] - prediction)
        moments[row, 0] += h
        moments[row, 1] += h * t
        moments[row, 2] += h * t * t
        moments[row, 3] += z
        moments[row, 4] += z * t
    return loss, moments
