"""Fixtures that run the command line in this process."""

import shlex
from typing import NamedTuple

import pytest

from binwright.cli.app import main
from binwright.datasets import demo_loans
from binwright.files.writing.tables import write_table


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """`run("fit loans.csv ...")` in an empty directory; it must succeed unless `fails`."""
    monkeypatch.chdir(tmp_path)

    def run(command, *, fails=False):
        result = CommandResult(main(shlex.split(command)), *capsys.readouterr())
        assert bool(result.status) == fails, result.err
        return result

    return run


@pytest.fixture
def loans_csv(tmp_path):
    """The frame that is saved as loans.csv in the directory of `run`."""
    table = demo_loans(2000)
    write_table(table, tmp_path / "loans.csv")
    return table
