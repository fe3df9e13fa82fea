from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import binwright as bw


def test_cluster_gives_the_results_of_one_row_for_each_borrower(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=400).round(3), "year": np.arange(400) % 2})
    table = table.assign(bad=(rng.random(400) < 0.3) * 1, id=[f"{n:04}" for n in range(400)])
    table.drop(columns="id").to_csv("single.csv", index=False)
    table.loc[table.index.repeat(5)].to_csv("repeated.csv", index=False)
    for command, result in ("screen --out s.csv", "s.csv"), ("stability --out s", "s/panel.csv"):
        p_values = []
        for arguments in "single.csv", "repeated.csv --cluster id":
            run(f"{command} {arguments} --target bad --period year")
            p_values.append(pd.read_csv(result, comment="#")["p_value"].tolist())
        assert p_values[0] == pytest.approx(p_values[1])


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_weight_kind_reaches_the_fit(run, stream):
    table = {"grade": [*"aabb"], "bad": [0, 1, 0, 1], "n": [900, 100, 700, 300]}
    pd.DataFrame(table).to_parquet("counts.parquet")
    run(
        f"fit counts.parquet --target bad --weights n --weight-kind frequency {stream} --out b.json"
    )
    binning = bw.WoEBinner.from_json(Path("b.json").read_text()).binnings_["grade"]
    assert (binning.n_bins, binning.totals.event_observations) == (2, 400)


def test_score_warns_about_broken_columns_only(run):
    loans = bw.demo_loans(4000)[["outcome", "utilization", "income"]]
    loans.to_csv("loans.csv", index=False)
    run("scorecard loans.csv --target outcome --event Default --force income --out card.json")
    assert not run("score card.json loans.csv --out scores.csv").err
    loans.assign(utilization=loans["utilization"] * 100, income=None).to_csv("broken.csv")
    messages = run("score card.json broken.csv --out scores.csv").err
    assert "unit and decimal mark" in messages
    assert "'income': 100% of the rows have missing values" in messages
