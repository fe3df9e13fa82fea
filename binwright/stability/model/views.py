"""Compare each feature's marginal stability with its stability within a model."""

from typing import Any

import numpy as np
import pandas as pd

from binwright.base.errors import BinwrightError
from binwright.stability.model.refits import METRIC_GUIDELINES, SHAPResult
from binwright.stability.panel import PanelResult
from binwright.stability.results import check_result_type


def compare_views(panel: PanelResult[Any], shap_result: SHAPResult) -> pd.DataFrame:
    """Join the marginal and the model-based stability of each feature.

    Parameters
    ----------
    panel : PanelResult
        A result of `fit_panel`.
    shap_result : SHAPResult
        A result of `SHAPStability.fit`.

    Returns
    -------
    DataFrame
        One row per common feature, in descending order of importance. `label` is "agree", or names
        the only view that finds the feature unstable: "marginal only" or "model only".

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> signal, noise = np.random.default_rng(0).normal(size=(2, 400))
    >>> X, y = {"signal": signal, "noise": noise}, signal > 0
    >>> def explain(model, X):
    ...     return (X - X.mean()) * model.coef_[0]
    >>> from binwright.stability import PermutationBaseline, SHAPStability
    >>> refits = SHAPStability(LogisticRegression, 2, explainer=explain).fit(X, y, n_resamples=2)
    >>> compare_views(PermutationBaseline().fit_panel(X), refits)["feature"].tolist()
    ['signal', 'noise']
    """
    check_result_type(panel, PanelResult, "fit_panel")
    check_result_type(shap_result, SHAPResult, "SHAPStability.fit")
    marginal = panel.summary[["feature", "complexity_score", "band", "significant"]]
    joined = shap_result.summary.merge(marginal, on="feature")
    if joined.empty:
        raise BinwrightError(
            "panel and shap_result have no feature in common; fit both on the same columns"
        )
    checks = [
        METRIC_GUIDELINES[name].is_met(joined[name])
        for name in ("magnitude_cv", "direction_consistency")
    ]
    marginal_unstable, model_unstable = joined.pop("significant"), ~(checks[0] & checks[1])
    label = np.select(
        [marginal_unstable == model_unstable, marginal_unstable],
        ["agree", "marginal only"],
        "model only",
    )
    return joined.assign(
        marginal_unstable=marginal_unstable, model_unstable=model_unstable, label=label
    )
