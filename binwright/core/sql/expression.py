"""A binning as one CASE expression in a sqlglot syntax tree."""

from collections.abc import Sequence

from sqlglot import exp

from binwright.core.layout import NamedLayout
from binwright.core.sql.conditions import build_branches
from binwright.core.sql.dialects import Dialect
from binwright.core.sql.literals import build_literal


def case_expression[V: float | str](
    binning: NamedLayout, column: exp.Expr, values: Sequence[V], unseen: V, dialect: Dialect
) -> exp.Expr:
    """Build the CASE expression that maps `column` to a value for each bin.

    Parameters
    ----------
    binning : Binning
        The fitted bins.
    column : sqlglot.exp.Expr
        The input column.
    values : sequence of float or str
        The result for each bin, in the order of `binning.table`.
    unseen : float or str
        The result for an unseen level that `unseen_rule` sends to no bin.
    dialect : Dialect
        A value of `DIALECTS`.

    Returns
    -------
    sqlglot.exp.Expr

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.core.sql.dialects import DIALECTS
    >>> binning = bw.fit([1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1])
    >>> case = case_expression(binning, exp.column("x"), [0, 1, 2], -1, DIALECTS["mysql"])
    >>> case.args["ifs"][-1].this.sql()
    'CAST(x AS DOUBLE) <= 1e0'
    """
    values_by_bin: list[V] = [*values, unseen]

    def build_result(bin_index: int | None) -> exp.Expr:
        return exp.Null() if bin_index is None else build_literal(values_by_bin[bin_index], dialect)

    conditions, default_index = build_branches(binning, column, dialect)
    when_clauses = [
        exp.If(this=condition, true=build_result(bin_index)) for condition, bin_index in conditions
    ]
    case = exp.Case(ifs=when_clauses, default=build_result(default_index))
    return cast_to_double(case, dialect) if isinstance(unseen, float) else case


def cast_to_double(number: exp.Expr, dialect: Dialect) -> exp.Expr:
    """Cast `number` if the dialect reads bare literals as decimals, which sum differently."""
    is_decimal = dialect.float_style == "bare"
    return dialect.fill_template(dialect.as_number, number) if is_decimal else number
