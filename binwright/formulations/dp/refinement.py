"""Candidate cuts under `candidates="auto"`: an initial set, refined around the best cuts."""

from collections.abc import Callable

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.counts import Counts
from binwright.core.problem import SCORE_TOLERANCE
from binwright.core.repair import list_min_size_cuts
from binwright.core.search.interval_graph import get_candidate_budget
from binwright.core.search.path_finder import BinPath
from binwright.core.trend import PHASES
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.paths import find_best_paths

DEFAULT_EXHAUSTIVE_CUT_COUNT = 128
DEFAULT_QUANTILE_COUNT = 32
DEFAULT_REFINEMENT_COUNT = 4
_MAX_GLOBAL_HULL_CUTS = 64  # from the hull of the whole column
_MAX_LOCAL_HULL_CUTS = 16  # from the hull around one cut
_MAX_REFINED_CANDIDATES = 300
_MAX_SHIFT_SHARE = 1 / DEFAULT_QUANTILE_COUNT  # of the rows, for a bin of minimum size


def find_refined_paths(
    cut_range: FeasibleCutRange,
    get_bound: Callable[[str], float | None],
    max_iterations: int = DEFAULT_REFINEMENT_COUNT,
) -> dict[str, BinPath]:
    """Run the dynamic program on the initial candidates, and refine the path of each shape."""
    problem, shapes = cut_range.problem, cut_range.problem.trend.shapes

    def solve_shape(shape: str, candidates: Floats) -> BinPath | None:
        return find_best_paths(problem, candidates, (shape,)).get(shape)

    paths = find_best_paths(problem, make_initial_candidates(cut_range), shapes)
    paths = paths or find_best_paths(problem, make_dense_candidates(cut_range), shapes)
    return refine_paths(cut_range, paths, solve_shape, get_bound, max_iterations)


def refine_paths(
    cut_range: FeasibleCutRange,
    initial_paths: dict[str, BinPath],
    solve_shape: Callable[[str, Floats], BinPath | None],
    get_bound: Callable[[str], float | None],
    max_iterations: int = DEFAULT_REFINEMENT_COUNT,
    max_new_candidates: int | None = None,
) -> dict[str, BinPath]:
    """Solve each shape again on refined candidates while it improves and can still rank first.

    `solve_shape(shape, candidates)` returns the best binning that it finds, and
    `get_bound(shape)` an upper bound on the shape's score; either may return None.
    `max_new_candidates` limits the candidates in each iteration, besides the current cuts.
    """
    paths = dict(initial_paths)
    penalties = {shape: cut_range.problem.get_shape_penalty(shape) for shape in paths}

    def get_penalized_score(shape: str) -> float:
        return paths[shape].score - penalties[shape]

    for shape in sorted(paths, key=get_penalized_score, reverse=True):
        for _ in range(max_iterations):
            path, penalty = paths[shape], penalties[shape]
            if not len(path.cuts):  # there is no cut to move
                break
            # Refinement seldom gains more than half the turn penalty.
            attainable_score = path.score - penalty / 2 if penalty else get_bound(shape)
            best_score = max(map(get_penalized_score, paths))
            if attainable_score is not None and attainable_score <= best_score + SCORE_TOLERANCE:
                break
            candidates = make_refined_candidates(cut_range, path.cuts)
            if max_new_candidates is not None:
                stride = 1 + len(candidates) // max_new_candidates
                candidates = np.union1d(path.cuts, candidates[::stride])
            refined_path = solve_shape(shape, candidates)
            if refined_path is None or refined_path.score <= path.score + SCORE_TOLERANCE:
                break
            paths[shape] = refined_path
    return paths


def make_initial_candidates(cut_range: FeasibleCutRange) -> Floats:
    """Return quantiles, both ends of `cut_range` and the hull vertices (internal API)."""
    problem = cut_range.problem
    shapes = problem.trend.shapes
    directions = {direction for shape in shapes for direction in PHASES[shape]}
    hull_cuts = [
        subsample_cuts(cut_range.get_hull_cuts(direction), _MAX_GLOBAL_HULL_CUTS)
        for direction in (1, -1)
        if directions & {direction, 0}
    ]
    # Hull vertices nearly determine a monotone binning; other shapes need more quantiles.
    is_monotone = shapes[0] in {"ascending", "descending"}
    quantile_count = DEFAULT_QUANTILE_COUNT if is_monotone else 2 * DEFAULT_QUANTILE_COUNT
    quantiles = problem.counts.quantile_cuts(max(quantile_count, 2 * problem.max_bins))
    cut_sets = [quantiles, *hull_cuts]
    if problem.triple_constraints:
        max_count = get_candidate_budget(problem) * 3 // 4
        cut_sets = [subsample_cuts(_merge_feasible_cuts(cut_range, cut_sets), max_count)]
    cut_sets += [np.array(cut_range.span), cut_range.find_tree_cuts()]
    return _merge_feasible_cuts(cut_range, cut_sets)


def make_refined_candidates(cut_range: FeasibleCutRange, cuts: Floats) -> Floats:
    """Return `cuts` and the best alternative positions for each of them (internal API).

    With the adjacent cuts fixed, the best position of a cut is a hull vertex of the curve between
    them. A bin of minimum size constrains both of its cuts, so those also get candidates that
    shift the whole bin.
    """
    counts, min_count = cut_range.problem.counts, cut_range.problem.min_bin_size.count
    grid = counts.grid(cuts)
    cumulative = grid.weight
    points = np.array(grid.sums).T
    next_cuts, previous_cuts = _find_min_size_cuts(counts, cumulative, min_count)
    cut_sets = [cuts, next_cuts, previous_cuts]
    for node in range(len(cuts)):
        low, high = next_cuts[node], previous_cuts[node + 2]
        if low <= high:
            anchors = points[node : node + 3 : 2]
            hull_sides = cut_range.find_local_hull_cuts(anchors, low, high, cuts[node])
            cut_sets += [subsample_cuts(side, _MAX_LOCAL_HULL_CUTS) for side in hull_sides]
    max_shift = _MAX_SHIFT_SHARE * cumulative[-1]
    for node in range(1, len(cuts)):
        if cumulative[node + 1] - cumulative[node] < min_count + max_shift / 4:
            cut_sets += _make_shifted_cuts(
                cut_range, cumulative[node : node + 2], max_shift, min_count
            )
    candidates = _merge_feasible_cuts(cut_range, cut_sets)
    max_count = min(_MAX_REFINED_CANDIDATES, get_candidate_budget(cut_range.problem))
    if len(candidates) <= max_count:
        return candidates
    return np.union1d(cuts, subsample_cuts(candidates, max_count))


def make_dense_candidates(cut_range: FeasibleCutRange) -> Floats:
    """Return fallback candidates for constraints that the initial candidates cannot satisfy.

    These are more quantiles, and the cuts of consecutive bins of minimum size.
    """
    problem = cut_range.problem
    max_count = min(_MAX_REFINED_CANDIDATES, get_candidate_budget(problem))
    if (all_cuts := cut_range.get_all_cuts(max_count)) is not None:
        return all_cuts
    quantiles = problem.counts.quantile_cuts(max_count // 2)
    return _merge_feasible_cuts(cut_range, [quantiles, *list_min_size_cuts(problem)])


def _make_shifted_cuts(
    cut_range: FeasibleCutRange, edge_counts: Floats, max_shift: float, min_count: float
) -> list[Floats]:
    """Return hull vertices near both edges of a bin, and the cuts `min_count` away from them.

    `edge_counts` holds the cumulative counts at the bin's left and right edge.
    """
    counts, cut_sets = cut_range.problem.counts, []
    for side, edge in enumerate(edge_counts):
        window_counts = np.minimum((edge - max_shift, edge + max_shift), counts.regular_count)
        window = counts.find_weighted_quantiles(window_counts)
        anchors = np.array(counts.grid(window).sums).T[1:3]
        hull_cuts = np.concatenate(cut_range.find_local_hull_cuts(anchors, window[0], window[1]))
        hull_cuts = subsample_cuts(hull_cuts, _MAX_LOCAL_HULL_CUTS)
        cumulative = counts.grid(hull_cuts).weight[1:-1]
        cut_sets += [hull_cuts, _find_min_size_cuts(counts, cumulative, min_count)[side]]
    return cut_sets


def _find_min_size_cuts(
    counts: Counts, cumulative: Floats, min_count: float
) -> tuple[Floats, Floats]:
    """Return the nearest cuts at least `min_count` after, and before, each cumulative count."""
    next_cuts = counts.find_weighted_quantiles(cumulative + min_count)
    first_infeasible = counts.find_weighted_quantiles(np.nextafter(cumulative - min_count, np.inf))
    return next_cuts, np.nextafter(first_infeasible, -np.inf)


def subsample_cuts(cuts: Floats, max_count: int) -> Floats:
    """Return at most `max_count` evenly spaced elements, including the first and the last."""
    if len(cuts) <= max_count:
        return cuts
    return cuts[np.arange(max_count) * (len(cuts) - 1) // (max_count - 1)]


def _merge_feasible_cuts(cut_range: FeasibleCutRange, cut_sets: list[Floats]) -> Floats:
    """Return the sorted union of `cut_sets`, snapped to cell values and limited to `cut_range`."""
    cuts, (low, high) = cut_range.problem.counts.snap_cuts(np.concatenate(cut_sets)), cut_range.span
    cuts = cuts[cuts.searchsorted(low) : cuts.searchsorted(high, "right")]
    return cut_range.problem.add_fixed_cuts(cuts)
