"""`SHAPStability`: the variation of a model's SHAP values over refits."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from binwright.base.arrays import Floats, Ints
from binwright.base.errors import BinwrightError
from binwright.base.validation import Bounds, check_number
from binwright.console.progress import show_progress
from binwright.stability.analyser import SeededAnalyser
from binwright.stability.curves import CurveFitter, LearningCurve, PoolSchedule, compute_pool_sizes
from binwright.stability.model import agreement
from binwright.stability.model.dataset import ModelDataset
from binwright.stability.model.explain import Explainer
from binwright.stability.model.training import ModelFactory, ModelTrainer
from binwright.stability.subscripts import SubscriptableResult

_MAX_EXPLAINED_ROWS = 500
_EXPLAINED_SHARE = 0.2
_MAX_DRAW_ATTEMPTS = 100


class MetricGuideline(NamedTuple):
    weight: float
    limit: float
    higher_is_better: bool

    def is_met(self, value: Any) -> Any:
        return value > self.limit if self.higher_is_better else value < self.limit


METRIC_GUIDELINES = {
    "rank_stability": MetricGuideline(0.30, 0.9, True),
    "direction_consistency": MetricGuideline(0.30, 0.95, True),
    "wasserstein": MetricGuideline(0.15, 0.02, False),
    "magnitude_cv": MetricGuideline(0.15, 0.10, False),
    "topk_overlap": MetricGuideline(0.10, 0.7, True),
}


@dataclass(frozen=True, eq=False)
class SHAPResult(SubscriptableResult):
    """The agreement of refitted models with the reference model.

    Attributes
    ----------
    complexity_score : float
        The weighted floor of the learning curves.
    metrics : dict of float
        The five agreement metrics at the largest pool size.
    learning_curves : dict of LearningCurve
        The curve of each metric, or of 1 minus the metric if higher is better.
    summary : DataFrame
        The importance, `magnitude_cv` and `direction_consistency` of each feature at the largest
        pool size.
    """

    complexity_score: float
    metrics: dict[str, float]
    learning_curves: dict[str, LearningCurve] = field(repr=False)
    summary: pd.DataFrame = field(repr=False)


@dataclass
class SHAPStability(SeededAnalyser):
    """Measure how much a model's SHAP values change when it is refitted on resampled rows.

    Parameters
    ----------
    model_factory : callable
        Returns a new, unfitted two-class model on each call.
    n_points : int, default 8
        The number of pool sizes.
    min_pool : int, default 200
        The smallest pool size.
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
    >>> analyser = SHAPStability(LogisticRegression, n_points=2, explainer=explain)
    >>> analyser.fit(X, y, n_resamples=2).summary["feature"].tolist()
    ['signal', 'noise']
    """

    model_factory: ModelFactory
    n_points: Annotated[int, Bounds(2, 200)] = 8
    min_pool: Annotated[int, Bounds(10)] = 200
    top_k: Annotated[int, Bounds(1)] = 10
    explainer: Explainer | None = None

    def fit(
        self, X: Any, y: Any, pool_sizes: Any = None, n_resamples: int = 10, *, event: Any = None
    ) -> SHAPResult:
        """Refit the model at each pool size, and explain the same held-out rows each time.

        Parameters
        ----------
        X : table
            The features.
        y : array-like
            The target, with two classes.
        pool_sizes : sequence of int, optional
            Replaces the sizes that `n_points` and `min_pool` define.
        n_resamples : int, default 10
            The number of refits at each pool size.
        event : optional
            The event label; required unless the labels are 0 and 1.

        Returns
        -------
        SHAPResult
        """
        trainer = ModelTrainer(self.model_factory, self.explainer)
        check_number("n_resamples", n_resamples, Integral, 2, 1000)
        if y is None:
            raise BinwrightError("y is required, but is None")
        data, rng = ModelDataset.from_table(X, y, event), np.random.default_rng(self.random_state)
        explained_count = max(1, min(_MAX_EXPLAINED_ROWS, int(_EXPLAINED_SHARE * len(data))))
        explained, training = (
            data[row_indices]
            for row_indices in np.split(rng.permutation(len(data)), [explained_count])
        )
        pools, seed = self._build_pools(pool_sizes, len(training)), int(rng.integers(2**31))

        def explain_refit(row_indices: Ints) -> Floats:
            return trainer.fit_and_explain(training[row_indices], seed, explained.X)[0]

        with show_progress("Fitting the reference model"):
            reference = explain_refit(np.arange(len(training)))
        if not reference.any():
            raise BinwrightError(
                "every SHAP value of the reference model is 0; expected a model that uses a feature"
            )
        metrics_by_pool = []
        with show_progress("Pool sizes", len(pools.sizes)) as advance:
            for size, sample_size in zip(pools.sizes, pools.draw_sizes, strict=True):
                samples = [
                    _draw_two_class_sample(rng, training.y, size, sample_size)
                    for _ in range(n_resamples)
                ]
                refits = np.array(self._map_in_parallel(explain_refit, samples))
                metrics, by_feature = _compare_refits(refits, reference, self.top_k)
                metrics_by_pool.append(metrics)
                advance()
        curves = {
            name: _fit_curve(pools, name, [pool_metrics[name] for pool_metrics in metrics_by_pool])
            for name in METRIC_GUIDELINES
        }
        complexity = sum(
            METRIC_GUIDELINES[name].weight
            * float(curve.means[-1] if curve.anomalous else curve.floor)
            for name, curve in curves.items()
        )
        summary = pd.DataFrame({"feature": list(data.X), **by_feature})
        return SHAPResult(
            complexity,
            {name: float(np.mean(values)) for name, values in metrics_by_pool[-1].items()},
            curves,
            summary.sort_values("importance", ascending=False, kind="stable", ignore_index=True),
        )

    def _build_pools(self, requested_sizes: Any, row_count: int) -> PoolSchedule:
        if requested_sizes is None:
            if row_count < self.min_pool:
                raise BinwrightError(
                    f"{row_count} training rows remain, fewer than min_pool={self.min_pool}; "
                    "pass more rows or lower min_pool"
                )
            return PoolSchedule(
                compute_pool_sizes(row_count, self.min_pool, 0, self.n_points), row_count
            )
        if np.ndim(requested_sizes) != 1 or not len(requested_sizes):
            raise BinwrightError(
                f"pool_sizes must be a non-empty sequence of row counts, not {requested_sizes!r}"
            )
        for size in requested_sizes:
            check_number("each element of pool_sizes", size, Integral, 10, row_count)
        return PoolSchedule(np.unique(requested_sizes), row_count)


def _draw_two_class_sample(rng: Generator, y: Ints, pool_size: int, sample_size: int) -> Ints:
    for _ in range(_MAX_DRAW_ATTEMPTS):
        row_indices = rng.choice(rng.choice(len(y), pool_size, replace=False), sample_size)
        if 0 < y[row_indices].sum() < sample_size:
            return row_indices
    raise BinwrightError(
        f"{_MAX_DRAW_ATTEMPTS} resamples of a pool of {pool_size} rows each had one class; "
        "raise min_pool or pool_sizes"
    )


def _compare_refits(
    refits: Floats, reference: Floats, top_k: int
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """Return the five metrics (per refit where defined), and the statistics of each feature."""
    importance = agreement.compute_importances(refits)
    reference_importance = agreement.compute_importances(reference)
    mean, sd = importance.mean(axis=0), importance.std(axis=0, ddof=1)
    same_sign_importance = agreement.compute_importances(reference * (refits * reference > 0))
    metrics = {
        "rank_stability": agreement.compute_kendalls_w(importance),
        "direction_consistency": same_sign_importance.sum(axis=1) / reference_importance.sum(),
        "wasserstein": agreement.compute_wasserstein(refits, reference).mean(axis=1)
        / reference_importance.sum(),
        "magnitude_cv": agreement.divide_safely(sd.sum(), mean.sum()),
        "topk_overlap": [
            agreement.compute_top_k_overlap(refit_importance, reference_importance, top_k)
            for refit_importance in importance
        ],
    }
    return metrics, {
        "importance": mean,
        "magnitude_cv": agreement.divide_safely(sd, mean),
        "direction_consistency": agreement.divide_safely(
            same_sign_importance.mean(axis=0), reference_importance, 1.0
        ),
    }


def _fit_curve(pools: PoolSchedule, name: str, values_by_pool: list[Any]) -> LearningCurve:
    values = np.reshape(values_by_pool, (len(values_by_pool), -1))
    means = (
        1 - values.mean(axis=1) if METRIC_GUIDELINES[name].higher_is_better else values.mean(axis=1)
    )
    stds = values.std(axis=1, ddof=1) if values.shape[1] > 1 else np.full(len(values), np.nan)
    return CurveFitter().fit(pools, means, stds)
