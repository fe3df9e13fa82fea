"""The best binning of each shape on given candidates, and the choice among the shapes."""

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.bins import Bins, Grid
from binwright.core.problem import Problem, is_better_solution
from binwright.core.search.interval_graph import get_node_pairs
from binwright.core.search.path_finder import BinPath, PathFinder
from binwright.core.search.path_kernels import (
    compute_best_scores,
)
from binwright.core.trend import PHASES


def find_best_paths(
    problem: Problem, candidates: Floats, shapes: tuple[str, ...]
) -> dict[str, BinPath]:
    """Return the best binning on `candidates` for each feasible shape in `shapes`."""
    finder = PathFinder.from_candidates(problem, candidates)
    return finder.find_paths_by_shape(shapes, problem.min_bins, compute_max_bin_count(problem))


def select_best_shape(problem: Problem, paths: dict[str, BinPath]) -> str:
    """Return the shape whose path ranks highest after its shape penalty is subtracted."""
    best_shape, best_score, best_bin_count = next(iter(paths)), -np.inf, 0
    for shape, path in paths.items():
        score, bin_count = path.score - problem.get_shape_penalty(shape), len(path.cuts) + 1
        if is_better_solution(score, bin_count, best_score, best_bin_count):
            best_shape, best_score, best_bin_count = shape, score, bin_count
    return best_shape


def compute_max_bin_count(problem: Problem) -> int:
    """Return `max_bins`, reduced to the number of bins that the minimum bin size permits."""
    min_count, total_count = problem.min_bin_size.count, problem.counts.regular_count
    if min_count * problem.max_bins <= total_count:
        return problem.max_bins
    exempt_count = len(problem.fixed_cuts) and len(problem.fixed_cuts) + 1
    return min(max(int(total_count / min_count), 1) + exempt_count, problem.max_bins)


def compute_total_score(problem: Problem, cuts: Floats) -> float:
    return float(problem.score(problem.make_bins(cuts)).sum())


def compute_best_scores_by_shape(problem: Problem, tables: Floats) -> tuple[Floats, Floats]:
    """Return the best score of each shape and count table over all cuts, and the shape penalties.

    This is internal API. `tables` has the shape (tables, cells, 2), and the results have the shapes
    (shapes, tables) and (shapes, 1). Only the trend's shapes, `max_bins` and the bin constraints on
    counts apply.
    """
    table_count, node_count = len(tables), tables.shape[1] + 1
    start, end = get_node_pairs(node_count)
    cumulative = np.zeros((2, table_count, node_count))
    np.cumsum(tables.transpose(2, 0, 1), axis=2, out=cumulative[:, :, 1:])
    class_counts = cumulative.take(end, axis=2) - cumulative.take(start, axis=2)
    non_events, events = class_counts.reshape(2, -1)
    grid = Grid.from_table(tables[0], problem.counts.totals)
    bins = Bins(grid, np.tile(start, table_count), np.tile(end, table_count), (non_events, events))
    is_empty = bins.count == 0
    scores = np.where(problem.allows_bins(bins) & ~is_empty, problem.score(bins), -np.inf)
    keys = bins.end + 0.0 if problem.trend.name == "none" else events / (bins.count + is_empty)
    keys, scores = keys.reshape(table_count, -1), scores.reshape(table_count, -1)
    orders, shapes = keys.argsort(), problem.trend.shapes
    max_bins = min(compute_max_bin_count(problem), node_count - 1)
    best: dict[tuple[int, ...], Floats] = {}
    # The first phase of a peak or valley is a monotone shape, so those are solved first.
    for phases in sorted(map(PHASES.__getitem__, shapes), key=len, reverse=True):
        if phases not in best:
            directions = np.array([direction or 1 for direction in phases])
            by_phase = compute_best_scores(directions, keys, orders, start, end, scores, max_bins)
            best[phases[:1]], best[phases] = by_phase[0], by_phase[-1]
    penalties = np.array([[problem.get_shape_penalty(shape)] for shape in shapes])
    return np.array([best[PHASES[shape]] for shape in shapes]), penalties
