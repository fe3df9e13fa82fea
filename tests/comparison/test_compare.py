from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.core.registry import METHODS, Capabilities, Proposal
from tests.samples import THREE_GROUP_IV, make_rows, make_three_groups


@dataclass(frozen=True)
class FixedCuts:
    cuts: tuple[float, ...]
    capabilities = Capabilities(kinds={"numerical"}, chooses_shape=True)

    def solve(self, problem, rng):
        return Proposal(self.cuts if len(self.cuts) + 1 >= problem.min_bins else None)


@pytest.fixture(scope="module")
def loans():
    table = bw.demo_loans(2000)
    return table, table["outcome"] == "Default"


@pytest.mark.parametrize("feature", ["age", "purpose"])
def test_compare_has_a_row_per_supported_method(loans, feature):
    table, y = loans
    comparison = bw.compare(table[feature], y, folds=2, max_bins=4, candidates=12).set_index(
        "method"
    )
    kind = "numerical" if feature == "age" else "categorical"
    assert set(comparison.index) == {
        name for name in METHODS if kind in METHODS[name].capabilities.kinds
    }
    assert comparison["share_of_optimum"].between(0, 1).all()
    assert comparison["share_of_optimum"].iloc[0] == 1
    assert comparison["cv_iv"].notna().all()
    for method, row in comparison.iterrows():
        binning = bw.fit(table[feature], y, method=method, max_bins=4, candidates=12)
        expected = [binning.iv, binning.n_bins, binning.trend, binning.status]
        assert list(row[["iv", "bins", "trend", "status"]]) == expected


def test_the_optimum_is_found_even_if_no_exact_method_is_listed():
    x, y = make_three_groups()
    (row,) = bw.compare(x, y, FixedCuts((1,))).to_dict("records")
    iv = bw.fit(x, y, cuts=[1]).iv
    assert row["share_of_optimum"] == pytest.approx(iv / THREE_GROUP_IV, abs=1e-4)
    assert row["gap"] == pytest.approx(THREE_GROUP_IV / iv - 1, abs=1e-4)


def test_turn_rejected_by_auto_is_compared_with_the_optimal_turn():
    x, y = make_rows((1, 100, 14), (2, 100, 10), (3, 100, 20), (4, 100, 30))
    comparison = bw.compare(x, y, ["dplc", FixedCuts((1, 2))]).set_index("trend")
    valley = bw.fit(x, y, trend="valley").iv
    assert comparison["share_of_optimum"]["ascending"] == 1
    assert comparison["share_of_optimum"]["valley"] == pytest.approx(
        comparison["iv"]["valley"] / valley
    )


def test_methods_without_bins_come_last_with_their_reason():
    x, y = make_three_groups()
    comparison = bw.compare(x, y, [FixedCuts((1, 2)), "dplc"], max_bins=2, resamples=3)
    assert list(comparison["status"]) == ["optimal", "failed"]
    assert "break min_bins=1, max_bins=2" in comparison["note"][1]
    assert comparison.loc[1, ["iv", "bins", "cv_iv", "woe_spread"]].isna().all()
    comparison = bw.compare(*make_three_groups("abc"), FixedCuts((1,)), resamples=3)
    assert list(comparison.loc[0, ["status", "note"]]) == [
        "skipped",
        "does not handle categorical columns",
    ]


def test_relaxed_result_has_no_share_of_optimum():
    comparison = bw.compare(*make_three_groups(), [FixedCuts((1,)), "dplc"], min_bins=3)
    assert list(comparison["status"]) == ["optimal", "relaxed"]
    assert np.isnan(comparison["share_of_optimum"][1])


def test_results_depend_on_the_seed_and_not_on_row_order_or_other_methods(loans):
    table, y = loans
    weights = np.random.default_rng(0).random(len(y))
    for feature in "income", "housing":

        def compute_row_json(order, methods=("dplc",), seed=0, x=table[feature]):
            arguments = {"weights": weights[order], "resamples": 4, "seed": seed}
            comparison = bw.compare(x.iloc[order], y.iloc[order], methods, **arguments)
            return comparison.query("method == 'dplc'").drop(columns="seconds").iloc[0].to_json()

        order = np.arange(len(y))
        assert (
            compute_row_json(order)
            == compute_row_json(order[::-1], [FixedCuts(()), "dplc"])
            != compute_row_json(order, seed=1)
        )


@pytest.mark.parametrize("x", [[1.0] * 40, [np.nan] * 40, [None] * 39 + ["a"], range(40)])
@pytest.mark.parametrize("events", [1, 2, 20])
def test_degenerate_columns_reach_the_optimum(x, events):
    (row,) = bw.compare(list(x), np.arange(40) < events, "dplc", resamples=3).to_dict("records")
    assert (row["share_of_optimum"], row["refits"]) == (1, 3)
    assert np.isnan(row["cv_iv"]) == (events == 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["dpl"]}, "did you mean 'dplc'"),
        ({"methods": []}, "empty"),
        ({"method": "dplc"}, "takes `methods`"),
        ({"cuts": [1]}, "no `cuts`"),
        ({"folds": 1}, "folds must be at least 2"),
        ({"resamples": True}, "resamples must be a whole number"),
        ({"max_reversal_z": 1}, "needs `period`"),
    ],
)
def test_compare_rejects_invalid_arguments(arguments, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.compare(*make_three_groups(), **arguments)


class TestProfiles:
    def test_fixed_cuts_do_not_move_and_their_woe_has_its_standard_error(self):
        x, y = make_rows((1, 3000, 300), (2, 1000, 400))
        row = bw.compare(x, y, FixedCuts((1,)), resamples=400, folds=0).iloc[0]
        assert list(row[["cut_shift", "rows_moved", "bins_changed", "trend_changed"]]) == [0] * 4
        # With both class totals fixed, a share s of n rows has a log with variance (1/s - 1) / n.
        errors = np.sqrt(1 / np.array([[300, 2700], [400, 600]]) @ [1, 1] - 1 / 700 - 1 / 3300)
        assert row["woe_spread"] == pytest.approx(errors @ [0.75, 0.25], rel=0.1)

    def test_cut_shift_equals_known_displacement(self):
        class Alternating(FixedCuts):
            """Cuts at 1 for the whole sample, whose cells are equal, and at 2 for a resample."""

            def solve(self, problem, rng):
                sizes = problem.counts.cells()[1].sum(axis=1)
                return Proposal((1,) if (sizes == sizes[0]).all() else (2,))

        x, y = make_rows(*((value, 1000, 100 * value) for value in range(1, 6)))
        row = bw.compare(x, y, Alternating(()), resamples=5).iloc[0]
        assert list(row[["cut_shift", "rows_moved"]]) == pytest.approx([0.2, 0.2])

    def test_noise_is_less_stable_than_signal(self, loans):
        table, y = loans
        signal, noise = (
            bw.compare(table[name], y, "dplc", resamples=40, trend="monotone", special=-9).iloc[0]
            for name in ("bureau_score", "noise")
        )
        assert signal["trend_changed"] == 0 < noise["trend_changed"]
        assert signal["bins_changed"] < noise["bins_changed"]
        assert signal["iv_lost"] < signal["iv"] / 3
        assert noise["iv_lost"] > noise["iv"] / 2

    def test_iv_lost_estimates_the_loss_on_new_rows(self):
        rng = np.random.default_rng(0)

        def draw_sample(size):
            x = rng.normal(size=size)
            return x, rng.random(size) < 1 / (1 + np.exp(1 - x / 2))

        (new_x, new_y), losses = draw_sample(200_000), []
        for x, y in (draw_sample(1000) for _ in range(60)):
            fitted = bw.fit(x, y)
            woe = fitted.transform(new_x)
            estimate = bw.compare(x, y, "dplc", resamples=5, folds=0)["iv_lost"][0]
            losses.append((estimate, fitted.iv - (woe[new_y].mean() - woe[~new_y].mean())))
        estimated, actual = pd.DataFrame(losses).mean()
        assert estimated == pytest.approx(actual, rel=0.3)


def test_share_of_optimum_and_gap_subtract_the_bin_penalty():
    x, y = make_rows((1, 1000, 100), (2, 1000, 300), (3, 1000, 320))
    two_bin_iv, three_bin_iv = (bw.fit(x, y, cuts=cuts).iv for cuts in ([1], [1, 2]))
    table = bw.compare(x, y, [FixedCuts((1, 2)), "dplc"], folds=0, bin_penalty=0.05)
    share = (three_bin_iv - 0.1) / (two_bin_iv - 0.05)
    assert table["bins"].tolist() == [2, 3]
    assert table["share_of_optimum"].tolist() == pytest.approx([1, share])
    assert table["gap"].tolist() == pytest.approx([0, 1 / share - 1])
