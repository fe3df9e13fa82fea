"""Time `binwright.stability` against resampling rows: `python -m experiments.bench_stability`."""

import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from binwright import stability
from experiments import stability_generators as generators
from experiments import tables
from experiments.stability_targets import make_boosted_trees
from experiments.timing import SpeedComparison, measure_seconds

BASELINE = tables.DATA_DIRECTORY.parent / "baselines" / "plain_stability.py"
TARGET_SPEEDUPS = {2_000: 30, 30_000: 100}
LARGE_ROW_COUNT, MAX_TIME_GROWTH = 1_000_000, 5


def print_timing(label: str, function: Callable[[], object]) -> float:
    seconds = measure_seconds(function, min_seconds=0.5, min_runs=2)
    print(f"{label:<44} {seconds * 1e3:>9.2f} ms", flush=True)
    return seconds


def benchmark_single_feature() -> None:
    rng, analyser = np.random.default_rng(0), stability.BootstrapStability()
    frames = {
        row_count: generators.CLEAN["normal"](rng, row_count)
        for row_count in (*TARGET_SPEEDUPS, LARGE_ROW_COUNT, 10 * LARGE_ROW_COUNT)
    }
    if not BASELINE.exists():
        print(f"The baseline {BASELINE} is absent, so no ratio to it is measured.")
    baseline_fit = runpy.run_path(str(BASELINE))["fit"] if BASELINE.exists() else None
    baseline_seconds = {
        row_count: measure_seconds(
            partial(baseline_fit, frames[row_count]["x"], frames[row_count]["y"]), 0, min_runs=2
        )
        for row_count in (TARGET_SPEEDUPS if baseline_fit else ())
    }
    for period, label in (None, "no periods"), ("t", "4 periods"):
        binwright_seconds = {}
        for row_count, frame in frames.items():
            name, fit = (
                f"{row_count:,} rows, {label}",
                partial(analyser.fit, frame, "x", "y", period),
            )
            if row_count in baseline_seconds:
                binwright_seconds[row_count] = measure_seconds(fit)
                target = (
                    None if period else TARGET_SPEEDUPS[row_count]
                )  # the baseline does not support periods
                print(
                    SpeedComparison(
                        name,
                        "resampled rows",
                        binwright_seconds[row_count],
                        baseline_seconds[row_count],
                        target,
                    ),
                    flush=True,
                )
            else:
                binwright_seconds[row_count] = print_timing(name, fit)
        growth = binwright_seconds[LARGE_ROW_COUNT] / binwright_seconds[30_000]
        status = "met" if growth <= MAX_TIME_GROWTH else "MISSED"
        print(
            f"{LARGE_ROW_COUNT:,} rows take {growth:.2f}x the time of 30,000: "
            f"target {MAX_TIME_GROWTH}x {status}\n"
        )
    for strategy in stability.SplitStrategy:
        fit = partial(stability.MetaBootstrap(strategy=strategy).fit, frames[30_000], "x", "y", "t")
        print_timing(f"meta-bootstrap, 30,000 rows, {strategy}", fit)


def benchmark_models() -> None:
    rng = np.random.default_rng(0)
    train, holdout = (
        generators.generate_model_table(rng, 4000),
        generators.generate_model_table(rng, 2000),
    )
    refits = stability.SHAPStability(make_boosted_trees)
    print_timing("SHAP stability, 4,000 rows, 81 LightGBM fits", partial(refits.fit, *train))
    drift = stability.TrainHoldoutStability(make_boosted_trees)
    print_timing("holdout drift, 4,000 and 2,000 rows", partial(drift.compare, *train, *holdout))


def benchmark_lending_club() -> None:
    if not tables.DATA_DIRECTORY.is_dir():
        print(f"{tables.DATA_DIRECTORY} does not exist, so the panel and command are not timed.")
        return
    loans = tables.load_dataset("lending_club")
    table, features = (
        loans.X.assign(y=loans.y, t=loans.dates),
        loans.X.columns.drop("earliest_cr_line"),
    )
    panel = partial(stability.BootstrapStability().fit_panel, table, "y", feature_cols=features)
    print_timing(f"lending_club, {len(features)} features, no periods", panel)
    for unit in "year", "month":
        print_timing(
            f"lending_club, {len(features)} features, by {unit}",
            partial(panel, "t", period_unit=unit),
        )
    target, events = tables.TARGETS["lending_club"]
    command = [Path(sys.executable).with_name("binwright"), "stability"]
    command += [
        tables.DATA_DIRECTORY / "lending_club.csv.gz",
        "--target",
        target,
        "--period",
        "issue_d",
    ]
    command += [f"--event={event}" for event in events]
    with tempfile.TemporaryDirectory() as directory:
        for label, output_flag in (
            ("printing only", "--no-files"),
            ("with figures", f"--out={directory}"),
        ):
            run = partial(subprocess.run, [*command, output_flag], check=True, capture_output=True)
            print_timing(f"binwright stability, {label}", run)


if __name__ == "__main__":
    benchmark_single_feature()
    benchmark_lending_club()
    benchmark_models()
