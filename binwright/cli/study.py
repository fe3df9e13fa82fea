"""The `binwright study` command."""

from pathlib import Path
from typing import Annotated

import typer

from binwright.base.errors import BinwrightError
from binwright.cli.options import make_option
from binwright.console.output import format_count, print_diagnostic, print_frame, print_line

_FORMATS = {"mean_gap": ".2%", "max_gap": ".2%"}
_MAX_PRINTED_FAILURES = 10


def study(
    path: Annotated[Path, typer.Argument(metavar="STUDY", help="The study's TOML file.")],
    out: Annotated[
        str | None,
        make_option(None, "DIRECTORY", "Write here.", show_default="STUDY's name with -results"),
    ] = None,
    jobs: Annotated[
        int | None, make_option(None, "N", "Worker processes; -1 for one on each core.")
    ] = None,
) -> None:
    """Run a study of binning methods, and write its results, tables and figures."""
    from binwright import benchmark
    from binwright.base.config_file import read_config_file
    from binwright.cli.study_file import StudyFile

    study_file = read_config_file(path, StudyFile)
    output_directory = Path(out or path.with_name(f"{path.stem}-results"))
    for table in study_file.tables:
        if (path.parent / table.path).resolve().parent == output_directory.resolve():
            raise BinwrightError(
                f"the results could overwrite {table.path}, which is in {output_directory}; "
                "choose another directory with --out"
            )
    methods = study_file.load_methods(path.parent)
    instances = study_file.load_instances(path.parent)
    try:
        results = benchmark.run_study(
            instances,
            methods,
            options=study_file.options,
            seeds=study_file.seeds,
            time_limit=study_file.time_limit,
            n_jobs=study_file.n_jobs if jobs is None else jobs,
            output_directory=output_directory,
        )
    except KeyboardInterrupt:
        print_diagnostic("stopped", "run the same command again to resume")
        raise typer.Exit(130) from None
    benchmark.write_report(results, output_directory)

    reused_count = results.attrs["provenance"]["reused_runs"]
    print_line(
        f"{format_count(len(results), 'run')} on {format_count(len(instances), 'instance')}"
        + (f", {reused_count:,} reused from checkpoints" if reused_count else "")
    )
    print_line()
    print_frame(benchmark.summarize_results(results), _FORMATS)
    print_line()
    failures = results[results["status"] == "failed"].drop_duplicates("method")
    for run in failures.head(_MAX_PRINTED_FAILURES).itertuples():
        print_line(f"{run.method} first failed on {run.instance}: {run.note}")
    print_line(f"Saved the results, tables and figures in {output_directory}")
