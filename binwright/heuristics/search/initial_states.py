"""The states from which `sab` and `ga` start."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats
from binwright.core.constraints import PairConstraint, TripleConstraint
from binwright.core.problem import SCORE_TOLERANCE, Problem
from binwright.core.repair import repair, search_feasible_cuts
from binwright.core.search.interval_table import IntervalTable
from binwright.core.search.merging import MIN_LOSS_CRITERION, merge_adjacent_bins
from binwright.heuristics.search.fitness import FitnessEvaluator
from binwright.heuristics.search.states import (
    LABEL_DTYPE,
    Labels,
    convert_edges_to_labels,
)

_SIZE_TOLERANCE = 1e-12  # relative to the total weight


def build_greedy_states(evaluator: FitnessEvaluator) -> Labels:
    """Return the grid merged greedily for each shape, by descending fitness."""
    problem, table = evaluator.problem, evaluator.table
    all_edges = [
        merge_adjacent_bins(table, table.all_edges, MIN_LOSS_CRITERION, shape)
        for shape in problem.trend.shapes
    ]
    evaluator.compute_fitness(np.array(list(map(convert_edges_to_labels, all_edges))))
    grid_problem = replace(problem, candidates=tuple(table.grid.cuts.tolist()))
    repaired_cuts: list[Floats | None] = []
    if problem.pair_constraints or problem.triple_constraints:
        repaired_cuts += _merge_with_lazy_pair_constraints(table, grid_problem)
    # Merging alone can leave the shape with the highest score below `min_bins`.
    if max(map(table.compute_penalized_score, all_edges)) > evaluator.best_score + SCORE_TOLERANCE:
        repaired_cuts.append(repair(grid_problem, table.grid.cuts))
    all_edges += [table.find_edges(cuts) for cuts in repaired_cuts if cuts is not None]
    distinct_edges = {edges.tobytes(): edges for edges in all_edges}.values()
    states = np.array(list(map(convert_edges_to_labels, distinct_edges)))
    return states[np.argsort(-evaluator.compute_fitness(states), kind="stable")]


def _merge_with_lazy_pair_constraints(
    table: IntervalTable, grid_problem: Problem
) -> Iterator[Floats | None]:
    """Merge without the pair and triple constraints, then shift the cuts until those hold.

    Small prebins violate pair constraints by chance, and merging them removes good cuts.
    """
    relaxed = replace(
        table, problem=grid_problem.drop_constraints(PairConstraint, TripleConstraint)
    )
    for shape in grid_problem.trend.shapes:
        edges = merge_adjacent_bins(relaxed, relaxed.all_edges, MIN_LOSS_CRITERION, shape)
        merged = IntervalTable.from_cuts(grid_problem, relaxed.get_cuts(edges))
        yield search_feasible_cuts(merged, merged.all_edges, shape)


def draw_random_states(evaluator: FitnessEvaluator, count: int, rng: Generator) -> Labels:
    """Return states with uniformly drawn cuts; coinciding cuts reduce the number of bins."""
    problem, prebin_count = evaluator.problem, evaluator.table.grid.last_node
    cut_counts = rng.integers(problem.min_bins - 1, problem.max_bins, size=count)
    state_indices = np.arange(count).repeat(cut_counts)
    is_cut = np.zeros((count, prebin_count), bool)
    is_cut[state_indices, rng.integers(prebin_count, size=len(state_indices))] = True
    is_cut[:, 0] = False
    return is_cut.cumsum(axis=1, dtype=LABEL_DTYPE)


def build_packed_state(evaluator: FitnessEvaluator) -> Labels:
    """Merge without a minimum size, then fill undersized bins at the least score loss per row.

    This suits a categorical column whose event-rate order leaves undersized bins.
    """
    table, problem = evaluator.table, evaluator.problem
    cumulative_sizes = table.grid.weight
    sizes = cumulative_sizes[1:] - cumulative_sizes[:-1]
    relaxed_table = replace(table, allowed=cumulative_sizes > cumulative_sizes[:, None])
    edges = merge_adjacent_bins(relaxed_table, table.all_edges, MIN_LOSS_CRITERION, "none")
    labels = convert_edges_to_labels(edges)

    def compute_deficits(bin_sizes: Floats) -> Floats:
        return np.maximum(problem.min_bin_size.count - bin_sizes, 0)

    while (deficits := compute_deficits(bin_sizes := np.bincount(labels, sizes))).any():
        # A transfer moves one whole bin, or one level of a larger bin, into the bin `target`.
        target, bin_count = int(deficits.argmax()), len(bin_sizes)
        is_member = labels == np.arange(bin_count)[:, None]
        is_moved = np.concatenate([is_member, np.eye(len(labels), dtype=bool)])
        sources, moved_sizes = np.append(np.arange(bin_count), labels), np.append(bin_sizes, sizes)
        is_remaining = is_member[sources] & ~is_moved
        is_split = is_remaining.any(axis=1)
        reductions = deficits[target] - compute_deficits(bin_sizes[target] + moved_sizes)
        reductions += deficits[sources] - is_split * compute_deficits(
            bin_sizes[sources] - moved_sizes
        )
        is_useful = (reductions > _SIZE_TOLERANCE * cumulative_sizes[-1]) & (sources != target)
        is_useful &= is_split | (bin_count > problem.min_bins)
        if not is_useful.any():
            break
        # An emptied source has no score, so score any nonempty bin in its place.
        is_remaining[~is_split] = is_member[target]
        bins = np.concatenate([is_member, is_member[target] | is_moved, is_remaining])
        scores = problem.score(evaluator.cache.make_bins(bins))
        target_scores, source_scores = scores[bin_count:].reshape(2, -1)
        losses = scores[target] + scores[sources] - target_scores - is_split * source_scores
        best = is_useful.nonzero()[0][(losses[is_useful] / reductions[is_useful]).argmin()]
        labels[is_moved[best]] = target
        labels -= (labels > sources[best]) & ~is_split[best]
    return labels
