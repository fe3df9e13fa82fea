"""Restrict the cuts to multiples of a step, by merging the cells between adjacent multiples.

Every method then solves an ordinary problem, and its proofs hold over all multiples.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.counts import Counts
from binwright.core.layout import Closed

_MAX_LISTED_MULTIPLES = 1 << 16


@dataclass(frozen=True)
class CutStep:
    """The multiples of `step` as cuts. A cut's threshold is the largest number on its left."""

    step: float
    closed: Closed
    single_precision: bool

    def find_next_multiples(self, values: Floats) -> Floats:
        """Return the first multiple that has each of `values` on its left."""
        with np.errstate(over="ignore"):
            if self.closed == "left":
                values = np.nextafter(self._cast_to_precision(values), np.inf).astype(np.float64)
            indices = np.ceil(values / self.step)
        multiples = values  # where floats are farther apart than the multiples
        for offset in 1, 0, -1:
            candidates = self._compute_multiples(indices + offset)
            is_valid = np.isfinite(candidates) & (self._cast_to_precision(candidates) >= values)
            multiples = np.where(is_valid, candidates, multiples)
        return multiples

    def find_next_thresholds(self, values: Floats) -> Floats:
        """Return the threshold of each of `find_next_multiples(values)`."""
        return np.maximum(self._compute_thresholds(self.find_next_multiples(values)), values)

    def list_thresholds(self, low: float, high: float) -> Floats | None:
        """Return the thresholds of all multiples from `low` to `high`; None if too many."""
        first, last = low / self.step, high / self.step
        if not (last - first < _MAX_LISTED_MULTIPLES and abs(first) < 2**52):
            return None
        indices = np.arange(np.floor(first) - 1, np.ceil(last) + 2)
        return self._compute_thresholds(self._compute_multiples(indices))

    def merge_cells(self, counts: Counts[Any], fixed_thresholds: Floats) -> Counts[Any]:
        """Merge the cells that no multiple and none of `fixed_thresholds` separates."""
        if not counts.regular_count:
            return counts
        thresholds = self.list_thresholds(*counts.value_range)
        if thresholds is None:
            thresholds = self.find_next_thresholds(counts.cells()[0])
        thresholds, minima = np.append(thresholds, fixed_thresholds), counts.cell_minima
        if minima is not None:  # a threshold inside a range of values cannot be a cut
            last_minima = minima[minima.searchsorted(thresholds, "right") - 1]
            thresholds = thresholds[counts.find_adjacent_values(thresholds)[0] >= last_minima]
        cuts = counts.snap_cuts(thresholds)
        if minima is not None:
            minima = minima[np.append(0, minima.searchsorted(cuts, "right"))]
        values = np.append(cuts, counts.value_range[1])
        return counts.replace_cells(values, counts.count_bins(cuts), cell_minima=minima)

    def _compute_multiples(self, indices: Floats) -> Floats:
        # Dividing two integers gives the float nearest to the decimal: 3 / 10, not 3 * 0.1.
        numerator, denominator = Fraction(repr(self.step)).as_integer_ratio()
        with np.errstate(over="ignore"):
            return indices * float(numerator) / float(denominator) + 0.0

    def _compute_thresholds(self, multiples: Floats) -> Floats:
        rounded = self._cast_to_precision(multiples).astype(np.float64)
        with np.errstate(over="ignore"):
            return rounded if self.closed == "right" else np.nextafter(rounded, -np.inf)

    def _cast_to_precision(self, values: Floats) -> Any:
        with np.errstate(over="ignore"):
            return values.astype(np.float32) if self.single_precision else values
