"""`bw.Scorecard`: logistic regression on WoE, as a scikit-learn classifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats
from binwright.estimators.base_scorecard import BaseScorecard
from binwright.scoring.building import CardOptions, build_card
from binwright.scoring.card import Card


@dataclass(kw_only=True, eq=False, repr=False)
class Scorecard(CardOptions, BaseScorecard):
    """Binning, feature selection and logistic regression on WoE, scaled to points.

    A higher score means a lower event probability. The constructor also takes every option of
    `bw.fit`, and applies it to all columns.

    Parameters
    ----------
    base_points : float, default 600
        The score of a row whose odds equal `odds`.
    odds : float, default 50
        The number of non-events for each event at `base_points`.
    pdo : float, default 20
        The number of points that doubles the odds.
    whole_points : bool, default False
        Round the points of each bin. Scores, probabilities and SQL use the rounded points.
    penalty : float, default 0
        The strength of a ridge penalty, which adds `penalty` / 2 x the sum of the squared slopes to
        the summed log loss. For that sum, the weights are rescaled so that they add up to the
        effective sample size, which is the row count without weights.
    max_vif : float or None, default 10
        Drop features until no variance inflation factor exceeds this value.
    drop_wrong_signs : bool, default True
        Drop features until no coefficient is negative.
    alpha_to_remove : float or None, default 0.3
        Drop features until no coefficient has a larger p-value. It does not apply with a
        `penalty` or with `alpha=None`.
    min_iv : float or None, default 0.02
        The minimum IV of a feature.
    alpha : float or None, default 0.05
        The maximum p-value of a feature's IV, as in `bw.screen`.
    max_correlation : float or None, default 0.9
        The maximum correlation of a feature's WoE with that of a feature of higher IV.
    keep : sequence of str, default ()
        The features that are selected regardless of the criteria.
    overrides : mapping, optional
        For single columns, a `Binning` to reuse or options that replace the shared ones.
    n_jobs : int, optional
        The number of threads. By default, large tables use every core.

    Attributes
    ----------
    card_ : Card
        The complete fitted model, from which the other fitted attributes are derived.
    classes_ : ndarray
        The two class labels in sorted order, or 0 and 1 if a class has several labels.

    Examples
    --------
    >>> import binwright as bw
    >>> X = {"grade": ["a"] * 100 + ["b"] * 100}
    >>> y = [0] * 75 + [1] * 25 + [0] * 55 + [1] * 45
    >>> card = bw.Scorecard(whole_points=True).fit(X, y)
    >>> card.points({"grade": ["a", "b"]})
    array([519., 493.])
    """

    @property
    def coefficients_(self) -> pd.DataFrame:
        """The coefficient, std_error, p_value, vif and iv of the intercept and each feature."""
        return self._card.coefficients

    @property
    def coef_(self) -> Floats:
        """The slopes of `decision_function` on each column's WoE, of shape (1, `n_features_in_`).

        The slope of a dropped column is 0.
        """
        slopes = {
            term.name: self._class_sign * term.estimate.coefficient
            for term in self._card.features
            if term.estimate
        }
        return np.array([[slopes.get(name, 0.0) for name in self._card.columns]])

    @property
    def intercept_(self) -> Floats:
        """The intercept of `decision_function`, of shape (1,)."""
        return np.array([self._class_sign * self._card.intercept.coefficient])

    def _build_card(self, columns: Mapping[str, Any], y: Any, **arguments: Any) -> Card:
        return build_card(columns, y, **arguments)
