import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import binwright as bw
from binwright.core.objectives import Objective
from tests.samples import (
    THREE_GROUP_IV,
    THREE_GROUP_WOE,
    assert_close,
    make_rows,
    make_three_groups,
)

X, Y = make_three_groups((1, 2, 3), (-9, 20, 15), (np.nan, 20, 5))
LEVELS = make_three_groups(("a", "b", "c"))


def count_classes_by_bin(binning, x, y):
    indices, y = binning.transform(x, "index"), np.array(y)
    return [
        (sum(y[indices == index] == 0), sum(y[indices == index]))
        for index in range(len(binning.woe))
    ]


def test_merge_shows_the_iv_given_up_and_leaves_the_original():
    original = bw.fit(*make_three_groups())
    edited = original.merge(1, 2)
    assert (original.cuts, edited.cuts, edited.status, edited.gap) == ((1, 2), (1,), "manual", None)
    assert_close(edited.woe[:2], [-1.5041, 0.4925])
    assert_close(edited.iv_given_up, THREE_GROUP_IV - 0.6988)
    assert "merged (1, 2] with (2, inf), which gave up 0.2748 of IV" in repr(edited)


def test_split_undoes_a_merge():
    for (x, y), split_point in (make_three_groups(), 2), (LEVELS, "c"):
        restored = bw.fit(x, y).merge(2, 1).split(split_point, x, y)
        assert_close(restored.woe[:3], THREE_GROUP_WOE)
        assert restored.iv_given_up == pytest.approx(0, abs=1e-12)
        assert "gained 0.2748" in restored.notes[-1]


def test_a_moved_cut_equals_the_same_manual_cuts(loans):
    x, y = loans[0]["income"], loans[1]
    target_options = {"weights": np.arange(len(y)) % 3 + 0.5, "period": np.arange(len(y)) % 4}
    original = bw.fit(x, y, max_bins=3, **target_options)
    edited = original.move_cut(original.cuts[0], 30_000, x, y, **target_options)
    manual = bw.fit(x, y, cuts=[30_000, original.cuts[1]], **target_options)
    pd.testing.assert_frame_equal(edited.table, manual.table)
    pd.testing.assert_frame_equal(edited.period_table, manual.period_table)
    assert edited.iv_given_up == pytest.approx(original.iv - manual.iv)


def test_move_level_changes_groups_and_woe():
    original = bw.fit(*LEVELS, groups=[["a", "b"], ["c"]])
    edited = original.move_level("b", 1, *LEVELS)
    assert edited.groups == (("a",), ("b", "c"))
    assert_close(edited.transform(["a", "b", "z"]), [-1.5041, 0.4925, 0])
    assert edited.move_level("a", 1, *LEVELS).groups == (("a", "b", "c"),)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 8)), max_size=6))
def test_any_edits_agree_with_a_recount_and_survive_json(steps):
    original = binning = bw.fit(X, Y, special=[-9])
    for first, second, cut in steps:
        try:
            binning = binning.merge(first, second) if cut % 2 else binning.split(cut / 4, X, Y)
        except bw.ColumnError:
            continue
    assert list(binning.counts) == count_classes_by_bin(binning, X, Y)
    assert binning.iv_given_up == pytest.approx(original.iv - binning.iv, abs=1e-12)
    assert bw.Binning.from_json(binning.to_json()) == binning


def test_refit_keeps_merged_specials_and_woe_overrides():
    edited = bw.fit(X, Y, special=[-9], missing_rule=0.25).merge(3, 2).merge(0, 1)
    x, y = make_rows((1, 50, 5), (3, 50, 30), (-9, 10, 1), (np.nan, 10, 9))
    refitted = bw.Binning.from_json(edited.to_json()).refit(x, y)
    assert refitted.layout.labels == ("(-inf, 2]", "(2, inf) or special -9", "missing")
    assert refitted.counts == ((45, 5), (29, 31), (1, 9))
    assert (refitted.woe[2], refitted.edits) == (0.25, edited.edits)


def test_refit_keeps_the_woe_override_of_an_empty_bin():
    assert bw.fit(*make_three_groups(), missing_rule=0.0).refit(X, Y).woe[-1] == 0


def test_new_levels_join_the_most_neutral_bin():
    x, y = make_three_groups(("a", "b", "c"), ("z", 20, 20))
    with pytest.warns(bw.BinwrightWarning, match="new levels joined bin 1.*'z'"):
        refitted = bw.fit(*LEVELS).refit(x, y)
    assert refitted.groups == (("a",), ("b", "z"), ("c",))
    assert list(refitted.counts) == count_classes_by_bin(refitted, x, y)


def test_refit_on_training_rows_keeps_status_and_bound():
    binning = bw.fit(X, Y, special=[-9])
    assert bw.fit(X, Y, bins=binning) == binning
    assert binning.refit(X[1:], Y[1:]).status == "manual"


@pytest.mark.parametrize("estimator", [bw.WoEBinner, bw.Scorecard])
def test_edits_are_overrides(loans, estimator):
    table, y = loans
    edits = {
        "income": bw.fit(table["income"], y, max_bins=4).merge(0, 4),
        "purpose": bw.fit(table["purpose"], y, min_level_rows=10).merge(0, 1),
    }
    fitted = clone(estimator(max_bins=2, overrides=edits)).fit(table[1000:], y[1000:])
    for name, edited in edits.items():
        kept = estimator.from_json(fitted.to_json()).binnings_[name]
        assert (kept.layout, kept.edits) == (edited.layout, edited.edits)
        assert list(kept.counts) == count_classes_by_bin(kept, table[name][1000:], y[1000:])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda binning: binning.merge(0, 2), "not neighbours"),
        (lambda binning: binning.merge(1, 1), "two different bins"),
        (lambda binning: binning.merge(0, -1), "from 0 to 4"),
        (lambda binning: binning.split(1, X, Y), "already"),
        (lambda binning: binning.split(np.nan, X, Y), "finite"),
        (
            lambda binning: binning.split(1.5, X, Y, event=0),
            r"bin 0: expected \[36.0, 4.0\], got \[4.0, 36.0\]",
        ),
        (lambda binning: binning.split(1.5, X[1:], Y[1:]), r"call `refit\(x, y\)` first"),
        (lambda binning: binning.move_cut(1.5, 1.7, X, Y), "no cut at 1.5"),
        (lambda binning: binning.move_cut(1, 2, X, Y), "beyond the next cut"),
        (lambda binning: binning.move_level(1, 2, X, Y), "use `move_cut`"),
        (lambda _: bw.fit(*LEVELS).move_level("z", 0, *LEVELS), "no regular bin holds 'z'"),
        (lambda _: bw.fit(*LEVELS).split("a", *LEVELS), "whole bin"),
        (lambda _: bw.fit(*LEVELS).split(["a", "b"], *LEVELS), "not all in one bin"),
        (lambda _: bw.fit(*LEVELS).refit(*make_three_groups()), "were text"),
        (lambda binning: bw.fit(X, Y, bins=binning, cuts=[7]), "either"),
        (lambda _: bw.fit(X, Y, bins=5), "max_bins"),
    ],
)
def test_invalid_edits_are_rejected(edit, message):
    with pytest.raises(bw.BinwrightError, match=message):
        edit(bw.fit(X, Y, special=[-9]))


class SquaredRateDeviation(Objective):
    name = "squared_rate_deviation"

    def score(self, bins):
        return (bins.events - bins.count * bins.totals.rate) ** 2 / np.maximum(bins.count, 1)


def test_edit_keeps_a_custom_objective():
    merged = bw.fit(*make_three_groups(), objective=SquaredRateDeviation()).merge(1, 2)
    assert merged.objective == "squared_rate_deviation"
    assert merged.value == pytest.approx((4 - 40 / 3) ** 2 / 40 + (36 - 80 / 3) ** 2 / 80)


def test_edit_after_loading_reports_that_a_custom_objective_is_lost():
    text = bw.fit(*make_three_groups(), objective=SquaredRateDeviation()).to_json()
    with pytest.warns(bw.BinwrightWarning, match="'squared_rate_deviation' was not saved"):
        merged = bw.Binning.from_json(text).merge(1, 2)
    assert (merged.objective, merged.value) == ("iv", pytest.approx(merged.iv))
