"""Adapters that run optbinning on the same problems as binwright."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from optbinning import (
    BinningProcess,
    ContinuousOptimalBinning,
    MulticlassOptimalBinning,
    OptimalBinning,
    Scorecard,
)
from sklearn.linear_model import LogisticRegression

# Five monotone bins of at least 5%, in each library's parameter names.
BINWRIGHT_OPTIONS = {"max_bins": 5, "min_share": 0.05, "min_level_rows": 10, "trend": "monotone"}
OPTBINNING_OPTIONS = {"max_n_bins": 5, "min_bin_size": 0.05, "monotonic_trend": "auto_asc_desc"}


def is_text(column: Any) -> bool:
    if isinstance(column, list):
        return isinstance(column[0], str)
    return not pd.api.types.is_numeric_dtype(column)


def infer_kind(column: Any) -> str:
    """Return the kind that optbinning is told, which reads no numbers or dates from text."""
    return "categorical" if is_text(column) else "numerical"


def fit_column(x: Any, y: Any, weights: Any = None, **options: Any) -> OptimalBinning:
    with warnings.catch_warnings(action="ignore"):
        return OptimalBinning(dtype=infer_kind(x), **options).fit(x, y, sample_weight=weights)


def fit_nonbinary(x: Any, y: Any, target_type: str, trend: str | None) -> Any:
    """Fit optbinning with at most 6 bins of at least 5%, the size of its default prebins."""
    # `MulticlassOptimalBinning` fails if it is given `min_bin_size`.
    model_type = (
        ContinuousOptimalBinning if target_type == "continuous" else MulticlassOptimalBinning
    )
    with warnings.catch_warnings(action="ignore"):
        return model_type(max_n_bins=6, monotonic_trend=trend).fit(x, y)


def make_process(X: pd.DataFrame, **options: Any) -> BinningProcess:
    """An unfitted `BinningProcess` with these options for every column."""
    return BinningProcess(
        list(X),
        categorical_variables=[name for name in X if is_text(X[name])],
        binning_fit_params=dict.fromkeys(X, options) if options else None,
    )


def make_scorecard(X: pd.DataFrame, **options: Any) -> Scorecard:
    """An unfitted `Scorecard` on binwright's default scale, with these options for every column."""
    scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    return Scorecard(make_process(X, **options), LogisticRegression(), "pdo_odds", scale)


def get_bin_options(fitted: OptimalBinning) -> dict[str, Any]:
    """Return the fitted bins as options of `bw.fit`, so one evaluator scores both libraries."""
    if fitted.dtype == "numerical":
        return {"cuts": fitted.splits, "closed": "left"}
    groups = [np.asarray(group).tolist() for group in fitted.splits]
    return {"kind": "categorical", "groups": groups}
