"""Generators of seven types of synthetic instability."""

from enum import StrEnum, auto

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats, Ints

_PREDICTOR_COUNT = 3
_INTERCEPT = -1.5
_MINORITY_SHARE = 0.2


class InstabilityType(StrEnum):
    """The instability that `SyntheticValidation.generate_test_data` injects.

    The first four members move a fifth of the rows into detached tails that carry the signal. The
    last three change the feature between periods.

    Examples
    --------
    >>> InstabilityType("period_shift") is InstabilityType.PERIOD_SHIFT
    True
    """

    # A detached fifth of the rows carries the signal.
    HETEROSCEDASTIC = auto()
    DISTRIBUTION_SHIFT = auto()
    INTERACTION = auto()
    MISSING_NOT_AT_RANDOM = auto()
    # The feature changes between periods.
    PERIOD_SHIFT = auto()
    SLOPE_REVERSAL = auto()
    GRADUAL_FADE = auto()


_MINORITY_SCALES = {
    InstabilityType.HETEROSCEDASTIC: 3,
    InstabilityType.DISTRIBUTION_SHIFT: 4,
    InstabilityType.INTERACTION: 3,
    InstabilityType.MISSING_NOT_AT_RANDOM: 1,
}


def inject_instability(
    rng: Generator,
    X: Floats,
    column_indices: Ints,
    kind: InstabilityType,
    period_count: int,
    shift: float,
) -> tuple[Ints, Ints | None]:
    """Corrupt the `column_indices` of `X` in place; return the target and the periods, if any."""
    period = np.arange(len(X)) * period_count // len(X)
    is_late = (period >= period_count / 2)[:, None]
    slopes = np.zeros_like(X)
    slopes[:, :_PREDICTOR_COUNT] = 1
    if kind is InstabilityType.SLOPE_REVERSAL:
        slopes[:, column_indices] = np.where(is_late, -1, 1)
    if kind is InstabilityType.GRADUAL_FADE:
        slopes[:, column_indices] = 1 - period[:, None] / (period_count - 1)
    y = (rng.logistic(size=len(X)) < _INTERCEPT + (X * slopes).sum(axis=1)).astype(np.int64)
    if kind is InstabilityType.PERIOD_SHIFT:
        X[:, column_indices] += shift * is_late
    if kind not in _MINORITY_SCALES:
        return y, period
    interacting_columns = np.abs(X[:, (column_indices + 1) % X.shape[1]])
    for column_index, interacting_values in zip(column_indices, interacting_columns.T, strict=True):
        _detach_minority(rng, X[:, column_index], y, kind, interacting_values)
    return y, None


def _detach_minority(
    rng: Generator, x: Floats, y: Ints, kind: InstabilityType, interacting_values: Floats
) -> None:
    row_indices = rng.choice(len(x), round(_MINORITY_SHARE * len(x)), replace=False)
    values = (2 * y[row_indices] - 1) * rng.uniform(4, 8, len(row_indices)) * _MINORITY_SCALES[kind]
    if kind is InstabilityType.INTERACTION:
        values *= 0.5 + interacting_values[row_indices] / interacting_values.max()
    if kind is InstabilityType.MISSING_NOT_AT_RANDOM:
        x[rng.random(len(x)) < np.where(y, 0.3, 0.1)] = np.nan
    x[row_indices] = values
