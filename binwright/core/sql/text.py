"""Rendering of a sqlglot syntax tree as formatted SQL text."""

from collections.abc import Sequence

from sqlglot import ErrorLevel, TokenType, exp, tokenize

from binwright.core.layout import NamedLayout
from binwright.core.sql.dialects import Dialect, get_dialect
from binwright.core.sql.expression import case_expression
from binwright.core.sql.literals import build_column_reference


def build_binning_sql[V: float | str](
    binning: NamedLayout, column: str, dialect: str, values: Sequence[V], unseen: V
) -> str:
    """Return the SQL text that maps `column` to the element of `values` for its bin."""
    sql_dialect = get_dialect(dialect)
    column_reference = build_column_reference(column, sql_dialect)
    return render_sql(
        case_expression(binning, column_reference, values, unseen, sql_dialect), sql_dialect
    )


def render_sql(tree: exp.Expr, dialect: Dialect, *, compact: bool = False) -> str:
    """Return the SQL text, with a line for each column and, unless `compact`, each CASE branch."""
    text = tree.sql(dialect.name, unsupported_level=ErrorLevel.RAISE)
    margin = "  " if isinstance(tree, exp.Select) else ""
    indents = {TokenType.FROM: ""}
    if not compact:
        indents |= dict.fromkeys([TokenType.WHEN, TokenType.ELSE], f"{margin}  ")
        indents |= dict.fromkeys([TokenType.END, TokenType.PLUS], margin)
    lines, start, indent, depth, starts_column = [], 0, "", 0, False
    for token in tokenize(text, dialect=dialect.name):
        token_type = token.token_type
        if starts_column or token_type in indents:
            lines.append(indent + text[start : token.start].rstrip())
            start, indent = token.start, indents.get(token_type, margin)
        depth += (token_type is TokenType.L_PAREN) - (token_type is TokenType.R_PAREN)
        starts_column = not depth and token_type in {TokenType.SELECT, TokenType.COMMA}
    return "\n".join([*lines, indent + text[start:]])
