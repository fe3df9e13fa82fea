import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score

import binwright as bw
from tests.samples import make_rows, make_three_groups


@pytest.fixture
def holdout(loans):
    X, y, years = loans
    return X[4000:].reset_index(drop=True), y[4000:], np.maximum(years[4000:], 2023)


def fit_small_card(levels="abc", make_labels=None, **options):
    x, flags = make_three_groups(levels)
    return bw.Scorecard(keep=["x"], **options).fit(
        {"x": x}, make_labels(flags) if make_labels else flags
    )


def test_period_metrics_match_independent_calculations(card, holdout):
    X, y, years = holdout
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    result = card.monitor(X, y, period=years, weights=weights)
    assert result.score["period"].tolist() == ["all", 2023, 2024]
    features = result.features.set_index(["period", "feature"])
    for row in result.score.itertuples():
        period_mask = (years == row.period) | (row.period == "all")
        points, period_weights = card.points(X[period_mask]), weights[period_mask]
        assert row.auc == pytest.approx(
            roc_auc_score(y[period_mask], -points, sample_weight=period_weights)
        )
        assert row.mean_score == pytest.approx(np.average(points, weights=period_weights))
        assert row.event_rate == pytest.approx(np.average(y[period_mask], weights=period_weights))
        probabilities = card.predict_proba(X[period_mask])[:, 1]
        assert row.predicted_rate == pytest.approx(
            np.average(probabilities, weights=period_weights)
        )
        assert row.psi == pytest.approx(card.card_.score_bands.psi(points, period_weights))
        for name, binning in card.binnings_.items():
            feature_row, values = features.loc[row.period, name], X.loc[period_mask, name]
            assert feature_row["psi"] == pytest.approx(binning.psi(values, period_weights))
            assert feature_row["missing"] == pytest.approx(period_weights[values.isna()].sum())


def test_drift_alerts_only_for_the_affected_feature_and_period(card, holdout):
    X, _, years = holdout
    X = X.assign(utilization=X["utilization"] + 0.3 * (years == 2024))
    result = card.monitor(X, period=years)
    alerts = result.alerts[result.alerts["period"] != "all"]
    assert alerts[["period", "feature", "shift"]].to_numpy().tolist() == [
        [2024, "(score)", result.score["shift"].iloc[-1]],
        [2024, "utilization", "major"],
    ]
    assert (result.score["shift"] != "none").tolist() == [True, False, True]
    assert "auc" not in result.score and result.reversals.empty


def test_unseen_and_missing_values_are_counted():
    result = fit_small_card().monitor(
        {"x": [*"abc", "z", "z", "y", None]}, period=[1, 1, 1, 1, 2, 2, 2]
    )
    assert result.features["unseen"].tolist() == [4, 1, 3]
    assert result.features["missing"].tolist() == [1, 0, 1]
    assert result.unseen[["value", "count"]].to_numpy().tolist() == [
        ["z", 2],
        ["missing", 1],
        ["y", 1],
    ]
    assert result.bins.groupby("period", sort=False)["count"].sum().tolist() == [7, 4, 3]


def test_missing_values_are_counted_when_merged_into_a_regular_bin():
    x, y = make_three_groups((1, 2, 3), (np.nan, 10, 6))
    card = bw.Scorecard(missing_rule="nearest").fit({"x": x}, y)
    result = card.monitor({"x": [3, 3, np.nan]})
    assert result.features[["missing", "unseen"]].to_numpy().tolist() == [[1, 0]]


def test_reversal_is_reported_with_its_period_and_z_score():
    unchanged, swapped = (
        make_three_groups("abc"),
        make_rows(("a", 40, 4), ("b", 40, 28), ("c", 40, 10)),
    )
    result = fit_small_card().monitor(
        {"x": unchanged[0] + swapped[0]},
        unchanged[1] + swapped[1],
        period=["Q1"] * 120 + ["Q2"] * 120,
    )
    assert result.features["reversed"].tolist() == [1, 0, 1]
    assert result.features["significant"].tolist() == [0, 0, 1]
    *fields, z, _ = result.reversals.iloc[-1]
    assert fields == ["Q2", "x", "b", "c", 0.7, 0.25]
    assert z**2 == pytest.approx(chi2_contingency([[12, 28], [30, 10]], correction=False)[0])


def test_fitted_valley_is_not_a_reversal():
    x, y = make_rows((1, 400, 200), (2, 400, 40), (3, 400, 200))
    card = bw.Scorecard(trend="valley").fit({"x": x}, y)
    assert card.binnings_["x"].n_bins == 3
    assert card.monitor({"x": x}, y).reversals.empty


def test_a_period_without_events_has_no_auc():
    result = fit_small_card().monitor({"x": [*"acab"]}, [0, 1, 0, 0], period=[1, 1, 2, 2])
    np.testing.assert_array_equal(result.score["auc"], [1, 1, np.nan])


def test_event_labels_come_from_the_card_even_if_one_is_absent():
    def make_labels(flags):
        return [("lost", "late")[row % 2] if flag else "paid" for row, flag in enumerate(flags)]

    card = bw.Scorecard.from_json(
        fit_small_card(make_labels=make_labels, event=["late", "lost"]).to_json()
    )
    assert card.monitor({"x": ["a", "c"]}, ["paid", "late"]).score["auc"].tolist() == [1]


def test_result_is_invariant_to_table_type_and_column_order(card, holdout):
    X, y, _ = holdout
    reordered = pl.from_pandas(X[X.columns[::-1]].assign(extra=1))
    pd.testing.assert_frame_equal(card.monitor(reordered, y).features, card.monitor(X, y).features)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ({"z": ["a"]}, {}, "lacks .*'x'"),
        ({"x": []}, {}, "no rows"),
        ({"x": [*"abc"]}, {"y": [0, 1]}, "3 rows, the target has 2"),
        ({"x": [*"abc"]}, {"y": [0, 1, None]}, "missing .* in 1 rows"),
        ({"x": [*"abc"]}, {"period": [1, 2]}, "the table has 3 rows, `period` has 2"),
        ({"x": [*"abc"]}, {"period": [1, 1, 2], "weights": [1, 1, 0]}, "period 2 is zero"),
        ({"x": [*"abc"]}, {"alpha": 5}, "between 0 and 1"),
    ],
)
def test_monitor_rejects_invalid_arguments(X, options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        fit_small_card().monitor(X, **options)
