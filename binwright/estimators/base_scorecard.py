"""The scikit-learn interface of a `Card`, which both kinds of scorecard share."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats
from binwright.console.progress import show_progress
from binwright.estimators.decision_methods import DecisionMethods
from binwright.estimators.inputs import (
    align_columns,
    read_training_columns,
    set_feature_attributes,
    set_input_tags,
)
from binwright.fitting.options import Options
from binwright.fitting.table import Overrides
from binwright.inputs.alignment import check_row_order
from binwright.inputs.weights import WeightKind
from binwright.reporting.monitoring import MonitoringResult, monitor_card
from binwright.results.binning import Binning
from binwright.scoring.card import Card
from binwright.scoring.metrics import compute_performance
from binwright.scoring.scaling import ScalingOptions


@dataclass(kw_only=True, eq=False, repr=False)
class BaseScorecard(Options, ScalingOptions, DecisionMethods, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose fitted model is a `Card`. A subclass defines how the card is fitted."""

    overrides: Overrides | None = None
    n_jobs: int | None = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, period: Any = None, cluster: Any = None
    ) -> Self:
        """Fit the scorecard.

        Parameters
        ----------
        X : DataFrame, mapping of columns or 2-D array
            The features.
        y : array-like
            The target, paired with `X` by position.
        sample_weight, period : array-like, optional
            The weight and the period label of each row.
        cluster : array-like, optional
            A label for each row, such as a borrower's id. Rows with one label are not independent.

        Returns
        -------
        self
        """
        check_row_order(X=X, y=y, sample_weight=sample_weight, period=period, cluster=cluster)
        columns = read_training_columns(self, X, y)
        if getattr(y, "ndim", 1) == 2:
            y = column_or_1d(y, warn=True)
        options = self.get_params(deep=False)
        with show_progress("Fitting the scorecard"):
            card = self._build_card(
                columns, y, weights=sample_weight, period=period, cluster=cluster, **options
            )
        return self._set_fitted_attributes(card, X)

    def points(self, X: Any) -> Floats:
        """Return the score of each row.

        Parameters
        ----------
        X : DataFrame, mapping or 2-D array
            The selected features are matched by name, and other columns are ignored.
            A mapping of scalars is a single row.

        Returns
        -------
        ndarray of shape (rows,)
        """
        return self._card.compute_points(self._align_columns(X), self.n_jobs)

    def reasons(self, X: Any, count: int = 3) -> pd.DataFrame:
        """Return the features on which each row loses the most points.

        Parameters
        ----------
        X : DataFrame, mapping or 2-D array
            As in `points`.
        count : int, default 3
            The number of reasons for each row.

        Returns
        -------
        DataFrame
            The columns `reason_1`, `points_lost_1`, `reason_2` and so on. A loss is relative to
            the feature's best regular bin, and a feature without a loss is not a reason.
        """
        frame = self._card.compute_reasons(self._align_columns(X), count, self.n_jobs)
        return frame.set_axis(X.index) if isinstance(X, pd.DataFrame) else frame

    def decision_function(self, X: Any) -> Floats:
        """Return the log odds of `classes_[1]` for each row of `X`."""
        return self._class_sign * self._card.scaling.compute_log_odds(self.points(X))

    def predict_event_probability(self, X: Any) -> Floats:
        """Return the probability of the event for each row of `X`, whatever its label."""
        return self._card.scaling.compute_probability(self.points(X))

    def predict_proba(self, X: Any) -> Floats:
        """Return one probability column for each of `classes_`, in that order."""
        event_probability = self.predict_event_probability(X)
        columns = [1 - event_probability, event_probability]
        return np.column_stack(columns if self._card.labels.is_event_last else columns[::-1])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the more probable of `classes_` for each row of `X`."""
        class_indices = (self.decision_function(X) > 0).astype(np.intp)
        return self.classes_[class_indices]

    @property
    def table_(self) -> pd.DataFrame:
        """The points table, with one row for each feature and bin."""
        return self._card.table

    @property
    def binnings_(self) -> dict[str, Binning]:
        """The binning of each selected feature."""
        return self._card.binnings

    @property
    def dropped_(self) -> dict[str, str]:
        """The reason for dropping each column that was not selected."""
        return self._card.dropped

    @property
    def metrics_(self) -> dict[str, float]:
        """AUC, Gini and KS on the training rows."""
        return self._card.training.to_dict()

    def evaluate(
        self, X: Any, y: Any, sample_weight: Any = None, *, event: Any = None
    ) -> dict[str, float]:
        """Measure how well the scores rank the outcomes.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        event : label or list of labels, optional
            The event in `y`, if its labels differ from those of training.

        Returns
        -------
        dict
            The keys are "auc", "gini" and "ks".
        """
        check_row_order(X=X, y=y, sample_weight=sample_weight)
        is_event = self._card.labels.read_outcomes(y, event)
        target = TargetData.from_columns(is_event, weights=sample_weight)
        return compute_performance(self.points(X), target).to_dict()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, as any classifier does. `points` returns the credit scores."""
        check_row_order(X=X, y=y, sample_weight=sample_weight)
        labels = self._card.labels
        classes = labels.read_outcomes(y).astype(int) if labels.is_grouped else y
        return float(super().score(X, classes, sample_weight))

    def export(self, path: Path | str) -> None:
        """Write the points table to a .csv, .xlsx or .parquet file."""
        self._card.export(path)

    def to_sql(
        self,
        table: str | Sequence[str],
        dialect: str = "duckdb",
        *,
        keep: str | Sequence[str] | None = None,
        columns: Mapping[str, str] | None = None,
        detail: bool = False,
        probability: bool = False,
        grade: bool = False,
        reasons: int = 0,
    ) -> str:
        """Generate a SQL query that scores each row of a database table.

        Parameters
        ----------
        table : str or sequence of str
            The table name, as "name", "schema.name", "catalog.schema.name" or a list of parts.
        dialect : str, default "duckdb"
            The SQL dialect.
        keep : str or sequence of str, optional
            The columns to select before the score. By default all are selected, unless the
            name of a training column equals that of a result column. With `probability`, `grade`
            or `reasons`, the default is the features of the card.
        columns : mapping, optional
            The database column of each feature whose name differs.
        detail : bool, default False
            Also select the points of each feature, as `<column>_points`.
        probability, grade : bool, default False
            Also select the event probability, or the rating grade that the card has saved.
        reasons : int, default 0
            The number of reasons to select, with the columns of `reasons`.

        Returns
        -------
        str
            A SELECT statement with `score`, followed by the probability, grade and reasons.
        """
        from binwright.reporting.query import generate_card_sql

        return generate_card_sql(
            self._card,
            table,
            dialect,
            keep=keep,
            columns=columns,
            detail=detail,
            probability=probability,
            grade=grade,
            reasons=reasons,
        )

    def to_pmml(self, *, reasons: int = 3) -> str:
        """Generate a PMML 4.4 scorecard, whose results equal those of this card.

        Parameters
        ----------
        reasons : int, default 3
            The number of reason codes to output.

        Returns
        -------
        str
            The XML document, to be saved as UTF-8. Its outputs are `score`, `probability`, `grade`
            if the card has grades, and `reason_1`, `reason_2` and so on.

        Examples
        --------
        >>> import binwright as bw
        >>> loans = bw.demo_loans(2000)
        >>> card = bw.Scorecard().fit(loans[["bureau_score"]], loans["outcome"] == "Default")
        >>> "<Scorecard " in card.to_pmml()
        True
        """
        from binwright.reporting.pmml.document import generate_card_pmml

        return generate_card_pmml(self._card, reasons)

    def monitor(
        self,
        X: Any,
        y: Any = None,
        *,
        period: Any = None,
        weights: Any = None,
        weight_kind: WeightKind | None = None,
        cluster: Any = None,
        event: Any = None,
        alpha: float = 0.05,
    ) -> MonitoringResult:
        """Compare new rows with the training rows, overall and by period.

        Parameters
        ----------
        X : DataFrame, mapping of columns or 2-D array
            The new rows.
        y : array-like, optional
            The outcomes, which add AUC, KS and reversed bins to the result.
        period, weights : array-like, optional
            The period label and the weight of each row.
        weight_kind : "sampling" or "frequency", optional
            The meaning of `weights`. It defaults to the estimator's `weight_kind`.
        cluster : array-like, optional
            A label for each row, such as a borrower's id. Rows with one label are not independent.
        event : label or list of labels, optional
            The event labels in `y`, if they differ from those in training.
        alpha : float, default 0.05
            The significance level of each PSI threshold and reversal test, and of all alerts
            together.

        Returns
        -------
        MonitoringResult
        """
        columns = self._align_columns(X)
        return monitor_card(
            self._card,
            columns,
            y,
            period=period,
            weights=weights,
            weight_kind=weight_kind or self.weight_kind,
            cluster=cluster,
            event=event,
            alpha=alpha,
        )

    def report(
        self,
        X: Any = None,
        y: Any = None,
        *,
        path: Path | str | None = None,
        period: Any = None,
        weights: Any = None,
        weight_kind: WeightKind | None = None,
        cluster: Any = None,
        event: Any = None,
        title: str = "Scorecard report",
        alpha: float = 0.05,
        cutoff: float | None = None,
    ) -> str:
        """Render the validation report as a self-contained HTML page.

        Parameters
        ----------
        X, y, period, weights, weight_kind, cluster, event
            As in `monitor`. Without `X`, the report covers the training rows only.
        alpha : float, default 0.05
            The significance level of the tests.
        path : Path or str, optional
            A file to write the report to.
        title : str, default "Scorecard report"
            The title of the page.
        cutoff : float, optional
            A score whose approval rate and event rate on `X` the report states.

        Returns
        -------
        str
            The HTML.
        """
        from binwright.reporting.report import render_report

        return render_report(
            self._card,
            None if X is None else self._align_columns(X),
            y,
            path=path,
            period=period,
            weights=weights,
            weight_kind=weight_kind or self.weight_kind,
            cluster=cluster,
            event=event,
            title=title,
            cutoff=cutoff,
            alpha=alpha,
        )

    def to_json(self) -> str:
        """Serialize the fitted card, in the format that the command line reads and writes."""
        return self._card.to_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Load a fitted scorecard. Of its parameters, only the scaling and `event` are restored."""
        card = Card.from_json(text)
        return cls.from_card(card)

    @classmethod
    def from_card(cls, card: Card, **parameters: Any) -> Self:
        """Return a fitted scorecard that uses `card`, whose scaling and event are the defaults."""
        saved_parameters = {**asdict(card.scaling), "event": card.labels.event}
        return cls(**saved_parameters | parameters)._set_fitted_attributes(card)

    def _build_card(self, columns: Mapping[str, Any], y: Any, **arguments: Any) -> Card:
        """Fit the card, given the row arguments of `fit` and the constructor's options."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = set_input_tags(super().__sklearn_tags__())
        tags.classifier_tags.multi_class = False
        return tags

    @property
    def _card(self) -> Card:
        if "card_" not in vars(self):  # `check_is_fitted` is slow relative to scoring one row
            check_is_fitted(self)
        return self.card_

    @property
    def _class_sign(self) -> int:
        """The factor that converts the log odds of the event to those of `classes_[1]`."""
        return 1 if self._card.labels.is_event_last else -1

    def _set_fitted_attributes(self, card: Card, X: Any = None) -> Self:
        self.card_: Card = card
        self.classes_: NDArray[Any] = pd.Series(card.labels.classes).to_numpy()
        set_feature_attributes(self, card.columns, X)
        return self

    def _align_columns(self, X: Any) -> Mapping[str, Any]:
        return align_columns(self, X, self._card.columns)
