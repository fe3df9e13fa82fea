"""`ContinuousBinning` and `MulticlassBinning`: tables, outputs, edits, JSON, SQL and plots."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import binwright as bw


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    number, level = rng.normal(size=2000).round(2), rng.choice([*"abcdef"], 2000).astype(object)
    y = number + (level == "a") - (level == "b") + rng.normal(size=2000)
    number[:100], number[100:150], level[:60], level[60:63] = np.nan, -9, None, ["r", "s", "t"]
    return pd.DataFrame(
        {
            "number": number,
            "level": level,
            "continuous": y,
            "multiclass": np.array(["low", 'mid "x"', "top"])[np.digitize(y, [-0.5, 0.7])],
            "weight": rng.uniform(0.5, 2, 2000),
            "period": rng.choice(["2023", "2024"], 2000),
        }
    )


@pytest.fixture(params=["continuous", "multiclass"])
def target_type(request):
    return request.param


@pytest.fixture(params=["number", "level"])
def binning(request, frame, target_type):
    return bw.fit(
        frame[request.param],
        frame[target_type],
        target_type=target_type,
        special=[-9] if request.param == "number" else ["f"],
        weights=frame["weight"],
        period=frame["period"],
    )


def compute_expected_values(binning, frame):
    """Return each row's bin mean or class rates, computed by pandas."""
    y = frame[binning.totals.target_type]
    values = y.to_frame() if y.dtype.kind == "f" else pd.get_dummies(y)
    indices = binning.transform(frame[binning.name], "index")
    sums = values.mul(frame["weight"], axis=0).groupby(indices).transform("sum")
    return sums.div(frame["weight"].groupby(indices).transform("sum"), axis=0).squeeze(axis=1)


def test_transform_gives_the_weighted_bin_statistics(binning, frame):
    expected = compute_expected_values(binning, frame)
    np.testing.assert_allclose(binning.transform(frame[binning.name]), expected, atol=1e-9)
    assert binning.table["share"].sum() == pytest.approx(1)
    assert binning.name in repr(binning)
    with pytest.raises(bw.BinwrightError, match="output"):
        binning.transform(frame[binning.name], "woe")


def test_period_table_equals_a_refit_on_each_period(binning, frame):
    rows = frame[frame["period"] == "2024"]
    y = rows[binning.totals.target_type]
    expected = binning.refit(rows[binning.name], y, weights=rows["weight"]).table
    actual = binning.period_table.query("period == '2024'").drop(columns="period")
    pd.testing.assert_frame_equal(actual.reset_index(drop=True), expected[actual.columns])


@pytest.mark.parametrize("output", [None, "index", "bin"])
def test_duckdb_reproduces_transform(binning, frame, output):
    rows = frame[["number", "level"]].copy()
    rows.loc[500, "level"] = "unseen level"
    with duckdb.connect() as connection:
        connection.register("new_rows", rows)
        actual = connection.sql(f"SELECT {binning.to_sql(output=output)} FROM new_rows").fetchall()
    expected = binning.transform(rows[binning.name], output)
    assert list(map(list, actual)) == expected.reshape(len(rows), -1).tolist()


def test_json_round_trip_keeps_edits_and_rejects_damage(binning, frame):
    edited = binning.merge(0, 1)
    loaded = type(binning).from_json(edited.to_json())
    assert loaded == edited
    assert loaded.merge(0, 1) == edited.merge(0, 1)
    with pytest.raises(bw.BinwrightError, match="not a saved binning"):
        bw.Binning.from_json(binning.to_json())
    document = json.loads(binning.to_json())
    document["counts"][0].pop()
    with pytest.raises(bw.BinwrightError, match="damaged"):
        type(binning).from_json(json.dumps(document))


def test_edits_recount_the_bins_and_record_their_loss(binning, frame):
    data = frame[binning.name], frame[binning.totals.target_type]
    edited = binning.merge(0, 1)
    if binning.kind == "numerical":
        edited = edited.split(2.2, *data, weights=frame["weight"])
        edited = edited.move_cut(2.2, 2.3, *data, weights=frame["weight"])
    else:
        edited = edited.move_level("b", 1, *data, weights=frame["weight"])
    expected = compute_expected_values(edited, frame)
    np.testing.assert_allclose(edited.transform(data[0]), expected, atol=1e-9)
    assert edited.value_given_up == pytest.approx(binning.value - edited.value)
    assert edited.status == "manual"
    assert binning.refit(*data, weights=frame["weight"]) == binning


def test_a_rescaled_target_is_not_the_training_target(frame):
    x, y = frame["number"], frame["continuous"]
    binning = bw.fit(x, y, target_type="continuous")
    np.testing.assert_allclose(binning.refit(x, 2 * y).means, 2 * np.array(binning.means))
    with pytest.raises(bw.ColumnError, match="the target has other values"):
        binning.split(2.2, x, 2 * y)


def test_psi_equals_that_of_the_same_binary_bins(frame, target_type):
    x, options = frame["number"], {"cuts": [-1, 0, 1]}
    expected = bw.fit(x, frame["continuous"] > 0, **options).psi_table(x + 0.3)
    actual = bw.fit(x, frame[target_type], target_type=target_type, **options).psi_table(x + 0.3)
    pd.testing.assert_frame_equal(actual, expected)


def test_values_without_training_rows_get_the_overall_statistics():
    x, y = ["a"] * 30 + ["b"] * 10, [1.0] * 30 + [5.0] * 10
    assert bw.fit(x, y, target_type="continuous").transform(["c", None]).tolist() == [2, 2]
    rates = bw.fit(x, y, target_type="multiclass").transform(["c", None])
    assert rates.tolist() == [[0.75, 0.25]] * 2
    fixed = bw.fit(x, y, target_type="continuous", unseen_rule="worst", missing_rule=7)
    assert fixed.transform(["c", None]).tolist() == [5, 7]


def test_nearest_rule_joins_the_most_similar_bin(target_type):
    x, y = [1] * 20 + [2] * 20 + [3] * 20 + [None] * 5, [0] * 20 + [4] * 20 + [9] * 20 + [4] * 5
    binning = bw.fit(x, y, target_type=target_type, missing_rule="nearest")
    assert binning.transform([2, None], "index").tolist() == [1, 1]


def test_plot_draws_a_tick_for_each_bin(binning):
    ax = Figure().subplots()
    assert binning.plot(ax=ax) is ax.figure
    assert len(ax.get_xticks()) == len(binning.table)


def test_multiclass_unseen_output_is_described_as_that_of_the_pool():
    x = ["a"] * 200 + ["b"] * 200 + [f"rare {index}" for index in range(200)]
    y = [0, 0, 0, 1] * 50 + [1, 1, 1, 2] * 50 + [2, 2, 2, 0] * 50
    binning = bw.fit(x, y, target_type="multiclass", min_level_rows=10)
    assert binning.transform(["new"]).tolist() == [[0.25, 0, 0.75]]
    assert binning.describe_output(-1) == "rate 0.25, 0, 0.75"
