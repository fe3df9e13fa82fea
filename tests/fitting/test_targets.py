"""Continuous and multiclass fits: optimality, invariance, methods and invalid input."""

import math
from collections import Counter
from itertools import combinations, islice, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import binwright as bw
from binwright.aggregation.sorting import sort_with_indices
from binwright.core.constraints import BinConstraint

BINARY_METHODS = {"bb", "oslp", "fetb", "ivb", "lpdb", "mba", "mdlp"}
SHAPES = {
    "ascending": {"", "+"},
    "descending": {"", "-"},
    "peak": {"", "+", "-", "+-"},
    "valley": {"", "+", "-", "-+"},
}


def make_sample(seed, target_type, row_count=150, value_count=8):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, value_count, row_count)
    y = rng.normal(size=value_count)[x] + rng.normal(size=row_count)
    if target_type == "multiclass":
        y = (np.digitize(y, [-0.7, 0, 0.7]) + (x % 3 == 0)) % 4
    return x, y, rng.uniform(0.5, 2, row_count)


def compute_mean(rows):
    return sum(weight * value for value, weight in rows) / sum(weight for _, weight in rows)


def compute_impurity(rows, target_type):
    """Return the sum of squares, or the weighted entropy, of (value, weight) pairs."""
    if target_type == "continuous":
        mean = compute_mean(rows)
        return sum(weight * (value - mean) ** 2 for value, weight in rows)
    weights = Counter()
    for value, weight in rows:
        weights[value] += weight
    return -sum(weight * math.log(weight / weights.total()) for weight in weights.values())


def find_best_value(sample, partitions, target_type, trend="none"):
    """Return the best objective over `partitions` of the values, with bins of at least 10%."""
    x, y, weights = (column.tolist() for column in sample)
    all_rows, best = list(zip(y, weights, strict=True)), -math.inf
    total_impurity = compute_impurity(all_rows, target_type)
    for partition in partitions:
        bins = [
            [row for value, row in zip(x, all_rows, strict=True) if value in part]
            for part in partition
        ]
        if any(sum(weight for _, weight in rows) < 0.1 * sum(weights) for rows in bins):
            continue
        if trend != "none":
            is_continuous = target_type == "continuous"
            means = [
                compute_mean(rows if is_continuous else [(y == 1, w) for y, w in rows])
                for rows in bins
            ]
            signs = "".join("+" if b > a else "-" if b < a else "0" for a, b in pairwise(means))
            runs = "".join(sign for last, sign in pairwise(f" {signs}") if sign != last)
            if runs not in SHAPES[trend]:
                continue
        gain = total_impurity - sum(compute_impurity(rows, target_type) for rows in bins)
        best = max(best, gain / (total_impurity if target_type == "continuous" else sum(weights)))
    return best


def generate_groupings(values, max_bins):
    if not values:
        yield []
        return
    for rest in generate_groupings(values[1:], max_bins):
        for index in range(len(rest)):
            yield [*rest[:index], [values[0], *rest[index]], *rest[index + 1 :]]
        if len(rest) < max_bins:
            yield [[values[0]], *rest]


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
@pytest.mark.parametrize("trend", [*SHAPES, "none"])
@pytest.mark.parametrize("seed", range(2))
def test_exact_methods_equal_brute_force(target_type, trend, seed):
    x, y, weights = sample = make_sample(seed, target_type)
    partitions = [
        [range(start, end) for start, end in pairwise([0, *cuts, 8])]
        for cut_count in range(4)
        for cuts in combinations(range(1, 8), cut_count)
    ]
    expected = find_best_value(sample, partitions, target_type, trend)
    options = {"max_bins": 4, "min_share": 0.1, "trend": trend, "weights": weights}
    event = 1 if target_type == "multiclass" else None
    for method in "dplc", "mblp", "milp":
        binning = bw.fit(x, y, target_type=target_type, method=method, event=event, **options)
        assert (binning.value, binning.status) == (pytest.approx(expected, abs=1e-9), "optimal")


@pytest.mark.parametrize(
    ("target_type", "method"),
    [("continuous", "milp"), ("multiclass", "milp"), ("multiclass", "dplc")],
)
@pytest.mark.parametrize("seed", range(4))
def test_groupings_equal_brute_force(target_type, method, seed):
    x, y, weights = sample = make_sample(seed, target_type, value_count=7)
    expected = find_best_value(sample, generate_groupings(list(range(7)), 3), target_type)
    options = {"kind": "categorical", "max_bins": 3, "min_share": 0.1, "min_level_rows": 1}
    binning = bw.fit(x, y, target_type=target_type, method=method, weights=weights, **options)
    assert (binning.value, binning.status) == (pytest.approx(expected, abs=1e-9), "optimal")


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
@pytest.mark.parametrize("kind", ["numerical", "categorical"])
@pytest.mark.parametrize("method", bw.methods()["name"])
def test_each_method_runs_or_declines_by_name(method, kind, target_type):
    x, y, weights = make_sample(0, target_type, 400)
    options = {"target_type": target_type, "kind": kind, "weights": weights, "max_pvalue": 0.3}
    listed = bw.methods().set_index("name").loc[method]
    assert (target_type in listed["targets"]) == (method not in BINARY_METHODS)
    if method in BINARY_METHODS or kind not in listed["kinds"]:
        with pytest.raises(bw.ColumnError, match=f"method '{method}' does not handle"):
            bw.fit(x, y, method=method, **options)
    else:
        assert 0 < bw.fit(x, y, method=method, **options).value < 2


@pytest.mark.parametrize("method", ["dplc", "mrblp", "cm", "ir"])
@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1, 1e9), (1e200, 0), (3.7, -11)])
def test_cuts_are_invariant_under_affine_maps_of_the_target(method, factor, offset):
    rng = np.random.default_rng(1)
    x = rng.normal(size=3000)
    y = np.sin(2 * x) + rng.normal(size=3000)
    options = {
        "target_type": "continuous",
        "method": method,
        "candidates": 24 if method == "mrblp" else "auto",
    }
    expected = bw.fit(x, y, min_rate_gap=0.3, **options)
    actual = bw.fit(x, factor * y + offset, min_rate_gap=0.3 * factor, **options)
    assert (actual.cuts, actual.value) == (expected.cuts, pytest.approx(expected.value))


@pytest.mark.parametrize("column", ["age", "income", "utilization", "purpose"])
def test_two_classes_give_the_binary_log_likelihood_bins(loans, column):
    X, y = loans
    actual = bw.fit(X[column], y, target_type="multiclass")
    expected = bw.fit(X[column], y, objective="log_likelihood")
    assert (actual.cuts, actual.groups) == (expected.cuts, expected.groups)
    assert actual.value == pytest.approx(expected.value)


@pytest.mark.parametrize("outlier", [1e12, -1e12, 1e30])
def test_an_outlier_leaves_the_other_bins_precise(outlier):
    rng = np.random.default_rng(2)
    x, y = np.arange(3000.0), rng.normal(5, 1, 3000)
    y[1500] = outlier
    for options in {}, {"cuts": [1000, 2000]}, {"max_pvalue": 0.5}, {"method": "cm"}:
        binning = bw.fit(x, y, target_type="continuous", **options)
        groups = pd.Series(y).groupby(binning.transform(x, "index"))
        table = binning.table[: binning.n_bins]
        assert 0 <= binning.value < 1
        np.testing.assert_allclose(table["mean"], groups.mean(), rtol=1e-9)
        np.testing.assert_allclose(table["std"], groups.std(ddof=0), rtol=1e-9)


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
def test_row_order_and_rows_of_weight_zero_have_no_effect(target_type):
    x, y, weights = make_sample(3, target_type, 5000, 3000)
    weights[::7] = 0
    order = np.random.default_rng(0).permutation(5000)
    expected = bw.fit(x, y, target_type=target_type, weights=weights)
    assert bw.fit(x[order], y[order], target_type=target_type, weights=weights[order]) == expected
    is_kept = weights > 0
    subset = bw.fit(x[is_kept], y[is_kept], target_type=target_type, weights=weights[is_kept])
    assert subset.cuts == expected.cuts


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
def test_frequency_weights_equal_repeated_rows(target_type):
    x, y, _ = make_sample(4, target_type)
    repeats, options = 1 + np.arange(len(x)) % 4, {"target_type": target_type, "max_pvalue": 0.01}
    actual = bw.fit(x, y, weights=repeats, weight_kind="frequency", **options)
    expected = bw.fit(x.repeat(repeats), y.repeat(repeats), **options)
    pd.testing.assert_frame_equal(actual.table, expected.table)


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
def test_copies_of_a_row_in_one_cluster_add_no_evidence(target_type):
    x, y, _ = make_sample(4, target_type)
    cluster = np.arange(len(x)).repeat(5)
    binning = bw.fit(x.repeat(5), y.repeat(5), target_type=target_type, cluster=cluster)
    assert binning.totals.effective_size == pytest.approx(len(x))


def test_significance_tests_agree_with_scipy():
    x, y, _ = make_sample(5, "multiclass")
    problem = bw.problem(x, y, target_type="multiclass")
    bins = problem.make_bins(np.array([3.0]))
    z_score = problem.counts.totals.compute_significance(bins[:1].sums, bins[1:].sums)
    assert 2 * stats.norm.sf(z_score) == pytest.approx(stats.chi2_contingency(bins.table).pvalue)
    x, y, _ = make_sample(5, "continuous")
    bins = bw.problem(x, y, target_type="continuous").make_bins(np.array([3.0]))
    expected = stats.pearsonr(x > 3, y).statistic * math.sqrt(len(x))
    assert bins.totals.compute_z_score(bins[:1].sums, bins[1:].sums) == pytest.approx(expected)


def test_auto_trend_seldom_turns_on_noise_and_finds_a_peak():
    rng, x = np.random.default_rng(6), np.linspace(-1, 1, 500)
    trends = [bw.fit(x, rng.normal(size=500), target_type="continuous").trend for _ in range(60)]
    assert sum(trend in {"peak", "valley"} for trend in trends) <= 10
    assert bw.fit(x, rng.normal(-2 * x**2), target_type="continuous").trend == "peak"


def test_max_reversal_z_merges_bins_that_a_period_reverses():
    x, period = np.tile([0, 1], 300), np.repeat(["a", "b", "c"], 200)
    y = np.where(period == "c", -x, x) + np.random.default_rng(7).normal(0, 0.3, 600)
    options = {"target_type": "continuous", "period": period}
    assert bw.fit(x, y, **options).n_bins == 2
    assert bw.fit(x, y, max_reversal_z=2, **options).n_bins == 1


class MinEvents(BinConstraint):
    def allows(self, bins):
        return bins.events >= 1


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["a", "b"] * 100, {"target_type": "continuous"}, "expects numbers.*text such as 'a'"),
        (pd.date_range("2020", periods=200), {"target_type": "continuous"}, "got dates"),
        ([1.0, np.nan] * 100, {"target_type": "continuous"}, "missing.*100 rows"),
        ([1.0, np.inf] * 100, {"target_type": "continuous"}, "infinite"),
        ([2.5] * 200, {"target_type": "continuous"}, "constant at 2.5"),
        (range(200), {"target_type": "continuous", "event": 1}, "event=1 does not apply"),
        (range(200), {"target_type": "continuous", "min_events": 1}, "min_events=1 does not"),
        (range(200), {"target_type": "continuous", "objective": "iv"}, "explained_variance"),
        (range(200), {"target_type": "continuous", "constraints": [MinEvents()]}, "no events"),
        (range(199), {"target_type": "continuous"}, "199"),
        (range(200), {"target_type": "multiclass"}, "200 classes, over the limit of 100"),
        (["a"] * 200, {"target_type": "multiclass"}, "one class only"),
        (["a", None] * 100, {"target_type": "multiclass"}, "missing"),
        ([*"abcd"] * 50, {"target_type": "multiclass", "trend": "peak"}, "name one of"),
        ([*"abcd"] * 50, {"target_type": "multiclass", "event": "e"}, "one of the classes"),
        ([*"abcd"] * 50, {"target_type": "multiclass", "missing_rule": 0.5}, "not a valid"),
        ([*"abcd"] * 50, {}, "target_type='continuous' or 'multiclass'"),
        (range(200), {"target_type": "regression"}, "target_type"),
    ],
)
def test_invalid_targets_and_options_are_rejected(y, options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.fit(np.arange(200), list(y) if isinstance(y, range) else y, **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda X, y, **options: bw.WoEBinner(**options).fit(X, y),
        lambda X, y, **options: bw.Scorecard(**options).fit(X, y),
        lambda X, y, **options: bw.compare(X["age"], y, **options),
        bw.screen,
    ],
)
def test_binary_interfaces_reject_other_target_types(loans, call):
    with pytest.raises(bw.BinwrightError, match="only a binary target is supported"):
        call(loans[0], loans[0]["age"], target_type="continuous")


@pytest.mark.parametrize("spread", [1, 1e-3, 1e-6])
def test_packed_sort_equals_numpy(spread):
    values = 1e3 + spread * np.random.default_rng(0).normal(size=20_000)
    values[:5] = -np.inf, np.inf, -0.0, 0.0, -1e3
    sorted_values, order = sort_with_indices(values)
    np.testing.assert_array_equal(sorted_values, np.sort(values))
    np.testing.assert_array_equal(values[order], sorted_values)
    np.testing.assert_array_equal(np.sort(order), np.arange(len(values)))


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
def test_ordinal_levels_are_grouped_like_their_ranks(target_type):
    x, y, _ = make_sample(8, target_type, 600)
    order = [*"hgfedcba"]
    actual = bw.fit(np.array(order)[x], y, target_type=target_type, kind="ordinal", order=order)
    assert actual.value == pytest.approx(bw.fit(x, y, target_type=target_type).value)


@pytest.mark.parametrize("table_name", ["ames", "lending_club"])
def test_objective_is_at_least_that_of_optbinning(data_directory, table_name):
    from experiments.studies.targets import CONTINUOUS_TARGETS, compare_values, generate_problems

    frame = pd.read_csv(data_directory / f"{table_name}.csv.gz")
    for _, *arguments in islice(generate_problems(frame, CONTINUOUS_TARGETS[table_name]), 8):
        value, peer_value = compare_values(*arguments)
        assert value >= peer_value - 1e-12


def test_many_levels_that_determine_the_class_are_grouped_by_class():
    x = np.arange(3000) % 30
    y = x % 5
    binning = bw.fit(x, y, target_type="multiclass", kind="categorical")
    assert binning.value == pytest.approx(math.log(5))
