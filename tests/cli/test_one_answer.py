"""A card gives the same scores through the command, pandas, Polars, saved JSON and SQL."""

from pathlib import Path
from unicodedata import normalize

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import binwright as bw
from binwright.files.writing.tables import write_table

ROW_COUNT = 900
AMOUNT_FORMATS = [
    "{:.2f}".format,
    "{:,.2f}".format,
    "{:.1f}%".format,
    "R$ {:.0f}".format,
    lambda amount: f"{amount:,.2f} kr".translate(str.maketrans(",.", ".,")),
]
BOOLEAN_STORAGES = [(False, True), (0, 1), (0.0, 1.0), ("false", "TRUE"), ("0", "1")]


def draw_table(rng):
    """Return a messy table and its target. Values repeat, so that many lie on a cut."""
    ranks = rng.integers(0, 30, (5, ROW_COUNT))
    y = rng.random(ROW_COUNT) < 1 / (1 + np.exp(7.5 - ranks.sum(axis=0) / 10))
    cities = np.array(["Zürich", "São Paulo", "None"])[ranks[0] // 10]
    table = pd.DataFrame(
        {
            "city": [
                rng.choice(["{}", "{}", "{} ", "\u00a0{}\t"]).format(
                    normalize(rng.choice(["NFC", "NFD"]), city)
                )
                for city in cities
            ],
            "amount": list(map(rng.choice(AMOUNT_FORMATS), ranks[1] * 137.5)),
            "bureau": np.where(rng.random(ROW_COUNT) < 0.1, "NOHIT", (ranks[2] * 10).astype(str)),
            "ratio": (ranks[3] / 10).astype(rng.choice([np.float32, np.float64])),
            "flag": store_booleans(ranks[4] > 14, rng),
        }
    )
    for name, token in ("city", rng.choice(["", " "])), ("amount", rng.choice(["", "NA"])):
        table.loc[rng.random(ROW_COUNT) < 0.05, name] = token
    return table, y


def store_booleans(flags, rng):
    return np.array(BOOLEAN_STORAGES[rng.integers(len(BOOLEAN_STORAGES))])[flags.astype(int)]


def load_card():
    return bw.Scorecard.from_json(Path("card.json").read_bytes())


def score_file(run, name):
    run(f"score card.json {name} --out scores.parquet")
    return pd.read_parquet("scores.parquet")["score"].tolist()


@pytest.mark.parametrize("seed", range(12))
def test_every_interface_gives_the_same_scores(run, embedded_database, seed):
    rng = np.random.default_rng(seed)
    table, y = draw_table(rng)
    name = f"loans.{rng.choice(['csv', 'parquet', 'xlsx'] if seed % 3 else ['parquet'])}"
    if name.endswith("xlsx"):  # a sheet has no float32, and would store its nearest float64
        table["ratio"] = table["ratio"].astype(str).astype(float)
    write_table(table.assign(y=y), name)
    card = bw.Scorecard(special=["NOHIT"]).fit(table, y)
    expected = card.points(table).tolist()
    assert len(card.binnings_) == 5
    run(f"scorecard {name} --target y --special NOHIT --out card.json")
    assert load_card().points(table) == pytest.approx(expected, abs=1e-9)
    if seed % 2:
        Path("card.json").write_text(card.to_json())
    card = load_card()
    expected = card.points(table).tolist()

    flags = table["flag"].astype(str).str.lower().isin(["true", "1", "1.0"]).to_numpy()
    table["flag"] = store_booleans(flags, rng)
    write_table(table, name)
    assert score_file(run, name) == expected
    assert card.points(table).tolist() == expected
    assert card.points(pl.from_pandas(table)).tolist() == expected
    assert [card.points(table.iloc[index])[0] for index in range(10)] == expected[:10]

    if embedded_database.dialect == "sqlite":  # it has no float32
        table["ratio"] = table["ratio"].astype(str).astype(float)
    embedded_database.load_table(table)
    actual = np.array(
        embedded_database.fetch_scores(card.to_sql("loans", embedded_database.dialect)), float
    )
    # SQL does not parse formatted numbers, and gives NULL for them.
    is_scored = table["amount"].str.fullmatch(r"[\d.]*|NA").to_numpy()
    assert actual[is_scored].tolist() == np.array(expected)[is_scored].tolist()
    assert np.isnan(actual[~is_scored]).all()


def test_yes_and_no_loaded_as_booleans_keep_their_scores(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"partner": rng.choice(["Yes", "No"], 400)})
    y = rng.random(400) < np.where(table["partner"] == "Yes", 0.2, 0.5)
    table.to_csv("loans.csv")
    card = bw.Scorecard().fit(table, y)
    loans = duckdb.read_csv("loans.csv")
    assert loans.types[-1] == "BOOLEAN"
    assert loans.query("loans", card.to_sql("loans")).df()["score"].tolist() == list(
        card.points(table)
    )


@pytest.mark.parametrize("command", ["scorecard", "scorecard --bins bins.json"])
def test_decimal_mark_and_date_order_are_saved(run, command):
    y = np.concatenate([np.arange(100) < event_count for event_count in (10, 50)])
    table = pd.DataFrame({"x": np.repeat(["476", "1.126"], 100), "y": y})
    table["day"] = ["01/02/2024", "01/03/2024"] * 100
    table.to_csv("loans.tsv", sep="\t", index=False)
    options = "--target y --feature x --decimal comma --date-order dmy"
    run(f"fit loans.tsv {options} --out bins.json")
    run(f"{command} loans.tsv {'--target y' if 'bins' in command else options} --out card.json")
    expected = load_card().points({"x": np.repeat([476, 1126], 100)}).tolist()
    assert expected[0] > expected[-1]
    assert score_file(run, "loans.tsv") == load_card().points(table).tolist() == expected
    assert "2024-03" in run("monitor card.json loans.tsv --period day --period-unit month").out
    load_card().monitor(table, period=table["day"])


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_command_bins_a_text_code_like_a_numeric_code(run, stream):
    table, y = draw_table(np.random.default_rng(0))
    outputs = []
    for code in "NOHIT", "-9999":
        write_table(table[["bureau"]].replace("NOHIT", code).assign(y=y), "loans.parquet")
        command = f"fit loans.parquet --target y --special bureau={code} --tables {stream}"
        outputs.append(run(command).out.replace(code, ""))
    assert outputs[0] == outputs[1]
