"""`milp`: a mixed-integer program in Pyomo, with a binary variable for each allowed bin.

    maximise    sum of score[b] use[b]
    subject to  min_bins <= sum of use[b] <= max_bins
                sum of cost[b] use[b] <= limit, for each sum constraint

For a numerical column, one unit of flow goes from source to sink, and use[b] is the flow through
bin b. For a categorical column, use[b] sums to 1 over the subsets that contain each level.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats, Ints
from binwright.base.errors import ColumnError
from binwright.base.validation import Bounds, check_fields
from binwright.core.constraints import Constraint
from binwright.core.problem import SCORE_TOLERANCE, Problem
from binwright.core.registry import Capabilities, Proposal, register
from binwright.core.search.interval_graph import IntervalGraph
from binwright.core.totals import ALL_TARGETS
from binwright.formulations.deadline import Deadline
from binwright.formulations.dp.bounds import get_tightest_bound
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.paths import compute_total_score
from binwright.formulations.dynamic_program import DynamicProgram
from binwright.formulations.grouping.ordered_partition_search import OrderedPartitionSearch
from binwright.formulations.grouping.partition_bound import compute_partition_bound
from binwright.formulations.grouping.regrouping import optimize_grouping
from binwright.formulations.grouping.subsets import (
    MAX_EXACT_LEVELS,
    CandidateSubsets,
    Groups,
    compute_grouping_score,
)
from binwright.formulations.mip.flows import FlowGraph
from binwright.formulations.mip.highs import MODEL_BUILD_LOCK
from binwright.formulations.mip.shape_search import (
    add_extension_note,
    apply_extended_objective,
    make_infeasible_model_error,
    make_solver_candidates,
    solve_with_refinement,
)
from binwright.formulations.mip.solver_session import (
    DEFAULT_SOLVER,
    SolverSession,
    parse_solver_name,
)
from binwright.formulations.statistics import add_solver_details

if TYPE_CHECKING:
    from binwright.formulations.mip.mip_model import MipModel

# An alias is evaluated lazily, so `check_fields` resolves annotations without importing Pyomo.
type _DeferredMipModel = MipModel


@register("milp")
@dataclass(frozen=True)
class MixedIntegerProgram:
    """Mixed-integer program: limits on the whole binning, and any grouping of levels.

    Parameters
    ----------
    time_limit : float, default 30
        Time limit for one column, in seconds.
    gap : float, default 0
        Relative optimality gap at which the solver may stop.
    extend : callable, optional
        Called with each `MipModel` before it is solved; it may add linear constraints.
    solver : str, default "highs"
        A MILP solver that Pyomo can reach, such as "scip", "cbc", "glpk" or "gurobi".

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.formulations import MixedIntegerProgram
    >>> x = ["a"] * 10 + ["b"] * 80 + ["c"] * 10
    >>> y = [1] + [0] * 9 + [0, 1] * 40 + [1] * 6 + [0] * 4
    >>> bw.fit(x, y, method=MixedIntegerProgram(), min_share=0.2).groups
    (('a', 'c'), ('b',))
    """

    time_limit: Annotated[float, Bounds(0)] = 30.0
    gap: Annotated[float, Bounds(0, 1)] = 0.0
    extend: Callable[[_DeferredMipModel], object] | None = None
    solver: str = DEFAULT_SOLVER

    capabilities = Capabilities(
        exact=True, constraints=(Constraint,), chooses_shape=True, targets=ALL_TARGETS
    )

    def __post_init__(self) -> None:
        check_fields(self)
        if (solver := parse_solver_name(self.solver)) != DEFAULT_SOLVER:
            from binwright.formulations.mip.pyomo_solvers import load_solver

            load_solver(solver)

    def build(self, problem: Problem) -> MipModel:
        """Build the model without solving it.

        Parameters
        ----------
        problem : Problem
            A numerical problem whose trend is a single shape, such as "ascending", or a
            categorical problem with at most 15 levels and no pair or triple constraint.

        Returns
        -------
        MipModel
            The model on the initial candidate cuts, or on all subsets of the levels.
        """
        candidates: Floats | CandidateSubsets
        if problem.counts.kind == "numerical":
            candidates = make_solver_candidates(FeasibleCutRange(problem))
        elif ordered_constraints := (*problem.pair_constraints, *problem.triple_constraints):
            raise ColumnError(
                problem.counts.name,
                "the set partitioning model cannot express the constraints "
                f"{', '.join(map(str, ordered_constraints))}; remove them, or call "
                "fit(method='milp'), which enforces them outside the model",
            )
        else:
            candidates = CandidateSubsets.from_all_levels(problem)
        if (mip_model := self._build_model(problem, candidates)) is None:
            raise make_infeasible_model_error(problem)
        return mip_model

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        session = SolverSession(self.solver.lower(), Deadline(self.time_limit))
        is_numerical = problem.counts.kind == "numerical"
        if is_numerical or self.extend or problem.sum_constraints:
            solver = partial(self._solve_on_candidates, session)
            proposal = solve_with_refinement(FeasibleCutRange(problem), solver)
        else:
            proposal = DynamicProgram().solve(problem, rng)
        if not is_numerical:
            proposal = self._optimize_grouping(session, problem, proposal)
        proposal = add_solver_details(problem, proposal, session.solver, session.statistics)
        return add_extension_note(proposal) if self.extend else proposal

    def _optimize_grouping(
        self, session: SolverSession, problem: Problem, initial: Proposal
    ) -> Proposal:
        """Search all groupings, unless the cuts of `initial` attain a bound that covers them."""
        if initial.cuts is not None and not self.extend:
            score = compute_total_score(problem, np.asarray(initial.cuts))
            bound = get_tightest_bound(initial.bound, compute_partition_bound(problem))
            if bound is not None and score >= bound - SCORE_TOLERANCE:
                return replace(initial, proved=True, bound=bound)
        return optimize_grouping(problem, initial, partial(self._solve_on_subsets, session))

    def _build_model(
        self, problem: Problem, candidates: Floats | CandidateSubsets
    ) -> MipModel | None:
        """Return the model on candidate cuts or subsets, or None if they admit no binning."""
        from binwright.formulations.mip.mip_model import build_interval_model, build_partition_model

        with MODEL_BUILD_LOCK:
            if isinstance(candidates, CandidateSubsets):
                mip_model = build_partition_model(candidates)
            else:
                intervals = IntervalGraph.from_grid(problem, problem.counts.grid(candidates))
                mip_model = build_interval_model(FlowGraph.from_interval_graph(intervals))
            if mip_model and self.extend:
                self.extend(mip_model)
        return mip_model

    def _solve_on_candidates(
        self, session: SolverSession, problem: Problem, candidates: Floats
    ) -> Proposal:
        if not session.deadline.remaining_seconds:
            return Proposal(notes=(session.deadline.timeout_note,))
        if (mip_model := self._build_model(problem, candidates)) is None:
            return Proposal(proved=True, bound=-np.inf)

        def is_accepted(bin_indices: Ints) -> bool:
            # Solvers tolerate a constraint violation of 1e-6, and the evaluator does not.
            return not problem.broken_by(mip_model.bins[bin_indices])

        result = mip_model.solve(session, self.gap, is_accepted)
        cuts, bound = None, result.bound
        if result.values is not None:
            cuts = candidates[mip_model.bins.start[result.values == 1][1:] - 1]
            bound = compute_total_score(problem, cuts) if result.proved else bound
        proposal = Proposal(cuts, None, result.proved, bound, result.notes)
        return apply_extended_objective(proposal, result) if self.extend else proposal

    def _solve_on_subsets(
        self, session: SolverSession, subsets: CandidateSubsets, incumbent: Groups | None
    ) -> Proposal:
        problem = subsets.problem
        if (mip_model := self._build_model(problem, subsets)) is None:
            return Proposal(proved=True)
        # The model omits pair and triple constraints. `OrderedPartitionSearch` enforces them if it
        # applies; otherwise the solver excludes each violating solution in turn.
        can_search = len(subsets.parts) <= MAX_EXACT_LEVELS and not self.extend

        def is_accepted(indices: Ints) -> bool:
            return (
                can_search or compute_grouping_score(problem, subsets.get_groups(indices)) > -np.inf
            )

        result = mip_model.solve(session, self.gap, is_accepted)
        groups, bound = None, result.bound
        if result.values is not None:
            groups = subsets.get_groups(np.flatnonzero(result.values))
            if (score := compute_grouping_score(problem, groups)) == -np.inf:
                return OrderedPartitionSearch(
                    subsets, session.deadline, incumbent
                ).find_best_grouping()
            bound = score if result.proved else bound
        proposal = Proposal(None, groups, result.proved, bound, result.notes)
        return apply_extended_objective(proposal, result) if self.extend else proposal
