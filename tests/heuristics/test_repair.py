from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import binwright as bw
from binwright.core.constraints import BinConstraint
from binwright.core.repair import repair
from binwright.testing.strategies import constraint_options, samples
from tests.samples import make_rows


def make_problem(*events, **options):
    return bw.problem(
        *make_rows(*((index + 1, 100, count) for index, count in enumerate(events))), **options
    )


def test_repair_keeps_feasible_suboptimal_cuts():
    assert repair(make_problem(10, 12, 50, 52, 90), [1.5, 3.5]).tolist() == [1, 3]


def test_repair_accepts_duplicate_and_out_of_range_cuts():
    assert repair(make_problem(10, 20, 30), [9, 1.2, 1.7, -np.inf, np.inf]).tolist() == [1]


@pytest.mark.parametrize(
    ("trend", "expected_cuts"),
    [("ascending", [1]), ("descending", [5]), ("peak", [1, 3, 4, 5]), ("none", [1, 2, 3, 4, 5])],
)
def test_repair_merges_only_trend_violations(trend, expected_cuts):
    assert (
        repair(make_problem(10, 42, 38, 70, 40, 5, trend=trend), range(6)).tolist() == expected_cuts
    )


def test_repair_adds_best_cut_for_min_bins():
    assert repair(make_problem(10, 12, 50, 52, 55, min_bins=3), [4]).tolist() == [2, 4]


def test_repair_splits_only_the_oversized_bin():
    assert repair(make_problem(10, 20, 30, 40, 50, 60, max_share=0.4), [2]).tolist() == [2, 4]


def test_repair_returns_none_if_infeasible():
    assert repair(make_problem(10, 20, 30, trend="descending", min_bins=2), [1]) is None


def test_repair_snaps_cuts_to_candidates():
    assert repair(make_problem(10, 20, 30, 40, 50, 60, candidates=[1, 5]), [4]).tolist() == [5]


def test_repair_shifts_cuts_for_custom_bin_constraint():
    @dataclass(frozen=True)
    class EvenCuts(BinConstraint):
        def allows(self, bins):
            return np.nan_to_num(bins.upper, posinf=0) % 2 == 0

    problem = make_problem(10, 20, 30, 40, 50, 60, min_bins=3, constraints=[EvenCuts()])
    assert repair(problem, [1, 5]).tolist() == [2, 4]


@given(samples("numerical"), constraint_options(), st.integers(1, 20))
def test_repair_is_feasible_and_second_repair_loses_no_score(sample, options, quantile_count):
    problem = bw.problem(sample.x, sample.y, weights=sample.weights, **options)
    if not problem.counts.regular_count:
        return
    cuts = repair(problem, problem.counts.quantile_cuts(quantile_count))
    if cuts is not None:
        bins = problem.make_bins(cuts)
        assert not problem.broken_by(bins)
        second_bins = problem.make_bins(repair(problem, cuts))
        assert problem.merit(second_bins) >= problem.merit(bins) - 1e-9
