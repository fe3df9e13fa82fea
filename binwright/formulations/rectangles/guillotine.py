"""The best guillotine partition: one that results from recursive edge-to-edge cuts.

A dynamic program computes the best score of each rectangle for each number of bins. A trend links
bins across subproblems, so a depth-first branch and bound then expands the cuts, with the table as
its upper bound. Without a trend the bound is tight, and that search is only the traceback.
"""

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel
from binwright.core.problem import SCORE_TOLERANCE
from binwright.formulations.rectangles.problem import Partition, RectangleProblem

MAX_EXPANSIONS = 200_000  # for each number of bins

# A block is a rectangle (fields 0 to 3) that is still to be split into a number of bins.
_BIN_COUNT, _EXCLUDED_AXIS = 4, 5


def find_guillotine_partition(
    problem: RectangleProblem, max_expansions: int = MAX_EXPANSIONS
) -> Partition:
    """Return the best guillotine partition; among equal scores, the one with the fewest bins."""
    first, second = problem.intervals
    indices = first.index_by_edges, second.index_by_edges
    table = _fill_table(problem.scores, indices, problem.max_bins)
    rectangles, value, proved = _search_partitions(
        table,
        problem.means,
        indices,
        problem.directions,
        problem.min_bins,
        max_expansions,
    )
    notes = () if proved else (f"the trend search stopped at {max_expansions:,} nodes",)
    return Partition(rectangles, value, proved, notes)


@compile_kernel
def _fill_table(scores: Floats, indices: tuple[Ints, Ints], max_bins: int) -> Floats:
    """Return the best score of each rectangle with exactly k + 1 bins, at index k."""
    (row_count, column_count), (rows, columns) = scores.shape, indices
    height, width = len(rows) - 1, len(columns) - 1
    table = np.full((row_count, column_count, max_bins), -np.inf)
    # The largest bin count with a finite score. Indices are unsigned to skip wraparound checks.
    max_feasible = np.zeros((row_count, column_count), np.int64)
    for bottom in range(1, height + 1):
        for top in range(bottom - 1, -1, -1):
            row = np.uint64(rows[top, bottom])
            for right in range(1, width + 1):
                for left in range(right - 1, -1, -1):
                    column = np.uint64(columns[left, right])
                    table[row, column, 0] = scores[row, column]
                    # Each side inside the grid has a separate sibling, which needs a bin.
                    limit = max_bins - (top > 0) - (bottom < height) - (left > 0) - (right < width)
                    row_cut_count = bottom - top - 1
                    for cut_index in range(row_cut_count + right - left - 1 if limit > 1 else 0):
                        if cut_index < row_cut_count:
                            cut = np.uint64(top + 1 + cut_index)
                            low = np.uint64(rows[top, cut]), column
                            high = np.uint64(rows[cut, bottom]), column
                        else:
                            cut = np.uint64(left + 1 + cut_index - row_cut_count)
                            low = row, np.uint64(columns[left, cut])
                            high = row, np.uint64(columns[cut, right])
                        for low_k in range(min(max_feasible[low], limit - 1)):
                            low_score = table[low[0], low[1], low_k]
                            for high_k in range(min(max_feasible[high], limit - 1 - low_k)):
                                total = low_score + table[high[0], high[1], high_k]
                                k = np.uint64(low_k + high_k + 1)
                                table[row, column, k] = max(table[row, column, k], total)
                    while limit > 0 and table[row, column, limit - 1] == -np.inf:
                        limit -= 1
                    max_feasible[row, column] = limit
    return table


@compile_kernel
def _search_partitions(
    table: Floats,
    means: Floats,
    indices: tuple[Ints, Ints],
    directions: tuple[int, int],
    min_bins: int,
    max_expansions: int,
) -> tuple[Ints, float, bool]:
    """Return the best rectangles that follow `directions`, their score and its proof status."""
    max_bins, height, width = table.shape[2], len(indices[0]) - 1, len(indices[1]) - 1
    capacity = (height + width) * max_bins * max_bins
    stack = np.empty((capacity, max_bins, 6), np.int16)
    bounds, block_counts = np.empty(capacity), np.empty(capacity, np.int64)
    best, best_value, threshold, proved = np.empty((0, 4), np.int64), -np.inf, -np.inf, True
    for bin_count in range(min_bins, max_bins + 1):
        for field, value in enumerate((0, height, 0, width, bin_count, -1)):
            stack[0, 0, field] = value
        bounds[0], block_counts[0] = table[-1, -1, bin_count - 1], 1
        size, expansion_count = 1, 0
        while size:
            size -= 1
            if bounds[size] <= threshold:
                continue
            blocks = stack[size, : block_counts[size]].copy()
            if len(blocks) == bin_count:
                best, best_value = blocks[:, :4].astype(np.int64), bounds[size]
                threshold = best_value + SCORE_TOLERANCE * max(1.0, abs(best_value))
                continue
            expansion_count += 1
            if expansion_count > max_expansions:
                proved = False
                break
            end = _expand_block(
                blocks, table, means, indices, directions, threshold, stack, bounds, size
            )
            block_counts[size:end] = len(blocks) + 1
            if end > size:  # visit the child with the highest bound first
                highest = size + bounds[size:end].argmax()
                bounds[highest], bounds[end - 1] = bounds[end - 1], bounds[highest]
                for block in range(len(blocks) + 1):
                    for field in range(6):
                        value = stack[highest, block, field]
                        stack[highest, block, field] = stack[end - 1, block, field]
                        stack[end - 1, block, field] = value
            size = end
    return best, best_value, proved


@compile_kernel
def _expand_block(
    blocks: Ints,
    table: Floats,
    means: Floats,
    indices: tuple[Ints, Ints],
    directions: tuple[int, int],
    threshold: float,
    stack: Ints,
    bounds: Floats,
    size: int,
) -> int:
    """Push each split of the block with the fewest bins above 1, and return the stack size."""
    selected, added = -1, len(blocks)
    for index in range(added):
        count = blocks[index, _BIN_COUNT]
        if count > 1 and (selected < 0 or count < blocks[selected, _BIN_COUNT]):
            selected = index
    other_bound, bin_count = 0.0, blocks[selected, _BIN_COUNT]
    child = np.empty((added + 1, 6), np.int16)
    for index in range(added):
        for field in range(6):
            child[index, field] = blocks[index, field]
        if index != selected:
            row, column = _locate_block(blocks, index, indices)
            other_bound += table[row, column, blocks[index, _BIN_COUNT] - 1]
    for axis in range(2):
        if axis == blocks[selected, _EXCLUDED_AXIS]:
            continue
        for field in range(4):
            child[selected, field] = child[added, field] = blocks[selected, field]
        # Only the lowest of parallel cuts is made first, which avoids duplicate partitions.
        child[selected, _EXCLUDED_AXIS], child[added, _EXCLUDED_AXIS] = axis, -1
        for cut in range(blocks[selected, 2 * axis] + 1, blocks[selected, 2 * axis + 1]):
            child[selected, 2 * axis + 1] = child[added, 2 * axis] = cut
            low_row, low_column = _locate_block(child, selected, indices)
            high_row, high_column = _locate_block(child, added, indices)
            for low_count in range(1, bin_count):
                bound = other_bound + table[low_row, low_column, low_count - 1]
                bound += table[high_row, high_column, bin_count - low_count - 1]
                if bound <= threshold:
                    continue
                child[selected, _BIN_COUNT] = low_count
                child[added, _BIN_COUNT] = bin_count - low_count
                if _violates_trend(child, selected, means, indices, directions):
                    continue
                if _violates_trend(child, added, means, indices, directions):
                    continue
                for index in range(added + 1):
                    for field in range(6):
                        stack[size, index, field] = child[index, field]
                bounds[size] = bound
                size += 1
    return size


@compile_kernel
def _violates_trend(
    blocks: Ints, index: int, means: Floats, indices: tuple[Ints, Ints], directions: tuple[int, int]
) -> bool:
    """Return whether block `index` is a single bin that is out of order with an adjacent one."""
    if blocks[index, _BIN_COUNT] > 1:
        return False
    mean = means[_locate_block(blocks, index, indices)]
    for axis in range(2):
        along, across = 2 * axis, 2 - 2 * axis
        for other in range(len(blocks) if directions[axis] else 0):
            if (
                blocks[other, _BIN_COUNT] == 1
                and blocks[other, across] < blocks[index, across + 1]
                and blocks[index, across] < blocks[other, across + 1]
            ):
                side = int(blocks[other, along] == blocks[index, along + 1])
                side -= int(blocks[other, along + 1] == blocks[index, along])
                difference = means[_locate_block(blocks, other, indices)] - mean
                if side * directions[axis] * difference < 0:
                    return True
    return False


@compile_kernel
def _locate_block(blocks: Ints, index: int, indices: tuple[Ints, Ints]) -> tuple[int, int]:
    """Return the interval indices of block `index` on the two axes."""
    row = indices[0][blocks[index, 0], blocks[index, 1]]
    return row, indices[1][blocks[index, 2], blocks[index, 3]]
