"""Compare a method's proofs and bounds with exhaustive search."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.random import Generator

from binwright.base.errors import ColumnError
from binwright.core.bins import Bins
from binwright.core.problem import Problem
from binwright.core.registry import Method, Proposal
from binwright.core.solving import resolve_proposal, solve_problem
from binwright.core.trend import Trend, classify_shape
from binwright.testing.brute_force import best_by_brute_force

_MAX_VALUES, _MAX_LEVELS = 12, 8
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-8, 1e-11


def is_small_enough(problem: Problem) -> bool:
    """Return whether exhaustive search is fast enough to check a claim on `problem`."""
    max_cell_count = _MAX_LEVELS if problem.counts.levels else _MAX_VALUES
    return len(problem.counts.cells()[0]) <= max_cell_count


def check_claims(method: Method, problem: Problem, seed: int | None) -> None:
    """Check every proposal of a fit, including those for single shapes and relaxed problems."""
    checked_method: Any = _CheckedMethod(method)
    with suppress(ColumnError):  # finding no binning is no false claim
        solve_problem(problem, checked_method, np.random.default_rng(seed), warn=False)


class _CheckedMethod:
    def __init__(self, method: Method) -> None:
        self._method, self.capabilities = method, method.capabilities

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        proposal, bins = self._method.solve(problem, rng), None
        if proposal.has_solution:
            counts, cuts = resolve_proposal(problem, proposal)
            bins = counts.grid(cuts).split()
        if proposal.proved:
            _check_proof(problem, proposal, bins)
        if proposal.bound is not None:
            _check_bound(problem, proposal.bound, bins)
        return proposal


def _check_proof(problem: Problem, proposal: Proposal, bins: Bins | None) -> None:
    """A proof covers the candidate cuts or, if it comes with groups, every grouping."""
    cuts = problem.candidate_cuts(_MAX_VALUES) if proposal.groups is None else None
    if (best := best_by_brute_force(problem, cuts)) is None:
        return
    assert bins is not None, (
        f"the method claimed that no binning is feasible, but {_describe_bins(problem, best)}"
    )
    assert not _exceeds_limit(problem.merit(best), problem.merit(bins)), (
        f"the method claimed optimality with the merit {problem.merit(bins):.10g}, but brute "
        f"force reaches {problem.merit(best):.10g}: {_describe_bins(problem, best)}"
    )


def _check_bound(problem: Problem, bound: float, bins: Bins | None) -> None:
    """A bound covers every cut or grouping, in each shape that competes with that of `bins`."""
    shape = "none" if bins is None else classify_shape(bins.mean.tolist())
    for competing_shape in problem.get_competing_shapes(problem.get_shape_penalty(shape)):
        subproblem = problem.replace_constraint(Trend(competing_shape))
        if (best := best_by_brute_force(subproblem)) is not None:
            score = float(problem.score(best).sum())
            assert not _exceeds_limit(score, bound), (
                f"the method claimed the bound {bound:.10g}, but brute force reaches "
                f"{score:.10g}: {_describe_bins(subproblem, best)}"
            )


def _exceeds_limit(value: float, limit: float) -> bool:
    return not value - _RELATIVE_TOLERANCE * abs(value) - _ABSOLUTE_TOLERANCE <= limit


def _describe_bins(problem: Problem, bins: Bins) -> str:
    return (
        f"bins with the counts {bins.count.round(3).tolist()} and the means "
        f"{bins.mean.round(3).tolist()} meet {', '.join(map(str, problem.constraints))}"
    )
