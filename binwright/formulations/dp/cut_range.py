"""The range of cuts that a feasible binning can use, and the hull cuts that bound its score."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.axis import WeightedEcdf
from binwright.core.bins import Bins
from binwright.core.problem import Problem
from binwright.formulations.dp.hull import find_hull_cuts, find_hull_cuts_between
from binwright.formulations.dp.sampled_curve import SampledCurve


@dataclass
class FeasibleCutRange:
    """The cuts of `problem` that meet the minimum bin size on both sides (internal API)."""

    problem: Problem
    _hull_cuts: dict[int, Floats] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The first and last feasible cut; `first <= last` is false if there is none."""
        (low, high), fixed_cuts = self._find_min_size_span(), self.problem.fixed_cuts.tolist()
        if not fixed_cuts:
            return low, high
        cuts = [*fixed_cuts, low, high] if low <= high else fixed_cuts
        return min(cuts), max(cuts)

    def _find_min_size_span(self) -> tuple[float, float]:
        counts, min_size = self.problem.counts, self.problem.min_bin_size
        excess_weight = math.nextafter(counts.regular_count - min_size.count, math.inf)
        # `stop` is the first cell that leaves too small a bin on its right.
        low, stop = counts.find_weighted_quantiles(
            np.array([min_size.count, excess_weight])
        ).tolist()
        stop = stop if stop == stop else counts.value_range[1]
        has_class_ecdfs = counts.totals.target_type in {"binary", "newton"}
        class_ecdfs = counts.axis.channels[:2] if has_class_ecdfs else ()
        for ecdf, minimum in zip(class_ecdfs, min_size[1:], strict=False):
            if minimum > ecdf.total_weight:
                return np.inf, -np.inf
            if minimum:
                low = max(low, _find_value_at_weight(ecdf, minimum, "left"))
                stop = min(stop, _find_value_at_weight(ecdf, ecdf.total_weight - minimum, "right"))
        return low, self._find_previous_cell(stop)

    def get_all_cuts(self, max_count: int) -> Floats | None:
        """Return all cuts in `span`, or None if there are more than `max_count`."""
        return self.problem.counts.find_cells_between(*self.span, max_count)

    def get_hull_cuts(self, direction: int) -> Floats:
        """Return cuts on which some binning scores at least as much as any feasible monotone one.

        They are the hull vertices among the cuts with both classes on both sides, plus the
        extreme cuts of a pure first or last bin, because the smoothed score is convex on pure
        bins and on mixed bins but not across the two. Without two classes, the hull is sampled
        and the cuts are only candidates.
        """
        if direction not in self._hull_cuts:
            if self.problem.counts.axis.has_two_classes:
                self._hull_cuts[direction] = self._compute_hull_cuts(direction)
            else:
                self._hull_cuts = self._sampled_curve.find_global_hull_cuts(*self.span)
        return self._hull_cuts[direction]

    def find_local_hull_cuts(
        self, anchors: Floats, low: float, high: float, focus: float | None = None
    ) -> list[Floats]:
        """Return sets of cuts in [`low`, `high`] on the hull between two rows of cumulative sums.

        If the hull is sampled, the sample is exhaustive around the cut `focus`.
        """
        counts = self.problem.counts
        if counts.axis.has_two_classes:
            return find_hull_cuts_between(counts, anchors.ravel(), low, high)
        return self._sampled_curve.find_hull_cuts(anchors, low, high, focus)

    def find_tree_cuts(self) -> Floats:
        """Return a regression tree's splits where the exact hull is not enough; else no cuts."""
        is_needed = self.problem.triple_constraints or not self.problem.counts.axis.has_two_classes
        return self._sampled_curve.find_tree_cuts() if is_needed else np.empty(0)

    def meets_minimums(self, bins: Bins) -> bool:
        """Return whether `bins` satisfy every minimum, or fixed cuts may exempt them."""
        return bool(len(self.problem.fixed_cuts)) or all(
            constraint.allows(bins).all() for constraint in self.problem.minimum_constraints
        )

    @cached_property
    def _sampled_curve(self) -> SampledCurve:
        return SampledCurve(self.problem)

    def _compute_hull_cuts(self, direction: int) -> Floats:
        problem, counts, (low, high) = self.problem, self.problem.counts, self.span
        # The values of the class that dominates the first bin, and of the other class.
        leading, trailing = (ecdf.values for ecdf in counts.class_ecdfs[::direction])
        if not (low <= high and len(leading) and len(trailing)):
            return np.empty(0)
        mixed_start, mixed_stop = max(leading[0], trailing[0]), min(leading[-1], trailing[-1])
        first, last = max(low, mixed_start), min(self._find_previous_cell(mixed_stop), high)
        cut_sets = [
            find_hull_cuts(counts, direction, first, last) if first <= last else np.empty(0)
        ]
        if low < trailing[0]:
            pure_cut = min(self._find_previous_cell(trailing[0]), high)
            if self.meets_minimums(problem.make_bins(np.array([pure_cut]))[:1]):
                previous_cut = max(low, self._find_previous_cell(pure_cut))
                cut_sets.append(np.array([low, previous_cut, pure_cut]))
        if leading[-1] <= high:
            pure_cut = max(leading[-1], low)
            if self.meets_minimums(problem.make_bins(np.array([pure_cut]))[1:]):
                next_cut = counts.find_adjacent_cells(pure_cut)[1]
                cut_sets.append(np.array([pure_cut, min(next_cut, high), high]))
        return cut_sets[0] if len(cut_sets) == 1 else counts.snap_cuts(np.concatenate(cut_sets))

    def _find_previous_cell(self, value: float) -> float:
        """Return the largest cell value below `value`, or NaN if there is none."""
        if not value > -np.inf:
            return np.nan
        return self.problem.counts.find_adjacent_cells(math.nextafter(value, -math.inf))[0]


def _find_value_at_weight(
    ecdf: WeightedEcdf, weight: float, side: Literal["left", "right"]
) -> float:
    """Return the first value whose cumulative weight is >= ("left") or > ("right") `weight`."""
    if len(ecdf.cumulative_weight):
        rank = int(ecdf.cumulative_weight.searchsorted(weight, side))
    else:
        rank = int(np.ceil(weight) if side == "left" else np.floor(weight) + 1)
    return float(ecdf.values[min(rank, len(ecdf.values)) - 1])
