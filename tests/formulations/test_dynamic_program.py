"""`dplc` against an oracle that enumerates binnings and shares no code with it."""

import math
import warnings
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binwright as bw
from binwright import testing
from binwright.core.objectives import Objective
from binwright.core.trend import CURVATURE_SIGNS, TRENDS
from binwright.formulations import DynamicProgram
from binwright.formulations.dp.hull import find_hull_cuts
from binwright.formulations.dp.paths import compute_best_scores_by_shape
from binwright.testing.recount import find_violated_options

pytestmark = pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")


def compute_score(objective, non_events, events, total_non_events, total_events):
    p, q = events / total_events, non_events / total_non_events
    row_count = total_non_events + total_events

    def compute_kl_term(a, b):
        return a * math.log(a / b) if a else 0

    if objective == "js":
        return (compute_kl_term(p, (p + q) / 2) + compute_kl_term(q, (p + q) / 2)) / 2
    if objective == "hellinger":
        return (p**0.5 - q**0.5) ** 2 / 2
    if objective == "log_likelihood":
        share = (non_events + events) / row_count
        return sum(
            compute_kl_term(count / row_count, share * total / row_count)
            for count, total in ((events, total_events), (non_events, total_non_events))
        )
    if not (non_events and events):
        non_events += total_non_events / row_count
        events += total_events / row_count
    return (p - q) * math.log(events / total_events / (non_events / total_non_events))


def count_cells(sample):
    is_present = np.array([value is not None and value == value for value in sample.x])
    counts_by_value = {value: [0, 0] for value in sorted(set(sample.x[is_present]))}
    for value, label in zip(sample.x[is_present], sample.y[is_present], strict=True):
        counts_by_value[value][label] += 1
    missing_counts = np.bincount(sample.y[~is_present], minlength=2).tolist()
    return np.array(list(counts_by_value.values())), missing_counts


def generate_splits(cells, max_bins):
    for cut_count in range(max_bins):
        for cuts in combinations(range(1, len(cells)), cut_count):
            yield [cells[a:b].sum(axis=0).tolist() for a, b in pairwise([0, *cuts, len(cells)])]


def generate_partitions(cells):
    if not len(cells):
        yield []
        return
    for partition in generate_partitions(cells[1:]):
        yield [cells[0], *partition]
        for index in range(len(partition)):
            yield [*partition[:index], partition[index] + cells[0], *partition[index + 1 :]]


def find_optimum(binnings, missing_counts, sample, options):
    """Return the maximum (value, -bin count) over the feasible binnings, or None."""
    totals, fit_options = np.bincount(sample.y).tolist(), bw.Options(**options)

    def compute_value(bins):
        return sum(compute_score(fit_options.objective, *counts, *totals) for counts in bins)

    ranks = [
        (round(compute_value([*bins, missing_counts]), 11), -len(bins))
        for bins in binnings
        if not list(find_violated_options(bins, totals, fit_options))
    ]
    return max(ranks, default=None)


def fit_if_feasible(sample, **options):
    try:
        binning = bw.fit(sample.x, sample.y, weights=sample.weights, **options)
    except bw.ColumnError as error:
        assert "no binning" in str(error)
        return None
    return None if binning.status == "relaxed" else binning


def drop_weights(samples):
    return samples.map(lambda sample: testing.Sample(sample.x, sample.y))


@settings(max_examples=300)
@given(
    drop_weights(testing.samples()),
    testing.constraint_options().filter(lambda options: options["trend"] != "auto"),
)
def test_dplc_equals_oracle_over_all_cuts(sample, options):
    cells, missing_counts = count_cells(sample)
    expected = find_optimum(
        generate_splits(cells, options["max_bins"]), missing_counts, sample, options
    )
    binning = fit_if_feasible(sample, **options)
    assert (binning is None) == (expected is None)
    if binning:
        assert (binning.value, -binning.n_bins) == pytest.approx(expected, abs=1e-9)
        assert (binning.status, binning.gap) == ("optimal", 0)


@settings(max_examples=200)
@given(
    st.sampled_from(["numerical", "categorical"]).flatmap(testing.samples),
    testing.constraint_options(),
)
def test_dplc_equals_brute_force_with_weights_and_auto_trend(sample, options):
    problem = bw.problem(sample.x, sample.y, weights=sample.weights, **options)
    expected = testing.best_by_brute_force(problem, problem.counts.cells()[0])
    binning = fit_if_feasible(sample, **options)
    assert (binning is None) == (expected is None)
    if binning:
        bin_ivs = problem.counts.totals.compute_iv(*np.transpose(binning.counts[: binning.n_bins]))
        assert binning.n_bins == len(expected) == len(bin_ivs)
        missing_bin_score = binning.value - problem.score(expected).sum()
        single_bin = bw.fit(
            sample.x, sample.y, weights=sample.weights, **make_single_bin_options(options)
        )
        assert missing_bin_score == pytest.approx(
            single_bin.value - problem.score(expected.grid.split([])).sum()
        )


def make_single_bin_options(options):
    return {"objective": options.get("objective", "iv"), "max_bins": 1}


@settings(max_examples=500)
@given(
    testing.samples(max_cells=25),
    testing.constraint_options(),
    st.sampled_from(["ascending", "descending", "monotone"]),
)
def test_hull_bound_is_at_least_optimum(sample, options, trend):
    options |= {"trend": trend}
    optimum = fit_if_feasible(sample, **options)
    for search_options in {"candidates": 3}, {"method": DynamicProgram(all_cuts_up_to=0)}:
        coarse = fit_if_feasible(sample, **options, **search_options)
        if optimum and coarse:
            assert coarse.value - 1e-12 <= optimum.value <= coarse.bound + 1e-12


@settings(max_examples=300)
@given(drop_weights(testing.samples("categorical", max_cells=6)), testing.constraint_options())
def test_categorical_bound_covers_every_partition(sample, options):
    options |= {"min_level_rows": 1, "trend": "ascending"}
    cells, missing_counts = count_cells(sample)
    ordered_partitions = (
        sorted((counts.tolist() for counts in bins), key=lambda counts: counts[1] / sum(counts))
        for bins in generate_partitions(cells)
    )
    expected = find_optimum(ordered_partitions, missing_counts, sample, options)
    binning = fit_if_feasible(sample, **options)
    if binning and binning.bound is not None:
        assert binning.value - 1e-9 <= expected[0] <= binning.bound + 1e-9


@pytest.mark.parametrize("seed", range(12))
def test_hull_vertices_equal_those_of_qhull(seed):
    from scipy.spatial import ConvexHull

    rng = np.random.default_rng(seed)
    x = rng.normal(size=3000).round(seed % 4 + 1)
    y = rng.random(3000) < 1 / (1 + np.exp(1 - np.sin(x * (seed % 3))))
    counts = bw.problem(x, y, weights=rng.integers(1, 9, 3000) if seed % 2 else None).counts
    values, table = counts.cells()
    points = np.vstack([[0, 0], table.cumsum(axis=0)])
    vertex_indices = [index - 1 for index in ConvexHull(points).vertices if 0 < index < len(values)]
    hull_cuts = [find_hull_cuts(counts, direction, values[0], values[-2]) for direction in (1, -1)]
    assert sorted(np.concatenate(hull_cuts)) == sorted(values[vertex_indices])


@pytest.mark.parametrize("trend", ["monotone", "peak", "valley", "none"])
def test_refinement_is_within_two_percent_of_optimum(trend):
    iv_ratios = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.integers(500, size=4000)
        y = rng.random(4000) < 0.2 + 0.1 * np.sin(x / (60 + 40 * seed))
        exact = bw.fit(x, y, trend=trend, method=DynamicProgram(all_cuts_up_to=500))
        assert exact.gap == 0
        iv_ratios.append(bw.fit(x, y, trend=trend).iv / exact.iv)
    assert np.mean(iv_ratios) > 0.98
    assert max(iv_ratios) <= 1 + 1e-12


def test_bound_is_none_for_no_trend_or_non_convex_objective():
    class SquaredWoeObjective(Objective):
        def score(self, bins):
            return bins.share**2 * bins.woe**2

    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    y = rng.random(2000) < 0.1 + 0.1 * x**2
    assert bw.fit(x, y, trend="none").bound is None
    assert bw.fit(x, y, trend="monotone", objective=SquaredWoeObjective()).gap is None
    assert bw.fit(x, y, trend="monotone").bound is not None


def test_automatic_trend_rarely_turns_on_a_monotone_feature():
    turn_count = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=2000)
        y = rng.random(2000) < 1 / (1 + np.exp(1.5 - x / 2))
        turn_count += bw.fit(x, y).trend != "ascending"
    assert turn_count <= 2


@pytest.mark.parametrize("value_count", [5, 30, 10**6])
def test_auto_trend_false_turn_rate_on_noise_is_about_ten_percent(value_count):
    rng = np.random.default_rng(0)
    binnings = [
        bw.fit(rng.integers(value_count, size=2000), rng.random(2000) < 0.2) for _ in range(200)
    ]
    assert 0.01 < np.mean([binning.trend in {"peak", "valley"} for binning in binnings]) < 0.17


KNOWN_OPTIMA = {
    "duration": 0.2839,
    "amount": 0.1518,
    "age": 0.1002,
    "status": 0.6660,
    "credit_history": 0.2918,
    "savings": 0.1925,
    "purpose": 0.1665,
}


@pytest.mark.parametrize(("feature", "iv"), KNOWN_OPTIMA.items())
def test_known_optima_on_german_credit(real_table, feature, iv):
    table = real_table("german_credit")
    binning = bw.fit(table.X[feature], table.y, min_bins=3, max_bins=5, trend="monotone")
    assert (round(binning.iv, 4), binning.status) == (iv, "optimal")


def test_every_real_column_is_feasible_when_recounted(each_real_table):
    X = each_real_table.X.drop(columns="earliest_cr_line", errors="ignore")  # holds dates
    y = each_real_table.y
    with warnings.catch_warnings(action="ignore"):
        assert {name: [] for name in X} == {
            name: testing.find_violations(bw.fit(X[name], y), X[name], y) for name in X
        }


@given(
    testing.samples(),
    st.sampled_from([name for name in TRENDS if name not in CURVATURE_SIGNS]),
    st.integers(1, 5),
)
def test_batched_penalized_scores_equal_brute_force(sample, trend, max_bins):
    problem = bw.problem(sample.x, sample.y, weights=sample.weights, trend=trend, max_bins=max_bins)
    cells = problem.counts.cells()[1]
    tables = np.stack([np.vstack([cells, [0, 0]]), np.vstack([[0, 0], cells])])
    expected = problem.merit(testing.best_by_brute_force(problem))
    scores, penalties = compute_best_scores_by_shape(problem, tables)
    assert (scores - penalties).max(axis=0) == pytest.approx([expected] * 2)


@pytest.mark.parametrize(("name", "value"), [("all_cuts_up_to", -5), ("refinements", 1.5)])
def test_invalid_tuning_options_are_rejected(name, value):
    with pytest.raises(bw.BinwrightError, match=f"{name} must be a whole number of at least 0"):
        DynamicProgram(**{name: value})
