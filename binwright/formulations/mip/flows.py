"""A directed graph whose source-to-sink paths are exactly the feasible binnings of one shape.

An arc is either a bin or a link that connects a bin to bins that may follow it. The LP and the
MILP both send one unit of flow through this graph.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np

from binwright.base.arrays import Bools, Floats, Ints, compile_kernel
from binwright.base.errors import BinwrightError, ColumnError
from binwright.core.search.interval_graph import IntervalGraph
from binwright.core.trend import PHASES

SOURCE, SINK = 0, 1
LINK = -1
MAX_ARCS = 2_000_000

# The tail vertex and the head vertex of each bin, and the (tail, head) vertices of the links.
type PhaseArcs = tuple[Ints, Ints, tuple[Ints, Ints]]


@dataclass(frozen=True)
class FlowGraph:
    interval_graph: IntervalGraph
    tail: Ints
    head: Ints
    bin_index: Ints  # each arc's index in `interval_graph.bins`, or LINK

    @classmethod
    def from_interval_graph(cls, graph: IntervalGraph) -> Self:
        problem, trend = graph.problem, graph.problem.trend
        if len(trend.shapes) > 1:
            raise BinwrightError(
                f"a model has one shape: expected `trend` to be one of {trend.shapes}, "
                f"got {trend.name!r}"
            )
        linked_graph = graph
        bin_indices: Ints = np.arange(len(graph.bins))
        if problem.triple_constraints:
            linked_graph, bin_indices = graph.pair_graph, graph.pair_graph.original_indices
        has_pairs = problem.pair_constraints or problem.triple_constraints
        bins, link_bins = linked_graph.bins, _link_pairs if has_pairs else _link_by_mean
        bin_tails, bin_heads, arcs, vertex_offset = [], [], [], 2
        for direction in PHASES[trend.shapes[0]]:
            tail, head, (link_tail, link_head) = link_bins(linked_graph, direction)
            bin_tails.append(np.where(bins.start == 0, SOURCE, tail + vertex_offset))
            bin_heads.append(np.where(bins.end == bins.grid.last_node, SINK, head + vertex_offset))
            link_labels = np.full(len(link_tail), LINK)
            arcs.append((link_tail + vertex_offset, link_head + vertex_offset, link_labels))
            vertex_offset += 2 * len(bins)
        # A bin lies within one phase or, if it is interior, is the turn between two phases.
        is_interior = (bins.start > 0) & (bins.end < bins.grid.last_node)
        for tail_phase, head_phase in combinations_with_replacement(range(len(bin_tails)), 2):
            indices = np.flatnonzero(is_interior | (tail_phase == head_phase))
            tail, head = bin_tails[tail_phase][indices], bin_heads[head_phase][indices]
            arcs.append((tail, head, bin_indices[indices]))
        return cls(graph, *map(np.concatenate, zip(*arcs, strict=True)))._prune_arcs()

    def expand_layers(self, min_bins: int, max_bins: int) -> Self:
        """Copy the graph for each bin count, so that paths have `min_bins` to `max_bins` bins."""
        self._check_arc_count(self.arc_count * max_bins)
        layer, is_bin = np.arange(max_bins)[:, None], self.bin_index != LINK
        tail = self.tail + layer * self.vertex_count
        head = np.where(self.head == SINK, SINK, self.head + (layer + is_bin) * self.vertex_count)
        mask = (self.head != SINK) | (layer + 1 >= min_bins)
        bin_index = np.broadcast_to(self.bin_index, mask.shape)[mask]
        return replace(self, tail=tail[mask], head=head[mask], bin_index=bin_index)._prune_arcs()

    @property
    def arc_count(self) -> int:
        return len(self.bin_index)

    @property
    def vertex_count(self) -> int:
        return int(max(self.tail.max(initial=SINK), self.head.max(initial=SINK))) + 1

    @property
    def incidence_matrix(self) -> Any:
        """A sparse (vertices, arcs) matrix whose product with a flow is outflow minus inflow."""
        from scipy.sparse import csr_array

        values = np.repeat([1.0, -1.0], self.arc_count)
        coordinates = np.append(self.tail, self.head), np.tile(np.arange(self.arc_count), 2)
        return csr_array((values, coordinates), (self.vertex_count, self.arc_count))

    @property
    def supply(self) -> Floats:
        """The required outflow minus inflow at each vertex."""
        return np.append([1.0, -1.0], np.zeros(self.vertex_count - 2))

    @cached_property
    def bin_arc_matrix(self) -> Any:
        """A sparse (bins, arcs) matrix whose product with a flow is the flow through each bin."""
        from scipy.sparse import csr_array

        arcs = np.flatnonzero(self.bin_index != LINK)
        shape = len(self.interval_graph.bins), self.arc_count
        return csr_array((np.ones(len(arcs)), (self.bin_index[arcs], arcs)), shape)

    def _prune_arcs(self) -> Self:
        """Remove the arcs that are on no source-to-sink path, and renumber the vertices."""
        self._check_arc_count(self.arc_count)
        is_on_path = _find_reachable_vertices(SOURCE, self.tail, self.head, self.vertex_count)
        is_on_path &= _find_reachable_vertices(SINK, self.head, self.tail, self.vertex_count)
        mask, new_index = is_on_path[self.tail] & is_on_path[self.head], is_on_path.cumsum() - 1
        tail, head = new_index[self.tail[mask]], new_index[self.head[mask]]
        return replace(self, tail=tail, head=head, bin_index=self.bin_index[mask])

    def _check_arc_count(self, arc_count: int) -> None:
        if arc_count > MAX_ARCS:
            raise ColumnError(
                self.interval_graph.problem.counts.name,
                f"a model of {arc_count:,} variables is over the limit of {MAX_ARCS:,}; "
                "reduce `candidates`, or use method 'dplc'",
            )


@compile_kernel
def _find_reachable_vertices(root: int, tail: Ints, head: Ints, vertex_count: int) -> Bools:
    """Search depth-first. On a small graph, SciPy's search spends far longer on validation."""
    first_arc, next_arc = np.full(vertex_count, -1), np.empty(len(tail), np.intp)
    for arc in range(len(tail)):
        next_arc[arc], first_arc[tail[arc]] = first_arc[tail[arc]], arc
    is_reachable, stack = np.zeros(vertex_count, np.bool_), np.empty(vertex_count, np.intp)
    is_reachable[root], stack[0], stack_size = True, root, 1
    while stack_size:
        stack_size -= 1
        arc = first_arc[stack[stack_size]]
        while arc >= 0:
            if not is_reachable[head[arc]]:
                is_reachable[head[arc]], stack[stack_size] = True, head[arc]
                stack_size += 1
            arc = next_arc[arc]
    return is_reachable


def _link_by_mean(graph: IntervalGraph, direction: int) -> PhaseArcs:
    """Link the bins at each cut through a directed chain of vertices in order of mean."""
    bins, bin_count = graph.bins, len(graph.bins)
    nodes, is_incoming = np.append(bins.start, bins.end), np.arange(2 * bin_count) >= bin_count
    # Outgoing bins sort before incoming bins of the same mean, which makes the trend strict.
    keys = np.tile(direction * bins.mean, 2) if direction else ~is_incoming
    order = np.lexsort((is_incoming, keys, nodes))
    nodes, is_incoming = nodes[order], is_incoming[order]
    is_same_cut = nodes[1:] == nodes[:-1]
    # A run of incoming bins shares one vertex with the run of outgoing bins that follows it.
    is_new_vertex = ~is_same_cut | (is_incoming[1:] & ~is_incoming[:-1])
    sorted_vertices = np.append(0, is_new_vertex.cumsum())
    vertices = np.empty(2 * bin_count, np.intp)
    vertices[order] = sorted_vertices[: 2 * bin_count]
    link_tails = sorted_vertices[:-1][is_new_vertex & is_same_cut]
    return vertices[:bin_count], vertices[bin_count:], (link_tails, link_tails + 1)


def _link_pairs(graph: IntervalGraph, direction: int) -> PhaseArcs:
    """Link each pair of adjacent bins that the pair constraints and the trend allow."""
    (left, right), means, bin_count = graph.allowed_pairs, graph.bins.mean, len(graph.bins)
    if direction:
        follows_trend = direction * (means[right] - means[left]) > 0
        left, right = left[follows_trend], right[follows_trend]
    return np.arange(bin_count), np.arange(bin_count) + bin_count, (left + bin_count, right)
