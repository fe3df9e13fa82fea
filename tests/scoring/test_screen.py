import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, ks_2samp
from sklearn.metrics import roc_auc_score

import binwright as bw
from binwright.scoring import permutation_test
from binwright.scoring.permutation_test import PermutationTest
from experiments.screen_calibration import NOISE, make_signal_design, measure_selection
from tests.samples import make_rows

pytestmark = pytest.mark.filterwarnings("ignore:.*may be a leak:binwright.BinwrightWarning")


def screen_by_feature(X, y, **options):
    return bw.screen(X, y, **options).set_index("feature")


def test_noise_exceeds_min_iv_but_is_rarely_selected():
    rng = np.random.default_rng(0)
    result = bw.screen(rng.normal(size=(1000, 600)), rng.random(1000) < 0.15)
    assert (result["iv"] > 0.02).mean() > 0.85
    assert result["selected"].mean() <= 0.07
    assert result["iv_adjusted"].median() < 0.01


@pytest.mark.parametrize("noise", ["40 levels", "uneven weights"])
def test_categorical_and_weighted_noise_is_rarely_selected(noise):
    assert measure_selection(NOISE[noise], row_count=1000, table_count=2).selected <= 0.1


def test_feature_with_population_iv_of_one_tenth_is_selected():
    assert measure_selection(make_signal_design(0.1), row_count=5000, table_count=1).selected >= 0.9


def test_p_values_match_fisher_exact_test():
    x, y = make_rows(("a", 200, 40), ("b", 200, 46))
    p_values = [bw.screen({"x": x}, y, seed=seed)["p_value"][0] for seed in range(30)]
    assert np.mean(p_values) == pytest.approx(fisher_exact([[160, 40], [154, 46]])[1], abs=0.08)


def test_iv_adjustment_equals_mean_iv_of_permuted_target():
    rng = np.random.default_rng(1)
    y = rng.random(3000) < 0.2
    x = np.where(rng.random(3000) < 0.1, np.nan, rng.normal(y * 0.6))
    shuffled = np.mean([bw.fit(x, rng.permutation(y)).iv for _ in range(200)])
    results = pd.concat(bw.screen({"x": x}, y, seed=seed) for seed in range(12))
    assert (results["iv"] - results["iv_adjusted"]).mean() == pytest.approx(shuffled, rel=0.15)


def test_result_columns_match_independent_metrics(loans):
    X, y = loans
    result, woe = screen_by_feature(X, y), bw.fit(X["income"], y).transform(X["income"])
    assert result.loc["income", "gini"] == pytest.approx(2 * roc_auc_score(y, woe) - 1)
    assert result.loc["income", "ks"] == pytest.approx(ks_2samp(woe[y == 1], woe[y == 0])[0])
    assert result.loc["income", "missing_share"] == pytest.approx(X["income"].isna().mean())
    assert result["iv_adjusted"].is_monotonic_decreasing
    assert not result.loc["noise", "selected"]
    assert set(result.index[result["selected"]]) == set(bw.Scorecard().fit(X, y).binnings_)


def test_result_is_invariant_to_row_order_thread_count_and_weight_scale(loans):
    X, y = loans
    order = np.random.default_rng(0).permutation(len(y))
    expected = bw.screen(X, y)
    pd.testing.assert_frame_equal(bw.screen(X.iloc[order], y[order], n_jobs=2), expected)
    pd.testing.assert_frame_equal(bw.screen(X, y, weights=np.full(len(y), 1 / 1024)), expected)


def test_likely_leak_is_selected_with_a_warning(loans):
    X, y = loans
    with pytest.warns(bw.BinwrightWarning, match="'recoveries'.*leak"):
        leak = screen_by_feature(X[["age"]].assign(recoveries=y * X["age"]), y).loc["recoveries"]
    assert leak["selected"] and leak["likely_leak"] and leak["band"] == "suspicious"


def test_identifiers_are_flagged_even_if_predictive():
    y = np.arange(1000) < 300
    rng = np.random.default_rng(0)
    unique_integers = rng.choice(10**7, 1000, replace=False)
    X = {
        "row": np.arange(1000),
        "LoanID": unique_integers,
        "code": unique_integers.astype(str),
        "paid": unique_integers,
    }
    result = screen_by_feature(X, y)
    assert set(result.index[result["identifier"]]) == {"row", "LoanID", "code"}
    assert not result.loc["row", "selected"]
    assert screen_by_feature(X, y, keep="row").loc["row", "selected"]


def test_correlated_feature_with_lower_iv_is_rejected(loans):
    X, y = loans
    pair = {"score": X["bureau_score"], "rounded": X["bureau_score"].round(-1), "age": X["age"]}
    result = screen_by_feature(pair, y)
    assert result["selected"].to_dict() == {"score": True, "rounded": False, "age": True}
    assert result["correlated_with"].dropna().to_dict() == {"score": "rounded", "rounded": "score"}
    woe = bw.WoEBinner().fit_transform(pair, y)
    assert result.loc["rounded", "correlation"] == pytest.approx(np.corrcoef(woe.T)[0, 1])
    assert screen_by_feature(pair, y, max_correlation=None)["selected"].all()


def test_unusable_columns_are_listed_with_a_reason():
    X = {"same": [1] * 4, "empty": [None] * 4, "day": pd.date_range("2024", periods=4)}
    with pytest.warns(bw.BinwrightWarning, match="skipped column 'day'"):
        result = screen_by_feature(X, [0, 1, 0, 1])
    assert not result["selected"].any()
    assert "dates" in result.loc["day", "reason"]
    assert "same WoE" in result.loc["empty", "reason"]


@pytest.mark.parametrize("option", [{"alpha": 0}, {"min_iv": -1}, {"keep": ["agee"]}, {"keep": 3}])
def test_invalid_criterion_is_named_in_the_error(loans, option):
    with pytest.raises(bw.BinwrightError, match=next(iter(option))):
        bw.screen(*loans, **option)


def test_statistics_do_not_depend_on_other_columns():
    rng = np.random.default_rng(2)
    y = rng.random(2000) < 0.2
    X = pd.DataFrame(rng.normal(y[:, None] * 0.5, size=(2000, 5)), columns=list("abcde"))
    X.loc[:299, "c"] = np.nan
    X["e"] = X["e"].round(1)
    options = {"b": {"max_bins": 2}}
    together = screen_by_feature(X, y, overrides=options)
    for name in X:
        alone = screen_by_feature(X[[name]], y, **options.get(name, {}))
        for statistic in "iv_adjusted", "p_value":
            assert alone.loc[name, statistic] == together.loc[name, statistic]


@pytest.mark.parametrize(
    "options", [{}, {"trend": "none"}, {"max_bins": 3, "min_share": 0.2}, {"min_share": 0.5}]
)
def test_merged_cells_retain_the_mean_iv_of_all_cuts(options, monkeypatch):
    rng = np.random.default_rng(1)
    y = rng.random(2000) < 0.2
    x = np.minimum(rng.lognormal(3.5, 1, 2000).round(), 120) * (rng.random(2000) < 0.7)
    test = PermutationTest(bw.problem(x, y, **options), seed=0)
    actual = test.compute_mean_iv({})
    monkeypatch.setattr(permutation_test, "merge_to_extreme_cuts", lambda tables, _: tables)
    assert actual == pytest.approx(test.compute_mean_iv({}), rel=0.05)


def test_single_cut_bound_is_conservative_on_noise_and_small_on_a_weak_effect():
    def compute_bound(x, y):
        test = PermutationTest(bw.problem(x, y), seed=0)
        return test._compute_cut_bound(bw.fit(x, y), test._count_cells(32)[:-1])

    rng = np.random.default_rng(4)
    y = rng.random(5000) < 0.2
    assert np.mean([compute_bound(rng.normal(size=5000), y) < 0.2 for _ in range(100)]) < 0.1
    assert compute_bound(rng.normal(y * 0.25), y) < 0.01


@pytest.mark.parametrize("trend", ["auto", "monotone", "descending", "peak", "none"])
def test_upper_bounds_do_not_change_p_values(trend, monkeypatch):
    rng = np.random.default_rng(3)
    y = rng.random(800) < 0.2
    X = pd.DataFrame(rng.normal(y[:, None] * np.linspace(-0.3, 0.3, 5), size=(800, 5)))
    X["levels"], X["ties"] = rng.integers(8, size=800).astype(str), X[0].round().mask(X[1] > 1)
    monkeypatch.setattr(PermutationTest, "compute_mean_iv", lambda *_: 0.0)
    actual = bw.screen(X, y, trend=trend)["p_value"]
    monkeypatch.setattr(PermutationTest, "_compute_upper_bounds", lambda *_: np.inf)
    assert actual.tolist() == bw.screen(X, y, trend=trend)["p_value"].tolist()
