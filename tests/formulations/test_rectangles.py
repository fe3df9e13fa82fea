"""The two rectangle solvers against a plain-loop enumeration of all tilings."""

from functools import cache
from itertools import permutations

import numpy as np
import pytest

from binwright.formulations.deadline import Deadline
from binwright.formulations.rectangles.guillotine import find_guillotine_partition
from binwright.formulations.rectangles.problem import RectangleProblem
from binwright.formulations.rectangles.set_partitioning import find_rectangle_partition


def enumerate_tilings(free_cells, height, width):
    if not free_cells:
        yield ()
        return
    top, left = min(free_cells)
    for bottom in range(top + 1, height + 1):
        for right in range(left + 1, width + 1):
            cells = {(row, column) for row in range(top, bottom) for column in range(left, right)}
            if cells <= free_cells:
                for others in enumerate_tilings(free_cells - cells, height, width):
                    yield ((top, bottom, left, right), *others)


def is_guillotine(tiling):
    for start in 0, 2:
        for cut in {rectangle[start] for rectangle in tiling}:
            low = [rectangle for rectangle in tiling if rectangle[start + 1] <= cut]
            high = [rectangle for rectangle in tiling if rectangle[start] >= cut]
            if low and high and len(low) + len(high) == len(tiling):
                return is_guillotine(low) and is_guillotine(high)
    return len(tiling) == 1


@cache
def list_tilings(height, width):
    tilings = enumerate_tilings(set(np.ndindex(height, width)), height, width)
    return [(tiling, is_guillotine(tiling)) for tiling in tilings]


def score_tiling(tiling, weights, totals, min_weight, directions):
    value, means = 0.0, {}
    for rectangle in tiling:
        cells = slice(*rectangle[:2]), slice(*rectangle[2:])
        weight, total = weights[cells].sum(), totals[cells].sum()
        if weight < min_weight:
            return -np.inf
        value, means[rectangle] = value + total**2 / weight, total / weight
    for a, b in permutations(tiling, 2):
        is_adjacent = (
            a[1] == b[0] and max(a[2], b[2]) < min(a[3], b[3]),
            a[3] == b[2] and max(a[0], b[0]) < min(a[1], b[1]),
        )
        if any(
            is_adjacent[axis] and directions[axis] * (means[b] - means[a]) < 0 for axis in (0, 1)
        ):
            return -np.inf
    return value


def build_problem(weights, totals, min_weight=1, **options):
    def compute_scores(sums):
        return np.where(sums[0] >= min_weight, sums[1] ** 2 / np.maximum(sums[0], 1), -np.inf)

    return RectangleProblem.from_cells(
        [weights, totals],
        compute_scores,
        compute_means=lambda sums: sums[1] / np.maximum(sums[0], 1),
        **options,
    )


@pytest.mark.parametrize("seed", range(60))
def test_solvers_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    shape = [(3, 3), (3, 4), (4, 3), (1, 6), (5, 2)][seed % 5]
    weights = rng.integers(0, 12, shape)
    totals = rng.binomial(weights, rng.random(shape))
    min_weight, directions = int(rng.integers(1, 12)), tuple(rng.integers(-1, 2, 2).tolist())
    min_bins, max_bins = int(rng.choice([1, 1, 4])), int(rng.integers(4, 9))
    problem = build_problem(
        weights, totals, min_weight, min_bins=min_bins, max_bins=max_bins, directions=directions
    )
    scored = [
        (score_tiling(tiling, weights, totals, min_weight, directions), guillotine)
        for tiling, guillotine in list_tilings(*shape)
        if min_bins <= len(tiling) <= max_bins
    ]
    for partition, expected in (
        (find_guillotine_partition(problem), max(score for score, allowed in scored if allowed)),
        (find_rectangle_partition(problem, Deadline(60)), max(scored)[0]),
    ):
        assert partition.proved
        assert partition.value == pytest.approx(expected, rel=1e-9)
        if expected > -np.inf:
            tiling = list(map(tuple, partition.rectangles.tolist()))
            actual = score_tiling(tiling, weights, totals, min_weight, directions)
            assert actual == pytest.approx(expected, rel=1e-9)
            assert sum((b - t) * (r - left) for t, b, left, r in tiling) == weights.size


def test_only_the_milp_finds_a_pinwheel():
    totals = np.array([[0, 0, 9], [7, 4, 9], [7, 2, 2]])
    problem = build_problem(np.full((3, 3), 10), totals, max_bins=5)
    pinwheel = find_rectangle_partition(problem, Deadline(60))
    assert pinwheel.value == pytest.approx((totals**2).sum() / 10)
    assert len(set(zip(pinwheel.build_cell_bins().flat, totals.flat, strict=True))) == 5
    assert find_guillotine_partition(problem).value < pinwheel.value - 0.01


def test_equal_scores_give_the_fewest_bins():
    problem = build_problem(np.full((4, 4), 10), np.full((4, 4), 3), max_bins=6)
    assert len(find_guillotine_partition(problem).rectangles) == 1
    assert len(find_rectangle_partition(problem, Deadline(60)).rectangles) == 1


def test_node_limit_gives_an_unproved_partition():
    totals = np.random.default_rng(0).integers(0, 10, (6, 6))
    problem = build_problem(np.full((6, 6), 10), totals, max_bins=6, directions=(1, 1))
    partition = find_guillotine_partition(problem, max_expansions=2)
    assert not partition.proved
    assert -np.inf < partition.value <= find_guillotine_partition(problem).value
