"""The `binwright fit` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from binwright.base.errors import BinwrightError
from binwright.cli.labels import check_label_options, print_label_counts, resolve_event_class
from binwright.cli.loading import TrainingData, add_file_conventions, load_training
from binwright.cli.options import (
    BinOptions,
    PeriodOptions,
    StreamOption,
    TrainingOptions,
    make_option,
    make_output_option,
)
from binwright.cli.summaries import print_binning, print_features, print_target_binning
from binwright.console.output import format_count, print_line
from binwright.files.reading.header import resolve_names
from binwright.files.writing.atomic import write_text

if TYPE_CHECKING:
    from binwright.cli.streamed_fit import StreamedTraining
    from binwright.results.table import BaseTable


def fit(
    table: TrainingOptions,
    bin_options: BinOptions,
    periods: PeriodOptions,
    target_type: Annotated[
        Literal["binary", "continuous", "multiclass"],
        make_option("Target", "TYPE", "binary, continuous or multiclass."),
    ] = "binary",
    out: Annotated[Path | None, make_output_option("Save the bins here, as JSON")] = None,
    tables: Annotated[bool, typer.Option("--tables", help="Print every feature's bins.")] = False,
    show: Annotated[
        list[str] | None, make_option(None, "COLUMN", "Print this feature's bins.")
    ] = None,
    stream: StreamOption = None,
) -> None:
    """Find the best bins of every column, and list the features from the strongest."""
    from binwright.cli.streaming import open_streamed_table

    bin_options.validate_options(periods, target_type)
    is_binary = target_type == "binary"
    is_streamable = target_type != "multiclass"
    if stream and not is_streamable:
        raise BinwrightError(f"--stream does not support --target-type {target_type}")
    if not is_binary:
        check_label_options(table.labels, target_type)
    fitted: Any
    data: StreamedTraining | TrainingData
    if is_streamable and (streamed_table := open_streamed_table(table.path, stream)):
        from binwright.cli import streamed_fit

        resolve_names(show, streamed_table.column_names)  # validate before reading
        options = bin_options.to_fit_options()
        data = streamed_fit.StreamedTraining.from_table(
            streamed_table, table, periods, options, target_type
        )
        fitted, row_count = data.fit_bins(), data.table.row_count
    else:
        data = load_training(table, periods, target_type)
        fitted = _fit_in_memory(data, bin_options.to_fit_options(), target_type)
        row_count = len(data.y)
    printed_names = resolve_names(show, fitted.columns)
    if out:
        write_text(fitted.to_json() + "\n", out)

    summary = fitted.summary()
    if is_binary:
        data.count_labels().print_summary()
    else:
        objective = fitted.binnings[summary["feature"][0]].objective
        summary = summary.rename(columns={"value": objective})
        print_line(f"{format_count(row_count, 'row')}, {target_type} target")
        print_label_counts("Excluded", data.opened.excluded_counts)
    print_features(summary)
    for name in summary["feature"]:
        if tables or name in printed_names:
            (print_binning if is_binary else print_target_binning)(fitted.binnings[name])
    if out:
        print_line()
        print_line(f"Saved the bins to {out}")


def _fit_in_memory(data: TrainingData, options: dict[str, Any], target_type: str) -> BaseTable[Any]:
    from binwright.fitting.table import fit_table
    from binwright.results.table import BinnedTable
    from binwright.results.target_table import TargetTable

    is_binary = target_type == "binary"
    table_type: type[BaseTable[Any]] = BinnedTable if is_binary else TargetTable
    if target_type == "multiclass":
        options = options | {"event": resolve_event_class(data.y, data.opened.table.labels)}
    fitted = fit_table(
        data.features,
        data.y,
        target_type=target_type,
        table_type=table_type,
        weights=data.weights,
        cluster=data.cluster,
        period=data.period,
        overrides=data.overrides,
        **options,
    )
    loaded_names = data.features.keys() | data.skipped.keys()
    columns = tuple(name for name in data.source.column_names if name in loaded_names)
    binnings = {
        name: add_file_conventions(binning, data.source)
        for name, binning in fitted.binnings.items()
    }
    return table_type(binnings, data.skipped | fitted.skipped, columns)
