"""The tutorial runs as printed, and PostgreSQL returns the scores that its commands wrote."""

import re
from pathlib import Path

import pandas as pd
import pytest

DOCS = Path(__file__).parents[2] / "docs"
_, DEMO, RECIPE, OTHER_TABLES = re.split(
    r"^## ", (DOCS / "tutorial.md").read_text(encoding="utf-8"), flags=re.MULTILINE
)


def read_block(section, language):
    return re.search(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL)[1]


def run_commands(run, section):
    lines = re.findall(r"^binwright (.*)", section.replace("\\\n", ""), re.MULTILINE)
    return {line.split()[0]: run(line).out for line in lines}


def fetch_scores(database, table_path, query):
    database.load_table(pd.read_csv(table_path), table="applications")
    return database.fetch_scores(query)


def test_first_scorecard(run, postgres_database):
    printed = run_commands(run, DEMO)
    assert "Selected 9 of 10\nDropped noise" in printed["screen"]
    assert "Alerts" not in printed["monitor"]
    scores = fetch_scores(postgres_database, "new.csv", Path("score.sql").read_text("utf-8"))
    assert scores == pd.read_csv("scores.csv")["score"].tolist()
    assert "Calibration: validation" in Path("report.html").read_text("utf-8")


def test_recipe_on_lending_club(run, postgres_database, data_directory):
    Path("data").symlink_to(data_directory)
    Path("recipe.toml").write_text(read_block(RECIPE, "toml"))
    assert read_block(RECIPE, "text") in run_commands(run, RECIPE)["build"]
    query = f"SELECT row_id, score FROM ({Path('score.sql').read_text('utf-8')}) AS results"
    scores = fetch_scores(postgres_database, "data/lending_club.csv.gz", query)
    assert scores == pd.read_csv("scores.csv").sort_values("row")["score"].tolist()
    assert "<Scorecard" in Path("card.pmml").read_text("utf-8")
    report = Path("report.html").read_text("utf-8")
    assert "Validation (out-of-time)" in report and "2007-06-01 to 2010-12-01" in report
    assert "The IV of &#39;inq_last_6mths&#39; falls from 0.157 to 0.039" in report
    assert re.search(r">term</h3>.*?tag (\w+)", report, re.DOTALL)[1] == "severe"


@pytest.mark.parametrize("table", ["hmeq", "heloc"])
def test_other_public_tables(run, postgres_database, data_directory, table):
    Path("data").symlink_to(data_directory)
    run(re.search(rf"scorecard data/{table}.*", OTHER_TABLES.replace("\\\n", ""))[0])
    run(f"score {table}.json data/{table}.csv.gz --out scores.csv")
    query = run(f"sql {table}.json --table applications --dialect postgres").out
    scores = fetch_scores(postgres_database, f"data/{table}.csv.gz", query)
    assert scores == pd.read_csv("scores.csv")["score"].tolist()


def test_recipe_of_the_guide(run):
    guide = (DOCS / "guide" / "recipes.md").read_text(encoding="utf-8")
    Path("recipe.toml").write_text(read_block(guide, "toml"))
    assert "Wrote card.json, report.html" in run_commands(run, guide)["build"]
