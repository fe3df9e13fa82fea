"""The dynamic program: the path of bins with the highest score through an interval graph.

The recursions are in `path_kernels` and `convex_paths`.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.core.problem import SCORE_TOLERANCE, Problem
from binwright.core.search.convex_paths import find_convex_path
from binwright.core.search.interval_graph import IntervalGraph
from binwright.core.search.path_kernels import (
    fill_table_by_pairs,
    fill_table_by_sweeps,
    trace_best_path,
)
from binwright.core.trend import CURVATURE_SIGNS, PHASES, Curvature


@dataclass(frozen=True)
class BinPath:
    """The cuts of a binning and the total score of its regular bins."""

    cuts: Floats
    score: float


@dataclass
class PathFinder:
    """Solves the dynamic program on `graph`, caching the arrays that all shapes share."""

    graph: IntervalGraph
    # By phases and `max_bins`; at most one, from the latest peak or valley.
    _first_phase_tables: dict[tuple[tuple[int, ...], int], Floats] = field(default_factory=dict)

    @classmethod
    def from_candidates(cls, problem: Problem, candidates: Floats) -> Self:
        return cls(IntervalGraph.from_grid(problem, problem.counts.grid(candidates)))

    def find_paths_by_shape(
        self, shapes: tuple[str, ...], min_bins: int, max_bins: int
    ) -> dict[str, BinPath]:
        """Return the best binning of each feasible shape in `shapes`."""
        # A monotone shape directly follows the turn whose first phase it is, to reuse that table.
        order = sorted(shapes, key=lambda shape: (PHASES[shape][0], -len(PHASES[shape])))
        paths = {shape: self.find_best_path(shape, min_bins, max_bins) for shape in order}
        return {shape: path for shape in shapes if (path := paths[shape]) is not None}

    def find_best_path(self, shape: str, min_bins: int, max_bins: int) -> BinPath | None:
        """Return the best binning of `shape`, or None if the shape is infeasible."""
        graph, problem = self.graph, self.graph.problem
        path = self._find_bin_indices(PHASES[shape], min_bins, max_bins, with_pairs=False)
        # Enumerating adjacent pairs dominates the run time, so do it only after a violation.
        if len(path) > 1 and problem.pair_constraints:
            bins = graph.bins[path]
            if not problem.allows_pairs(bins[:-1], bins[1:]).all():
                path = self._find_bin_indices(PHASES[shape], min_bins, max_bins, with_pairs=True)
        if len(path) > 2 and problem.triple_constraints:
            bins = graph.bins[path]
            if not problem.allows_triples(bins[:-2], bins[1:-1], bins[2:]).all():
                path = self._find_indices_with_triples(PHASES[shape], min_bins, max_bins)
        return BinPath(graph.get_cuts(path), float(graph.scores[path].sum())) if len(path) else None

    def find_relaxed_indices(self, max_bins: int) -> Ints:
        """Return the bins of the best path, without a trend or pair and triple constraints."""
        return self._find_bin_indices(PHASES["none"], 1, max_bins, with_pairs=False)

    def _find_indices_with_triples(
        self, phases: tuple[int, ...], min_bins: int, max_bins: int
    ) -> Ints:
        match self.graph.problem.triple_constraints:
            case [Curvature(name) as curvature] if phases[1:] == (CURVATURE_SIGNS[name],):
                return find_convex_path(self.graph, curvature, min_bins, max_bins)
        pair_graph = self.graph.pair_graph
        path = PathFinder(pair_graph)._find_bin_indices(phases, min_bins, max_bins, with_pairs=True)
        return pair_graph.original_indices[path]

    def _find_bin_indices(
        self, phases: tuple[int, ...], min_bins: int, max_bins: int, *, with_pairs: bool
    ) -> Ints:
        bins, scores, offsets = self.graph.bins, self.graph.scores, self.graph.incoming_offsets
        has_trend = phases != (0,)
        # Without a trend the sort key is the end node, which increases along every path.
        keys = bins.mean if has_trend else bins.end.astype(np.float64)
        directions = np.array(phases if has_trend else (1,))
        table_shape = len(phases), len(bins), min(max_bins, bins.grid.last_node)
        first_phase_table = self._first_phase_tables.pop((phases, max_bins), None)
        predecessors = self._allowed_predecessors if with_pairs else self._all_predecessors
        table: Floats
        if with_pairs:
            table, (_, pair_offsets, left_bins) = np.empty(table_shape), predecessors
            fill_table_by_pairs(
                table, directions, keys, bins.start, scores, pair_offsets, left_bins
            )
        elif first_phase_table is not None:
            table = first_phase_table
        else:
            table = np.empty(table_shape)
            order = self._mean_order if has_trend else self._bin_indices
            fill_table_by_sweeps(
                table, directions, keys, order, bins.start, bins.end, scores, len(offsets)
            )
            if len(phases) > 1:
                self._first_phase_tables = {(phases[:1], max_bins): table[:1]}
        terminal_start, min_cuts = int(offsets[-2]), min_bins - 1
        return trace_best_path(
            table,
            directions,
            keys,
            scores,
            *predecessors,
            terminal_start,
            min_cuts,
            SCORE_TOLERANCE,
        )

    @cached_property
    def _bin_indices(self) -> Ints:
        return np.arange(len(self.graph.bins))

    @cached_property
    def _mean_order(self) -> Ints:
        return self.graph.bins.mean.argsort()

    @property
    def _all_predecessors(self) -> tuple[Ints, Ints, Ints]:
        """(lists, offsets, indices): bin `b` can follow the bins in the list `i = lists[b]`.

        That list is `indices[offsets[i] : offsets[i + 1]]`.
        """
        return self.graph.bins.start, self.graph.incoming_offsets, self._bin_indices

    @cached_property
    def _allowed_predecessors(self) -> tuple[Ints, Ints, Ints]:
        """`_all_predecessors`, restricted to the pairs that the pair constraints allow."""
        left, right = self.graph.allowed_pairs
        offsets = right.searchsorted(np.arange(len(self.graph.bins) + 1))
        return self._bin_indices, offsets, left
