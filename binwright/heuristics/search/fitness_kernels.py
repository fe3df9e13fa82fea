"""The fitness function of `sab` and `ga`, compiled. A result is NaN after a cache miss."""

from typing import NamedTuple

import numpy as np

from binwright.base.arrays import (
    Floats,
    Ints,
    compile_nonallocating_kernel,
    compile_subroutine,
)
from binwright.core.problem import SCORE_TOLERANCE, is_better_solution
from binwright.core.trend import PHASES
from binwright.heuristics.search.metrics_cache import (
    COUNT,
    FIRST_COST,
    MEAN,
    SCORE,
    VIOLATION,
    CacheArrays,
    find_run_row,
    get_interval_row,
)
from binwright.heuristics.search.states import Labels, copy_labels, count_bins

WORKSPACE_ROWS = 6

_VIOLATION_PENALTY = 2.5  # gain units per violation
_MIN_VIOLATION = 0.3
_ASCENDING, _DESCENDING, _PEAK, _VALLEY, _NO_SHAPE = map(
    list(PHASES).index, ("ascending", "descending", "peak", "valley", "none")
)

compile_subroutine(is_better_solution)


class FitnessModel(NamedTuple):
    """The parts of a problem that apply to a whole binning."""

    min_bins: int
    max_bins: int
    min_bin_size: float
    mean_direction: int  # categorical bins are in order of mean times this; 0 if numerical
    has_pair_constraints: bool
    has_triple_constraints: bool
    cost_limits: Floats  # of each sum constraint
    shape_violations: Floats  # 0 or 1, for each shape in `PHASES`
    shape_penalties: Floats  # for each shape in `PHASES`
    turn_penalty_factor: float
    single_bin_score: float
    workspace: Ints  # of shape (WORKSPACE_ROWS, prebins)


class Incumbent(NamedTuple):
    """The best feasible state so far, which kernels update in place."""

    labels: Labels
    score: Floats  # one element: the score less the turn penalty, or -inf
    gain_unit: Floats  # one element


@compile_subroutine
def compute_gain_unit(model: FitnessModel, score: float) -> float:
    """Return a tenth of the gain over a single bin, which makes temperatures scale-free."""
    return max(abs(score - model.single_bin_score), 1e-9) / 10


@compile_nonallocating_kernel
def fill_fitness(
    model: FitnessModel, cache: CacheArrays, incumbent: Incumbent, states: Labels, fitness: Floats
) -> bool:
    """Replace each NaN in `fitness`, except after a cache miss; return whether none remains."""
    is_complete = True
    for index in range(len(states)):
        if np.isnan(fitness[index]):
            fitness[index] = evaluate_state(model, cache, incumbent, states[index])
            is_complete &= not np.isnan(fitness[index])
    return is_complete


@compile_nonallocating_kernel
def evaluate_state(
    model: FitnessModel, cache: CacheArrays, incumbent: Incumbent, labels: Labels
) -> float:
    """Return the score less the discounted turn penalty and a penalty per violation.

    Infeasible states have a finite fitness, so that a search can pass through them. A feasible
    state replaces `incumbent` if it is better.
    """
    score, turn_penalty, violations = _measure_state(model, cache, labels)
    penalized_score, best_score = score - turn_penalty, float(incumbent.score[0])
    if violations != 0:
        upper_bound = min(penalized_score, best_score) if best_score > -np.inf else penalized_score
        return upper_bound - _VIOLATION_PENALTY * violations * float(incumbent.gain_unit[0])
    if is_better_solution(
        penalized_score, count_bins(labels), best_score, count_bins(incumbent.labels)
    ):
        copy_labels(labels, incumbent.labels)
        incumbent.score[0] = max(penalized_score, best_score)
        incumbent.gain_unit[0] = compute_gain_unit(model, score)
    return score - model.turn_penalty_factor * turn_penalty


@compile_subroutine
def _measure_state(
    model: FitnessModel, cache: CacheArrays, labels: Labels
) -> tuple[float, float, float]:
    """Return the score, the turn penalty and the total violation of a state."""
    metrics, bin_count = cache.metrics, count_bins(labels)
    workspace = model.workspace
    starts, ends, sizes = workspace[0], workspace[1], workspace[2]
    keys, rows, order = workspace[3], workspace[4], workspace[5][:bin_count]
    for label in range(bin_count):
        sizes[label] = keys[label] = 0
    for prebin in range(len(labels)):
        label = labels[prebin]
        if not sizes[label]:
            starts[label] = prebin
        ends[label] = prebin + 1
        sizes[label] += 1
        keys[label] += cache.prebin_keys[prebin]

    score, violations = 0.0, float(max(model.min_bins - bin_count, bin_count - model.max_bins, 0))
    for label in range(bin_count):
        order[label] = label
        if ends[label] - starts[label] == sizes[label]:
            rows[label] = get_interval_row(starts[label], ends[label], len(labels))
        else:
            rows[label] = find_run_row(cache, labels, order[label : label + 1], keys)
        score += metrics[rows[label], SCORE]
        violation, count = metrics[rows[label], VIOLATION], metrics[rows[label], COUNT]
        if violation == 1 and count < model.min_bin_size:
            # Grade an undersized bin by its deficit, to guide the search.
            violation = _MIN_VIOLATION + (1 - count / model.min_bin_size)
        violations += violation
    if np.isnan(violations):
        return 0.0, 0.0, violations

    for index in range(len(model.cost_limits)):
        cost = 0.0
        for label in order:
            cost += metrics[rows[label], FIRST_COST + index]
        violations += cost > model.cost_limits[index] + SCORE_TOLERANCE
    if bin_count == 1:
        return score, 0.0, violations

    _sort_bins(order, starts, rows, metrics, model.mean_direction)
    for length, is_constrained in (
        (2, model.has_pair_constraints),
        (3, model.has_triple_constraints),
    ):
        for start in range(bin_count - length + 1 if is_constrained else 0):
            row = find_run_row(cache, labels, order[start : start + length], keys)
            violations += metrics[row, VIOLATION]
    shape = _find_shape_index(order, rows, metrics)
    return score, model.shape_penalties[shape], violations + model.shape_violations[shape]


@compile_subroutine
def _sort_bins(order: Ints, starts: Ints, rows: Ints, metrics: Floats, mean_direction: int) -> None:
    """Insertion-sort the labels in `order` by mean times `mean_direction`, then by first prebin."""
    for unsorted_index in range(1, len(order)):
        for index in range(unsorted_index, 0, -1):
            left, right = order[index - 1], order[index]
            step = mean_direction * (metrics[rows[right], MEAN] - metrics[rows[left], MEAN])
            if step > 0 or (step == 0 and starts[left] < starts[right]):
                break
            order[index - 1], order[index] = right, left


@compile_subroutine
def _find_shape_index(order: Ints, rows: Ints, metrics: Floats) -> int:
    """Return the index in `PHASES` of the shape of two or more bins."""
    turn_count, previous_step = 0, 0.0
    for index in range(1, len(order)):
        step = metrics[rows[order[index]], MEAN] - metrics[rows[order[index - 1]], MEAN]
        turn_count += index > 1 and (step > 0) != (previous_step > 0)
        if step == 0 or turn_count > 1:
            return _NO_SHAPE
        previous_step = step
    if turn_count:
        return _VALLEY if previous_step > 0 else _PEAK
    return _ASCENDING if previous_step > 0 else _DESCENDING
