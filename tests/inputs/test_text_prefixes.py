import pytest

import binwright as bw
from binwright.inputs.columns import read_column
from binwright.inputs.levels import LevelColumn


@pytest.mark.parametrize(
    "prefix",
    ["USD ", "US$", "€", "HK＄", "kr. ", "Rs", "SFr ", "RM ", "R ", "S/", "-", "+"],  # noqa: RUF001
)
def test_amounts_with_a_prefix_are_numbers(prefix):
    column = read_column([f"{prefix}{number}.5" for number in range(30)], "x")
    assert abs(column).tolist() == [number + 0.5 for number in range(30)]


@pytest.mark.parametrize("prefix", ["code ", "R", "Région ", "A-", "Marketing "])
def test_codes_that_start_with_a_word_are_levels(prefix):
    column = read_column([f"{prefix}{number}x" for number in range(30)], "x")
    assert isinstance(column, LevelColumn)


@pytest.mark.parametrize("month", ["Jan-", "september ", "DEC/"])
def test_dates_that_start_with_a_month_are_rejected(month):
    with pytest.raises(bw.ColumnError, match="dates"):
        read_column([f"{month}{year}" for year in range(1990, 2020)], "x")
