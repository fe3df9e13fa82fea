"""The cross-validated accuracy of a joint card against its number of features."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Ints
from binwright.base.errors import BinwrightError, BinwrightWarning
from binwright.base.validation import check_number
from binwright.console.progress import track_progress
from binwright.estimators.folds import split_folds
from binwright.inputs.alignment import check_row_order
from binwright.inputs.vectors import convert_to_vector
from binwright.scoring.card import Card
from binwright.scoring.joint.building import JointCardBuilder
from binwright.scoring.metrics import compute_performance

_DEFAULT_COUNTS = (*range(1, 11), 12, 15, 20, 30, 50, 100)


@dataclass(frozen=True, repr=False)
class FeaturePath:
    """The result of `JointScorecard.compute_feature_path`.

    Attributes
    ----------
    table : DataFrame
        A row for each value of `max_features`, with the mean `auc` and `log_loss` over the test
        folds, the standard error `auc_std_error` of that mean, and the `features` that are chosen
        on all rows.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(3000)
    >>> X, y = loans[["bureau_score", "age", "utilization"]], loans["outcome"] == "Default"
    >>> bw.JointScorecard().compute_feature_path(X, y).table["features"][0]
    ('bureau_score',)
    """

    table: pd.DataFrame

    def plot(self, ax: Any = None) -> Any:
        """Draw the AUC against the number of features, and return matplotlib's figure."""
        from matplotlib import pyplot
        from matplotlib.ticker import MaxNLocator

        from binwright.results.plot import LINE_COLOR, NON_EVENT_COLOR

        if ax is None:
            ax = pyplot.subplots(figsize=(7, 4), layout="constrained")[1]
        counts, auc, error = (self.table[name] for name in ("max_features", "auc", "auc_std_error"))
        ax.fill_between(
            counts, auc - error, auc + error, color=NON_EVENT_COLOR, label="Standard error"
        )
        ax.plot(counts, auc, "o-", color=LINE_COLOR, label="Mean over the test folds")
        ax.set(xlabel="Number of features", ylabel="Cross-validated AUC")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, loc="lower right")
        return ax.get_figure(root=True)

    def __repr__(self) -> str:
        return self.table.to_string(index=False, float_format="{:.4f}".format, max_colwidth=60)


def cross_validate_feature_counts(
    columns: Mapping[str, Any],
    y: Any,
    weights: Any,
    cluster: Any,
    feature_counts: Iterable[int] | None,
    cv: Any,
    options: Mapping[str, Any],
) -> FeaturePath:
    """Fit the card of each size on all rows and on each training fold."""
    check_row_order(X=columns, y=y, sample_weight=weights, cluster=cluster)
    target = TargetData.from_columns(
        y, options["event"], weights, weight_kind=options["weight_kind"], cluster=cluster
    )
    if options["unseen_rule"] == "error":  # a fold may lack a training level
        options = {**options, "unseen_rule": "auto"}
    vectors = {name: convert_to_vector(column, name) for name, column in columns.items()}

    def select_columns(rows: Ints) -> dict[str, Any]:
        return {name: vector.take(rows) for name, vector in vectors.items()}

    def create_builder(rows: Ints) -> JointCardBuilder:
        subset = target[rows]
        return JointCardBuilder(
            select_columns(rows),
            subset.is_event,
            weights=subset.weights,
            cluster=subset.cluster_codes,
            **{**options, "event": None, "max_features": None},
        )

    def measure_fold(train: Ints, test: Ints) -> list[list[float]]:
        test_columns = select_columns(test)
        cards = create_builder(train).build_cards(counts)
        return [_measure_accuracy(card, test_columns, target[test]) for card in cards]

    builder = create_builder(np.arange(len(target)))
    counts = _resolve_feature_counts(feature_counts, builder)
    folds = split_folds(cv, target, None, options["seed"])
    with warnings.catch_warnings(action="ignore", category=BinwrightWarning):
        names = [tuple(card.binnings) for card in builder.build_cards(counts)]
        fold_metrics = (measure_fold(train, test) for train, test in folds)
        metrics = np.array(track_progress(fold_metrics, "Cross-validating", len(folds)))
    auc, log_loss = metrics.mean(axis=0).T
    std_error = metrics[..., 0].std(axis=0, ddof=1) / np.sqrt(len(folds))
    table = {"max_features": counts, "auc": auc, "auc_std_error": std_error, "log_loss": log_loss}
    return FeaturePath(pd.DataFrame({**table, "features": names}))


def _resolve_feature_counts(counts: Iterable[int] | None, builder: JointCardBuilder) -> list[int]:
    if counts is None:
        smallest = max(builder.forced_count, 1)
        largest = max(len(builder.build_card().features), smallest)
        return [*(count for count in _DEFAULT_COUNTS if smallest <= count < largest), largest]
    if not (counts := list(counts)):
        raise BinwrightError("feature_counts is empty; list at least one number of features")
    for count in counts:
        check_number("each of feature_counts", count, Integral, 1)
    return sorted(set(counts))


def _measure_accuracy(card: Card, columns: Mapping[str, Any], target: TargetData) -> list[float]:
    """Return the AUC and the log loss."""
    scores = card.compute_points(columns)
    log_odds = card.scaling.compute_log_odds(scores)
    losses = np.logaddexp(0, log_odds) - target.is_event * log_odds
    log_loss = float(np.average(losses, weights=target.weights))
    return [compute_performance(scores, target).auc, log_loss]
