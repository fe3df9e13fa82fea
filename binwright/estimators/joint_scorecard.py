"""`bw.JointScorecard`: bins and points fitted together, as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats
from binwright.console.progress import show_progress
from binwright.estimators.base_scorecard import BaseScorecard
from binwright.estimators.feature_path import FeaturePath, cross_validate_feature_counts
from binwright.estimators.inputs import read_training_columns
from binwright.scoring.card import Card
from binwright.scoring.joint.building import JointOptions, build_joint_card
from binwright.scoring.records import InteractionTerm


@dataclass(kw_only=True, eq=False, repr=False)
class JointScorecard(JointOptions, BaseScorecard):
    """A points table whose bins and points are chosen together, for the likelihood of the card.

    A higher score means a lower event probability. The constructor also takes the options of
    `bw.fit` except `objective`, and `base_points`, `odds`, `pdo`, `whole_points`, `overrides` and
    `n_jobs` as in `Scorecard`. A `trend` holds on the points. With `min_share="auto"`, a bin holds
    at least 2% of the rows, or else its effect is clearly different from neutral.

    Parameters
    ----------
    max_features : int, optional
        The largest number of features, which are chosen together.
    interactions : int, default 0
        The largest number of terms over two features. Only significant pairs are added.
    keep : list of str, optional
        Columns that stay in the card whatever they add.
    point_constraints : list, optional
        `PinnedPoints`, `MaxPointRange` and `NoBetterThan` objects. The other points adjust.

    Attributes
    ----------
    card_ : Card
        The complete fitted model, from which the other fitted attributes are derived.
    classes_ : ndarray
        The two class labels in sorted order, or 0 and 1 if a class has several labels.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(4000)
    >>> X, y = loans[["bureau_score", "utilization", "noise"]], loans["outcome"] == "Default"
    >>> card = bw.JointScorecard().fit(X, y)
    >>> list(card.binnings_), list(card.dropped_)
    (['bureau_score', 'utilization'], ['noise'])
    """

    @property
    def contributions_(self) -> pd.DataFrame:
        """For each term, the log likelihood that the card loses without it, and its point range."""
        return self._card.contributions

    @property
    def feature_importances_(self) -> Floats:
        """The contribution of each input column, plus those of its interactions; 0 if dropped."""
        importances = dict.fromkeys(self._card.columns, 0.0)
        for term in self._card.terms:
            names = term.binning.layout.names if isinstance(term, InteractionTerm) else [term.name]
            for name in names:
                importances[name] += term.contribution or 0.0
        return np.array([*importances.values()])

    def compute_feature_path(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        feature_counts: Iterable[int] | None = None,
        cv: Any = 4,
        cluster: Any = None,
    ) -> FeaturePath:
        """Cross-validate the card at each value of `max_features`. The estimator is not changed.

        Parameters
        ----------
        X, y, sample_weight, cluster
            As in `fit`. The rows of a cluster stay in one fold.
        feature_counts : list of int, optional
            By default 1 to 10, and then larger steps up to the size of the unrestricted card.
        cv : int or scikit-learn splitter, default 4
            The folds.

        Returns
        -------
        FeaturePath
        """
        columns = read_training_columns(self, X, y)
        options = self.get_params(deep=False)
        with show_progress("Computing the feature path"):
            return cross_validate_feature_counts(
                columns, y, sample_weight, cluster, feature_counts, cv, options
            )

    def _build_card(self, columns: Mapping[str, Any], y: Any, **arguments: Any) -> Card:
        return build_joint_card(columns, y, **arguments)
