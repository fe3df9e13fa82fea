import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from statsmodels.stats.outliers_influence import variance_inflation_factor

import binwright as bw
from tests.samples import make_rows

NO_SCREENING = {"alpha": None, "min_iv": None, "max_correlation": None}


def build_design_matrix(card, X):
    woe = [binning.transform(X[name]) for name, binning in card.binnings_.items()]
    return np.column_stack([np.ones(len(woe[0])), *woe])


def test_statistics_match_statsmodels(card, loans):
    X, y = loans
    matrix, table = build_design_matrix(card, X), card.coefficients_
    reference = sm.Logit(y, matrix).fit(disp=False, tol=1e-12)
    np.testing.assert_allclose(table["coefficient"], reference.params, rtol=1e-8)
    np.testing.assert_allclose(table["std_error"], reference.bse, rtol=1e-8)
    np.testing.assert_allclose(table["p_value"], reference.pvalues, rtol=1e-5)
    vif = [variance_inflation_factor(matrix, index) for index in range(1, matrix.shape[1])]
    np.testing.assert_allclose(table["vif"][1:], vif)
    np.testing.assert_allclose(card.predict_proba(X)[:, 1], reference.predict(), rtol=1e-7)


@pytest.mark.filterwarnings("ignore:.*may be a leak:binwright.BinwrightWarning")
def test_public_tables_match_statsmodels_with_positive_coefficients(each_real_table):
    X, y = each_real_table.X[:8000], each_real_table.y[:8000]
    X = X.loc[:, (X.nunique() <= 12) | X.columns.isin(X.select_dtypes("number"))]  # no optimism
    card = bw.Scorecard().fit(X, y)
    reference = sm.Logit(y, build_design_matrix(card, X)).fit(disp=False, tol=1e-12)
    np.testing.assert_allclose(card.coefficients_["coefficient"], reference.params, atol=1e-7)
    assert (card.coefficients_["coefficient"][1:] > 0).all()
    assert {*card.binnings_, *card.dropped_} == set(X)


def test_ridge_penalty_matches_scikit_learn(loans):
    X, y = loans
    card = bw.Scorecard(penalty=20).fit(X, y)
    reference = LogisticRegression(alpha=20, solver="newton-cholesky", tol=1e-12)
    np.testing.assert_allclose(
        card.coefficients_["coefficient"][1:],
        reference.fit(build_design_matrix(card, X)[:, 1:], y).coef_[0],
        rtol=1e-7,
    )
    assert card.coefficients_["std_error"].isna().all()


def test_frequency_weights_equal_repeated_rows(loans):
    X, y = loans
    repeat_counts = np.arange(len(y)) % 3
    row_indices = np.repeat(np.arange(len(y)), repeat_counts)
    expected = bw.Scorecard().fit(X.iloc[row_indices], y[row_indices])
    card = bw.Scorecard(overrides=expected.binnings_, weight_kind="frequency")
    card.fit(X[list(expected.binnings_)], y, sample_weight=repeat_counts)
    column_names = ["coefficient", "std_error"]
    np.testing.assert_allclose(
        card.coefficients_[column_names], expected.coefficients_[column_names], 1e-6
    )


@pytest.mark.parametrize("scale", [1e-45, 1e45])
@pytest.mark.parametrize("weighting", ["uneven", "by class"])
def test_sampling_weights_give_sandwich_standard_errors(loans, scale, weighting):
    X, y = loans
    weights = (
        np.random.default_rng(0).lognormal(size=len(y)) if weighting == "uneven" else 10 - 9.0 * y
    )
    card = bw.Scorecard().fit(X, y, sample_weight=weights * scale)
    model = sm.GLM(y, build_design_matrix(card, X), sm.families.Binomial(), var_weights=weights)
    reference = model.fit(cov_type="HC0", tol=1e-12)
    np.testing.assert_allclose(card.coefficients_["coefficient"], reference.params, rtol=1e-6)
    np.testing.assert_allclose(card.coefficients_["std_error"], reference.bse, rtol=1e-5)
    risk = -card.points(X)
    false_positive_rates, true_positive_rates, _ = roc_curve(y, risk, sample_weight=weights)
    assert card.metrics_["auc"] == pytest.approx(roc_auc_score(y, risk, sample_weight=weights))
    assert card.metrics_["ks"] == pytest.approx((true_positive_rates - false_positive_rates).max())
    assert card.evaluate(X, y, weights) == pytest.approx(card.metrics_)


def test_negative_coefficient_is_dropped_unless_forced():
    rng = np.random.default_rng(0)
    cause, error = rng.normal(size=(2, 6000))
    X = {"cause": cause, "proxy": cause + error}
    y = rng.random(6000) < 1 / (1 + np.exp(1 - 1.2 * cause + 0.35 * X["proxy"]))
    assert "wrong sign" in bw.Scorecard().fit(X, y).dropped_["proxy"]
    for option in {"drop_wrong_signs": False}, {"keep": ["proxy"]}:
        card = bw.Scorecard(**option).fit(X, y)
        assert card.coef_[0, 1] < 0
        assert "wrong sign" in card.card_.notes[-1]


def test_collinear_feature_is_dropped(loans):
    X = {"age": loans[0]["age"], "months": loans[0]["age"] * 12}
    assert "linear combination" in bw.Scorecard(**NO_SCREENING).fit(X, loans[1]).dropped_["months"]


def test_lowest_iv_feature_above_max_vif_is_dropped():
    rng = np.random.default_rng(0)
    first, second = rng.integers(2, size=(2, 4000))
    X = {"first": first, "second": second, "sum": (first + second) * (rng.random(4000) < 0.99)}
    y = rng.random(4000) < 1 / (1 + np.exp(2 - first - 0.7 * second))
    unlimited = bw.Scorecard(max_vif=None, drop_wrong_signs=False, alpha_to_remove=None).fit(X, y)
    assert unlimited.coefficients_["vif"].min() > 10
    assert "VIF" in bw.Scorecard().fit(X, y).dropped_["second"]


def test_perfect_separation_warning_names_the_feature(loans):
    X, y = loans
    with pytest.warns(bw.BinwrightWarning, match="perfect separation.* 'written_off' hold"):
        card = bw.Scorecard().fit(X.assign(written_off=y), y)
    assert card.metrics_["auc"] == 1
    assert np.abs(card.table_["points"]).max() < 1000


def test_pure_bin_probability_is_smoothed_like_its_woe():
    x, y = make_rows((1, 60, 0), (2, 60, 40))
    with pytest.warns(bw.BinwrightWarning, match="perfect separation"):
        card = bw.Scorecard().fit({"x": x}, y)
    expected = [(1 / 3) / 61, (40 + 1 / 3) / 61]
    np.testing.assert_allclose(card.predict_proba({"x": [1, 2]})[:, 1], expected)


def test_many_features_do_not_overflow_the_pattern_key():
    rng = np.random.default_rng(0)
    y = rng.random(1500) < 0.4
    X = {f"x{index}": rng.normal(0.2 * y) for index in range(40)}
    card = bw.Scorecard(**NO_SCREENING).fit(X, y)
    reference = sm.Logit(y, build_design_matrix(card, X)).fit(disp=False)
    np.testing.assert_allclose(card.coefficients_["coefficient"], reference.params, atol=1e-7)
