"""The labels of each class are printed, and `--exclude` equals removing the rows beforehand."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import binwright as bw

LABELS = "--target status --event Default --event Lost"


@pytest.fixture
def statuses(run):
    table = bw.demo_loans(1500)[["bureau_score", "purpose", "outcome"]]
    status = np.where(table.pop("outcome") == "Default", "Default", "Paid").astype(object)
    status[::10], status[1::50], status[2::50] = "Current", "Lost", "Late"
    table = table.assign(status=status)
    table.to_csv("all.csv", index=False)
    table.to_parquet("all.parquet", row_group_size=400)
    table[~table["status"].isin(["Current", "Late"])].to_csv("known.csv", index=False)
    return table


@pytest.mark.parametrize("command", ["fit all.csv", "fit all.parquet --stream", "screen all.csv"])
def test_labels_of_each_class_are_printed(run, statuses, command):
    counts = statuses["status"].value_counts()
    assert run(f"{command} {LABELS} --exclude late").out.splitlines()[1:4] == [
        f"Events: 'Default' ({counts['Default']} rows), 'Lost' (30 rows)",
        f"Non-events: 'Paid' ({counts['Paid']:,} rows), 'Current' (150 rows)",
        "Excluded: 'Late' (30 rows)",
    ]


@pytest.mark.parametrize("table", ["all.csv", "all.parquet --stream"])
def test_exclude_equals_removing_the_rows(run, statuses, table):
    run(f"fit known.csv {LABELS} --out expected.json")
    run(f"fit {table} {LABELS} --exclude Current --exclude Late --out bins.json")
    assert Path("bins.json").read_text() == Path("expected.json").read_text()


def test_monitor_excludes_the_labels_that_the_card_excluded(run, statuses):
    run(f"scorecard all.csv {LABELS} --exclude Current --exclude Late --out card.json")
    expected = run("monitor card.json known.csv --target status").out
    first_line, _, printed = run("monitor card.json all.csv --target status").out.partition("\n")
    assert first_line == "Excluded: 'Current' (150 rows), 'Late' (30 rows)"
    assert printed == expected


def test_blank_targets_can_be_excluded(run):
    pd.DataFrame({"x": range(90), "y": [0, 1, None] * 30}).to_csv("t.csv", index=False)
    assert "--exclude ''" in run("fit t.csv --target y", fails=True).err
    assert "60 rows, 30 events" in run("fit t.csv --target y --exclude ''").out


@pytest.mark.parametrize(
    ("column", "options", "expected"),
    [
        ("weight", "--weights weight", "the weight in data row 104"),
        ("year", "--period year", "missing in data row 104"),
        ("status", "", "first in data row 104"),
    ],
)
def test_messages_keep_the_row_numbers_of_the_file(run, statuses, column, options, expected):
    table = statuses.assign(weight=1.0, year=2020.0)
    table.loc[103, column] = None
    table.to_csv("t.csv", index=False)
    assert expected in run(f"fit t.csv {LABELS} --exclude Current {options}", fails=True).err


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (f"{LABELS} --exclude Curent", "'Curent' is not a label of target 'status'"),
        (f"{LABELS} --exclude lost", "both excluded and an event"),
        ("--target status --event Default --exclude Current", "has 4 classes"),
    ],
)
def test_invalid_exclusions_are_refused(run, statuses, options, expected):
    assert expected in run(f"fit all.csv {options}", fails=True).err
