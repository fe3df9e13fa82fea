"""The sorted regular values of a numerical feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from binwright.base.arrays import Floats, compile_kernel
from binwright.core.counts import Counts


@dataclass(frozen=True)
class SortedValues:
    values: Floats  # one element per row
    distinct: Floats

    @classmethod
    def from_counts(cls, counts: Counts) -> Self:
        values = np.empty(int(counts.regular_count))
        first, second = counts.axis.support
        has_ties = _merge_sorted(first.values, second.values, values)
        is_first_occurrence = (
            np.append(True, values[1:] != values[:-1]) if has_ties else slice(None)
        )
        return cls(values, values[is_first_occurrence])

    def __len__(self) -> int:
        return len(self.values)

    def make_sides(self) -> tuple[SortedValues, SortedValues]:
        """Return the finite values of x and of -x, so that one test covers both tails."""
        values, distinct = _select_finite(self.values), _select_finite(self.distinct)
        negated = -values[::-1]
        negated_side = SortedValues(
            negated, negated if len(distinct) == len(values) else -distinct[::-1]
        )
        return SortedValues(values, distinct), negated_side

    def get_quantiles(self, shares: ArrayLike) -> Floats:
        indices = (np.asarray(shares) * len(self)).astype(np.intp)
        return self.values[np.minimum(indices, len(self) - 1)]


def _select_finite(values: Floats) -> Floats:
    return values[values.searchsorted(-np.inf, "right") : values.searchsorted(np.inf)]


@compile_kernel
def _merge_sorted(first: Floats, second: Floats, merged: Floats) -> bool:
    """Merge two sorted arrays into `merged`, and return whether any value repeats."""
    left = right = 0
    while left < len(first) and right < len(second):
        left_value, right_value = first[np.uint64(left)], second[np.uint64(right)]
        merged[np.uint64(left + right)] = min(left_value, right_value)
        left += left_value <= right_value
        right += left_value > right_value
    remainder = first[left:] if left < len(first) else second[right:]
    for index in range(len(remainder)):
        merged[left + right + index] = remainder[index]
    tie_count = 0
    for index in range(1, len(merged)):
        tie_count += merged[index] == merged[index - 1]
    return tie_count > 0
