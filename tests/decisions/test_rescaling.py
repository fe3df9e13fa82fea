"""Calibration and scaling, with the saved statistics that depend on the scores."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import binwright as bw


def assert_matches_training_rows(card, X, y):
    saved = card.card_.score_bands
    indices = saved.transform(card.points(X), output="index")
    assert np.bincount(indices).tolist() == saved.table["count"][: saved.n_bins].tolist()
    assert card.monitor(X, y).score["psi"][0] == pytest.approx(0, abs=1e-9)
    assert card.metrics_ == pytest.approx(card.evaluate(X, y))
    loaded = type(card).from_json(card.to_json())
    assert loaded.card_ == card.card_
    assert loaded.get_params()["odds"] == card.odds


@pytest.mark.parametrize("event_rate", [1e-4, 0.05, 0.9])
def test_calibration_shifts_every_score_equally(card, loans, weights, event_rate):
    (X, y), original = loans, card.to_json()
    calibrated = card.calibrate_rate(X, event_rate=event_rate, sample_weight=weights)
    mean = np.average(calibrated.predict_proba(X)[:, 1], weights=weights)
    assert mean == pytest.approx(event_rate, rel=1e-9)
    assert np.ptp(calibrated.points(X) - card.points(X)) < 1e-9
    intercept_shift = calibrated.card_.intercept.coefficient - card.card_.intercept.coefficient
    assert calibrated.decision_function(X) == pytest.approx(
        card.decision_function(X) + intercept_shift
    )
    assert calibrated.card_.expected_gini == pytest.approx(card.card_.expected_gini)
    assert card.to_json() == original
    assert_matches_training_rows(calibrated, X, y)


@pytest.mark.filterwarnings("ignore:.*in training")
@pytest.mark.parametrize(("low", "high"), [(300, 850), (0, 100)])
def test_scaled_scores_span_the_range(card, loans, low, high):
    X, y = loans
    scaled = card.scale_to_range(low, high, X, y)
    axes = (
        [*range(15, 70, 2), np.nan],
        [*np.arange(-3, 3, 0.1), np.nan],
        [*np.arange(-3, 3, 0.3), np.nan],
        [*"abcd", "new", None],
    )
    scores = scaled.points(pd.DataFrame(product(*axes), columns=X.columns))
    assert low <= scores.min() < low + 1e-9
    assert high - 1e-9 < scores.max() <= high
    tolerance = 2.5 * np.log(2) / scaled.pdo if card.whole_points else 1e-9
    assert scaled.decision_function(X) == pytest.approx(card.decision_function(X), abs=tolerance)
    for before, after in zip(card.card_.terms, scaled.card_.terms, strict=True):
        expected = np.multiply(before.std_errors, scaled.pdo / card.pdo)
        assert after.std_errors == pytest.approx(expected)
    assert_matches_training_rows(scaled, X, y)


def test_whole_points_need_the_training_rows(loans):
    X, y = loans
    card = bw.Scorecard(whole_points=True).fit(X, y)
    with pytest.raises(bw.BinwrightError, match="pass the training rows"):
        card.scale_to_range(300, 850)
    with pytest.raises(bw.BinwrightError, match="must be the training rows"):
        card.scale_to_range(300, 850, X[:500], y[:500])


def test_constant_card_calibrates_but_has_no_range():
    X, y = {"x": [1] * 40}, [0, 0, 0, 1] * 10
    with pytest.warns(bw.BinwrightWarning, match="no feature"):
        card = bw.Scorecard().fit(X, y)
    assert card.calibrate_rate(X, 0.05).predict_proba(X)[0, 1] == pytest.approx(0.05)
    with pytest.raises(bw.BinwrightError, match="cannot span"):
        card.scale_to_range(300, 850)


@pytest.mark.parametrize("event_rate", [0, 1, 5, np.nan, "0.05"])
def test_invalid_rate_is_rejected(card, loans, event_rate):
    with pytest.raises(bw.BinwrightError, match="event_rate must be"):
        card.calibrate_rate(loans[0], event_rate)
