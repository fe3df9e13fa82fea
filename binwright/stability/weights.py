"""The six metrics, their two categories and their weights."""

import math
from collections.abc import Mapping
from numbers import Real

import numpy as np

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError, make_unknown_name_error
from binwright.base.validation import check_number

TARGET_AGNOSTIC = "target_agnostic"
TARGET_DEPENDENT = "target_dependent"
METRICS_BY_CATEGORY = {
    TARGET_AGNOSTIC: ("wasserstein", "ks", "js"),
    TARGET_DEPENDENT: ("spearman", "iv", "monotonicity"),
}
DEFAULT_WEIGHTS = {
    "wasserstein": 0.45,
    "ks": 0.30,
    "js": 0.25,
    "spearman": 0.40,
    "iv": 0.30,
    "monotonicity": 0.30,
}


def get_metric_category(name: str) -> str:
    """Return the category of a metric.

    Parameters
    ----------
    name : str
        A key of `DEFAULT_WEIGHTS`.

    Returns
    -------
    {"target_agnostic", "target_dependent"}

    Examples
    --------
    >>> get_metric_category("iv")
    'target_dependent'
    """
    for category, metrics in METRICS_BY_CATEGORY.items():
        if name in metrics:
            return category
    raise make_unknown_name_error("metric", name, DEFAULT_WEIGHTS)


def normalize_metric_weights(overrides: Mapping[str, float] | None) -> dict[str, Floats]:
    """Apply `overrides` to the default weights, and scale each category to sum to 1."""
    if not isinstance(overrides, Mapping | None):
        raise BinwrightError(f"metric_weights must map metrics to weights, not {overrides!r}")
    weights = DEFAULT_WEIGHTS | dict(overrides or {})
    for name, weight in weights.items():
        get_metric_category(name)
        check_number(f"metric_weights[{name!r}]", weight, Real, 0, math.inf)
    normalized: dict[str, Floats] = {}
    for category, metrics in METRICS_BY_CATEGORY.items():
        values = np.array([weights[name] for name in metrics], np.float64)
        if not 0 < values.sum() < math.inf:
            raise BinwrightError(
                f"metric_weights of {', '.join(metrics)} must have a positive finite sum, "
                f"not {values.sum():g}"
            )
        normalized[category] = values / values.sum()
    return normalized
