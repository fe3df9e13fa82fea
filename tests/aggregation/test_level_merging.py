import numpy as np
import pytest

import binwright as bw
from binwright.aggregation.reliability import estimate_reliabilities
from binwright.core.totals import Totals


def generate_levels(rates, shares=None, row_count=10_000, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.choice(len(rates), row_count, p=shares)
    return "L" + codes.astype(str), rng.random(row_count) < np.asarray(rates)[codes]


@pytest.mark.parametrize("rate", [0.02, 0.3])
@pytest.mark.parametrize("exponent", [0, 1])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_noise_levels_form_at_most_one_bin_beside_the_pool(rate, exponent, is_weighted):
    shares = 1 / np.arange(1, 301) ** exponent
    for seed in range(5):
        x, y = generate_levels([rate] * 300, shares / shares.sum(), seed=seed)
        weights = np.random.default_rng(seed).integers(1, 31, len(y)) * 1000
        assert bw.fit(x, y, weights=weights if is_weighted else None).n_bins <= 2


def test_explicit_min_level_rows_merges_nothing():
    x, y = generate_levels([0.1] * 200)
    assert any("200 levels were merged" in note for note in bw.fit(x, y).notes)
    assert bw.fit(x, y, min_level_rows=10).n_bins == 6


@pytest.mark.parametrize("option", [{"min_bins": 3}, {"max_share": 0.4}])
def test_merging_never_makes_a_limit_infeasible(option):
    assert bw.fit(*generate_levels([0.1] * 200), **option).n_bins >= 3


def test_strong_levels_are_separated_without_validating_the_others():
    x, y = generate_levels([0.6] * 3 + [0.1] * 300, [0.03] * 3 + [0.91 / 300] * 300)
    binning = bw.fit(x, y)
    assert binning.n_bins == 2
    assert binning.groups[1] == ("L0", "L1", "L2")


def test_rare_pool_keeps_its_rate_beside_noise_levels():
    rates, shares = [0.05] * 100 + [0.25] * 30_000, [0.007] * 100 + [1e-5] * 30_000
    binning = bw.fit(*generate_levels(rates, shares))
    np.testing.assert_allclose(binning.table["event_rate"][:2], [0.05, 0.25], atol=0.025)


def test_reliability_matches_the_generating_beta_prior():
    rng = np.random.default_rng(0)
    sizes = rng.integers(10, 100, 3000)
    events = rng.binomial(sizes, rng.beta(10, 40, 3000))
    class_counts = np.column_stack([sizes - events, events]).astype(float)
    totals = Totals(*class_counts.sum(axis=0))
    [sample] = totals.make_level_samples(class_counts)
    reliabilities, is_significant = estimate_reliabilities(sample, totals)
    assert is_significant
    assert np.median(np.abs(reliabilities - sizes / (sizes + 50))) < 0.05


def test_minimum_for_the_pool_counts_independent_rows():
    x, y = generate_levels([0.1, 0.3, 0.5, 0.5], [0.5, 0.48, 0.01, 0.01], row_count=600)
    borrowers = np.repeat(np.arange(600), 5)
    expected = bw.WoEBinner().fit({"x": x}, y).binnings_["x"]
    for cluster, has_pool in (borrowers, True), (None, False):
        binner = bw.WoEBinner().fit({"x": x[borrowers]}, y[borrowers], cluster=cluster)
        assert (binner.binnings_["x"].groups == expected.groups) == has_pool


OTHER_TARGETS = {
    "normal": ("continuous", lambda rng, mean: rng.normal(mean)),
    "lognormal": ("continuous", lambda rng, mean: rng.lognormal(mean, 2)),
    "zero-inflated": ("continuous", lambda rng, mean: rng.normal(mean - 1.5).clip(0, 1)),
    "classes": ("multiclass", lambda rng, mean: np.searchsorted([-2, 0, 1], rng.normal(mean))),
}


@pytest.mark.parametrize("distribution", OTHER_TARGETS)
@pytest.mark.parametrize("exponent", [0, 1])
def test_noise_levels_of_other_targets_are_merged(distribution, exponent):
    target_type, draw_target = OTHER_TARGETS[distribution]
    shares = 1 / np.arange(1, 201) ** exponent
    for seed in range(5):
        x, _ = generate_levels([0] * 200, shares / shares.sum(), seed=seed)
        y = draw_target(np.random.default_rng(seed + 100), np.zeros(len(x)))
        binning = bw.fit(x, y, target_type=target_type)
        assert sum(map(bool, binning.groups)) == 1
        assert any(note.endswith("are mostly sampling noise") for note in binning.notes)


@pytest.mark.parametrize("distribution", ["normal", "zero-inflated", "classes"])
def test_strong_levels_of_other_targets_stay_apart_from_noise(distribution):
    target_type, draw_target = OTHER_TARGETS[distribution]
    x, _ = generate_levels([0] * 100)
    strong_levels = {f"L{index}" for index in range(8)}
    y = draw_target(np.random.default_rng(1), 1.5 * np.isin(x, list(strong_levels)))
    groups = sorted(bw.fit(x, y, target_type=target_type).groups, key=len)
    assert list(map(len, groups)) == [8, 92]
    assert set(groups[0]) == strong_levels


def test_an_effect_on_two_of_many_classes_is_kept():
    rng = np.random.default_rng(0)
    codes, y = rng.integers(100, size=10_000), rng.integers(12, size=10_000)
    y = np.where(y < 2, codes % 2, y)
    binning = bw.fit("L" + codes.astype(str), y, target_type="multiclass")
    assert binning.value > 0.95 * np.log(2) / 6


@pytest.mark.parametrize(("level_deviation", "min_r2"), [(0, -0.002), (0.5, 0.15)])
def test_target_binner_generalizes_to_new_rows(level_deviation, min_r2):
    rng = np.random.default_rng(0)
    codes = rng.integers(200, size=20_000)
    x, y = "L" + codes.astype(str), rng.normal(level_deviation * rng.normal(size=200)[codes])
    predictions = bw.TargetBinner().fit({"x": x[::2]}, y[::2]).transform({"x": x[1::2]})[:, 0]
    assert 1 - np.mean((y[1::2] - predictions) ** 2) / y[1::2].var() > min_r2


def test_reliability_matches_the_generating_normal_prior():
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(2000), rng.integers(10, 100, 2000))
    y = rng.normal(rng.normal(size=2000)[codes] / 5)
    counts = bw.problem(codes, y, target_type="continuous").counts
    [sample] = counts.totals.make_level_samples(counts.cells()[1])
    reliabilities, is_significant = estimate_reliabilities(sample, counts.totals)
    assert is_significant
    assert np.median(np.abs(reliabilities - sample.sizes / (sample.sizes + 25))) < 0.03
