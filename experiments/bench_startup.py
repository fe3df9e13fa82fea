"""Whole-process times of the commands against optbinning scripts, and of the first run."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import binwright as bw
from experiments import peer, tables
from experiments.timing import SpeedComparison, measure_seconds

type Command = Sequence[object]

PROGRAM = Path(sys.executable).with_name("binwright")
PEER = "optbinning script"
_MONOTONE_OPTIONS = ["--max-bins", 5, "--trend", "monotone"]
# The arguments of a peer script are the table, its target, the event and the model's path.
PEER_PREAMBLE = f"""
import sys
import pandas as pd
from optbinning import BinningProcess, Scorecard
X, model_path = pd.read_csv(sys.argv[1]), sys.argv[4]
y = (X.pop(sys.argv[2]) == int(sys.argv[3])).astype(int)
text = [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]
parameters = dict.fromkeys(X, {peer.OPTBINNING_OPTIONS})
process = BinningProcess(list(X), categorical_variables=text, binning_fit_params=parameters)
"""
PEER_SCRIPTS = {
    "fit": "print(process.fit(X, y).summary()); process.save(model_path)",
    "apply": "BinningProcess.load(model_path).transform(X).to_csv(model_path + '.csv')",
    "scorecard": """
from sklearn.linear_model import LogisticRegression
scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
card = Scorecard(process, LogisticRegression(), "pdo_odds", scale).fit(X, y)
print(card.table()); card.save(model_path)
""",
    "score": "pd.Series(Scorecard.load(model_path).score(X)).to_csv(model_path + '.csv')",
}
# The libraries of every command that reads a table, with the garbage collector settings of
# `binwright.cli.app`. typer loads pydantic to parse options, and pyarrow loads pandas.
FLOOR_SCRIPT = """
import gc
gc.disable()
import pandas, pyarrow.compute, pyarrow.csv, typer
from pydantic import TypeAdapter
gc.freeze()
"""


def build_floor_command(*, is_large: bool) -> Command:
    """Return a process that only imports libraries. Only a large table needs numba."""
    return [sys.executable, "-c", FLOOR_SCRIPT + ("import numba; gc.freeze()" if is_large else "")]


def compile_bytecode() -> None:
    """Do for a checkout what pip has done for the peer and for an installed wheel."""
    compileall.compile_dir(Path(bw.__file__).parent, quiet=1)


def run_command(command: Command, **environment: str) -> None:
    arguments = list(map(str, command))
    subprocess.run(arguments, check=True, capture_output=True, env=os.environ | environment)


def measure_command(command: Command, min_runs: int) -> float:
    return measure_seconds(partial(run_command, command), 0, min_runs)


def build_commands(
    name: str, file: Path, target: str, event: object, directory: Path
) -> tuple[Command, Command]:
    """Return the command `name` and its peer; `apply` and `score` read the last saved model."""
    model_path = directory / "model.json"
    if name in {"fit", "scorecard"}:
        arguments = [file, "--target", target, "--event", event, "--out", model_path]
        arguments += _MONOTONE_OPTIONS
    else:
        arguments = [model_path, file, "--out", directory / "rows.csv"]
    script = PEER_PREAMBLE + PEER_SCRIPTS[name]
    peer_command = [sys.executable, "-c", script, file, target, event, directory / "model.pkl"]
    return [PROGRAM, name, *arguments], peer_command


def compare_commands(
    label: str, file: Path, target: str, event: object, target_speedup: float, min_runs: int = 5
) -> SpeedComparison:
    """Compare `binwright fit` with its peer script."""
    with tempfile.TemporaryDirectory() as directory:
        commands = build_commands("fit", file, target, event, Path(directory))
        ours, theirs = (measure_command(command, min_runs) for command in commands)
    return SpeedComparison(label, PEER, ours, theirs, target_speedup)


def benchmark_small_table(file: Path, min_runs: int) -> Iterator[SpeedComparison]:
    target, (event,) = tables.TARGETS["german_credit"]
    with tempfile.TemporaryDirectory() as directory:
        for name in PEER_SCRIPTS:
            commands = build_commands(name, file, target, event, Path(directory))
            ours, theirs = (measure_command(command, min_runs) for command in commands)
            yield SpeedComparison(f"binwright {name}, german_credit", PEER, ours, theirs, 4)
            if name == "fit":
                floor = measure_command(build_floor_command(is_large=False), min_runs)
                yield SpeedComparison("floor: importing the libraries", PEER, floor, theirs)


def measure_first_run(program: Path, arguments: Command) -> float:
    """Return the time of `program fit` with an empty kernel cache."""

    def run_with_empty_cache() -> None:
        with tempfile.TemporaryDirectory() as directory:
            run_command([program, "fit", *arguments], NUMBA_CACHE_DIR=directory)

    return measure_seconds(run_with_empty_cache, 0, min_runs=1)


def print_first_runs(data_directory: Path, baseline: Path | None) -> None:
    settings = {"five monotone bins": _MONOTONE_OPTIONS, "defaults": []}
    for name, setting in product(("german_credit", "give_me_some_credit"), settings):
        target, (event,) = tables.TARGETS[name]
        arguments = [data_directory / f"{name}.csv.gz", "--target", target, "--event", event]
        arguments += settings[setting]
        label, seconds = f"first run, {name}, {setting}", measure_first_run(PROGRAM, arguments)
        if baseline:
            baseline_seconds = measure_first_run(baseline, arguments)
            print(SpeedComparison(label, "baseline", seconds, baseline_seconds, 2))
        else:
            print(f"{label}: {seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=tables.DATA_DIRECTORY)
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each command")
    parser.add_argument("--baseline", type=Path, help="another version's binwright program")
    options = parser.parse_args()
    if not options.data.is_dir():
        sys.exit(f"This needs the public tables, and {options.data} is not a directory.")
    compile_bytecode()

    for line in benchmark_small_table(options.data / "german_credit.csv.gz", options.runs):
        print(line, flush=True)
    name = "give_me_some_credit"
    file, (target, (event,)) = options.data / f"{name}.csv.gz", tables.TARGETS[name]
    print(compare_commands(f"binwright fit, {name}", file, target, event, 1.5, options.runs))
    print_first_runs(options.data, options.baseline)


if __name__ == "__main__":
    main()
