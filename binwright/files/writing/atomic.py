"""Atomic file output: a failed write leaves the destination unchanged."""

import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from binwright.base.errors import BinwrightError

# SIGINT needs no handler, because it raises KeyboardInterrupt. Windows has no SIGHUP.
_TERMINATION_SIGNALS = [number for number in signal.Signals if number.name in {"SIGTERM", "SIGHUP"}]


@contextmanager
def write_atomically(path: Path | str) -> Iterator[Path]:
    """Yield a temporary path with the same file name, and move it to `path` on success."""
    path = Path(path)
    check_output_path(path)
    resolved_path = path.resolve()
    try:
        with (
            tempfile.TemporaryDirectory(
                prefix=".binwright-", dir=resolved_path.parent
            ) as directory,
            _remove_on_termination(directory),
        ):
            temporary_path = Path(directory, path.name)
            yield temporary_path
            if resolved_path.exists():
                shutil.copymode(resolved_path, temporary_path)
            temporary_path.replace(resolved_path)
    except BrokenPipeError:
        raise  # from a progress bar or a message, never from the file
    except OSError as error:
        raise BinwrightError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _remove_on_termination(directory: str) -> Iterator[None]:
    """Remove `directory` before a signal's default action terminates the process.

    The application's own handlers stay, and only the main thread can install one.
    """

    def terminate_process(number: int, frame: FrameType | None) -> None:
        shutil.rmtree(directory, ignore_errors=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        sys.exit(128 + number)  # a container's PID 1 ignores the default action

    is_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [
        number
        for number in _TERMINATION_SIGNALS
        if is_main_thread and signal.getsignal(number) is signal.SIG_DFL
    ]
    for number in numbers:
        signal.signal(number, terminate_process)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def write_text(text: str, path: Path | str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="\n")


def check_output_path(path: Path, protected_paths: Iterable[Path] = ()) -> None:
    """Raise if `path` is not writable, or is or lies inside one of `protected_paths`."""
    output_directory = path.resolve().parent
    if not output_directory.is_dir():
        raise BinwrightError(f"cannot write {path}: there is no directory {path.parent}")
    if path.exists() and not path.is_file():
        raise BinwrightError(f"cannot write {path}: the path is a directory or a device")
    if not os.access(output_directory, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise BinwrightError(f"cannot write {path}: permission denied")
    for protected_path in protected_paths:
        is_same = path.exists() and protected_path.exists() and path.samefile(protected_path)
        if is_same or path.resolve().is_relative_to(protected_path.resolve()):
            raise BinwrightError(
                f"writing {path} would overwrite {protected_path}; choose another name"
            )
