"""The allowed bins of a grid as arcs of a directed graph, in which a binning is a path."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from binwright.base.arrays import Bools, Floats, Ints, expand_ranges
from binwright.base.errors import ColumnError
from binwright.core.bins import Bins, Grid
from binwright.core.problem import MAX_CANDIDATES, Problem
from binwright.core.trend import Curvature

MAX_CANDIDATES_WITH_PAIRS = 400
_MAX_TRIPLES = 20_000_000
_PAIR_BATCH_SIZE = 1 << 15  # a batch fits in the CPU cache


@dataclass
class IntervalGraph:
    problem: Problem
    bins: Bins  # ordered by end node, then start node
    scores: Floats

    @classmethod
    def from_grid(cls, problem: Problem, grid: Grid) -> Self:
        bins = grid.make_bins(*get_node_pairs(grid.last_node + 1))
        bins = bins[problem.allows_bins(bins).nonzero()[0]]
        return cls(problem, bins, problem.score(bins))

    @property
    def grid(self) -> Grid:
        return self.bins.grid

    @cached_property
    def incoming_offsets(self) -> Ints:
        """The bins that end at node `i` are `bins[offsets[i] : offsets[i + 1]]`."""
        return self.bins.end.searchsorted(np.arange(self.grid.last_node + 2))

    @cached_property
    def allowed_pairs(self) -> tuple[Ints, Ints]:
        """The indices (left, right) of adjacent bins that pair constraints allow, by right."""
        left, right = expand_ranges(*self.get_predecessor_ranges())
        allowed = self._check_in_batches(self.problem.allows_pairs, left, right)
        return left[allowed], right[allowed]

    @cached_property
    def pair_graph(self) -> PairGraph:
        """The equivalent graph in which the triple constraints are constraints on pairs."""
        left, right = self.allowed_pairs
        first_bins = np.flatnonzero(self.bins.start == 0)
        positions = right.searchsorted(first_bins)
        left, right = np.insert(left, positions, -1), np.insert(right, positions, first_bins)
        offsets = right.searchsorted(np.arange(-1, len(self.bins) + 1))
        starts, stops = offsets[left + 1], offsets[left + 2]
        if (triple_count := int((stops - starts).sum())) > _MAX_TRIPLES:
            raise ColumnError(
                self.problem.counts.name,
                f"{len(self.grid.cuts)} candidates give {triple_count:,} triples of bins, over the "
                f"limit of {_MAX_TRIPLES:,} for triple constraints; reduce `candidates`",
            )
        earlier, later = expand_ranges(starts, stops)
        allowed = left[earlier] < 0
        previous, current = earlier[~allowed], later[~allowed]
        allowed[~allowed] = self._check_in_batches(
            self.problem.allows_triples, left[previous], left[current], right[current]
        )
        graph = PairGraph(self.problem, self.bins[right], self.scores[right], right)
        graph.allowed_pairs = earlier[allowed], later[allowed]
        return graph

    def get_predecessor_ranges(self) -> tuple[Ints, Ints]:
        """Return, for each bin, the range of the indices of the bins that end where it starts."""
        problem, bins = self.problem, self.bins
        if len(self.grid.cuts) > MAX_CANDIDATES_WITH_PAIRS:
            raise ColumnError(
                problem.counts.name,
                f"{len(self.grid.cuts)} candidates are over the limit of "
                f"{MAX_CANDIDATES_WITH_PAIRS} for pair constraints and triple constraints; "
                "reduce `candidates`",
            )
        return self.incoming_offsets[bins.start], self.incoming_offsets[bins.start + 1]

    def _check_in_batches(self, allows: Callable[..., Bools], *bin_indices: Ints) -> Bools:
        allowed = np.empty(len(bin_indices[0]), bool)
        batch_size = max(_PAIR_BATCH_SIZE // (len(self.problem.counts.periods) or 1), 1024)
        for offset in range(0, len(allowed), batch_size):
            batch = slice(offset, offset + batch_size)
            allowed[batch] = allows(*(self.bins[indices[batch]] for indices in bin_indices))
        return allowed

    def get_cuts(self, path: Ints) -> Floats:
        """Return the cuts between the consecutive bins whose indices are `path`."""
        return self.grid.cuts[self.bins.start[path[1:]] - 1]


@dataclass
class PairGraph(IntervalGraph):
    """A line graph: one copy of each bin for each bin that may precede it, or one if it is first.

    `allowed_pairs` links the copies whose three bins satisfy the triple constraints.
    """

    original_indices: Ints  # of each copy, in the graph that it was made from


def get_candidate_budget(problem: Problem) -> int:
    """Return the number of candidates that an automatic search may pass to the dynamic program."""
    if any(not isinstance(constraint, Curvature) for constraint in problem.triple_constraints):
        return 80
    if problem.triple_constraints:
        return 128
    return MAX_CANDIDATES_WITH_PAIRS if problem.pair_constraints else MAX_CANDIDATES


def get_node_pairs(node_count: int) -> tuple[Ints, Ints]:
    """Return every (start, end) with start < end, ordered by end and then by start."""
    start, end = _build_node_pairs(max(node_count, 256))
    pair_count = node_count * (node_count - 1) // 2
    return start[:pair_count], end[:pair_count]


@lru_cache(maxsize=2)
def _build_node_pairs(node_count: int) -> tuple[Ints, Ints]:
    end, start = np.tril_indices(node_count, -1)
    return start, end
