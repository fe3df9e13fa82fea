import json
import pickle
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import binwright as bw
from tests.cases import CASES, get_card_woe
from tests.samples import make_three_groups

X, Y = make_three_groups(("a", "b", "c"))


def test_points_match_the_scaling_formula():
    card = bw.Scorecard(base_points=600, odds=50, pdo=20).fit({"x": X}, Y)
    np.testing.assert_allclose([card.coef_[0, 0], card.intercept_[0]], [1, -np.log(2)])
    new = {"x": ["a", "b", "c", "z"]}
    np.testing.assert_allclose(card.points(new), [550.52, 511.57, 475.42, 507.12], atol=0.01)
    non_event_probability, event_probability = card.predict_proba(new).T
    np.testing.assert_allclose(
        card.points(new), 600 + 20 * np.log2(non_event_probability / event_probability / 50)
    )
    assert card.table_["bin"].tolist() == ["a", "b", "c", "missing", "unseen"]


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_reloaded_card_gives_expected_points_for_each_case(case):
    card = bw.Scorecard(min_iv=None, alpha=None, **case.options)
    card = bw.Scorecard.from_json(card.fit({"x": case.x}, case.y, case.weights).to_json())
    slope = card.coef_.sum()
    assert (slope > 0) == (case.iv > 0)
    if "pure" not in case.name and case.name != "rare events" and case.iv:
        assert slope == pytest.approx(1, abs=0.03)  # shrinking a small bin may move it slightly
    log_odds = card.intercept_ + slope * get_card_woe(card, case)
    expected = 600 - 20 * (log_odds + np.log(50)) / np.log(2)
    np.testing.assert_allclose(card.points({"x": case.probes}), expected, atol=0.01)


@pytest.mark.parametrize("whole_points", [False, True])
def test_scores_are_identical_across_batches_formats_and_reloads(loans, whole_points):
    X, y = loans
    card = bw.Scorecard(whole_points=whole_points).fit(X, y)
    scores = card.points(X)
    assert [card.points(X[row_index : row_index + 1])[0] for row_index in range(100)] == scores[
        :100
    ].tolist()
    assert card.points(X.iloc[0].to_dict()).tolist() == [scores[0]]
    reloaded = bw.Scorecard.from_json(card.to_json())
    assert reloaded.to_json() == card.to_json()
    for restored in reloaded, pickle.loads(pickle.dumps(card)):
        np.testing.assert_array_equal(restored.points(X), scores)
    for table in X.iloc[:, ::-1].assign(extra=1), pl.from_pandas(X), X.to_numpy():
        np.testing.assert_array_equal(card.points(table), scores)
    expected_scores = sum(
        feature_table.set_index("bin")["points"][
            card.binnings_[name].transform(X[name], "bin")
        ].to_numpy()
        for name, feature_table in card.table_.groupby("feature", sort=False)
    )
    np.testing.assert_array_equal(expected_scores, scores)
    assert (scores % 1 == 0).all() == whole_points


def test_card_is_invariant_to_row_order(card, loans):
    X, y = loans
    order = np.random.default_rng(0).permutation(len(y))
    permuted_card = bw.Scorecard(special=[-9], n_jobs=2).fit(X.iloc[order], y[order])
    assert permuted_card.to_json() == card.to_json()


def test_points_requires_only_selected_columns_and_names_absent_ones(card, loans):
    assert len(card.points(loans[0].drop(columns="noise"))) == len(loans[1])
    assert len(card.points(loans[0][:0])) == 0
    with pytest.raises(bw.BinwrightError, match=r"lacks .*'age', 'income'"):
        card.points(loans[0].drop(columns=["age", "income"]))
    with pytest.raises(bw.BinwrightError, match="unequal lengths"):
        card.points({**loans[0], "age": [30]})


def test_reasons_are_the_largest_losses(card, loans):
    X = loans[0][100:400]
    table = card.table_
    reference_points = (
        table[table["kind"] == "regular"].groupby("feature", sort=False)["points"].max()
    )
    losses = pd.DataFrame(
        {
            term.name: reference_points[term.name]
            - term.points_by_bin[term.binning.transform(X[term.name], "index")]
            for term in card.card_.features
        },
        index=X.index,
    )
    reasons = card.reasons(X, 2)
    assert reasons["reason_1"].tolist() == losses.idxmax(axis=1).tolist()
    np.testing.assert_array_equal(reasons["points_lost_2"], np.sort(losses)[:, -2])
    assert reasons.index.equals(X.index)


@pytest.mark.parametrize(("name", "special"), [("heloc", [-7, -8, -9]), ("hmeq", [])])
def test_best_regular_bin_is_never_a_reason(real_table, name, special):
    X, y = real_table(name).X, real_table(name).y
    card = bw.Scorecard(special=special).fit(X, y)
    reasons = card.reasons(X, 5).filter(like="reason_")
    has_better_reserved_bin = False
    for term in card.card_.features:
        best_points = max(term.points[: term.binning.n_bins])
        has_better_reserved_bin |= max(term.points) > best_points
        points = term.points_by_bin[term.binning.transform(X[term.name], "index")]
        assert not (reasons[points >= best_points] == term.name).any(axis=None)
    assert has_better_reserved_bin


@pytest.mark.parametrize("event", [0, 1])
def test_coefficients_reproduce_the_decision_function(loans, event):
    X, y = loans
    card = bw.Scorecard(event=event).fit(X, y)
    assert card.coef_.shape == (1, card.n_features_in_)
    assert set(X.columns[card.coef_[0] == 0]) == set(card.dropped_) != set()
    woe = X.apply(lambda x: card.binnings_[x.name].transform(x) if x.name in card.binnings_ else 0)
    log_odds = sum(slope * woe[name] for name, slope in zip(X, card.coef_[0], strict=True))
    np.testing.assert_allclose(card.intercept_ + log_odds, card.decision_function(X), atol=1e-9)


def test_feature_selectors_reject_dropped_columns(loans):
    X, y = loans[0][["noise", "age", "utilization"]], loans[1]
    for selector in RFE(bw.Scorecard(), n_features_to_select=2), SelectFromModel(bw.Scorecard()):
        assert selector.fit(X, y).get_support().tolist() == [False, True, True]


@pytest.mark.parametrize(("event", "non_event"), [("Default", "Paid"), (2, 1)])
def test_encoded_labels_raise_an_error_with_a_working_remedy(loans, event, non_event):
    X, y = loans[0], np.where(loans[1], event, non_event)
    with pytest.raises(bw.BinwrightError, match=r"cross_val_predict.*numpy\.isin"):
        cross_val_predict(bw.Scorecard(event=event), X, y, method="predict_proba")
    is_event = np.isin(y, [event])
    probabilities = cross_val_predict(bw.Scorecard(), X, is_event, cv=2, method="predict_proba")
    assert probabilities[:, 1].mean() == pytest.approx(is_event.mean(), abs=0.01)


def test_row_in_the_best_bin_has_no_reason():
    reasons = bw.Scorecard().fit({"x": X}, Y).reasons({"x": ["a", "c"]}, 2)
    assert reasons["reason_1"].isna().tolist() == [True, False]
    assert reasons["reason_2"].isna().all()


@pytest.mark.parametrize(("event", "non_event"), [("bad", "good"), ("yes", "no"), (0, 1)])
def test_reloaded_labels_determine_the_probability_column_order(event, non_event):
    y = [event if is_event else non_event for is_event in Y]
    card = bw.Scorecard.from_json(bw.Scorecard(event=event).fit({"x": X}, y).to_json())
    assert card.classes_.tolist() == sorted([event, non_event])
    assert card.predict({"x": ["a", "c"]}).tolist() == [non_event, event]
    assert card.predict_proba({"x": ["a"]})[0, int(event > non_event)] == pytest.approx(0.1)
    assert card.evaluate({"x": X}, y) == card.metrics_


def test_grouped_labels_are_predicted_as_zero_and_one():
    y = [
        ("late", "lost")[row_index % 2] if is_event else "paid"
        for row_index, is_event in enumerate(Y)
    ]
    card = bw.Scorecard(event=["late", "lost"]).fit({"x": X}, y)
    assert card.predict({"x": ["a", "c"]}).tolist() == [0, 1]


def test_card_without_features_scores_the_overall_odds():
    with pytest.warns(bw.BinwrightWarning, match="no feature was selected"):
        card = bw.Scorecard().fit({"x": [1] * 120}, Y)
    np.testing.assert_allclose(card.points({"x": [1, 2]}), [507.12] * 2, atol=0.01)
    assert card.table_["points"].tolist() == [card.points({"x": [1]})[0]]


def test_export_preserves_points_and_escapes_formulas(tmp_path):
    x, y = make_three_groups(("=1+1", "b", "c"))
    card = bw.Scorecard().fit({"@x": x}, y)
    card.export(tmp_path / "points.csv")
    card.export(tmp_path / "points.xlsx")
    written = pd.read_csv(tmp_path / "points.csv")
    assert written["points"].tolist() == card.table_["points"].tolist()
    assert written.loc[0, ["feature", "bin"]].tolist() == ["'@x", "'=1+1"]
    cells = openpyxl.load_workbook(tmp_path / "points.xlsx").active[2]
    assert (cells[1].value, cells[1].data_type) == ("=1+1", "s")
    assert cells[-1].value == pytest.approx(550.52, abs=0.01)


@pytest.mark.parametrize(
    "corrupt_json",
    [
        lambda saved: saved["features"][0]["points"].pop(),
        lambda saved: saved["features"].pop(),
        lambda saved: saved["scaling"].update(pdo=0),
        lambda saved: saved["scaling"].update(whole_points=True),
        lambda saved: saved["labels"].update(events=[]),
    ],
)
def test_from_json_rejects_an_inconsistent_card(card, corrupt_json):
    corrupt_json(saved := json.loads(card.to_json()))
    with pytest.raises(bw.BinwrightError, match="damaged"):
        bw.Scorecard.from_json(json.dumps(saved))


@pytest.mark.parametrize(
    "option", [{"pdo": 0}, {"odds": "50"}, {"penalty": -1}, {"whole_points": 2}]
)
def test_invalid_option_is_named_in_the_error(option):
    with pytest.raises(bw.BinwrightError, match=next(iter(option))):
        bw.Scorecard(**option).fit({"x": X}, Y)


def test_card_supports_cross_validation(loans):
    assert cross_val_score(bw.Scorecard(), *loans, cv=3, scoring="roc_auc").min() > 0.7


def test_building_a_card_does_not_import_scikit_learn():
    code = "import sys, binwright.scoring.building; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
@parametrize_with_checks(
    [bw.Scorecard(event=1, weight_kind="frequency")],
    expected_failed_checks=lambda _: {
        "check_classifiers_classes": "its labels require an explicit `event`"
    },
    xfail_strict=True,
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


def test_new_rows_may_omit_grouped_labels_but_not_add_labels():
    X, y = make_three_groups()
    X, status = {"x": np.array(X)}, np.where(y, 2 + np.arange(120) % 2, np.arange(120) % 2)
    card = bw.Scorecard(event=[2, 3]).fit(X, status)
    assert card.score(X, status) == pytest.approx((36 + 28 + 24) / 120)
    assert card.evaluate(X, np.minimum(status, 2))["auc"] == 0.75
    for method in card.evaluate, card.monitor, card.report, card.score:
        with pytest.raises(bw.BinwrightError, match="absent in training: 4"):
            method(X, np.where(status == 3, 4, status))
    assert card.monitor(X, y, event=1).score["auc"].tolist() == [0.75]


@pytest.mark.parametrize("labels", [("Default", "Paid"), ("yes", "no"), (0, 1)])
def test_event_probability_does_not_depend_on_the_order_of_the_labels(labels):
    table = bw.demo_loans(2000)
    X, is_event = table[["age", "utilization"]], table["outcome"] == "Default"
    card = bw.Scorecard(event=labels[0]).fit(X, np.where(is_event, *labels))
    expected = bw.Scorecard().fit(X, is_event).predict_proba(X)[:, 1]
    np.testing.assert_allclose(card.predict_event_probability(X), expected)


def test_evaluate_takes_the_event_of_other_labels(card, loans):
    X, y = loans
    assert card.evaluate(X, np.where(y, "bad", "good"), event="bad") == card.evaluate(X, y)
