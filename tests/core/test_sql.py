"""Compare the SQL of a binning, run on real databases, with `transform`."""

import re
import subprocess
from decimal import Decimal

import numpy as np
import pytest
import sqlglot

import binwright as bw
from binwright.core.sql.dialects import DIALECTS
from binwright.core.sql.literals import build_literal
from tests.databases import DATABASE_ERRORS
from tests.programs import find_program
from tests.samples import make_rows, make_three_groups

NAN, INF = float("nan"), float("inf")
CUTS = [-1e22, -2.7, 0.0, 1e-7, 0.09999999999, 0.1, 0.3, 0.1 + 0.2, 1 / 3, 12.34, 16777217.0, 3e38]
SPECIAL = [-9, -99.9, 0.7, INF, -INF]
EDGE_CASE_STRINGS = [
    *("a", "A", "a ", " a", "", "é", "e\u0301", "ß", "ss", "日本", "😀", "NULL", "NaN", "007", "7"),
    *("O'Brien", "''", 'say "x"', "back\\slash", "ends\\", "\\'", "\\n", "line\nbreak", "tab\t\r"),
    *(
        "50%",
        "%s",
        "?",
        ":name",
        "$1",
        "a_b",
        "-- note",
        "/* note */",
        "x; y",
        "{x}",
        "`x`",
        "a WHEN b, c + d",
    ),
]


def assert_sql_matches_transform(
    database, binning, values, sql_type=None, name="x", python_values=None
):
    if database.dialect == "mysql":  # MySQL cannot store an infinity
        finite_values = [value for value in values if value not in {INF, -INF}]
        values = np.array(finite_values) if isinstance(values, np.ndarray) else finite_values
    database.load_table({name: values}, {name: sql_type})
    expected = binning.transform(values if python_values is None else python_values, "index")
    assert (
        database.evaluate_expression(binning.to_sql(name, database.dialect, "index"))
        == expected.tolist()
    )


def add_adjacent_floats(numbers, dtype):
    points = np.array([*numbers, -0.0], dtype)
    return np.concatenate([points, np.nextafter(points, INF), np.nextafter(points, -INF)])


def fit_manual_cuts(closed="right", cuts=CUTS, **options):
    x, y = make_three_groups((-5, 0.2, 20), (-9, 20, 15), (-99.9, 20, 3), (NAN, 20, 5))
    return bw.fit(x, y, cuts=cuts, closed=closed, special=SPECIAL, **options)


@pytest.mark.parametrize("closed", ["right", "left"])
@pytest.mark.parametrize("policy", ["own", "nearest"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_floats_at_and_adjacent_to_each_cut_match_transform(any_database, closed, policy, dtype):
    values = add_adjacent_floats([*CUTS, *SPECIAL, NAN], dtype)
    if any_database.dialect == "sqlite":
        values = values.astype(np.float64)  # SQLite has no float32
    assert_sql_matches_transform(
        any_database, fit_manual_cuts(closed, special_rule=policy, missing_rule=policy), values
    )


@pytest.mark.parametrize("closed", ["right", "left"])
@pytest.mark.parametrize("sql_type", ["SMALLINT", "INTEGER", "BIGINT", "DECIMAL(10, 0)"])
def test_integer_columns_match_transform(any_database, closed, sql_type):
    assert_sql_matches_transform(
        any_database, fit_manual_cuts(closed), [*range(-12, 15), None], sql_type
    )


@pytest.mark.parametrize("closed", ["right", "left"])
@pytest.mark.parametrize("sql_type", ["DECIMAL(12, 2)", "DECIMAL(38, 18)", "TEXT"])
def test_decimal_and_numeric_text_columns_match_transform(any_database, closed, sql_type):
    texts = ["-99.90", "-9.00", "-2.70", "0.00", "0.10", "0.30", "0.70", "12.33", "12.34", "12.35"]
    decimals = [*map(Decimal, texts), None]
    assert_sql_matches_transform(
        any_database, fit_manual_cuts(closed), [*texts, None], sql_type, python_values=decimals
    )


def test_null_and_nan_are_both_missing(any_database):
    assert_sql_matches_transform(any_database, fit_manual_cuts(), [None, NAN, 1.0])


def test_random_float_literals_round_trip(any_database):
    rng = np.random.default_rng(0)
    count = 15 if any_database.dialect == "spark" else 100  # Spark plans a long CASE slowly
    scales = 10.0 ** rng.integers(-12, 15, count)
    cuts = np.unique([*rng.normal(size=count) * scales, *rng.uniform(0, 900, count).round(6)])
    values = add_adjacent_floats(cuts, np.float64)
    binning = bw.fit(values, rng.random(len(values)) < 0.3, cuts=cuts.tolist())
    assert_sql_matches_transform(any_database, binning, values)
    woe = any_database.evaluate_expression(binning.to_sql("x", any_database.dialect))
    assert woe == binning.transform(values).tolist()


def test_the_system_sqlite_reads_literals_exactly():
    """The system SQLite may be older than Python's, and round a decimal literal twice."""
    shell = find_program("sqlite3", "sqlite3")
    numbers = np.random.default_rng(0).uniform(1, 5000, 20_000).round(8).tolist()
    script = "".join(
        f"SELECT {build_literal(number, DIALECTS['sqlite']).sql('sqlite')} "
        f"= {numerator} * 1.0 / {denominator};\n"
        for number in numbers
        for numerator, denominator in [number.as_integer_ratio()]
    )
    output = subprocess.check_output([shell, "-batch", ":memory:"], input=script, text=True)
    assert output.split() == ["1"] * len(numbers)


def fit_one_bin_per_level(levels, **options):
    x, y = make_rows(*((level, 50, 1 + index) for index, level in enumerate(levels)))
    return bw.fit(np.array(x, object), y, groups=[[level] for level in levels], **options)


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
def test_special_characters_in_levels_and_labels_are_escaped(any_database):
    binning, values = (
        fit_one_bin_per_level(EDGE_CASE_STRINGS),
        [*EDGE_CASE_STRINGS, "new", "a  ", None],
    )
    assert_sql_matches_transform(any_database, binning, values)
    labels = any_database.evaluate_expression(binning.to_sql("x", any_database.dialect, "bin"))
    assert labels == binning.transform(values, "bin").tolist()


@pytest.mark.parametrize(
    "name", ["select", "Loan Amount", 'a"b', "a'b\\", "a`b", "a.b", "a\nb", "%s"]
)
def test_column_names_are_quoted(any_database, name):
    assert_sql_matches_transform(any_database, fit_manual_cuts(), [0.1, 5.0, None], name=name)


def test_levels_match_exactly_under_case_insensitive_collation(any_database):
    sql_types = {"mysql": "TEXT COLLATE utf8mb4_0900_ai_ci", "spark": "STRING COLLATE UTF8_LCASE"}
    sql_type = sql_types.get(any_database.dialect, "TEXT COLLATE NOCASE")
    if any_database.dialect == "postgres":
        any_database.execute_statement(
            "CREATE COLLATION IF NOT EXISTS nocase"
            " (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    binning = bw.fit(*make_three_groups("abc"), groups=[["a"], ["b", "c"]])
    assert_sql_matches_transform(any_database, binning, ["a", "A", "b", "B"], sql_type)
    assert any_database.evaluate_expression("x = 'a'") == [True, True, False, False]


def test_enum_column_without_a_fitted_level_matches_transform(database):
    if database.dialect != "sqlite":
        database.execute_statement("CREATE TYPE letter AS ENUM ('a', 'z')")
    assert_sql_matches_transform(
        database, bw.fit(*make_three_groups("abc")), ["a", "z", None], "letter"
    )


@pytest.mark.parametrize(
    ("levels", "values"),
    [
        ((10, 20, 30), [10, 20, 30, 40, -9, None]),
        ((10, 20, 30), [10.0, 10.5, 30.0, -9.0, NAN, None]),
        ((0.1, 2, INF), [0.1, 0.10000000149011612, 2.0, INF]),
        ((2**53, 2**53 + 1, 7), [2**53, 2**53 + 1, 2**53 + 2, 7, None]),
        ((False, True), [True, False, None]),
        ((False, True), [1, 0, 2, -9, None]),
        ((False, True), [1.0, 0.0, NAN]),
        (("10", "2.0", "x"), ["10", "2.0", "2", "-9", None]),
    ],
)
def test_non_text_levels_match_transform(any_database, levels, values):
    assert_sql_matches_transform(any_database, fit_one_bin_per_level(levels, special=[-9]), values)


def test_float32_levels_match_transform(any_database):
    values = np.array(
        [0.1, 0.7, 2, 0.2], np.float64 if any_database.dialect == "sqlite" else np.float32
    )
    assert_sql_matches_transform(any_database, fit_one_bin_per_level((0.1, 0.7, 2)), values)


@pytest.mark.parametrize("levels", [(1, 2, 3), "abc"])
def test_unknown_column_raises_database_error(any_database, levels):
    any_database.load_table({"x": list(levels)})
    with pytest.raises(DATABASE_ERRORS, match="income"):
        any_database.evaluate_expression(
            bw.fit(*make_three_groups(levels)).to_sql("income", any_database.dialect)
        )


@pytest.mark.parametrize(
    ("levels", "values", "expected"),
    [
        (("Yes", "No"), [True, False, None], [0, 1, 2]),
        (("007", "120"), [7, 120, None], [None, 1, 2]),
        (("0.50", "1.50"), [0.5, 1.5, None], [0, 1, 2]),
    ],
)
def test_text_loaded_as_another_type_is_not_an_unseen_level(any_database, levels, values, expected):
    any_database.load_table({"x": values})
    query = fit_one_bin_per_level(levels).to_sql("x", any_database.dialect, "index")
    assert any_database.evaluate_expression(query) == expected


def test_booleans_loaded_as_text_match_transform(any_database):
    binning, texts = fit_one_bin_per_level((False, True)), ["True", "FALSE", ""]
    assert_sql_matches_transform(any_database, binning, texts, python_values=[True, False, None])


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
@pytest.mark.parametrize("dialect", sorted(DIALECTS.keys() - {"mysql"}))  # MySQL gets hex literals
def test_names_and_levels_round_trip_in_each_dialect(dialect):
    name = "a'b\"c`d]e"
    levels = [level for level in EDGE_CASE_STRINGS if not level.endswith(" ")]
    tree = sqlglot.parse_one(fit_one_bin_per_level(levels).to_sql(name, dialect), dialect=dialect)
    matches = tree.find(sqlglot.exp.Case).args["ifs"][1 : 1 + len(levels)]
    assert [when.this.expression.name for when in matches] == levels
    assert {column.name for column in tree.find_all(sqlglot.exp.Column)} == {name}
    assert sqlglot.parse_one(fit_manual_cuts().to_sql("x", dialect), dialect=dialect).find(
        sqlglot.exp.LTE
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("x", "postgress"), "did you mean 'postgres'"),
        (("x", "duckdb", "points"), "unknown output 'points'"),
        (("${a}", "spark"), "for a variable"),
        (("",), "must be text"),
        (("a\0b",), "cannot carry"),
    ],
)
def test_to_sql_rejects_invalid_arguments(arguments, message):
    with pytest.raises(bw.BinwrightError, match=re.escape(message)):
        fit_manual_cuts().to_sql(*arguments)
