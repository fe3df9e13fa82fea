"""Local search for the knots, on a quadratic expansion of the loss.

The moments of every pair of candidate knots are tabulated, so the best values for a set of knots
are the solution of a small tridiagonal system, whatever the number of rows.
"""

from typing import NamedTuple

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel
from binwright.formulations.piecewise.loss import Expansion, Loss
from binwright.formulations.piecewise.shapes import SlopeSigns

_MAX_ROUNDS = 10
_SINGLE_LINE_FACTOR = 0.2  # scales the minimum weight for one line over all values
_MIN_GAIN = 1e-11  # of a move or an additional knot


class KnotLimits(NamedTuple):
    weight_below: Floats  # the weight strictly below each candidate
    weight_through: Floats  # the weight at or below it
    total_weight: float
    min_weight: float
    max_knots: int


class KnotChoice(NamedTuple):
    signs: SlopeSigns
    knots: Floats
    values: Floats


def search_knots(
    loss: Loss, current: Expansion, limits: KnotLimits, penalties: dict[SlopeSigns, float]
) -> KnotChoice:
    """Choose a shape and a subset of `current.knots`, re-expanding the loss until they are stable.

    `penalties` holds the allowed shapes, each with the loss that it must save to be chosen.
    """
    candidates = current.knots
    last_index = len(candidates) - 1
    evenly_spaced = np.linspace(0, last_index, limits.max_knots).round().astype(np.int64)
    initial_sets: list[Ints] = [
        np.unique(indices) for indices in (evenly_spaced[:1], evenly_spaced[[0, -1]], evenly_spaced)
    ]
    starts, previous = dict.fromkeys(penalties, initial_sets), None
    for _ in range(_MAX_ROUNDS):
        table = _tabulate_segments(candidates, current.moments)
        best_gain = -np.inf
        for shape, penalty in penalties.items():
            results = [
                _improve_knots(start, candidates, table, limits, shape) for start in starts[shape]
            ]
            gain, indices, values = max(results, key=lambda result: result[0])
            starts[shape] = [indices]
            if gain - penalty > best_gain + _MIN_GAIN:
                best_gain, best = gain - penalty, KnotChoice(shape, candidates[indices], values)
        starts[best.signs].insert(0, initial_sets[0])  # only the leading shape also restarts
        signature = best.signs, best.knots.tolist()
        target = np.interp(candidates, best.knots, best.values)
        is_stable = signature == previous and np.abs(target - current.values).max() < 0.2
        if is_stable or not loss.is_logistic:
            break
        current, previous = loss.step_towards(current, target), signature
    return best


@compile_kernel
def _tabulate_segments(candidates: Floats, moments: Floats) -> Floats:
    """Return the moments of the segment from candidate i to j at [i, j].

    Element [i, i] holds the sums of h and z over the tail up to i, then over the tail after it.
    """
    count = len(candidates)
    table = np.zeros((count, count, 5))
    for start in range(count):
        for row in range(count + 1):
            offset = 2 * (row > start)
            table[start, start, offset] += moments[row, 0]
            table[start, start, offset + 1] += moments[row, 3]
        h = ht = htt = z = zt = 0.0
        for end in range(start + 1, count):
            # The new cell covers t from `ratio` to 1, and the earlier ones shrink by `ratio`.
            length = candidates[end] - candidates[start]
            ratio = (candidates[end - 1] - candidates[start]) / length
            width, cell = (candidates[end] - candidates[end - 1]) / length, moments[end]
            h, z = h + cell[0], z + cell[3]
            ht = ratio * (ht + cell[0]) + width * cell[1]
            zt = ratio * (zt + cell[3]) + width * cell[4]
            htt = ratio * (ratio * (htt + cell[0]) + 2 * width * cell[1]) + width**2 * cell[2]
            for column, value in enumerate((h, ht, htt, z, zt)):
                table[start, end, column] = value
    return table


@compile_kernel
def _improve_knots(
    start: Ints, candidates: Floats, table: Floats, limits: KnotLimits, signs: SlopeSigns
) -> tuple[float, Ints, Floats]:
    """Insert a knot, then remove or replace each one, until no such move raises the gain."""
    work, trial = np.empty((3, limits.max_knots + 1)), np.empty(limits.max_knots + 1, np.int64)
    max_knots, weight_limits = limits.max_knots, limits[:4]
    best, best_gain = start, -np.inf
    if _has_min_weights(start, len(start), *weight_limits):
        best_gain = _fit_values(start, len(start), candidates, table, signs, work)
    has_improved = True
    while has_improved:
        has_improved = False
        for removed in range(-1, max_knots):
            current = best
            if removed >= len(current):
                break
            for added in range(-1, len(candidates)):
                count, pending = 0, added
                for position in range(len(current)):
                    if 0 <= pending < current[position]:
                        trial[count], pending = pending, -1
                        count += 1
                    if position != removed:
                        trial[count] = current[position]
                        count += 1
                if pending >= 0:
                    trial[count] = pending
                    count += 1
                if 0 < count <= max_knots and _has_min_weights(trial, count, *weight_limits):
                    gain = _fit_values(trial, count, candidates, table, signs, work)
                    if gain > best_gain + _MIN_GAIN / 2:
                        best, best_gain, has_improved = trial[:count].copy(), gain, True
    _fit_values(best, len(best), candidates, table, signs, work)
    return best_gain, best, work[0, : len(best)].copy()


@compile_kernel
def _has_min_weights(
    knots: Ints, count: int, below: Floats, through: Floats, total: float, min_weight: float
) -> bool:
    """Return whether each segment has `min_weight`; the outer ones include their tails.

    The rows below the second knot, which determine the first value, must have it too.
    """
    is_allowed = True
    for index in range(1, count):
        low = through[knots[index - 1]] if index > 1 else 0.0
        high = through[knots[index]] if index < count - 1 else total
        is_allowed &= knots[index - 1] < knots[index]
        is_allowed &= min(high - low, below[knots[index]]) >= min_weight
    if count == 2:  # the value at the last knot depends only on the rows above the first
        support = min(below[knots[1]], total - through[knots[0]])
        spans_all = knots[1] - knots[0] == len(below) - 1
        required = min_weight * (_SINGLE_LINE_FACTOR if spans_all else 1.0)
        return bool(knots[0] < knots[1] and support >= required)
    return is_allowed


@compile_kernel
def _fit_values(
    knots: Ints,
    count: int,
    candidates: Floats,
    table: Floats,
    signs: SlopeSigns,
    work: Floats,
) -> float:
    """Return the gain of the first `count` knots, or -inf; write their values to `work[0]`.

    Segments whose slope has the wrong sign are made flat, the worst first. That is feasible and
    nearly always optimal; the final values come from the convex program.
    """
    # A flat tail inside the data would break convexity.
    if signs.curvature and count > 1 and knots[count - 1] - knots[0] < len(candidates) - 1:
        return -np.inf
    flat_segments, turn_index = 0, -1  # a bit mask, by the index of a segment's upper knot
    while True:
        gain = _solve_tridiagonal(knots, count, table, flat_segments, work)
        if turn_index < 0:
            turn_index = 0
            for index in range(count):
                if signs.before * (work[0, index] - work[0, turn_index]) > 0:
                    turn_index = index
        worst_index, worst_rise, previous_slope = 0, 0.0, np.nan
        for index in range(1, count):
            rise = work[0, index] - work[0, index - 1]
            if signs.curvature:
                slope = rise / (candidates[knots[index]] - candidates[knots[index - 1]])
                if signs.curvature * (slope - previous_slope) < 0:
                    return -np.inf  # the constrained optimum would not use one of the knots
                previous_slope = slope
            rise *= signs.before if index <= turn_index else signs.after
            if rise < worst_rise:
                worst_index, worst_rise = index, rise
        if not worst_index:
            return gain - _MIN_GAIN * count
        flat_segments |= 1 << worst_index


@compile_kernel
def _solve_tridiagonal(
    knots: Ints, count: int, table: Floats, flat_segments: int, work: Floats
) -> float:
    """Minimise the expansion, and return its decrease from the zero function."""
    first, last = knots[0], knots[count - 1]
    pivot, right_side, gain = table[first, first, 0], table[first, first, 1], 0.0
    for index in range(1, count):
        low, high = knots[index - 1], knots[index]
        h, ht, htt = table[low, high, 0], table[low, high, 1], table[low, high, 2]
        z, zt = table[low, high, 3], table[low, high, 4]
        # The value at the lower knot is `offset + factor * (the value at the upper knot)`.
        offset, factor = 0.0, 1.0
        if flat_segments >> index & 1:
            pivot, right_side = pivot + h, right_side + z
        else:
            pivot, right_side = max(pivot + h - 2 * ht + htt, 1e-100), right_side + z - zt
            offset, factor = right_side / pivot, (htt - ht) / pivot
            gain += right_side * offset / 2
            pivot, right_side = htt + factor * (ht - htt), zt + factor * right_side
        work[1, index], work[2, index] = offset, factor
    right_side += table[last, last, 3]
    work[0, count - 1] = right_side / max(pivot + table[last, last, 2], 1e-100)
    for index in range(count - 1, 0, -1):
        work[0, index - 1] = work[1, index] + work[2, index] * work[0, index]
    return gain + right_side * work[0, count - 1] / 2
