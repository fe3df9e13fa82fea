"""An aggregated table that lacks `weight_kind="frequency"` gets a message with that remedy."""

import pytest

import binwright as bw

GRADES, OUTCOMES, LOAN_COUNTS = list("aabb"), [0, 1, 0, 1], [900, 100, 700, 300]


def test_fit_warns_when_all_levels_are_pooled():
    with pytest.warns(bw.BinwrightWarning, match="weight_kind='frequency'"):
        bw.fit(GRADES, OUTCOMES, weights=LOAN_COUNTS)
    assert bw.fit(GRADES, OUTCOMES, weights=LOAN_COUNTS, weight_kind="frequency").n_bins == 2


@pytest.mark.parametrize("card_type", [bw.Scorecard, bw.JointScorecard])
def test_drop_reason_names_the_option(card_type):
    with pytest.warns(bw.BinwrightWarning):
        card = card_type().fit({"grade": GRADES}, OUTCOMES, sample_weight=LOAN_COUNTS)
    assert "weight_kind='frequency'" in card.dropped_["grade"]
