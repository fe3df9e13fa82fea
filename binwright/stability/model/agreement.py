"""Measures of agreement between sets of SHAP values or feature importances."""

from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats


def compute_importances(values: Floats) -> Floats:
    """Return the mean absolute SHAP value of each feature; axis -2 indexes the rows."""
    return np.abs(values).mean(axis=-2)


def compute_kendalls_w(scores: Floats) -> float:
    """Return the tie-corrected concordance, from 0 to 1, of the rankings in the rows."""
    if scores.shape[1] == 1:
        return 1.0
    ranks = pd.DataFrame(scores).rank(axis=1).to_numpy()
    rank_variance = ranks.var(axis=1).mean()
    return float(ranks.mean(axis=0).var() / rank_variance) if rank_variance else 0.0


def compute_rank_correlation(first: Floats, second: Floats) -> float:
    ranks = pd.DataFrame([first, second]).rank(axis=1).to_numpy()
    return float(compute_correlations(ranks[0][:, None], ranks[1][:, None])[0])


def compute_correlations(first: Floats, second: Floats) -> Floats:
    """Return the Pearson correlation of each column; NaN if either column is constant."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    scale = np.sqrt((first**2).sum(axis=0) * (second**2).sum(axis=0))
    return divide_safely((first * second).sum(axis=0), scale, np.nan)


def compute_top_k_overlap(first: Floats, second: Floats, top_k: int) -> float:
    """Return the Jaccard index of the `top_k` features of two importance vectors.

    `top_k` is capped at half of the features, because any two complete lists are equal.
    """
    size = max(1, min(top_k, len(first) // 2))
    first_top, second_top = (
        set(np.argsort(-values, kind="stable")[:size]) for values in (first, second)
    )
    return len(first_top & second_top) / len(first_top | second_top)


def compute_wasserstein(first: Floats, second: Floats) -> Floats:
    """Return each feature's Wasserstein distance between two samples of equal size."""
    return compute_importances(np.sort(first, axis=-2) - np.sort(second, axis=-2))


def divide_safely(numerator: Any, denominator: Any, default: float = 0.0) -> Floats:
    """Divide elementwise, with `default` where the denominator is 0."""
    return np.divide(
        numerator, denominator, out=np.full(np.shape(numerator), default), where=denominator != 0
    )
