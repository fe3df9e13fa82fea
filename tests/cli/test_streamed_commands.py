"""Commands give identical results on loaded and on streamed Parquet."""

import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from binwright.cli import streaming
from binwright.scoring.card import Card
from tests.large.tables import make_loans, write_files

ROW_COUNT = 3_000
_LOANS = make_loans(ROW_COUNT)


def make_column(*values):
    return [values[age * 7 // 45 % len(values)] for age in _LOANS["age"].to_pylist()]


TABLE = pa.table(
    {
        "id": np.arange(ROW_COUNT),
        **{name: _LOANS[name] for name in ("income", "ratio", "age", "grade", "weight", "issued")},
        "home": make_column("own", "own ", "rent", "", "rent", None),
        "rate": make_column("13,5%", "7%", "n/a", "9,25%"),
        "fee": make_column(Decimal("1.250"), Decimal("2.500"), None),
        "zip": make_column("007", "010", "120"),
        "month": make_column("Jan-2020", "Dec-2021"),
        "Status": np.where(_LOANS["bad"], "Charged off", make_column("paid", "Paid", "current")),
    }
)
FIT_COMMAND = "fit loans --target status --event 'charged off' --non-event paid --non-event current"


@pytest.fixture(autouse=True)
def table_directory(tmp_path):
    return write_files(TABLE, tmp_path / "loans", row_group_size=400)


def run_loaded_and_streamed(run, command, name):
    """Assert that both modes print the same. Return the loaded result and both output paths."""
    loaded = run(f"{command} --out {name} --no-stream")
    loaded_path = Path(name).rename(f"loaded-{name}")
    streamed = run(f"{command} --out {name} --stream")
    assert streamed.out == loaded.out
    assert sorted(streamed.err.splitlines()) == sorted(loaded.err.splitlines())
    return loaded, loaded_path, Path(name)


@pytest.mark.parametrize(
    "options",
    [
        "--drop id --tables",
        "--special -9 --special grade=G --missing 18 --categorical age --weights weight",
        "--period issued --period-unit quarter --feature home,age --show age",
        "--period month --feature zip,rate --numerical zip --max-reversal-z 1",
    ],
)
def test_streamed_fit_equals_loaded_fit(run, options):
    _, loaded, streamed = run_loaded_and_streamed(run, f"{FIT_COMMAND} {options}", "bins.json")
    assert streamed.read_text() == loaded.read_text()


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_streamed_apply_and_score_equal_loaded_results(run, table_directory, name):
    run(f"{FIT_COMMAND} --drop id,issued,month --out bins.json")
    run(f"{FIT_COMMAND.replace('fit', 'scorecard')} --drop id,issued,month --out card.json")
    new_rows = TABLE.set_column(4, "grade", [make_column("A", "new", "B")])
    for file_index in 8, 9:
        pq.write_table(new_rows, table_directory / f"part-{file_index}.parquet")
    for command in (
        "apply bins.json loans --output bin",
        "score card.json loans --reasons 2 --detail",
    ):
        printed, loaded, streamed = run_loaded_and_streamed(run, f"{command} --keep id,grade", name)
        assert "'new'" in printed.err
        if name.endswith("csv"):
            assert streamed.read_text() == loaded.read_text()
        else:
            assert pq.read_table(streamed).schema == pq.read_table(loaded).schema
            assert pq.read_table(streamed).to_pylist() == pq.read_table(loaded).to_pylist()


def test_error_row_number_is_relative_to_table(run, table_directory):
    run(f"{FIT_COMMAND} --feature rate --out bins.json")
    pq.write_table(
        TABLE[:2].set_column(8, "rate", [["7%", "high"]]), table_directory / "part-9.parquet"
    )
    assert "data row 3,002" in run("apply bins.json loans --stream --out o.csv", fails=True).err
    assert not Path("o.csv").exists()
    assert "'high' is not a number" in run(f"{FIT_COMMAND} --feature rate --stream", fails=True).err


def test_streaming_is_selected_by_cell_count(table_directory, monkeypatch):
    assert streaming.open_streamed_table(table_directory, None) is None
    monkeypatch.setattr(streaming, "MAX_IN_MEMORY_CELLS", ROW_COUNT)
    assert streaming.open_streamed_table(table_directory, None).row_count == ROW_COUNT
    assert streaming.open_streamed_table(table_directory, False) is None


def test_stream_option_requires_parquet(run):
    Path("loans.csv").write_text("x,y\n1,0\n2,1\n")
    assert "needs a Parquet" in run("fit loans.csv --target y --stream", fails=True).err


def test_streaming_loads_neither_scikit_learn_nor_spark(table_directory):
    pq.write_table(_LOANS, path := table_directory.parent / "plain.parquet")
    arguments = ["fit", str(path), "--target=bad", "--feature=age", "--stream"]
    script = (
        f"import sys; from binwright.cli.app import main; assert not main({arguments})\n"
        "assert not {'sklearn', 'pyspark'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_streamed_continuous_fit_equals_loaded_fit(run):
    command = "fit loans --target age --target-type continuous --feature income,grade,rate --tables"
    assert "continuous target" in run_loaded_and_streamed(run, command, "bins.json")[0].out


@pytest.mark.parametrize(
    "options",
    [
        "--drop id,issued,month --special -9 --weights weight --force zip --non-event paid"
        " --non-event current",
        "--period issued --bins bins.json --exclude current",
    ],
)
def test_streamed_scorecard_equals_loaded_scorecard(run, options):
    run(f"{FIT_COMMAND} --feature age,rate,home,ratio --missing 18 --out bins.json")
    command = f"scorecard loans --target status --event 'charged off' {options} --out card.json"
    loaded_output = run(command).out
    loaded = Card.from_json(Path("card.json").read_text())
    assert run(f"{command} --stream").out == loaded_output
    streamed = Card.from_json(Path("card.json").read_text())
    for field in "labels", "columns", "dropped", "provenance", "binnings":
        assert getattr(streamed, field) == getattr(loaded, field)


def test_joint_card_is_not_streamed(run):
    command = "scorecard loans --target status --event paid --joint --stream"
    assert "--joint needs the whole table" in run(command, fails=True).err
