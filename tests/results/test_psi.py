import math

import numpy as np
import pytest

import binwright as bw
from binwright.results.psi import BinDistribution, PsiResult
from tests.samples import assert_close, make_three_groups

for_each_kind = pytest.mark.parametrize("levels", [(1, 2, 3), ("a", "b", "c")])


@for_each_kind
def test_psi_equals_the_known_value(levels):
    assert_close(bw.fit(*make_three_groups(levels)).psi(np.repeat(levels, [60, 40, 20])), 0.1831)


@for_each_kind
def test_an_empty_bin_counts_as_half_a_row_and_is_listed(levels):
    binning, new = bw.fit(*make_three_groups(levels)), np.repeat(levels, [60, 60, 0])
    expected = 2 * (1 / 2 - 1 / 3) * math.log(1.5) + (1 / 240 - 1 / 3) * math.log(3 / 240)
    assert 0.25 < binning.psi(new) == pytest.approx(expected)
    assert binning.psi_table(new)["count"].tolist()[:3] == [60, 60, 0]


@pytest.mark.parametrize(("new", "label"), [("z", "unseen"), (None, "missing")])
def test_values_absent_from_training_add_to_psi(new, label):
    binning = bw.fit(*make_three_groups("abc"))
    table = binning.psi_table([*"abc", new] * 30).set_index("bin")
    assert table.loc[label, "count"] == 30
    assert table.loc[label, "psi"] == pytest.approx((1 / 4 - 1 / 240) * math.log(60))


def test_rare_bin_absent_from_a_small_sample_adds_nothing():
    binning = bw.fit(*make_three_groups((1, 2, 3), (math.nan, 1, 0)))
    assert binning.psi_table([1, 2, 3])["psi"].iloc[-1] == 0


def test_weights_act_as_repeated_rows():
    binning = bw.fit(*make_three_groups())
    for scale in 1, 0.01:
        assert_close(binning.psi([1, 2, 3], weights=np.array([60, 40, 20]) * scale), 0.1831)


def test_threshold_is_a_scaled_chi_square_quantile():
    shift = bw.fit(*make_three_groups()).compare_distribution([1, 2, 3] * 10)
    assert shift.compute_threshold(0.05) == pytest.approx(-2 * math.log(0.05) * (1 / 120 + 1 / 30))


@pytest.mark.parametrize("sizes", [(500, 50), (1000, 200), (5000, 1000), (100_000, 20_000)])
def test_false_positive_rate_is_alpha_at_any_size(sizes):
    rng, shares = np.random.default_rng(0), [0.3, 0.25, 0.2, 0.1, 0.09, 0.05, 0.01]
    alarms = [
        PsiResult(
            *(BinDistribution(rng.multinomial(size, shares) * 1.0, size) for size in sizes)
        ).classify_shift(0.05)
        != "none"
        for _ in range(2000)
    ]
    assert 0.025 < np.mean(alarms) < 0.07


def test_psi_rejects_empty_or_unequal_inputs():
    binning = bw.fit(*make_three_groups(), name="age")
    with pytest.raises(bw.ColumnError, match="'age': expected at least one new row"):
        binning.psi([])
    with pytest.raises(bw.BinwrightError, match="unequal lengths"):
        binning.psi([1, 2], weights=[1])
