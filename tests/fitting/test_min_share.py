"""`min_share="auto"`, and the note about an explicit share that hides a segment."""

import numpy as np
import pytest

import binwright as bw

FLAG = np.repeat([0, 1], [9800, 200])
TARGET = np.repeat([1, 0, 1, 0], [500, 9300, 140, 60])


@pytest.mark.parametrize("method", ["dplc", "cm", "milp"])
@pytest.mark.parametrize("x", [FLAG, -FLAG, FLAG == 1, np.where(FLAG, "yes", "no")])
def test_rare_strong_flag_gets_a_bin(x, method):
    binning = bw.fit(x, TARGET, method=method)
    assert binning.iv == pytest.approx(0.801, abs=5e-4)
    assert "min_share=0.02" in binning.constraints and "lowered from 0.05" in binning.notes[0]


def test_screening_and_scorecard_keep_a_rare_strong_flag():
    with pytest.warns(bw.BinwrightWarning, match="leak"):
        assert bw.screen({"flag": FLAG}, TARGET)["selected"].all()
    assert list(bw.Scorecard().fit({"flag": FLAG}, TARGET).card_.binnings) == ["flag"]


def test_explicit_share_is_exact_and_named_in_the_reason():
    assert bw.fit(FLAG, TARGET, min_share=0.05).iv == 0
    (reason,) = bw.screen({"flag": FLAG}, TARGET, min_share=0.05)["reason"]
    assert "min_share=0.05 hides" in reason and "min_share=0.02" in reason


@pytest.mark.parametrize("code", [-99, 0.0123, 99])
@pytest.mark.parametrize("share", [0.005, 0.02])
def test_rare_code_among_continuous_values_gets_a_bin(code, share):
    rng = np.random.default_rng(0)
    is_code = rng.random(40_000) < share
    x = np.where(is_code, code, rng.normal(size=40_000))
    y = rng.random(40_000) < np.where(is_code, 0.7, 0.05)
    floor_iv, binning = bw.fit(x, y, min_share=0.05).iv, bw.fit(x, y)
    assert binning.iv >= max(floor_iv, 0.5 * bw.fit(is_code, y, min_share=0).iv)


@pytest.mark.parametrize(
    "make_column",
    [
        lambda rng: rng.random(2000) < 0.02,
        lambda rng: rng.poisson(0.04, 2000),
        lambda rng: rng.normal(size=2000),
        lambda rng: np.where(rng.random(2000) < 0.2, rng.integers(0, 30, 2000), 30).astype(str),
    ],
    ids=["flag", "count", "normal", "levels"],
)
def test_share_is_not_lowered_on_noise(make_column):
    for seed in range(100):
        rng = np.random.default_rng(seed)
        problem = bw.problem(make_column(rng), rng.random(2000) < 0.06)
        assert problem.min_bin_size.count == pytest.approx(100)


def test_share_is_not_lowered_for_a_smooth_effect():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=20_000)
    y = rng.random(20_000) < 1 / (1 + np.exp(3 - 0.3 * x))
    assert bw.fit(x, y) == bw.fit(x, y, min_share=0.05)


def test_large_weights_are_no_evidence():
    x, y = np.repeat([0, 1], [196, 4]), np.repeat([1, 0, 1, 0], [20, 176, 3, 1])
    weights = np.full(200, 1000)
    assert bw.fit(x, y, weights=weights).n_bins == 1
    assert bw.fit(x, y, weights=weights, weight_kind="frequency").n_bins == 2
