"""Cases on files: the streamed functions, and whole processes of the commands."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet

import binwright as bw
from experiments import bench_large, bench_startup
from experiments.bench_startup import PROGRAM, run_command
from experiments.speed_cases.case import Case


def generate_parquet_cases(row_count: int) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as directory:
        source, output_path = Path(directory, "loans"), Path(directory, "output.parquet")
        source.mkdir()
        for index in range(4):
            loans = bench_large.make_loans(row_count // 4, seed=50 + index)
            pyarrow.parquet.write_table(loans, source / f"part-{index}.parquet")
        X, y = loans.drop_columns("bad"), loans["bad"]
        binner, card = bw.WoEBinner().fit(X, y), bw.Scorecard().fit(X, y)
        # Compile the kernels of the refinement passes, which the small size does not reach.
        bw.fit_large(source / "part-0.parquet", "bad")
        read = partial(bench_large.read_by_file, source)
        yield Case("fit_large", partial(bw.fit_large, source, "bad"), read, "reading", 1 / 3)
        calls = {
            "fit_large, continuous": partial(
                bw.fit_large, source, "model", target_type="continuous"
            ),
            "fit_large_scorecard": partial(bw.fit_large_scorecard, source, "bad"),
            "transform_large": partial(bw.transform_large, binner, source, output_path),
            "score_large": partial(bw.score_large, card, source, output_path),
        }
        for label, call in calls.items():
            yield Case(label, call, read, "reading", None)


def generate_command_cases(row_count: int) -> Iterator[Case]:
    """The commands that optbinning can script, against such a script."""
    bench_startup.compile_bytecode()
    floor_command = bench_startup.build_floor_command(is_large=row_count > 1000)
    floor = "imports", partial(run_command, floor_command)
    with tempfile.TemporaryDirectory() as directory:
        file = write_loans(Path(directory), row_count)
        for name in bench_startup.PEER_SCRIPTS:
            commands = bench_startup.build_commands(name, file, "bad", 1, Path(directory))
            calls = [partial(run_command, command) for command in commands]
            if name in {"fit", "scorecard"}:  # the next command reads the saved models
                for call in calls:
                    call()
            yield Case(f"binwright {name}", *calls, bench_startup.PEER, 4, floor)


def generate_other_command_cases(row_count: int) -> Iterator[Case]:
    """The commands without a peer and the first run, against `binwright fit` on the same file."""
    bench_startup.compile_bytecode()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        file, card = write_loans(directory, row_count), directory / "card.json"
        recipe, sample = directory / "recipe.toml", [file, "--target", "bad"]
        recipe.write_text(f'data = {{path = "{file.name}", target = "bad"}}')
        run_command([PROGRAM, "scorecard", *sample, "--out", card])
        fit = partial(run_command, [PROGRAM, "fit", *sample])

        def fit_with_empty_cache() -> None:
            fit(NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=directory))

        yield Case("binwright fit, first run", fit_with_empty_cache, fit, "`binwright fit`", None)
        arguments = {
            "screen": sample,
            "build": [recipe],
            "cutoff": [card, *sample, "--approval-rate", 0.8],
            "calibrate": [card, file, "--event-rate", 0.05, "--out", directory / "new.json"],
            "grades": [card, *sample],
            "challenge": [card, card, *sample],
            "rejects": [card, file, *sample, "--out", directory / "rows.csv"],
            "counterfactual": [card, file, "--target-score", 560, "--row", 1],
            "monitor": [card, *sample],
            "report": [card, *sample, "--out", directory / "report.html"],
            "sql": [card, "--table", "loans"],
            "pmml": [card, "--out", directory / "card.pmml"],
            "compare": [*sample, "--feature", "age", "--method", "dplc,gmb"],
            "stability": [*sample, "--no-files"],
        }
        for command, command_arguments in arguments.items():
            call = partial(run_command, [PROGRAM, command, *command_arguments])
            yield Case(f"binwright {command}", call, fit, "`binwright fit`", None)


def write_loans(directory: Path, row_count: int) -> Path:
    pyarrow.csv.write_csv(bench_large.make_loans(row_count, seed=60), directory / "loans.csv")
    return directory / "loans.csv"
