"""The exact formulations against brute force, and against each other where that is too slow."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binwright as bw
from binwright import testing
from binwright.core.constraints import BinConstraint, PairConstraint
from binwright.core.objectives import Objective
from binwright.core.registry import Proposal, resolve_method
from binwright.core.solving import resolve_proposal
from binwright.formulations import BranchAndBound, MaxConcentration
from binwright.formulations.dp.bounds import compute_upper_bound
from binwright.formulations.dp.cut_range import FeasibleCutRange

PURE_BRANCHING = BranchAndBound(leaf_cuts=0)


class StartModuloConstraint(BinConstraint):
    def allows(self, bins):
        return (bins.grid.events[bins.start] // 1) % 3 != 1


class MinSizeRatio(PairConstraint):
    def allows(self, left, right):
        return right.count >= left.count / 2


@dataclass(frozen=True)
class SineObjective(Objective):
    def score(self, bins):
        return np.sin(bins.events) * bins.share


def build_problem(sample, options, max_reversal_z=None):
    if max_reversal_z is not None:
        options = options | {
            "period": np.arange(len(sample.y)) % 3,
            "max_reversal_z": max_reversal_z,
        }
    return bw.problem(sample.x, sample.y, weights=sample.weights, **options)


def solve_problem(method, problem):
    """Return the proposal and its bins, which are None if it has no solution."""
    proposal = resolve_method(method).solve(problem, np.random.default_rng(0))
    if not proposal.has_solution:
        return proposal, None
    counts, cuts = resolve_proposal(problem, proposal)
    return proposal, counts.grid(cuts).split()


def assert_optimal(method, problem, expected):
    proposal, bins = solve_problem(method, problem)
    assert proposal.proved
    assert (bins is None) == (expected is None)
    if bins is not None:
        assert not problem.broken_by(bins)
        assert problem.merit(bins) == pytest.approx(problem.merit(expected), rel=1e-8, abs=1e-11)
        assert len(bins) == len(expected)
        assert proposal.bound is None or proposal.bound >= problem.score(expected).sum() - 1e-9


def has_multiple_values(sample):
    return len({value for value in sample.x.tolist() if value == value and value is not None}) > 1


multi_value_samples = testing.samples().filter(has_multiple_values)
reversal_limits = st.sampled_from([None, None, 0, 0.7])
extension_options = st.sampled_from(
    [
        {},
        {},
        {"constraints": [StartModuloConstraint()]},
        {"constraints": [MinSizeRatio()]},
        {"objective": SineObjective()},
    ]
)


@settings(max_examples=120)
@given(
    multi_value_samples,
    testing.constraint_options(),
    extension_options,
    reversal_limits,
    st.sampled_from(["auto", 4]),
)
def test_exact_methods_equal_brute_force(
    sample, options, extra_options, max_reversal_z, candidates
):
    problem = build_problem(
        sample, options | extra_options | {"candidates": candidates}, max_reversal_z
    )
    cuts = problem.counts.cells()[0] if candidates == "auto" else problem.candidate_cuts(0)
    expected = testing.best_by_brute_force(problem, cuts)
    for method in "dplc", "mblp", "milp", "bb":
        assert_optimal(method, problem, expected)


@given(multi_value_samples, testing.constraint_options(), st.sampled_from([0.25, 0.35, 0.6]))
def test_max_concentration_equals_brute_force(sample, options, max_concentration):
    problem = build_problem(
        sample, options | {"constraints": [MaxConcentration(max_concentration)]}
    )
    assert_optimal("milp", problem, testing.best_by_brute_force(problem))


def generate_partitions(cells):
    if not cells:
        yield []
        return
    for partition in generate_partitions(cells[1:]):
        yield [[cells[0]], *partition]
        for index, group in enumerate(partition):
            yield [*partition[:index], [cells[0], *group], *partition[index + 1 :]]


def find_best_partition(problem):
    best_bins, threshold = None, -np.inf
    for groups in sorted(generate_partitions(list(range(len(problem.counts.levels)))), key=len):
        counts, cuts = resolve_proposal(problem, Proposal(groups=groups))
        bins = counts.grid(cuts).split()
        if problem.merit(bins) > threshold and not problem.broken_by(bins):
            best_bins, threshold = bins, problem.merit(bins) + 1e-12
    return best_bins


@given(
    testing.samples("categorical", 6).filter(has_multiple_values),
    testing.constraint_options(),
    st.sampled_from([[], [], [MaxConcentration(0.45)]]),
    reversal_limits,
)
def test_unordered_grouping_equals_brute_force(sample, options, constraints, max_reversal_z):
    problem = build_problem(
        sample, options | {"min_level_rows": 1, "constraints": constraints}, max_reversal_z
    )
    expected = find_best_partition(problem)
    assert_optimal("milp", problem, expected)
    bound = compute_upper_bound(FeasibleCutRange(problem), problem.trend.name)
    if expected is not None and bound is not None:
        assert problem.score(expected).sum() <= bound + 1e-9


@st.composite
def generate_high_cardinality_sample(draw):
    """Generate up to 300 distinct values, with smooth, noisy or nearly separated classes."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    row_count, value_count = draw(st.sampled_from([(40, 300), (300, 300), (3000, 120)]))
    x = rng.integers(value_count, size=row_count) / value_count
    signal = np.sin(rng.uniform(1, 8) * x + rng.uniform(0, 6))
    y = rng.random(row_count) < 0.35 + draw(st.sampled_from([0, 0.2, 0.9])) * signal
    y[:2] = 0, 1
    weights = rng.lognormal(0, 1.5, row_count) if draw(st.booleans()) else None
    return testing.Sample(x, y.astype(int), weights)


@given(generate_high_cardinality_sample(), testing.constraint_options(), st.booleans())
def test_branching_and_hull_bound_agree_with_dplc_on_all_cuts(
    sample, options, use_explicit_candidates
):
    problem = build_problem(sample, options)
    explicit_problem = replace(problem, candidates=tuple(problem.counts.cells()[0].tolist()))
    expected = solve_problem("dplc", explicit_problem)[1]
    assert_optimal(
        PURE_BRANCHING, explicit_problem if use_explicit_candidates else problem, expected
    )
    if expected is not None and (
        bound := compute_upper_bound(FeasibleCutRange(problem), problem.trend.name)
    ):
        assert problem.score(expected).sum() <= bound + 1e-9


@given(
    multi_value_samples,
    testing.constraint_options(),
    st.sampled_from([[], [StartModuloConstraint()], [MinSizeRatio()]]),
    reversal_limits,
)
def test_branching_equals_brute_force(sample, options, constraints, max_reversal_z):
    problem = build_problem(sample, options | {"constraints": constraints}, max_reversal_z)
    assert_optimal(PURE_BRANCHING, problem, testing.best_by_brute_force(problem))


def test_formulations_agree_on_real_columns(each_real_table):
    numerical_columns, y = each_real_table.X.select_dtypes("number"), each_real_table.y
    x = numerical_columns[numerical_columns.nunique().idxmax()]
    with warnings.catch_warnings(action="ignore", category=bw.BinwrightWarning):
        exact = bw.fit(x, y, candidates=30)
        for method in "mblp", "milp", PURE_BRANCHING:
            assert bw.fit(x, y, method=method, candidates=30).iv == pytest.approx(exact.iv)
        for method in "mrblp", "ir":
            approximate = bw.fit(x, y, method=method, candidates=30, trend=exact.trend)
            assert 0.7 * exact.iv < approximate.iv <= exact.iv + 1e-12
        # Cross-validation may prefer fewer bins, but the optimum is on the path.
        path = bw.fit(x, y, method="oslp", candidates=30, trend=exact.trend).details["path"]
        best_score = max(record["score"] for record in path)
        assert best_score == pytest.approx(exact.table["iv"][: exact.n_bins].sum())
