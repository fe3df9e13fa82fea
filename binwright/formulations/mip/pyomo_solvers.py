"""Solve a `MatrixProgram` with any MILP solver that Pyomo can reach."""

import subprocess
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import ApplicationError
from pyomo.common.log import LoggingIntercept
from pyomo.contrib.solver.common.factory import SolverFactory

from binwright.base.arrays import Floats
from binwright.formulations.deadline import Deadline
from binwright.formulations.mip.highs import (
    MODEL_BUILD_LOCK,
    OBJECTIVE_SCALE,
    SolverResult,
    is_integral,
)
from binwright.formulations.mip.matrix_program import MatrixProgram
from binwright.formulations.mip.solver_session import make_missing_solver_error
from binwright.formulations.mip.standard_form import build_pyomo_model
from binwright.formulations.tie_penalty import compute_max_magnitude

_INSTALL_HINTS = {
    "cbc": "put the program `cbc` (conda-forge: coin-or-cbc) on PATH",
    "glpk": "put the program `glpsol` (conda-forge: glpk) on PATH",
}
# Pyomo's legacy interfaces have no common option for the relative gap.
_LEGACY_GAP_OPTIONS = {"cbc": "ratioGap", "glpk": "mipgap", "cplex": "mip_tolerances_mipgap"}
_NODE_COUNT_KEYS = "NNodes", "NodeCount", "node_count"  # of SCIP, Gurobi and Xpress
# The termination conditions of both interfaces.
_OPTIMAL = {"convergenceCriteriaSatisfied", "optimal"}
_INFEASIBLE = {"provenInfeasible", "infeasible", "infeasibleOrUnbounded"}
_TIME_LIMIT = "maxTimeLimit"
# For an objective scaled to OBJECTIVE_SCALE. Solvers that write files round their bounds.
_PROOF_TOLERANCE = 1e-4


@dataclass(frozen=True)
class _Termination:
    condition: str
    has_solution: bool = False
    bound: float | None = None
    node_count: int | None = None


def load_solver(name: str) -> Any:
    """Return Pyomo's interface to the solver, preferring its Python library to its program."""
    with MODEL_BUILD_LOCK, LoggingIntercept(module="pyomo"):
        for interface_name in f"{name}_direct", name:
            if interface_name in SolverFactory:
                if (interface := SolverFactory(interface_name)).available():
                    return interface
            elif interface_name in pyo.SolverFactory:
                interface = pyo.SolverFactory(interface_name)
                if interface.available(exception_flag=False):
                    return interface
    names = {known.removesuffix("_direct") for known in (*SolverFactory, *pyo.SolverFactory)}
    known_solvers = (known for known in names if "_" not in known or known == name)
    raise make_missing_solver_error(name, "Pyomo", known_solvers, _INSTALL_HINTS)


def solve_with_pyomo(
    program: MatrixProgram, solver: str, deadline: Deadline, gap: float
) -> SolverResult:
    """Solve the whole of `program`. A proof needs a dual bound that meets the solution."""
    scale = OBJECTIVE_SCALE / compute_max_magnitude(program.objective)
    # Pyomo's interfaces redirect the process's output, so only one may run at a time.
    with MODEL_BUILD_LOCK:
        model = build_pyomo_model(replace(program, objective=program.objective * scale))
        interface, start = load_solver(solver), time.perf_counter()
        if not deadline.remaining_seconds:
            termination = _Termination(_TIME_LIMIT)
        elif hasattr(interface, "api_version") and interface.api_version().name == "V2":
            termination = _run_solver(interface, model, deadline, gap)
        else:
            termination = _run_legacy_solver(interface, solver, model, deadline, gap)
    statistics = program.make_statistics(termination.node_count, time.perf_counter() - start)
    values: Floats | None = None
    if termination.has_solution:
        values = np.array([variable.value or 0.0 for variable in model.x.values()])
        values = values if is_integral(values[program.is_integer]) else None
    bound = np.inf if termination.bound is None else termination.bound / scale
    if termination.condition in _INFEASIBLE:
        result = SolverResult(None, True, -np.inf)
    elif termination.condition == _TIME_LIMIT or (
        values is None and not deadline.remaining_seconds
    ):
        result = SolverResult(values, False, bound, (deadline.timeout_note,))
    elif termination.condition in _OPTIMAL and values is not None:
        score = float(program.objective @ values)
        proved = abs(bound - score) * scale <= _PROOF_TOLERANCE
        note = f"stopped within a gap of {gap:g}" if gap else f"{solver} did not close its gap"
        result = SolverResult(values, proved, bound, () if proved else (note,))
    else:
        result = SolverResult(
            notes=(f"{solver} gave no integer solution, with the status {termination.condition}",)
        )
    return replace(result, statistics=statistics)


def _run_solver(interface: Any, model: Any, deadline: Deadline, gap: float) -> _Termination:
    gap_options = {"rel_gap": gap, "abs_gap": 0.0} if "rel_gap" in interface.config else {}
    results = interface.solve(
        model,
        time_limit=min(deadline.remaining_seconds, 1e9),
        load_solutions=False,
        raise_exception_on_nonoptimal_result=False,
        **gap_options,
    )
    if has_solution := results.solution_status.name in {"optimal", "feasible"}:
        results.solution_loader.load_vars()
    node_counts = (results.extra_info[key] for key in _NODE_COUNT_KEYS if key in results.extra_info)
    return _Termination(
        results.termination_condition.name,
        has_solution,
        results.objective_bound,
        next(map(int, node_counts), None),
    )


def _run_legacy_solver(
    interface: Any, solver: str, model: Any, deadline: Deadline, gap: float
) -> _Termination:
    options = {_LEGACY_GAP_OPTIONS[solver]: gap} if solver in _LEGACY_GAP_OPTIONS else {}
    seconds = int(np.ceil(min(deadline.remaining_seconds, 1e6)))
    with LoggingIntercept(module="pyomo"):
        try:
            results = interface.solve(
                model, timelimit=seconds, options=options, load_solutions=False
            )
        except subprocess.TimeoutExpired:
            return _Termination(_TIME_LIMIT)
        except ApplicationError as error:
            return _Termination(str(error))
        condition = results.solver.termination_condition.name
        if condition == "feasible" and not deadline.remaining_seconds:  # as GLPK reports it
            condition = _TIME_LIMIT
        if has_solution := bool(len(results.solution)) and condition in {*_OPTIMAL, _TIME_LIMIT}:
            model.solutions.load_from(results)
    node_count = results.solver.statistics.branch_and_bound.number_of_created_subproblems
    # These interfaces parse bounds from logs, with few digits and unreliable signs. An optimal
    # termination is a proof only if the solver's gap option was set to 0.
    is_proved = has_solution and condition in _OPTIMAL and bool(options) and not gap
    return _Termination(
        condition,
        has_solution,
        pyo.value(model.objective) if is_proved else None,
        int(node_count) if str(node_count).isdigit() else None,
    )
