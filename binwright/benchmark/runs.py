"""One run of a study: a method on an instance, with one set of options and one seed."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from math import inf
from typing import Any

from binwright.aggregation.target_reader import TARGET_TYPES
from binwright.base.errors import ColumnError
from binwright.benchmark.instances import Instance, generate_instances
from binwright.benchmark.tasks import Row
from binwright.core.registry import Method
from binwright.fitting.column import problem
from binwright.fitting.trials import run_trial
from binwright.fitting.validation import validate_options


def apply_time_limit(method: Any, time_limit: float | None) -> Method:
    """Return `method` with its `time_limit` field, if it has one, lowered to `time_limit`."""
    names = [field.name for field in fields(method) if field.init] if is_dataclass(method) else []
    if time_limit is None or "time_limit" not in names:
        return method
    own_limit = inf if method.time_limit is None else method.time_limit
    return replace(method, time_limit=min(own_limit, time_limit))


def measure_run(
    instance: Instance, options: Mapping[str, Any], time_limit: float | None
) -> list[Row]:
    """Return the run's row. `seconds` covers the method and the evaluator, but not the counting."""
    try:
        binning_problem = problem(
            instance.x,
            instance.y,
            name=instance.name,
            weights=instance.weights,
            period=instance.period,
            cluster=instance.cluster,
            **options,
        )
    except ColumnError as error:
        if error.column != instance.name:  # an invalid target is an error in the study's design
            raise
        return [{"status": "failed", "note": error.reason}]
    start = time.perf_counter()
    try:
        trial = run_trial(binning_problem.counts, validate_options(options, TARGET_TYPES))
    except SystemExit as error:
        return [{"status": "failed", "note": f"SystemExit: {error}"}]
    if (binning := trial.binning) is None:
        is_timeout = trial.status == "failed" and time.perf_counter() - start > (time_limit or inf)
        return [{"status": "timeout" if is_timeout else trial.status, "note": trial.reason}]
    is_timeout = trial.timed_out or trial.seconds > (time_limit or inf)
    is_binary = binning.totals.target_type == "binary"
    row = {
        "status": "timeout" if is_timeout and trial.status != "relaxed" else trial.status,
        "value": binning.value,
        "merit": trial.penalized_value - binning_problem.get_shape_penalty(binning.trend),
        "bound": binning.bound,
        "bins": binning.n_bins,
        "trend": binning.trend,
        "seconds": trial.seconds,
        "note": "; ".join(binning.notes),
    }
    return [
        row | (instance.truth.measure_recovery(binning) if instance.truth and is_binary else {})
    ]


def warm_up_methods(methods: Iterable[Method]) -> None:
    """Load the solvers and kernels of the built-in `methods`, and those that any fit uses."""
    numerical = generate_instances(1, row_count=300)[0]
    categorical = Instance("levels", numerical.x.clip(0, 3).astype(int).astype(str), numerical.y)
    # A custom method or `extend` function can hang, so it runs only under the time limit.
    classes = {type(method) for method in methods}
    built_in = [cls() for cls in classes if cls.__module__.startswith("binwright.")]
    for method in "dplc", "gmb", *built_in:
        for instance in numerical, categorical:
            measure_run(instance, {"method": method, "max_bins": 3}, None)
