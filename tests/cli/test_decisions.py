"""The decision commands give the results of the Python methods."""

import re
from pathlib import Path

import pandas as pd
import pytest

import binwright as bw

TRAINING = "loans.csv --target outcome --event Default --special bureau_score=-9"
SAMPLE = "card.json loans.csv --target outcome"


def load_card(name):
    return bw.Scorecard.from_json(Path(name).read_text())


@pytest.fixture
def fitted(run, loans_csv):
    run(f"scorecard {TRAINING} --drop application_date --whole-points --out card.json")
    return load_card("card.json"), loans_csv, loans_csv["outcome"]


def test_cutoff(run, fitted):
    card, X, y = fitted
    result = run(f"cutoff {SAMPLE} --gain 1 --loss 8 --out gains.csv --plot gains.png")
    assert f"Cut-off {card.find_cutoff(X, y, gain=1, loss=8):g} approves" in result.out
    expected = card.compute_gains(X, y, cutoffs=20, gain=1, loss=8)
    pd.testing.assert_frame_equal(pd.read_csv("gains.csv"), expected, check_dtype=False)
    assert Path("gains.png").read_bytes().startswith(b"\x89PNG")
    result = run("cutoff card.json loans.csv --approval-rate 0.7")
    assert f"Cut-off {card.find_cutoff(X, approval_rate=0.7):g} approves" in result.out
    assert "--target" in run("cutoff card.json loans.csv --max-event-rate 0.1", fails=True).err


def test_printed_cutoff_approves_the_same_rows(run, loans_csv):
    run(f"scorecard {TRAINING} --drop application_date --out card.json")
    printed = re.search(r"Cut-off (\S+)", run(f"cutoff {SAMPLE} --approval-rate 0.7").out)[1]
    card = load_card("card.json")
    scores, cutoff = card.points(loans_csv), card.find_cutoff(loans_csv, approval_rate=0.7)
    assert ((scores >= float(printed)) == (scores >= cutoff)).all()


def test_calibrate(run, fitted):
    card, X, y = fitted
    run(f"calibrate {SAMPLE} --event-rate 0.05 --score-range 300 850 --out new.json")
    expected = card.calibrate_rate(X, 0.05).scale_to_range(300, 850, X, y)
    assert load_card("new.json").card_ == expected.card_
    assert "TABLE" in run("calibrate card.json --event-rate 0.05 --out x.json", fails=True).err


def test_grades(run, fitted):
    card, X, y = fitted
    run(f"grades {SAMPLE} --names A,B,C,D --out graded.json")
    assert load_card("graded.json").grades_ == card.fit_grades(X, y, labels=list("ABCD"))
    run("grades graded.json loans.csv --target outcome --backtest --table-out backtest.csv")
    assert pd.read_csv("backtest.csv")["count"].sum() == len(y)
    Path("scale.csv").write_text("Grade;Max_PD\nA;0,05\nB;0,2\nC;1\n")
    run(f"grades {SAMPLE} --master-scale scale.csv --out mapped.json")
    expected = card.map_grades(X, y, master_scale={"A": 0.05, "B": 0.2, "C": 1})
    assert load_card("mapped.json").grades_ == expected
    assert "no grades" in run(f"grades {SAMPLE} --backtest", fails=True).err


def test_challenge(run, fitted):
    card, X, y = fitted
    run("scorecard loans.csv --target outcome --event Default --feature utilization --out old.json")
    result = run(f"challenge old.json {SAMPLE} --out swaps.csv")
    expected = bw.compare_scorecards(load_card("old.json"), card, X, y)
    assert expected.format_test() in result.out
    pd.testing.assert_frame_equal(pd.read_csv("swaps.csv"), expected.swap_set, check_dtype=False)
    non_event = card.card_.labels.non_events[0]
    run(f"scorecard loans.csv --target outcome --event '{non_event}' --feature age --out old.json")
    assert "different events" in run(f"challenge old.json {SAMPLE}", fails=True).err


def test_rejects(run, fitted):
    card, X, y = fitted
    X[:300].drop(columns="outcome").to_csv("rejected.csv", index=False)
    run(f"rejects {SAMPLE} rejected.csv --odds-multiplier 2 --out all.csv")
    table, expected = (
        pd.read_csv("all.csv"),
        bw.infer_rejects(card, X, y, X[:300], odds_multiplier=2),
    )
    assert table["weight"].tolist() == pytest.approx(expected.weights)
    assert table["outcome"].tolist() == expected.y.tolist()
    assert card.points(table).tolist() == card.points(expected.X).tolist()
    run("scorecard all.csv --target outcome --event Default --weights weight")


def test_rejects_writes_the_cluster_of_each_row(run, fitted):
    rows = fitted[1].assign(borrower=lambda frame: frame.index // 2)
    rows.to_csv("accepted.csv", index=False)
    rows[:300].drop(columns="outcome").to_csv("rejected.csv", index=False)
    options = "--target outcome --cluster borrower --out all.csv"
    assert "--cluster borrower" in run(f"rejects card.json accepted.csv rejected.csv {options}").out
    expected = [*rows["borrower"], *rows["borrower"][:300].repeat(2)]
    assert pd.read_csv("all.csv")["borrower"].tolist() == expected
    run("scorecard all.csv --target outcome --event Default --weights weight --cluster borrower")


def test_counterfactual_resolves_names_like_other_commands(run, fitted):
    fitted[1][:5].to_csv("few.csv", index=False)
    command = "counterfactual card.json few.csv --target-score 600"
    expected = run(f"{command} --immutable age --immutable bureau_score").out
    assert run(f"{command} --immutable 'Age,Bureau Score'").out == expected != run(command).out


def test_counterfactual(run, fitted):
    card, X, _ = fitted
    X[:30].to_csv("few.csv", index=False)
    command = "counterfactual card.json few.csv --immutable age --decrease utilization"
    run(f"{command} --target-score 560 --out changes.csv")
    table = pd.read_csv("changes.csv")
    assert set(table["row"] - 1) == set(X[:30].index[card.points(X[:30]) < 560])
    for number, changes in table.dropna(subset="feature").groupby("row"):
        expected = card.find_counterfactual(
            X.loc[number - 1], 560, immutable="age", directions={"utilization": "decrease"}
        )
        assert changes["feature"].tolist() == list(expected.changes)
    assert "highest reachable" in run(f"{command} --target-score 900 --row 1", fails=True).err
    assert "unreachable" in run(f"{command} --target-score 900").out
