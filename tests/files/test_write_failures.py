"""A write that fails or is terminated leaves no partial file. Each test runs a child process."""

import signal
import subprocess
import sys

import pytest

from binwright.files.writing.atomic import write_atomically

TERMINATED_WRITE = """
import signal, sys
from binwright.files.writing.atomic import write_atomically

with write_atomically("scores.csv") as path:
    path.write_text("partial")
    signal.raise_signal(int(sys.argv[1]))
"""
OVERSIZED_WRITES = """
import gc, resource, sys
import numpy as np, pyarrow as pa
from binwright.base.errors import BinwrightError
from binwright.files.writing.tables import write_table

resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for row_count in 3, 500, 20_000:  # the failure occurs on closing, on flushing or on writing
    columns = np.random.default_rng(0).random((40, row_count))
    table = pa.table({f"x{index}": values for index, values in enumerate(columns)})
    for name in sys.argv[1:]:
        try:
            write_table(table, name)
        except BinwrightError as error:
            print(error)
        gc.collect()
"""


def run_script(script, *arguments, directory):
    command = [sys.executable, "-B", "-c", script, *map(str, arguments)]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_termination_removes_the_partial_file(tmp_path, number):
    (tmp_path / "scores.csv").write_text("old")
    # A runner such as nohup ignores SIGHUP, and a child process inherits that.
    script = f"import signal; signal.signal({number:d}, signal.SIG_DFL)\n{TERMINATED_WRITE}"
    assert run_script(script, int(number), directory=tmp_path).returncode == -number
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, print])
def test_a_write_preserves_the_signal_handler(tmp_path, handler):
    previous_handler = signal.signal(signal.SIGTERM, handler)
    try:
        with write_atomically(tmp_path / "scores.csv") as path:
            path.touch()
        assert signal.getsignal(signal.SIGTERM) is handler
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def test_a_failed_write_names_the_file_and_prints_no_traceback(tmp_path):
    names = ["a.csv", "a.csv.gz", "a.parquet", "a.xlsx"]
    result = run_script(OVERSIZED_WRITES, *names, directory=tmp_path)
    assert result.stderr == ""
    assert (
        result.stdout.splitlines() == [f"cannot write {name}: File too large" for name in names] * 3
    )
    assert not list(tmp_path.iterdir())
