"""SHAP values of a fitted model: from the user's explainer, from LightGBM, or from shap."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats, Ints
from binwright.base.errors import BinwrightError

type Explainer = Callable[[Any, pd.DataFrame], Any]

_BACKGROUND_ROW_COUNT = 20
_FEATURE_ORDER_COUNT = 2
# shap's permutation explainer uses NumPy's global random state.
_GLOBAL_RANDOM_STATE_LOCK = threading.Lock()


def compute_shap_values(model: Any, X: pd.DataFrame, explainer: Explainer | None) -> Floats:
    """Return the event-class SHAP value of each row and feature."""
    if explainer is not None:
        values = explainer(model, X)
    elif any(base.__module__.startswith("lightgbm.") for base in type(model).__mro__):
        values = np.asarray(model.predict(X, pred_contrib=True))[:, :-1]
    else:
        values = _explain_with_shap(model, X)
    values = np.asarray(getattr(values, "values", values), np.float64)
    if values.shape == (*X.shape, 2):
        values = values[..., 1]
    if values.shape != X.shape or not np.isfinite(values).all():
        non_finite_count = np.count_nonzero(~np.isfinite(values))
        raise BinwrightError(
            f"explainer must return a finite value for each row and feature, shape {X.shape}; "
            f"got shape {values.shape} with {non_finite_count} non-finite values"
        )
    return values


def _explain_with_shap(model: Any, X: pd.DataFrame) -> Any:
    try:
        import shap
    except ImportError as error:
        raise ImportError(
            f"explaining a {type(model).__name__} needs shap: "
            "run `pip install shap`, or pass explainer="
        ) from error
    # HistGradientBoosting moves its categorical columns to the front and splits on sets of levels.
    # TreeExplainer supports neither, and would attribute values to the wrong features.
    has_categoricals = getattr(model, "is_categorical_", None) is not None
    if not has_categoricals and shap.TreeExplainer.supports_model_with_masker(model, None):
        return shap.TreeExplainer(model).shap_values(X, check_additivity=False)
    # A scorecard has coefficients, but is linear in the WoE of its bins and not in `X`.
    if hasattr(model, "coef_") and hasattr(model, "intercept_") and not hasattr(model, "card_"):
        background = shap.maskers.Independent(X, max_samples=len(X))
        return shap.LinearExplainer(model, background).shap_values(X)
    return _explain_by_permutation(shap, model, X)


def _explain_by_permutation(shap: Any, model: Any, X: pd.DataFrame) -> Any:
    """Explain any model, such as a pipeline. shap mixes row indices, which preserves dtypes."""

    def predict(row_indices: Ints) -> Floats:
        indices_by_column = zip(X, row_indices.astype(np.intp).T, strict=True)
        mixed = pd.DataFrame(
            {name: X[name].array.take(indices) for name, indices in indices_by_column}
        )
        if hasattr(model, "predict_proba"):
            return model.predict_proba(mixed)[:, 1]
        return getattr(model, "decision_function", model.predict)(mixed)

    row_indices = np.repeat(np.arange(len(X), dtype=np.float64)[:, None], X.shape[1], axis=1)
    background = row_indices[np.linspace(0, len(X) - 1, _BACKGROUND_ROW_COUNT).astype(np.intp)]
    with _GLOBAL_RANDOM_STATE_LOCK:
        state = np.random.get_state()  # noqa: NPY002
        try:
            explainer = shap.PermutationExplainer(predict, background, seed=0)
            return explainer(
                row_indices, max_evals=_FEATURE_ORDER_COUNT * (2 * X.shape[1] + 1), silent=True
            )
        finally:
            np.random.set_state(state)  # noqa: NPY002
