"""SQL identifiers and literals that the database parses to exactly the Python value."""

import math
import re
from fractions import Fraction

from sqlglot import exp

from binwright.base.errors import BinwrightError
from binwright.base.numerals import format_exact_number
from binwright.core.sql.dialects import Dialect


def build_identifier(name: str, dialect: Dialect) -> exp.Expr:
    if not (isinstance(name, str) and name):
        raise BinwrightError(f"the name of a SQL table or column must be text, not {name!r}")
    if "${" in name and dialect.substitutes_variables:
        raise BinwrightError(f"{name!r} contains ${{, Spark's syntax for a variable; rename it")
    if dialect.needs_backticks:
        return exp.Var(this="`{}`".format(_validate_sql_text(name).replace("`", "``")))
    return exp.Identifier(this=_validate_sql_text(name), quoted=True)


def build_column_reference(name: str, dialect: Dialect) -> exp.Column:
    return exp.Column(this=build_identifier(name, dialect))


def build_literal(value: str | int | float, dialect: Dialect) -> exp.Expr:
    if isinstance(value, str):
        return _build_text_literal(value, dialect)
    if isinstance(value, int):
        return _build_numeric_literal(str(value))
    if math.isinf(value):
        assert dialect.infinity
        infinity = dialect.fill_template(dialect.infinity)
        return infinity if value > 0 else exp.Neg(this=infinity)
    return _build_float_literal(value, dialect)


def _build_text_literal(text: str, dialect: Dialect) -> exp.Expr:
    if "${" in text and dialect.substitutes_variables:
        parts = re.split(r"(?<=\$)(?=\{)", text)
        return exp.Concat(expressions=[_build_text_literal(part, dialect) for part in parts])
    _validate_sql_text(text)
    if dialect.text_style == "hex" and re.search(r"[^ -~]|\\", text):
        return _build_hex_literal(text, dialect)
    return exp.National(this=text) if dialect.text_style == "national" else exp.Literal.string(text)


def _build_hex_literal(text: str, dialect: Dialect) -> exp.Expr:
    """Encode `text` independently of MySQL's NO_BACKSLASH_ESCAPES and connection character set."""
    literal = dialect.fill_template(dialect.as_text, exp.HexString(this=text.encode().hex()))
    literal.add_comments([repr(text)])
    return literal


def _build_float_literal(value: float, dialect: Dialect) -> exp.Expr:
    digits = format_exact_number(value)
    if dialect.float_style == "cast":
        return exp.cast(exp.Literal.string(digits), "DOUBLE")
    if dialect.float_style == "exponent":
        return _build_numeric_literal(digits if "e" in digits else f"{digits}e0")
    numerator, denominator = value.as_integer_ratio()
    if (
        dialect.rounds_decimals_twice
        and _is_near_rounding_boundary(value)
        and max(abs(numerator), denominator) < 2**63
    ):
        # Dividing by a power of two is exact.
        ratio = exp.Div(
            this=_build_numeric_literal(f"{numerator}.0"),
            expression=_build_numeric_literal(str(denominator)),
            typed=True,
        )
        exact = exp.Paren(this=ratio)
        exact.add_comments([digits])
        return exact
    return _build_numeric_literal(digits)


def _is_near_rounding_boundary(value: float) -> bool:
    """Return whether `repr(value)` is almost halfway between two adjacent floats."""
    return abs(Fraction(repr(value)) - Fraction(value)) > 0.498 * math.ulp(value)


def _build_numeric_literal(digits: str) -> exp.Expr:
    return exp.Literal(this=digits, is_string=False)


def _validate_sql_text(text: str) -> str:
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text):
        raise BinwrightError(
            f"{text!r} contains a NUL or surrogate character, which SQL text cannot carry"
        )
    return text
