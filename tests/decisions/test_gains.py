"""Gains and cut-offs against a recount from the rows."""

import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import binwright as bw


def recount_cutoff(scores, y, weights, cutoff):
    weights = np.ones(len(y)) if weights is None else weights
    approved = scores >= cutoff
    events, non_events = weights[approved & y].sum(), weights[approved & ~y].sum()
    captured = 1 - events / weights[y].sum()
    approval_rate = (events + non_events) / weights.sum()
    return {
        "cutoff": cutoff,
        "approval_rate": approval_rate,
        "event_rate": events / (events + non_events),
        "captured_events": captured,
        "lift": captured / (1 - approval_rate) if approval_rate < 1 else np.nan,
        "ks": abs(1 - captured - non_events / weights[~y].sum()),
        "profit": 2 * non_events - 9 * events,
    }


def test_gains_match_a_recount(card, loans, weights):
    X, y = loans
    gains, scores = card.compute_gains(X, y, weights, cutoffs=20, gain=2, loss=9), card.points(X)
    assert gains["approval_rate"].to_numpy() == pytest.approx(np.arange(1, 21) / 20, abs=0.03)
    for row in gains.to_dict("records"):
        expected = recount_cutoff(scores, y, weights, row["cutoff"])
        assert {name: row[name] for name in expected} == pytest.approx(expected, nan_ok=True)
    added = gains["events"].diff() / gains["approved"].diff()
    assert gains["marginal_event_rate"][1:].tolist() == pytest.approx(added[1:].tolist())


def test_every_score_gives_the_ks_statistic(card, loans, weights):
    gains = card.compute_gains(*loans, weights, cutoffs=None)
    assert gains["ks"].max() == pytest.approx(card.evaluate(*loans, weights)["ks"])


def test_listed_cutoffs_may_lie_outside_the_scores(card, loans):
    gains = card.compute_gains(*loans, cutoffs=[0, 1000])
    assert gains["approval_rate"].tolist() == [0, 1]


def test_cutoffs_match_a_search_of_every_score(card, loans, weights):
    X, y = loans
    scores = card.points(X)
    candidates = np.unique(scores if weights is None else scores[weights > 0])
    rows = [recount_cutoff(scores, y, weights, cutoff) for cutoff in candidates]
    assert card.find_cutoff(X, y, weights, max_event_rate=0.1) == min(
        row["cutoff"] for row in rows if row["event_rate"] <= 0.1
    )
    for rate in 0.001, 0.7, 1:
        assert card.find_cutoff(X, sample_weight=weights, approval_rate=rate) == max(
            row["cutoff"] for row in rows if row["approval_rate"] >= rate
        )
    best = recount_cutoff(scores, y, weights, card.find_cutoff(X, y, weights, gain=2, loss=9))
    assert best["profit"] == max(row["profit"] for row in rows)


def test_unreachable_requests_name_the_nearest_value():
    X, y = {"grade": ["a"] * 90 + ["b"] * 90}, [0] * 60 + [1] * 30 + [0] * 30 + [1] * 60
    card = bw.Scorecard().fit(X, y)
    with pytest.raises(
        bw.BinwrightError, match=r"lowest reachable event rate is 0\.333334"
    ) as info:
        card.find_cutoff(X, y, max_event_rate=0.1)
    nearest = float(re.search(r"is ([\d.]+),", str(info.value))[1])
    assert card.find_cutoff(X, y, max_event_rate=nearest) == card.points({"grade": "a"})[0]
    with pytest.raises(bw.BinwrightError, match="the nearest is -240"):
        card.find_cutoff(X, y, gain=1, loss=10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "got none"),
        ({"approval_rate": 0.5, "max_event_rate": 0.1}, "exactly one"),
        ({"approval_rate": 70}, "approval_rate must be"),
        ({"gain": 1}, "both gain and loss"),
        ({"gain": 1, "loss": -5}, "loss must be"),
    ],
)
def test_invalid_criteria_are_rejected(card, loans, options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        card.find_cutoff(*loans, **options)


def test_plot_draws_the_gains(card, loans):
    ax = Figure().subplots()
    card.plot_gains(*loans, cutoff=540, gain=1, loss=5, ax=ax)
    assert ax.lines[0].get_ydata().tolist() == card.compute_gains(*loans)["event_rate"].tolist()
