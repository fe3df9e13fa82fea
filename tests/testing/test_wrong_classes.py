"""The checks reject deliberately wrong methods, constraints and objectives."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import binwright as bw
from binwright import testing
from binwright.core.constraints import (
    BinConstraint,
    PairConstraint,
    SumConstraint,
    TripleConstraint,
)
from binwright.core.objectives import OBJECTIVES, Objective
from binwright.core.registry import Capabilities, Proposal
from binwright.core.repair import repair
from binwright.formulations import DynamicProgram


def make_method(solve, **capabilities):
    members = {
        "capabilities": Capabilities(exact=True, **capabilities),
        "solve": lambda self, problem, rng: solve(problem, rng),
    }
    return type("WrongMethod", (), members)()


def claim_infeasibility(problem, rng):
    return Proposal(proved=True)


def claim_median_is_optimal(problem, rng):
    cuts = repair(problem, problem.counts.quantile_cuts(2))
    return Proposal(cuts, proved=cuts is not None)


def claim_own_score_as_bound(problem, rng):
    if (cuts := repair(problem, problem.counts.quantile_cuts(2))) is None:
        return Proposal()
    return Proposal(cuts, bound=float(problem.score(problem.make_bins(cuts)).sum()))


@pytest.mark.parametrize("kind", ["numerical", "categorical"])
@pytest.mark.parametrize(
    ("solve", "message"),
    [
        (claim_infeasibility, "claimed that no binning is feasible"),
        (claim_median_is_optimal, "claimed optimality"),
        (claim_own_score_as_bound, "claimed the bound"),
    ],
)
def test_false_claim_is_detected(solve, message, kind):
    with pytest.raises(AssertionError, match=message):
        testing.check_method(make_method(solve, kinds={kind}))


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
def test_false_claim_for_one_target_type_is_detected(target_type):
    def solve(problem, rng):
        if problem.counts.totals.target_type == target_type:
            return claim_median_is_optimal(problem, rng)
        return DynamicProgram().solve(problem, rng)

    method = make_method(solve, kinds={"numerical"}, targets={"binary", target_type})
    with pytest.raises(AssertionError, match="claimed optimality"):
        testing.check_method(method, examples=15)


def test_groups_are_compared_with_every_grouping():
    def solve(problem, rng):
        proposal = DynamicProgram().solve(problem, rng)
        groups = problem.counts.convert_cuts_to_groups(np.asarray(proposal.cuts))
        return replace(proposal, cuts=None, groups=groups, proved=True)

    x = np.array(["a"] * 10 + ["b"] * 80 + ["c"] * 10, object)
    sample = testing.Sample(x, np.array([1] + [0] * 9 + [0, 1] * 40 + [1] * 6 + [0] * 4))
    options = {"min_share": 0.2, "min_level_rows": 1}
    testing.check_contracts("dplc", sample, **options)
    with pytest.raises(AssertionError, match="claimed optimality"):
        testing.check_contracts(make_method(solve), sample, **options)


@dataclass(frozen=True)
class DeclaredMinimum(BinConstraint):
    function: object

    is_minimum = True

    def allows(self, bins):
        return self.function(bins)


class SortedPairs(PairConstraint):
    def allows(self, left, right):
        return np.sort(right.rate - left.rate) > 0


class SmallMiddleBins(TripleConstraint):
    def allows(self, left, middle, right):
        return middle.count < middle.count.mean()


class TotalCost(SumConstraint):
    limit = 1.0

    def cost(self, bins):
        return bins.share.sum()


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (DeclaredMinimum(lambda bins: bins.share <= 0.9), "stays allowed"),
        (DeclaredMinimum(lambda bins: bins.rate >= 0.01), "stays allowed"),
        (DeclaredMinimum(lambda bins: bins.count != 50 * (bins.count // 50)), "stays allowed"),
        (DeclaredMinimum(lambda bins: bins.upper - bins.lower >= 5), "only on the class counts"),
        (DeclaredMinimum(lambda bins: bins.by_period.min(axis=(1, 2)) > 0), "only on the class"),
        (DeclaredMinimum(lambda bins: bins.count >= bins.count.mean()), "each bin separately"),
        (DeclaredMinimum(lambda bins: bins.count), "one boolean"),
        (SortedPairs(), "each bin separately"),
        (SmallMiddleBins(), "each bin separately"),
        (TotalCost(), "one number"),
    ],
)
def test_wrong_constraint_is_detected(constraint, message):
    with pytest.raises(AssertionError, match=message):
        testing.check_constraint(constraint)


def test_built_in_constraints_pass():
    options = {"max_share": 0.7, "min_events": 3, "min_rate_gap": 0.1, "max_pvalue": 0.1}
    problem = bw.problem([1, 2], [0, 1], period=[1, 2], max_reversal_z=1, **options)
    constraints = [*problem.bin_constraints, *problem.pair_constraints, bw.MaxConcentration(0.3)]
    constraints += bw.problem([1, 2], [0, 1], trend="convex").triple_constraints
    assert len(constraints) >= 8
    for constraint in constraints:
        testing.check_constraint(constraint, examples=10)


@dataclass(frozen=True)
class DeclaredConvex(Objective):
    function: object

    convex = True

    def score(self, bins):
        return self.function(bins)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda bins: (bins.event_share - bins.non_event_share) ** 2, "doubles the score"),
        (lambda bins: np.sqrt(bins.event_share * bins.non_event_share), "merging two bins"),
        (lambda bins: bins.share * (bins.upper > 0), "only on the class counts"),
        (lambda bins: bins.share - 0.01, "an empty bin must score 0"),
        (lambda bins: bins.share * np.log(bins.event_share), "not finite"),
    ],
)
def test_wrong_objective_is_detected(function, message):
    with pytest.raises(AssertionError, match=message):
        testing.check_objective(DeclaredConvex(function))


@pytest.mark.parametrize("name", OBJECTIVES)
def test_built_in_objective_passes(name):
    testing.check_objective(OBJECTIVES[name], examples=8)
