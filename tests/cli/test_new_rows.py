"""New rows whose format differs from that of the training rows."""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.files.writing.tables import write_table
from binwright.results.table import BinnedTable

Y = np.concatenate([np.arange(40) < events for events in (4, 12, 24)])


def fit_bins(run, training_values, options=""):
    write_table(pd.DataFrame({"x": np.repeat(training_values, 40), "y": Y}), "old.csv")
    run(f"fit old.csv --target y --out bins.json {options}")


@pytest.mark.parametrize(
    ("training_values", "new_values", "file_name"),
    [
        ([1, 2, -999], [1, 2, -999], "new.csv"),
        (["a", "b", "n/k"], ["a", "b", "n/k"], "new.xlsx"),
        ([1, 2, -9.9], np.float32([1, 2, -9.9]), "new.parquet"),
    ],
)
def test_fitted_missing_codes_apply_to_new_rows(run, training_values, new_values, file_name):
    fit_bins(run, training_values, f"--missing={training_values[-1]}")
    write_table(pd.DataFrame({"x": new_values}), file_name)
    assert not run(f"apply bins.json {file_name} --out woe.csv").err
    assert pd.read_csv("woe.csv").x.tolist() == pytest.approx([-1.5041, -0.1542, 1.0986], abs=1e-4)


@pytest.mark.parametrize("training_values", [[1, 2, -999], ["a", "b", "n/k"]])
def test_missing_codes_persist_in_python_sql_edits_and_refits(run, training_values):
    fit_bins(run, training_values, f"--missing={training_values[-1]}")
    binning = BinnedTable.from_json(Path("bins.json").read_text()).binnings["x"]
    assert binning.transform(training_values, "bin")[-1] == "missing"
    query = f"SELECT {binning.to_sql(output='index')} FROM new"
    assert duckdb.from_df(pd.DataFrame({"x": training_values})).query("new", query).fetchall() == [
        (0,),
        (1,),
        (2,),
    ]
    assert binning.merge(0, 1).transform(training_values, "bin")[-1] == "missing"
    assert binning.refit(np.repeat(training_values, 40), Y).table["count"].tolist() == [40, 40, 40]


def test_scorecard_stores_missing_codes(run):
    write_table(pd.DataFrame({"x": np.repeat([1, 2, -999], 40), "y": Y}), "old.csv")
    run("scorecard old.csv --target y --missing=-999 --out card.json")
    run("score card.json old.csv --out scores.csv")
    # The 40 missing rows have 24 events, and keep the share 1 - 6 / 11.8 of their excess rate.
    expected = pytest.approx([550.52, 511.57, 491.18], abs=0.05)
    assert pd.read_csv("scores.csv")["score"][::40].tolist() == expected
    card = bw.Scorecard.from_json(Path("card.json").read_text())
    assert card.points(pd.DataFrame({"x": [1, 2, -999]})) == expected


@pytest.mark.parametrize(
    ("training_values", "new_values", "end_bin"),
    [
        (["10%", "20%", "30%"], [10, 20, 30], "(0.2, inf)"),
        ([10, 20, 30], ["10%", "20%", "30%"], "(-inf, 10]"),
    ],
)
def test_unit_mismatch_warns(run, training_values, new_values, end_bin):
    fit_bins(run, training_values)
    write_table(pd.DataFrame({"x": new_values * 10}), "new.csv")
    assert (
        f"100% of the numbers fall in {end_bin}" in run("apply bins.json new.csv --out woe.csv").err
    )
    write_table(pd.DataFrame({"x": new_values}), "few.csv")
    assert not run("apply bins.json few.csv --out woe.csv").err


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "total_row_fields", [{"id": None}, {"id": 5050}, {"id": None, "note": "All loans"}]
)
def test_unlabeled_sum_row_is_rejected(run, suffix, total_row_fields):
    fit_bins(run, [1, 2, 3])
    rows = [
        {"id": row, "x": row / 4, "note": "ok" if "note" in total_row_fields else 1}
        for row in range(101)
    ]
    write_table(pd.DataFrame([*rows, {"x": 1262.5, "note": 1} | total_row_fields]), f"new.{suffix}")
    command = f"apply bins.json new.{suffix} --out woe.csv"
    assert "the last row holds the sum of" in run(command, fails=True).err
    assert "101 rows" in run(f"{command} --footer-rows 1").out
    assert "102 rows" in run(f"{command} --footer-rows 0").out


def test_complete_row_with_one_coincidental_sum_is_kept(run):
    fit_bins(run, [1, 2, 3])
    write_table(pd.DataFrame({"id": range(1, 7), "x": [1, 1, 1, 1, 1, 5]}), "new.csv")
    assert "6 rows" in run("apply bins.json new.csv --out woe.csv").out


def test_delta_lake_directory_is_rejected(run):
    fit_bins(run, [1, 2, 3])
    Path("lake/_delta_log").mkdir(parents=True)
    write_table(pd.DataFrame({"x": [1]}), "lake/part.parquet")
    assert "Delta Lake" in run("apply bins.json lake --no-stream --out o.csv", fails=True).err
