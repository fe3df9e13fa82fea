from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import binwright as bw
from binwright.core.constraints import BinConstraint
from binwright.formulations import MixedIntegerProgram
from tests.cases import CASES
from tests.samples import make_rows

EMPTY_CARD = "ignore:no feature was selected"


@pytest.fixture(scope="module")
def joint_card(loans):
    return bw.JointScorecard(special=[-9]).fit(*loans)


def get_regular_bins(card, feature):
    return card.table_.query("feature == @feature and kind == 'regular'")


def test_holdout_auc_is_above_that_of_the_woe_card(joint_card, card):
    X = bw.demo_loans(30_000, seed=1)
    y = X["outcome"] == "Default"
    assert joint_card.evaluate(X, y)["auc"] > card.evaluate(X, y)["auc"] + 0.003


def test_mean_probability_equals_the_event_rate(joint_card, loans):
    assert joint_card.predict_proba(loans[0])[:, 1].mean() == pytest.approx(loans[1].mean(), 1e-4)


def test_table_matches_a_recount_and_the_scores(joint_card, loans):
    (X, y), scores = loans, 0
    for name, binning in joint_card.binnings_.items():
        indices = binning.transform(X[name], "index")
        table = joint_card.table_.query("feature == @name and kind != 'unseen'")
        assert np.bincount(indices, y, len(table)).tolist() == table["events"].tolist()
        assert (binning.status, binning.bound) == ("feasible", None)
        scores += table["points"].to_numpy()[indices]
    np.testing.assert_allclose(joint_card.points(X), scores)
    assert bw.JointScorecard.from_json(joint_card.to_json()).card_ == joint_card.card_


def test_result_does_not_depend_on_row_order_or_threads(joint_card, loans):
    order = np.random.default_rng(0).permutation(len(loans[1]))
    shuffled = bw.JointScorecard(special=[-9], n_jobs=2).fit(loans[0].iloc[order], loans[1][order])
    assert shuffled.to_json() == joint_card.to_json()


def test_frequency_weights_equal_repeated_rows_and_sampling_weights_have_no_scale(loans):
    X, y = loans[0][["bureau_score", "age", "utilization"]], loans[1]
    weights = np.random.default_rng(0).integers(0, 3, len(y))
    repeated = bw.JointScorecard().fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    weighted = bw.JointScorecard(weight_kind="frequency").fit(X, y, weights)
    np.testing.assert_allclose(weighted.points(X), repeated.points(X), atol=1e-3)
    small, large = (bw.JointScorecard().fit(X, y, weights * scale) for scale in (1, 1024))
    np.testing.assert_allclose(small.points(X), large.points(X), atol=1e-3)


@pytest.mark.parametrize("trend", ["ascending", "descending"])
def test_trend_holds_on_the_points_against_the_marginal_rates(trend):
    """`x` raises the risk given `z`, but its own event rate falls."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=5000)
    x = -z + 0.5 * rng.normal(size=5000)
    y = rng.random(5000) < expit(2 * z + x)
    card = bw.JointScorecard(keep=["x"], overrides={"x": {"trend": trend}})
    bins = get_regular_bins(card.fit({"x": x, "z": z}, y), "x")
    if trend == "ascending":
        assert len(bins) > 3 and bins["points"].is_monotonic_decreasing
        assert bins["event_rate"].iloc[0] > bins["event_rate"].iloc[-1]
    else:
        assert bins["points"].is_monotonic_increasing


class MaxWidth(BinConstraint):
    def allows(self, bins):
        return np.minimum(bins.upper, 1) - np.maximum(bins.lower, 0) <= 0.3


def test_limits_and_custom_constraints_apply(loans):
    overrides = {
        "utilization": {"constraints": [MaxWidth()], "max_bins": 5},
        "age": {"method": MixedIntegerProgram(), "constraints": [bw.MaxConcentration(0.4)]},
    }
    card = bw.JointScorecard(max_bins=3, min_share=0.1, min_events=30, overrides=overrides)
    table = card.fit(*loans).table_.query("kind == 'regular'")
    assert table["share"].min() >= 0.1 and table["events"].min() >= 30
    assert table.query("feature != 'utilization'").groupby("feature").size().max() == 3
    assert np.diff([0, *card.binnings_["utilization"].cuts, 1]).max() <= 0.3
    assert (get_regular_bins(card, "age")["share"] ** 2).sum() <= 0.4


def test_manual_bins_and_rules_for_missing_values_are_kept(loans):
    X, y = loans
    overrides = {
        "age": {"cuts": [30, 60]},
        "purpose": bw.fit(X["purpose"], y, max_bins=2),
        "income": {"missing_rule": 0.0},
        "bureau_score": {"special": [-9], "special_rule": "nearest"},
    }
    card = bw.JointScorecard(overrides=overrides, keep=list(overrides)).fit(X, y)
    assert card.binnings_["age"].cuts == (30, 60)
    assert card.binnings_["purpose"].groups == overrides["purpose"].groups
    income = card.table_.query("feature == 'income'")
    average_points = np.average(income["points"], weights=income["count"])
    assert income["points"].iloc[-1] == pytest.approx(average_points, abs=1e-3)
    assert get_regular_bins(card, "bureau_score")["bin"].str.contains("special -9").sum() == 1


def test_ordinal_levels_are_grouped_in_their_order():
    rng, grades = np.random.default_rng(0), [f"g{index}" for index in range(100, 0, -1)]
    ranks = rng.integers(0, 100, 5000)
    x = pd.Categorical.from_codes(ranks, grades, ordered=True)
    card = bw.JointScorecard().fit({"grade": x}, rng.random(5000) < expit(ranks / 30 - 3))
    assert [level for group in card.binnings_["grade"].groups for level in group] == grades
    assert (np.diff(card.points({"grade": grades})) <= 0).all()


def test_small_bin_stands_only_on_strong_evidence():
    x = np.repeat([0, 1], [9900, 100])
    y = np.r_[np.arange(9900) < 500, np.arange(100) < 60]
    assert bw.JointScorecard().fit({"x": x}, y).binnings_["x"].cuts == (0,)
    weak = np.r_[np.arange(9900) < 500, np.arange(100) < 6]
    assert bw.JointScorecard(keep="x").fit({"x": x}, weak).binnings_["x"].n_bins == 1
    assert bw.JointScorecard(keep="x", min_share=0.05).fit({"x": x}, y).binnings_["x"].n_bins == 1


def test_few_missing_rows_do_not_earn_the_best_points(loans):
    X, y = loans[0].copy(), loans[1]
    X.loc[np.flatnonzero(y == 0)[:4], "utilization"] = np.nan
    points = bw.JointScorecard().fit(X, y).table_.query("feature == 'utilization'")["points"]
    assert points.iloc[-1] < points.iloc[:-1].max()


def test_useless_columns_are_dropped_with_their_reasons(loans):
    X, y = loans
    X = X.assign(copy=X["age"] * 2, constant=1, loan_id=range(len(y)), blank=np.nan)
    reasons = bw.JointScorecard().fit(X, y).dropped_
    assert "'age'" in reasons["copy"] and "identifier" in reasons["loan_id"]
    assert "same value" in reasons["constant"] and "same value" in reasons["blank"]


@pytest.mark.filterwarnings(EMPTY_CARD)
def test_card_of_pure_noise_is_empty_in_most_seeds():
    empty_count = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(1000, 10))).assign(level=rng.choice([*"abcdef"], 1000))
        y = rng.random(1000) < 0.2
        card = bw.JointScorecard().fit(X.rename(columns=str).add_prefix("c"), y)
        empty_count += not card.binnings_
    assert empty_count >= 36


def test_max_features_chooses_the_features_together():
    """`first` and `second` are strongest alone, but repeat each other."""
    rng = np.random.default_rng(0)
    shared, other, noise = rng.normal(size=(3, 4000))
    X = pd.DataFrame({"first": shared, "second": shared + 0.3 * noise, "other": other})
    y = rng.random(4000) < expit(X["first"] + 0.5 * X["second"] + 0.6 * other)
    card = bw.JointScorecard(max_features=2).fit(X, y)
    losses = {
        pair: log_loss(y, bw.JointScorecard().fit(X[[*pair]], y).predict_proba(X))
        for pair in combinations(X, 2)
    }
    assert tuple(card.binnings_) == min(losses, key=losses.get) == ("first", "other")
    assert "max_features=2" in card.dropped_["second"]


def test_feature_path_equals_cross_validation_of_each_size(loans):
    X, y = loans[0][["bureau_score", "age", "utilization", "housing"]], loans[1]
    folds = StratifiedKFold(2)
    path = bw.JointScorecard().compute_feature_path(X, y, feature_counts=[1, 3], cv=folds)
    for row in path.table.itertuples():
        card = bw.JointScorecard(max_features=row.max_features)
        assert row.auc == pytest.approx(
            cross_val_score(card, X, y, cv=folds, scoring="roc_auc").mean()
        )
        assert row.features == tuple(card.fit(X, y).binnings_)


def test_intervals_and_contributions_match_a_logistic_regression_on_the_bins():
    X = bw.demo_loans(40_000)
    y, names = X["outcome"] == "Default", ["bureau_score", "utilization"]
    card = bw.JointScorecard().fit(X[names], y)
    dummies = [pd.get_dummies(card.binnings_[name].transform(X[name], "index")) for name in names]
    design = np.hstack([dummies[0], dummies[1].iloc[:, 1:]]).astype(float)
    full, reduced = (sm.Logit(y, columns).fit(disp=0) for columns in (design, design[:, :6]))
    centering = np.eye(6) - dummies[0].mean().to_numpy()
    std_errors = np.sqrt(np.diag(centering @ full.cov_params().to_numpy()[:6, :6] @ centering.T))
    bins = get_regular_bins(card, "bureau_score")
    half_widths = (bins["points_high"] - bins["points_low"]) / 2 / card.card_.scaling.factor
    np.testing.assert_allclose(half_widths, 1.96 * std_errors, rtol=0.03)
    contribution = card.contributions_.set_index("feature").loc["utilization", "contribution"]
    assert contribution == pytest.approx(full.llf - reduced.llf, rel=0.1)


def test_rows_without_a_bureau_record_get_their_observed_rate(real_table):
    table = real_table("heloc")
    has_no_record = (table.X == -9).all(axis=1).to_numpy()
    for options in {}, {"special": [-7, -8, -9]}:
        card = bw.JointScorecard(**options).fit(table.X, table.y)
        probability = card.predict_proba(table.X)[has_no_record, 1].mean()
        assert probability == pytest.approx(table.y[has_no_record].mean(), abs=0.01)


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_degenerate_columns_give_finite_calibrated_scores(case):
    card = bw.JointScorecard(keep="x", **case.options).fit({"x": case.x}, case.y, case.weights)
    reloaded = bw.JointScorecard.from_json(card.to_json())
    assert np.isfinite(reloaded.points({"x": case.probes})).all()
    totals = card.card_.score_bands.totals
    probabilities = reloaded.card_.compute_probability({"x": case.x})
    assert np.average(probabilities, weights=case.weights) == pytest.approx(totals.rate, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_features": 0}, "max_features must be a whole number of at least 1"),
        ({"interactions": -1}, "interactions must be a whole number from 0"),
        ({"objective": "js"}, "remove `objective`"),
        ({"max_features": 1, "keep": ["age", "income"]}, "max_features=1 is below the 2"),
    ],
)
def test_invalid_options_are_rejected(loans, options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.JointScorecard(**options).fit(*loans)


def test_command_saves_the_same_card_as_python(run, loans_csv, tmp_path):
    command = "scorecard loans.csv --target outcome --event Default --max-features 3"
    assert "--max-features needs --joint" in run(command, fails=True).err
    assert "--penalty does not apply" in run(f"{command} --joint --penalty 1", fails=True).err
    assert "contribution" in run(f"{command} --joint --out card.json").out
    run("score card.json loans.csv --out scores.csv")
    X = loans_csv.drop(columns=["outcome", "application_date"])
    card = bw.JointScorecard(max_features=3, event="Default").fit(X, loans_csv["outcome"])
    np.testing.assert_allclose(pd.read_csv(tmp_path / "scores.csv")["score"], card.points(X))


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
@parametrize_with_checks(
    [bw.JointScorecard(event=1, weight_kind="frequency")],
    expected_failed_checks=lambda _: {
        "check_classifiers_classes": "its labels require an explicit `event`"
    },
    xfail_strict=True,
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


def test_extreme_value_of_two_rows_gets_no_bin():
    x = np.repeat([0, 1, 2, 9], [2000, 500, 200, 2])
    y = np.r_[np.arange(2000) < 100, np.arange(500) < 100, np.arange(200) < 120, True, True]
    assert bw.JointScorecard().fit({"x": x}, y).binnings_["x"].cuts == (0, 1)


def test_feature_is_not_a_duplicate_of_a_dropped_identifier():
    rng = np.random.default_rng(0)
    score = np.sort(rng.normal(size=3000))
    X = pd.DataFrame({"id": range(len(score)), "score": score})
    card = bw.JointScorecard().fit(X, rng.random(len(score)) < expit(score - 1))
    assert (list(card.binnings_), list(card.dropped_)) == (["score"], ["id"])


@pytest.mark.parametrize("card_type", [bw.Scorecard, bw.JointScorecard])
def test_warning_of_a_fit_is_attributed_to_the_caller(card_type):
    with pytest.warns(bw.BinwrightWarning, match="no feature was selected") as caught:
        card_type().fit({"x": [1, 1, 2, 2] * 50}, [0, 1] * 100)
    assert [warning.filename for warning in caught] == [__file__]


def test_feature_path_accepts_a_training_level_under_the_error_rule():
    X, y = {"x": ["a", "b"] * 100 + ["once"]}, [0, 0, 0, 1] * 50 + [1]
    actual, expected = (
        bw.JointScorecard(min_level_rows=1, unseen_rule=rule).compute_feature_path(X, y).table
        for rule in ("error", "auto")
    )
    assert actual.equals(expected)


@pytest.mark.parametrize("card_type", [bw.Scorecard, bw.JointScorecard])
def test_merged_special_values_with_different_fixed_woe_are_fitted(card_type):
    x, y = make_rows((1, 500, 50), (2, 500, 200), (-9, 10, 9), (-8, 10, 9))
    points = []
    for rule in {-9: 1.0, -8: -1.0}, "own":
        merged = bw.fit(x, y, special=[-9, -8], special_rule=rule).merge(2, 3)
        points.append(card_type(overrides={"x": merged}).fit({"x": x}, y).points({"x": [1, 2, -8]}))
    assert points[0].tolist() == points[1].tolist()
    assert points[0].argmin() == 2
