"""Run independent tasks with a checkpoint after each, so that an interrupted run can resume."""

import hashlib
import json
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from binwright.benchmark.workers import WorkerFailure, run_in_workers
from binwright.console.progress import show_progress
from binwright.files.writing.atomic import write_text

type Row = dict[str, Any]
# Tasks by key. The key must identify everything that the task's rows depend on.
type Tasks = Mapping[str, Callable[[], Iterable[Row]]]


@dataclass(frozen=True)
class TaskResult:
    """The rows of a task. If its worker was lost, one row has the `status` and a `note`."""

    rows: list[Row]
    seconds: float
    is_reused: bool = False


def run_tasks(
    tasks: Tasks,
    description: str,
    checkpoint_directory: Path | None = None,
    *,
    worker_count: int = 1,
    timeout: float | None = None,
    warm_up: Callable[[], object] = lambda: None,
) -> dict[str, TaskResult]:
    """Return the results in the order of `tasks`. One worker without a timeout is this process."""
    paths = {}
    if checkpoint_directory is not None:
        checkpoint_directory.mkdir(parents=True, exist_ok=True)
        paths = {key: checkpoint_directory / f"{_hash_key(key)}.json" for key in tasks}
    results = {key: result for key, path in paths.items() if (result := _read_checkpoint(path))}
    calls = {key: partial(_run_task, task) for key, task in tasks.items() if key not in results}
    outcomes = (
        _run_in_process(calls, warm_up)
        if worker_count == 1 and timeout is None
        else run_in_workers(calls, worker_count, timeout, warm_up)
    )
    with show_progress(description, len(calls)) as advance, closing(outcomes):
        for key, outcome in outcomes:
            if isinstance(outcome, WorkerFailure):
                outcome = TaskResult([{"status": outcome.status, "note": outcome.reason}], 0)
            results[key] = outcome
            if paths:
                text = json.dumps(asdict(outcome), default=lambda number: number.item())
                write_text(text, paths[key])
            advance()
    return {key: results[key] for key in tasks}


def _run_in_process(
    calls: Mapping[str, Callable[[], TaskResult]], warm_up: Callable[[], object]
) -> Generator[tuple[str, TaskResult | WorkerFailure]]:
    if calls:
        warm_up()
    # One thread, so that times are comparable and sums round alike on every machine.
    with threadpool_limits(1):
        for key, call in calls.items():
            yield key, call()


def _run_task(task: Callable[[], Iterable[Row]]) -> TaskResult:
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        return TaskResult(list(task()), time.perf_counter() - start)


def _read_checkpoint(path: Path) -> TaskResult | None:
    try:
        checkpoint = json.loads(path.read_bytes())
        return TaskResult(checkpoint["rows"], checkpoint["seconds"], is_reused=True)
    except FileNotFoundError, ValueError:  # a power failure can leave an empty file
        return None


def _hash_key(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:32]
