"""Thread-parallel maps. Sorting and the numba kernels release the GIL."""

import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

from binwright.base.errors import BinwrightError, ColumnError

# Below this row count, Python code dominates and threads only contend for the GIL.
_MIN_PARALLEL_ROWS = 20_000


def resolve_thread_count(n_jobs: int | None, row_count: int) -> int:
    """Return the thread count: all cores for -1, and for None if the input is large enough."""
    core_count = os.process_cpu_count() or 1
    if n_jobs is None:
        n_jobs = core_count if row_count >= _MIN_PARALLEL_ROWS else 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise BinwrightError(f"n_jobs must be a number of threads, -1 or None, not {n_jobs!r}")
    return max(n_jobs if n_jobs > 0 else core_count + 1 + n_jobs, 1)


def map_in_parallel[T, R](
    function: Callable[[T], R], items: Collection[T], n_jobs: int | None, row_count: int
) -> Iterator[R]:
    """Yield `function(item)` for each of `items`, in order."""
    thread_count = min(resolve_thread_count(n_jobs, row_count), len(items))
    if thread_count <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(thread_count) as executor:
        yield from executor.map(function, items)


def map_columns[R](
    function: Callable[[str], R],
    names: Collection[str],
    n_jobs: int | None,
    row_count: int,
    on_column: Callable[[str], None] | None = None,
) -> tuple[dict[str, R], dict[str, ColumnError]]:
    """Call `function` on each column name, and return the results and the errors by name."""

    def catch_column_error(name: str) -> R | ColumnError:
        try:
            return function(name)
        except ColumnError as error:
            return error

    results, errors = {}, {}
    outcomes = map_in_parallel(catch_column_error, names, n_jobs, row_count)
    for name, outcome in zip(names, outcomes, strict=True):
        if isinstance(outcome, ColumnError):
            errors[name] = outcome
        else:
            results[name] = outcome
        if on_column:
            on_column(name)
    return results, errors
