"""The augmented sample against a recount."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import binwright as bw


def test_fuzzy_copies_carry_the_probability(card, loans):
    X, y = loans
    weights = np.arange(1, 101)
    sample = bw.infer_rejects(card, X, y, X[:100], odds_multiplier=2, rejected_weight=weights)
    copies = sample.weights[len(y) :].reshape(100, 2)
    assert copies.sum(axis=1) == pytest.approx(weights)
    assert copies[:, 1] / copies[:, 0] == pytest.approx(2 * np.exp(card.decision_function(X[:100])))
    assert sample.y.tolist() == [*y, *[False, True] * 100]
    assert sample.X.equals(pd.concat([X, X.iloc[np.arange(200) // 2]], ignore_index=True))


def test_parcelling_matches_the_rate_of_each_band(card, loans):
    X, y = loans
    sample = bw.infer_rejects(card, X, y, X[:2000], method="parcelling")
    bands = card.card_.score_bands.transform(card.points(X), output="index")
    rates = pd.Series(y).groupby(bands).mean()
    drawn = sample.y[len(y) :].groupby(bands[:2000]).agg(["sum", "size"])
    assert (abs(drawn["sum"] - rates * drawn["size"]) < 1).all()
    assert sample.y.equals(bw.infer_rejects(card, X, y, X[:2000], method="parcelling").y)


def test_labels_and_categories_survive_for_the_refit(loans):
    X, y = loans[0].astype({"region": "category"}), np.where(loans[1], "Bad", "Good")
    card = bw.Scorecard(event="Bad").fit(X, y)
    sample = bw.infer_rejects(card, X, y, loans[0][:20].replace("a", "e"))
    assert sample.X["region"].cat.categories.tolist() == list("abcde")
    assert clone(card).fit(*sample).classes_.tolist() == ["Bad", "Good"]


def test_frequency_weights_stay_whole(loans):
    X, y = loans
    card = bw.Scorecard(weight_kind="frequency").fit(X, y)
    sample = bw.infer_rejects(card, X, y, X[:50], method="parcelling", rejected_weight=[10] * 50)
    assert sample.weights.sum() == len(y) + 500
    assert not (sample.weights % 1).any()
    with pytest.raises(bw.BinwrightError, match="use method='parcelling'"):
        bw.infer_rejects(card, X, y, X[:50])


def test_column_absent_for_the_rejected_is_left_out(loans):
    X, y = loans[0].assign(constant=1), loans[1]
    with pytest.warns(bw.BinwrightWarning, match="lacks the columns 'constant'"):
        sample = bw.infer_rejects(bw.Scorecard().fit(X, y), X, y, loans[0][:50])
    assert "constant" not in sample.X
