"""Linear interpolation between knots as a CASE expression."""

from collections.abc import Sequence

from sqlglot import exp

from binwright.core.layout import NamedLayout
from binwright.core.sql.conditions import build_branches
from binwright.core.sql.dialects import get_dialect
from binwright.core.sql.expression import cast_to_double
from binwright.core.sql.literals import build_column_reference, build_literal
from binwright.core.sql.text import render_sql


def build_interpolation_sql(
    binning: NamedLayout,
    column: str,
    dialect: str,
    start_values: Sequence[float],
    slopes: Sequence[float],
    *,
    apply_sigmoid: bool = False,
) -> str:
    """Return SQL for `start_values[i] + slopes[i] * (column - lower cut)` in bin i."""
    sql_dialect = get_dialect(dialect)
    reference = build_column_reference(column, sql_dialect)

    def build_number(value: float) -> exp.Expr:
        literal = build_literal(value, sql_dialect)
        return exp.paren(literal) if value < 0 else literal

    def build_result(bin_index: int | None) -> exp.Expr:
        if bin_index is None:
            return exp.Null()
        start = build_number(start_values[bin_index])
        if not slopes[bin_index]:
            return start
        number = sql_dialect.fill_template(sql_dialect.as_number, reference)
        offset = number - build_number(binning.layout.cuts[bin_index - 1])
        return start + build_number(slopes[bin_index]) * exp.paren(offset)

    branches, default_index = build_branches(binning, reference, sql_dialect)
    clauses = [exp.If(this=condition, true=build_result(index)) for condition, index in branches]
    tree = cast_to_double(exp.Case(ifs=clauses, default=build_result(default_index)), sql_dialect)
    if apply_sigmoid:
        one = build_number(1.0)
        denominator = exp.paren(one + exp.Exp(this=exp.Neg(this=exp.paren(tree))))
        tree = exp.Div(this=one, expression=denominator, typed=True)
    return render_sql(tree, sql_dialect)
