import json
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.cli.options import BinOptions
from binwright.fitting.table import fit_table
from binwright.results.table import BinnedTable

FIT_COMMAND = "fit loans.csv --target outcome --event Default"


def load_bins(name="bins.json"):
    return BinnedTable.from_json(Path(name).read_text())


def test_saved_bins_equal_library_result(run, loans_csv):
    result = run(
        f"{FIT_COMMAND} --max-bins 4 --special bureau_score=-9 --drop noise,age --out bins.json"
    )
    features = loans_csv.drop(columns=["outcome", "application_date", "noise", "age"])
    overrides = {"bureau_score": {"special": [-9]}}
    expected = fit_table(
        features, loans_csv["outcome"], event="Default", max_bins=4, overrides=overrides
    )
    assert load_bins().binnings == expected.binnings
    printed_features = [line.split()[0] for line in result.out.splitlines()[6:14]]
    assert printed_features == expected.summary()["feature"].tolist()
    assert result.err.startswith("warning: skipped column 'application_date': dates and times")
    assert list(load_bins().skipped) == ["application_date"]


def test_weights_periods_and_overrides_are_applied(run, loans_csv):
    table = loans_csv.assign(w=np.arange(len(loans_csv)) % 3 + 1)
    table.to_csv("loans.csv", index=False, date_format="%d/%m/%Y")
    Path("overrides.json").write_text(json.dumps({"Income": {"cuts": [40000]}}))
    result = run(
        f"{FIT_COMMAND} --weights w --period application_date --period-unit quarter"
        " --max-reversal-z 1 --feature age,income --overrides overrides.json --show age --out"
        " bins.json"
    )
    quarters = table["application_date"].dt.to_period("Q").astype(str)
    y = table["outcome"] == "Default"
    age = bw.fit(table["age"], y, weights=table["w"], period=quarters, max_reversal_z=1)
    assert load_bins().binnings["age"] == age
    assert load_bins().binnings["income"].cuts == (40000,)
    assert "2024Q4" in result.out
    assert "income: IV" not in result.out


def test_unparsable_column_is_skipped(run, loans_csv):
    loans_csv.assign(age=["n.k.", *loans_csv["age"][1:]]).to_csv("loans.csv", index=False)
    assert "'n.k.' (data row 1) is not a number" in run(f"{FIT_COMMAND} --out bins.json").err
    assert len(load_bins().binnings) == 9
    run(f"{FIT_COMMAND} --missing n.k. --out bins.json")
    assert load_bins().binnings["age"].table["count"].iloc[-1] == 1


def test_unqualified_special_value_applies_to_compatible_columns(run, loans_csv):
    run(f"{FIT_COMMAND} --special -9,-8 --special other --out bins.json")
    special = {name: binning.layout.special for name, binning in load_bins().binnings.items()}
    assert (special["age"], special["housing"], special["purpose"]) == ((-9, -8), ("other",), ())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("loans.csv --target outcom", "did you mean 'outcome'"),
        ("loans.csv --target outcome", "name one with --event"),
        ("loans.csv --target housing --event rent", "missing in"),
        ("loans.csv --target purpose --event car", "--non-event"),
        ("absent.csv --target outcome", "no such file"),
        *[
            (f"loans.csv --target outcome --event Default {options}", message)
            for options, message in {
                "--max-bin 3": "--max-bins",
                "--max-bins many": "integer",
                "--min-bins 5 --max-bins 2": "contradictory limits",
                "--method magic": "unknown method 'magic'",
                "--drop nois": "did you mean 'noise'",
                "--weights noise": "negative",
                "--period housing": "period is missing in data row",
                "--max-reversal-z 1": "needs --period",
                "--feature application_date": "no column is left",
                "--feature age --special age=old": "not a number",
                "--categorical age --numerical age": "both",
                "--overrides loans.csv": "cannot read loans.csv",
                "--out loans.csv": "would overwrite loans.csv",
                "--out nowhere/bins.json": "no directory",
                "--period-unit month": "--period-unit needs --period",
            }.items()
        ],
    ],
)
def test_invalid_input_prints_one_error_and_writes_nothing(run, loans_csv, arguments, message):
    original_bytes = Path("loans.csv").read_bytes()
    result = run(f"fit --out bins.json {arguments}", fails=True)
    [line] = result.err.splitlines()
    assert line.startswith("error: ")
    assert message in line
    assert result.out == ""
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {
        "loans.csv": original_bytes
    }


def test_text_is_never_markup_or_a_control_code(run):
    levels = ["[bold]a[/]", "\x1b[2Jb", "[/nothing]"]
    pd.DataFrame({"[red]x": levels * 40, "y": [0, 1] * 60}).to_csv("t.csv", index=False)
    out = run("fit t.csv --target y --tables").out
    assert all(text in out for text in ["[red]x", "[bold]a[/]", r"\x1b[2Jb", "[/nothing]"])


def test_text_wraps_to_terminal_width_without_truncating_numbers(run, loans_csv, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    lines = run(f"{FIT_COMMAND} --feature purpose --max-bins 1 --tables").out.splitlines()
    assert max(map(len, lines)) == 80
    assert any("2,000  100.0%" in line for line in lines)


def test_help_defaults_equal_library_defaults():
    for field in fields(BinOptions):
        printed = get_args(field.type)[1].show_default
        default = getattr(bw.Options, field.name)
        assert printed == str(default) if isinstance(printed, str) else not default, field.name


def test_help_loads_no_numerical_library():
    script = (
        "import sys; from binwright.cli.app import main; main(['--help']); main(['fit', '--help']);"
        "sys.exit(sorted({'numpy', 'pandas', 'pyarrow', 'numba'} & set(sys.modules)) or None)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_methods_lists_every_method(run):
    names = [line.split()[0] for line in run("methods").out.splitlines()[2:]]
    assert names == bw.methods()["name"].tolist()


def test_suggested_command_reproduces_demo_result(run):
    printed = run("demo --rows 3000 --out loans.csv").out
    refit_result = run(printed.partition("  binwright ")[2].replace("\\\n", ""))
    assert refit_result.out.splitlines()[3:16] == printed.splitlines()[1:14]
    assert refit_result.err == ""


def test_demo_table_has_documented_trends():
    table = bw.demo_loans(30_000, seed=1)
    pd.testing.assert_frame_equal(table, bw.demo_loans(30_000, seed=1))
    fitted = fit_table(table[["age", "noise", "utilization"]], table["outcome"], event="Default")
    age, noise, utilization = fitted.binnings.values()
    assert (age.trend, utilization.trend, noise.iv < 0.02) == ("valley", "ascending", True)


@pytest.mark.parametrize("selection", ["--drop note", "--feature age"])
def test_unused_parquet_column_may_have_incompatible_types(run, loans_csv, selection):
    Path("parts").mkdir()
    for index, note in enumerate([1, "text"]):
        loans_csv[["age", "outcome"]].assign(note=note).to_parquet(f"parts/{index}.parquet")
    command = "fit parts --target outcome --event Default"
    assert run(f"{command} {selection}").out == run(f"{command} {selection} --stream").out
    assert "'note' has incompatible types" in run(command, fails=True).err


@pytest.mark.parametrize(
    ("row", "options"),
    [
        ("2,,1,a", ""),
        ("2,,1,a", "--target-type continuous"),
        ("2,1,-1,a", "--weights w"),
        ("2,1,1,", "--period t"),
    ],
)
def test_errors_number_the_rows_alike_under_a_row_of_units(run, row, options):
    Path("units.csv").write_text(f"x,y,w,t\nyears,,kg,\n1,0,1,a\n{row}\n3,1,1,b\n")
    assert "data row 3" in run(f"fit units.csv --target y --unit-rows 1 {options}", fails=True).err
