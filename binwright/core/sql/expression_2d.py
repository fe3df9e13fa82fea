"""A two-dimensional layout as a nested CASE expression."""

from collections.abc import Sequence

from sqlglot import exp

from binwright.base.errors import BinwrightError
from binwright.core.layout import UNSEEN
from binwright.core.layout_2d import Layout2D
from binwright.core.sql.dialects import Dialect, get_dialect
from binwright.core.sql.expression import case_expression
from binwright.core.sql.literals import build_column_reference, build_literal
from binwright.core.sql.text import render_sql


def build_case_expression_2d[V: float | str](
    layout: Layout2D,
    columns: tuple[exp.Expr, exp.Expr],
    values: Sequence[V],
    unseen: V,
    dialect: Dialect,
) -> exp.Expr:
    """Map `columns` to the element of `values` for their bin, or to `unseen`.

    The outer CASE switches on the bin of the first column. The result is NULL where either
    column's own expression is NULL, which is where `assign_bins` raises.
    """
    rows = dict.fromkeys(layout.cell_bins)  # axis bins with equal rows share one branch
    branch_by_row = {row: index for index, row in enumerate(rows)}
    branch_indices = [branch_by_row[row] for row in layout.cell_bins]
    values_by_branch = {
        branch: [values[index] for index in row] for row, branch in branch_by_row.items()
    }
    if layout.first.layout.kind == "categorical":
        values_by_branch[UNSEEN] = [unseen] * len(layout.cell_bins[0])
    return exp.Case(
        this=case_expression(layout.first, columns[0], branch_indices, UNSEEN, dialect),
        ifs=[
            exp.If(
                this=build_literal(branch, dialect),
                true=case_expression(layout.second, columns[1], row_values, unseen, dialect),
            )
            for branch, row_values in values_by_branch.items()
        ],
    )


def build_sql_2d[V: float | str](
    layout: Layout2D, columns: Sequence[str], dialect: str, values: Sequence[V], unseen: V
) -> str:
    """Return the SQL text that maps the two `columns` to the element of `values` for their bin."""
    if isinstance(columns, str) or len(columns) != 2:
        raise BinwrightError(f"columns must be a pair of column names, not {columns!r}")
    sql_dialect = get_dialect(dialect)
    first, second = (build_column_reference(column, sql_dialect) for column in columns)
    tree = build_case_expression_2d(layout, (first, second), values, unseen, sql_dialect)
    return render_sql(tree, sql_dialect)
