"""The dynamic program for a `Curvature` constraint, in O(candidates ** 3 x max_bins) steps.

`table[pair, k]` is the best score of k + 2 bins that start at the first node and end with that
pair of bins. For a fixed middle bin, a higher key on its right admits a superset of the bins on
its left, so one sweep over both sides in key order replaces the enumeration of triples.
"""

import numpy as np

from binwright.base.arrays import Bools, Floats, Ints, compile_kernel
from binwright.base.errors import ColumnError
from binwright.core.problem import SCORE_TOLERANCE
from binwright.core.search.interval_graph import IntervalGraph
from binwright.core.trend import CURVATURE_TOLERANCE, Curvature

_MAX_TABLE_SIZE = 80_000_000


def find_convex_path(
    graph: IntervalGraph, curvature: Curvature, min_bins: int, max_bins: int
) -> Ints:
    """Return the bin indices of the best path in order, or an empty array if there is none."""
    bins, keys = graph.bins, curvature.compute_keys(graph.bins)
    starts, stops = graph.get_predecessor_ranges()
    pair_count, max_bins = int((stops - starts).sum()), min(max_bins, graph.grid.last_node)
    if pair_count * max_bins > _MAX_TABLE_SIZE:
        raise ColumnError(
            graph.problem.counts.name,
            f"{curvature} with {len(graph.grid.cuts)} candidates and {max_bins} bins needs over "
            f"{_MAX_TABLE_SIZE:,} states; reduce `candidates` or `max_bins`",
        )
    pair_bases = (stops - starts).cumsum() - stops  # the pair (a, b) is at pair_bases[b] + a
    is_allowed = np.full(pair_count, not graph.problem.pair_constraints)
    if graph.problem.pair_constraints:
        left, right = graph.allowed_pairs
        is_allowed[pair_bases[right] + left] = True
    table, offsets = np.empty((pair_count, max_bins - 1)), graph.incoming_offsets
    arguments = table, keys, graph.scores, bins.start, offsets, pair_bases
    _fill_table(*arguments, bins.end, keys.argsort(), is_allowed)
    return _trace_path(*arguments, min_bins)


@compile_kernel
def _is_convex(first: float, second: float, third: float) -> bool:
    return (third - second) - (second - first) >= -CURVATURE_TOLERANCE


@compile_kernel
def _group_by_node(order: Ints, nodes: Ints, node_count: int) -> tuple[Ints, Ints]:
    """Sort `order` stably by `nodes`; return it, and the offset of each node in it."""
    offsets = np.zeros(node_count + 2, np.int64)
    for node in nodes:
        offsets[node + 2] += 1
    for node in range(node_count):
        offsets[node + 2] += offsets[node + 1]
    grouped = np.empty_like(order)
    for index in order:
        grouped[offsets[nodes[index] + 1]] = index
        offsets[nodes[index] + 1] += 1
    return grouped, offsets


@compile_kernel
def _fill_table(
    table: Floats,
    keys: Floats,
    scores: Floats,
    start: Ints,
    offsets: Ints,
    pair_bases: Ints,
    end: Ints,
    order: Ints,
    is_allowed: Bools,
) -> None:
    incoming, _ = _group_by_node(order, end, len(offsets) - 1)
    outgoing, outgoing_offsets = _group_by_node(order, start, len(offsets) - 1)
    width = table.shape[1]
    best = np.empty(width + 1)  # of k + 1 bins that end with `middle` and admit `right`
    for middle in range(len(keys)):
        best.fill(-np.inf)
        if start[middle] == 0:
            best[0] = scores[middle]
        first_rank, rank, key = offsets[start[middle]], offsets[start[middle] + 1] - 1, keys[middle]
        for position in range(outgoing_offsets[end[middle]], outgoing_offsets[end[middle] + 1]):
            right = outgoing[position]
            while rank >= first_rank and _is_convex(keys[incoming[rank]], key, keys[right]):
                pair = pair_bases[middle] + incoming[rank]
                for k in range(width):
                    best[k + 1] = max(best[k + 1], table[pair, k])
                rank -= 1
            pair = pair_bases[right] + middle
            is_step = is_allowed[pair] and abs(keys[right] - key) > CURVATURE_TOLERANCE
            score = scores[right] if is_step else -np.inf
            for k in range(width):
                table[pair, k] = best[k] + score


@compile_kernel
def _trace_path(
    table: Floats,
    keys: Floats,
    scores: Floats,
    start: Ints,
    offsets: Ints,
    pair_bases: Ints,
    min_bins: int,
) -> Ints:
    """Return the best path; more bins are preferred only if they gain over the tolerance."""
    best_score, bin_count, middle, right = -np.inf, 0, 0, 0
    for size in range(min_bins, table.shape[1] + 2):
        threshold = best_score + SCORE_TOLERANCE
        for last in range(offsets[-2], offsets[-1]):
            if size == 1:
                if start[last] == 0:
                    best_score, bin_count, right = scores[last], 1, last
                continue
            for previous in range(offsets[start[last]], offsets[start[last] + 1]):
                score = table[pair_bases[last] + previous, size - 2]
                if score > max(best_score, threshold):
                    best_score, bin_count, middle, right = score, size, previous, last
    path = np.empty(bin_count, np.int64)
    for index in range(bin_count - 1, -1, -1):
        path[index], left = right, 0
        if index > 1:
            score = table[pair_bases[right] + middle, index - 1]
            for left in range(offsets[start[middle]], offsets[start[middle] + 1]):
                is_optimal = table[pair_bases[middle] + left, index - 2] + scores[right] == score
                if is_optimal and _is_convex(keys[left], keys[middle], keys[right]):
                    break
        middle, right = left, middle
    return path
