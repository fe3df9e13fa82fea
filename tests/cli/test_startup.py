"""A command imports only the libraries that it needs, and gives the same output without them."""

import subprocess
import sys
from pathlib import Path

import pytest

from binwright.datasets import demo_loans

# The budget is unlimited, so that the result does not depend on the machine's speed.
RUN_COMMAND = """
import sys, binwright.cli.app as app

app._INTERPRETER_BUDGET = float("inf")
status = app.main()
modules = {"numba", "pyarrow.parquet", "scipy", "sklearn"}
sys.exit(status or sorted(modules & sys.modules.keys()) or None)
"""
FIT_ARGUMENTS = "loans.csv --target outcome --event Default --max-bins 5 --trend monotone"


@pytest.mark.parametrize(
    ("training_command", "command"),
    [
        (None, f"fit {FIT_ARGUMENTS} --out output.json"),
        ("fit", "apply model.json loans.csv --out output.csv"),
        ("scorecard", "score model.json loans.csv --out output.csv"),
    ],
)
def test_a_small_file_needs_no_compiler_and_gives_the_compiled_result(
    run, training_command, command
):
    demo_loans(1000).to_csv("loans.csv", index=False)
    if training_command:
        run(f"{training_command} {FIT_ARGUMENTS} --out model.json")
    expected_stdout, output_path = run(command).out, Path(command.split()[-1])
    expected_output = output_path.read_bytes()
    output_path.unlink()

    arguments = [sys.executable, "-c", RUN_COMMAND, *command.split()]
    result = subprocess.run(arguments, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert (result.stdout, output_path.read_bytes()) == (expected_stdout, expected_output)
