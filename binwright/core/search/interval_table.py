"""Precomputed scores and feasibility of every interval of a grid, for local search."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from binwright.base.arrays import Bools, Floats, Ints, compile_kernel, compile_subroutine
from binwright.core.bins import Bins, Grid
from binwright.core.problem import Problem
from binwright.core.search.interval_graph import get_node_pairs
from binwright.core.shared_results import shareable
from binwright.core.trend import classify_shape, flag_trend_violations, get_phase_signs

# The node indices of a binning, including both ends. In a 2-D array, each row is one binning.
type Edges = Ints


@dataclass
class IntervalTable:
    """Square matrices of bin statistics, indexed by [start node, end node]."""

    problem: Problem
    grid: Grid
    score: Floats
    mean: Floats
    allowed: Bools
    costs: tuple[Floats, ...]  # one matrix for each sum constraint

    @classmethod
    @shareable
    def from_cuts(cls, problem: Problem, cuts: Floats) -> Self:
        """Evaluate every interval between `cuts`, which must not produce an empty bin."""
        grid = problem.counts.grid(cuts)
        bins = grid.make_bins(*get_node_pairs(grid.last_node + 1))

        def build_matrix(values: NDArray[Any]) -> NDArray[Any]:
            table = np.zeros((grid.last_node + 1, grid.last_node + 1), values.dtype)
            table[bins.start, bins.end] = values
            return table

        costs = tuple(build_matrix(constraint.cost(bins)) for constraint in problem.sum_constraints)
        tables = problem.score(bins), bins.mean, problem.allows_bins(bins)
        score, mean, allowed = map(build_matrix, tables)
        return cls(problem, grid, score, mean, allowed, costs)

    @property
    def all_edges(self) -> Edges:
        return np.arange(self.grid.last_node + 1)

    @cached_property
    def is_within_allowed(self) -> Bools:
        """Whether each bin is contained in an allowed bin, which merging could produce."""
        by_start = np.logical_or.accumulate(self.allowed, axis=0)
        return np.logical_or.accumulate(by_start[:, ::-1], axis=1)[:, ::-1].copy()

    @cached_property
    def _bin_violations(self) -> Floats:
        """Weights a forbidden bin by its share of the rows, to guide a search to feasibility."""
        cumulative_share = self.grid.weight / self.problem.counts.regular_count
        return ~self.allowed * (1 + cumulative_share - cumulative_share[:, None])

    def get_cuts(self, edges: Edges) -> Floats:
        return self.grid.cuts[edges[1:-1] - 1]

    def find_edges(self, cuts: Floats) -> Edges:
        return np.concatenate([[0], self.grid.cuts.searchsorted(cuts) + 1, [self.grid.last_node]])

    def get_adjacent_bins(self, edges: Edges) -> tuple[Bins, Bins]:
        """Return the bins to the left and to the right of each cut."""
        previous_nodes, cut_nodes, next_nodes = (
            edges[..., part].ravel() for part in np.s_[:-2, 1:-1, 2:]
        )
        left = self.grid.make_bins(previous_nodes, cut_nodes)
        return left, self.grid.make_bins(cut_nodes, next_nodes)

    def compute_total_score(self, edges: Edges) -> Floats:
        return self.score[edges[..., :-1], edges[..., 1:]].sum(axis=-1)

    def compute_penalized_score(self, edges: Edges) -> float:
        means = self.mean[edges[:-1], edges[1:]].tolist()
        return float(self.compute_total_score(edges)) - self.problem.get_shape_penalty(
            classify_shape(means)
        )

    def compute_merge_loss(self, edges: Edges) -> Floats:
        """Return the decrease of the objective if each cut is removed."""
        return compute_merge_loss(self.score, edges)

    def find_forbidden_cuts(self, edges: Edges) -> Bools:
        """Flag the cuts whose adjacent bins violate a pair or triple constraint."""
        is_forbidden = np.zeros(edges[..., 1:-1].shape, bool)
        if self.problem.pair_constraints and is_forbidden.size:
            allowed = self.problem.allows_pairs(*self.get_adjacent_bins(edges))
            is_forbidden |= ~allowed.reshape(is_forbidden.shape)
        if self.problem.triple_constraints and is_forbidden.size and edges.shape[-1] > 3:
            nodes = [edges[..., part].ravel() for part in np.s_[:-3, 1:-2, 2:-1, 3:]]
            allowed = self.problem.allows_triples(*starmap(self.grid.make_bins, pairwise(nodes)))
            is_forbidden_triple = ~allowed.reshape(is_forbidden[..., 1:].shape)
            is_forbidden[..., :-1] |= is_forbidden_triple
            is_forbidden[..., 1:] |= is_forbidden_triple
        return is_forbidden

    def count_violations(self, edges: Edges, shape: str) -> Floats:
        """Return 0 for each feasible row of `edges`, and otherwise at least 1 per violation."""
        problem, is_forbidden = self.problem, self.find_forbidden_cuts(edges)
        violations = _count_local_violations(
            self._bin_violations, self.mean, edges, get_phase_signs(shape), is_forbidden
        )
        for constraint, cost in zip(problem.sum_constraints, self.costs, strict=True):
            excess = np.maximum(cost[edges[:, :-1], edges[:, 1:]].sum(axis=1) - constraint.limit, 0)
            violations += (excess > 1e-12) * (1 + excess / (abs(constraint.limit) or 1))
        bin_count = edges.shape[1] - 1
        return violations + max(problem.min_bins - bin_count, bin_count - problem.max_bins, 0)


@compile_subroutine
def gather_bin_values(matrix: Floats, edges: Edges) -> Floats:
    values = np.empty(len(edges) - 1)
    for index in range(len(values)):
        values[index] = matrix[edges[index], edges[index + 1]]
    return values


@compile_kernel
def _count_local_violations(
    bin_violations: Floats, mean: Floats, edges: Edges, signs: tuple[int, int], is_forbidden: Bools
) -> Floats:
    """Sum the violations of the bins, and count the cuts that are forbidden or break the trend."""
    violations, weights = np.zeros(len(edges)), np.ones(is_forbidden.shape[1])
    for row in range(len(edges)):
        flag_trend_violations(
            gather_bin_values(mean, edges[row]), signs, weights, is_forbidden[row]
        )
        for index in range(edges.shape[1] - 1):
            violations[row] += bin_violations[edges[row, index], edges[row, index + 1]]
        cut_count = 0
        for is_violation in is_forbidden[row]:
            cut_count += is_violation
        violations[row] += cut_count
    return violations


@compile_kernel
def compute_merge_loss(score: Floats, edges: Edges) -> Floats:
    losses = np.empty(max(len(edges) - 2, 0))
    for index in range(len(losses)):
        start, node, end = edges[index], edges[index + 1], edges[index + 2]
        losses[index] = score[start, node] + score[node, end] - score[start, end]
    return losses
