"""Improve a grouping that is contiguous in event rate order by searching arbitrary groupings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from binwright.core.problem import SCORE_TOLERANCE, Problem
from binwright.core.registry import Proposal
from binwright.formulations.dp.bounds import get_tightest_bound
from binwright.formulations.dp.paths import compute_max_bin_count
from binwright.formulations.grouping.subsets import (
    MAX_EXACT_LEVELS,
    CandidateSubsets,
    Groups,
    compute_grouping_score,
    make_quantile_groups,
)

_MAX_NEIGHBORHOODS = 10

# Takes candidate subsets and the incumbent. Its proof and bound hold only over those subsets.
type SubsetSolver = Callable[[CandidateSubsets, Groups | None], Proposal]


def optimize_grouping(problem: Problem, initial: Proposal, solver: SubsetSolver) -> Proposal:
    """Improve on the cuts of `initial`: exactly up to MAX_EXACT_LEVELS, else by local search."""
    groups: Groups | None = None
    if initial.cuts is not None:
        groups = problem.counts.convert_cuts_to_groups(np.asarray(initial.cuts))
    score, bound = initial.get_ranking_score(compute_grouping_score(problem, groups)), initial.bound
    if len(problem.counts.levels) <= MAX_EXACT_LEVELS:
        proposal = solver(CandidateSubsets.from_all_levels(problem), groups)
        new_score = proposal.get_ranking_score(compute_grouping_score(problem, proposal.groups))
        if not proposal.proved and score > new_score:
            proposal = replace(proposal, groups=groups)
        return replace(proposal, bound=get_tightest_bound(bound, proposal.bound))
    notes, start_groups, has_restarted = initial.notes, groups, False
    # `bound` is on the problem's objective, so it proves nothing about an extended one.
    target_score = np.inf if bound is None or initial.objective_value is not None else bound
    for _ in range(_MAX_NEIGHBORHOODS):
        if groups is not None and score >= target_score - SCORE_TOLERANCE:
            return Proposal(groups=groups, proved=True, bound=bound)
        proposal = solver(CandidateSubsets.from_neighborhood(problem, start_groups), groups)
        notes = proposal.notes
        new_score = proposal.get_ranking_score(compute_grouping_score(problem, proposal.groups))
        if new_score > score + SCORE_TOLERANCE:
            groups, start_groups, score = proposal.groups, proposal.groups, new_score
        elif groups is None or has_restarted or len(groups) >= compute_max_bin_count(problem):
            break
        else:
            # A move never adds a group, so restart once from a quantile split with one more.
            start_groups, has_restarted = make_quantile_groups(problem, len(groups) + 1), True
    note = f"with over {MAX_EXACT_LEVELS} levels, not every grouping was searched"
    return Proposal(groups=groups, bound=bound, notes=(note, *notes))
