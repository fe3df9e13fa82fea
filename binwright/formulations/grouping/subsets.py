"""Candidate subsets of levels, from which a search or the MILP selects a partition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from binwright.base.arrays import Bools, Floats, Ints, enumerate_subsets
from binwright.base.errors import ColumnError
from binwright.core.bins import Bins, Grid, split_channels
from binwright.core.problem import Problem
from binwright.core.registry import Proposal
from binwright.core.solving import make_proposal_bins

MAX_EXACT_LEVELS = 15
_MAX_MOVES_PER_GROUP = 8  # which gives a group at most 256 variants
_COARSE_PART_COUNT = 12

type Groups = Sequence[Sequence[int]]


@dataclass(frozen=True)
class CandidateSubsets:
    """Subsets of levels that satisfy the bin constraints, sorted in the direction of the trend.

    Each subset is a union of `parts`, which are disjoint groups of cell indices.
    """

    problem: Problem
    parts: Groups
    membership: Bools  # (subsets, parts)
    bins: Bins

    @classmethod
    def from_all_levels(cls, problem: Problem) -> Self:
        level_count = len(problem.counts.levels)
        if level_count > MAX_EXACT_LEVELS:
            raise ColumnError(
                problem.counts.name,
                f"a model of all groupings expects at most {MAX_EXACT_LEVELS} levels, got "
                f"{level_count}; raise `min_level_rows` to pool more levels",
            )
        parts = [[cell] for cell in range(level_count)]
        membership, cell_counts = (
            enumerate_subsets(level_count)[1:],
            problem.counts.get_cell_statistics(),
        )
        return cls._from_part_counts(problem, parts, membership, cell_counts)

    @classmethod
    def from_neighborhood(cls, problem: Problem, groups: Groups | None) -> Self:
        """Return each of `groups` under every combination of its best single-level moves.

        If `groups` is None, return all unions of quantile groups.
        """
        if groups is None:
            coarse_parts = make_quantile_groups(problem, _COARSE_PART_COUNT)
            return cls._from_membership(problem, coarse_parts, enumerate_subsets(len(coarse_parts)))
        moves = _find_best_moves(problem, groups)
        movable_cells = sorted({cell for cells in moves for cell in cells})
        fixed_parts = [[cell for cell in group if cell not in movable_cells] for group in groups]
        parts = [[cell] for cell in movable_cells] + [part for part in fixed_parts if part]
        first_cells, variants = [part[0] for part in parts], []
        for group, cells in zip(groups, moves, strict=True):
            membership = np.tile(np.isin(first_cells, group), (2 ** len(cells), 1))
            membership[:, np.searchsorted(movable_cells, cells)] = enumerate_subsets(len(cells))
            variants.append(membership)
        return cls._from_membership(problem, parts, np.unique(np.vstack(variants), axis=0))

    @classmethod
    def _from_membership(cls, problem: Problem, parts: Groups, membership: Bools) -> Self:
        is_proper = membership.any(axis=1) & ~membership.all(axis=1)
        membership = np.vstack([membership[is_proper], np.ones(len(parts), bool)])
        part_counts = problem.counts.regroup_cells(parts).get_cell_statistics()
        return cls._from_part_counts(problem, parts, membership, part_counts)

    @classmethod
    def _from_part_counts(
        cls, problem: Problem, parts: Groups, membership: Bools, part_counts: Floats
    ) -> Self:
        """Build from non-empty subsets. The full set must be last, to be exempt from minimums."""
        subset_counts = membership @ part_counts.reshape(len(parts), -1)
        bins = _make_subset_bins(problem, subset_counts.reshape(-1, *part_counts.shape[1:]))
        allowed = problem.allows_bins(bins).nonzero()[0]
        order = allowed[(bins.mean[allowed] * problem.trend.direction).argsort(kind="stable")]
        return cls(problem, parts, membership[order], bins[order])

    def get_groups(self, subset_indices: Ints) -> Groups:
        """Return the cell indices of each selected subset."""
        return [
            [cell for part in np.flatnonzero(is_member).tolist() for cell in self.parts[part]]
            for is_member in self.membership[subset_indices]
        ]

    def allows_pairs(self, left: Ints, right: Ints) -> Bools:
        """Return whether the subsets `left[i]` and `right[i]` may be adjacent bins."""
        problem, means = self.problem, self.bins.mean
        follows_trend = (means[left] != means[right]) | (problem.trend.name == "none")
        return follows_trend & problem.allows_pairs(self.bins[left], self.bins[right])


def make_quantile_groups(problem: Problem, group_count: int) -> Groups:
    """Split the levels, in axis order, into about `group_count` groups of equal weight."""
    counts = problem.counts
    return counts.convert_cuts_to_groups(counts.quantile_cuts(group_count)[:group_count])


def compute_grouping_score(problem: Problem, groups: Groups | None) -> float:
    """Return the evaluator's score for `groups`, or -inf if they are None or infeasible."""
    if groups is None:
        return -np.inf
    bins = make_proposal_bins(problem, Proposal(groups=groups))
    return -np.inf if problem.broken_by(bins) else float(problem.score(bins).sum())


def _make_subset_bins(problem: Problem, subset_counts: Floats) -> Bins:
    """Wrap (subsets, periods or 1, channels) sums as bins; subset i spans the nodes 0 to i + 1."""
    counts, subset_count = problem.counts, len(subset_counts)
    node_counts = np.zeros((subset_count + 1, *subset_counts.shape[1:]))
    node_counts[1:] = subset_counts
    sums = split_channels(node_counts.sum(axis=1))
    count_periods = (lambda: node_counts) if counts.periods else None
    grid = Grid(np.arange(subset_count - 1.0), sums, counts.totals, count_periods, counts.strata)
    return grid.make_bins(np.zeros(subset_count, np.intp), np.arange(1, subset_count + 1))


def _find_best_moves(problem: Problem, groups: Groups) -> list[list[int]]:
    """Return, for each group, the cells whose move into or out of it gives the highest score."""
    cell_counts = problem.counts.get_cell_statistics()
    group_counts = np.array([cell_counts[list(group)].sum(axis=0) for group in groups])
    group_by_cell = np.empty(len(cell_counts), np.intp)
    for index, group in enumerate(groups):
        group_by_cell[list(group)] = index

    def compute_scores(subset_counts: Floats) -> Floats:
        if problem.counts.axis.has_two_classes:  # rounding can make a difference negative
            subset_counts = np.maximum(subset_counts, 0)
        return problem.score(_make_subset_bins(problem, subset_counts))

    scores = compute_scores(group_counts)
    removal_gains = (
        compute_scores(group_counts[group_by_cell] - cell_counts) - scores[group_by_cell]
    )
    insertion_scores = np.array([compute_scores(counts + cell_counts) for counts in group_counts])
    gains = insertion_scores - scores[:, None] + removal_gains
    gains[group_by_cell, np.arange(len(cell_counts))] = -np.inf
    moves: list[set[int]] = [set() for _ in groups]
    order = np.argsort(-gains, axis=None, kind="stable")[: 50 * _MAX_MOVES_PER_GROUP * len(groups)]
    # These constraints need `OrderedPartitionSearch`, which accepts MAX_EXACT_LEVELS parts.
    is_ordered = problem.pair_constraints or problem.triple_constraints
    max_movable = MAX_EXACT_LEVELS - len(groups) if is_ordered else len(cell_counts)
    for target_group, cell in zip(*np.unravel_index(order, gains.shape), strict=True):
        affected_moves = moves[group_by_cell[cell]], moves[target_group]
        has_capacity = all(len(cells | {cell}) <= _MAX_MOVES_PER_GROUP for cells in affected_moves)
        if has_capacity and len({cell}.union(*moves)) <= max_movable:
            for cells in affected_moves:
                cells.add(int(cell))
    return [sorted(cells) for cells in moves]
