"""Validation and rounding of row weights."""

import math
from typing import Any, Literal

import numpy as np

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_choice
from binwright.inputs.columns import read_numbers
from binwright.inputs.vectors import get_series_name

# A sampling weight scales one observation; a frequency weight is a number of observations.
type WeightKind = Literal["sampling", "frequency"]


def read_weights(values: Any, kind: WeightKind = "sampling") -> Floats:
    """Validate the weights and round them so that every sum is exact in any row order."""
    check_choice("weight_kind", kind, ("sampling", "frequency"))
    name = get_series_name(values, "weights")
    weights = read_numbers(values, name).astype(np.float64)
    non_finite_count = int(np.count_nonzero(~np.isfinite(weights)))
    max_weight = weights.max(initial=0)
    check_weights(name, non_finite_count, int(np.count_nonzero(weights < 0)), max_weight)
    if kind == "frequency":
        check_frequencies(name, count_fractional_weights(weights))
    return round_weights(weights, max_weight, len(weights))


def check_weights(name: str, non_finite_count: int, negative_count: int, max_weight: float) -> None:
    for description, row_count in (
        ("missing or infinite", non_finite_count),
        ("negative", negative_count),
    ):
        if row_count:
            raise BinwrightError(
                f"weights {name!r} are {description} in {row_count} rows; "
                "expected finite, non-negative values"
            )
    if not max_weight:
        raise BinwrightError(f"weights {name!r} are all zero; expected a positive weight")
    # Products of weighted counts must not overflow or underflow.
    if not 1e-50 <= max_weight <= 1e50:
        raise BinwrightError(
            f"weights {name!r} have the maximum {max_weight:g}, outside the limits of "
            "1e-50 to 1e50; rescale them"
        )


def round_weights(weights: Floats, max_weight: float, row_count: int) -> Floats:
    """Round `weights` in place, so that any sum of up to `row_count` of them is exact."""
    shift = 53 - math.frexp(max_weight)[1] - row_count.bit_length()
    # Scaling by a power of two is exact, and several times faster than `np.ldexp`.
    weights *= math.ldexp(1.0, shift)
    np.rint(weights, out=weights)
    weights *= math.ldexp(1.0, -shift)
    return weights


def count_fractional_weights(weights: Floats) -> int:
    return int(np.count_nonzero(weights != np.rint(weights)))


def check_frequencies(name: str, fractional_count: int) -> None:
    if fractional_count:
        raise BinwrightError(
            f"weights {name!r} are fractional in {fractional_count:,} rows, but "
            "weight_kind='frequency' expects numbers of repeated rows; use weight_kind='sampling'"
        )
