"""Find a detached tail: a group of values that a gap separates from the central range."""

import numpy as np

from binwright.base.arrays import Floats
from binwright.stability.sorted_values import SortedValues

_START_QUANTILES = np.linspace(0.70, 0.99, 200)
_WINDOW_WIDTHS = np.array([0.5, 1, 2, 4, 8])  # in interquartile ranges
_MIN_DENSITY_RATIO = 4
_MIN_Z_SCORE = 3.5


def find_tail_cuts(sides: tuple[SortedValues, SortedValues]) -> Floats:
    """Return the cuts that separate the lower and the upper detached tail, where they exist."""
    upper, negated_lower = map(_find_upper_tail_cut, sides)
    lower = None if negated_lower is None else np.nextafter(-negated_lower, -np.inf)
    return np.array([cut for cut in (lower, upper) if cut is not None])


@np.errstate(over="ignore", invalid="ignore")
def _find_upper_tail_cut(side: SortedValues) -> float | None:
    """Return the cut above which the density of distinct values rises sharply, or None.

    Counting distinct values ignores caps and point masses, which contribute one value each.
    """
    if not len(side):
        return None
    lower_quartile, median, upper_quartile = side.get_quantiles([0.25, 0.5, 0.75])
    if not lower_quartile < upper_quartile:
        return None
    start = side.get_quantiles(_START_QUANTILES)[:, None]
    width = _WINDOW_WIDTHS * (upper_quartile - lower_quartile)
    start_index = side.distinct.searchsorted(start)
    outer_count = side.distinct.searchsorted(start + width) - start_index
    inner_count = start_index - side.distinct.searchsorted(start - width)
    is_candidate = (start - width >= median) & (outer_count >= _MIN_DENSITY_RATIO * inner_count)
    z_scores = np.where(
        is_candidate,
        (outer_count - inner_count) / np.sqrt(np.maximum(outer_count + inner_count, 1)),
        0,
    )
    return (
        float((start - width / 2).flat[z_scores.argmax()])
        if z_scores.max() >= _MIN_Z_SCORE
        else None
    )
