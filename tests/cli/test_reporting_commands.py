from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import binwright as bw
from binwright.cli.sql import DIALECT_NAMES
from binwright.core.sql.dialects import DIALECTS
from tests.samples import make_three_groups


@pytest.fixture
def saved_card(run):
    """A card fitted on loans.csv, whose event is 0."""
    x, y = make_three_groups(("été", "b", "c"))
    table = pd.DataFrame({"Grade": x, "good": [1 - flag for flag in y], "year": [2021, 2022] * 60})
    table.to_csv("loans.csv", index=False)
    run("scorecard loans.csv --target good --event 0 --drop year --out card.json")
    return bw.Scorecard.from_json(Path("card.json").read_text("utf-8"))


def test_sql_prints_or_writes_the_query(run, saved_card):
    assert run("sql card.json --table t").out == saved_card.to_sql("t") + "\n"
    run("sql card.json --table t --dialect postgres --keep id --detail --name-case lower --out q")
    expected = saved_card.to_sql(
        "t", "postgres", keep="id", detail=True, columns={"Grade": "grade"}
    )
    assert Path("q").read_text("utf-8") == expected + "\n"
    assert '"rating"' in run("sql card.json --table t --column grade=rating").out


def test_help_lists_every_dialect():
    assert DIALECT_NAMES.split(", ") == list(DIALECTS)


def test_monitor_takes_the_event_from_the_card(run, saved_card):
    run("monitor card.json loans.csv --target good --period year --score-out score.csv")
    score = pd.read_csv("score.csv")
    assert score["period"].tolist() == ["all", "2021", "2022"]
    assert score["auc"].tolist() == pytest.approx([saved_card.metrics_["auc"]] * 3)
    assert score["events"].tolist() == [40, 20, 20]


def test_unseen_levels_are_printed_and_stay_text_in_a_workbook(run, saved_card):
    Path("new.csv").write_text("id;grade\n1;b\n2;=1+1\n3;=1+1\n4;\n")
    printed = run("monitor card.json new.csv --unseen-out u.xlsx --reversals-out r.csv").out
    assert ["Grade", "=1+1", "2"] in [command.split() for command in printed.splitlines()]
    cell = openpyxl.load_workbook("u.xlsx").active["C2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert pd.read_csv("r.csv").empty


def test_report_needs_only_the_card(run, saved_card):
    run("report card.json --title Q1 --out report.html")
    assert Path("report.html").read_text("utf-8") == saved_card.report(title="Q1")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sql loans.csv --table t --out out", "not valid JSON"),
        ("sql card.json --table t --dialect postgre --out out", "did you mean 'postgres'"),
        ("sql card.json --table t --column Grade --out out", "FEATURE=COLUMN"),
        ("sql card.json --table t --out card.json", "would overwrite"),
        ("monitor card.json other.csv", "lacks the fitted columns 'Grade'"),
        ("monitor card.json loans.csv --event 0", "need --target"),
        ("monitor card.json loans.csv --target year", "'0' is not a label"),
        ("monitor card.json loans.csv --alpha 2", "between 0 and 1"),
        ("report card.json --target good --out out", "need a TABLE"),
        ("report card.json other.csv --out out", "lacks the fitted columns 'Grade'"),
        ("report card.json loans.csv --out loans.csv", "would overwrite"),
    ],
)
def test_invalid_input_names_cause_and_writes_nothing(run, saved_card, command, message):
    Path("other.csv").write_text("a,b\n1,2\n")
    assert message in run(command, fails=True).err
    assert not Path("out").exists()


def test_fail_on_alert_sets_the_exit_status(run, saved_card):
    command = "monitor card.json {} --target good --fail-on-alert --alerts-out alerts.csv"
    run(command.format("loans.csv"))
    table = pd.read_csv("loans.csv")
    table.assign(good=1 - table["good"]).to_csv("failed.csv", index=False)
    assert run(command.format("failed.csv"), fails=True).status == 3
    assert {"gini", "calibration"} <= set(pd.read_csv("alerts.csv")["check"])
    run("monitor card.json failed.csv --target good")
