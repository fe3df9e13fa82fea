import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import binwright as bw
from binwright.stability import DEFAULT_WEIGHTS, BootstrapStability
from binwright.stability.curves import CurveFitter, PoolSchedule, compute_pool_sizes

POOLS = PoolSchedule(compute_pool_sizes(20_000, 50, 1000, 25), 20_000)


def test_pool_sizes_are_linear_then_geometric():
    sizes = POOLS.sizes
    assert (len(sizes), sizes[0], sizes[11], sizes[-1]) == (25, 50, 1000, 20_000)
    assert np.ptp(np.diff(sizes[:12])) <= 1
    assert sizes[12:] / sizes[11:-1] == pytest.approx(20 ** (1 / 13), rel=1e-3)
    assert np.diff(compute_pool_sizes(530, 50, 1000, 25)).tolist() == [20] * 24


def test_fit_recovers_known_parameters():
    means = 2 / POOLS.effective_sizes**0.73 + 0.04
    curve = CurveFitter(tuple(np.arange(10, 101) / 100)).fit(POOLS, means, means)
    assert (curve.k, curve.alpha, curve.floor, curve.r2) == pytest.approx((2, 0.73, 0.04, 1))
    assert curve.extrapolations[500] == pytest.approx(2 / 500**0.73 + 0.04)
    assert not curve.anomalous


def test_fit_matches_weighted_least_squares():
    sizes = POOLS.effective_sizes
    means = (1 + 0.2 * np.random.default_rng(0).normal(size=25)) / np.sqrt(sizes)
    expected, _ = optimize.curve_fit(
        lambda sizes, k, floor: k / np.sqrt(sizes) + floor, sizes, means, sigma=sizes**-0.5
    )
    curve = CurveFitter().fit(POOLS, means, means)
    assert (curve.k, curve.floor) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("sizes", "power", "k"),
    [
        ([100, 200, 400, 800], 1, 0),
        ([100, 200, 400, 800], 0, 0),
        ([100, 200, 300, 390], -0.5, 1),
        ([100, 400, 1600], -0.5, np.nan),
    ],
)
def test_rising_flat_narrow_and_short_curves_are_anomalous(sizes, power, k):
    pools = PoolSchedule(np.array(sizes), 2000)
    means = pools.effective_sizes**power
    curve = CurveFitter().fit(pools, means, means)
    assert curve.anomalous
    assert curve.k == pytest.approx(k, nan_ok=True)


def test_ks_curve_matches_kolmogorov_constant(drift_panel):
    result = drift_panel.results["steady"]
    curve = result.learning_curves["ks"]
    assert list(result.learning_curves) == list(DEFAULT_WEIGHTS)
    assert curve.k == pytest.approx(np.sqrt(np.pi / 2) * np.log(2), abs=0.1)
    assert curve.pool_sizes[0] * result.meta.event_rate >= 20
    assert [result.raw_bootstrap[size]["ks"].mean() for size in curve.pool_sizes] == pytest.approx(
        curve.means
    )


def test_woe_profiles_match_fit_with_same_cuts():
    loans = bw.demo_loans(4000)
    result = BootstrapStability().fit(
        loans, "bureau_score", "outcome", special=[-9], event="Default"
    )
    profile = result.woe_profiles
    cuts = [float(label.split(", ")[1][:-1]) for label in profile["bin"][:4]]
    table = bw.fit(
        loans["bureau_score"], loans["outcome"], cuts=cuts, special=[-9], event="Default"
    ).table[:-1]
    assert profile["bin"].tolist() == table["bin"].tolist()
    assert profile["woe"].tolist() == pytest.approx(table["woe"].tolist())
    variance = (
        1 / table[["events", "non_events"]] - 1 / table[["events", "non_events"]].sum()
    ).sum(axis=1)
    assert profile["sd_woe"].tolist() == pytest.approx(np.sqrt(variance).tolist(), rel=0.2)


def test_bin_at_mean_event_rate_is_unstable():
    y = np.concatenate([np.arange(1000) < events for events in (100, 300, 500)])
    result = BootstrapStability().fit({"x": np.repeat([1, 2, 3], 1000), "y": y}, "x", "y")
    assert result.woe_profiles["status"].tolist() == ["stable", "unstable", "stable"]
    assert result.non_monotone_rate == 0
    peak_result = BootstrapStability().fit({"x": np.repeat([1, 3, 2], 1000), "y": y}, "x", "y")
    assert peak_result.non_monotone_rate == 1


def test_percentile_statistics_match_row_resampling():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    table = BootstrapStability(n_resamples=400, n_points=2).fit({"x": x}, "x").percentile_stability
    largest_pool = table[table["pool_size"] == 1000]
    resampled = np.percentile(
        rng.choice(x, (400, 800)),
        largest_pool["percentile"].to_numpy(),
        axis=1,
        method="inverted_cdf",
    )
    assert largest_pool["mean"].tolist() == pytest.approx(resampled.mean(axis=1), abs=0.03)
    assert largest_pool["sd"].tolist() == pytest.approx(resampled.std(axis=1), rel=0.25)


def test_without_a_target_only_agnostic_metrics_are_measured(drift_table):
    result = BootstrapStability(store_raw=False).fit(drift_table, "moving", period_col="t")
    assert (
        list(result.learning_curves)
        == list(result.per_metric_floors)
        == ["wasserstein", "ks", "js"]
    )
    assert list(result.tests) == ["distribution"]
    assert result.band == "severe"
    assert result.woe_profiles.empty and result.raw_bootstrap is None
    assert np.isnan(result.complexity_scores["target_dependent"])


def test_results_are_invariant_to_increasing_transform(drift_table, drift_panel):
    original = drift_panel.results["moving"]
    transformed = BootstrapStability().fit(
        drift_table.assign(moving=np.exp(drift_table["moving"])), "moving", "y", "t"
    )
    assert (transformed.complexity_scores, transformed.p_value) == (
        original.complexity_scores,
        original.p_value,
    )
    for name, curve in original.learning_curves.items():
        assert (transformed.learning_curves[name].means == curve.means).all()


def test_results_are_invariant_to_row_order_and_n_jobs(drift_table):
    names = ["steady", "moving", "grade"]
    serial = BootstrapStability(n_jobs=1).fit_panel(drift_table, "y", "t", feature_cols=names)
    shuffled = drift_table.sample(frac=1, random_state=0)
    parallel = BootstrapStability(n_jobs=3).fit_panel(shuffled, "y", "t", feature_cols=names[::-1])
    pd.testing.assert_frame_equal(serial.summary, parallel.summary, check_exact=True)
    for name in names:
        assert serial.results[name].woe_profiles.equals(parallel.results[name].woe_profiles)
        assert (
            serial.results[name].learning_curves["iv"].k
            == parallel.results[name].learning_curves["iv"].k
        )
    reseeded = BootstrapStability(random_state=1).fit(drift_table, "steady", "y", "t")
    assert reseeded.volume_score != serial.results["steady"].volume_score
