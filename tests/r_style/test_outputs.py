import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import bernoulli, entropy
from sklearn.metrics import roc_auc_score

import binwright as bw
from tests.samples import (
    THREE_GROUP_IV,
    THREE_GROUP_WOE,
    assert_close,
    make_rows,
    make_three_groups,
)


def make_table(x, y):
    return pd.DataFrame({"x": x, "y": y})


def test_every_column_of_woebin_on_three_groups():
    x, y = make_three_groups()
    actual = bw.obwoe(make_table(x, y), "y", method="dplc", outputall=False)
    pos, neg, rate = np.array([4, 12, 24]), np.array([36, 28, 16]), np.array([0.1, 0.3, 0.6])
    expected = {
        "count": [40, 40, 40],
        "pos": pos,
        "neg": neg,
        "woe": THREE_GROUP_WOE,
        "iv": [0.5264, 0.0077, 0.4394],
        "total_iv": [THREE_GROUP_IV] * 3,
        "cum_pos": [4, 16, 40],
        "cum_neg": [36, 64, 80],
        "pos_rate": rate,
        "neg_rate": 1 - rate,
        "pos_perc": [0.1, 0.3, 0.6],
        "neg_perc": [0.45, 0.35, 0.2],
        "count_perc": [1 / 3] * 3,
        "cum_count_perc": [1 / 3, 2 / 3, 1],
        "cum_pos_perc": [0.1, 0.4, 1],
        "cum_neg_perc": [0.45, 0.8, 1],
        "cum_pos_perc_total": [4 / 120, 16 / 120, 40 / 120],
        "cum_neg_perc_total": [36 / 120, 64 / 120, 80 / 120],
        "odds_pos": pos / neg,
        "odds_ratio": 2 * pos / neg,
        "lift": [0.3, 0.9, 1.8],
        "ks": [0.35, 0.4, 0],
        "gini_contribution": [0, 0.1, 0.4],
        "precision": rate,
        "recall": [0.1, 0.4, 1],
        "f1_score": [0.1, 0.24 / 0.7, 0.75],
        "log_likelihood": bernoulli.logpmf(y, np.repeat(rate, 40)).reshape(3, 40).sum(axis=1),
        "kl_divergence": [entropy([p, 1 - p], [1, 2]) for p in rate],
        "js_divergence": [jensenshannon([p, 1 - p], [1, 2]) ** 2 for p in rate],
    }
    assert list(actual) == ["feature", "bin", *expected]
    assert list(actual["bin"]) == ["(-inf, 1]", "(1, 2]", "(2, inf)"]
    for name, values in expected.items():
        assert_close(actual[name], values)
    assert actual["gini_contribution"].sum() == pytest.approx(2 * roc_auc_score(y, x) - 1)


def test_pure_bins_are_counted_and_have_no_undefined_measures():
    x, y = make_rows((1, 60, 0), (2, 60, 30), (None, 5, 5))
    result = bw.obwoe(make_table(x, y), "y", method="dplc", min_bins=2, control={"min_bads": 0})
    assert not result.woebin.isna().any(axis=None)
    assert list(result.woebin["odds_pos"]) == [0, 1, np.inf]
    best = result.report_best_model.iloc[0]
    assert list(best[["total_bins", "total_zero_pos", "total_zero_neg"]]) == [2, 1, 1]


def test_data_woebin_and_binnings_agree(loans, run_obwoe):
    features = ["income", "housing", "age", "purpose"]
    result = run_obwoe(features)
    parts = "feature", "bin", "woe"
    assert list(result.data) == ["outcome", *(f"{f}.{part}" for f in features for part in parts)]
    pd.testing.assert_series_equal(result.data["outcome"], loans["outcome"])
    is_event = loans["outcome"] == "Default"
    for name, bins in result.woebin.groupby("feature"):
        labels, woe = result.data[f"{name}.bin"], result.data[f"{name}.woe"]
        recount = is_event.groupby(labels).agg(["size", "sum"]).reset_index()
        assert recount.to_numpy().tolist() == bins[["bin", "count", "pos"]].to_numpy().tolist()
        assert list(woe.groupby(labels).mean()) == pytest.approx(list(bins["woe"]))
        np.testing.assert_array_equal(woe, result.binnings[name].transform(loans[name]))
    assert result["woebin"] is result.woebin
    assert "housing" in repr(result)


def test_report_preprocess_matches_pandas(loans, run_obwoe):
    report = run_obwoe(["income", "housing"], outlier_process=True).report_preprocess
    income, housing = report.to_dict("records")
    lower, upper = loans["income"].quantile([0.25, 0.75])
    limits = lower - 1.5 * (upper - lower), upper + 1.5 * (upper - lower)
    assert income["outlier_count"] == (~loans["income"].dropna().between(*limits)).sum() > 0
    assert income["missing_count"] == loans["income"].isna().sum() > 0
    for stage, values in ("before", loans["income"]), ("after", loans["income"].clip(*limits)):
        actual = [
            income[f"{name}_{stage}"] for name in ("min", "q1", "median", "q3", "max", "mean")
        ]
        assert actual == pytest.approx([*values.quantile([0, 0.25, 0.5, 0.75, 1]), values.mean()])
    assert housing["variable_type"] == "categorical"
    assert housing["missing_count"] == loans["housing"].isna().sum() > 0


def test_without_preprocessing_missing_is_still_a_bin(loans, run_obwoe):
    result = run_obwoe(["income", "housing"], preprocess=False, outlier_process=True)
    assert result.report_preprocess.empty
    assert list(result.woebin.groupby("feature")["bin"].last()) == ["missing", "missing"]
    np.testing.assert_array_equal(result.data["income.feature"], loans["income"])
    assert list(result.data["housing.feature"].isna()) == list(loans["housing"].isna())


def test_labels_are_unique_when_a_level_equals_another_label():
    x, y = make_rows(("N/A", 40, 4), ("a", 20, 6), ("b", 20, 6), ("a%;%b", 40, 24), (None, 20, 10))
    result = bw.obwoe(make_table(x, y), "y", method="dplc")
    assert list(result.woebin["bin"]) == ["N/A", "a%;%b", "a%;%b (other)", "N/A (missing)"]
    assert list(result.data["x.bin"].value_counts(sort=False)) == [40, 40, 40, 20]


@pytest.mark.parametrize("preprocess", [True, False])
def test_the_index_is_kept_and_the_input_is_not_changed(loans, preprocess):
    frame = loans[["income", "outcome"]].set_axis(np.arange(len(loans))[::-1] // 2)
    before = frame.copy()
    control = {"outlier_process": True}
    result = bw.obwoe(
        frame, "outcome", method="dplc", preprocess=preprocess, positive="default", control=control
    )
    pd.testing.assert_index_equal(result.data.index, frame.index)
    result.data.iloc[0, :2] = "Paid", 1.0
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("table_type", [pl.DataFrame, pa.table, dict])
def test_other_tables_give_the_same_result(table_type):
    x, y = make_three_groups(("a", "b", "c"), (None, 10, 5))
    columns = {"x": x, "flag": [level == "a" for level in x], "y": y}
    expected = bw.obwoe(pd.DataFrame(columns), "y", method="dplc", min_bins=2)
    actual = bw.obwoe(table_type(columns), "y", method="dplc", min_bins=2)
    pd.testing.assert_frame_equal(actual.woebin, expected.woebin)
    pd.testing.assert_frame_equal(actual.data, expected.data)
    assert actual.data["flag.feature"].dtype == bool


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (("good", "BAD"), "bad|1"),
        ((0, 1), "bad|1"),
        ((0.0, 1.0), "bad|1"),
        (("0", "1"), "bad|1"),
        ((False, True), "bad|1"),
        ((1, 0), 0),
        ((1, 2), "2.0"),
        (("No", "Yes "), "y | yes"),
        (("paid", "late|lost"), "late|lost"),
    ],
)
def test_positive_finds_the_event(labels, positive):
    x, y = make_three_groups()
    frame = make_table(x, [labels[flag] for flag in y])
    woebin = bw.obwoe(frame, "y", method="dplc", positive=positive, outputall=False)
    assert_close(woebin["woe"], THREE_GROUP_WOE)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["no", "yes", "no"], "exactly one matches positive='bad|1'; it has 'no', 'yes'"),
        (["bad", "1", "1"], "it has '1', 'bad'"),
        (["bad", "good", "fair"], "it has 'bad', 'fair', 'good'"),
        (["bad", "good", None], "'y' is missing (NaN) in 1 rows"),
        (["bad"] * 3, "one class only"),
    ],
)
def test_invalid_or_ambiguous_target_raises(y, message):
    with pytest.raises(bw.BinwrightError) as error:
        bw.obwoe(make_table([1, 2, 3], y), "y")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "Y"}, "did you mean 'y'"),
        ({"features": ["X"]}, "did you mean 'x'"),
        ({"features": ["x", "y"]}, "cannot also be one of the features"),
        ({"features": []}, "no features"),
        ({"method": "dpl"}, "did you mean 'dplc'"),
        ({"max_bins": 2}, "min_bins=3 is above max_bins=2"),
        ({"preprocess": "FALSE"}, "preprocess must be True or False"),
    ],
)
def test_obwoe_rejects_invalid_arguments(arguments, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.obwoe(make_table(*make_three_groups()), **{"target": "y"} | arguments)
