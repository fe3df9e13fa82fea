"""Rounding of signed values, so that their sums do not depend on the row order."""

import math

import numpy as np

from binwright.base.arrays import Floats, compile_kernel


def round_for_exact_sums(values: Floats) -> Floats:
    """Return `values`, of any sign, rounded so that every partial sum is exact in any order."""
    rounded = np.array(values, np.float64)
    round_in_place(rounded)
    return rounded


def round_in_place(values: Floats) -> None:
    """Round contiguous float64 `values` as `round_for_exact_sums` does."""
    _round_values(values, float(max(values.max(initial=0.0), -values.min(initial=0.0))))


@compile_kernel
def _round_values(values: Floats, max_magnitude: float) -> None:
    if max_magnitude < 1e-280:
        values[:] = 0.0
        return
    # Bound the sum of the magnitudes in integers, whose addition is associative.
    unit = math.ldexp(1.0, math.frexp(max_magnitude)[1] + math.frexp(float(len(values)))[1] - 62)
    unit_count, inverse_unit = 0, 1 / unit
    for value in values:
        unit_count += int(abs(value) * inverse_unit) + 1
    # Adding `offset` rounds to a multiple of 2**-51 times that bound.
    offset = math.ldexp(1.5, math.frexp(unit_count * unit)[1] + 1)
    for index in range(len(values)):
        values[index] = (values[index] + offset) - offset
