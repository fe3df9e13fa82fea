"""`bw.compare_scorecards` and `bw.infer_rejects`, on fitted scorecards of either kind."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError, emit_warning, format_values
from binwright.decisions.challenger import (
    DEFAULT_APPROVAL_RATES,
    ScorecardComparison,
    compare_samples,
)
from binwright.decisions.reject_inference import InferenceOptions, augment_rows
from binwright.estimators.base_scorecard import BaseScorecard


class AugmentedSample(NamedTuple):
    """The arguments of `fit`: the accepted rows, and then the rejected rows with outcomes."""

    X: pd.DataFrame
    y: pd.Series
    weights: Floats


def compare_scorecards(
    champion: BaseScorecard,
    challenger: BaseScorecard,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    approval_rates: float | Sequence[float] = DEFAULT_APPROVAL_RATES,
    cluster: Any = None,
) -> ScorecardComparison:
    """Test the difference between the AUCs of two cards, and count the decisions that differ.

    Parameters
    ----------
    champion, challenger : Scorecard or JointScorecard
        Two fitted cards. Their scales may differ.
    X, y, sample_weight, cluster
        As in `Scorecard.fit`. Use rows that neither card was fitted on.
    approval_rates : float or list of float, default 0.5 to 0.9
        The rates for the swap set. Rows on a cut-off count in part, so both rates are exact.

    Returns
    -------
    ScorecardComparison

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(6000)
    >>> X, y = loans[["age", "bureau_score"]], loans["outcome"] == "Default"
    >>> champion = bw.Scorecard().fit(X[["age"]][:3000], y[:3000])
    >>> challenger = bw.Scorecard().fit(X[:3000], y[:3000])
    >>> result = bw.compare_scorecards(champion, challenger, X[3000:], y[3000:])
    >>> result.auc_difference > 0, result.p_value < 0.01
    (True, True)
    """
    _check_scorecards(champion=champion, challenger=challenger)
    first, second = (
        card._score_outcomes(X, y, sample_weight, cluster) for card in (champion, challenger)
    )
    if not np.array_equal(first.target.is_event, second.target.is_event):
        raise BinwrightError(
            f"the cards must predict the same event, got {champion.card_.labels.event!r} for the "
            f"champion and {challenger.card_.labels.event!r} for the challenger"
        )
    return compare_samples(first, second, approval_rates)


def infer_rejects(
    card: BaseScorecard,
    X_accepted: Any,
    y_accepted: Any,
    X_rejected: Any,
    *,
    method: Literal["fuzzy", "parcelling"] = "fuzzy",
    odds_multiplier: float = 1.0,
    accepted_weight: Any = None,
    rejected_weight: Any = None,
    seed: int | None = 0,
) -> AugmentedSample:
    """Infer outcomes for the rejected applicants, and return the sample to refit a card on.

    Parameters
    ----------
    card : Scorecard or JointScorecard
        A card fitted on the accepted rows.
    X_accepted, y_accepted, X_rejected
        The features and outcomes of the accepted rows, and the features of the rejected rows.
    method : {"fuzzy", "parcelling"}, default "fuzzy"
        "fuzzy" copies each rejected row as an event and as a non-event, weighted by the card's
        probability. "parcelling" draws its outcome at the accepted rows' rate in its score band.
    odds_multiplier : float, default 1
        The assumed ratio of a rejected row's odds of the event to those of an accepted row with
        the same score. The data cannot estimate it.
    accepted_weight, rejected_weight : array-like, optional
        The weight of each row.
    seed : int or None, default 0
        The seed of parcelling.

    Returns
    -------
    X, y, weights
        The training columns that both tables have, the labels of `y_accepted`, and the weights.

    Examples
    --------
    >>> import binwright as bw
    >>> X, y = {"grade": ["a"] * 100 + ["b"] * 100}, [0] * 75 + [1] * 25 + [0] * 55 + [1] * 45
    >>> sample = bw.infer_rejects(bw.Scorecard().fit(X, y), X, y, {"grade": ["b"]})
    >>> sample.y[200:].tolist(), sample.weights[200:].round(2).tolist()
    ([0, 1], [0.55, 0.45])
    >>> refitted = bw.Scorecard().fit(*sample)
    """
    _check_scorecards(card=card)
    options = InferenceOptions(method=method, odds_multiplier=odds_multiplier, seed=seed)
    rows = augment_rows(
        card._card,
        card._score_outcomes(X_accepted, y_accepted, accepted_weight),
        card._score_rows(X_rejected, None, rejected_weight),
        options,
    )
    accepted, rejected = card._align_columns(X_accepted), card._align_columns(X_rejected)
    names = [name for name in card.card_.columns if name in accepted]
    if absent_names := [name for name in names if name not in rejected]:
        message = f"X_rejected lacks the columns {format_values(absent_names)}, which are left out"
        emit_warning(message)
    columns = {
        name: _stack_columns(accepted[name], rejected[name], rows.rejected_indices)
        for name in names
        if name in rejected
    }
    labels = _convert_to_series(y_accepted).take(rows.label_indices).reset_index(drop=True)
    return AugmentedSample(pd.DataFrame(columns), labels, rows.weights)


def _check_scorecards(**cards: Any) -> None:
    for name, card in cards.items():
        if not isinstance(card, BaseScorecard):
            raise BinwrightError(
                f"{name} must be a fitted Scorecard or JointScorecard, got {type(card).__name__}"
            )


def _stack_columns(accepted: Any, rejected: Any, rejected_indices: Any) -> pd.Series:
    """Concatenate two columns. An ordered or unordered category in `accepted` stays one."""
    first = _convert_to_series(accepted)
    stacked = pd.concat(
        [first, _convert_to_series(rejected).take(rejected_indices)], ignore_index=True
    )
    if isinstance(dtype := first.dtype, pd.CategoricalDtype):
        new_levels = pd.Index(stacked.dropna().unique()).difference(dtype.categories, sort=False)
        return stacked.astype(pd.CategoricalDtype([*dtype.categories, *new_levels], dtype.ordered))
    return stacked


def _convert_to_series(values: Any) -> pd.Series:
    return pd.Series(values.to_pandas() if hasattr(values, "to_pandas") else values)
