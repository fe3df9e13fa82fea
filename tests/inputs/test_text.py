"""Numbers, dates, codes and levels that a Python column holds as text."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import binwright as bw
from binwright.core.periods import calendar_labels
from binwright.inputs.columns import read_column
from binwright.results.table import BinnedTable

RNG = np.random.default_rng(0)
AMOUNTS = RNG.integers(500, 90_000, 600)
Y = RNG.random(600) < AMOUNTS / 150_000
DAYS = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(AMOUNTS % 1000, "D"))


@pytest.mark.parametrize(
    "template",
    [
        *["{}", "{}.50", "R$ {}", "{} EUR", "EUR{}", "{} kr", "kr. {}", "{} zł", "R {}", "US${}"],
        *["${:,}", "{:,}.00 €", "CHF {}.-", "{},-", " {:,}.5 "],
    ],
)
def test_formatted_amounts_give_the_bins_of_the_numbers(template):
    actual = bw.fit([template.format(amount) for amount in AMOUNTS], Y)
    assert actual.kind == "numerical"
    assert actual.counts == bw.fit(AMOUNTS, Y).counts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("13.50%", 0.135), ("100.00-", -100), ("100,-", 100), ("-$5", -5), ("$-5", -5)],
        *[("($5)", -5), ("(5) EUR", -5), ("5,25 €-", -5.25), ("1 234,5", 1234.5), ("5.", 5)],
    ],
)
def test_sign_and_unit_are_parsed(text, expected):
    assert read_column([text], "x", "numerical").tolist() == [expected]


@pytest.mark.parametrize("text", ["R12", "12 R", "5k", "(5", "-5-", "5-7", "12 CR", "1,2,3", "%5%"])
def test_other_text_is_not_a_number(text):
    with pytest.raises(bw.ColumnError, match="is not a number"):
        read_column([text], "x", "numerical")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"{amount:,}" for amount in AMOUNTS], "could hold decimals or thousands"),
        ([f"{amount:,}".replace(",", ".") for amount in AMOUNTS], "decimals or thousands"),
        (["5 USD", *(f"{amount} EUR" for amount in AMOUNTS[1:])], "different units"),
        (["NOHIT", *AMOUNTS[1:]], r"special=\['NOHIT'\], or use kind='categorical'"),
        ([10**400, 1] * 300, "range of float64"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_doubtful_column_is_rejected(values, message):
    with pytest.raises(bw.ColumnError, match=message):
        bw.fit(values, Y)


def test_unknown_unit_warns():
    with pytest.warns(bw.BinwrightWarning, match="has an unknown unit"):
        assert bw.fit([f"{amount} km" for amount in AMOUNTS], Y).kind == "categorical"


def test_inferred_decimal_mark_is_saved(database):
    texts = [f"{amount:,}".replace(",", ".") + ",5" for amount in AMOUNTS]
    binning = bw.Binning.from_json(bw.fit(texts, Y, cuts=[1000]).to_json())
    assert binning.transform(["1.234"], "index").tolist() == [1]
    assert binning.refit(["1.234", "2.345"], [0, 1]).table["count"].tolist() == [0, 2, 0]
    database.load_table({"x": ["1.234", "2,5", "1234"]})
    query = binning.to_sql("x", database.dialect, "index")
    assert database.evaluate_expression(query) == [None, None, 1]


@pytest.mark.parametrize(
    "dates",
    [
        *(DAYS.dt.strftime(text) for text in ("%Y-%m-%d", "%b-%Y", "%d/%m/%Y", "%Y-%m-%d %H:%M")),
        DAYS.dt.strftime("%Y%m%d").astype(int).where(AMOUNTS > 20_000, 0),
        DAYS.dt.strftime("%Y%m").astype(float).where(AMOUNTS > 20_000),
        DAYS.dt.strftime("%Y%m%d"),
    ],
)
def test_dates_are_not_features(dates, tmp_path):
    with pytest.raises(bw.ColumnError, match="dates and times cannot be binned"):
        bw.fit(dates, Y)
    pq.write_table(pa.table({"x": dates, "y": Y}), tmp_path / "a.parquet")
    with pytest.raises(bw.ColumnError, match="dates and times cannot be binned"):
        bw.fit_large(tmp_path / "a.parquet", "y")


def test_serial_dates_are_recognized_by_the_column_name():
    serials = AMOUNTS % 1000 + 44_000
    assert bw.fit(serials, Y, name="updated_income").kind == "numerical"
    for name in "application_date", "IssueDate":
        with pytest.raises(bw.ColumnError, match="not a serial date"):
            bw.fit(serials, Y, name=name)


def test_amounts_in_the_range_of_compact_dates_are_numbers():
    assert bw.fit(AMOUNTS // 5 + 190_000, Y).kind == "numerical"
    assert bw.fit(DAYS.dt.strftime("%Y%m%d").astype(int), Y, kind="numerical").n_bins


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%b-%Y", "%d/%m/%Y"])
def test_text_dates_are_periods(date_format):
    texts = DAYS.dt.strftime(date_format)
    expected = bw.fit(AMOUNTS, Y, period=DAYS).period_table
    assert bw.fit(AMOUNTS, Y, period=texts).period_table.equals(expected)
    assert list(calendar_labels(texts, "month")) == list(calendar_labels(DAYS, "month"))


def test_month_labels_stay_periods():
    assert len(bw.fit(AMOUNTS, Y, period=DAYS.dt.strftime("%Y-%m")).periods) == 33


@pytest.mark.parametrize("convert", [int, str, "${}".format])
def test_text_code_gives_the_bins_of_a_numeric_code(convert, tmp_path):
    numbers = np.where(np.arange(600) % 4, AMOUNTS, -9)
    values = ["NOHIT" if number == -9 else convert(number) for number in numbers]
    expected = bw.fit(numbers, Y, special=[-9])
    actual = bw.Binning.from_json(bw.fit(values, Y, special=["NOHIT"]).to_json())
    assert (actual.cuts, actual.counts) == (expected.cuts, expected.counts)
    assert actual.transform([" NOHIT"], "bin").tolist() == ["special NOHIT"]
    assert actual.transform([777]) == expected.transform([777])
    pq.write_table(pa.table({"x": list(map(str, values)), "y": Y}), tmp_path / "a.parquet")
    large = bw.fit_large(tmp_path / "a.parquet", "y", special=["NOHIT"])
    assert large.binnings_["x"].counts == expected.counts


def test_text_code_works_in_estimators_and_sql(any_database):
    values = ["NOHIT" if index % 4 == 0 else str(amount) for index, amount in enumerate(AMOUNTS)]
    card = bw.Scorecard(special=["NOHIT"]).fit({"x": values}, Y)
    assert card.binnings_["x"].kind == "numerical"
    assert bw.WoEBinner(special=["NOHIT"], cv=2).fit_transform({"x": values}, Y).shape == (600, 1)
    for column in values[:20], AMOUNTS[:20]:
        any_database.load_table({"x": column})
        actual = any_database.fetch_scores(card.to_sql("loans", any_database.dialect))
        assert actual == card.points({"x": column}).tolist()


def test_joint_scorecard_keeps_text_codes_and_the_decimal_mark():
    values = ["NOHIT" if index % 4 == 0 else f"{amount},5" for index, amount in enumerate(AMOUNTS)]
    card = bw.JointScorecard(special=["NOHIT"]).fit({"x": values}, Y)
    assert card.binnings_["x"].transform(["NOHIT"], "bin").tolist() == ["special NOHIT"]
    assert card.points({"x": "80.000"}) == card.points({"x": 80_000}) != card.points({"x": 80})


def test_equivalent_spellings_are_one_level(any_database):
    levels = np.where(AMOUNTS < 45_000, "Zürich", "New York")
    levels = [f"{level} " if index % 3 == 0 else level for index, level in enumerate(levels)]
    binning = bw.fit(levels, Y)
    assert binning.groups == (("Zürich",), ("New York",))
    values = ["Zu\u0308rich", "\tZürich\r\n", " New\u00a0York", "zürich", " "]
    assert binning.transform(values, "index").tolist() == [0, 0, 1, -1, 2]
    any_database.load_table({"x": values})
    query = binning.to_sql("x", any_database.dialect, "index")
    assert any_database.evaluate_expression(query) == [0, 0, 1, -1, 2]


def test_declared_groups_keep_their_spellings():
    binning = bw.fit(["a", "a ", "a ", " b"] * 150, Y, groups=[["a"], ["b"]])
    assert binning.table["count"].tolist() == [450, 150, 0]


def test_version_1_model_matches_levels_exactly():
    path = Path(__file__).parents[1] / "saved/1/table.json"
    binnings = BinnedTable.from_json(path.read_bytes()).binnings.values()
    binning = next(item for item in binnings if item.layout.is_text)
    level = binning.groups[0][0]
    assert binning.transform([level, f"{level} "], "index").tolist() == [0, -1]
    assert "TRIM" not in binning.to_sql()


def test_special_values_that_float32_merges_warn():
    values = np.where(np.arange(600) % 4, AMOUNTS, 99_999_999).astype(np.float32)
    with pytest.warns(bw.BinwrightWarning, match="99999999, 99999998 are one number in float32"):
        bw.fit(values, Y, special=[99_999_999, 99_999_998])
