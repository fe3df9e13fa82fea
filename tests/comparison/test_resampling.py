"""Resampled counts are checked against fits on the rows that each draw represents."""

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.aggregation.target_data import TargetData
from binwright.comparison.resampling.held_out import cross_validate_iv, refit_methods
from binwright.comparison.resampling.samples import ColumnResampler
from binwright.fitting.validation import validate_options

RNG = np.random.default_rng(0)
ROW_COUNT = 900
NUMBERS = np.where(
    RNG.random(ROW_COUNT) < 0.1, RNG.choice([np.nan, -9], ROW_COUNT), RNG.normal(size=ROW_COUNT)
)
NUMBERS = NUMBERS.round(1)
LEVEL_NAMES = np.array([*(f"level {index:02}" for index in range(60)), "refused", None], object)
LEVEL_INDICES = np.minimum(RNG.geometric(0.04, ROW_COUNT) - 1, 61)
Y = RNG.random(ROW_COUNT) < 0.2 + 0.2 * (NUMBERS > 0) + 0.2 * (LEVEL_INDICES % 2)
PERIOD = RNG.integers(3, size=ROW_COUNT)
WEIGHTS = RNG.choice([0, 0.5, 0.75, 2], ROW_COUNT)
COLUMNS = {
    "numbers": (NUMBERS, {"special": [-9]}),
    "float32": (NUMBERS.astype(np.float32), {"closed": "left", "missing_rule": "nearest"}),
    "levels": (LEVEL_NAMES[LEVEL_INDICES], {"special": ["refused"]}),
}


def make_resampler(
    x, y=Y, weights=None, period=None, weight_kind="sampling", cluster=None, **options
):
    target = TargetData.from_columns(
        y, None, weights, period, weight_kind=weight_kind, cluster=cluster
    )
    return ColumnResampler.from_column("x", x, target, validate_options(options))


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("period", [None, PERIOD], ids=["", "periods"])
def test_cross_validation_equals_fitting_and_transforming_rows(column, weights, period):
    x, options = COLUMNS[column]
    options = options | {"min_events": 1, "min_non_events": 1, "trend": "monotone"}
    options |= {} if period is None else {"max_reversal_z": 0.5}
    resampler = make_resampler(x, Y, weights, period, **options)
    observations, totals = resampler.observations, resampler.full_counts.totals
    if column == "levels":
        values = LEVEL_NAMES[
            np.unique(LEVEL_INDICES[weights > 0] if weights is not None else LEVEL_INDICES)
        ]
        values = values[observations.x.astype(int)]
    else:
        values = observations.x.astype(x.dtype)

    expected = 0
    for fold in observations.draw_folds(4, np.random.default_rng(1)):
        train, test = (
            np.repeat(np.arange(len(fold)), draw) for draw in (observations.sizes - fold, fold)
        )
        fitted = bw.fit(
            values[train],
            observations.is_event[train],
            weights=observations.weight[train],
            period=None if period is None else observations.period[train],
            **options,
        )
        (from_counts,) = refit_methods(
            resampler, observations.sizes - fold, [validate_options(options)]
        )
        assert from_counts.layout == fitted.layout
        assert from_counts.period_counts == fitted.period_counts
        share = observations.weight / np.where(
            observations.is_event, totals.events, -totals.non_events
        )
        expected += share[test] @ fitted.transform(values[test])
    actual = cross_validate_iv(resampler, [validate_options(options)], 4, np.random.default_rng(1))
    assert actual == pytest.approx([expected])


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("weights", [None, WEIGHTS, np.ceil(WEIGHTS)])
def test_full_draw_reproduces_the_full_fit(column, weights):
    x, options = COLUMNS[column]
    resampler = make_resampler(x, Y, weights, **options)
    (actual,) = refit_methods(resampler, resampler.observations.sizes, [validate_options(options)])
    expected = bw.fit(x, Y, weights=weights, **options)
    assert (actual.layout, actual.counts, actual.woe) == (
        expected.layout,
        expected.counts,
        expected.woe,
    )


@pytest.mark.parametrize("scale", [1, 100, 4 * 10**7])
def test_folds_are_a_stratified_partition(scale):
    observations = make_resampler(
        [1, 1, 2, 2, 3, 3], [0, 1] * 3, [1, 1, *[20 * scale] * 4], weight_kind="frequency"
    ).observations
    folds = np.array(list(observations.draw_folds(5, np.random.default_rng(0))))
    assert list(folds.sum(axis=0)) == list(observations.sizes) == [1, 20 * scale, 20 * scale] * 2
    assert folds[:, observations.is_event].sum(axis=1) == pytest.approx(
        [8 * scale] * 5, abs=1, rel=1e-3
    )


def test_repeated_rows_equal_frequency_weights():
    frame = pd.DataFrame({"x": NUMBERS, "y": Y})
    aggregated = frame.value_counts(dropna=False).reset_index()
    by_rows = bw.compare(NUMBERS, Y, "dplc", resamples=5)
    by_weights = bw.compare(
        aggregated["x"],
        aggregated["y"],
        "dplc",
        resamples=5,
        weights=aggregated["count"],
        weight_kind="frequency",
    )
    pd.testing.assert_frame_equal(
        by_rows.drop(columns="seconds"), by_weights.drop(columns="seconds")
    )


@pytest.mark.parametrize("kind", ["numerical", "categorical"])
@pytest.mark.parametrize("weighted", [False, True])
def test_held_out_iv_of_noise_averages_zero(kind, weighted):
    rng = np.random.default_rng(2)
    results = pd.concat(
        bw.compare(
            rng.integers(100, size=1200),
            rng.random(1200) < 0.3,
            "dplc",
            kind=kind,
            weights=rng.lognormal(size=1200) if weighted else None,
            trend="none",
            min_level_rows=10,
        )
        for _ in range(30)
    )
    assert abs(results["cv_iv"].mean()) < 3 * results["cv_iv"].sem() < results["iv"].mean() / 2


def test_level_warning_is_emitted_once():
    with pytest.warns(bw.BinwrightWarning, match="letter case") as warned:
        bw.compare(np.where(LEVEL_INDICES % 2, "own", "Own"), Y, "dplc", resamples=3)
    assert len(warned) == 1


def test_folds_and_bootstrap_samples_take_clusters_whole():
    rng = np.random.default_rng(0)
    cluster = np.arange(600) // 3
    groups = make_resampler(rng.random(600), rng.random(600) < 0.3, cluster=cluster).observations
    folds = list(groups.draw_folds(4, rng))
    assert (sum(folds) == groups.sizes).all()
    for draw in *folds, groups.draw_bootstrap(rng):
        assert (pd.Series(draw).groupby(groups.cluster).nunique() == 1).all()


def test_compare_rejects_a_cluster_series_in_another_row_order():
    table = pd.DataFrame({"x": range(40), "y": [0, 1] * 20, "cluster": np.arange(40) // 3})
    with pytest.raises(bw.BinwrightError, match="x and cluster have the same index labels"):
        bw.compare(table["x"], table["y"], cluster=table["cluster"][::-1])
