"""The Pyomo models of `milp`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pyomo.environ as pyo
from scipy import sparse

from binwright.base.arrays import Floats, Ints
from binwright.core.bins import Bins
from binwright.core.problem import Problem
from binwright.formulations.grouping.subsets import CandidateSubsets
from binwright.formulations.mip.flows import LINK, FlowGraph
from binwright.formulations.mip.highs import SolverResult
from binwright.formulations.mip.matrix_program import MatrixProgram
from binwright.formulations.mip.model_files import write_model_file
from binwright.formulations.mip.pyomo_solvers import solve_with_pyomo
from binwright.formulations.mip.solver_session import DEFAULT_SOLVER, SolverSession
from binwright.formulations.mip.standard_form import add_rows, compile_model, make_linear_expression
from binwright.formulations.tie_penalty import compute_tie_penalty, subtract_tie_penalty

_MAX_REJECTED_SOLUTIONS = 50


@dataclass(frozen=True)
class MipModel:
    """The Pyomo model that `MixedIntegerProgram.build` returns and that `extend` receives.

    Attributes
    ----------
    problem : Problem
        The problem that the model represents.
    bins : Bins
        The candidate bins.
    model : pyomo.environ.ConcreteModel
        `model.use[b]` is 1 if the binning contains `bins[b]`. Add linear constraints to the
        constraint list `model.sums`, or as new components.

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.formulations import MixedIntegerProgram
    >>> x, y = [1] * 40 + [2] * 40, [0, 0, 0, 1] * 10 + [0, 1] * 20
    >>> milp = MixedIntegerProgram().build(bw.problem(x, y, trend="ascending"))
    >>> constraint = milp.model.sums.add(milp.total(milp.bins.share > 0.6) <= 0)
    >>> len(milp.model.use)
    3
    """

    problem: Problem
    bins: Bins
    model: Any

    @classmethod
    def from_candidate_bins(cls, problem: Problem, bins: Bins) -> Self:
        """Build the objective, bin count and sum constraints, but no partition constraints."""
        model = pyo.ConcreteModel("binning")
        mip_model = cls(problem, bins, model)
        model.use = pyo.Var(range(len(bins)), domain=pyo.Binary)
        score = mip_model.total(subtract_tie_penalty(problem.score(bins)))
        model.score = pyo.Objective(expr=score, sense=pyo.maximize)
        bin_count = mip_model.total(np.ones(len(bins)))
        model.bin_count = pyo.Constraint(expr=(problem.min_bins, bin_count, problem.max_bins))
        model.sums = pyo.ConstraintList()
        for constraint in problem.sum_constraints:
            model.sums.add((None, mip_model.total(constraint.cost(bins)), constraint.limit))
        return mip_model

    def total(self, values: Any) -> Any:
        """Sum `values` over the selected bins.

        Parameters
        ----------
        values : array-like
            One number for each element of `bins`.

        Returns
        -------
        pyomo.core.expr.LinearExpression
            The sum of `values[b] * model.use[b]`.
        """
        coefficients = np.asarray(values, np.float64).tolist()
        return make_linear_expression(coefficients, self.model.use.values())

    def add_equations(self, name: str, matrix: Any, variables: list[Any], rhs: Floats) -> None:
        """Add the constraint list `name`: `matrix @ variables == rhs`, for a CSR `matrix`."""
        add_rows(self.model, name, matrix, variables, np.column_stack([rhs, rhs]))

    def write(self, path: str | PathLike[str]) -> None:
        """Save the model for another solver.

        Parameters
        ----------
        path : str or path-like
            The output file. The suffix, `.lp` or `.mps`, selects the format.
        """
        write_model_file(self.model, path)

    def solve(
        self, session: SolverSession, gap: float, is_accepted: Callable[[Ints], bool]
    ) -> SolverResult:
        """Return the values of `model.use`.

        If `is_accepted` rejects the selected bin indices, exclude that solution and solve again.
        """
        program, bound = compile_model(self.model), np.inf
        if program is None:
            return SolverResult(proved=True, bound=-np.inf)
        # The solver's bound is on the penalised scores, so add the largest total tie penalty.
        max_penalty = compute_tie_penalty(self.problem.score(self.bins)) * self.problem.max_bins
        for _ in range(_MAX_REJECTED_SOLUTIONS):
            result = _solve_program(program, session, gap)
            bound = min(bound, result.bound + max_penalty)
            if result.values is None:
                return replace(result, bound=bound)
            selection = result.values[: len(self.bins)].round()
            if is_accepted(np.flatnonzero(selection)):
                value = float(program.objective @ result.values) + program.offset
                return replace(result, values=selection, bound=bound, objective_value=value)
            program = program.append_row(selection, float(selection.sum()) - 1)
        note = f"stopped after cutting off {_MAX_REJECTED_SOLUTIONS} solutions"
        return SolverResult(bound=bound, notes=(note,))


def _solve_program(program: MatrixProgram, session: SolverSession, gap: float) -> SolverResult:
    """Solve with the session's solver, and record the statistics."""
    if session.solver == DEFAULT_SOLVER:
        result = program.maximize_objective(session.deadline, gap)
        root_bound = result.statistics.root_bound
    else:
        result = solve_with_pyomo(program, session.solver, session.deadline, gap)
        root_bound = program.compute_root_bound(session.deadline)
    session.statistics.append(
        replace(
            result.statistics,
            root_bound=None if root_bound == np.inf else root_bound,
            score=None if result.values is None else float(program.objective @ result.values),
        )
    )
    return result


def build_interval_model(graph: FlowGraph) -> MipModel | None:
    """Return the model whose selected bins form one path in `graph`; None if there is no path."""
    bin_indices, arc_counts = np.unique(
        graph.bin_index[graph.bin_index != LINK], return_counts=True
    )
    if not len(bin_indices):
        return None
    intervals = graph.interval_graph
    mip_model = MipModel.from_candidate_bins(intervals.problem, intervals.bins[bin_indices])
    model, bin_variables = mip_model.model, list(mip_model.model.use.values())
    # If a bin has one arc, `use` is that arc's flow. With a turn, a bin has arcs in both phases.
    needs_variable = ~np.isin(graph.bin_index, bin_indices[arc_counts == 1])
    model.flow = pyo.Var(np.flatnonzero(needs_variable).tolist(), domain=pyo.NonNegativeReals)
    variables = [*bin_variables, *model.flow.values()]
    variable_indices = np.where(
        needs_variable,
        len(bin_variables) + needs_variable.cumsum() - 1,
        bin_indices.searchsorted(graph.bin_index),
    )
    arc_variables = [variables[index] for index in variable_indices.tolist()]
    mip_model.add_equations("balance", graph.incidence_matrix, arc_variables, graph.supply)
    # For the other bins, `use` equals the total flow on their arcs.
    if (is_coupled := arc_counts > 1).any():
        blocks = [graph.bin_arc_matrix[bin_indices], -sparse.eye_array(len(bin_variables))]
        coupling = sparse.hstack(blocks, format="csr")[is_coupled]
        rhs = np.zeros(coupling.shape[0])
        mip_model.add_equations("through", coupling, arc_variables + bin_variables, rhs)
    return mip_model


def build_partition_model(subsets: CandidateSubsets) -> MipModel | None:
    """Return the model whose selected subsets partition the levels; None without subsets."""
    if not len(subsets.bins):
        return None
    mip_model = MipModel.from_candidate_bins(subsets.problem, subsets.bins)
    matrix = sparse.csr_array(subsets.membership.T, dtype=float)
    variables = list(mip_model.model.use.values())
    mip_model.add_equations("once", matrix, variables, np.ones(len(subsets.parts)))
    return mip_model
