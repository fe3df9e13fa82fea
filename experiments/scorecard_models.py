"""The models that the accuracy studies compare, each with its default options."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import binwright as bw
from experiments import peer

type Labels = NDArray[np.int64]
# Takes training rows, their target, new rows and the keywords `sample_weight` and `cluster`, and
# returns the event probability of each new row.
type Model = Callable[..., NDArray[np.float64]]

_CALIBRATION_GROUP_COUNT = 10
_peer_binnings: dict[tuple[int, ...], Any] = {}


@dataclass
class PeerCard:
    """optbinning's bins with the empirical WoE for missing values, and a logistic regression."""

    max_features: int | None = None  # keep this many features, by descending IV
    fit_column: Callable[..., Any] = peer.fit_column

    def fit(self, X: pd.DataFrame, y: Labels, weights: Any = None) -> Self:
        self.binnings_ = {name: self.fit_column(X[name], y, weights) for name in X}
        if self.max_features is not None:
            ivs = pd.Series({name: _compute_peer_iv(self.binnings_[name]) for name in X})
            names = ivs.nlargest(self.max_features).index
            self.binnings_ = {name: self.binnings_[name] for name in names}
        self.regression_ = _fit_regression(self._transform(X), y, weights)
        return self

    def predict_proba(self, X: pd.DataFrame) -> Any:
        return self.regression_.predict_proba(self._transform(X))

    def _transform(self, X: pd.DataFrame) -> Any:
        items = self.binnings_.items()
        return np.column_stack(
            [binning.transform(X[name], metric_missing="empirical") for name, binning in items]
        )


def predict_scorecard(X: pd.DataFrame, y: Labels, new_X: pd.DataFrame, **keywords: Any) -> Any:
    return bw.Scorecard().fit(X, y, **keywords).predict_proba(new_X)[:, 1]


def predict_joint_card(X: pd.DataFrame, y: Labels, new_X: pd.DataFrame, **keywords: Any) -> Any:
    return bw.JointScorecard().fit(X, y, **keywords).predict_proba(new_X)[:, 1]


def predict_pipeline(X: pd.DataFrame, y: Labels, new_X: pd.DataFrame, **keywords: Any) -> Any:
    binner = bw.WoEBinner().fit(X, y, **keywords)
    regression = _fit_regression(binner.transform(X), y, keywords.get("sample_weight"))
    return regression.predict_proba(binner.transform(new_X))[:, 1]


def predict_peer(X: pd.DataFrame, y: Labels, new_X: pd.DataFrame, **keywords: Any) -> Any:
    """optbinning has no `cluster`, so only `sample_weight` is used."""
    card = PeerCard(fit_column=_fit_peer_column).fit(X, y, keywords.get("sample_weight"))
    return card.predict_proba(new_X)[:, 1]


MODELS: dict[str, Model] = {
    "Scorecard": predict_scorecard,
    "JointScorecard": predict_joint_card,
    "WoEBinner": predict_pipeline,
    "optbinning": predict_peer,
}


def evaluate_model(
    model: Model, X: pd.DataFrame, y: Labels, new_X: pd.DataFrame, new_y: Labels, **keywords: Any
) -> dict[str, float]:
    """Return the AUC, the log loss and the calibration error of `model` on the new rows."""
    with warnings.catch_warnings(action="ignore"):
        probabilities = model(X, y, new_X, **keywords)
    groups = np.array_split(np.argsort(probabilities, kind="stable"), _CALIBRATION_GROUP_COUNT)
    errors = [abs(probabilities[group].mean() - new_y[group].mean()) for group in groups]
    return {
        "auc": roc_auc_score(new_y, probabilities),
        "log_loss": log_loss(new_y, probabilities),
        "calibration_error": float(np.mean(errors)),
    }


def _fit_regression(woe: Any, y: Labels, weights: Any) -> LogisticRegression:
    weights = None if weights is None else weights / weights.mean()
    return LogisticRegression(solver="newton-cholesky").fit(woe, y, weights)


def _compute_peer_iv(binning: Any) -> float:
    binning.binning_table.build()
    return float(binning.binning_table.iv)


def _fit_peer_column(x: pd.Series, y: Labels, weights: Any) -> Any:
    """Fit one column, or reuse its fit: most nuisances leave the other columns unchanged."""
    inputs = (
        pd.util.hash_pandas_object(x).to_numpy(),
        y,
        np.asarray(() if weights is None else weights),
    )
    key = tuple(hash(values.tobytes()) for values in inputs)
    if key not in _peer_binnings:
        _peer_binnings[key] = peer.fit_column(x, y, weights)
    return _peer_binnings[key]
