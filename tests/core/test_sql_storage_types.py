"""The SQL of a binning gives the bins of `transform` for each way of storing a column."""

from contextlib import suppress
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pytest
import sqlglot
from sqlglot import exp

import binwright as bw
from binwright.base.numerals import MISSING_SPELLINGS
from binwright.core.sql.dialects import DIALECTS
from binwright.inputs.text.conventions import TextFormat
from tests.databases import DATABASE_ERRORS
from tests.samples import make_rows

pytestmark = pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")


def fit_levels(*levels, **options):
    """Return a binning in which `levels[i]` has the bin index `i`."""
    x, y = make_rows(*((level, 50, 1 + index) for index, level in enumerate(levels)))
    return bw.fit(np.array(x, object), y, groups=[[level] for level in levels], **options)


def fit_numbers(*numbers, **options):
    rows = make_rows(*((number, 50, 5 + 20 * index) for index, number in enumerate(numbers)))
    return bw.fit(*rows, **options)


def fetch_bin_indices(database, binning, values, sql_type=None):
    database.load_table({"x": values}, {"x": sql_type})
    return database.evaluate_expression(binning.to_sql("x", database.dialect, "index"))


FLAG_BINNINGS = {
    "boolean": lambda: fit_levels(False, True),
    "categorical": lambda: fit_levels(0, 1),
    "numerical": lambda: fit_numbers(0, 1),
    "left-closed": lambda: fit_numbers(0, 1, closed="left"),
}


@pytest.mark.parametrize("fit_flag", FLAG_BINNINGS.values(), ids=FLAG_BINNINGS)
def test_flags_match_in_every_storage_type(any_database, fit_flag):
    binning, dialect = fit_flag(), any_database.dialect
    sql_types = ["BOOLEAN", "SMALLINT", "DECIMAL(5, 2)", "DECIMAL(38, 18)", "REAL", "TEXT"]
    sql_types += ["BIT(1)"] if dialect == "mysql" else []
    columns = dict.fromkeys(sql_types, (0, 1, None)) | {"BOOLEAN": [False, True, None]}
    any_database.load_table(columns, {name: name for name in sql_types})
    expressions = ", ".join(binning.to_sql(name, dialect, "index") for name in sql_types)
    _, rows = any_database.fetch_rows(f"SELECT row_id, {expressions} FROM loans")
    assert sorted(rows) == [(index,) * (1 + len(sql_types)) for index in range(3)]


def test_a_feature_with_one_cut_at_zero_keeps_its_precision(any_database):
    values = [-1e-300, 0.0, 1e-300, 0.3, 1.0, 1e300]
    assert fetch_bin_indices(any_database, fit_numbers(0, 1), values) == [0, 0, 1, 1, 1, 1]


NUMBER_BINNINGS = {
    "numerical": lambda: fit_numbers(0, 12, cuts=[6]),
    "categorical": lambda: fit_levels(0, 12),
}


@pytest.mark.parametrize("fit_binning", NUMBER_BINNINGS.values(), ids=NUMBER_BINNINGS)
def test_numerals_and_missing_spellings_are_parsed(any_database, fit_binning):
    missing_texts = [*MISSING_SPELLINGS, "NA", " N/A ", "NaN", "  "]
    texts = ["0", "-.0", "12", " 12 ", "+12.0", "1.2E1", *missing_texts]
    expected = [0, 0, 1, 1, 1, 1] + [2] * len(missing_texts)
    assert fetch_bin_indices(any_database, fit_binning(), texts) == expected


@pytest.mark.parametrize("fit_binning", NUMBER_BINNINGS.values(), ids=NUMBER_BINNINGS)
def test_non_numeric_text_gives_null_or_an_error(any_database, fit_binning):
    expression = fit_binning().to_sql("x", any_database.dialect, "index")
    for text in "abc", "12 months", "12D", "12,5":
        any_database.load_table({"x": [text]})
        with suppress(*DATABASE_ERRORS):
            assert any_database.evaluate_expression(expression) == [None]


def test_large_codes_stored_as_text_stay_distinct(any_database):
    codes = [2**53, 2**53 + 1, 2**53 + 2]
    binning, texts = fit_levels(*codes[:2]), list(map(str, codes))
    if any_database.dialect == "postgres":
        with pytest.raises(DATABASE_ERRORS, match="text = bigint"):
            fetch_bin_indices(any_database, binning, texts)
    else:
        assert fetch_bin_indices(any_database, binning, texts) == [0, 1, -1]


@pytest.mark.parametrize("sql_type", ["DOUBLE PRECISION", "DECIMAL(12, 2)"])
def test_numbers_among_text_levels_match_a_numeric_column(any_database, sql_type):
    binning = fit_levels(1, 2.5, 10**8, "other")
    assert fetch_bin_indices(any_database, binning, [1, 2.5, 1e8, 7], sql_type) == [0, 1, 2, -1]


@pytest.mark.parametrize("character_set", ["latin1", "utf8mb3", "utf16", "utf32", "binary"])
def test_mysql_reads_every_character_set(mysql_database, character_set):
    sql_type = f"VARCHAR(20) CHARACTER SET {character_set}"
    binning, cities = fit_levels("Zürich", "Bern"), ["Zürich", "Bern", "Zurich", "bern"]
    assert fetch_bin_indices(mysql_database, binning, cities, sql_type) == [0, 1, -1, -1]
    binning, texts = fit_numbers(0, 12, cuts=[6]), ["0", "12", "NA", "abc"]
    assert fetch_bin_indices(mysql_database, binning, texts, sql_type) == [0, 1, 2, None]


@pytest.mark.parametrize(
    "setting",
    [
        "sql_mode = 'NO_BACKSLASH_ESCAPES'",
        "sql_mode = 'ANSI'",
        "collation_connection = 'latin1_swedish_ci'",
        "collation_connection = 'utf8mb4_unicode_ci'",
    ],
)
def test_mysql_literals_are_independent_of_session_settings(mysql_database, setting):
    levels = ["a\\b", "ends\\", "line\nbreak", "O'Brien", "Zürich", "日本", "é */ -- /*! ", "b"]
    binning, variable = fit_levels(*levels), setting.split()[0]
    mysql_database.load_table({"x": levels})
    mysql_database.execute_statement(f"SET @previous = @@{variable}, {setting}")
    try:
        labels = mysql_database.evaluate_expression(binning.to_sql("x", "mysql", "bin"))
    finally:
        mysql_database.execute_statement(f"SET {variable} = @previous")
    assert labels == binning.transform(levels, "bin").tolist()


def test_mysql_enum_of_numerals_is_not_read_as_its_index(mysql_database):
    binning, sql_type = fit_numbers(36, 60, cuts=[48]), "ENUM('36', '60')"
    assert fetch_bin_indices(mysql_database, binning, ["36", "60"], sql_type) == [None, None]


def test_oracle_sql_has_short_lists_and_no_clob_or_decimal_double():
    levels = [f"level {index}" for index in range(2500)]
    many_levels = bw.fit(levels * 2, [0, 1] * 2500, groups=[levels[:2100], levels[2100:]])
    tree = sqlglot.parse_one(many_levels.to_sql("x", "oracle"), dialect="oracle")
    assert {len(node.expressions) for node in tree.find_all(exp.In)} == {100, 400, 1000}
    for binning in many_levels, fit_levels(False, True), fit_numbers(0, 12):
        text = binning.to_sql("x", "oracle")
        assert text.startswith("TO_BINARY_DOUBLE(CASE")
        assert "CLOB" not in text and "DOUBLE PRECISION" not in text


def test_redshift_sql_casts_a_boolean_to_an_integer_only():
    tree = sqlglot.parse_one(fit_levels(False, True).to_sql("x", "redshift"), dialect="redshift")
    assert {column.parent.sql() for column in tree.find_all(exp.Column)} == {
        '"x" IS NULL',
        'CAST("x" AS INT)',
    }


def test_redshift_sql_keeps_trailing_spaces_of_levels_significant(postgres_database):
    """PostgreSQL's BPCHAR ignores trailing spaces in comparisons, as Redshift's VARCHAR does."""
    query = fit_levels("a", "a ", "b ").to_sql("x", "redshift", "index")
    query = query.replace("VARCHAR(MAX)) ||", "TEXT) ||").replace("VARCHAR(MAX)", "BPCHAR")
    postgres_database.load_table({"x": ["a", "a ", "b ", "c"]})
    assert postgres_database.evaluate_expression(query) == [0, 1, 2, -1]


def test_padded_and_decomposed_levels_match_on_every_engine(any_database):
    texts = [" Zürich\t", "Zu\u0308rich", "New\u00a0York\r", "new york"]
    binning = fit_levels("Zürich", "New York")
    assert binning.transform(texts, "index").tolist() == [0, 0, 1, -1]
    assert fetch_bin_indices(any_database, binning, texts) == [0, 0, 1, -1]


def fit_amounts(decimal):
    binning = fit_numbers(0, 2000, cuts=[1000])
    return replace(binning, layout=replace(binning.layout, text_format=TextFormat(decimal)))


@pytest.mark.parametrize("decimal", [None, "point", "comma"])
def test_text_that_may_have_grouped_digits_gives_null(any_database, decimal):
    binning = fit_amounts(decimal)
    assert binning.transform(["1.234", "2,5"], "index").tolist() == [1, 0]
    texts = ["1.234", " -999.999 ", "0.125", "1234.567", "1.23", "1.2e1", "1234"]
    assert fetch_bin_indices(any_database, binning, texts) == [None, None, 0, 1, 0, 0, 1]
    assert fetch_bin_indices(any_database, binning, [1.234]) == [0]


def test_text_with_three_decimals_is_cast_for_a_feature_of_small_numbers(database):
    assert fetch_bin_indices(database, fit_numbers(0, 12, cuts=[6]), ["1.234", "7.125"]) == [0, 1]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_tests_for_grouped_digits_under_a_decimal_comma(dialect):
    case = sqlglot.parse_one(fit_amounts("comma").to_sql("x", dialect, "index"), dialect=dialect)
    [branch] = [branch for branch in case.args["ifs"] if "%_.___" in branch.sql()]
    assert branch.args["true"] == exp.Null()


def test_partly_composed_accents_match_their_level(any_database):
    binning = fit_levels("caf\u00e9 cr\u00e8me", "Vi\u1ec7t", "\u00c5s", "\ud55c\uad6d")
    texts = ["cafe\u0301 cr\u00e8me", "Vi\u00ea\u0323t", "Vie\u0302\u0323t", "\u212bs"]
    texts += ["\ud558\u11ab\uad6d", "cafe\u0301"]
    expected = [0, 1, 1, 2, 3, -1]
    assert binning.transform(texts, "index").tolist() == expected
    assert fetch_bin_indices(any_database, binning, texts) == expected


def test_partly_composed_level_with_many_accents_gives_null(any_database):
    level = "\u00e9" * 8
    texts = [normalize("NFD", level), "e\u0301" + level[1:], "\u00e9"]
    assert fetch_bin_indices(any_database, fit_levels(level, "a"), texts) == [0, None, -1]
