"""The Newton target against a brute force over all cuts."""

from itertools import combinations, pairwise

import numpy as np
import pytest

import binwright as bw
from binwright.base.errors import BinwrightError, ColumnError
from binwright.core.builtin_constraints import MinClassCounts, MinShare
from binwright.core.constraints import BinCount
from binwright.core.problem import Problem
from binwright.core.registry import resolve_method
from binwright.core.solving import solve_problem
from binwright.core.targets.newton import NewtonGain, build_newton_counts
from binwright.core.trend import Trend
from binwright.formulations import DynamicProgram, LinearProgram, MixedIntegerProgram


def build_problem(table, regularization):
    x, y = np.repeat(np.arange(len(table)), 2), [0, 1] * len(table)
    counts = bw.problem(x, y, weights=table[:, :2].ravel(), weight_kind="frequency").counts
    newton_counts = build_newton_counts(
        counts, table[:, 2], table[:, 3] / table[:, 2], regularization
    )
    constraints = BinCount(1, 4), Trend("ascending"), MinShare(0.1), MinClassCounts(0, 6)
    return Problem(newton_counts, NewtonGain(), constraints)


def make_table(seed):
    rng = np.random.default_rng(seed)
    columns = rng.integers(5, 30, 9), rng.integers(1, 9, 9), rng.uniform(1, 5, 9)
    return np.column_stack([*columns, rng.normal(np.linspace(-2, 2, 9), 2)])


@pytest.mark.parametrize("method", [DynamicProgram(), LinearProgram(), MixedIntegerProgram()])
@pytest.mark.parametrize(("seed", "regularization"), [(0, 0.0), (1, 0.0), (2, 3.0), (3, 3.0)])
def test_exact_methods_equal_brute_force(method, seed, regularization):
    table, expected = make_table(seed), -np.inf
    row_count = table[:, :2].sum()
    for cut_count in range(4):
        for edges in combinations(range(1, 9), cut_count):
            bins = [table[start:end].sum(axis=0) for start, end in pairwise([0, *edges, 9])]
            terms = [z / (h + regularization) for _, _, h, z in bins]
            is_large = all(n + e >= 0.1 * row_count and e >= 6 for n, e, _, _ in bins)
            if is_large and all(left < right for left, right in pairwise(terms)):
                gain = sum(z**2 / (h + regularization) for _, _, h, z in bins)
                expected = max(expected, gain / (2 * row_count))
    problem = build_problem(table, regularization)
    cuts = solve_problem(problem, method, np.random.default_rng(0))[1].cuts
    assert problem.merit(problem.make_bins(cuts)) == pytest.approx(expected)


def test_binary_methods_and_objectives_are_rejected():
    problem = build_problem(make_table(0), 0.0)
    assert "bb" in set(bw.methods()["name"])
    with pytest.raises(ColumnError, match="'bb' does not handle newton targets"):
        solve_problem(problem, resolve_method("bb"), np.random.default_rng(0))
    with pytest.raises(BinwrightError, match="'iv' cannot score a newton target"):
        Problem(problem.counts)
