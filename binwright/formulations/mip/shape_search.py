"""Run an LP or MILP solver on each shape of the trend, and bound the best result."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from binwright.base.arrays import Floats
from binwright.base.errors import ColumnError
from binwright.core.constraints import PairConstraint, TripleConstraint
from binwright.core.problem import Problem
from binwright.core.registry import Proposal
from binwright.core.search.path_finder import BinPath
from binwright.core.solving import select_best_proposal
from binwright.core.trend import Trend
from binwright.formulations.dp.bounds import compute_upper_bound, get_tightest_bound
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.paths import compute_total_score, find_best_paths
from binwright.formulations.dp.refinement import (
    DEFAULT_EXHAUSTIVE_CUT_COUNT,
    find_refined_paths,
    make_dense_candidates,
    make_initial_candidates,
    refine_paths,
    subsample_cuts,
)
from binwright.formulations.mip.highs import SolverResult

MAX_EXHAUSTIVE_CUTS = 80
MAX_SOLVER_CANDIDATES = 400
_MAX_NEW_CANDIDATES = 100  # in each refinement iteration
_PRUNING_TOLERANCE = 1e-9
_MAX_CUTS_WITH_TRIPLES = 24  # the model's size grows with the fourth power of this number

# Solves a problem with one shape on candidate cuts. Its bound holds only over those candidates.
type ShapeSolver = Callable[[Problem, Floats], Proposal]


def make_solver_candidates(cut_range: FeasibleCutRange) -> Floats:
    """Return the explicit candidates or, under "auto", all cuts or the initial candidates."""
    problem = cut_range.problem
    if problem.candidates == "auto" and problem.triple_constraints:
        return _make_candidates_for_triples(cut_range)
    if problem.candidates == "auto":
        all_cuts = cut_range.get_all_cuts(MAX_EXHAUSTIVE_CUTS)
        return make_initial_candidates(cut_range) if all_cuts is None else all_cuts
    if len(candidates := problem.candidate_cuts(0)) > MAX_SOLVER_CANDIDATES:
        raise ColumnError(
            problem.counts.name,
            f"{len(candidates)} candidates are over the limit of {MAX_SOLVER_CANDIDATES} for an LP "
            "or MILP; reduce `candidates`, or use method 'dplc' or 'bb'",
        )
    return candidates


def solve_with_refinement(cut_range: FeasibleCutRange, solver: ShapeSolver) -> Proposal:
    """Solve every shape and, under `candidates="auto"`, refine the candidates."""
    problem = cut_range.problem
    proposals = _solve_each_shape(cut_range, make_solver_candidates(cut_range), solver)
    is_refined = problem.candidates == "auto" and not problem.triple_constraints
    if is_refined and cut_range.get_all_cuts(MAX_EXHAUSTIVE_CUTS) is None:
        # Dense candidates are tractable only for a flow model without side constraints.
        has_side_constraints = problem.pair_constraints or problem.sum_constraints
        is_infeasible = all(
            proposal.proved and not proposal.has_solution for proposal in proposals.values()
        )
        if is_infeasible and not has_side_constraints:
            proposals = _solve_each_shape(cut_range, make_dense_candidates(cut_range), solver)
        _refine_proposals(cut_range, proposals, solver)
    return _combine_proposals(problem, proposals)


def solve_shapes(cut_range: FeasibleCutRange, candidates: Floats, solver: ShapeSolver) -> Proposal:
    """Solve every shape on `candidates`, without refinement, and return the best proposal."""
    return _combine_proposals(cut_range.problem, _solve_each_shape(cut_range, candidates, solver))


def add_extension_note(proposal: Proposal) -> Proposal:
    """Record that the status or failure refers to a model that `extend` has modified."""
    return replace(proposal, notes=(*proposal.notes, "the model was changed by `extend`"))


def apply_extended_objective(proposal: Proposal, result: SolverResult) -> Proposal:
    """Rank `proposal` by the extended model's objective, whose bound is not the problem's."""
    return replace(proposal, bound=None, objective_value=result.objective_value)


def make_infeasible_model_error(problem: Problem) -> ColumnError:
    return ColumnError(
        problem.counts.name,
        "cannot build the model, because no binning on the candidates meets "
        f"{', '.join(map(str, problem.constraints))}; relax a constraint or add candidates",
    )


def _make_candidates_for_triples(cut_range: FeasibleCutRange) -> Floats:
    """Return all cuts if they are few, and else a sample with the cuts of the dynamic program."""
    if (all_cuts := cut_range.get_all_cuts(_MAX_CUTS_WITH_TRIPLES)) is not None:
        return all_cuts
    problem = cut_range.problem
    sample = subsample_cuts(make_initial_candidates(cut_range), _MAX_CUTS_WITH_TRIPLES)
    if (all_cuts := cut_range.get_all_cuts(DEFAULT_EXHAUSTIVE_CUT_COUNT)) is None:
        paths = find_refined_paths(cut_range, lambda _: None)
    else:
        paths = find_best_paths(problem, all_cuts, problem.trend.shapes)
    cut_sets = [sample, problem.fixed_cuts, *(path.cuts for path in paths.values())]
    return np.unique(np.concatenate(cut_sets))


def _solve_each_shape(
    cut_range: FeasibleCutRange, candidates: Floats, solver: ShapeSolver
) -> dict[str, Proposal]:
    """Return a proposal for each shape, with a bound that holds over all cuts."""
    problem = cut_range.problem
    is_numerical = problem.counts.kind == "numerical"
    all_cuts = cut_range.get_all_cuts(len(candidates)) if is_numerical else None
    is_exhaustive = all_cuts is not None and np.isin(all_cuts, candidates).all()
    upper_bounds = {shape: compute_upper_bound(cut_range, shape) for shape in problem.trend.shapes}
    proposals, best_merit = {}, -np.inf
    # The most promising bound comes first, so that its solution can prune the other shapes.
    for shape in sorted(upper_bounds, key=lambda shape: -(upper_bounds[shape] or -np.inf)):
        upper_bound = upper_bounds[shape]
        if upper_bound is not None and upper_bound < best_merit - _PRUNING_TOLERANCE:
            proposals[shape] = Proposal(proved=True, bound=upper_bound)
            continue
        proposal = _solve_with_lazy_pair_constraints(problem, shape, candidates, solver)
        solver_bound = proposal.bound if is_exhaustive else None
        if solver_bound is None or not proposal.proved:
            proposal = replace(proposal, bound=get_tightest_bound(solver_bound, upper_bound))
        proposals[shape] = proposal
        # The bounds are on the problem's objective, so they cannot prune an extended one.
        if proposal.cuts is not None and proposal.objective_value is None:
            best_merit = max(
                best_merit, problem.merit(problem.make_bins(np.asarray(proposal.cuts)))
            )
    return {shape: proposals[shape] for shape in problem.trend.shapes}


def _combine_proposals(problem: Problem, proposals: dict[str, Proposal]) -> Proposal:
    # An early stop in any shape prevents a proof, so keep the notes of all shapes.
    notes = dict.fromkeys(note for proposal in proposals.values() for note in proposal.notes)
    return replace(select_best_proposal(problem, list(proposals.values())), notes=tuple(notes))


def _refine_proposals(
    cut_range: FeasibleCutRange, proposals: dict[str, Proposal], solver: ShapeSolver
) -> None:
    """Update `proposals` in place with the cuts, proof status and notes of the refinement."""
    problem = cut_range.problem

    def make_path(proposal: Proposal) -> BinPath | None:
        if proposal.cuts is None:
            return None
        cuts = np.asarray(proposal.cuts)
        return BinPath(cuts, proposal.get_ranking_score(compute_total_score(problem, cuts)))

    def solve_shape(shape: str, candidates: Floats) -> BinPath | None:
        current = proposals[shape]
        refined = _solve_with_lazy_pair_constraints(problem, shape, candidates, solver)
        proposals[shape] = replace(
            current, proved=current.proved and refined.proved, notes=current.notes + refined.notes
        )
        return make_path(refined)

    paths = refine_paths(
        cut_range,
        {shape: path for shape in proposals if (path := make_path(proposals[shape]))},
        solve_shape,
        # The bound is on the problem's objective, so it cannot prune an extended one.
        lambda shape: proposals[shape].bound if proposals[shape].objective_value is None else None,
        max_new_candidates=_MAX_NEW_CANDIDATES,
    )
    for shape, path in paths.items():
        value = None if proposals[shape].objective_value is None else path.score
        proposals[shape] = replace(proposals[shape], cuts=path.cuts, objective_value=value)


def _solve_with_lazy_pair_constraints(
    problem: Problem, shape: str, candidates: Floats, solver: ShapeSolver
) -> Proposal:
    """Solve `shape`, adding the costly pair and triple constraints only if they are violated."""
    problem = problem.replace_constraint(Trend(shape))
    relaxed = solver(problem.drop_constraints(PairConstraint, TripleConstraint), candidates)
    if relaxed.cuts is None or not problem.broken_by(problem.make_bins(np.asarray(relaxed.cuts))):
        return relaxed
    constrained = solver(problem, candidates)
    return replace(constrained, bound=get_tightest_bound(constrained.bound, relaxed.bound))
