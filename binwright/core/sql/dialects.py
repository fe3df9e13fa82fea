"""Dialect differences that sqlglot does not translate: types, NaN, collation and literals."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import sqlglot
from sqlglot import exp

from binwright.base.errors import make_unknown_name_error

# The form of a float literal: 0.1e0, a bare 0.1, or CAST('0.1' AS DOUBLE).
type FloatStyle = Literal["exponent", "bare", "cast"]
# The form of a text literal: 'a', N'a', or hexadecimal unless it is printable ASCII.
type TextStyle = Literal["plain", "national", "hex"]
# The type that a boolean column can be cast to, on its way to a number.
type BooleanCast = Literal["number", "text", "integer"]


@dataclass(frozen=True)
class Dialect:
    """SQL templates of one dialect. `x` stands for the column; None means no check is needed."""

    name: str
    float_style: FloatStyle = "exponent"
    text_style: TextStyle = "plain"
    rounds_decimals_twice: bool = False  # so that a literal can become an adjacent float
    substitutes_variables: bool = False  # ${name} is replaced, even within quotes
    needs_backticks: bool = False  # a double-quoted name of an absent column is a string
    needs_qualified_wildcard: bool = False  # a bare * is invalid beside other expressions
    infinity: str | None = "CAST('Infinity' AS DOUBLE)"
    as_number: str = "CAST(x AS DOUBLE)"
    as_exact_number: str = "x"  # compares exactly with an integer beyond 2**53
    as_text: str = "CAST(x AS TEXT)"
    as_exact_text: str = "CAST(x AS TEXT)"  # compares by code point, whatever the collation
    is_nan: str | None = None
    is_float32: str | None = None
    is_not_number: str | None = None  # without it, the cast of such text fails the query
    is_text: str | None = None  # tests the column's type
    # In place of `is_text`, a type test that is used only for a numeral under a decimal comma.
    is_text_numeral: str | None = None
    boolean_cast: BooleanCast = "number"
    ignores_trailing_spaces: bool = False
    # A clause that stops the optimizer from copying a subquery's expressions to each of their uses.
    optimization_fence: str = ""

    def fill_template(self, template: str, column: exp.Expr | None = None) -> Any:
        """Parse `template` and substitute `column` for the placeholder `x`."""

        def substitute_column(node: exp.Expr) -> exp.Expr:
            is_placeholder = isinstance(node, exp.Column) and node.name == "x"
            return column.copy() if is_placeholder and column else node

        return _parse_template(template, self.name).transform(substitute_column)


_NAN_EQUALS_ITSELF = "CAST(x AS DOUBLE PRECISION) = CAST('NaN' AS DOUBLE PRECISION)"
_POSTGRES_NON_TEXT_TYPES = "'{smallint, integer, bigint, numeric, real, double precision, boolean}'"
_POSTGRES_NUMERAL = "^ *[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan) *$"
_MYSQL_TEXT = "CONVERT(x USING utf8mb4)"
# Numbers and dates have coercibility 5. HEX gives a string two digits per byte, and a BIT(1) one.
_MYSQL_IS_TEXT = "COERCIBILITY(x) < 5 AND LENGTH(HEX(x)) <> 1"
_MYSQL_NUMERAL = "^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?[[:space:]]*$"
# True for a FLOAT, which prints with 6 digits, and for an ENUM, which casts to its index.
_MYSQL_TEXT_DIFFERS = f"CAST({_MYSQL_TEXT} AS DOUBLE) <> CAST(x AS DOUBLE)"
_SPARK_IS_TEXT = "TYPEOF(x) RLIKE 'string|char|date'"
_SPARK = Dialect(
    "spark",
    substitutes_variables=True,
    as_exact_number="TRY_CAST(x AS DECIMAL(38, 0))",
    is_nan="ISNAN(CAST(x AS DOUBLE))",
    is_float32="TYPEOF(x) = 'float'",
    # Java's literals 5D, 5F and 0x5p0 cast in any mode.
    is_not_number="TRY_CAST(x AS DOUBLE) IS NULL"
    f" OR {_SPARK_IS_TEXT} AND CAST(x AS STRING) RLIKE '[0-9.][dDfFxX]'",
    is_text=_SPARK_IS_TEXT,
)

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect(
            "duckdb",
            as_exact_text='CAST(x AS TEXT) COLLATE "binary"',
            is_nan="ISNAN(CAST(x AS DOUBLE))",
            is_float32="TYPEOF(x) = 'FLOAT'",
            is_not_number="TRY_CAST(x AS DOUBLE) IS NULL",
            is_text="TYPEOF(x) IN ('VARCHAR', 'DATE') OR TYPEOF(x) LIKE 'ENUM%'",
        ),
        Dialect(
            "sqlite",  # stores NaN as NULL
            float_style="bare",
            rounds_decimals_twice=True,  # in some builds
            needs_backticks=True,
            infinity="9e999",
            as_number="CAST(x AS REAL)",
            as_exact_text="CAST(x AS TEXT) COLLATE BINARY",
            is_not_number="CAST(x AS REAL) <> x AND CAST(x AS INTEGER) <> x",
            is_text="TYPEOF(x) = 'text'",
            optimization_fence="LIMIT -1 OFFSET 0",
        ),
        Dialect(
            "postgres",
            float_style="bare",
            as_exact_text='CAST(x AS TEXT) COLLATE "C"',
            is_nan=_NAN_EQUALS_ITSELF,
            is_float32="PG_TYPEOF(x) = CAST('real' AS REGTYPE)",
            is_not_number=f"CAST(x AS TEXT) !~* '{_POSTGRES_NUMERAL}'",
            is_text=f"CAST(PG_TYPEOF(x) AS TEXT) <> ALL({_POSTGRES_NON_TEXT_TYPES})",
            boolean_cast="text",
            optimization_fence="OFFSET 0",
        ),
        Dialect(
            "bigquery",
            infinity="CAST('inf' AS FLOAT64)",
            as_number="CAST(x AS FLOAT64)",
            as_text="CAST(x AS STRING)",
            as_exact_text="COLLATE(CAST(x AS STRING), '')",
            is_nan="IS_NAN(CAST(x AS FLOAT64))",
            is_text_numeral="TYPEOF(x) = 'STRING'",
            boolean_cast="text",
        ),
        replace(_SPARK, name="databricks"),
        Dialect(
            "mysql",
            text_style="hex",
            infinity=None,
            as_exact_number="CAST(x AS DECIMAL(65, 0))",
            as_text=_MYSQL_TEXT,
            as_exact_text=f"CAST({_MYSQL_TEXT} AS BINARY)",
            is_float32=_MYSQL_TEXT_DIFFERS,
            is_not_number=f"{_MYSQL_IS_TEXT}"
            f" AND (NOT {_MYSQL_TEXT} REGEXP '{_MYSQL_NUMERAL}' OR {_MYSQL_TEXT_DIFFERS})",
            is_text=_MYSQL_IS_TEXT,
            optimization_fence=f"LIMIT {2**63 - 1}",
        ),
        Dialect(
            "oracle",
            float_style="bare",
            needs_qualified_wildcard=True,
            infinity="BINARY_DOUBLE_INFINITY",
            as_number="TO_BINARY_DOUBLE(x)",  # DOUBLE PRECISION is a decimal type
            as_text="CAST(x AS VARCHAR2(4000))",
            as_exact_text="CAST(x AS VARCHAR2(4000))",
            is_nan="TO_BINARY_DOUBLE(x) = BINARY_DOUBLE_NAN",
            is_text_numeral="DUMP(x) LIKE 'Typ=1 %' OR DUMP(x) LIKE 'Typ=96 %'",
        ),
        Dialect(
            "redshift",
            float_style="cast",
            is_nan=_NAN_EQUALS_ITSELF,
            is_text_numeral="JSON_TYPEOF(CAST(x AS SUPER)) = 'string'",
            boolean_cast="integer",
            ignores_trailing_spaces=True,
        ),
        Dialect(
            "snowflake",
            float_style="cast",
            infinity="CAST('inf' AS DOUBLE)",
            as_exact_text="COLLATE(CAST(x AS VARCHAR), '')",
            is_text_numeral="TYPEOF(TO_VARIANT(x)) = 'VARCHAR'",
            is_nan=_NAN_EQUALS_ITSELF,
            boolean_cast="text",
        ),
        _SPARK,
        Dialect(
            "trino",
            is_nan="IS_NAN(CAST(x AS DOUBLE))",
            is_float32="TYPEOF(x) = 'real'",
            is_text="REGEXP_LIKE(TYPEOF(x), 'char|date')",
        ),
        Dialect(
            "tsql",
            text_style="national",
            infinity=None,
            as_text="CAST(x AS NVARCHAR(MAX))",
            as_exact_text="CAST(x AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2",
            is_float32="SQL_VARIANT_PROPERTY(x, 'BaseType') = 'real'",
            is_text_numeral="CAST(SQL_VARIANT_PROPERTY(x, 'BaseType') AS CHAR(20)) LIKE '%char%'",
            ignores_trailing_spaces=True,
        ),
    )
}
_DIALECT_ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}


def get_dialect(name: str) -> Dialect:
    key = str(name).lower()
    if (key := _DIALECT_ALIASES.get(key, key)) not in DIALECTS:
        raise make_unknown_name_error("SQL dialect", name, DIALECTS)
    return DIALECTS[key]


@cache
def _parse_template(template: str, dialect: str) -> exp.Expr:
    return sqlglot.parse_one(template, dialect=dialect)
