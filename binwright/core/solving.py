"""Execution of a method: once for each shape of the trend, relaxing `min_bins` if necessary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats
from binwright.base.errors import ColumnError, NoBinningError, emit_warning, format_values
from binwright.core.bins import Bins
from binwright.core.constraints import BinCount
from binwright.core.counts import Counts
from binwright.core.notes import RelaxationNote, TimeoutNote
from binwright.core.problem import MAX_BINS, Problem, is_better_solution
from binwright.core.registry import METHODS, Method, Proposal, get_method_name, resolve_method
from binwright.core.shared_results import shareable
from binwright.core.trend import Trend, classify_shape


def solve_problem(
    problem: Problem, method: Method, rng: Generator, *, warn: bool = True
) -> tuple[Problem, Proposal]:
    """Return the problem that was solved, whose `min_bins` may be relaxed, and the proposal."""
    counts, name = problem.counts, get_method_name(method)
    if reason := method.capabilities.get_unsupported_reason(problem):
        raise ColumnError(counts.name, f"method {name!r} {reason}{_suggest_methods(problem)}")
    relaxed_problem, proposal = problem, _run_method(problem, method, rng)
    if proposal.has_solution:
        return problem, proposal
    first_proposal, timeout_notes = proposal, []
    while not proposal.has_solution and relaxed_problem.min_bins > 1:
        timeout_notes += [note for note in proposal.notes if isinstance(note, TimeoutNote)]
        relaxed_problem = _replace_min_bins(problem, relaxed_problem.min_bins - 1)
        proposal = _run_method(relaxed_problem, method, rng)
    if not proposal.has_solution:
        raise NoBinningError(counts.name, _describe_failure(relaxed_problem, proposal, name))
    failure = _describe_failure(problem, first_proposal, name)
    note = f"{failure}; min_bins was relaxed to {relaxed_problem.min_bins}"
    if warn:
        emit_warning(f"column {counts.name!r}: {note}")
    notes = dict.fromkeys([*timeout_notes, *proposal.notes])
    return relaxed_problem, replace(proposal, notes=(RelaxationNote(note), *notes))


def resolve_proposal(problem: Problem, proposal: Proposal) -> tuple[Counts[Any], Floats]:
    """Return `proposal` as counts and cuts; groups become cells in order of target mean."""
    counts = problem.counts
    if proposal.groups is None:
        return counts, counts.snap_cuts(proposal.cuts)
    groups = [group for group in proposal.groups if len(group)]
    cells = sorted(cell for group in groups for cell in group)
    if counts.kind != "categorical" or cells != list(range(len(counts.levels))):
        raise ColumnError(counts.name, "the proposed groups do not contain each level exactly once")
    cuts = np.arange(len(groups) - 1.0)
    regrouped = counts.regroup_cells(groups)
    keys = problem.trend.direction * regrouped.grid(cuts).split().mean
    if (keys[:-1] <= keys[1:]).all():
        return regrouped, cuts
    return counts.regroup_cells([groups[index] for index in keys.argsort(kind="stable")]), cuts


def make_proposal_bins(problem: Problem, proposal: Proposal) -> Bins:
    """Return the bins of `proposal` as the evaluator counts them."""
    counts, cuts = resolve_proposal(problem, proposal)
    return counts.grid(cuts).split()


def select_best_proposal(problem: Problem, proposals: Sequence[Proposal]) -> Proposal:
    """Return the best of `proposals`, which has one for each of `problem.trend.shapes`."""
    best, best_score, best_bin_count, shape_penalty = Proposal(), -np.inf, 0, 0.0
    for proposal in proposals:
        if proposal.has_solution:
            bins = make_proposal_bins(problem, proposal)
            penalty = problem.get_shape_penalty(classify_shape(bins.mean.tolist()))
            score = proposal.get_ranking_score(float(problem.score(bins).sum())) - penalty
            if is_better_solution(score, len(bins), best_score, best_bin_count):
                best, best_score, best_bin_count = proposal, score, len(bins)
                shape_penalty = penalty
    by_shape = dict(zip(problem.trend.shapes, proposals, strict=True))
    bounds = [by_shape[shape].bound for shape in problem.get_competing_shapes(shape_penalty)]
    proved_bounds = [bound for bound in bounds if bound is not None]
    all_notes = tuple(dict.fromkeys(note for proposal in proposals for note in proposal.notes))
    return replace(
        best,
        proved=all(proposal.proved for proposal in proposals),
        bound=max(proved_bounds) if len(proved_bounds) == len(bounds) else None,
        notes=best.notes if best.has_solution else all_notes,
    )


def _run_method(problem: Problem, method: Method, rng: Generator) -> Proposal:
    min_value, max_value = problem.counts.value_range
    if not min_value < max_value:
        # With at most one cell, the only binning is a single bin.
        bins = problem.make_bins(np.empty(0))
        is_violated = min_value == max_value and bool(problem.broken_by(bins))
        is_feasible = problem.min_bins == 1 and not is_violated
        score = float(problem.score(bins).sum())
        return Proposal(() if is_feasible else None, proved=True, bound=score)
    if problem.min_bins > 1 and _has_too_few_cells(problem):
        return Proposal(proved=True)
    shapes = problem.trend.shapes
    if len(shapes) == 1 or method.capabilities.chooses_shape:
        return method.solve(problem, rng)
    subproblems = [problem.replace_constraint(Trend(shape)) for shape in shapes]
    proposals = [method.solve(subproblem, rng) for subproblem in subproblems]
    return select_best_proposal(problem, proposals)


@shareable
def _replace_min_bins(problem: Problem, min_bins: int) -> Problem:
    return problem.replace_constraint(BinCount(min_bins, problem.max_bins))


@shareable
def _has_too_few_cells(problem: Problem) -> bool:
    """Return True only if no grouping of the cells gives `min_bins` bins of the minimum size."""
    counts = problem.counts
    cells = counts.find_cells_between(*counts.value_range, MAX_BINS)
    if cells is None:
        return False
    # A cell contributes its fraction of the minimum size to a bin, and never more than one bin.
    # The bins between fixed cuts are exempt from that minimum.
    min_count = 0.0 if len(problem.fixed_cuts) else problem.min_bin_size.count
    if not min_count:
        return len(cells) < problem.min_bins
    fractions = np.minimum(problem.make_bins(cells[:-1]).count / min_count, 1)
    return bool(fractions.sum() < problem.min_bins - 1e-9)


def _describe_failure(problem: Problem, proposal: Proposal, method: str) -> str:
    constraint_text = ", ".join(problem.describe_constraints())
    if proposal.proved:
        message = f"no binning on the candidate cuts meets {constraint_text}"
    else:
        message = (
            f"method {method!r} found no binning that meets {constraint_text}, though one may exist"
        )
    if len(problem.fixed_cuts) and problem.min_bins == 1:
        message += "; change `fixed_cuts`, or relax another option, such as trend='none'"
    return "; ".join([message, *proposal.notes, *problem.counts.notes])


def _suggest_methods(problem: Problem) -> str:
    """Return the end of an error message, with the methods that support `problem`."""
    names = [
        name
        for name in METHODS
        if resolve_method(name).capabilities.get_unsupported_reason(problem) is None
    ]
    return f"; choose a method from {format_values(names, 4)}" if names else ""
