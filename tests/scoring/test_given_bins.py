"""A feature passes selection with given bins if and only if its evidence is real."""

import numpy as np
import pandas as pd
import pytest

import binwright as bw

ROW_COUNT = 6000


def make_column(kind, rng):
    """Return a column with many levels, and each row's event probability."""
    if kind == "ordinal":
        ranks = rng.integers(150, size=ROW_COUNT)
        return pd.Categorical(ranks, ordered=True), 0.16 + 0.07 * ranks / 150
    other_count = 10**9 if kind == "rare" else 200
    others = rng.integers(other_count, size=ROW_COUNT).astype(str)
    x = np.where(rng.random(ROW_COUNT) < 0.3, rng.choice(["a", "b"], ROW_COUNT), "P" + others)
    return x, np.where(x == "b", 0.29, 0.19)


@pytest.mark.parametrize("kind", ["rare", "noisy", "ordinal"])
def test_saved_bins_keep_a_feature_that_the_search_keeps(kind):
    rng = np.random.default_rng(0)
    x, probabilities = make_column(kind, rng)
    X, y = pd.DataFrame({"x": x}), rng.random(ROW_COUNT) < probabilities
    card = bw.Scorecard().fit(X, y)
    refitted = bw.Scorecard(overrides=card.binnings_).fit(X, y)
    assert list(refitted.binnings_) == ["x"]
    assert refitted.points(X) == pytest.approx(card.points(X), abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*may be a leak")
@pytest.mark.parametrize("level_count", [100, 2000])
def test_bins_that_divide_noise_levels_are_tested_on_all_levels(level_count):
    rng = np.random.default_rng(0)
    x = "P" + rng.integers(level_count, size=ROW_COUNT).astype(str)
    y = rng.random(ROW_COUNT) < 0.2
    binning = bw.fit(x, y, min_level_rows=1)
    assert binning.iv > 0.05
    expected = bw.screen({"x": x}, y, min_level_rows=1)["p_value"][0]
    assert bw.screen({"x": x}, y, overrides={"x": binning})["p_value"][0] == expected
