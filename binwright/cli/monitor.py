"""The `binwright monitor` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from binwright.cli.models import load_card
from binwright.cli.monitored_rows import MonitoringOptions, read_monitoring_arguments
from binwright.cli.options import (
    CardPath,
    TablePath,
    make_option,
    make_output_option,
)
from binwright.console.output import print_frame, print_line

_RATES = "predicted_rate", "event_rate", "safer_rate", "riskier_rate"
_FORMATS = {"mean_score": ".1f", "z": ".2f"} | dict.fromkeys(_RATES, ".2%")
_MAX_PRINTED_ROWS = 20
_ALERT_EXIT_STATUS = 3  # 1 is an error in the input, and 2 an error in the command line


def monitor(
    card: CardPath,
    path: TablePath,
    *,
    monitoring_options: MonitoringOptions,
    alpha: Annotated[float, make_option(None, "P", "The chance of any false alert.")] = 0.05,
    fail_on_alert: Annotated[
        bool, typer.Option("--fail-on-alert", help="Exit with status 3 if there is an alert.")
    ] = False,
    alerts_out: Annotated[Path | None, make_output_option("Every alert", table=True)] = None,
    out: Annotated[Path | None, make_output_option("Each feature by period", table=True)] = None,
    score_out: Annotated[Path | None, make_output_option("The score by period", table=True)] = None,
    unseen_out: Annotated[Path | None, make_output_option("Every unseen value", table=True)] = None,
    reversals_out: Annotated[
        Path | None, make_output_option("Every reversed pair", table=True)
    ] = None,
) -> None:
    """Compare new rows with the training rows: PSI, unseen values, AUC and reversed bins."""
    from binwright.files.writing.tables import write_table
    from binwright.reporting import monitoring

    fitted_card = load_card(card)
    opened = monitoring_options.open_and_summarize_rows(path, fitted_card)
    arguments = read_monitoring_arguments(opened, fitted_card, monitoring_options.weight_kind)
    result = monitoring.monitor_card(fitted_card, **arguments, alpha=alpha)
    tables = result.features, result.score, result.unseen, result.reversals, result.alerts
    outputs = out, score_out, unseen_out, reversals_out, alerts_out
    tables_by_path = {
        output_path: table
        for output_path, table in zip(outputs, tables, strict=True)
        if output_path
    }
    for output_path, table in tables_by_path.items():
        write_table(_cast_labels_to_text(table), output_path)

    print_line("Score")
    print_frame(
        _cast_labels_to_text(
            result.score.drop(columns=["events", "gini", "expected_gini"], errors="ignore")
        ),
        _FORMATS,
    )
    _print_section("Features, over all rows", result.overall.drop(columns="period"), max_rows=None)
    _print_section("Values unseen in training", result.unseen.drop(columns="period"))
    significant = result.reversals[result.reversals["significant"].astype(bool)]
    _print_section("Significantly reversed bins", significant.drop(columns="significant"))
    _print_section("Alerts", result.alerts[["period", "feature", "check", "reason"]])
    if tables_by_path:
        print_line()
        print_line(f"Wrote {', '.join(map(str, tables_by_path))}")
    if fail_on_alert and len(result.alerts):
        raise typer.Exit(_ALERT_EXIT_STATUS)


def _print_section(title: str, frame: Any, max_rows: int | None = _MAX_PRINTED_ROWS) -> None:
    if len(printed_rows := frame.iloc[:max_rows]):
        print_line()
        print_line(
            title
            if len(printed_rows) == len(frame)
            else f"{title}: the first {max_rows} of {len(frame):,}"
        )
        print_frame(_cast_labels_to_text(printed_rows), _FORMATS)


def _cast_labels_to_text(frame: Any) -> Any:
    return frame.astype(dict.fromkeys(frame.filter(["period", "value"]), "str"))
