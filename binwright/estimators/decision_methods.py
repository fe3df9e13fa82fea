"""The decision methods of both scorecards. The logic is in `binwright.decisions`."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from binwright.base.errors import BinwrightError
from binwright.decisions import gains, grade_search, grading
from binwright.decisions.calibration import calibrate_card
from binwright.decisions.counterfactual import Counterfactual, CounterfactualSearch
from binwright.decisions.feature_changes import Direction
from binwright.decisions.sample import ScoredSample
from binwright.decisions.score_range import scale_card
from binwright.inputs.alignment import check_row_order
from binwright.inputs.weights import WeightKind
from binwright.scoring.card import Card
from binwright.scoring.grades import Grades


class DecisionMethods:
    """A mixin of `BaseScorecard`. Each method leaves the estimator unchanged."""

    if TYPE_CHECKING:
        weight_kind: WeightKind

        @property
        def _card(self) -> Card: ...

        def _align_columns(self, X: Any) -> Mapping[str, Any]: ...

    def compute_gains(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        cutoffs: int | Sequence[float] | None = 100,
        gain: float | None = None,
        loss: float | None = None,
    ) -> pd.DataFrame:
        """Tabulate the result of approving each row whose score is at or above a cut-off.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        cutoffs : int, list of float or None, default 100
            The largest number of cut-offs, at equal steps of the approval rate; or the cut-offs
            themselves; or None for every distinct score.
        gain, loss : float, optional
            The gain from an approved non-event and the loss from an approved event.

        Returns
        -------
        DataFrame
            By descending `cutoff`: `approved`, `approval_rate`, the `events` and `event_rate` of
            the approved, the `marginal_event_rate` of the rows that this cut-off adds,
            `rejected_event_rate`, `captured_events` (the share of all events that are rejected),
            `lift` (of the rejected), `ks` and, with `gain` and `loss`, `profit`.
        """
        return gains.compute_gains(self._score_outcomes(X, y, sample_weight), cutoffs, gain, loss)

    def find_cutoff(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        approval_rate: float | None = None,
        max_event_rate: float | None = None,
        gain: float | None = None,
        loss: float | None = None,
    ) -> float:
        """Find the cut-off for one criterion, among all distinct scores of `X`.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`. `approval_rate` needs no `y`.
        approval_rate : float, optional
            Approve the fewest rows that make up at least this share.
        max_event_rate : float, optional
            Approve the most rows whose event rate is at most this.
        gain, loss : float, optional
            Maximize the profit, as in `compute_gains`.

        Returns
        -------
        float
            The lowest approved score.
        """
        score_rows = self._score_outcomes if approval_rate is None else self._score_rows
        return gains.find_cutoff(
            score_rows(X, y, sample_weight),
            approval_rate=approval_rate,
            max_event_rate=max_event_rate,
            gain=gain,
            loss=loss,
        )

    def plot_gains(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        cutoff: float | None = None,
        gain: float | None = None,
        loss: float | None = None,
        ax: Any = None,
    ) -> Any:
        """Plot the event rate of the approved, and the profit, against the approval rate.

        Parameters
        ----------
        X, y, sample_weight, gain, loss
            As in `compute_gains`.
        cutoff : float, optional
            A cut-off to mark.
        ax : matplotlib Axes, optional
            The axes to draw on.

        Returns
        -------
        matplotlib Figure
        """
        from binwright.decisions.plot import plot_tradeoff

        return plot_tradeoff(self._score_outcomes(X, y, sample_weight), cutoff, gain, loss, ax)

    def calibrate_rate(self, X: Any, event_rate: float, sample_weight: Any = None) -> Self:
        """Shift the intercept so that the mean probability on `X` is `event_rate`.

        Parameters
        ----------
        X, sample_weight
            As in `fit`.
        event_rate : float
            The central tendency, such as a long-run default rate.

        Returns
        -------
        scorecard
            A copy in which every score has moved by the same amount. Whole points move by a whole
            number, and `odds` absorbs the remaining half point at most.
        """
        sample = self._score_rows(X, None, sample_weight)
        return self._replace_card(calibrate_card(self._card, sample, event_rate))

    def scale_to_range(
        self,
        min_score: float,
        max_score: float,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Scale the points so that the possible scores span `min_score` to `max_score`.

        Parameters
        ----------
        min_score, max_score : float
            The scores of the worst and the best combination of bins.
        X, y, sample_weight : optional
            The training rows. Only whole points need them: those are rounded again, so the score
            bands and the training metrics are recounted.

        Returns
        -------
        scorecard
            A copy with new `base_points` and `pdo`. Only that rounding changes a probability.
        """
        columns = None if X is None else self._align_columns(X)
        return self._replace_card(
            scale_card(self._card, min_score, max_score, columns, y, sample_weight)
        )

    def fit_grades(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        max_grades: int = 7,
        min_share: float = 0.01,
        max_share: float | Literal["auto"] | None = "auto",
        max_concentration: float | None = None,
        max_pvalue: float | None = 0.05,
        labels: Sequence[str] | None = None,
        cluster: Any = None,
    ) -> Grades:
        """Divide the score into rating grades with rising event rates, for the best likelihood.

        Parameters
        ----------
        X, y, sample_weight, cluster
            As in `fit`.
        max_grades : int, default 7
            The largest number of grades.
        min_share : float, default 0.01
            The minimum share of the rows in a grade.
        max_share : float, "auto" or None, default "auto"
            The maximum share. "auto" is the larger of 0.3 and 2 / `max_grades`, and is raised with
            a warning if no grades satisfy it.
        max_concentration : float, optional
            The maximum sum of the squared shares, which is the Herfindahl-Hirschman index.
        max_pvalue : float or None, default 0.05
            Adjacent grades must differ at this significance level.
        labels : list of str, optional
            The names, from the lowest risk; fewer names lower `max_grades`. The default is "1",
            "2" and so on.

        Returns
        -------
        Grades
            Pass it to `attach_grades` to save it with the card.
        """
        options = grade_search.GradeOptions(
            max_grades=max_grades,
            min_share=min_share,
            max_share=max_share,
            max_concentration=max_concentration,
            max_pvalue=max_pvalue,
            labels=labels,
        )
        sample = self._score_outcomes(X, y, sample_weight, cluster)
        return grade_search.fit_grades(self._card, sample, options)

    def map_grades(
        self, X: Any, y: Any, sample_weight: Any = None, *, master_scale: Any, cluster: Any = None
    ) -> Grades:
        """Assign each score to the first grade of a master scale that admits its probability.

        Parameters
        ----------
        X, y, sample_weight, cluster
            As in `fit`. They give the counts and tests of the grades.
        master_scale : mapping or DataFrame
            The maximum PD of each grade, ending in 1. A DataFrame has the columns `grade` and
            `max_pd`, and may fix each grade's `pd`, which is otherwise its mean probability.

        Returns
        -------
        Grades
        """
        sample = self._score_outcomes(X, y, sample_weight, cluster)
        return grading.map_master_scale(self._card, sample, master_scale)

    def attach_grades(self, grades: Grades) -> Self:
        """Return a copy that carries `grades`, and saves them in its JSON."""
        return self._replace_card(grading.attach_grades(self._card, grades))

    @property
    def grades_(self) -> Grades | None:
        """The attached grades, or None."""
        return self._card.grades

    def assign_grades(self, X: Any) -> pd.Categorical:
        """Return the attached grade of each row of `X`."""
        return self._card.get_grades().transform(self._card.compute_points(self._align_columns(X)))

    def evaluate_grades(
        self, X: Any, y: Any, sample_weight: Any = None, *, cluster: Any = None
    ) -> Grades:
        """Backtest the attached grades: return them with the counts and tests of these rows."""
        sample = self._score_outcomes(X, y, sample_weight, cluster)
        return grading.evaluate_grades(self._card, self._card.get_grades(), sample)

    def find_counterfactual(
        self,
        row: Any,
        target_score: float,
        *,
        immutable: str | Iterable[str] = (),
        directions: Mapping[str, Direction] | None = None,
        scales: Mapping[str, float] | None = None,
    ) -> Counterfactual:
        """Find the fewest changes that lift a row to a score, and of those the smallest.

        Parameters
        ----------
        row : mapping, Series, 1-D array or a table of one row
            The current values.
        target_score : float
            The minimum score after the changes.
        immutable : list of str, optional
            The features that must not change.
        directions : mapping, optional
            For numerical or ordinal features, "increase" or "decrease" as the only allowed change.
        scales : mapping, optional
            For numerical features, the change that has distance 1. By default, the distance is the
            share of the training rows that a change passes. A new level has distance 1.

        Returns
        -------
        Counterfactual
        """
        if isinstance(row, Mapping | pd.Series):
            row = {name: value if np.ndim(value) else [value] for name, value in row.items()}
        elif isinstance(row, np.ndarray):
            row = np.atleast_2d(row)
        search = CounterfactualSearch(self._card, immutable, directions, scales)
        return search.find_changes(self._align_columns(row), target_score)

    def _score_rows(self, X: Any, y: Any, weights: Any, cluster: Any = None) -> ScoredSample:
        check_row_order(X=X, y=y, sample_weight=weights, cluster=cluster)
        columns = self._align_columns(X)
        return ScoredSample.from_columns(self._card, columns, y, weights, self.weight_kind, cluster)

    def _score_outcomes(self, X: Any, y: Any, weights: Any, cluster: Any = None) -> ScoredSample:
        if y is None:
            raise BinwrightError("expected the outcome of each row as `y`, but y is None")
        return self._score_rows(X, y, weights, cluster)

    def _replace_card(self, card: Card) -> Self:
        estimator = copy(self)
        vars(estimator).update(asdict(card.scaling), card_=card)
        return estimator
