"""Rating grades against a recount from the rows and SciPy's tests."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import binwright as bw

MASTER_SCALE = {"A": 0.0001, "B": 0.05, "C": 0.15, "D": 0.4, "E": 1}


def test_fitted_grades_match_a_recount(card, loans, weights):
    X, y = loans
    grades = card.fit_grades(X, y, weights, max_grades=7)
    table, labels = grades.table, grades.transform(card.points(X))
    row_weights = np.ones(len(y)) if weights is None else weights
    for row in table.itertuples():
        selected = row_weights * (labels == row.grade)
        assert (row.count, row.events) == (selected.sum(), selected @ y)
        assert row.pd == pytest.approx(np.average(card.predict_proba(X)[:, 1], weights=selected))
    assert 4 <= len(table) <= 7
    assert table["event_rate"].is_monotonic_increasing
    assert table["share"].between(0.01, 0.3).all()


def test_p_values_match_scipy(card, loans):
    table = card.fit_grades(*loans, max_grades=12, max_pvalue=0.01).table
    for row in table.itertuples():
        binomial = stats.binomtest(row.events, row.count, row.pd, alternative="greater")
        assert row.binomial_p_value == pytest.approx(binomial.pvalue)
        posterior = stats.beta(row.events + 0.5, row.non_events + 0.5)
        assert row.jeffreys_p_value == pytest.approx(posterior.cdf(row.pd))
    counts = table[["events", "non_events"]].to_numpy()
    for index in range(len(table) - 1):
        assert stats.chi2_contingency(counts[index : index + 2], correction=False).pvalue <= 0.01


def test_sampling_weights_add_no_evidence(card, loans):
    X, y = loans
    expected = card.fit_grades(X, y).table["jeffreys_p_value"].tolist()
    actual = card.fit_grades(X, y, np.full(len(y), 100)).table["jeffreys_p_value"].tolist()
    assert actual == pytest.approx(expected)


def test_concentration_limits_hold_or_name_the_nearest_value(loans):
    card = bw.Scorecard().fit(*loans)
    unlimited = card.fit_grades(*loans, max_grades=4, max_share=None)
    limit = (unlimited.concentration + 0.25) / 2
    limited = card.fit_grades(*loans, max_grades=4, max_share=None, max_concentration=limit)
    assert limited.concentration <= limit < unlimited.concentration
    with pytest.raises(bw.BinwrightError, match="nearest reachable max_share") as info:
        card.fit_grades(*loans, max_grades=4, max_share=0.2)
    nearest = float(re.search(r"is ([\d.]+)$", str(info.value))[1])
    assert card.fit_grades(*loans, max_grades=4, max_share=nearest).table["share"].max() <= nearest
    assert 0.25 <= nearest < 0.27


def test_default_share_is_raised_for_a_card_with_few_scores():
    X, y = {"grade": ["a"] * 100 + ["b"] * 100}, [0] * 75 + [1] * 25 + [0] * 55 + [1] * 45
    with pytest.warns(bw.BinwrightWarning, match=r"max_share is 0\.5, which was used"):
        grades = bw.Scorecard().fit(X, y).fit_grades(X, y, labels=list("ABCDEFG"))
    assert grades.transform([600, np.nan, 400]).codes.tolist() == [0, -1, 1]
    assert grades.labels == ("A", "B")


def assert_follows_master_scale(card, X):
    indices = np.searchsorted(list(MASTER_SCALE.values()), card.predict_proba(X)[:, 1])
    assert card.assign_grades(X).tolist() == np.array(list(MASTER_SCALE))[indices].tolist()


def test_master_scale_keeps_its_bounds_when_the_card_changes(card, loans):
    X, y = loans
    graded = card.attach_grades(card.map_grades(X, y, master_scale=MASTER_SCALE))
    assert graded.grades_.table["count"][0] == 0
    assert_follows_master_scale(graded, X)
    assert_follows_master_scale(graded.scale_to_range(300, 850, X, y), X)
    calibrated = graded.calibrate_rate(X, 0.05)
    assert_follows_master_scale(calibrated, X)
    assert "count" not in calibrated.grades_.table
    assert calibrated.evaluate_grades(X, y).table["count"].sum() == len(y)


def test_master_scale_may_fix_each_pd(card, loans):
    scale = pd.DataFrame({"grade": [2, 1], "max_pd": [1, 0.1], "pd": [0.3, 0.02]})
    graded = card.attach_grades(card.map_grades(*loans, master_scale=scale))
    assert graded.calibrate_rate(loans[0], 0.05).grades_.probabilities == (0.02, 0.3)


@pytest.mark.parametrize(
    ("scale", "message"),
    [
        ({"A": 0.1, "B": 0.5}, "1 for the last grade"),
        ({"A": 5, "B": 100}, "as a fraction"),
        ([0.1, 1], "must map each grade"),
        (pd.DataFrame({"grade": ["A", "A"], "max_pd": [0.1, 1]}), "distinct names"),
        (pd.DataFrame({"grade": ["A", "B"], "max_pd": [0.1, 1], "pd": [0.2, 0.3]}), "pd of grade"),
    ],
)
def test_invalid_master_scale_is_rejected(card, loans, scale, message):
    with pytest.raises(bw.BinwrightError, match=message):
        card.map_grades(*loans, master_scale=scale)


def test_fitted_grades_are_saved_and_follow_the_card(card, loans):
    X, y = loans
    graded = card.attach_grades(card.fit_grades(X, y))
    assert card.grades_ is None
    assert type(card).from_json(graded.to_json()).grades_ == graded.grades_
    calibrated = graded.calibrate_rate(X, 0.05)
    assert calibrated.assign_grades(X).equals(graded.assign_grades(X))
    table = calibrated.grades_.table
    assert table["pd"] @ table["share"] == pytest.approx(0.05)
    agreement = graded.scale_to_range(300, 850, X, y).assign_grades(X) == graded.assign_grades(X)
    assert agreement.mean() >= (0.97 if card.whole_points else 1)
    with pytest.raises(bw.BinwrightError, match="a card with other points"):
        calibrated.attach_grades(graded.grades_)
    with pytest.raises(bw.BinwrightError, match="no grades"):
        card.assign_grades(X)
