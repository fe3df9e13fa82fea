"""The methods that the studies compare: every registered method, and optbinning."""

import time
from collections.abc import Callable
from typing import Any

import binwright as bw
from binwright.core.registry import Method, get_method_name
from binwright.fitting.trials import list_methods
from experiments.timing import measure_seconds

DEFAULT, PEER = bw.Options.method, "optbinning"
TIME_LIMIT = 2  # seconds for a column, in the studies that report time


def get_methods(kind: str | None = None) -> dict[str, Method]:
    """Return the methods that support `kind` by name, with the default first."""
    supported = (
        method for method in list_methods() if kind is None or kind in method.capabilities.kinds
    )
    return {get_method_name(method): method for method in supported}


def reached_time_limit(fitted: Any) -> bool:
    """Whether either library's fit ended at its time limit, with bins or with an error."""
    if isinstance(fitted, bw.ColumnError):
        return "time limit" in fitted.reason
    if isinstance(fitted, bw.Binning):
        return any("time limit" in note for note in fitted.notes)
    return fitted.status in {"FEASIBLE", "UNKNOWN"}


def run_timed[R](function: Callable[[], R], is_warm: bool = True) -> tuple[R, float]:
    """Return the result and its seconds; a call under 20 ms or not `is_warm` is timed again."""
    start = time.perf_counter()
    result = function()
    first_seconds = time.perf_counter() - start
    best_seconds = (
        min(first_seconds, measure_seconds(function, 0, 1))
        if first_seconds < 0.02 or not is_warm
        else first_seconds
    )
    return result, float(f"{best_seconds:.3g}")
