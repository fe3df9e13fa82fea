"""The solver, time limit and statistics that all models of one column share."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from binwright.base.errors import BinwrightError, make_unknown_name_error
from binwright.formulations.deadline import Deadline
from binwright.formulations.statistics import SolveStatistics

DEFAULT_SOLVER = "highs"

_PYPI_PACKAGES = {
    "copt": "coptpy",
    "cplex": "cplex",
    "glop": "ortools",
    "gurobi": "gurobipy",
    "mosek": "mosek",
    "pdlp": "ortools",
    "scip": "pyscipopt",
    "xpress": "xpress",
}


@dataclass(frozen=True)
class SolverSession:
    solver: str
    deadline: Deadline
    statistics: list[SolveStatistics] = field(default_factory=list)


def parse_solver_name(solver: object) -> str:
    if not isinstance(solver, str):
        raise BinwrightError(f"solver must be a name, such as 'highs' or 'scip', not {solver!r}")
    return solver.lower()


def make_missing_solver_error(
    solver: str, library: str, known_solvers: Iterable[str], install_hints: dict[str, str]
) -> BinwrightError:
    """Return the error for a `solver` that `library` does not know, or cannot load."""
    names = sorted(known_solvers)
    if solver not in names:
        return make_unknown_name_error(f"{library} solver", solver, names)
    hints = {name: f"run `pip install {package}`" for name, package in _PYPI_PACKAGES.items()}
    hint = (hints | install_hints).get(solver, f"install it as {library}'s documentation describes")
    return BinwrightError(
        f"solver {solver!r} is not installed or not licensed; {hint}, or use "
        f"solver={DEFAULT_SOLVER!r}"
    )
