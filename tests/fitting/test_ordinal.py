"""Ordinal columns and ordered periods, through each interface."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import binwright as bw

ORDER = ["low", "medium", "unused", "high", "extreme"]
RANKS = np.repeat([0, 1, 3, 4], 100)
# "high" has a lower event rate than "medium", and nearly that of "low".
Y = np.concatenate([np.arange(100) < count for count in (10, 30, 12, 50)]).astype(int)
TEXT = np.array(ORDER)[RANKS]
CATEGORY = pd.Series(pd.Categorical(TEXT, ORDER, ordered=True), name="x")
GROUPS = (("low",), ("medium", "unused", "high"), ("extreme",))


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (CATEGORY, {}),
        (pa.array(CATEGORY), {}),
        (pl.Series(TEXT, dtype=pl.Enum(ORDER)), {}),
        (TEXT, {"order": ORDER}),
    ],
    ids=["pandas", "arrow", "polars", "option"],
)
def test_only_neighbours_are_grouped(x, options):
    binning = bw.fit(x, Y, trend="ascending", **options)
    assert (binning.kind, binning.groups, binning.status) == ("ordinal", GROUPS, "optimal")
    assert bw.Binning.from_json(binning.to_json()) == binning == binning.refit(x, Y)
    table = pd.DataFrame({"x": TEXT})
    rows = duckdb.from_df(table).select(binning.to_sql("x")).fetchall()
    assert [value for (value,) in rows] == binning.transform(TEXT).tolist()


@pytest.mark.parametrize("trend", ["auto", "descending", "valley", "none"])
@pytest.mark.parametrize("method", ["dplc", "cm", "sab"])
def test_bins_equal_those_of_the_ranks(trend, method):
    ordinal, numerical = (bw.fit(x, Y, trend=trend, method=method) for x in (CATEGORY, RANKS))
    assert ordinal.counts == numerical.counts


def test_categorical_kind_ignores_the_order():
    assert bw.fit(CATEGORY, Y, kind="categorical", max_bins=3).groups[0] == ("high", "low")


@pytest.mark.parametrize("levels", [["A1", "A2", "", "A10", "B1"], ["2", "10", "", "11", "100"]])
def test_undeclared_order_is_the_natural_sort_order(levels):
    binning = bw.fit(np.array(levels)[RANKS], Y, kind="ordinal", trend="ascending")
    assert binning.groups[1] == (levels[1], levels[3])


def test_order_is_converted_to_the_type_of_the_column():
    binning = bw.fit(RANKS, Y, order=[*"43210"], trend="descending")
    assert binning.groups == ((4,), (3, 2, 1), (0,))


def test_special_and_missing_values_are_outside_the_order():
    x = CATEGORY.mask(np.arange(400) == 0)
    table = bw.fit(x, Y, special=["high"]).table
    assert table["count"].tolist() == [99, 100, 100, 100, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": ORDER[1:]}, "leaves out the levels 'low'"),
        ({"order": [*ORDER, "low"]}, "each given once"),
        ({"order": set(ORDER)}, "must be a list"),
        ({"order": ORDER, "kind": "numerical"}, "needs kind='ordinal'"),
    ],
)
def test_invalid_order_is_rejected(options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.fit(TEXT, Y, **options)


def test_edits_keep_the_order():
    binning = bw.fit(CATEGORY, Y, trend="ascending")
    assert binning.merge(1, 2).groups[1] == tuple(ORDER[1:])
    assert binning.split("medium", TEXT, Y).groups[1:3] == (("medium",), ("unused", "high"))
    assert binning.move_level("high", 2, TEXT, Y).groups[2] == ("high", "extreme")
    for edit in lambda: binning.merge(0, 2), lambda: binning.move_level("high", 0, TEXT, Y):
        with pytest.raises(bw.ColumnError, match="not neighbours"):
            edit()


def test_estimators_and_comparison_keep_the_order():
    X = CATEGORY.to_frame()
    assert bw.Scorecard(trend="ascending").fit(X, Y).card_.binnings["x"].groups == GROUPS
    ordinal, numerical = (
        bw.WoEBinner(cv=2, trend="ascending").fit_transform(table, Y) for table in (X, {"x": RANKS})
    )
    assert np.array_equal(ordinal, numerical)
    ordinal, numerical = (bw.compare(x, Y, methods=["dplc", "cm"]) for x in (CATEGORY, RANKS))
    pd.testing.assert_frame_equal(
        ordinal.drop(columns="seconds"), numerical.drop(columns="seconds")
    )


def test_parquet_and_monitoring_keep_the_order_of_levels_and_periods(tmp_path):
    months = ["Jan", "Feb", "Mar", "Apr"]
    table = pd.DataFrame(
        {"x": CATEGORY, "y": Y, "month": pd.Categorical(months * 100, months, True)}
    )
    table[::-1].to_parquet(tmp_path / "loans.parquet", row_group_size=100)
    binner = bw.fit_large(tmp_path / "loans.parquet", "y", period="month", trend="ascending")
    assert (binner.binnings_["x"].groups, binner.binnings_["x"].periods) == (GROUPS, tuple(months))
    result = bw.Scorecard().fit(table[["x"]], Y).monitor(table, period=table["month"])
    assert result.features["period"].tolist() == ["all", *months]
