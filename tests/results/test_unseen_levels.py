"""The pool of rare levels and `unseen_rule`, from a fit to every output."""

import math

import duckdb
import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.stability import BootstrapStability


def make_employers(seed, row_count=10_000):
    """30% of the rows have a one-off employer and 25% events; the others have 5%."""
    rng = np.random.default_rng(seed)
    is_one_off = rng.random(row_count) < 0.3
    one_off_names = [f"oneoff-{seed}-{index}" for index in range(row_count)]
    employers = np.where(is_one_off, one_off_names, rng.choice([*"abcd"], row_count))
    y = rng.random(row_count) < np.where(is_one_off, 0.25, 0.05)
    return pd.DataFrame({"employer": employers}), y.astype(int)


TABLE, TARGET = make_employers(0)
# The pool has 40% events, between "b" and "c".
X = ["a"] * 100 + ["b"] * 100 + [f"rare{index}" for index in range(100)] + ["c"] * 100
Y = [event for count in (10, 25, 40, 60) for event in [1] * count + [0] * (100 - count)]
WOE = [math.log(count / (100 - count) * 265 / 135) for count in (10, 25, 40, 60)]


def test_new_rare_levels_get_the_event_probability_of_the_pool():
    new_table, new_target = make_employers(1)
    card = bw.Scorecard().fit(TABLE, TARGET)
    assert card.predict_proba(new_table)[:, 1].mean() == pytest.approx(new_target.mean(), abs=0.007)
    assert card.card_.binnings["employer"].psi(new_table["employer"]) < 0.002
    assert card.monitor(new_table).unseen.empty
    scores = duckdb.sql(card.to_sql("new_table")).df()["score"]
    assert scores.tolist() == card.points(new_table).tolist()


def test_no_output_names_a_pooled_level(tmp_path):
    card, table = bw.Scorecard().fit(TABLE, TARGET), TABLE.assign(y=TARGET)
    binning = card.card_.binnings["employer"]
    card.report(TABLE, TARGET, path=tmp_path / "report.html")
    outputs = [
        card.to_json(),
        card.to_sql("loans"),
        card.table_.to_csv(),
        repr(binning),
        binning.refit(*make_employers(1)).to_json(),
        (tmp_path / "report.html").read_text(),
        bw.obwoe(table, "y", method="dplc", outputall=False, progress=False).to_csv(),
        BootstrapStability(n_resamples=3).fit(table, "employer", "y").woe_profiles.to_csv(),
    ]
    assert not [output for output in outputs if "oneoff" in output]


def test_warning_names_only_the_frequent_spelling():
    with pytest.warns(bw.BinwrightWarning, match="apart: 'a', and rare spellings"):
        bw.fit([*X, "A"], [*Y, 0])


@pytest.mark.parametrize(
    ("rule", "min_level_rows", "expected_woe", "expected_index"),
    [
        ("auto", 10, WOE[2], 2),
        ("auto", 1, 0, -1),
        ("neutral", 10, 0, -1),
        ("worst", 10, WOE[3], -1),
        (-0.25, 10, -0.25, -1),
    ],
)
def test_unseen_rule(rule, min_level_rows, expected_woe, expected_index):
    fitted = bw.fit(X, Y, unseen_rule=rule, min_level_rows=min_level_rows)
    binning = bw.Binning.from_json(fitted.to_json())
    assert binning == fitted and binning.psi(X) == 0
    assert binning.transform(["new"]) == pytest.approx([expected_woe])
    assert binning.transform(["new"], "index") == [expected_index]
    query = "SELECT {}, {} FROM (SELECT 'new' AS x)"
    (row,) = duckdb.sql(query.format(binning.to_sql(), binning.to_sql(output="index"))).fetchall()
    assert row == pytest.approx((expected_woe, expected_index))


def test_error_rule_rejects_only_levels_that_occur():
    card = bw.Scorecard(unseen_rule="error").fit({"x": X}, Y)
    binning = card.card_.binnings["x"]
    assert binning.transform(pd.Categorical(["a"], ["a", "unused"])) == pytest.approx(WOE[:1])
    with pytest.raises(bw.ColumnError, match=r"'x'.*unseen levels 'new'"):
        card.points({"x": ["a", "new"]})
    assert duckdb.sql(f"SELECT {binning.to_sql()} FROM (SELECT 'new' AS x)").fetchall() == [(None,)]


def test_worst_rule_gives_the_fewest_points():
    card = bw.Scorecard(unseen_rule="worst").fit({"x": X}, Y)
    assert card.points({"x": ["new"]}) == card.points({"x": ["c"]})
    assert card.monitor({"x": X}).features["psi"].tolist() == [0]


def test_invalid_rule_is_rejected():
    with pytest.raises(bw.BinwrightError, match=r"unseen_rule must be 'auto'.* or a WoE"):
        bw.fit(X, Y, unseen_rule="own")


def test_monitoring_names_a_new_level_that_is_too_frequent_for_the_pool():
    card = bw.Scorecard().fit({"x": X}, Y)
    result = card.monitor({"x": [*X, *["new"] * 50]})
    assert result.unseen[["value", "count"]].to_numpy().tolist() == [["new", 50]]


def test_edits_keep_the_pool_in_its_bin():
    binning = bw.fit(X, Y)
    assert binning.layout.labels[:4] == ("a", "b", "other levels", "c")
    merged = binning.merge(0, 1).merge(1, 2)
    assert merged.layout.labels[:2] == ("a, b", "c or other levels")
    assert merged.split("c", X, Y).transform(["new", "c"]) == pytest.approx(WOE[2:])
    assert merged.move_level("c", 0, X, Y).transform(["new"]) == pytest.approx(WOE[2:3])
    named = binning.move_level("rare0", 0, X, Y)
    assert named.groups[0] == ("a", "rare0") and named.layout.pool.share == pytest.approx(99 / 400)
    assert binning.refit(X, Y) == binning


def test_pool_may_hold_the_only_text_of_a_mixed_column():
    x = [{"a": 1, "b": 2, "c": 3}.get(level, level) for level in X]
    assert bw.fit(x, Y).transform([1, "rare0", 7]) == pytest.approx([WOE[0], WOE[2], WOE[2]])


def test_special_and_missing_bins_merge_with_each_other():
    x = [1] * 400 + [2] * 400 + [-9] * 150 + [None] * 50
    y = [1] * 40 + [0] * 360 + [1] * 80 + [0] * 320 + [1] * 60 + [0] * 100 + [1] * 40
    binning = bw.fit(x, y, special=[-8, -9], missing_rule=0.0)
    merged = bw.Binning.from_json(binning.merge(3, 4).to_json())
    assert merged.layout.labels[2:] == ("special -8", "special -9 or missing")
    assert merged.transform([-9, None]) == pytest.approx([1.266] * 2, abs=5e-4)
    for edited in merged.merge(2, 3), merged.merge(0, 1).split(1, x, y).merge(1, 3):
        indices = edited.transform([-9, None], "index").tolist()
        rows = duckdb.sql(f"SELECT {edited.to_sql(output='index')} FROM (VALUES (-9), (NULL)) t(x)")
        assert rows.fetchall() == [(indices[0],)] * 2 == [(indices[1],)] * 2
