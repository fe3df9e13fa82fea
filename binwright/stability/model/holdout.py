"""`TrainHoldoutStability`: drift in the population or in its relationship to the target."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from binwright.base.arrays import Bools, Floats, Ints
from binwright.base.errors import BinwrightError
from binwright.base.validation import Bounds
from binwright.stability.analyser import SeededAnalyser
from binwright.stability.model import agreement, drift
from binwright.stability.model.dataset import ModelDataset
from binwright.stability.model.explain import Explainer
from binwright.stability.model.training import ModelFactory, ModelTrainer
from binwright.stability.subscripts import SubscriptableResult

_SCORE_LIMIT_BY_GRADE = {"A": 0.10, "B": 0.25, "C": 0.40, "D": 0.60}
_MIN_ROW_COUNT = 20


@dataclass(frozen=True, eq=False)
class HoldoutResult(SubscriptableResult):
    """The drift between a model's training rows and a holdout.

    Attributes
    ----------
    drift_score : float
        The larger of the population and the relationship drift, capped at 1.
    drift_grade : str
        "A" below 0.10, "B" below 0.25, "C" below 0.40, "D" below 0.60, otherwise "F".
    drift_metrics : dict of float
        `population`, `relationship`, `rank_correlation`, `topk_overlap` and `direction_flip_rate`.
        Without `y_holdout`, `relationship` and `direction_flip_rate` are NaN.
    n_train, n_holdout : int
        The row counts.
    feature_drift : DataFrame
        The drift of each feature, in descending order.
    """

    drift_score: float
    drift_grade: str
    drift_metrics: dict[str, float]
    n_train: int
    n_holdout: int
    feature_drift: pd.DataFrame = field(repr=False)


@dataclass
class TrainHoldoutStability(SeededAnalyser):
    """Grade the drift between training and holdout rows from a model's SHAP values.

    Parameters
    ----------
    model_factory : callable
        Returns a new, unfitted two-class model on each call.
    n_null : int, default 3
        The number of refits on permuted sets that estimate the drift expected by chance.
    n_explain : int, default 500
        The maximum number of rows to explain from each set.
    top_k : int, default 10
        The number of most important features whose overlap is measured.
    explainer : callable, optional
        `explainer(model, X)` returns a SHAP value for each row and feature.
    random_state : int or None, default 42
        The seed. Results do not depend on the row order or on `n_jobs`.
    n_jobs : int or None, default -1
        The number of threads; -1 uses every core.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> signal, noise = np.random.default_rng(0).normal(size=(2, 400))
    >>> X, y = {"signal": signal, "noise": noise}, signal > 0
    >>> def explain(model, X):
    ...     return (X - X.mean()) * model.coef_[0]
    >>> analyser = TrainHoldoutStability(LogisticRegression, explainer=explain)
    >>> analyser.compare(X, y, X | {"signal": signal + 2}).drift_grade
    'F'
    """

    model_factory: ModelFactory
    n_null: Annotated[int, Bounds(1, 1000)] = 3
    n_explain: Annotated[int, Bounds(_MIN_ROW_COUNT)] = 500
    top_k: Annotated[int, Bounds(1)] = 10
    explainer: Explainer | None = None

    def compare(
        self,
        X_train: Any,
        y_train: Any,
        X_holdout: Any,
        y_holdout: Any = None,
        *,
        event: Any = None,
    ) -> HoldoutResult:
        """Grade the drift from A (none) to F.

        Parameters
        ----------
        X_train, X_holdout : table
            The features of each set, with the same columns and at least 20 rows.
        y_train, y_holdout : array-like
            The targets. Without `y_holdout`, only the population is tested.
        event : optional
            The event label; required unless the labels are 0 and 1.

        Returns
        -------
        HoldoutResult
        """
        trainer = ModelTrainer(self.model_factory, self.explainer)
        if y_train is None:
            raise BinwrightError("y_train is required, but is None")
        train = ModelDataset.from_table(X_train, y_train, event)
        holdout = ModelDataset.from_table(X_holdout, y_holdout, event, list(train.X))
        if min(len(train), len(holdout)) < _MIN_ROW_COUNT:
            raise BinwrightError(
                f"X_train and X_holdout each need at least {_MIN_ROW_COUNT} rows, "
                f"but have {len(train)} and {len(holdout)}"
            )
        combined, rng = train + holdout, np.random.default_rng(self.random_state)
        in_train = np.arange(len(combined)) < len(train)
        shared_rows = (
            None
            if y_holdout is None
            else combined[rng.permutation(len(combined))[: self.n_explain]].X
        )
        population_values, *model_values = self._explain_models(
            trainer, combined, in_train, shared_rows, rng
        )
        compared_values = np.split(population_values, 2)
        population, population_by_feature = drift.measure_population_drift(rng, population_values)
        relationship = math.nan
        relationship_by_feature = np.full_like(population_by_feature, np.nan)
        is_flipped = np.zeros(len(relationship_by_feature), bool)
        if shared_rows is not None:
            compared_values = model_values[:2]
            relationship, relationship_by_feature, is_flipped = drift.measure_relationship_drift(
                shared_rows, np.array(model_values)
            )
        train_importance, holdout_importance = map(agreement.compute_importances, compared_values)
        flip_rate = float(
            agreement.divide_safely(train_importance[is_flipped].sum(), train_importance.sum())
        )
        metrics = {
            "relationship": relationship,
            "population": population,
            "rank_correlation": agreement.compute_rank_correlation(
                train_importance, holdout_importance
            ),
            "topk_overlap": agreement.compute_top_k_overlap(
                train_importance, holdout_importance, self.top_k
            ),
            "direction_flip_rate": flip_rate if model_values else math.nan,
        }
        frame = pd.DataFrame(
            {
                "feature": list(combined.X),
                "drift": np.fmax(relationship_by_feature, population_by_feature),
                "relationship": relationship_by_feature,
                "population": population_by_feature,
                "direction_flipped": is_flipped,
                "train_importance": train_importance,
                "holdout_importance": holdout_importance,
            }
        ).sort_values(["drift", "train_importance"], ascending=False, ignore_index=True)
        score = min(1.0, float(np.fmax(relationship, population)))
        grade = next(
            (grade for grade, limit in _SCORE_LIMIT_BY_GRADE.items() if score < limit), "F"
        )
        return HoldoutResult(score, grade, metrics, len(train), len(holdout), frame)

    def _explain_models(
        self,
        trainer: ModelTrainer,
        combined: ModelDataset,
        in_train: Bools,
        shared_rows: pd.DataFrame | None,
        rng: Generator,
    ) -> list[Floats]:
        """Explain rows of both sets by the training model, then `shared_rows` by each model."""
        size, seed = min(self.n_explain, *np.bincount(in_train)), int(rng.integers(2**31))
        rows_of_each_set = combined[
            np.append(_sample_indices(rng, in_train, size), _sample_indices(rng, ~in_train, size))
        ].X
        jobs = [(in_train, [rows_of_each_set])]
        if shared_rows is not None:
            null_masks = [
                _permute_within_classes(rng.spawn(1)[0], in_train, combined.y)
                for _ in range(self.n_null)
            ]
            other_masks = [
                ~in_train,
                *(mask for null_mask in null_masks for mask in (null_mask, ~null_mask)),
            ]
            jobs = [
                (in_train, [rows_of_each_set, shared_rows]),
                *((mask, [shared_rows]) for mask in other_masks),
            ]

        def run_job(job: tuple[Bools, list[pd.DataFrame]]) -> list[Floats]:
            return trainer.fit_and_explain(combined[job[0]], seed, *job[1])

        return [
            values for job_values in self._map_in_parallel(run_job, jobs) for values in job_values
        ]


def _sample_indices(rng: Generator, mask: Bools, size: int) -> Ints:
    return rng.choice(np.flatnonzero(mask), size, replace=False)


def _permute_within_classes(rng: Generator, mask: Bools, y: Ints) -> Bools:
    shuffled = mask.copy()
    for is_in_class in y == 0, y == 1:
        shuffled[is_in_class] = rng.permutation(mask[is_in_class])
    return shuffled
