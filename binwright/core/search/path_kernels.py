"""The compiled recursion of the dynamic program.

`table[phase, bin, k]` is the best score of k + 1 bins that start at the first node and end with
that bin, in that phase of the trend. Without pair constraints, one sweep over the bins in event
rate order fills a phase, because every possible predecessor of a bin comes earlier in that order.
The cost is O(bins x max_bins) after one sort.
"""

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel, compile_tiered_kernel, to_unsigned
from binwright.base.kernels import Searched


@compile_kernel
def compute_best_scores(
    directions: Ints,
    keys: Floats,
    orders: Ints,
    start: Ints,
    end: Ints,
    scores: Floats,
    max_bins: int,
) -> Floats:
    """Return the best path score after each phase, for each row of `keys` and `scores`."""
    table = np.empty((len(directions), len(start), max_bins))
    best_scores = np.full((len(directions), len(keys)), -np.inf)
    for index in range(len(keys)):
        fill_table_by_sweeps(
            table, directions, keys[index], orders[index], start, end, scores[index], end[-1] + 1
        )
        for phase in range(len(directions)):
            for terminal in range(len(start) - end[-1], len(start)):
                for k in range(max_bins):
                    best_scores[phase, index] = max(
                        best_scores[phase, index], table[phase, terminal, k]
                    )
    return best_scores


@compile_tiered_kernel
def fill_table_by_sweeps(
    table: Floats,
    directions: Ints,
    keys: Floats,
    order: Ints,
    start: Ints,
    end: Ints,
    scores: Floats,
    node_count: int,
) -> None:
    """Fill `table` with one sweep for each phase; `order` sorts the bins by `keys`."""
    # Unsigned indices remove numba's test for a negative index from each array access.
    bin_count, max_bins = len(order), table.shape[2]
    node_scores = np.empty((node_count, max_bins + 1))
    for phase in range(len(directions)):
        node_scores.fill(-np.inf)
        node_scores[0, 0] = 0.0
        phase_table, previous_table = table[phase], table[phase - 1]
        origin, step = (0, 1) if directions[phase] > 0 else (bin_count - 1, -1)
        committed_count = 0
        for rank in range(bin_count):
            current = to_unsigned(order[to_unsigned(origin + step * rank)])
            # The trend is strict, so a bin enters `node_scores` only once the key has changed.
            while True:
                previous = to_unsigned(order[to_unsigned(origin + step * committed_count)])
                if keys[previous] == keys[current]:
                    break
                node = to_unsigned(end[previous])
                for k in range(max_bins):
                    old, new = node_scores[node, k + 1], phase_table[previous, k]
                    node_scores[node, k + 1] = new if new > old else old
                committed_count += 1
            node, score = to_unsigned(start[current]), scores[current]
            for k in range(max_bins):
                old = previous_table[current, k] if phase else -np.inf
                new = node_scores[node, k] + score
                phase_table[current, k] = new if new > old else old


@compile_kernel
def fill_table_by_pairs(
    table: Floats,
    directions: Ints,
    keys: Floats,
    start: Ints,
    scores: Floats,
    pair_offsets: Ints,
    predecessors: Ints,
) -> None:
    """Fill `table` by iterating over the allowed predecessors of each bin."""
    max_bins = table.shape[2]
    for phase in range(len(directions)):
        for current in range(len(start)):
            best = table[phase, current]
            for k in range(max_bins):
                best[k] = table[phase - 1, current, k] if phase else -np.inf
            if start[current] == 0:
                best[0] = scores[current]
            for pair in range(pair_offsets[current], pair_offsets[current + 1]):
                previous = predecessors[pair]
                if directions[phase] * (keys[current] - keys[previous]) > 0:
                    for k in range(1, max_bins):
                        best[k] = max(best[k], table[phase, previous, k - 1] + scores[current])


@compile_tiered_kernel
def trace_best_path(
    table: Searched[Floats],
    directions: Ints,
    keys: Searched[Floats],
    scores: Searched[Floats],
    list_indices: Searched[Ints],
    list_offsets: Ints,
    predecessors: Searched[Ints],
    terminal_start: int,
    min_cuts: int,
    tolerance: float,
) -> Ints:
    """Return the bin indices of the best path in order, or an empty array if there is none.

    The bins from index `terminal_start` on end at the last node. A path with more bins is
    preferred only if its score is higher by more than `tolerance`.
    """
    phase, best_score, current, cut_count = len(directions) - 1, -np.inf, 0, -1
    for k in range(min_cuts, table.shape[2]):
        threshold = best_score + tolerance
        for candidate in range(terminal_start, len(scores)):
            if table[phase, candidate, k] > max(best_score, threshold):
                best_score, current, cut_count = table[phase, candidate, k], candidate, k
    path = np.empty(cut_count + 1, np.int64)
    for k in range(cut_count, -1, -1):
        path[k] = current
        prefix_score = table[phase, current, k]
        while phase > 0 and table[phase - 1, current, k] == prefix_score:
            phase -= 1
        list_index = list_indices[current]
        for pair in range(list_offsets[list_index], list_offsets[list_index + 1]):
            previous = predecessors[pair]
            follows_trend = directions[phase] * (keys[current] - keys[previous]) > 0
            if follows_trend and table[phase, previous, k - 1] + scores[current] == prefix_score:
                current = previous
                break
    return path
