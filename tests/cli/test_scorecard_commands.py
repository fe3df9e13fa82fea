import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import binwright as bw

pytestmark = pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
TRAINING_ARGUMENTS = "loans.csv --target outcome --event Default"


def load_card():
    return bw.Scorecard.from_json(Path("card.json").read_text())


def test_screen_equals_the_function(run, loans_csv):
    result = run(f"screen {TRAINING_ARGUMENTS} --out screen.csv --force noise")
    expected = bw.screen(
        loans_csv.drop(columns="outcome"), loans_csv["outcome"], event="Default", keep="noise"
    )
    columns = ["feature", "iv", "iv_adjusted", "p_value", "selected"]
    pd.testing.assert_frame_equal(pd.read_csv("screen.csv")[columns], expected[columns])
    assert "Dropped application_date: " in result.out


def test_scorecard_and_score_equal_the_estimator(run, loans_csv):
    result = run(
        f"scorecard {TRAINING_ARGUMENTS} --whole-points --pdo 40 --out card.json --points p.xlsx"
    )
    X, y = loans_csv.drop(columns="outcome"), loans_csv["outcome"]
    card = bw.Scorecard(event="Default", whole_points=True, pdo=40).fit(X, y)
    assert f"AUC {card.metrics_['auc']:.4f}" in result.out
    assert (
        pd.read_excel("p.xlsx", engine="openpyxl")["points"].tolist()
        == card.table_["points"].tolist()
    )
    assert load_card().evaluate(X, y) == card.metrics_
    np.testing.assert_array_equal(load_card().points(X.to_numpy()), card.points(X))

    run("score card.json loans.csv --out scores.csv --keep age --reasons 2 --detail")
    scores = pd.read_csv("scores.csv")
    assert scores["score"].tolist() == card.points(X).tolist()
    assert scores["score"].tolist() == scores.filter(regex="_points$").sum(axis=1).tolist()
    assert scores["reason_1"].tolist() == card.reasons(X)["reason_1"].tolist()
    assert scores["age"].tolist() == X["age"].tolist()
    np.testing.assert_allclose(scores["probability"], card.predict_proba(X)[:, 0])


def test_an_event_of_zero_is_saved(run, loans_csv):
    table = loans_csv.assign(outcome=(loans_csv["outcome"] == "Paid").astype(int))
    table.to_csv("loans.csv", index=False)
    run("scorecard loans.csv --target outcome --event 0 --out card.json")
    assert load_card().event == 0
    assert load_card().evaluate(table, table["outcome"])["auc"] > 0.7


def test_score_keeps_rows_with_unseen_and_missing_values(run, loans_csv):
    run(f"scorecard {TRAINING_ARGUMENTS} --feature purpose --feature age --out card.json")
    Path("new.csv").write_text("id,AGE,purpose\n1,30,yacht\n2,,\n3,45,car\n")
    assert "'yacht'" in run("score card.json new.csv --out scores.csv --keep id").err
    expected = load_card().points({"age": [30, None, 45], "purpose": ["yacht", None, "car"]})
    np.testing.assert_allclose(pd.read_csv("scores.csv")["score"], expected)
    Path("new.csv").write_text("id,purpose\n1,car\n")
    assert "'age'" in run("score card.json new.csv --out none.csv", fails=True).err
    assert not Path("none.csv").exists()


def test_a_card_without_features_scores_every_row(run, loans_csv):
    run(f"scorecard {TRAINING_ARGUMENTS} --min-iv 9 --out card.json --points points.csv")
    run("score card.json loans.csv --out scores.csv --reasons 1")
    assert len(pd.read_csv("scores.csv")) == len(loans_csv)


def test_saved_and_edited_bins_are_kept(run, loans_csv):
    run(
        f"fit {TRAINING_ARGUMENTS} --drop income --special bureau_score=-9 --max-bins 4 --out"
        " bins.json"
    )
    binner = bw.WoEBinner.from_json(Path("bins.json").read_text())
    edited = binner.binnings_["bureau_score"] = binner.binnings_["bureau_score"].merge(0, 1)
    Path("bins.json").write_text(binner.to_json())
    run(f"scorecard {TRAINING_ARGUMENTS} --bins bins.json --drop age --out card.json")
    card = load_card()
    for name in "bureau_score", "purpose":  # the card may shrink the WoE of a small bin
        assert card.binnings_[name] == replace(binner.binnings_[name], woe=card.binnings_[name].woe)
    assert card.binnings_["bureau_score"].edits == edited.edits
    assert not {"income", "age"} & set(card.card_.columns)

    Path("overrides.json").write_text(json.dumps({"age": {"max_bins": 2}}))
    for conflicting_option in "--overrides overrides.json", "--special age=99":
        result = run(
            f"scorecard {TRAINING_ARGUMENTS} --bins bins.json {conflicting_option}", fails=True
        )
        assert "'age'" in result.err and "bins.json" in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [("--pdo 0", "pdo"), ("--force outcome", "--force"), ("--out loans.csv", "loans.csv")],
)
def test_scorecard_rejects_invalid_options(run, loans_csv, options, message):
    assert message in run(f"scorecard {TRAINING_ARGUMENTS} {options}", fails=True).err
