"""The `binwright stability` command."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from binwright.base.errors import BinwrightError, ColumnError
from binwright.cli.loading import TrainingData, load_training
from binwright.cli.options import PeriodOptions, TrainingOptions, make_option
from binwright.console.output import print_line
from binwright.console.progress import show_progress
from binwright.files.reading.header import resolve_names
from binwright.files.writing.atomic import check_output_path

if TYPE_CHECKING:
    from binwright.stability import BootstrapStability, PanelResult, StabilityResult

    type Panel = PanelResult[StabilityResult]

_OUTPUT_DIRECTORY_OPTION = make_option(
    None, "DIRECTORY", "Write the CSV files and figures here.", show_default="TABLE-stability"
)


def stability(
    table: TrainingOptions,
    periods: PeriodOptions,
    out: Annotated[Path | None, _OUTPUT_DIRECTORY_OPTION] = None,
    files: Annotated[bool, typer.Option(help="Write the files, or only print.")] = True,
    show: Annotated[
        list[str] | None,
        make_option(
            None, "COLUMN", "Report on this feature and draw it.", show_default="draw the worst"
        ),
    ] = None,
    significance: Annotated[float, make_option(None, "P", "Flag p-values up to this.")] = 0.05,
    permutations: Annotated[int, make_option(None, "N", "Permutations per test.")] = 499,
    allow_imbalance: Annotated[
        bool, typer.Option("--allow-imbalance", help="Continue if a class is under 5% of the rows.")
    ] = False,
    seed: Annotated[int, make_option(None, "N", "The same seed gives the same results.")] = 42,
) -> None:
    """Tell which features only need more rows, and which change between periods."""
    from binwright.stability import BootstrapStability, print_report

    if table.weights is not None:
        raise BinwrightError("stability tests count rows, so they take no --weights")
    output_directory = out or Path(f"{table.path.name.partition('.')[0]}-stability")
    if files and output_directory.exists() and not output_directory.is_dir():
        raise BinwrightError(
            f"cannot write to {output_directory}: it is a file; pass a directory to --out"
        )
    analyzer = BootstrapStability(
        significance=significance,
        n_permutations=permutations,
        allow_imbalance=allow_imbalance,
        random_state=seed,
    )
    data = load_training(table, periods)
    reported_names = resolve_names(show, [*data.features, *data.skipped])
    panel = _fit_panel(analyzer, data, periods)
    for name in panel.skipped.keys() & reported_names:
        raise ColumnError(name, panel.skipped[name])
    writers = (
        dict(_iterate_writers(panel, reported_names or [panel.summary["feature"].iloc[-1]]))
        if files
        else {}
    )
    if files:
        output_directory.mkdir(parents=True, exist_ok=True)
    for name in writers:
        check_output_path(output_directory / name, [table.path])
    with show_progress("Drawing", len(writers)) as advance:
        for name, write in writers.items():
            advance(write(output_directory / name))

    data.count_labels().print_summary()
    print_report(panel)
    for name in reported_names:
        print_line()
        print_report(panel.results[name])
    if files:
        print_line()
        print_line(f"Wrote to {output_directory}: {', '.join(writers)}")


def _fit_panel(analyzer: BootstrapStability, data: TrainingData, periods: PeriodOptions) -> Panel:
    from binwright.inputs.columns import read_column
    from binwright.stability import ImbalanceError, PanelResult

    columns, period, unit = {**data.features, data.target: data.y}, None, None
    for name, column_overrides in data.overrides.items():
        if column_overrides.get("kind") in {"categorical", "ordinal"}:
            columns[name] = read_column(columns[name], name, "categorical")
    if periods.period is not None:
        period = data.source.resolve_name(periods.period)
        dates = data.source.read_dates(period, required=periods.period_unit is not None)
        columns[period], unit = (
            (data.period, None) if dates is None else (dates, periods.period_unit)
        )
    cluster = None
    if data.cluster is not None:
        cluster = "cluster"
        while cluster in columns:
            cluster += "_"
        columns[cluster] = data.cluster
    special = {
        name: column_overrides.get("special", ())
        for name, column_overrides in data.overrides.items()
    }
    try:
        panel = analyzer.fit_panel(
            columns,
            data.target,
            period,
            special,
            data.features,
            period_unit=unit,
            cluster_col=cluster,
        )
    except ImbalanceError as error:
        raise BinwrightError(error.format_message("--allow-imbalance")) from error
    return PanelResult(panel.results, data.skipped | panel.skipped)


def _iterate_writers(
    panel: Panel, features: list[str]
) -> Iterator[tuple[str, Callable[[Path], Any]]]:
    """Yield each output file name with the function that writes the file."""
    from binwright.stability import panel_to_csv, plot_panel, plot_results, to_csv

    yield "panel.csv", partial(panel_to_csv, panel)
    yield "panel.png", partial(plot_panel, panel)
    used_stems = set()
    for name in features:
        stem = "feature-" + re.sub(r"\W+", "_", name.lower())[:50]
        while stem in used_stems:
            stem += "_"
        used_stems.add(stem)
        yield f"{stem}.csv", partial(to_csv, panel.results[name])
        yield f"{stem}.png", partial(plot_results, panel.results[name])
