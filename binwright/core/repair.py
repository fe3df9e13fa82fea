"""Repair of arbitrary cuts to satisfy the constraints of a problem, with few changes.

A greedy local search comes first, and the dynamic program takes over if that fails. Both read
constraints only through `Problem`, so they support custom constraints without modification.
"""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.core.constraints import PairConstraint, TripleConstraint
from binwright.core.problem import MAX_CANDIDATES, SCORE_TOLERANCE, Problem, is_better_solution
from binwright.core.search.interval_graph import IntervalGraph, get_candidate_budget
from binwright.core.search.interval_table import Edges, IntervalTable
from binwright.core.search.merging import MIN_LOSS_CRITERION, MergeCriterion, merge_adjacent_bins
from binwright.core.search.path_finder import PathFinder
from binwright.core.shared_results import shareable

_SPLIT_QUANTILE_COUNT = 40  # the minimum number of quantiles at which cuts may be added
_FALLBACK_QUANTILE_COUNT = 300
_MAX_STALLED_ITERATIONS = 24  # consecutive iterations that do not reduce the violations
_BEAM_WIDTH = 24  # neighbours of each move type that enter the queue


def repair(
    problem: Problem, cuts: Any, criterion: MergeCriterion = MIN_LOSS_CRITERION
) -> Floats | None:
    """Return feasible cuts close to `cuts`, or None if the search finds none.

    For each shape of the trend, merge the bins that violate a constraint, then restore each cut
    that is feasible again. Add or move cuts only if that fails. The result is that of the shape
    with the highest `problem.merit`; a tie goes to fewer bins. If no shape has one, the dynamic
    program finds the feasible binning that keeps the most of `cuts`.

    Parameters
    ----------
    problem : Problem
        The problem whose constraints the result satisfies.
    cuts : array-like of float
        Any points on the axis of `problem.counts`, in any order.
    criterion : MergeCriterion, optional
        The merge order. By default, the merge that loses the least objective value is first.

    Returns
    -------
    ndarray of float or None
        Ascending cuts. None proves that no cuts are feasible only if there is no sum constraint,
        and at most 1,000 cuts are possible: 400 with pair constraints, 80 with triple constraints.

    Examples
    --------
    >>> import binwright as bw
    >>> x, y = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> problem = bw.problem(x, y)
    >>> repair(problem, [0.5, 1.5, 1.7]).tolist()
    [1.0]
    """
    snapped_cuts = problem.add_fixed_cuts(snap_to_candidates(problem, cuts))
    repaired_cuts = _repair_snapped_cuts(problem, snapped_cuts, criterion)
    return None if repaired_cuts is None else repaired_cuts.copy()


@shareable
def _repair_snapped_cuts(
    problem: Problem, cuts: Floats, criterion: MergeCriterion
) -> Floats | None:
    table = IntervalTable.from_cuts(problem, cuts)
    merged = []
    for shape in problem.trend.shapes:
        edges = merge_adjacent_bins(table, table.all_edges, criterion, shape)
        edges = _restore_cuts(table, edges, criterion, shape)
        if problem.bin_penalty:
            edges = _remove_unprofitable_cuts(table, edges, shape)
        merged.append((table.compute_penalized_score(edges), len(edges) - 1, shape, edges))
    merged.sort(key=lambda entry: (-round(entry[0], 12), entry[1]))
    best_cuts, best_score, best_bin_count = None, -np.inf, 0
    for merged_score, bin_count, shape, edges in merged:
        if not is_better_solution(merged_score, bin_count, best_score, best_bin_count):
            break
        shape_cuts: Floats | None = table.get_cuts(edges)
        if table.count_violations(edges[None], shape)[0]:
            shape_cuts = search_feasible_cuts(table, edges, shape)
        if shape_cuts is not None:
            score = problem.merit(problem.make_bins(shape_cuts))
            if is_better_solution(score, len(shape_cuts) + 1, best_score, best_bin_count):
                best_cuts, best_score, best_bin_count = shape_cuts, score, len(shape_cuts) + 1
    return _find_nearest_feasible_cuts(problem, cuts) if best_cuts is None else best_cuts


def list_min_size_cuts(problem: Problem) -> list[Floats]:
    """Return the cuts of consecutive bins of minimum size, from the start of the axis."""
    counts, min_count = problem.counts, problem.min_bin_size.count
    cuts: list[Floats] = []
    cumulative = 0.0
    while min_count and len(cuts) < problem.max_bins:
        cuts.append(counts.find_weighted_quantiles(np.array([cumulative + min_count])))
        cumulative = problem.make_bins(cuts[-1]).count[0]
    return cuts


def _find_nearest_feasible_cuts(problem: Problem, cuts: Floats) -> Floats | None:
    """Return the feasible cuts that differ from `cuts` in the fewest, or None if none is found."""
    counts, budget = problem.counts, get_candidate_budget(problem)
    candidates = problem.candidate_cuts(budget + 1)
    if (
        problem.candidates == "auto"
        and counts.find_cells_between(*counts.value_range, budget + 1) is None
    ):
        quantiles = problem.candidate_cuts(min(budget // 2, _FALLBACK_QUANTILE_COUNT))
        own_cuts = cuts[:: 1 + 4 * len(cuts) // budget]
        cut_sets = [quantiles, own_cuts, *list_min_size_cuts(problem)]
        candidates = counts.snap_cuts(np.concatenate(cut_sets))
    graph = IntervalGraph.from_grid(problem, counts.grid(candidates))
    # Each kept cut gains 1 and each new cut loses 1; the objective only breaks ties.
    cut_gains = np.append(np.where(np.isin(candidates, cuts), 1.0, -1.0), 0.0)
    scale = 4 * problem.max_bins * (float(np.abs(graph.scores).max(initial=0.0)) or 1.0)
    finder = PathFinder(replace(graph, scores=cut_gains[graph.bins.end - 1] + graph.scores / scale))
    paths = finder.find_paths_by_shape(problem.trend.shapes, problem.min_bins, problem.max_bins)
    binnings = [(problem.make_bins(path.cuts), path.cuts) for path in paths.values()]
    feasible = [binning for binning in binnings if not problem.broken_by(binning[0])]
    return max(feasible, key=lambda binning: problem.merit(binning[0]), default=(None, None))[1]


def _remove_unprofitable_cuts(table: IntervalTable, edges: Edges, shape: str) -> Edges:
    """Remove the cuts that gain less than `bin_penalty`, while the result is feasible."""
    while len(edges) > 2:
        losses = table.compute_merge_loss(edges)
        neighbors = _remove_each_cut(edges)
        losses[table.count_violations(neighbors, shape) > 0] = np.inf
        if losses.min() >= 0:
            break
        edges = neighbors[losses.argmin()]
    return edges


def snap_to_candidates(problem: Problem, cuts: Any) -> Floats:
    """Snap `cuts` to cells or, if `candidates` is set, to the nearest by cumulative weight."""
    counts = problem.counts
    cells = counts.snap_cuts(cuts)
    if problem.candidates == "auto":
        return cells[:: 1 + len(cells) // (MAX_CANDIDATES + 1)]
    candidates = problem.candidate_cuts(0)
    if not len(candidates):
        return candidates
    cut_weights, candidate_weights = (
        grid.weight[1:-1] for grid in map(counts.grid, (cells, candidates))
    )
    midpoints = (candidate_weights[:-1] + candidate_weights[1:]) / 2
    return candidates[np.unique(midpoints.searchsorted(cut_weights))]


def _restore_cuts(
    table: IntervalTable, edges: Edges, criterion: MergeCriterion, shape: str
) -> Edges:
    """Restore removed cuts while the result is feasible, in order of objective gain."""
    while len(edges) <= min(table.problem.max_bins, table.grid.last_node):
        neighbors = _insert_each_node(edges, _find_unused_nodes(table, edges))
        neighbors = neighbors[table.count_violations(neighbors, shape) == 0]
        total_scores = table.compute_total_score(neighbors)
        order = np.argsort(-total_scores, kind="stable")
        min_score = table.compute_total_score(edges) + SCORE_TOLERANCE
        for neighbor in neighbors[order[total_scores[order] > min_score]]:
            if not criterion.requires_merge(table, neighbor):
                edges = neighbor
                break
        else:
            return edges
    return edges


def search_feasible_cuts(
    proposed_table: IntervalTable, initial_edges: Edges, shape: str
) -> Floats | None:
    """Add, move and remove cuts in a best-first search that minimises the violations."""
    problem = proposed_table.problem
    extra_cuts = problem.candidate_cuts(max(_SPLIT_QUANTILE_COUNT, 3 * problem.max_bins))
    table = IntervalTable.from_cuts(problem, np.union1d(proposed_table.grid.cuts, extra_cuts))
    if table.grid.last_node < problem.min_bins:
        return None
    is_proposed = np.zeros(table.grid.last_node + 1, bool)
    is_proposed[table.find_edges(proposed_table.grid.cuts)] = True
    insertion_order = count()
    edges = table.find_edges(proposed_table.get_cuts(initial_edges))
    # Each entry is (violations, -retained nodes, -score, insertion order, edges).
    queue = [(np.inf, 0, 0.0, next(insertion_order), edges)]
    visited: set[bytes] = set()
    min_violations, stalled_iterations, may_be_infeasible = np.inf, 0, True
    while queue and stalled_iterations < _MAX_STALLED_ITERATIONS:
        violations, *_, edges = heapq.heappop(queue)
        if not violations:
            return table.get_cuts(edges)
        if edges.tobytes() in visited:
            continue
        visited.add(edges.tobytes())
        stalled_iterations = 0 if violations < min_violations else stalled_iterations + 1
        min_violations = min(min_violations, violations)
        if stalled_iterations and may_be_infeasible:
            if _is_shape_infeasible(table, shape):
                return None
            may_be_infeasible = False
        for neighbors in _generate_neighbors(table, edges):
            retained_counts = is_proposed[neighbors].sum(axis=1)
            sort_keys = (
                table.count_violations(neighbors, shape),
                -retained_counts,
                -table.compute_total_score(neighbors),
            )
            beam = np.lexsort(sort_keys[::-1])[:_BEAM_WIDTH]
            columns = (sort_key[beam].tolist() for sort_key in sort_keys)
            for entry in zip(*columns, insertion_order, neighbors[beam], strict=False):
                heapq.heappush(queue, entry)
    return None


def _is_shape_infeasible(table: IntervalTable, shape: str) -> bool:
    """Return whether the bin constraints and the bin count alone exclude `shape` on this grid."""
    problem = table.problem.drop_constraints(PairConstraint, TripleConstraint)
    end, start = table.allowed.T.nonzero()
    graph = IntervalGraph(problem, table.grid.make_bins(start, end), table.score[start, end])
    return PathFinder(graph).find_best_path(shape, problem.min_bins, problem.max_bins) is None


def _generate_neighbors(table: IntervalTable, edges: Edges) -> Iterator[Edges]:
    """Yield arrays of the binnings with one cut added, one moved, and one removed."""
    unused_nodes, bin_count = _find_unused_nodes(table, edges), len(edges) - 1
    if bin_count <= table.problem.max_bins:
        yield _insert_each_node(edges, unused_nodes)
    next_indices = edges.searchsorted(unused_nodes)
    edge_indices = np.concatenate([next_indices - 1, next_indices])
    new_nodes = np.concatenate([unused_nodes, unused_nodes])
    is_cut = (edge_indices > 0) & (edge_indices < bin_count)
    yield np.where(
        np.arange(bin_count + 1) == edge_indices[is_cut, None], new_nodes[is_cut, None], edges
    )
    if bin_count > 1:
        yield _remove_each_cut(edges)


def _remove_each_cut(edges: Edges) -> Edges:
    """Return one binning for each cut: `edges` without that cut."""
    positions = np.arange(len(edges) - 1)
    return edges[positions + (positions >= positions[1:, None])]


def _find_unused_nodes(table: IntervalTable, edges: Edges) -> Ints:
    is_unused = np.ones(table.grid.last_node + 1, bool)
    is_unused[edges] = False
    return is_unused.nonzero()[0]


def _insert_each_node(edges: Edges, nodes: Ints) -> Edges:
    """Return one binning for each of `nodes`: `edges` with that node inserted."""
    neighbors = np.empty((len(nodes), len(edges) + 1), np.intp)
    neighbors[:, 1:], neighbors[:, 0] = edges, nodes
    neighbors.sort(axis=1)
    return neighbors
