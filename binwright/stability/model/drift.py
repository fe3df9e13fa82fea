"""Population and relationship drift from SHAP values, net of the drift expected by chance."""

import math

import numpy as np
import pandas as pd
from numpy.random import Generator

from binwright.base.arrays import Bools, Floats, Ints
from binwright.inputs.columns import read_column
from binwright.inputs.levels import LevelColumn
from binwright.stability.model.agreement import (
    compute_correlations,
    compute_wasserstein,
    divide_safely,
)

_PERMUTATION_COUNT = 20
_QUANTILE_COUNT = 10
# Mixing two sets with opposite effects cancels them, so that a null pair's own norm is only noise.
_MIN_RELATIVE_NULL_NORM = 1 / 3  # relative to the norm of the observed pair


def measure_population_drift(rng: Generator, values: Floats) -> tuple[float, Floats]:
    """Return the overall and the per-feature drift of one model's SHAP `values`.

    The first half of `values` explains training rows, and the second half holdout rows.
    """

    def compute_squared_distances(rows: Floats) -> Floats:
        return compute_wasserstein(*np.split(rows, 2)) ** 2

    null_mean = np.mean(
        [compute_squared_distances(rng.permutation(values)) for _ in range(_PERMUTATION_COUNT)],
        axis=0,
    )
    return _convert_excess_to_drift(
        divide_safely(compute_squared_distances(values) - 3 * null_mean, values.var(axis=0).sum())
    )


def measure_relationship_drift(X: pd.DataFrame, values: Floats) -> tuple[float, Floats, Bools]:
    """Return the overall drift, the per-feature drift, and a mask of reversed effects.

    `values` explains `X` with pairs of models: the training and the holdout model, followed by the
    pairs fitted after permuting the rows between the two sets.
    """
    effects = np.stack(
        [_compute_main_effect(X[name], values[..., index]) for index, name in enumerate(X)], -1
    )
    first, second = effects[::2], effects[1::2]
    norms = np.linalg.norm(first, axis=(1, 2)) + np.linalg.norm(second, axis=(1, 2))
    norms = np.maximum(norms, _MIN_RELATIVE_NULL_NORM * norms[0])
    squared_distances = divide_safely(((first - second) ** 2).sum(axis=1), norms[:, None] ** 2)
    observed, null_mean = squared_distances[0], squared_distances[1:].mean(axis=0)
    is_flipped = (compute_correlations(first[0], second[0]) < -0.5) & (observed > 4 * null_mean)
    return *_convert_excess_to_drift(observed - 2 * null_mean), is_flipped


def _convert_excess_to_drift(excess: Floats) -> tuple[float, Floats]:
    return math.sqrt(max(0, float(excess.sum()))), np.sqrt(np.maximum(excess, 0))


def _compute_main_effect(column: pd.Series, values: Floats) -> Floats:
    """Average each model's `values` within the deciles or levels of `column`, and centre them."""
    means = pd.DataFrame(values.T).groupby(_assign_groups(column)).transform("mean").to_numpy().T
    return means - means.mean(axis=1, keepdims=True)


def _assign_groups(column: pd.Series) -> Ints:
    parsed = read_column(column, str(column.name))
    if isinstance(parsed, LevelColumn):
        return parsed.codes
    numbers = pd.Series(parsed)
    if numbers.nunique() <= _QUANTILE_COUNT:
        return pd.factorize(numbers)[0]
    return (
        (_QUANTILE_COUNT * (numbers.rank() - 0.5) // numbers.count()).fillna(-1).to_numpy(np.int64)
    )
