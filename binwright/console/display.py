"""The progress display on standard error, drawn by a background thread after a delay."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from threading import Lock, RLock, Thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

DELAY_SECONDS = 1.0  # shorter work draws nothing, and does not import rich
_REFRESH_SECONDS = 0.1


@dataclass(eq=False)
class Task:
    """A unit of work in progress; `total` is None if its step count is unknown."""

    description: str
    total: int | None
    completed: int = 0
    start_time: float = field(default_factory=time.monotonic)
    _lock: Lock = field(default_factory=Lock)

    def advance(self, *_: object, steps: int = 1) -> None:
        with self._lock:
            self.completed += steps


class ProgressDisplay:
    """Draws the open tasks, outermost first, and erases them before other output."""

    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self._lock = RLock()
        self._live: Live | None = None
        self._last_output_time = 0.0
        self._is_thread_running = False

    @contextmanager
    def open_task(self, task: Task) -> Iterator[None]:
        """Show `task` during the block, once it has lasted `DELAY_SECONDS`."""
        try:
            with self._lock:
                self.tasks.append(task)
                if not self._is_thread_running:
                    Thread(target=self._refresh_until_idle, daemon=True).start()
                    self._is_thread_running = True
            yield
        finally:
            if task in self.tasks:  # also close inner tasks that a suspended generator left open
                del self.tasks[self.tasks.index(task) :]
            if not self.tasks:
                self._erase_tasks()

    @contextmanager
    def suspend_drawing(self) -> Iterator[None]:
        """Erase the display, and keep it hidden until `DELAY_SECONDS` after the block."""
        with self._lock:
            self._erase_tasks()
            yield
            self._last_output_time = time.monotonic()

    def _erase_tasks(self) -> None:
        with self._lock:
            if self._live:
                self._live.stop()
                self._live = None

    def _refresh_until_idle(self) -> None:
        """Poll the tasks, so that a loop of short calls starts only one thread."""
        while True:
            time.sleep(_REFRESH_SECONDS)
            with self._lock:
                if not self.tasks:
                    self._is_thread_running = False
                    return
                threshold = time.monotonic() - DELAY_SECONDS
                tasks = [task for task in self.tasks.copy() if task.start_time <= threshold]
                if tasks and self._last_output_time <= threshold:
                    self._draw_tasks(tasks)

    def _draw_tasks(self, tasks: list[Task]) -> None:
        from rich.console import Console
        from rich.live import Live

        if self._live is None:
            console = Console(file=sys.stderr, soft_wrap=True)
            self._live = Live(
                console=console, auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
        # An outer task without a total adds no information to the task inside it.
        visible_tasks = [task for task in tasks if task.total or task is tasks[-1]]
        self._live.update(_render_tasks(visible_tasks), refresh=True)


def _render_tasks(tasks: list[Task]) -> Table:
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 1))
    for task in tasks:
        grid.add_row(
            Text(task.description, no_wrap=True, overflow="ellipsis"),
            ProgressBar(task.total, task.completed, width=30),
            f"{task.completed / task.total:4.0%}" if task.total else "",
            str(timedelta(seconds=int(time.monotonic() - task.start_time))),
        )
    return grid


DISPLAY = ProgressDisplay()
