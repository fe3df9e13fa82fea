"""The scalar and array forms of the trend check agree on every short sequence of rates."""

from itertools import product

import numpy as np
import pytest

from binwright.core.trend import PHASES, Trend, flag_trend_violations, get_phase_signs


def find_violations(rates, shape, weights):
    flags = np.zeros(len(weights), bool)
    flag_trend_violations(rates, get_phase_signs(shape), weights, flags)
    return flags.tolist()


@pytest.mark.parametrize("shape", PHASES)
@pytest.mark.parametrize("bin_count", range(1, 6))
def test_array_check_equals_scalar_check(shape, bin_count):
    rates = np.array(list(product([0.1, 0.2, 0.3, 0.4], repeat=bin_count)))
    expected = [Trend(shape).is_satisfied(sequence) for sequence in rates.tolist()]
    assert [
        not any(find_violations(row, shape, np.ones(bin_count - 1))) for row in rates
    ] == expected


@pytest.mark.parametrize(
    ("weights", "expected"),
    [([1, 1, 5, 1], [False, True, False, False]), ([1, 5, 1, 1], [False, False, True, False])],
)
def test_peak_flags_the_cut_with_the_lower_weight(weights, expected):
    rates = np.array([0.1, 0.3, 0.2, 0.4, 0.1])
    assert find_violations(rates, "peak", weights) == expected
