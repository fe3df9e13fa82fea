import re
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binwright.base.errors import BinwrightError, BinwrightWarning, ColumnError
from binwright.core.layout import Layout
from binwright.files.reading.options import ReadOptions
from binwright.files.reading.source import TableSource
from binwright.files.reading.target import compute_event_mask


def make_source(cells, other=None, separator=",", **options):
    table = pa.table({"x": cells, "other": [other] * len(cells)})
    return TableSource(table, ReadOptions(**options), separator)


def parse_column(cells, kind=None, **options):
    return make_source(cells, **options).read_column("x", kind).to_pylist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " ", "NA", "n/a", "Null", " 2.5 ", "+3"], [1, None, None, None, None, 2.5, 3]),
        (["1"] * 300 + ["NA"], [1] * 300 + [None]),
        (["1,5", "1.234,25", "1\u00a0000"], [1.5, 1234.25, 1000]),
        (["1,234", "1,234,567", "12,34,567"], [1234, 1234567, 1234567]),
        (["1.234", "2"], [1.234, 2]),
        (["13.57%", "0", "7 %"], [0.1357, 0, 0.07]),
        (["$1,200.50", "($30)", "\u22124", "7"], [1200.5, -30, -4, 7]),
        (["9007199254740993", "9007199254740992"], [2**53 + 1, 2**53]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["007", "7", "10"], ["007", "7", "10"]),
        (["1"] * 300 + ["007"], ["1"] * 300 + ["007"]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["yes", "no", "None", "NA", " "], ["yes", "no", "None", "NA", None]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        ([" a", " a", "a", "A"], [" a", " a", " a", "A"]),
        (["2011-12"] * 20 + ["2012-13"], ["2011-12"] * 20 + ["2012-13"]),
        ([Decimal("0.10"), Decimal("2.35")], [0.1, 2.35]),
        ([None, None], [None, None]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_column_type_is_inferred(cells, expected):
    assert parse_column(cells) == expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=20))
def test_numbers_round_trip_with_either_decimal_mark(values):
    swap_marks = str.maketrans(",.", ".,")
    assert parse_column([repr(value) for value in values]) == values
    assert parse_column([f"{value:,}" for value in values], decimal="point") == values
    assert (
        parse_column([f"{value:,}".translate(swap_marks) for value in values], decimal="comma")
        == values
    )


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1,234", "950"], {}, "'1,234' (data row 1) could hold decimals or thousands"),
        (["950"] * 300 + ["1.000"], {"separator": ";"}, "--decimal comma"),
        (["476", "1.126"], {"separator": "\t"}, "--decimal comma"),
        (["1.5", "2,5"], {}, "'2,5' (data row 2) a decimal comma"),
        (["5%", "7"], {}, "different units"),
        (["$5", "€7"], {}, "different units"),
        (["1"] * 20 + ["about 3"], {}, "--missing='about 3', or use --categorical x"),
        ([*map(str, range(50)), *["refused"] * 50], {}, "'refused' (data row 51)"),
        ([[1], [2]], {}, "expected numbers or text"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_ambiguous_column_error_names_value_and_remedy(cells, options, message):
    with pytest.raises(ColumnError, match=re.escape(message)):
        parse_column(cells, **options)


def test_ambiguous_format_is_resolved_by_other_columns_and_options():
    assert parse_column(["1.234"], other="2,5", separator=";") == [1234]
    assert parse_column(["1.234"], other="2.5", separator=";") == [1.234]
    assert parse_column(["1,234"], other="2.5") == [1234]
    assert parse_column(["1,234"], decimal="comma") == [1.234]
    assert parse_column(["1", "refused", "-99.0"], missing=("refused", "-99")) == [1, None, None]
    assert parse_column([1, -99], missing=("-99",)) == [1, None]
    assert parse_column(["007"], "numerical") == [7]
    assert parse_column(["1", "2.0", "NA"], "categorical") == [1, 2, None]
    assert parse_column(["1.1", "1.10"], "categorical") == ["1.1", "1.10"]


@pytest.mark.parametrize(
    "text",
    [
        *["2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024"],
        *["31JAN2024", "31JAN2024:00:00:00", "January 31, 2024", "2024-01-31T23:30:00-05:00"],
        "1/31/2024 1:05 PM",
    ],
)
def test_dates_are_never_levels(text):
    assert make_source([text, "NA"]).read_dates("x").to_pylist() == [date(2024, 1, 31), None]
    with pytest.raises(ColumnError, match="dates and times"):
        parse_column([text])


def test_day_and_month_order_is_never_guessed():
    with pytest.raises(ColumnError, match=r"'01/02/2024' \(data row 2\).*--date-order dmy"):
        make_source(["01/01/2024", "01/02/2024"]).read_dates("x")
    assert make_source(["01/02/2024"], date_order="mdy").read_dates("x").to_pylist() == [
        date(2024, 1, 2)
    ]
    assert make_source(["01/02/2024", "13/02/2024"]).read_dates("x")[0].as_py() == date(2024, 2, 1)
    assert make_source([20240131, 202402]).read_dates("x").to_pylist() == [
        date(2024, 1, 31),
        date(2024, 2, 1),
    ]
    with pytest.raises(ColumnError, match=r"'2024-02-30' .* is not a date"):
        make_source(["2024-02-30"]).read_dates("x")


@pytest.mark.parametrize(
    ("cells", "fitted_levels", "expected"),
    [
        (["007", "7", "NA", None], ["007", "010"], ["007", "7", "NA", None]),
        (["1.0", "02", "NA", "9"], [1, 2], [1, 2, None, 9]),
        ([1.0, 2.0], ["1", "2", "3+"], ["1", "2"]),
        (["TRUE", "0"], [False, True], [True, False]),
        ([True], ["true", "false", "unknown"], ["true"]),
        (["36 months", "A"], [" 36 months", "a"], [" 36 months", "A"]),
        (["e\u0301"], ["é"], ["é"]),
    ],
)
def test_texts_match_levels_fitted_on_another_format(cells, fitted_levels, expected):
    layout = Layout("categorical", groups=(tuple(fitted_levels),))
    column = layout.read_column(make_source(cells).read_levels("x"), "x")
    assert [column.levels[code] for code in column.codes] == expected


@pytest.mark.parametrize(
    ("cells", "events", "non_events"),
    [
        (["1", "0", "1.0"], [], []),
        ([True, False, True], [], []),
        ([True, False, True], ["1"], []),
        ([0.0, 1.0, 0.0], ["0"], []),
        (["Default", "Paid", " DEFAULT "], ["default"], []),
        (["Late", "Paid", "Default"], ["Late", "Default"], []),
        (["Late", "None", "Late"], [], ["None"]),
    ],
)
def test_event_labels_match_any_target_type(cells, events, non_events):
    assert compute_event_mask(make_source(cells).read_text("x"), events, non_events).tolist() == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("cells", "events", "non_events", "message"),
    [
        (["1", "1"], [], [], "one class"),
        (["a", "b"], [], [], "name one with --event"),
        (["a", "b"], ["c"], [], "'c' is not a label"),
        (["a", "b", "c"], ["a"], [], r"3 classes \('a', 'b', 'c'\)"),
        (["1.5", "2.5", "4"], [], [], "3 classes .*--exclude .*--target-type"),
        (["a", "b", "c"], ["a"], ["b"], "also holds 'c'"),
        (["a", "b"], ["a", "b"], [], "--event leaves .* one class"),
        (["a", "b"], [], ["a", "b"], "--non-event leaves .* one class"),
        (["a", "b"], ["a"], ["A"], "in both --event and --non-event"),
        (["1", "0", None, "NA"], [], [], "missing in 2 rows, first in data row 3"),
        ([1.0, 0.0, float("nan")], [], [], "missing in 1 row"),
    ],
)
def test_invalid_target_raises(cells, events, non_events, message):
    with pytest.raises(BinwrightError, match=message):
        compute_event_mask(make_source(cells).read_text("x"), events, non_events)


def test_serial_dates_are_read_only_on_request():
    assert make_source([45322.0, 45322.75]).read_dates("x").to_pylist() == [date(2024, 1, 31)] * 2
    with pytest.raises(ColumnError, match="serial date; give --period-unit"):
        make_source([45322]).read_dates("x", required=False)
    assert make_source([2024]).read_dates("x", required=False) is None


def test_leading_zero_in_high_cardinality_column_warns():
    with pytest.warns(BinwrightWarning, match=r"'0500' .data row 1. has a leading zero"):
        assert parse_column(["0500", *map(str, range(30))])[0] == "0500"
