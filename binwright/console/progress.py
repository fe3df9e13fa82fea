"""Progress bars for long work, shown only in a terminal and erased when the work ends."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from threading import current_thread, main_thread

from binwright.console.display import DISPLAY, Task
from binwright.console.output import escape_control_characters

_IS_ENABLED = ContextVar("is_progress_enabled", default=True)


@contextmanager
def show_progress(description: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yield a thread-safe `advance` callback that takes `steps=` and ignores other arguments.

    Calls may be nested. Without a `total`, the bar shows only the elapsed time.
    """
    task = Task(escape_control_characters(description), total)
    with DISPLAY.open_task(task) if _can_draw() else nullcontext():
        yield task.advance


def track_progress[T](items: Iterable[T], description: str, total: int) -> list[T]:
    """Return the `total` elements of a lazy iterable, with one step of a progress bar for each."""
    results = []
    with show_progress(description, total) as advance:
        for item in items:
            results.append(item)
            advance()
    return results


@contextmanager
def hide_progress() -> Iterator[None]:
    """Disable the `show_progress` calls inside the block."""
    with _IS_ENABLED.set(False):
        yield


def _can_draw() -> bool:
    """Return whether this is the main thread of the main process, with a terminal on stderr."""
    if not _IS_ENABLED.get() or current_thread() is not main_thread():
        return False
    if DISPLAY.tasks:
        return True
    if not (hasattr(sys.stderr, "isatty") and sys.stderr.isatty()):  # None under pythonw
        return False
    from multiprocessing import parent_process

    return parent_process() is None
