"""`fixed_cuts`, `cut_step` and `bin_penalty`."""

from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.core.objectives import InformationValue, Objective
from binwright.formulations import BranchAndBound
from tests.enumeration import TARGET_TYPES, find_best_score, make_column

NUMERICAL_METHODS = [row.name for row in bw.methods().itertuples() if "numerical" in row.kinds]


def is_multiple(cut, step):
    return Decimal(repr(cut)) % Decimal(repr(step)) == 0


def make_rising_column(row_count=3000, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 100, row_count)
    return x, (rng.random(row_count) < 0.05 + x / 200).astype(int)


@pytest.mark.parametrize("target_type", TARGET_TYPES)
@pytest.mark.parametrize("method", ["dplc", "mblp", "milp", "bb", BranchAndBound(leaf_cuts=0)])
def test_exact_methods_equal_enumeration(method, target_type):
    if method not in ("dplc", "mblp", "milp") and target_type != "binary":
        return
    for seed in range(24 if method not in ("mblp", "milp") else 8):
        x, y, options = make_column(seed, target_type, 12)
        values = np.unique(x)
        fixed_cuts = [values[seed % 11] + 0.5] if seed & 1 else []
        step, penalty = 10 if seed & 2 else None, 0.01 if seed & 4 else 0.0
        cuts = sorted({*(range(-20, 61, step) if step else values[:-1]), *fixed_cuts})

        def is_feasible(chosen, means, shares, fixed_cuts=fixed_cuts):
            is_fixed = [True, *(cut in fixed_cuts for cut in chosen), True]
            sizes = zip(shares, pairwise(is_fixed), strict=True)
            return set(fixed_cuts) <= set(chosen) and all(
                share >= 0.1 or all(ends) for share, ends in sizes
            )

        expected = find_best_score(x, y, target_type, cuts, 4, is_feasible, penalty)
        options |= {"fixed_cuts": fixed_cuts, "cut_step": step, "bin_penalty": penalty}
        binning = bw.fit(x, y, method=method, trend="none", max_bins=4, min_share=0.1, **options)
        assert binning.value - penalty * binning.n_bins == pytest.approx(expected, abs=1e-9)
        assert binning.status == "optimal"
        assert set(fixed_cuts) <= set(binning.cuts)
        assert not step or set(binning.cuts) <= set(cuts)


@pytest.mark.parametrize("method", NUMERICAL_METHODS)
def test_every_method_honours_the_options(method):
    x, y = make_rising_column()
    binning = bw.fit(x, y, method=method, fixed_cuts=[1.25, 41.37], cut_step=2.5, trend="monotone")
    assert {1.25, 41.37} <= set(binning.cuts)
    assert all(is_multiple(cut, 2.5) for cut in set(binning.cuts) - {1.25, 41.37})
    assert 41.37 in bw.fit(x, y, method=method, fixed_cuts=[41.37]).cuts
    assert bw.fit(x, y, method=method, bin_penalty=1.0).n_bins == 1


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("closed", ["right", "left"])
@pytest.mark.parametrize("step", [0.1, 0.3, 1e-7])
def test_values_on_a_multiple_are_counted_where_they_are_scored(step, closed, dtype):
    x, y = make_rising_column()
    x = (np.round(x / 4 - 10) / 10).astype(dtype)
    x[:200], y[:200] = -np.inf, 0
    x[200:210] = np.inf
    binning = bw.fit(x, y, cut_step=step, closed=closed, fixed_cuts=[0.7])
    assert all(is_multiple(cut, step) for cut in set(binning.cuts) - {0.7})
    row_counts = np.bincount(binning.transform(x, output="index"))
    assert row_counts.tolist() == [sum(counts) for counts in binning.counts[: binning.n_bins]]
    if step < 0.3:
        assert binning.value == pytest.approx(bw.fit(x, y, closed=closed, fixed_cuts=[0.7]).value)


def test_fixed_cut_that_leaves_a_small_bin_is_kept_with_a_note():
    x, y = make_rising_column()
    binning = bw.fit(x, y, fixed_cuts=[1], min_share=0.1)
    assert binning.cuts[0] == 1
    assert min(map(sum, binning.counts[1 : binning.n_bins])) >= 300
    assert any("falls short of min_share=0.1" in note for note in binning.notes)


@pytest.mark.parametrize("target_type", TARGET_TYPES)
def test_fixed_cuts_without_rows_between_them_are_kept(target_type):
    x, y, options = make_column(0, target_type)
    fixed_cuts = [-50, x[len(x) // 2] + 0.25, x[len(x) // 2] + 0.5, 500]
    binning = bw.fit(x, y, fixed_cuts=fixed_cuts, **options)
    assert set(fixed_cuts) <= set(binning.cuts)
    assert binning.n_bins <= 6
    assert "`fixed_cuts` leave 3 of the bins without rows" in binning.notes
    assert np.isfinite(binning.transform([-60.0, 600.0])).all()


def test_bound_covers_the_optimum_under_the_options():
    x, y = make_rising_column(900)
    options = {"fixed_cuts": [2], "bin_penalty": 0.004, "trend": "ascending", "min_share": 0.05}
    binning, best = (bw.fit(x, y, **options, method=method) for method in ("dplc", "bb"))
    exhaustive = bw.fit(x, y, **options, candidates=1000)
    assert best.value == pytest.approx(exhaustive.value)
    assert binning.bound - 0.004 * binning.n_bins >= best.value - 0.004 * best.n_bins - 1e-12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed_cuts": [1, 2], "max_bins": 2}, "2 fixed_cuts make 3 bins"),
        ({"fixed_cuts": [np.inf]}, "fixed_cuts"),
        ({"fixed_cuts": ["a"]}, "fixed_cuts"),
        ({"fixed_cuts": [50], "trend": "descending"}, r"fixed_cuts=\[50\].*trend='none'"),
        ({"fixed_cuts": [50], "kind": "categorical"}, "`fixed_cuts` needs a numerical column"),
        ({"cut_step": 0}, "cut_step"),
        ({"cut_step": 5, "candidates": [3]}, "pass only one"),
        ({"bin_penalty": -1}, "bin_penalty"),
    ],
)
def test_invalid_options_are_named(options, message):
    x, y = make_rising_column()
    with pytest.raises(bw.BinwrightError, match=message):
        bw.fit(x.round(), y, **options)


def test_step_leaves_levels_alone_and_penalty_applies_to_them():
    x, y = make_rising_column()
    levels = pd.cut(x, 8).astype(str)
    assert bw.fit(levels, y, cut_step=5).groups == bw.fit(levels, y).groups
    assert bw.fit(levels, y, bin_penalty=0.05).n_bins < bw.fit(levels, y).n_bins


def test_penalty_inside_an_objective_keeps_the_turn_cost():
    class PenalizedIv(Objective):
        def score(self, bins):
            return InformationValue().score(bins) - 0.002 * (bins.count > 0)

    rng = np.random.default_rng(0)
    x, y = rng.normal(size=2000), rng.random(2000) < 0.2
    expected = bw.problem(x, y).get_shape_penalty("peak")
    for options in {"objective": PenalizedIv()}, {"bin_penalty": 0.002}:
        assert bw.problem(x, y, **options).get_shape_penalty("peak") == pytest.approx(expected)
    penalties = [
        bw.problem(x, y, target_type="continuous", bin_penalty=penalty).get_shape_penalty("peak")
        for penalty in (0, 0.002)
    ]
    assert penalties[1] == pytest.approx(penalties[0])


@pytest.mark.parametrize("step", [None, 2.5, 1e-4])
def test_large_fit_honours_the_options(step, tmp_path):
    x, y = make_rising_column(40_000)
    pd.DataFrame({"x": x, "y": y}).to_parquet(path := tmp_path / "rows.parquet")
    options = {"fixed_cuts": [33.3333], "cut_step": step, "bin_penalty": 0.003}
    binning, expected = bw.fit_large(path, "y", **options).binnings_["x"], bw.fit(x, y, **options)
    assert 33.3333 in binning.cuts
    assert binning.counts == bw.fit(x, y, cuts=binning.cuts).counts
    assert binning.value == pytest.approx(expected.value, rel=5e-3)
    assert not step or all(is_multiple(cut, step) for cut in set(binning.cuts) - {33.3333})
    if step == 2.5:
        assert (binning.cuts, binning.bound) == (expected.cuts, pytest.approx(expected.bound))
