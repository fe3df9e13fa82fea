"""An upper bound over all cuts for peaks and valleys. papers/formulations.md has the proof.

A convex score is at most the maximum of its secants on a grid of odds, and the secants of the bins
are in the order of their odds. The bound is the best sequence of cuts and secants in that order.
Its score is linear in each cut, so only the hull vertices of each short range of cuts are needed.
"""

import math

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel, compile_subroutine, to_unsigned
from binwright.core.axis import get_prefix_weight
from binwright.core.bins import BinStatistics
from binwright.core.problem import Problem
from binwright.core.search.path_finder import BinPath
from binwright.core.trend import PHASES
from binwright.formulations.dp.hull import find_lower_hull_vertices
from binwright.formulations.dp.paths import compute_max_bin_count

_MAX_RANGES = 20_000
# The secants across the log odds of the known solution. A coarse grid is tried first for the
# shapes that the solution does not have.
_FINE_SECANT_COUNT = 24
_COARSE_SECANT_COUNT = 8
_TAIL_OFFSETS = np.cumsum(1.5 ** np.arange(64))  # of the grid beyond the solution, in steps


def compute_turn_bound(problem: Problem, path: BinPath, shapes: list[str]) -> float | None:
    """Return a bound for the peaks and valleys in `shapes`, or None if none is proved.

    `path` is the best known solution, whose shape is first in `shapes`.
    """
    counts = problem.counts
    if not (problem.objective.convex and counts.axis.has_two_classes) or problem.triple_constraints:
        return None
    non_events, events = counts.class_ecdfs
    if not (len(non_events.values) and len(events.values)) or counts.cell_minima is not None:
        return None
    # Fixed cuts exempt some bins from the minimum size.
    min_count = 0.0 if len(problem.fixed_cuts) else problem.min_bin_size.count
    x, y = _merge_classes(*non_events, *events)
    # Shorter ranges relax the minimum size less; on many nodes they cost more and matter less.
    ranges_per_bin = min(max(5_000 / math.sqrt(len(x)), 16), 128)
    width = min(max(min_count / ranges_per_bin, counts.regular_count / 4096), min_count / 2)
    starts = _find_range_starts(x, y, width)
    if len(starts) > _MAX_RANGES:
        return None
    first_weights, last_weights = (x[nodes] + y[nodes] for nodes in (starts[:-1], starts[1:] - 1))
    # A bin that ends in range r can start in the first `predecessor_counts[r]` ranges.
    predecessor_counts = np.minimum(
        first_weights.searchsorted(last_weights - min_count * (1 - 1e-12), "right"),
        np.arange(len(first_weights)),
    )
    hulls = _find_range_hulls(x, y, starts), _find_range_hulls(y, x, starts)
    log_odds, max_bins = problem.make_bins(path.cuts).woe.tolist(), compute_max_bin_count(problem)

    limits = _compute_log_odds_limits(problem)
    fine_secants = _compute_secants(problem, log_odds, limits, _FINE_SECANT_COUNT)

    def compute_bound(shape: str, secants: tuple[Floats, Floats]) -> float:
        x_slopes, y_slopes = secants
        direction = PHASES[shape][0]
        slopes = x_slopes[::direction].copy(), y_slopes[::direction].copy()
        first_hull, second_hull = hulls[::direction]
        scores = _compute_path_scores(
            x, y, *slopes, *first_hull, *second_hull, predecessor_counts, max_bins
        )
        return max(score - problem.bin_penalty * k for k, score in enumerate(scores.tolist(), 1))

    bound = max(path.score, compute_bound(shapes[0], fine_secants))
    for shape in shapes[1:]:
        coarse_secants = _compute_secants(problem, log_odds, limits, _COARSE_SECANT_COUNT)
        if compute_bound(shape, coarse_secants) > bound:
            bound = max(bound, compute_bound(shape, fine_secants))
    return bound


def _compute_log_odds_limits(problem: Problem) -> tuple[float, float]:
    """Return a lower and an upper limit on the WoE of a bin that has both classes."""
    totals, limits = problem.counts.totals.class_totals, []
    for total, (_, cumulative) in zip(
        (totals.non_events, totals.events), problem.counts.class_ecdfs, strict=True
    ):
        min_weight = float((cumulative[1:] - cumulative[:-1]).min()) if len(cumulative) else 1.0
        limits.append(math.log(total / max(min_weight, 1e-17 * total)))
    return -limits[1], limits[0]


def _compute_secants(
    problem: Problem, woe: list[float], limits: tuple[float, float], count: int
) -> tuple[Floats, Floats]:
    """Return the slopes, in non-events and in events, of the score's secants by ascending odds.

    The grid is even across `woe`. Beyond it the steps grow, up to the `limits`.
    """
    totals = problem.counts.totals
    class_totals = np.array([totals.class_totals.non_events, totals.class_totals.events])
    step = max(max(woe) - min(woe), 0.01) / count
    inner, tail = min(woe) + step * np.arange(count + 1.0), step * _TAIL_OFFSETS
    grid = np.concatenate([inner[0] - tail[::-1], inner, inner[-1] + tail])
    low, high = limits[0] - step, limits[1] + step
    grid = np.concatenate(
        [[-np.inf, low], grid[(grid > low + step / 2) & (grid < high - step / 2)], [high, np.inf]]
    )
    x, y = class_totals[:, None] / (1 + np.exp([grid, -grid]))
    scores = np.asarray(problem.objective.score(BinStatistics((x, y), totals)), np.float64)
    determinants = x[:-1] * y[1:] - x[1:] * y[:-1]
    for _ in range(2):
        x_slopes = (scores[:-1] * y[1:] - scores[1:] * y[:-1]) / determinants
        y_slopes = (x[:-1] * scores[1:] - x[1:] * scores[:-1]) / determinants
        # The smoothed score of a pure bin may lie below the adjacent secant; raise it to that.
        scores[0] = max(scores[0], x_slopes[1] * x[0])
        scores[-1] = max(scores[-1], y_slopes[-2] * y[-1])
    return x_slopes, y_slopes


@compile_kernel
def _merge_classes(
    x_values: Floats, x_cumulative: Floats, y_values: Floats, y_cumulative: Floats
) -> tuple[Floats, Floats]:
    """Return the cumulative weight of each class at every node of the column."""
    x, y = np.empty(len(x_values) + len(y_values) + 1), np.empty(len(x_values) + len(y_values) + 1)
    x[0] = y[0] = 0.0
    x_rank = y_rank = node = 0
    previous = np.nan
    for _ in range(len(x) - 1):
        if y_rank == len(y_values) or (
            x_rank < len(x_values)
            and x_values[to_unsigned(x_rank)] <= y_values[to_unsigned(y_rank)]
        ):
            value, x_rank = x_values[to_unsigned(x_rank)], x_rank + 1
        else:
            value, y_rank = y_values[to_unsigned(y_rank)], y_rank + 1
        node, previous = node + (value != previous), value
        x[to_unsigned(node)] = get_prefix_weight(x_cumulative, x_rank)
        y[to_unsigned(node)] = get_prefix_weight(y_cumulative, y_rank)
    return x[: node + 1], y[: node + 1]


@compile_kernel
def _find_range_starts(x: Floats, y: Floats, width: float) -> Ints:
    """Divide the nodes into ranges of at most `width` in weight; each end is a range by itself."""
    starts, count, limit = np.empty(len(x) + 1, np.int64), 0, -1.0
    for node in range(len(x)):
        if node == 1 or node == len(x) - 1 or x[node] + y[node] > limit:
            starts[count], count, limit = node, count + 1, x[node] + y[node] + width
    starts[count] = len(x)
    return starts[: count + 1]


@compile_kernel
def _find_range_hulls(x: Floats, y: Floats, starts: Ints) -> tuple[Ints, Ints]:
    """Return the nodes that can maximise s * x - y, s > 0, in each range, and their offsets."""
    nodes, offsets = np.empty(len(x) + 1, np.int64), np.zeros(len(starts), np.int64)
    corner_x, corner_y = np.empty(len(x) + 1), np.empty(len(x) + 1)
    for index in range(len(starts) - 1):
        first, last, offset = starts[index], starts[index + 1] - 1, offsets[index]
        # A vertex follows a step in x, and precedes a step in y.
        stop, follows_step = offset, True
        for node in range(first, last):
            current, following = to_unsigned(node), to_unsigned(node + 1)
            nodes[to_unsigned(stop)] = node
            stop += follows_step & (y[following] > y[current])
            follows_step = x[following] > x[current]
        nodes[stop] = last
        count = stop + follows_step - offset
        if count > 2:
            for rank in range(count):
                corner_x[rank], corner_y[rank] = x[nodes[offset + rank]], y[nodes[offset + rank]]
            vertices = find_lower_hull_vertices(corner_x[:count], corner_y[:count])
            count = len(vertices)
            for rank in range(count):
                nodes[offset + rank] = nodes[offset + vertices[rank]]
        offsets[index + 1] = offset + count
    return nodes, offsets


@compile_kernel
def _compute_path_scores(
    x: Floats,
    y: Floats,
    x_slopes: Floats,
    y_slopes: Floats,
    first_nodes: Ints,
    first_offsets: Ints,
    second_nodes: Ints,
    second_offsets: Ints,
    predecessor_counts: Ints,
    max_bins: int,
) -> Floats:
    """Return the best score of 1 to `max_bins` bins whose secant indices rise and then fall.

    `table[phase, r, j]` is the best score before a last cut in the first r ranges, minus the
    value at that cut of the secant j, which scores the next bin.
    """
    range_count, size = len(predecessor_counts), len(x_slopes)
    # A cut after the ranges in which the last bin can start leads to no solution.
    last_range = predecessor_counts[-1]
    table, scores = np.zeros((2, last_range + 1, size)), np.full(max_bins, -np.inf)
    table[:, 0] = -np.inf
    first_range = 1  # the rows before it are -inf, because they cannot hold k bins
    for k in range(max_bins):
        for j in range(size):
            value = table[1, last_range, j] + x_slopes[j] * x[-1] + y_slopes[j] * y[-1]
            scores[k] = max(scores[k], value)
        if k == max_bins - 1 or first_range > last_range:
            break
        start_range = first_range
        while start_range < range_count and predecessor_counts[start_range] < first_range:
            start_range += 1
        for phase in range(2):
            nodes, offsets = (
                (second_nodes, second_offsets) if phase else (first_nodes, first_offsets)
            )
            rows = table[phase]
            # In descending order, each row is replaced after the last range that reads it.
            for r in range(last_range - 1, start_range - 1, -1):
                source, target = to_unsigned(predecessor_counts[r]), to_unsigned(r + 1)
                for j in range(size):
                    rows[target, j] = -np.inf
                for rank in range(offsets[r], offsets[r + 1]):
                    node_x, node_y, best = x[nodes[rank]], y[nodes[rank]], -np.inf
                    for step in range(size):
                        index = to_unsigned(size - 1 - step if phase else step)
                        value = x_slopes[index] * node_x + y_slopes[index] * node_y
                        # Unlike `max`, these compile to one instruction without a test for NaN.
                        score = rows[source, index] + value
                        best = score if score > best else best
                        score, old = best - value, rows[target, index]
                        rows[target, index] = score if score > old else old
        table[:, first_range : start_range + 1] = -np.inf
        first_range = start_range + 1
        _accumulate_maxima(table[0], table[1], first_range)
    return scores


@compile_subroutine
def _accumulate_maxima(first_phase: Floats, second_phase: Floats, first_row: int) -> None:
    """Take the running maximum over the rows. The second phase may be empty."""
    for r in range(first_row, len(first_phase)):
        row, previous = to_unsigned(r), to_unsigned(r - 1)
        for j in range(first_phase.shape[1]):
            old, new = first_phase[previous, j], first_phase[row, j]
            first_phase[row, j] = best = new if new > old else old
            old, new = second_phase[previous, j], second_phase[row, j]
            best = best if best > old else old
            second_phase[row, j] = new if new > best else best
