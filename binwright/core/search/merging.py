"""Greedy merging of adjacent bins, in order of a distance criterion."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from binwright.base.arrays import (
    Bools,
    Floats,
    allow_callbacks,
    compile_kernel,
    compile_subroutine,
)
from binwright.core.search.interval_table import (
    Edges,
    IntervalTable,
    compute_merge_loss,
    gather_bin_values,
)
from binwright.core.trend import flag_trend_violations, get_phase_signs


@dataclass(frozen=True)
class MergeCriterion:
    """A distance between the two bins at each cut, and the minimum that keeps the cut."""

    distance: Callable[[IntervalTable, Edges], Floats] = IntervalTable.compute_merge_loss
    min_distance: float = -np.inf

    def requires_merge(self, table: IntervalTable, edges: Edges) -> bool:
        return bool(
            self.min_distance > -np.inf and (self.distance(table, edges) < self.min_distance).any()
        )


MIN_LOSS_CRITERION = MergeCriterion()


class _MergeRules(NamedTuple):
    """The table and the limits of one `merge_adjacent_bins` call, in a form that kernels accept."""

    score: Floats
    mean: Floats
    allowed: Bools
    is_within_allowed: Bools
    is_fixed: Bools  # for each node
    enforces_constraints: bool
    phase_signs: tuple[int, int]
    min_bins: int
    max_bins: int
    min_distance: float


def merge_adjacent_bins(
    table: IntervalTable, edges: Edges, criterion: MergeCriterion, shape: str | None = None
) -> Edges:
    """Merge the closest adjacent bins while `criterion` requires it and `min_bins` allows it.

    If `shape` is given, first merge the bins that violate a constraint, and finally merge until
    `max_bins` is satisfied.
    """
    problem = table.problem
    is_fixed = np.zeros(table.grid.last_node + 1, bool)
    if len(problem.fixed_cuts):
        is_fixed[1:-1] = np.isin(table.grid.cuts, problem.fixed_cuts)
    rules = _MergeRules(
        table.score,
        table.mean,
        table.allowed,
        table.is_within_allowed,
        is_fixed,
        enforces_constraints=bool(shape),
        phase_signs=get_phase_signs(shape or "none"),
        min_bins=int(problem.min_bins),
        max_bins=int(problem.max_bins),
        min_distance=float(criterion.min_distance),
    )
    is_min_loss = criterion.distance is IntervalTable.compute_merge_loss
    has_neighbor_constraints = shape and (problem.pair_constraints or problem.triple_constraints)
    return _remove_cuts(
        rules,
        edges,
        None if is_min_loss else partial(criterion.distance, table),
        table.find_forbidden_cuts if has_neighbor_constraints else None,
    )


@allow_callbacks
@compile_kernel
def _remove_cuts(
    rules: _MergeRules,
    edges: Edges,
    compute_distances: Callable[[Edges], Floats] | None,
    find_forbidden_cuts: Callable[[Edges], Bools] | None,
) -> Edges:
    while len(edges) > 2:
        if compute_distances is None:
            distances = compute_merge_loss(rules.score, edges)
        else:
            distances = compute_distances(edges)
        if find_forbidden_cuts is None:
            is_violation = np.zeros(len(distances), np.bool_)
        else:
            is_violation = find_forbidden_cuts(edges)
        merged_edges = _remove_closest_cut(rules, edges, distances, is_violation)
        if len(merged_edges) == len(edges):
            break
        edges = merged_edges
    return edges


@compile_kernel
def _remove_closest_cut(
    rules: _MergeRules, edges: Edges, distances: Floats, is_violation: Bools
) -> Edges:
    """Remove a violating cut, else one below `min_distance`, else any cut beyond `max_bins`.

    A merge whose result is contained in an allowed bin is preferred, and then the least distance.
    """
    bin_count, is_removable = len(edges) - 1, np.zeros(len(distances), np.bool_)
    if rules.enforces_constraints:
        means = gather_bin_values(rules.mean, edges)
        flag_trend_violations(means, rules.phase_signs, distances, is_violation)
        _flag_cuts_to_remove(rules, edges, is_violation, is_removable)
    min_distance = rules.min_distance if bin_count > rules.min_bins else -np.inf
    best_cut, best_rank = -1, 5 if rules.enforces_constraints and bin_count > rules.max_bins else 3
    for cut in range(len(distances)):
        if rules.is_within_allowed[edges[cut], edges[cut + 2]]:
            rank = 0 if is_removable[cut] else 2 if distances[cut] < min_distance else 3
        else:
            rank = 1 if is_removable[cut] else 4
        is_closer = best_cut >= 0 and rank == best_rank and distances[cut] < distances[best_cut]
        if rank < best_rank or is_closer:
            best_cut, best_rank = cut, rank
    merged_edges = np.empty(len(edges) - (best_cut >= 0), np.intp)
    for index in range(len(merged_edges)):
        merged_edges[index] = edges[index + (0 <= best_cut < index)]
    return merged_edges


@compile_subroutine
def _flag_cuts_to_remove(
    rules: _MergeRules, edges: Edges, is_violation: Bools, is_removable: Bools
) -> None:
    """Flag in `is_removable` the cuts that violate a constraint or bound too small a bin."""
    for cut in range(len(is_violation)):
        is_flagged = is_violation[cut]
        for index in range(cut, cut + 2):
            start, end = edges[index], edges[index + 1]
            is_flagged |= rules.is_within_allowed[start, end] and not rules.allowed[start, end]
        if is_flagged:
            # A fixed cut flags the adjacent cuts instead.
            reach = int(rules.is_fixed[edges[cut + 1]])
            for index in range(max(cut - reach, 0), min(cut + reach + 1, len(is_violation))):
                is_removable[index] = not rules.is_fixed[edges[index + 1]]
