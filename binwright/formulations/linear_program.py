"""`mblp`: monotonic binning as a linear program, in CVXPY.

    maximise    sum of score[b] use[b]
    subject to  outflow - inflow = 1 at the source, -1 at the sink, 0 elsewhere;  flow >= 0
    where       use[b] = the flow on the arcs of bin b

The graph has a layer for each number of bins, so the trend and the bin count need no additional
constraints. The constraint matrix is an incidence matrix, so each vertex of the feasible region
is a path.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats
from binwright.base.errors import ColumnError
from binwright.base.validation import Bounds, check_fields
from binwright.core.bins import Bins
from binwright.core.problem import Problem
from binwright.core.registry import LOCAL_CONSTRAINTS, Capabilities, Proposal, register
from binwright.core.search.interval_graph import IntervalGraph
from binwright.core.totals import ALL_TARGETS
from binwright.formulations.deadline import Deadline
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.paths import compute_max_bin_count, compute_total_score
from binwright.formulations.mip.flows import FlowGraph
from binwright.formulations.mip.highs import MODEL_BUILD_LOCK, is_integral
from binwright.formulations.mip.linear import VERTEX_SOLVERS, check_lp_solver, solve_linear_program
from binwright.formulations.mip.model_files import write_model_file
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
from binwright.formulations.tie_penalty import subtract_tie_penalty

_MIN_INTERIOR_FLOW = 1e-4


@dataclass
class LpModel:
    """The CVXPY model that `LinearProgram.build` returns and that `extend` receives.

    Attributes
    ----------
    bins : Bins
        The candidate bins.
    graph : FlowGraph
        The layered graph whose paths are the feasible binnings.
    flow : cvxpy.Variable
        The flow on each arc of `graph`.
    use : cvxpy.Expression
        `use[b]` is 1 if the binning contains `bins[b]`.
    objective : cvxpy.Maximize
        The total score, minus a small penalty per bin that breaks ties.
    constraints : list of cvxpy.Constraint
        The flow balance. Append to this list to add constraints.
    """

    bins: Bins
    graph: FlowGraph
    flow: Any
    objective: Any
    constraints: list[Any]

    @cached_property
    def use(self) -> Any:
        return self.graph.bin_arc_matrix @ self.flow

    @property
    def program(self) -> Any:
        """A `cvxpy.Problem` with the current objective and constraints."""
        import cvxpy as cp

        return cp.Problem(self.objective, self.constraints)

    def write(self, path: str | PathLike[str]) -> None:
        """Save the model for another solver. Its variables are named `x(0)`, `x(1)` and so on.

        Parameters
        ----------
        path : str or path-like
            The output file. The suffix, `.lp` or `.mps`, selects the format.
        """
        from binwright.formulations.mip.standard_form import build_pyomo_model, compile_lp

        with MODEL_BUILD_LOCK:
            write_model_file(build_pyomo_model(compile_lp(self.program)), path)


@register("mblp")
@dataclass(frozen=True)
class LinearProgram:
    """Linear program on a layered network, exact over its candidates.

    Parameters
    ----------
    time_limit : float, default 30
        Time limit for one column, in seconds.
    extend : callable, optional
        Called with each `LpModel` before it is solved; it may add linear constraints.
    solver : str, default "highs"
        An LP solver that CVXPY can reach, such as "scip", "glop", "clarabel" or "gurobi".

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.formulations import LinearProgram
    >>> x, y = [1] * 40 + [2] * 40, [0, 0, 0, 1] * 10 + [0, 1] * 20
    >>> binning = bw.fit(x, y, method=LinearProgram())
    >>> binning.n_bins, binning.status
    (2, 'optimal')
    """

    time_limit: Annotated[float, Bounds(0)] = 30.0
    extend: Callable[[LpModel], object] | None = None
    solver: str = DEFAULT_SOLVER

    capabilities = Capabilities(
        kinds={"numerical"},
        exact=True,
        constraints=LOCAL_CONSTRAINTS,
        chooses_shape=True,
        targets=ALL_TARGETS,
    )

    def __post_init__(self) -> None:
        check_fields(self)
        check_lp_solver(parse_solver_name(self.solver))

    def build(self, problem: Problem) -> LpModel:
        """Build the model without solving it.

        Parameters
        ----------
        problem : Problem
            A numerical problem whose trend is a single shape, such as "ascending".

        Returns
        -------
        LpModel
            The model on the initial candidate cuts.
        """
        if reason := self.capabilities.get_unsupported_reason(problem):
            raise ColumnError(problem.counts.name, f"method 'mblp' {reason}")
        lp_model = self._build_model(problem, make_solver_candidates(FeasibleCutRange(problem)))
        if lp_model is None:
            raise make_infeasible_model_error(problem)
        return lp_model

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        session = SolverSession(self.solver.lower(), Deadline(self.time_limit))
        solver = partial(self.solve_on_candidates, session)
        proposal = solve_with_refinement(FeasibleCutRange(problem), solver)
        proposal = add_solver_details(problem, proposal, session.solver, session.statistics)
        return add_extension_note(proposal) if self.extend else proposal

    def solve_on_candidates(
        self, session: SolverSession, problem: Problem, candidates: Floats
    ) -> Proposal:
        """Solve a problem with one shape; the proposal's bound holds only over `candidates`."""
        deadline = session.deadline
        if not deadline.remaining_seconds:
            return Proposal(notes=(deadline.timeout_note,))
        if (lp_model := self._build_model(problem, candidates)) is None:
            return Proposal(proved=True, bound=-np.inf)
        result = solve_linear_program(lp_model.program, lp_model.flow, deadline, session.solver)
        session.statistics.append(statistics := result.statistics)
        if result.values is not None and session.solver not in VERTEX_SOLVERS:
            # An interior solution mixes tied paths, so find a vertex among the arcs that it uses.
            is_unused = result.values < _MIN_INTERIOR_FLOW
            with MODEL_BUILD_LOCK:
                lp_model.constraints.append(is_unused.astype(float) @ lp_model.flow == 0)
            vertex = solve_linear_program(lp_model.program, lp_model.flow, deadline)
            note = f"{session.solver} solves an LP only approximately, so there is no proof"
            result = replace(vertex, proved=False, notes=(note, *vertex.notes))
        if result.values is None:
            return Proposal(proved=result.proved, notes=result.notes)
        bin_flows = lp_model.graph.bin_arc_matrix @ result.values
        if not is_integral(bin_flows):
            note = "the LP's optimum is fractional; use method 'milp' for the added constraints"
            return Proposal(notes=(note,))
        cuts = lp_model.graph.interval_graph.get_cuts(np.flatnonzero(bin_flows > 0.5))
        score = compute_total_score(problem, cuts)
        bound = score if result.proved else None
        session.statistics[-1] = replace(statistics, root_bound=bound, score=score)
        proposal = Proposal(cuts, None, result.proved, bound, result.notes)
        return apply_extended_objective(proposal, result) if self.extend else proposal

    def _build_model(self, problem: Problem, candidates: Floats) -> LpModel | None:
        """Return the model on `candidates`, or None if they admit no feasible binning."""
        import cvxpy as cp

        intervals = IntervalGraph.from_grid(problem, problem.counts.grid(candidates))
        layer_count = min(compute_max_bin_count(problem), intervals.grid.last_node)
        graph = FlowGraph.from_interval_graph(intervals)
        graph = graph.expand_layers(problem.min_bins, layer_count)
        if not graph.arc_count:
            return None
        with MODEL_BUILD_LOCK:
            flow = cp.Variable(graph.arc_count, "flow", bounds=[0, 1])
            bin_arcs = graph.bin_arc_matrix
            objective = cp.Maximize((subtract_tie_penalty(intervals.scores) @ bin_arcs) @ flow)
            balance = graph.incidence_matrix @ flow == graph.supply
            lp_model = LpModel(intervals.bins, graph, flow, objective, [balance])
            if self.extend:
                self.extend(lp_model)
            return lp_model
