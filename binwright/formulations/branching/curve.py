"""The cumulative count curve that `bb` searches, and score bounds for segments of it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.core.bins import Bins, Grid
from binwright.core.problem import Problem
from binwright.formulations.dp.hull import find_lower_hull_vertices


@dataclass
class CumulativeCountCurve:
    """The cumulative class counts at every candidate cut."""

    problem: Problem
    grid: Grid
    _hull_nodes: dict[tuple[int, int], Ints] = field(default_factory=dict)

    @cached_property
    def cells(self) -> Bins:
        return self.grid.split()

    def get_hull_nodes(self, low: int, high: int) -> Ints:
        """Return nodes that include every convex hull vertex of the nodes `low` to `high`."""
        if high - low < 3:
            return np.arange(low, high + 1)
        if (low, high) not in self._hull_nodes:
            x, y = self.grid.non_events[low : high + 1], self.grid.events[low : high + 1]
            is_vertex = np.zeros(len(x), bool)
            is_vertex[find_lower_hull_vertices(x, y)] = is_vertex[
                find_lower_hull_vertices(y, x)
            ] = True
            self._hull_nodes[low, high] = low + is_vertex.nonzero()[0]
        return self._hull_nodes[low, high]

    def compute_score_bound(self, inner: Bins, outer: Bins) -> Floats:
        """Bound the score of any bin that contains `inner` and is contained in `outer`.

        The smoothed score is only piecewise convex if the bin may be pure. It is therefore
        evaluated at the minimum, the smallest positive and the maximum count of each class.
        """
        non_event_counts, event_counts = (
            (low, np.clip(min_positive, low, high), high)
            for low, high, min_positive in zip(
                inner.class_counts.T, outer.class_counts.T, self._min_positive_counts, strict=True
            )
        )
        extreme_bins = (
            Bins(self.grid, outer.start, outer.end, (non_events, events))
            for non_events in non_event_counts
            for events in event_counts
        )
        return np.stack([self.problem.score(bins) for bins in extreme_bins]).max(axis=0)

    @cached_property
    def _min_positive_counts(self) -> Floats:
        """The smallest positive count of each class in any cell."""
        class_counts = self.cells.class_counts
        return np.where(class_counts > 0, class_counts, np.inf).min(axis=0)
