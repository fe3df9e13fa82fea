"""Detect clipping or truncation at either end of a numerical feature."""

import math

import numpy as np

from binwright.stability.sorted_values import SortedValues

_MIN_ROW_COUNT = 100
_MIN_DISTINCT_COUNT = 10
_MIN_TRUNCATION_ROW_COUNT = 500


def describe_censoring(sides: tuple[SortedValues, SortedValues]) -> str:
    """Describe the censoring at each end of the feature; return "" if there is none."""
    if len(sides[0]) < _MIN_ROW_COUNT or len(sides[0].distinct) < _MIN_DISTINCT_COUNT:
        return ""
    findings = []
    for side, end, sign in zip(sides, ("lower", "upper"), (1, -1), strict=True):
        if _is_natural_bound(side):
            continue
        limit = f"{sign * side.values[0]:z.6g}"
        if row_count := _count_clipped_rows(side):
            findings.append(
                f"spike at the {end} end: {row_count:,} rows equal {limit}, as if clipped"
            )
        elif _is_truncated(side):
            findings.append(f"truncation at the {end} end: values stop abruptly at {limit}")
    return "; ".join(findings)


def _is_natural_bound(side: SortedValues) -> bool:
    """Return whether the minimum is expected: at or near 0 for amounts, or 1 for counts."""
    minimum = side.values[0]
    if minimum == 0 or 0 < minimum <= side.get_quantiles(0.5) / 4:
        return True
    return bool(minimum == 1 and (side.distinct == np.rint(side.distinct)).all())


def _count_clipped_rows(side: SortedValues) -> int:
    """Return the row count at the minimum if it indicates clipping, otherwise 0."""
    row_counts = np.diff(side.values.searchsorted(side.distinct[:5]))
    is_spike = row_counts[0] >= max(10, 0.005 * len(side), 3 * row_counts[1:].max())
    return int(row_counts[0]) if is_spike else 0


def _is_truncated(side: SortedValues) -> bool:
    """Return whether the density stays high up to the minimum.

    In an untruncated tail, the outer quarter of the tail window contains few of the window's rows.
    """
    if len(side) < _MIN_TRUNCATION_ROW_COUNT:
        return False
    window_end = max(side.values[max(100, math.ceil(0.05 * len(side))) - 1], side.distinct[3])
    outer_count, window_count = side.values.searchsorted(
        [0.75 * side.values[0] + 0.25 * window_end, window_end]
    )
    return bool(outer_count >= max(15, 0.15 * window_count))
