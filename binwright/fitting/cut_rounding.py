"""Round each cut to the shortest decimal that separates the same training values."""

import math
from decimal import ROUND_CEILING, Context, Decimal

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.counts import Counts

_EXACT_CONTEXT = Context(prec=800, rounding=ROUND_CEILING)  # spans any two floats


def round_cuts(counts: Counts, cuts: Floats, closed: str) -> tuple[float, ...]:
    """Return a decimal in the gap after each cell in `cuts`, for bins `closed` on that side."""
    lower, upper = find_gaps(counts, cuts)
    gaps = zip(lower.tolist(), upper.tolist(), strict=True)
    if closed == "left":
        return tuple(0.0 - _round_cut(-high, -low, counts.single_precision) for low, high in gaps)
    return tuple(_round_cut(low, high, counts.single_precision) for low, high in gaps)


def find_gaps(counts: Counts, cuts: Floats) -> tuple[Floats, Floats]:
    """Return the nearest training values on the left and on the right of each cut."""
    lower, upper = counts.find_adjacent_values(cuts)
    if counts.cell_minima is not None:
        upper = counts.cell_minima[counts.cell_minima.searchsorted(lower, "right")]
    return lower, upper


def _round_cut(low: float, high: float, single_precision: bool) -> float:
    if single_precision and math.isfinite(low) and math.isfinite(high):
        # The cut must hold whether a float32 is later widened, or printed and read back.
        printed_low = max(low, float(str(np.float32(low))))
        rounding_boundary = (high + float(np.nextafter(np.float32(high), np.float32(low)))) / 2
        low, high = (
            (printed_low, rounding_boundary)
            if printed_low < rounding_boundary
            else (low, rounding_boundary)
        )
    return find_shortest_decimal(low, high)


def find_shortest_decimal(low: float, high: float) -> float:
    """Return the smallest of the finite numbers in [low, high) that have the fewest digits."""
    if low <= 0 < high:
        return 0.0
    if math.isinf(low):
        low = max(min(2 * high, -1.0), -np.finfo(float).max.item())
    if math.isinf(high):
        return low
    start = Decimal(repr(low))
    width = _EXACT_CONTEXT.subtract(Decimal(repr(high)), start).adjusted()
    # At most one multiple of the next power of ten fits the gap, and one of this power does.
    for power in (width + 1, width):
        cut = float(_EXACT_CONTEXT.quantize(start, Decimal((0, (1,), power))))
        if low <= cut < high:
            return cut
    return low
