"""The default method against optbinning and fastbinning: five monotone bins of at least 5%."""

import argparse
import sys
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastbinning
import numpy as np
import pandas as pd

import binwright as bw
from experiments import peer, tables
from experiments.timing import SpeedComparison, measure_seconds


def make_numerical_sample(row_count: int, seed: int = 0) -> tuple[Any, Any]:
    rng = np.random.default_rng(seed)
    x = rng.normal(size=row_count)
    return x, (rng.random(row_count) < 1 / (1 + np.exp(2 - 0.8 * x))).astype(np.int64)


def make_text_sample(row_count: int, level_count: int = 30) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    codes = rng.integers(level_count, size=row_count)
    names = np.array([f"level_{level}" for level in range(level_count)], dtype=object)
    return names[codes], (
        rng.random(row_count) < rng.uniform(0.05, 0.3, level_count)[codes]
    ).astype(np.int64)


def compare_fit(label: str, samples: list[tuple[Any, Any]], target: float) -> SpeedComparison:
    binwright_seconds = measure_seconds(
        lambda: [bw.fit(x, y, **peer.BINWRIGHT_OPTIONS) for x, y in samples]
    )
    peer_seconds = measure_seconds(
        lambda: [peer.fit_column(x, y, **peer.OPTBINNING_OPTIONS) for x, y in samples]
    )
    return SpeedComparison(
        label, "optbinning", binwright_seconds / len(samples), peer_seconds / len(samples), target
    )


def benchmark_columns() -> Iterator[SpeedComparison]:
    x, y = make_numerical_sample(1_000_000)
    yield (large_fit := compare_fit("fit, 1M numerical rows", [(x, y)], 40))
    fastbinning_model, labels = fastbinning.NumericalBinning(5, 0.05, 1.0), y.astype(np.int32)
    yield SpeedComparison(
        large_fit.label,
        "fastbinning",
        large_fit.binwright_seconds,
        measure_seconds(lambda: fastbinning_model.fit(x, labels)),
        3,
    )
    sort_seconds = measure_seconds(lambda: (np.sort(x[y == 0]), np.sort(x[y == 1])))
    yield SpeedComparison(
        large_fit.label, "split and sort", large_fit.binwright_seconds, sort_seconds, 0.5
    )
    yield compare_fit(
        "fit, 1,000 rows (mean of 20 samples)",
        [make_numerical_sample(1000, seed) for seed in range(20)],
        10,
    )
    text_values, labels = make_text_sample(1_000_000)
    yield compare_fit("fit, 1M text rows (object array)", [(text_values, labels)], 15)
    yield compare_fit("fit, 1M text rows (pandas str)", [(pd.Series(text_values), labels)], 15)
    for label, column, target in ("numerical", x, y), ("text", pd.Series(text_values), labels):
        yield compare_transform(f"transform, 1M {label} rows", column, target)


def compare_transform(label: str, x: Any, y: Any) -> SpeedComparison:
    binning, peer_binning = (
        bw.fit(x, y, **peer.BINWRIGHT_OPTIONS),
        peer.fit_column(x, y, **peer.OPTBINNING_OPTIONS),
    )
    times = (
        measure_seconds(lambda: binning.transform(x)),
        measure_seconds(lambda: peer_binning.transform(x)),
    )
    return SpeedComparison(label, "optbinning", *times, 5)


def benchmark_table(directory: Path) -> SpeedComparison:
    table = tables.load_dataset("give_me_some_credit", directory)
    binwright_seconds = measure_seconds(
        lambda: bw.WoEBinner(**peer.BINWRIGHT_OPTIONS).fit(table.X, table.y)
    )
    peer_seconds = measure_seconds(
        lambda: peer.make_process(table.X, **peer.OPTBINNING_OPTIONS).fit(table.X, table.y)
    )
    return SpeedComparison(
        "WoEBinner, give_me_some_credit", "BinningProcess", binwright_seconds, peer_seconds, 20
    )


def measure_scaling(row_count: int) -> str:
    x, y = make_numerical_sample(row_count)
    seconds = measure_seconds(lambda: bw.fit(x, y, **peer.BINWRIGHT_OPTIONS))
    tracemalloc.start()
    bw.fit(x, y, **peer.BINWRIGHT_OPTIONS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    memory = f"peak extra memory {peak / x.nbytes:.2f}x the column (target 3x)"
    return f"fit, {row_count:,} rows: {seconds * 1e3:.1f} ms, {memory}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=tables.DATA_DIRECTORY)
    directory = parser.parse_args().data
    for line in benchmark_columns():
        print(line, flush=True)
    print(measure_scaling(1_000_000), measure_scaling(10_000_000), sep="\n")
    if not directory.is_dir():
        sys.exit(f"The last line needs the public tables, and {directory} is not a directory.")
    print(benchmark_table(directory))


if __name__ == "__main__":
    main()
