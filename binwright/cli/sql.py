"""The `binwright sql` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from binwright.base.errors import BinwrightError
from binwright.cli.models import load_card, write_or_print_text
from binwright.cli.options import CardPath, make_option, make_output_option
from binwright.files.reading.header import resolve_name

# Duplicates `DIALECTS`, so that --help does not load sqlglot.
DIALECT_NAMES = (
    "duckdb, sqlite, postgres, bigquery, databricks, mysql, oracle, redshift, snowflake, spark,"
    " trino, tsql"
)


def sql(
    card: CardPath,
    *,
    table: Annotated[str, make_option(None, "NAME", "The table to score, or SCHEMA.NAME.")],
    dialect: Annotated[str, make_option(None, "NAME", f"One of {DIALECT_NAMES}.")] = "duckdb",
    keep: Annotated[
        list[str] | None, make_option(None, "COLUMN", "Select only this column beside the score.")
    ] = None,
    column: Annotated[
        list[str] | None, make_option(None, "FEATURE=COLUMN", "The database's name for a feature.")
    ] = None,
    name_case: Annotated[
        Literal["lower", "upper"] | None,
        make_option(
            None, "CASE", "lower or upper, if the database has folded the features' names."
        ),
    ] = None,
    detail: Annotated[bool, typer.Option("--detail", help="Add each feature's points.")] = False,
    probability: Annotated[
        bool, typer.Option("--probability", help="Add the probability of the event.")
    ] = False,
    grade: Annotated[bool, typer.Option("--grade", help="Add the card's rating grade.")] = False,
    reasons: Annotated[
        int, make_option(None, "N", "Add this many reasons for a low score.", min=0, max=100)
    ] = 0,
    out: Annotated[
        Path | None, make_output_option("Write the query here, instead of printing it")
    ] = None,
) -> None:
    """Write a scorecard as one SELECT that gives the same scores as `score`."""
    from binwright.reporting.query import generate_card_sql

    fitted_card = load_card(card)
    names = {name: getattr(name, name_case)() for name in fitted_card.columns} if name_case else {}
    for pair in column or ():
        feature, _, name = pair.rpartition("=")
        if not (feature and name):
            raise BinwrightError(f"--column takes FEATURE=COLUMN, not {pair!r}")
        names[resolve_name(feature, fitted_card.columns)] = name
    query = generate_card_sql(
        fitted_card,
        table,
        dialect,
        keep=keep,
        columns=names,
        detail=detail,
        probability=probability,
        grade=grade,
        reasons=reasons,
    )
    write_or_print_text(query + "\n", f"the {dialect} query", out)
