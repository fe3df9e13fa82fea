"""`binwright build` equals the same steps in Python, and gives the same files each time."""

import hashlib
import shutil
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import binwright as bw

FEATURES = ["bureau_score", "utilization", "purpose", "income"]
DATA = f"""
[data]
path = "loans.csv"
target = "outcome"
event = "Default"
non_event = ["Paid", "Settled"]
exclude = "Current"
features = {FEATURES}
period = "application_date"
"""
OUT_OF_TIME = "[split]\nout_of_time = 2024-01-01\n"


@pytest.fixture
def loans(run):
    table = bw.demo_loans(3000)
    table.loc[::10, "outcome"] = "Current"
    table.loc[2991:2995, "outcome"] = "Settled"  # occurs in 2024 only
    table = table.assign(weight=1 + table.index % 4 / 2, borrower=table.index // 3)
    table.to_csv("loans.csv", index=False)
    return table[table["outcome"] != "Current"]


def run_recipe(text):
    Path("recipe.toml").write_text(text, encoding="utf-8")
    return bw.run_recipe("recipe.toml")


@pytest.mark.parametrize("is_joint", [False, True])
def test_recipe_equals_the_steps_in_python(loans, is_joint):
    constraint = 'type = "max_point_range"\nfeature = "Bureau_Score"\nlimit = 15'
    card_keys = (
        f"joint = true\n[[point_constraints]]\n{constraint}"
        if is_joint
        else "score_range = [300, 850]"
    )
    result = run_recipe(f"""{DATA}weights = "weight"
        {OUT_OF_TIME}
        [bins]
        max_bins = 4
        min_share = 0.1
        [columns]
        bureau_score = {{special = [-9]}}
        income = {{cuts = [40000, 80000]}}
        [calibration]
        event_rate = 0.08
        [grades]
        max_grades = 4
        [cutoff]
        max_event_rate = 0.1
        [card]
        whole_points = true
        {card_keys}""")
    old = loans[loans["application_date"] < "2024"]
    X, y, weights = old[FEATURES], old["outcome"] == "Default", old["weight"]
    overrides = {"bureau_score": {"special": [-9]}, "income": {"cuts": [40000, 80000]}}
    options = {"max_bins": 4, "min_share": 0.1, "whole_points": True, "overrides": overrides}
    if is_joint:
        card = bw.JointScorecard(
            point_constraints=[bw.MaxPointRange("bureau_score", 15)], **options
        )
    else:
        card = bw.Scorecard(**options)
    card = card.fit(X, y, weights).calibrate_rate(X, 0.08, weights)
    card = card if is_joint else card.scale_to_range(300, 850, X, y, weights)
    if is_joint:
        assert "MaxPointRange" in result.card.binnings["bureau_score"].constraints[-1]
    assert type(result.scorecard) is type(card)
    assert result.scorecard.points(loans).tolist() == card.points(loans).tolist()
    assert result.card.grades.cutoffs == card.fit_grades(X, y, weights, max_grades=4).cutoffs
    assert result.cutoff == card.find_cutoff(X, y, weights, max_event_rate=0.1)
    new = loans.drop(old.index)
    metrics = result.scorecard.evaluate(new, new["outcome"], new["weight"])
    approval_rate = np.average(card.points(new) >= result.cutoff, weights=new["weight"])
    validation = result.summary.iloc[1][["rows", "gini", "approval_rate"]]
    assert validation.tolist() == pytest.approx([len(new), metrics["gini"], approval_rate])


def test_same_recipe_gives_the_same_files_in_any_directory(run, loans):
    names = {"card": "card.json", "scores": "scores.csv", "gains": "gains.csv", "points": "p.csv"}
    names |= {"report": "report.html", "sql": "score.sql", "pmml": "card.pmml"}
    outputs = "".join(f'{key} = "{name}"\n' for key, name in names.items())
    text = f'{DATA}[split]\nholdout = 0.3\n[sql]\ntable = "t"\n[outputs]\n{outputs}'
    Path("copy").mkdir()
    shutil.copy("loans.csv", "copy")
    Path("recipe.toml").write_text(text)
    Path("copy/recipe.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert "Excluded: 'Current' (300 rows)" in run("build recipe.toml").out
    provenance = bw.run_recipe(Path("copy/recipe.toml").resolve()).card.provenance
    for name in names.values():
        assert Path(name).read_bytes() == Path("copy", name).read_bytes(), name
    assert (provenance.recipe, provenance.version) == (text, version("binwright"))
    digest = hashlib.sha256(Path("loans.csv").read_bytes()).hexdigest()
    assert provenance.sample.file.sha256 == digest
    assert digest in Path("report.html").read_text("utf-8")

    run("score card.json loans.csv --out all.csv")
    scores = pd.read_csv("scores.csv")
    assert sorted(scores["row"] - 1) == loans.index.tolist()
    assert scores["score"].tolist() == pd.read_csv("all.csv")["score"][scores["row"] - 1].tolist()
    holdout_shares = (scores["sample"] == "validation").groupby(scores["event"]).mean()
    assert holdout_shares.tolist() == pytest.approx([0.3, 0.3], abs=0.002)


def test_holdout_keeps_clusters_together(loans):
    run_recipe(f'{DATA}cluster = "borrower"\n[split]\nholdout = 0.4\n[outputs]\nscores = "s.csv"')
    scores = pd.read_csv("s.csv")
    assert scores.groupby((scores["row"] - 1) // 3)["sample"].nunique().max() == 1


@pytest.mark.parametrize(
    "split", ["out_of_time = 2024", 'out_of_time = "2024-01-01"', 'path = "new.csv"']
)
def test_split_rules_agree(loans, split):
    expected = run_recipe(DATA + OUT_OF_TIME)
    text = f"{DATA}[split]\n{split}"
    if "path" in split:
        table = pd.read_csv("loans.csv")
        is_old = table["application_date"] < "2024"
        table[is_old & (table["outcome"] != "Current")].to_csv("loans.csv", index=False)
        table[~is_old].to_csv("new.csv", index=False)
    result = run_recipe(text)
    pd.testing.assert_frame_equal(result.summary, expected.summary)
    assert result.card.labels == expected.card.labels


def test_saved_bins_and_a_master_scale_are_used(run, loans):
    run("fit loans.csv --target outcome --event Default --event Settled --max-bins 2 --out b.json")
    card = run_recipe(f'{DATA}[bins]\npath = "b.json"\n[grades.master_scale]\nA = 0.1\nB = 1').card
    assert {binning.n_bins for binning in card.binnings.values()} == {2}
    assert card.grades.labels == ("A", "B")
    assert [file.name for file in card.provenance.other_files] == ["b.json"]


PINNED = '[[point_constraints]]\ntype = "pinned_points"\nfeature = "income"\npoints = 100\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DATA + "[calibraton]", "did you mean 'calibration'"),
        (DATA + "[bins]\nmax_bin = 4", "did you mean 'max_bins'"),
        (DATA + "[columns.income]\ncut = [1]", "did you mean 'cuts'"),
        (DATA + "[columns.incme]\ncuts = [1]", "did you mean 'income'"),
        (DATA + '[card]\npdo = "20"', "card.pdo: expected a valid number"),
        (DATA + "[card]\ninteractions = 2", "needs --joint"),
        (DATA + PINNED, "point_constraints need card.joint"),
        (f"{DATA}{PINNED}[card]\njoint = true\n[calibration]\nevent_rate = 0.1", "would change"),
        (DATA + "[split]\nholdout = 30", "split.holdout: expected less than 1"),
        (DATA + "[split]\nout_of_time = 2030-01-01", "up to 2024-12-"),
        (DATA + '[split]\nout_of_time = "Q3"', "or a period of 'application_date'"),
        (DATA + "[split]\nout_of_time = 2021", "needs events and non-events"),
        (DATA + "[cutoff]\ngain = 1", "gain with loss"),
        (DATA + "[cutoff]\napproval_rate = 70", "approval_rate"),
        (DATA + 'sha256 = "0"', "has the digest"),
        (DATA + '[outputs]\ncard = "c.json"\nscores = "loans.csv"', "would overwrite"),
        (DATA + '[sql]\ntable = "t"', "needs a path in outputs.sql"),
        (
            DATA + '[outputs]\ncard = "c.json"\nsql = "q"\n[sql]\ntable = "t"\ndialect = "x"',
            "dialect",
        ),
        (
            DATA.replace('"Default"', '["Default", "Settled"]').replace("non_event", "#"),
            "also holds 'Paid'; list each label",
        ),
    ],
)
def test_invalid_recipe_is_refused_and_writes_nothing(run, loans, text, expected):
    Path("recipe.toml").write_text(text)
    assert expected in run("build recipe.toml", fails=True).err
    assert sorted(path.name for path in Path().iterdir()) == ["loans.csv", "recipe.toml"]


def split_at_label(labels, start):
    table = bw.demo_loans(2000)
    table["application_date"] = np.repeat(labels, len(table) // len(labels))
    table.to_csv("loans.csv", index=False)
    data = DATA.replace(', "Settled"', "").replace('exclude = "Current"', "")
    return run_recipe(f'{data}[split]\nout_of_time = "{start}"')


@pytest.mark.parametrize(
    "labels", [("Q3 2021", "Q4 2021", "Q1 2022", "Q2 2022"), ("P8", "P9", "P10", "P11")]
)
def test_out_of_time_label_splits_in_time_order(run, labels):
    card = split_at_label(labels, start=labels[3]).scorecard.card_
    assert card.provenance.sample.periods == labels[:3]


def test_out_of_time_label_needs_a_time_order(run):
    with pytest.raises(bw.BinwrightError, match="needs periods in time order"):
        split_at_label(["Spring 2021", "Autumn 2021"], start="Spring 2021")
