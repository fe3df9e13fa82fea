"""Worker processes that are killed when a call exceeds its timeout.

A thread cannot be stopped, so this is the only part of the package that uses processes. loky sends
classes from scripts and notebooks by value, and needs no `__main__` guard.
"""

import signal
import time
from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

from loky import ProcessPoolExecutor

_THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"


@dataclass(frozen=True)
class WorkerFailure:
    """Why a call has no result."""

    status: Literal["timeout", "failed"]
    reason: str


def run_in_workers[R](
    calls: Mapping[str, Callable[[], R]],
    worker_count: int,
    timeout: float | None,
    warm_up: Callable[[], object],
) -> Generator[tuple[str, R | WorkerFailure]]:
    """Yield each key with its result, in order of completion. `warm_up` has no timeout."""
    pending = deque(calls)
    workers: list[_Worker] = []
    try:
        while pending or workers:
            while len(workers) < worker_count and len(pending) > sum(
                worker.key is None for worker in workers
            ):
                workers.append(_Worker(warm_up))
            seconds = min(worker.deadline for worker in workers) - time.monotonic()
            futures = [worker.future for worker in workers]
            wait(futures, None if seconds == inf else max(seconds, 0), FIRST_COMPLETED)
            for worker in [worker for worker in workers if worker.is_finished]:
                result = worker.get_result()
                if worker.key is not None:
                    yield worker.key, result
                if pending and not isinstance(result, WorkerFailure):
                    key = pending.popleft()
                    worker.submit_call(key, calls[key], timeout)
                else:
                    worker.kill_process()
                    workers.remove(worker)
    finally:
        for worker in workers:
            worker.kill_process()


class _Worker:
    """One process and its current call. `key` is None during the warm-up."""

    def __init__(self, warm_up: Callable[[], object]) -> None:
        self._executor = ProcessPoolExecutor(
            1, initializer=_ignore_interrupts, env=dict.fromkeys(_THREAD_VARIABLES, "1")
        )
        self.submit_call(None, warm_up, None)

    def submit_call(self, key: str | None, call: Callable[[], Any], timeout: float | None) -> None:
        self.key, self._timeout = key, timeout
        self.future = self._executor.submit(call)
        self.deadline = inf if timeout is None else time.monotonic() + timeout

    @property
    def is_finished(self) -> bool:
        return self.future.done() or time.monotonic() >= self.deadline

    def get_result(self) -> Any:
        if not self.future.done():
            return WorkerFailure("timeout", f"killed after {self._timeout:g} s")
        if self.key is not None and isinstance(self.future.exception(), BrokenExecutor):
            return WorkerFailure("failed", "the worker process crashed or ran out of memory")
        return self.future.result()

    def kill_process(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _ignore_interrupts() -> None:
    """Leave Ctrl-C to the parent, so that an interrupted call is not recorded as a failure."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
