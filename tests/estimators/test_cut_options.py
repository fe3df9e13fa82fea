"""`fixed_cuts`, `cut_step`, `bin_penalty` and the convex trend in the estimators."""

import numpy as np
import pytest

import binwright as bw


@pytest.fixture(scope="module")
def rows():
    loans = bw.demo_loans(4000)
    return loans[["age", "bureau_score", "utilization"]], (loans["outcome"] == "Default").astype(
        int
    )


@pytest.mark.parametrize(
    "estimator", [bw.WoEBinner, bw.TargetBinner, bw.Scorecard, bw.JointScorecard]
)
def test_printed_cuts_are_fixed_or_multiples(estimator, rows):
    overrides = {
        "bureau_score": {"cut_step": 25, "fixed_cuts": [612.5]},
        "utilization": {"fixed_cuts": [0.3333]},
    }
    binnings = estimator(cut_step=0.125, overrides=overrides).fit(*rows).binnings_
    for name, step, fixed_cut in ("bureau_score", 25, 612.5), ("utilization", 0.125, 0.3333):
        assert {cut for cut in binnings[name].cuts if cut % step} == {fixed_cut}
        assert binnings[name].n_bins > 2


@pytest.mark.parametrize("estimator", [bw.WoEBinner, bw.Scorecard, bw.JointScorecard])
def test_bin_penalty_is_in_units_of_iv(estimator, rows):
    bin_counts = [
        estimator(bin_penalty=penalty).fit(*rows).binnings_["bureau_score"].n_bins
        for penalty in (0, 0.03)
    ]
    assert 2 <= bin_counts[1] <= 4 < bin_counts[0]


def test_joint_points_follow_a_convex_trend(rows):
    card = bw.JointScorecard(trend="convex").fit(*rows)
    for name, binning in card.binnings_.items():
        points = card.table_.loc[card.table_["feature"] == name, "points"].to_numpy()
        assert (np.diff(points[: binning.n_bins], 2) <= 2).all()  # points fall as the risk rises


@pytest.mark.parametrize("estimator", [bw.Scorecard, bw.JointScorecard])
def test_fixed_cuts_outside_the_data_are_kept(estimator, rows):
    X, y = rows
    card = estimator(overrides={"age": {"fixed_cuts": [5, 40, 200], "max_bins": 8}}).fit(X, y)
    expected = estimator(overrides={"age": {"fixed_cuts": [40]}}).fit(X, y)
    assert card.binnings_["age"].cuts == (5, *expected.binnings_["age"].cuts, 200)
    assert card.predict_proba(X) == pytest.approx(expected.predict_proba(X))
    assert np.isfinite(card.predict_proba(X[:1].assign(age=1.0))).all()
