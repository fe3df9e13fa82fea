"""A study: methods x instances x options x seeds."""

import json
import pickle
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import partial
from itertools import product
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from binwright.aggregation.target_reader import TARGET_TYPES
from binwright.base.errors import BinwrightError, format_values
from binwright.base.parallel import resolve_thread_count
from binwright.base.validation import check_number
from binwright.benchmark.instances import Instance
from binwright.benchmark.provenance import (
    describe_environment,
    get_versions,
    hash_object,
    hash_source_files,
)
from binwright.benchmark.runs import apply_time_limit, measure_run, warm_up_methods
from binwright.benchmark.tasks import run_tasks
from binwright.core.registry import Method, get_method_name, resolve_method
from binwright.files.writing.atomic import write_text
from binwright.files.writing.tables import write_table
from binwright.fitting.trials import list_methods, resolve_methods
from binwright.fitting.validation import validate_options

PROBLEM_KEYS = ["instance", "options"]
RECOVERY_MEASURES = ["trend_found", "cut_error", "woe_error", "iv_error"]
_KEYS = ["instance", "family", "options", "method", "seed"]
_MEASURES = ["status", "value", "merit", "bound", "gap_to_best", "bins", "trend", "seconds"]
_MAX_TIME_LIMIT = 1e6
_MERIT_TOLERANCE = 1e-10


def run_study(
    instances: Iterable[Instance],
    methods: Iterable[str | Method] | Mapping[str, str | Method] | None = None,
    *,
    options: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = None,
    seeds: int | Iterable[int] = 1,
    time_limit: float | None = 60.0,
    n_jobs: int = 1,
    output_directory: str | Path | None = None,
) -> pd.DataFrame:
    """Run every method on every instance, with every set of options and every seed.

    Parameters
    ----------
    instances : list of Instance
        From `make_instances` or `generate_instances`.
    methods : list or mapping, optional
        Method names or objects, or a mapping from labels to them. The default is every registered
        method.
    options : mapping or list of mappings, optional
        Options of `bw.fit`. With a list, each element is a separate problem on every instance.
    seeds : int or list of int, default 1
        The methods' seeds, or their number.
    time_limit : float or None, default 60
        The seconds for one run. A method's own `time_limit` field is lowered to it, and a run that
        lasts 1.5 times as long plus one second is killed. With None and ``n_jobs=1``, the methods
        run in this process, where a debugger can reach them.
    n_jobs : int, default 1
        The number of worker processes, or -1 for one on each core.
    output_directory : path, optional
        Receives a checkpoint for each run, `results.csv` and `provenance.json`. A later call reuses
        each run whose data, options, code and library versions are unchanged.

    Returns
    -------
    pandas.DataFrame
        One row for each run, including those that raised or timed out.
        ``attrs["provenance"]`` records the design, the versions and the hardware.

    Examples
    --------
    >>> from binwright import benchmark
    >>> instances = benchmark.generate_instances(count=2, seed=0)
    >>> results = benchmark.run_study(instances, methods=["dplc", "ewb"], time_limit=None)
    >>> results["status"].tolist()
    ['optimal', 'feasible', 'optimal', 'feasible']
    """
    if time_limit is not None:
        check_number("time_limit", time_limit, Real, 0.001, _MAX_TIME_LIMIT)
    worker_count, seed_list = resolve_thread_count(n_jobs, 0), _resolve_seeds(seeds)
    instance_list, option_sets = _check_instances(instances), _label_option_sets(options)
    for instance, values in product(instance_list, option_sets.values()):
        validate_options({**values, **instance.options}, TARGET_TYPES)
    methods_by_label = {
        label: apply_time_limit(method, time_limit)
        for label, method in _label_methods(methods).items()
    }
    design: dict[str, Any] = {
        "instances": {instance.name: _hash_input(instance) for instance in instance_list},
        "methods": {label: _hash_input(method) for label, method in methods_by_label.items()},
        "options": {label: _hash_input(values) for label, values in option_sets.items()},
        "seeds": seed_list,
        "time_limit": time_limit,
        "source": hash_source_files(),
    }
    shared_inputs = design["source"], get_versions(), time_limit
    tasks, key_columns = {}, {}
    for instance, option_label, label, seed in product(
        instance_list, option_sets, methods_by_label, seed_list
    ):
        labels = instance.name, instance.family, option_label, label, seed
        hashes = design["instances"][instance.name], design["options"][option_label]
        key = repr((labels, hashes, design["methods"][label], shared_inputs))
        run_options = {**option_sets[option_label], **instance.options}
        run_options |= {"method": methods_by_label[label], "seed": seed}
        tasks[key] = partial(measure_run, instance, run_options, time_limit)
        key_columns[key] = dict(zip(_KEYS, labels, strict=True))

    directory = None if output_directory is None else Path(output_directory)
    task_results = run_tasks(
        tasks,
        "Running the study",
        directory and directory / "checkpoints",
        worker_count=worker_count,
        timeout=time_limit and 1.5 * time_limit + 1,
        warm_up=partial(warm_up_methods, list(methods_by_label.values())),
    )
    has_truth = any(instance.truth for instance in instance_list)
    results = pd.DataFrame(
        [key_columns[key] | result.rows[0] for key, result in task_results.items()],
        columns=[*_KEYS, *_MEASURES, *(RECOVERY_MEASURES if has_truth else ()), "note"],
    ).astype({"bound": float, "bins": "Int64"})
    results["gap_to_best"] = _compute_gap_to_best(results)
    results.attrs["provenance"] = provenance = {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        **describe_environment(),
        "workers": worker_count,
        "reused_runs": sum(result.is_reused for result in task_results.values()),
        "method_settings": {label: repr(method) for label, method in methods_by_label.items()},
        **design,
    }
    if directory is not None:
        write_table(results, directory / "results.csv")
        write_text(json.dumps(provenance, indent=2) + "\n", directory / "provenance.json")
    return results


def _compute_gap_to_best(results: pd.DataFrame) -> pd.Series:
    """Return each run's relative shortfall from the best merit on its problem."""
    problems = [results[key] for key in PROBLEM_KEYS]
    # A run that relaxed `min_bins` competes only if no run has more bins.
    bin_counts = results["bins"].astype(float)
    is_eligible = (results["status"] != "relaxed") | (
        bin_counts == bin_counts.groupby(problems).transform("max")
    )
    merit = results["merit"].where(is_eligible)
    best = merit.groupby(problems).transform("max")
    shortfall = (best - merit).mask(best - merit < _MERIT_TOLERANCE, 0.0)
    return shortfall / np.maximum(best.abs(), _MERIT_TOLERANCE)


def _check_instances(instances: Iterable[Instance]) -> list[Instance]:
    instance_list = list(instances)
    if not instance_list or not all(isinstance(item, Instance) for item in instance_list):
        raise BinwrightError(
            "instances must be a non-empty list from make_instances or generate_instances, not "
            f"[{format_values(instance_list, 3)}]"
        )
    names = (instance.name for instance in instance_list)
    _check_unique("instance names", names, "give each table its own `name`")
    return instance_list


def _label_methods(methods: Any) -> dict[str, Method]:
    if isinstance(methods, Mapping) and methods:
        return {str(label): resolve_method(method) for label, method in methods.items()}
    resolved = list_methods() if methods is None else resolve_methods(methods)
    labels = [get_method_name(method) for method in resolved]
    _check_unique("methods", labels, "pass a mapping from distinct labels to methods")
    return dict(zip(labels, resolved, strict=True))


def _label_option_sets(options: Any) -> dict[str, Mapping[str, Any]]:
    option_sets = [options or {}] if not options or isinstance(options, Mapping) else list(options)
    for values in option_sets:
        if not isinstance(values, Mapping):
            raise BinwrightError(f"options must be a mapping or a list of them, not {options!r}")
        if reserved := sorted(values.keys() & {"method", "seed"}):
            raise BinwrightError(f"options cannot set {reserved[0]!r}; use `{reserved[0]}s`")
    labels = [
        ", ".join(f"{name}={_format_option(value)}" for name, value in values.items()) or "default"
        for values in option_sets
    ]
    _check_unique("options", labels, "remove the duplicate, or give the objects distinct names")
    return dict(zip(labels, option_sets, strict=True))


def _format_option(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_format_option, value))}]"
    # The default repr has a memory address, which differs between runs.
    return type(value).__name__ if str(value) == object.__repr__(value) else str(value)


def _resolve_seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable):
        check_number("seeds", seeds, Integral, 1)
        return list(range(seeds))
    if not (seed_list := list(seeds)):
        raise BinwrightError("seeds is empty; pass a count or at least one seed")
    for seed in seed_list:
        check_number("each of seeds", seed, Integral, 0)
    _check_unique("seeds", seed_list, "list each seed once")
    return list(map(int, seed_list))


def _check_unique(description: str, labels: Iterable[object], remedy: str) -> None:
    if duplicates := [label for label, count in Counter(labels).items() if count > 1]:
        raise BinwrightError(f"repeated {description}: {format_values(duplicates)}; {remedy}")


def _hash_input(value: object) -> str:
    try:
        return hash_object(value)
    except (pickle.PicklingError, TypeError) as error:
        raise BinwrightError(
            f"a study needs picklable inputs, but {value!r} is not: {error}; create locks, files "
            "and solver handles inside `solve`"
        ) from error
