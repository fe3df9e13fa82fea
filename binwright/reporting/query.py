"""Generate the SQL query that computes a scorecard's scores."""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from binwright.base.errors import BinwrightError, format_values, make_unknown_name_error
from binwright.core.sql.dialects import Dialect, get_dialect
from binwright.core.sql.expression import case_expression
from binwright.core.sql.expression_2d import build_case_expression_2d
from binwright.core.sql.literals import build_column_reference, build_identifier
from binwright.core.sql.text import render_sql
from binwright.reporting.result_query import Projection, ResultBuilder
from binwright.scoring.card import Card
from binwright.scoring.reasons import check_reason_count
from binwright.scoring.records import CardTerm, ScorecardTerm


def generate_card_sql(
    card: Card,
    table: str | Sequence[str],
    dialect: str = "duckdb",
    *,
    keep: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    detail: bool = False,
    probability: bool = False,
    grade: bool = False,
    reasons: int = 0,
) -> str:
    """Return the text of the SELECT statement; see `Scorecard.to_sql` for the parameters."""
    sql_dialect, columns = get_dialect(dialect), columns or {}
    check_reason_count(reasons)
    for name in columns:
        if name not in card.columns:
            raise make_unknown_name_error("feature", name, card.columns)
    column_names = {name: columns.get(name, name) for name in card.columns}
    points = build_points_expressions(card, column_names, sql_dialect)
    detail_names = [f"{columns.get(name, name)}_points" for name in points if detail]
    builder = ResultBuilder(card, sql_dialect, reasons)
    source = _build_table_reference(table, sql_dialect)
    kept_names = [keep] if isinstance(keep, str) else keep
    if not (probability or grade or reasons):
        results = dict(zip(detail_names, points.values(), strict=False))
        results["score"] = builder.build_score_sum([term.copy() for term in points.values()])
        kept_columns = _build_references(kept_names or [], sql_dialect)
        _check_kept_names(kept_names or [], results)
        # If the table has a column with the name of a result, `*` would duplicate that name.
        if keep is None and not _find_conflicts(column_names.values(), results):
            kept_columns = [_build_wildcard(source, sql_dialect)]
        return render_sql(_build_select(kept_columns, results, source, sql_dialect), sql_dialect)
    points_columns = _build_references(builder.points_names, sql_dialect)
    results = dict(zip(detail_names, points_columns, strict=False))
    results |= builder.build_results(probability=probability, grade=grade)
    if kept_names is None:  # `*` would also select the intermediate columns
        features = [column_names[name] for name in card.binnings]
        kept_names = [name for name in features if not _find_conflicts([name], results)]
    _check_kept_names(kept_names, results)
    return _render_stepwise_query(builder, points.values(), source, kept_names, results)


def _render_stepwise_query(
    builder: ResultBuilder,
    points: Iterable[exp.Expr],
    source: exp.Table,
    kept_names: Sequence[str],
    results: Projection,
) -> str:
    """Return a query with a common table expression for each step, which is evaluated once."""
    dialect = builder.dialect
    aliases = [f"kept_{number}" for number in range(1, len(kept_names) + 1)]
    first_projection = dict(zip(aliases, _build_references(kept_names, dialect), strict=True))
    first_projection |= zip(builder.points_names, points, strict=True)
    projections = filter(None, [first_projection, *builder.build_intermediate_projections()])
    definitions: list[str] = []
    available_names: list[str] = []
    for number, projection in enumerate(projections, 1):
        select = _build_select(
            _build_references(available_names, dialect), projection, source, dialect
        )
        text = render_sql(select, dialect, compact=number > 1)
        source = exp.to_table(f"binwright_step_{number}")
        definitions.append(
            f"{source.name} AS (\n{f'{text} {dialect.optimization_fence}'.rstrip()}\n)"
        )
        available_names += projection
    kept_columns = dict(zip(kept_names, _build_references(aliases, dialect), strict=True))
    select = _build_select([], kept_columns | results, source, dialect)
    return f"WITH {', '.join(definitions)}\n{render_sql(select, dialect, compact=True)}"


def _build_select(
    columns: Sequence[exp.Expr], projection: Projection, source: exp.Table, dialect: Dialect
) -> exp.Select:
    aliases = [
        exp.Alias(this=expression, alias=build_identifier(name, dialect))
        for name, expression in projection.items()
    ]
    return exp.Select(expressions=[*columns, *aliases]).from_(source, copy=False)


def _build_references(names: Iterable[str], dialect: Dialect) -> list[exp.Expr]:
    return [build_column_reference(name, dialect) for name in names]


def _find_conflicts(names: Iterable[str], results: Projection) -> list[str]:
    result_names = {name.casefold() for name in results}
    return [name for name in names if name.casefold() in result_names]


def _check_kept_names(kept_names: Iterable[str], results: Projection) -> None:
    if conflicts := _find_conflicts(kept_names, results):
        raise BinwrightError(
            f"the kept column {format_values(conflicts)} has the name of a result column; "
            "remove it from `keep`"
        )


def build_points_expressions(
    card: Card, column_names: Mapping[str, str], dialect: Dialect
) -> dict[str, exp.Expr]:
    """Return, for each term, the CASE expression that maps its columns to points."""
    number_type = int if card.scaling.whole_points else float
    expressions = {}
    for term in card.terms:
        *points, unseen_points = map(number_type, term.points_by_bin)
        expressions[term.name] = build_term_expression(
            term, column_names, points, unseen_points, dialect
        )
    return expressions


def build_term_expression[V: float | str](
    term: CardTerm,
    column_names: Mapping[str, str],
    values: Sequence[V],
    unseen: V,
    dialect: Dialect,
) -> exp.Expr:
    """Return the CASE expression that gives the element of `values` for a row's bin in `term`."""
    if isinstance(term, ScorecardTerm):
        column = build_column_reference(column_names[term.name], dialect)
        return case_expression(term.binning, column, values, unseen, dialect)
    first, second = (
        build_column_reference(column_names[name], dialect) for name in term.binning.names
    )
    return build_case_expression_2d(term.binning.layout, (first, second), values, unseen, dialect)


def _build_table_reference(table: str | Sequence[str], dialect: Dialect) -> exp.Table:
    parts = table.split(".") if isinstance(table, str) else list(table)
    if not 1 <= len(parts) <= 3:
        raise BinwrightError(
            f"table must be NAME, SCHEMA.NAME or CATALOG.SCHEMA.NAME, not {table!r}"
        )
    arguments = zip(("this", "db", "catalog"), reversed(parts), strict=False)
    return exp.Table(**{key: build_identifier(part, dialect) for key, part in arguments})


def _build_wildcard(table: exp.Table, dialect: Dialect) -> exp.Expr:
    if dialect.needs_qualified_wildcard:
        return exp.Column(this=exp.Star(), table=table.this.copy())
    return exp.Star()
