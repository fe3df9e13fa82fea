"""Compare the count-based metrics with SciPy's row-based equivalents."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import spatial, stats

from binwright.stability import PermutationBaseline
from binwright.stability.feature import AggregatedFeature
from binwright.stability.inputs import StabilityData
from binwright.stability.metrics import DeviationMetrics


def build_cell_table(columns, target="y", period=None, special=()):
    return AggregatedFeature.from_data(
        StabilityData.from_table(columns, target, period, special, None, None), "x"
    ).table


def assign_quantile_bins(x, bin_count):
    return (bin_count * (2 * stats.rankdata(x) - 1) // (2 * len(x))).astype(int)


def compute_association(x, y, is_missing):
    bins = np.full(len(x), 99)
    bins[~is_missing] = assign_quantile_bins(x[~is_missing], 5)
    counts = pd.crosstab(bins, y) + 0.5
    shares = counts / counts.sum()
    woe = np.log(shares[1] / shares[0])
    steps = np.diff(woe.drop(99, errors="ignore"))
    rho = stats.spearmanr(x[~is_missing], y[~is_missing]).statistic
    return rho, ((shares[1] - shares[0]) * woe).sum(), steps.sum() / (np.abs(steps).sum() + 1)


@given(
    st.lists(st.sampled_from([-np.inf, np.inf, 0.0]) | st.floats(-5, 5), min_size=2, max_size=400)
)
def test_cells_are_percentiles_of_the_mid_rank(values):
    x = np.array([*values, 7.0])
    table = build_cell_table({"x": x}, target=None)
    assert (
        table.pooled[:, 0].tolist()
        == np.unique(assign_quantile_bins(x, 100), return_counts=True)[1].tolist()
    )


@pytest.mark.parametrize("missing_rate", [0, 0.2])
def test_period_metrics_match_row_based_computation(missing_rate):
    rng = np.random.default_rng(3)
    t, x = rng.integers(3, size=1500), np.round(rng.lognormal(size=1500), 1)
    y = (rng.random(1500) < 0.15 + 0.1 * (x > 1) * t).astype(int)
    is_missing = rng.random(1500) < missing_rate * (1 + t / 2)
    columns = {"x": np.where(is_missing, np.nan, x), "y": y, "t": t}
    table = build_cell_table(columns, period="t")
    actual = np.hstack(
        list(DeviationMetrics(table, 5).compute_by_category(table.period_counts).values())
    )

    rank, decile = np.zeros(1500), np.full(1500, 10)
    cell = assign_quantile_bins(x[~is_missing], 100)
    rank[~is_missing] = stats.rankdata(cell) / len(cell)
    decile[~is_missing] = assign_quantile_bins(cell, 10)
    rho, iv, monotonicity = compute_association(rank, y, is_missing)
    for period in range(3):
        in_period = t == period
        moved_share = abs(is_missing[in_period].mean() - is_missing.mean())
        pair = (rank[in_period & ~is_missing], rank[~is_missing])
        shares = [np.bincount(deciles, minlength=11) for deciles in (decile[in_period], decile)]
        period_rho, period_iv, period_monotonicity = compute_association(
            rank[in_period], y[in_period], is_missing[in_period]
        )
        assert actual[period] == pytest.approx(
            [
                stats.wasserstein_distance(*pair) + moved_share,
                max(stats.ks_2samp(*pair, method="asymp").statistic, moved_share),
                spatial.distance.jensenshannon(*shares, base=2),
                abs(period_rho - rho),
                abs(period_iv - iv) / (period_iv + iv + 0.1),
                abs(period_monotonicity - monotonicity) / 2,
            ]
        )
    tests, shares = PermutationBaseline().fit(columns, "x", "y", "t").tests, np.bincount(t) / 1500
    assert tests["distribution"].observed == pytest.approx(
        2 * shares @ actual[:, :3] @ [0.45, 0.3, 0.25]
    )


def test_levels_are_pooled_ordered_by_rate_and_compared_by_share():
    x = ["b"] * 120 + ["a"] * 76 + ["rare", "rarer"] + [None] * 2
    table = build_cell_table({"x": x, "y": [0] * 110 + [1] * 48 + [0] * 38 + [1] * 4})
    assert table.pooled.tolist() == [[110, 10], [38, 38], [0, 2], [0, 2]]
    wasserstein, ks, _ = DeviationMetrics(table, 5).compute_agnostic(np.array([[50, 30, 10, 10]]))[
        0
    ]
    assert (wasserstein, ks) == pytest.approx((0.18, 0.1))


def test_single_class_draw_has_zero_association():
    table = build_cell_table({"x": [1] * 40 + [2] * 40, "y": [0] * 36 + [1] * 28 + [0] * 16})
    rho = stats.spearmanr([1] * 40 + [2] * 40, [0] * 36 + [1] * 28 + [0] * 16).statistic
    actual = DeviationMetrics(table, 5).compute_dependent(np.array([[[5, 0], [9, 0]]]))
    assert actual[0, 0] == pytest.approx(rho)
    assert actual[0, 1] > 0.9


def test_null_distribution_matches_row_permutation():
    rng = np.random.default_rng(5)
    t, x = np.repeat([0, 1, 2], [60, 90, 150]), rng.integers(12, size=300)

    def run_test(labels, analyser):
        return analyser.fit({"x": x, "t": labels}, "x", period_col="t").tests["distribution"]

    permuted_statistics, fast_analyser = [], PermutationBaseline(9, alpha=1)
    for _ in range(200):
        permuted_statistics.append(run_test(rng.permutation(t), fast_analyser).observed)
    null_statistics = run_test(t, PermutationBaseline(1999)).null_distribution
    assert stats.ks_2samp(permuted_statistics, null_statistics).pvalue > 0.01
