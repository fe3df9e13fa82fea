"""Detect a rare, strong segment that the minimum bin share hides.

A segment is an interval of a coarse grid that is too small to be a bin. The share is lowered to
its size only if that more than doubles the IV, and the likelihood gain is significant after a
Bonferroni correction for every segment that could have been chosen.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_tiered_kernel
from binwright.core.bins import Bins
from binwright.core.builtin_constraints import MinShare
from binwright.core.constraints import BinCount
from binwright.core.objectives import InformationValue, compute_relative_entropy
from binwright.core.pool import PooledLevels
from binwright.core.problem import Problem
from binwright.core.search.path_finder import BinPath
from binwright.core.totals import Totals
from binwright.formulations.dp.paths import find_best_paths, select_best_shape

DEFAULT_MIN_SHARE = 0.05
_MAX_P_VALUE = 1e-3  # applies to a Chernoff bound, so the true rate on noise is several times lower
_MIN_IV_RATIO = 2
_TAIL_QUANTILES = (0.995, 0.998, 0.999)
_QUANTILES = np.array([0.001, 0.002, 0.005, *np.arange(1, 100) / 100, *_TAIL_QUANTILES])


@dataclass(frozen=True)
class LoweredMinShare(MinShare):
    """A minimum share that was lowered for a rare segment, with the evidence for it."""

    p_value: float  # an upper bound on the probability of such a segment under independence
    original_share: float


def replace_min_share(problem: Problem, constraint: MinShare) -> Problem:
    constraints = (constraint if isinstance(old, MinShare) else old for old in problem.constraints)
    return replace(problem, constraints=tuple(constraints))


def find_lower_min_share(problem: Problem) -> LoweredMinShare | None:
    """Return a share that reveals most of the IV, if the `MinShare` of `problem` hides it."""
    counts, totals = problem.counts, problem.counts.totals
    min_share = next((constraint.share for constraint in problem.get_constraints(MinShare)), 0.0)
    if not min_share or totals.target_type != "binary":
        return None
    if not counts.value_range[0] < counts.value_range[1]:
        return None
    grid = counts.grid(_make_candidate_cuts(problem))
    start, end, small_count = _list_intervals(grid.weight / totals.count, min_share)
    if not small_count:
        return None
    # A segment with most of the IV beats every feasible split into two bins. This test ends nearly
    # all columns before any search.
    intervals = grid.make_bins(start, end)
    rests = [total[-1] - part for total, part in zip(grid.sums, intervals.sums, strict=True)]
    iv = totals.compute_iv(*intervals.sums) + totals.compute_iv(*rests)
    if iv.argmax() < len(iv) - small_count:
        return None

    segments = intervals[-small_count:]
    gains = (
        _compute_log_likelihood(totals, *segments.sums)
        + _compute_log_likelihood(totals, *(sums[-small_count:] for sums in rests))
        - _compute_log_likelihood(totals, *(sums[-1:] for sums in grid.sums))
    )
    log_choices = _compute_log_choices(problem, segments)
    best = int((gains - log_choices).argmax())
    required_gain = log_choices[best] - math.log(_MAX_P_VALUE)
    if gains[best] < required_gain:
        return None
    reserved_iv = totals.compute_iv(*counts.special_and_missing_counts.sum(axis=1).T).sum()
    p_value = math.exp(log_choices[best] - gains[best])
    lowered = LoweredMinShare(_round_down(float(segments.share[best])), p_value, min_share)
    cuts = counts.snap_cuts(grid.cuts)
    new_path = _solve_on_cuts(replace_min_share(problem, lowered), cuts)[0]
    max_old_iv = (reserved_iv + new_path.score) / _MIN_IV_RATIO - reserved_iv
    # The few cuts of `new_path` give a lower bound on the old IV, which usually decides the test.
    coarse_path, shape_penalty = _solve_on_cuts(problem, new_path.cuts)
    if coarse_path.score - shape_penalty >= max_old_iv:
        return None
    old_path = _solve_on_cuts(problem, cuts)[0]
    old_likelihood, new_likelihood = (
        _compute_log_likelihood(totals, *problem.make_bins(path.cuts).sums).sum()
        for path in (old_path, new_path)
    )
    is_significant = new_likelihood - old_likelihood >= required_gain
    return lowered if old_path.score < max_old_iv and is_significant else None


def _make_candidate_cuts(problem: Problem) -> Floats:
    """Return ascending cuts, some of which may have no rows between them."""
    counts = problem.counts
    if problem.candidates != "auto":
        return problem.candidate_cuts(len(_QUANTILES))
    if (cells := counts.find_cells_between(*counts.value_range, len(_QUANTILES))) is not None:
        return cells[:-1]
    quantiles = counts.find_weighted_quantiles(_QUANTILES * counts.regular_count).tolist()
    # Cut on both sides of a cell that contains several quantiles, or that may be the largest.
    isolated = {cell for cell, next_cell in pairwise(quantiles) if cell == next_cell}
    isolated.update(quantiles[-len(_TAIL_QUANTILES) :])
    return np.array(sorted({*quantiles, *(math.nextafter(cell, -math.inf) for cell in isolated)}))


def _list_intervals(shares: Floats, min_share: float) -> tuple[Ints, Ints, int]:
    """Return the start and end nodes of `_fill_intervals`, and the number of small intervals."""
    start, end = np.empty((2, len(shares) * (len(shares) + 1) // 2), np.intp)
    split_count, count = _fill_intervals(shares, min_share, start, end)
    return start[:count], end[:count], count - split_count


@compile_tiered_kernel
def _fill_intervals(shares: Floats, min_share: float, start: Ints, end: Ints) -> tuple[int, int]:
    """Write the first bin of each feasible split, then each non-empty interval below `min_share`.

    `shares` is cumulative. Returns the number of splits, and of all intervals.
    """
    count = 0
    for node in range(len(shares)):
        if min(shares[node], shares[-1] - shares[node]) >= min_share:
            start[count], end[count] = 0, node
            count += 1
    split_count = count
    for first in range(len(shares)):
        for last in range(first + 1, len(shares)):
            if shares[last] >= shares[first] + min_share * (1 - 1e-9):
                break
            if shares[last] > shares[first]:
                start[count], end[count] = first, last
                count += 1
    return split_count, count


def _compute_log_likelihood(totals: Totals, non_events: Floats, events: Floats) -> Floats:
    """Return the binomial log likelihood of each bin, on its effective observations."""
    non_events, events = non_events / totals.non_event_unit, events / totals.event_unit
    size = non_events + events
    return compute_relative_entropy(non_events, size) + compute_relative_entropy(events, size)


def _compute_log_choices(problem: Problem, segments: Bins) -> Floats:
    """Return the logarithm of each segment's Bonferroni factor for a two-sided test."""
    if problem.counts.kind == "numerical":
        return np.full(len(segments), math.log(2 * len(segments)))
    # The order of levels depends on the target, so k of them are chosen from all k-subsets. The
    # sizes share the error rate in the proportions 1 / (k (k + 1)), which sum to 1.
    cells = problem.counts.levels
    level_count = sum(1 if isinstance(cell, PooledLevels) else len(cell) for cell in cells)
    edges: Ints = np.concatenate([[0], segments.grid.cuts + 1, [len(cells)]]).astype(np.intp)
    sizes = np.arange(1, level_count + 1)
    log_subset_counts = np.log((level_count + 1 - sizes) / sizes).cumsum()
    log_choices = log_subset_counts + np.log(2.0 * sizes * (sizes + 1))
    return log_choices.take(edges[segments.end] - edges[segments.start] - 1)


def _solve_on_cuts(problem: Problem, cuts: Floats) -> tuple[BinPath, float]:
    """Return the regular bins with the highest IV, and the penalty of their shape."""
    constraints = (
        BinCount(1, problem.max_bins),
        problem.trend,
        *(constraint for constraint in problem.bin_constraints if constraint.is_minimum),
    )
    relaxed = Problem(problem.counts, InformationValue(), constraints)
    paths = find_best_paths(relaxed, cuts, relaxed.trend.shapes)
    shape = select_best_shape(relaxed, paths)
    return paths[shape], relaxed.get_shape_penalty(shape)


def _round_down(share: float) -> float:
    """Round down to two significant digits."""
    scale: int = 10 ** (1 - math.floor(math.log10(share)))
    return math.floor(share * scale * (1 + 1e-13)) / scale
