"""Select the ranges to subdivide in the next pass: those that may contain a better cut."""

from dataclasses import dataclass

import numpy as np

from binwright.base.arrays import Bools, Floats, Ints
from binwright.base.errors import ColumnError
from binwright.core.bins import Bins, Grid
from binwright.core.problem import Problem
from binwright.core.registry import resolve_method
from binwright.core.solving import solve_problem
from binwright.fitting.problem_builder import build_problem
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.refinement import make_initial_candidates, make_refined_candidates
from binwright.large.features import NumericalCounter
from binwright.large.grids import compute_range_budget, subdivide_ranges

_CANDIDATES_PER_CUT = 96
_SHIFT_RADIUS = 2  # in ranges, in each direction
_HEAVY_RANGE_FACTOR = 8  # times the weight of a range on an even grid
_MIN_RELATIVE_GAIN = 1e-3
_SENSITIVITY_TOLERANCE = 2.5e-3  # half the relative IV loss allowed for a large fit


@dataclass
class Refiner:
    """Selects the ranges of one feature to subdivide.

    A first refinement runs if the score is sensitive to the cut positions, and another while the
    relative gain exceeds `_MIN_RELATIVE_GAIN`.
    """

    feature: NumericalCounter
    score: float | None = None

    def select_ranges(self) -> Bools:
        is_divisible = self.feature.is_divisible
        if not is_divisible.any():
            return is_divisible
        weight = self.feature.compute_range_weights()
        budget = compute_range_budget(len(self.feature.periods))
        is_selected = weight > _HEAVY_RANGE_FACTOR * weight.sum() / budget
        edges = self._find_candidate_edges()
        is_selected[np.clip([edges, edges + 1], 0, len(is_selected) - 1)] = True
        return is_selected & is_divisible

    def _find_candidate_edges(self) -> Ints:
        """Return the indices of the ranges that end at or near the best cuts or alternatives."""
        options, ranges = self.feature.options, self.feature.ranges
        try:
            problem = build_problem(self.feature.build_counts(options.aggregation), options)
            rng = np.random.default_rng(options.seed)
            _, proposal = solve_problem(problem, resolve_method(options.method), rng, warn=False)
        except ColumnError:  # the final fit reports it, unless finer ranges resolve it
            return np.empty(0, np.intp)
        # `cut_step` merges ranges, and the cells of the problem end where some ranges do.
        range_maxima = problem.counts.cells()[0]
        cuts, previous_score = problem.counts.snap_cuts(proposal.cuts), self.score
        self.score = float(problem.score(problem.make_bins(cuts)).sum())
        if previous_score is not None:
            gain = abs(self.score - previous_score)
            if gain <= _MIN_RELATIVE_GAIN * abs(previous_score):
                return np.empty(0, np.intp)
        cut_indices = range_maxima.searchsorted(cuts)
        # Below `max_bins`, finer cuts may also make an additional bin feasible.
        if len(cuts) + 1 == problem.max_bins:
            sensitivity = _compute_cut_sensitivity(problem, range_maxima, cut_indices)
            if sensitivity <= _SENSITIVITY_TOLERANCE * abs(self.score):
                return np.empty(0, np.intp)
        cut_range = FeasibleCutRange(problem)
        solver_candidates = np.append(
            make_initial_candidates(cut_range), make_refined_candidates(cut_range, cuts)
        )
        alternatives = _find_alternative_cuts(problem, range_maxima, cut_indices)
        # `alternatives` ignores the trend and joint moves of two cuts, so add nearby ranges.
        nearby = np.add.outer(
            cut_indices, np.arange(-_CANDIDATES_PER_CUT, _CANDIDATES_PER_CUT + 1)
        ).ravel()
        cell_indices = [nearby, range_maxima.searchsorted(solver_candidates), *alternatives]
        return ranges.high.searchsorted(
            range_maxima.take(np.concatenate(cell_indices), mode="clip")
        )


def build_refined_grid(feature: NumericalCounter, is_selected: Bools) -> Floats:
    """Return cuts that isolate the selected ranges and split each in proportion to its weight."""
    ranges = feature.ranges[is_selected]
    weight = feature.compute_range_weights()[is_selected]
    budget = compute_range_budget(len(feature.periods))
    part_counts = 2 + (weight * (budget / weight.sum())).astype(np.int64)
    boundaries = np.nextafter(ranges.low, -np.inf), ranges.high
    return np.unique(np.concatenate([*boundaries, subdivide_ranges(ranges, part_counts)]))


def _compute_cut_sensitivity(problem: Problem, range_maxima: Floats, cut_indices: Ints) -> float:
    """Sum, over the cuts, the score's variation as the cut moves by up to `_SHIFT_RADIUS`."""
    grid = problem.counts.grid(range_maxima[:-1])
    nodes, total = [0, *(cut_indices + 1), grid.last_node], 0.0
    for previous_node, node, next_node in zip(nodes, nodes[1:], nodes[2:], strict=False):
        candidate_nodes = np.arange(
            max(node - _SHIFT_RADIUS, previous_node + 1), min(node + _SHIFT_RADIUS + 1, next_node)
        )
        left, right = _make_adjacent_bins(grid, previous_node, candidate_nodes, next_node)
        total += float(np.ptp(problem.score(left) + problem.score(right)))
    return total


def _make_adjacent_bins(
    grid: Grid, previous_node: int, candidate_nodes: Ints, next_node: int
) -> tuple[Bins, Bins]:
    starts = np.full_like(candidate_nodes, previous_node)
    ends = np.full_like(candidate_nodes, next_node)
    return grid.make_bins(starts, candidate_nodes), grid.make_bins(candidate_nodes, ends)


def _find_alternative_cuts(problem: Problem, range_maxima: Floats, cut_indices: Ints) -> list[Ints]:
    """For each cut, return the highest-scoring feasible positions between its neighbours."""
    grid = problem.counts.grid(range_maxima[:-1])
    nodes, alternatives = [0, *(cut_indices + 1), grid.last_node], []
    for previous_node, next_node in zip(nodes, nodes[2:], strict=False):
        candidate_nodes = np.arange(previous_node + 1, next_node)
        left, right = _make_adjacent_bins(grid, previous_node, candidate_nodes, next_node)
        allowed = problem.allows_bins(left) & problem.allows_bins(right)
        scores = problem.score(left[allowed]) + problem.score(right[allowed])
        alternatives.append(
            candidate_nodes[allowed][np.argsort(-scores, kind="stable")[:_CANDIDATES_PER_CUT]] - 1
        )
    return alternatives
