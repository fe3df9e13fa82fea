import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import binwright as bw


def generate_rows(rng, row_count, log_odds_shift=0.0):
    X = pd.DataFrame(rng.normal(size=(row_count, 20))).add_prefix("x")
    log_odds = X.iloc[:, :6] @ [0.6, 0.4, 0.3, 0.3, 0.2, 0.2] - 2 + log_odds_shift
    return X, rng.random(row_count) < expit(log_odds.to_numpy())


@pytest.fixture(scope="module")
def card():
    return bw.Scorecard().fit(*generate_rows(np.random.default_rng(0), 5000))


def test_shuffled_outcomes_raise_a_gini_alert(card):
    rng = np.random.default_rng(1)
    X, y = generate_rows(rng, 3000)
    alerts = card.monitor(X, rng.permutation(y)).alerts
    assert alerts[["feature", "check"]].to_numpy().tolist() == [["(score)", "gini"]]


@pytest.mark.parametrize("log_odds_shift", [-1, 1.4])
def test_changed_event_rate_raises_a_calibration_alert(card, log_odds_shift):
    X, y = generate_rows(np.random.default_rng(2), 3000, log_odds_shift)
    assert card.monitor(X, y).alerts["check"].tolist() == ["calibration"]


def test_small_shifts_of_many_features_raise_a_score_alert(card):
    X, _ = generate_rows(np.random.default_rng(3), 5000)
    assert card.monitor(X + 0.2).alerts["feature"].tolist() == ["(score)"]


def test_period_without_events_raises_a_calibration_alert(card):
    X, y = generate_rows(np.random.default_rng(4), 2000)
    period = np.arange(2000) // 1800
    alerts = card.monitor(X, y & (period == 0), period=period).alerts
    assert alerts[["period", "check"]].to_numpy().tolist() == [[1, "calibration"]]


def test_expected_gini_removes_the_optimism_and_false_alerts_are_rare():
    errors, alert_count = [], 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        card = bw.Scorecard().fit(*generate_rows(rng, 1500))
        result = card.monitor(*generate_rows(rng, 6000), period=np.arange(6000) % 3)
        ginis = card.metrics_["gini"], result.score["expected_gini"][0]
        errors.append(np.subtract(ginis, result.score["gini"][0]))
        alert_count += not result.alerts.empty
    training_bias, expected_bias = np.mean(errors, axis=0)
    assert abs(expected_bias) < 0.03 < training_bias
    assert alert_count <= 1


def test_frequency_weights_and_clusters_set_the_evidence(card):
    X, y = generate_rows(np.random.default_rng(6), 150)
    expected = card.monitor(X, y)
    rows, weights = np.arange(150).repeat(40), np.full(150, 40)
    repeated = card.monitor(X.iloc[rows], y[rows])
    assert expected.alerts.empty and not repeated.alerts.empty
    for actual, reference in (
        (card.monitor(X, y, weights=weights), expected),
        (card.monitor(X.iloc[rows], y[rows], cluster=rows), expected),
        (card.monitor(X, y, weights=weights, weight_kind="frequency"), repeated),
    ):
        np.testing.assert_allclose(actual.features["threshold"], reference.features["threshold"])
        assert actual.alerts["reason"].tolist() == reference.alerts["reason"].tolist()
