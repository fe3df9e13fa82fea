"""Solve a CVXPY linear program with HiGHS, or with any other solver that CVXPY can reach."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from binwright.formulations.deadline import Deadline
from binwright.formulations.mip.highs import (
    MODEL_BUILD_LOCK,
    OBJECTIVE_SCALE,
    SolverResult,
    make_highs_options,
)
from binwright.formulations.mip.solver_session import DEFAULT_SOLVER, make_missing_solver_error
from binwright.formulations.statistics import SolveStatistics
from binwright.formulations.tie_penalty import compute_max_magnitude

# These end at a vertex, by the simplex method or by crossover. Others only approach the optimum.
VERTEX_SOLVERS = frozenset(
    {"highs", "scip", "scipy", "glop", "glpk", "cbc", "gurobi", "cplex", "xpress", "copt", "mosek"}
)
_INSTALL_HINTS = {"cbc": "run `pip install cylp`", "glpk": "run `pip install cvxopt`"}
_TIME_LIMIT_OPTIONS = {
    "clarabel": "time_limit",
    "glop": "time_limit_sec",
    "gurobi": "TimeLimit",
    "osqp": "time_limit",
    "scip": "limits/time",
    "scs": "time_limit_secs",
}


def check_lp_solver(solver: str) -> None:
    """Raise unless CVXPY can load `solver`."""
    if solver == DEFAULT_SOLVER:
        return
    import cvxpy as cp

    if solver.upper() not in cp.installed_solvers():
        known_solvers = map(str.lower, cp.settings.SOLVERS)
        raise make_missing_solver_error(solver, "CVXPY", known_solvers, _INSTALL_HINTS)


def solve_linear_program(
    program: Any, variable: Any, deadline: Deadline, solver: str = DEFAULT_SOLVER
) -> SolverResult:
    """Return the optimal values of `variable`, or the reason why there are none."""
    from cvxpy import Maximize, SolverError

    # `program.solve` would replace the solver's status with a warning or error that omits it.
    with MODEL_BUILD_LOCK:
        data, solving_chain, inverse_data = program.get_problem_data(solver.upper(), solver_opts={})
        # HiGHS's form has no rows for bounds, so it gives every solver the same count.
        nonzero_count = (
            data if solver == DEFAULT_SOLVER else program.get_problem_data("HIGHS")[0]
        )["A"].nnz
    cost_key = "c" if "c" in data else "q"
    if cost_key in data:
        scale = OBJECTIVE_SCALE if solver in VERTEX_SOLVERS else 1.0
        data[cost_key] = data[cost_key] * (scale / compute_max_magnitude(data[cost_key]))
    start, values, objective_value = time.perf_counter(), None, None
    try:
        options = _make_solver_options(solver, deadline)
        output = solving_chain.solve_via_data(program, data, solver_opts=options)
        status = output["model_status"] if solver == DEFAULT_SOLVER else None
        if status in {None, "kOptimal"}:
            solution = solving_chain.invert(output, inverse_data)
            status = status or solution.status
    except SolverError as error:
        status = str(error)
    if status in {"kOptimal", "optimal"}:
        values = np.ravel(solution.primal_vars[variable.id])
        for each in program.variables():
            each.save_value(solution.primal_vars[each.id])
        objective_value = float(program.objective.value) * (
            1 if isinstance(program.objective, Maximize) else -1
        )
    statistics = SolveStatistics(
        variables=sum(each.size for each in program.variables()),
        constraints=sum(constraint.size for constraint in program.constraints),
        nonzeros=nonzero_count,
        solve_seconds=time.perf_counter() - start,
    )
    if solver == DEFAULT_SOLVER:
        result = SolverResult.from_status(status, values, np.inf, deadline)
    elif status in {"optimal", "infeasible", "infeasible_or_unbounded"}:
        result = SolverResult(values, proved=solver in VERTEX_SOLVERS)
    elif not deadline.remaining_seconds:
        result = SolverResult(notes=(deadline.timeout_note,))
    else:
        result = SolverResult(notes=(f"{solver} failed with the status {status}",))
    return replace(result, statistics=statistics, objective_value=objective_value)


def _make_solver_options(solver: str, deadline: Deadline) -> dict[str, Any]:
    if solver == DEFAULT_SOLVER:
        return {"highs_options": make_highs_options(deadline) | {"solver": "simplex"}}
    # Some solvers read 0 as no limit, and some reject infinity.
    seconds = float(np.clip(deadline.remaining_seconds, 1e-6, 1e6))
    if solver == "scipy":
        return {"scipy_options": {"method": "highs-ds", "time_limit": seconds}}
    return {_TIME_LIMIT_OPTIONS[solver]: seconds} if solver in _TIME_LIMIT_OPTIONS else {}
