"""Each method's criterion, checked against an analytic result or another library."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

import binwright as bw
from binwright import heuristics
from binwright.heuristics.significance import compute_fisher_log_p
from tests.samples import make_rows

UNCONSTRAINED = {
    "trend": "none",
    "min_share": 0,
    "min_events": 0,
    "min_non_events": 0,
    "min_level_rows": 1,
}


def make_step_data(*events, size=100):
    """Return rows with x = 1, 2, 3, ... and `events[i]` events at the i-th value."""
    return make_rows(*((index + 1, size, count) for index, count in enumerate(events)))


def fit_unconstrained(data, method, **options):
    return bw.fit(*data, method=method, **(UNCONSTRAINED | options))


def add_alternating_target(x):
    return np.asarray(x, float), np.arange(len(x)) % 2


def get_bin_sizes(binning):
    return binning.table["count"].tolist()[: binning.n_bins]


@given(st.lists(st.integers(0, 12) | st.integers(0, 3000), min_size=4, max_size=4))
def test_fisher_p_value_matches_scipy(table):
    non_events, events = np.array(table, float).reshape(2, 2)
    expected = stats.fisher_exact(np.reshape(table, (2, 2))).pvalue
    assert np.exp(compute_fisher_log_p(non_events, events)[0]) == pytest.approx(
        expected, 1e-6, 1e-250
    )


def test_fetb_and_cm_differ_when_their_p_values_differ():
    table = [[8, 2], [3, 7]]
    assert stats.chi2_contingency(table, correction=False).pvalue < 0.05
    assert 0.05 < stats.fisher_exact(table).pvalue < 0.08
    data = make_step_data(2, 7, size=10)
    assert (
        fit_unconstrained(data, "cm").cuts
        == fit_unconstrained(data, heuristics.FisherMerge(pvalue_threshold=0.08)).cuts
        == (1,)
    )
    assert (
        fit_unconstrained(data, "fetb").cuts
        == fit_unconstrained(data, heuristics.ChiMerge(pvalue_threshold=0.01)).cuts
        == ()
    )


@pytest.mark.parametrize("method", ["fetb", "cm"])
def test_most_similar_adjacent_bins_merge_first(method):
    # No adjacent bins differ initially. 28 and 33 merge, and then differ from 18.
    assert fit_unconstrained(make_step_data(18, 28, 33), method).cuts == (1,)


def test_mob_merges_violators_before_it_tests():
    # 60 and 40 pool to 50; then 10 and 14 do not differ significantly.
    assert fit_unconstrained(make_step_data(10, 14, 60, 40, 80), "mob", trend="ascending").cuts == (
        2,
        4,
    )
    # 50 and 20 pool to 35, which 30 then joins. ChiMerge first joins 20 and 30.
    data = make_step_data(20, 30, 50, 20)
    assert fit_unconstrained(data, "mob", trend="ascending").cuts == (1,)
    assert fit_unconstrained(data, "cm", trend="ascending").cuts == (2,)


def test_gmb_drops_the_cut_with_minimum_loss():
    data = make_step_data(5, 20, 24, 60)
    iv_by_cuts = {cuts: bw.fit(*data, cuts=cuts).iv for cuts in combinations((1, 2, 3), 2)}
    assert (
        fit_unconstrained(data, "gmb", max_bins=3).cuts
        == max(iv_by_cuts, key=iv_by_cuts.get)
        == (1, 3)
    )


def test_ivb_splits_while_the_gain_is_large_enough():
    data = make_step_data(10, 16, 50, 52)
    ivs = [bw.fit(*data, cuts=cuts).iv for cuts in ([2], [1, 2], [1, 2, 3])]
    second, third = np.diff(ivs)
    assert third < 0.01 < second
    assert fit_unconstrained(data, "ivb").cuts == (1, 2)
    assert fit_unconstrained(data, heuristics.GreedySplit(min_iv_gain=second * 1.01)).cuts == (2,)
    assert fit_unconstrained(data, heuristics.GreedySplit(min_iv_gain=third * 0.99)).cuts == (
        1,
        2,
        3,
    )
    assert fit_unconstrained(data, heuristics.GreedySplit(max_depth=1)).cuts == (2,)


@pytest.mark.parametrize("events", range(43, 51))
def test_mdlp_cuts_only_if_gain_exceeds_description_length(events):
    left, right, parent = (
        stats.entropy([n, 100 - n], base=2) for n in (20, events, (20 + events) / 2)
    )
    cost = (np.log2(199) + np.log2(7) - 2 * (parent - left - right)) / 200
    is_accepted = parent - (left + right) / 2 > cost
    assert is_accepted == (events >= 47)
    assert fit_unconstrained(make_step_data(20, events), "mdlp").cuts == (
        (1,) if is_accepted else ()
    )


def test_swb_compares_the_next_level_with_the_whole_open_bin():
    # No level differs from its predecessor, but "c" differs from "a" and "b" pooled.
    data = make_rows(("a", 100, 20), ("b", 100, 29), ("c", 100, 38), ("d", 100, 47))
    assert fit_unconstrained(data, "swb").groups == (("a", "b"), ("c", "d"))
    assert fit_unconstrained(data, heuristics.SlidingWindow(pvalue_threshold=0.5)).n_bins == 4


def test_mba_shrinks_small_level_toward_overall_rate():
    data = make_rows(("low", 1000, 200), ("mid", 1000, 300), ("high", 1000, 400), ("tiny", 4, 2))
    assert fit_unconstrained(data, "gmb", max_bins=3).groups == (
        ("low",),
        ("mid",),
        ("high", "tiny"),
    )
    binning = fit_unconstrained(data, heuristics.ShrunkenMerge(penalty=0), max_bins=3)
    assert binning.groups == (("low",), ("mid", "tiny"), ("high",))
    # Binomial variance explains 3 x 0.2101 of the observed 20.16; N - sum(n^2) / N is 2005.3.
    assert binning.details["prior_rows"] == pytest.approx(0.2101 * 2005.3 / 19.53 - 1, 2e-3)
    assert fit_unconstrained(data, heuristics.ShrunkenMerge(penalty=2)).details[
        "prior_rows"
    ] == pytest.approx(binning.details["prior_rows"] + 2 * 3004 / 4)


@pytest.mark.parametrize("depth", [1, 2, 10])
def test_udt_grows_the_regression_tree_of_x_on_itself(depth):
    x, y = add_alternating_target(np.random.default_rng(0).lognormal(size=100))
    tree = DecisionTreeRegressor(max_leaf_nodes=6, max_depth=depth).fit(x[:, None], x)
    _, expected = np.unique(tree.predict(x[:, None]), return_counts=True)
    assert (
        get_bin_sizes(fit_unconstrained((x, y), heuristics.UnsupervisedTree(max_depth=depth)))
        == expected.tolist()
    )


def test_udt_splits_levels_by_frequency():
    data = make_rows(("a", 400, 40), ("b", 300, 240), ("c", 200, 10), ("d", 100, 90))
    assert fit_unconstrained(data, "udt", max_bins=2).groups == (("a",), ("b", "c", "d"))
    assert fit_unconstrained(data, "udt", max_bins=3).groups == (("a",), ("c", "d"), ("b",))


def test_ewb_cuts_equal_widths_of_the_finite_range():
    data = add_alternating_target([*range(11), 10, 10, 10, np.inf, -np.inf])
    assert fit_unconstrained(data, "ewb", max_bins=5).cuts == (2, 4, 6, 8)


def test_ubsd_cuts_at_the_mean_and_deviations():
    x, y = add_alternating_target(np.random.default_rng(0).normal(50, 10, 2000))
    for step in 1, 0.5:
        edges = x.mean() + step * x.std() * np.arange(-2, 3)
        expected = np.bincount(edges.searchsorted(x)).tolist()
        assert (
            get_bin_sizes(fit_unconstrained((x, y), heuristics.StandardDeviations(step=step)))
            == expected
        )


@pytest.mark.parametrize("seed", range(3))
def test_kmb_minimizes_sum_of_squares(seed):
    x, y = add_alternating_target(np.sort(np.random.default_rng(seed).normal(size=18)))

    def compute_sum_of_squares(split_indices):
        return sum(len(part) * part.var() for part in np.split(x, split_indices))

    best = min(combinations(range(1, 18), 3), key=compute_sum_of_squares)
    assert (
        get_bin_sizes(fit_unconstrained((x, y), "kmb", max_bins=4))
        == np.diff([0, *best, 18]).tolist()
    )


def test_ldb_cuts_at_the_valleys_of_the_density():
    normal_quantiles = stats.norm.ppf(np.arange(0.5, 1000) / 1000)
    x, y = add_alternating_target(
        np.concatenate([normal_quantiles, normal_quantiles + 5, normal_quantiles[::2] + 11])
    )
    width = 0.9 * min(x.std(), stats.iqr(x) / 1.34) * len(x) ** -0.2
    points = np.linspace(0, 11, 1101)
    density = stats.gaussian_kde(x, width / x.std())(points)
    valleys = points[1:-1][(density[1:-1] < density[:-2]) & (density[1:-1] < density[2:])]
    np.testing.assert_allclose(fit_unconstrained((x, y), "ldb").cuts, valleys, atol=0.25)
    assert fit_unconstrained(add_alternating_target(normal_quantiles), "ldb").cuts == ()
    assert fit_unconstrained((x, y), heuristics.DensityValleys(bandwidth=10)).cuts == ()


def test_lpdb_cuts_at_equal_steps_of_the_log_ratio():
    # On uniform x the log ratio is logit(rate), here from -2 to 2 along x ** 2.
    x = np.arange(0.5, 200) / 200
    rate = 1 / (1 + np.exp(2 - 4 * x**2))
    data = make_rows(
        *(
            (value, 1000, round(1000 * event_rate))
            for value, event_rate in zip(x, rate, strict=True)
        )
    )
    expected = np.sqrt([0.25, 0.5, 0.75])
    np.testing.assert_allclose(
        fit_unconstrained(data, "lpdb", max_bins=4).cuts, expected, atol=0.03
    )


@pytest.mark.parametrize("method", ["fetb", "cm", "mob"])
def test_adjacent_result_bins_differ_significantly(method):
    loans = bw.demo_loans(rows=3000)
    y = loans.pop("outcome") == "Default"
    for _, x in loans.select_dtypes("number").items():
        binning = bw.fit(x, y, method=method)
        for table in pairwise(binning.counts[: binning.n_bins]):
            exact = method == "fetb"
            test = stats.fisher_exact(table) if exact else stats.chi2_contingency(table, False)
            assert test.pvalue <= 0.05
