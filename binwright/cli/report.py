"""The `binwright report` command."""

from pathlib import Path
from typing import Annotated

import typer

from binwright.base.errors import BinwrightError
from binwright.cli.models import load_card
from binwright.cli.monitored_rows import MonitoringOptions, read_monitoring_arguments
from binwright.cli.options import CardPath, make_option, make_output_option
from binwright.cli.sample_record import describe_origin
from binwright.console.output import print_line
from binwright.console.progress import show_progress


def report(
    card: CardPath,
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[TABLE]", help="Rows to validate or monitor the card on."),
    ] = None,
    *,
    out: Annotated[Path, make_output_option("Where to write the HTML")],
    title: Annotated[str, make_option(None, "TEXT", "The page's title.")] = "Scorecard report",
    cutoff: Annotated[
        float | None, make_option(None, "SCORE", "State what this cut-off approves.")
    ] = None,
    monitoring_options: MonitoringOptions,
) -> None:
    """Write one HTML file for a validator: development and validation side by side."""
    from binwright.reporting.report import render_report

    if path is None and (
        monitoring_options.target
        or monitoring_options.weights
        or monitoring_options.periods.period
        or monitoring_options.cluster
    ):
        raise BinwrightError(
            "--target, --weights, --cluster and --period need a TABLE after the CARD"
        )
    fitted_card = load_card(card)
    arguments = {}
    if path:
        opened = monitoring_options.open_and_summarize_rows(path, fitted_card)
        arguments = read_monitoring_arguments(opened, fitted_card, monitoring_options.weight_kind)
        arguments["origin"] = describe_origin(opened)
    with show_progress("Drawing the report"):
        render_report(fitted_card, path=out, title=title, cutoff=cutoff, **arguments)
    print_line(f"Wrote the report to {out}")
