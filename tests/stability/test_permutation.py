import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

from binwright import BinwrightWarning, stability
from binwright.stability import (
    BootstrapStability,
    MetaBootstrap,
    PermutationBaseline,
    SplitStrategy,
)
from binwright.stability.panel import compute_q_values
from binwright.stability.results import classify_band


def test_panel_ranks_numerical_columns(drift_table, drift_panel):
    summary = drift_panel.summary
    assert summary["complexity_score"].is_monotonic_increasing
    by_name = summary.set_index("feature")
    assert by_name["band"].to_dict() == {"steady": "stable", "capped": "stable", "moving": "severe"}
    assert by_name.index[by_name["censoring_flag"]].tolist() == ["capped"]
    assert summary["q_value"].tolist() == pytest.approx(
        stats.false_discovery_control(summary["p_value"])
    )
    assert PermutationBaseline().fit_panel(drift_table, "y", "t").summary.equals(summary)


def test_q_values_with_ties_match_scipy():
    p_values = np.round(np.random.default_rng(0).random(40) ** 3, 2)
    assert compute_q_values(p_values) == pytest.approx(stats.false_discovery_control(p_values))


def test_result_fields_derive_from_deciding_test(drift_panel):
    result = drift_panel.results["moving"]
    test = result.tests["distribution"]
    assert (test.p_value, result.p_value) == (1 / 500, 2 / 500)
    assert (result.observed, len(result.null_distribution)) == (test.observed, 499)
    assert stability.get_complexity_score(result) == result.observed - result.null_mean
    floors = [result.per_metric_floors[name] for name in ("wasserstein", "ks", "js")]
    assert np.dot(floors, [0.45, 0.3, 0.25]) == pytest.approx(test.excess)
    assert result.findings == ["distribution"]


def test_weights_are_scaled_within_each_category(drift_table):
    analyser = BootstrapStability(metric_weights={"wasserstein": 0, "ks": 7, "js": 0})
    result = analyser.fit(drift_table, "moving", "y", "t")
    assert result.complexity_score == pytest.approx(result.per_metric_floors["ks"])


def test_drift_is_untested_without_period_column(drift_table):
    result = BootstrapStability().fit(drift_table, "moving", "y")
    assert (result.band, result.p_value, result.tests) == ("untested", 1, {})
    assert result.complexity_score == result.observed == result.null_mean == 0


def test_band_thresholds_are_applied():
    bands = [classify_band(score, True, True) for score in (0.049, 0.05, 0.10, 0.101)]
    assert bands == ["mild", "moderate", "moderate", "severe"]
    assert classify_band(0.3, False, True) == "stable"


def test_event_rate_change_alone_is_stable():
    rng, t = np.random.default_rng(0), np.arange(4000) // 1000
    y = rng.random(4000) < 0.1 + 0.1 * t
    table = {"x": rng.normal(size=4000), "y": y, "t": t}
    assert PermutationBaseline().fit(table, "x", "y", "t").band == "stable"


@pytest.mark.parametrize("sign", [1, -1])
def test_minority_test_with_one_tail_matches_fisher_exact_test(sign):
    rng, is_detached = np.random.default_rng(2), np.arange(1000) < 100
    x, y = sign * (rng.normal(size=1000) + 30 * is_detached), np.arange(1000) % 5 == 0
    y[1:9] = True
    test = PermutationBaseline(9999).fit({"x": x, "y": y}, "x", "y").tests["minority"]
    assert test.observed == pytest.approx(abs(is_detached[y].mean() - is_detached[~y].mean()))
    distribution, expected = stats.hypergeom(1000, y.sum(), 100), y.sum() / 10
    is_as_extreme = np.abs(np.arange(101) - expected) >= y[is_detached].sum() - expected
    assert test.p_value == pytest.approx(
        distribution.pmf(np.arange(101))[is_as_extreme].sum(), abs=0.015
    )


def test_point_mass_is_not_detached_tail():
    rng, is_detached = np.random.default_rng(0), np.arange(2000) < 200
    table = {
        "x": np.where(is_detached, 999, rng.normal(size=2000)),
        "y": rng.random(2000) < 0.2 + 0.5 * is_detached,
    }
    result = PermutationBaseline().fit(table, "x", "y")
    assert result.tests == {}
    assert "200 rows equal 999" in result.censoring_detail
    assert not PermutationBaseline().fit(table, "x", "y", special=[999]).censoring_flag
    assert (
        not PermutationBaseline()
        .fit_panel(table, "y", special={"x": 999})
        .results["x"]
        .censoring_flag
    )


def test_too_few_permutations_are_raised(drift_table):
    with pytest.warns(BinwrightWarning, match="from 99 to 999"):
        result = PermutationBaseline(99, alpha=0.01).fit(drift_table, "moving", "y", "t")
    assert len(result.null_distribution) == 999


@pytest.mark.parametrize(("unit", "periods"), [(None, 2), ("quarter", 8), ("month", 24)])
def test_dates_are_grouped_by_the_calendar(drift_table, unit, periods):
    dates = pd.date_range("2020-01-01", "2021-12-31", periods=len(drift_table))
    meta = (
        PermutationBaseline()
        .fit(drift_table.assign(t=dates), "moving", "y", "t", period_unit=unit)
        .meta
    )
    assert (len(meta.periods), meta.period_unit) == (periods, unit or "year")


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table, dict])
def test_panel_is_invariant_to_table_type(drift_table, drift_panel, convert):
    assert (
        BootstrapStability()
        .fit_panel(convert(drift_table), "y", "t")
        .summary.equals(drift_panel.summary)
    )


@pytest.mark.parametrize(
    ("strategy", "factor"), [("kfold", 9 / 10**0.5), ("repeated_random", 2), ("bootstrap", 1)]
)
def test_interval_corrects_for_overlapping_splits(drift_table, drift_panel, strategy, factor):
    result = MetaBootstrap(strategy=strategy).fit(drift_table, "moving", "y", "t")
    margin = stats.t.ppf(0.975, 9) * factor * np.std(result.scores, ddof=1)
    assert (result.ci_lower, result.ci_upper) == pytest.approx(
        result.scores.mean() + np.array([-margin, margin])
    )
    full_sample_score = drift_panel.results["moving"].complexity_score
    assert result.mean_complexity == pytest.approx(
        full_sample_score, abs=1e-12 if factor == 1 else 0.02
    )
    assert set(result.complexity_scores_by_category) == {
        "overall",
        "target_agnostic",
        "target_dependent",
        "volume",
    }
    repeated = MetaBootstrap(strategy=strategy, n_jobs=1).fit(drift_table[::-1], "moving", "y", "t")
    assert (repeated.scores == result.scores).all()


def test_folds_are_stratified_by_period_and_class():
    rng = np.random.default_rng(0)
    table = rng.integers(9, size=(3, 20, 2))
    folds = table - SplitStrategy.KFOLD.draw_splits(rng, table, 7)
    assert (folds.sum(axis=0) == table).all() and folds.min() == 0
    assert np.ptp(folds.sum(axis=2), axis=0).max() == 1
    assert np.ptp(folds.sum(axis=(1, 2, 3))) <= 1
