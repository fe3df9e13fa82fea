"""Inputs whose rows must be paired, and single rows."""

import numpy as np
import pandas as pd
import pytest

import binwright as bw

LOANS = bw.demo_loans(600)
X, Y = LOANS[["bureau_score", "utilization", "housing"]], LOANS["outcome"] == "Default"
SORTED = X.sort_values("utilization")
WEIGHTS = pd.Series(np.ones(len(X)))


@pytest.fixture(scope="module")
def card():
    return bw.Scorecard().fit(X, Y)


@pytest.mark.parametrize(
    "call",
    [
        lambda card: bw.fit(SORTED["utilization"], Y),
        lambda card: bw.fit(SORTED["utilization"], Y[SORTED.index], weights=WEIGHTS),
        lambda card: bw.problem(SORTED["utilization"], Y),
        lambda card: bw.compare(SORTED["utilization"], Y),
        lambda card: bw.fit_2d(X["bureau_score"], SORTED["utilization"], Y),
        lambda card: bw.screen(SORTED, Y),
        lambda card: bw.WoEBinner().fit(SORTED, Y),
        lambda card: bw.WoEEncoder().fit_transform(SORTED, Y),
        lambda card: bw.Scorecard().fit(SORTED, Y),
        lambda card: bw.Scorecard().fit({"a": X["housing"], "b": SORTED["housing"]}, list(Y)),
        lambda card: card.evaluate(SORTED, Y),
        lambda card: card.score(SORTED, Y),
        lambda card: card.monitor(SORTED, Y),
        lambda card: bw.fit(X["utilization"], Y).refit(SORTED["utilization"], Y),
        lambda card: bw.fit(X["utilization"], Y).psi(SORTED["utilization"], WEIGHTS),
    ],
)
def test_same_index_labels_in_another_order_are_rejected(card, call):
    with pytest.raises(bw.BinwrightError, match=r"different order.*\.loc\[.*to_numpy"):
        call(card)


@pytest.mark.parametrize("convert", [np.asarray, list, lambda y: y.set_axis(y.index + 1)])
def test_other_inputs_are_paired_by_position(convert):
    actual = bw.fit(SORTED["utilization"], convert(Y[SORTED.index]))
    assert actual.iv == bw.fit(X["utilization"], Y).iv


def test_frame_row_and_records_are_scored(card):
    expected = card.points(X[:3]).tolist()
    assert card.points(X.iloc[1]).tolist() == expected[1:2]
    assert card.points(X[:3].to_dict("records")).tolist() == expected
    assert card.reasons(X.iloc[0]).equals(card.reasons(X[:1]))
