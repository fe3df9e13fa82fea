"""The options, numerical tolerances and status translation that all HiGHS calls share."""

import math
import threading
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from binwright.base.arrays import Floats
from binwright.formulations.deadline import Deadline
from binwright.formulations.statistics import SolveStatistics

# Pyomo and CVXPY use global state while they build and compile, and columns run on threads.
MODEL_BUILD_LOCK = threading.RLock()
# Scale the largest objective coefficient to 1e5, so that the tie penalty (1e-10 x 1e5 = 1e-5)
# exceeds HiGHS's absolute tolerances (1e-7, 1e-6).
OBJECTIVE_SCALE = 1e5
INTEGRALITY_TOLERANCE = 1e-6

# The score of a binning is bounded, so "unbounded or infeasible" means infeasible.
_INFEASIBLE_STATUSES = {"kInfeasible", "kUnboundedOrInfeasible"}


@dataclass(frozen=True)
class SolverResult:
    """The result of a solver run. `proved` without `values` means proved infeasibility."""

    values: Floats | None = None
    proved: bool = False
    bound: float = math.inf
    notes: tuple[str, ...] = ()
    statistics: SolveStatistics = field(default_factory=SolveStatistics)
    objective_value: float | None = None  # of the model as a maximisation, with any extension

    @classmethod
    def from_status(
        cls, status: str, values: Floats | None, bound: float, deadline: Deadline
    ) -> Self:
        """Translate `status`, the name of a `HighsModelStatus`."""
        if status == "kOptimal":
            return cls(values, True, bound)
        if status in _INFEASIBLE_STATUSES:
            return cls(None, True, -math.inf)
        if status == "kTimeLimit":
            return cls(values, False, bound, (deadline.timeout_note,))
        # With any other status, neither `values` nor `bound` is reliable.
        return cls(notes=(f"HiGHS failed with the status {status.removeprefix('k')}",))


def make_highs_options(deadline: Deadline) -> dict[str, Any]:
    return {
        "time_limit": deadline.remaining_seconds,
        "output_flag": False,
        "parallel": "off",
        "presolve": "off",  # it removes little from these LPs, and is slower than the simplex run
    }


def is_integral(values: Floats) -> bool:
    return bool((np.abs(values - values.round()) <= INTEGRALITY_TOLERANCE).all())
