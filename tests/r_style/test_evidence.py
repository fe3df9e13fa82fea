"""`obwoe` finds a rare segment and ignores noise levels, as `bw.fit` does."""

import numpy as np
import pytest

import binwright as bw
from tests.samples import make_rows

pytestmark = pytest.mark.filterwarnings("ignore:.*min_bins was relaxed")


def compute_iv(x, y, **control):
    return bw.obwoe({"x": x, "y": y}, "y", method="dplc", control=control).binnings["x"].iv


def test_rare_flag_is_hidden_only_by_an_explicit_cutoff():
    x, y = make_rows((0, 9800, 500), (1, 200, 140))
    assert compute_iv(x, y) == pytest.approx(0.801, abs=1e-3)
    assert compute_iv(x, y, bin_cutoff=0.05) == 0


def test_many_levels_have_iv_only_if_their_rates_differ():
    rng = np.random.default_rng(0)
    codes, draws = rng.integers(100, size=10_000), rng.random(10_000)
    levels = [f"P{code}" for code in codes]
    assert compute_iv(levels, draws < 0.1) == 0
    assert compute_iv(levels, draws < np.where(codes % 2, 0.3, 0.1)) > 0.3
