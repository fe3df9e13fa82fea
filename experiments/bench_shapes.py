"""Convex trends against optbinning, and the bound for peaks and valleys.

Run `python -m experiments.bench_shapes [speed] [quality] [bound]`.
"""

import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import binwright as bw
from experiments import peer
from experiments.tables import TARGETS, load_dataset
from experiments.timing import SpeedComparison, measure_seconds

_MAX_QUALITY_ROWS = 5_000
_COLUMNS_PER_TABLE = 6


def fit_peer(x: Any, y: Any, trend: str) -> Any:
    return peer.fit_column(x, y, max_n_bins=6, min_bin_size=0.05, monotonic_trend=trend)


def generate_columns(
    max_rows: int | None = None, max_columns: int = 1_000
) -> Iterator[tuple[str, Any, Any]]:
    """Yield (name, x, y) for the numerical columns of each table, most distinct values first."""
    for table_name in TARGETS:
        dataset = load_dataset(table_name)
        dataset = dataset.sample_rows(max_rows) if max_rows else dataset
        frame = dataset.X.select_dtypes("number")
        for name in frame.nunique().nlargest(max_columns).index:
            yield f"{table_name}.{name}", frame[name].to_numpy(np.float64), dataset.y


def print_speed() -> None:
    for row_count in 1_000, 1_000_000:
        rng = np.random.default_rng(0)
        x = rng.normal(size=row_count)
        y = (rng.random(row_count) < 1 / (1 + np.exp(2 - 0.4 * x - 0.3 * x**2))).astype(int)
        seconds = measure_seconds(partial(bw.fit, x, y, trend="convex", min_share=0.05))
        peer_seconds = measure_seconds(partial(fit_peer, x, y, "convex"), min_runs=2)
        label = f"convex, {row_count:,} rows"
        print(SpeedComparison(label, "optbinning", seconds, peer_seconds, target=25))


def print_quality() -> None:
    records = []
    for name, x, y in generate_columns(_MAX_QUALITY_ROWS, _COLUMNS_PER_TABLE):
        x, y = x[~np.isnan(x)], y[~np.isnan(x)]
        for trend in "convex", "concave":
            own_iv = bw.fit(x, y, trend=trend, min_share=0.05).value
            peer_iv = bw.fit(x, y, cuts=fit_peer(x, y, trend).splits, closed="left").value
            records.append((name, trend, own_iv, peer_iv))
    frame = pd.DataFrame(records, columns=["column", "trend", "own", "peer"])
    is_lower, is_higher = frame["own"] < frame["peer"] - 1e-12, frame["own"] > frame["peer"] + 1e-12
    print(f"{len(frame)} problems: {is_lower.sum()} below optbinning, {is_higher.sum()} above")
    if is_lower.any():
        print(frame[is_lower].to_string())


def measure_cpu_seconds(x: Any, y: Any) -> float:
    durations = []
    for _ in range(5):
        start = time.process_time()
        bw.fit(x, y)
        durations.append(time.process_time() - start)
    return min(durations)


def print_bound() -> None:
    """Print the gaps of the default fits that turn, and their CPU time relative to no bound."""
    records = []
    for name, x, y in generate_columns():
        if (binning := bw.fit(x, y)).trend not in {"peak", "valley"}:
            continue
        seconds = measure_cpu_seconds(x, y)
        with patch("binwright.formulations.dynamic_program.compute_turn_bound", return_value=None):
            if bw.fit(x, y).bound is None:
                records.append((name, len(x), binning.gap, seconds / measure_cpu_seconds(x, y)))
            else:
                records.append((name, len(x), binning.gap, 1.0))  # every cut was a candidate
    frame = pd.DataFrame(records, columns=["column", "rows", "gap", "time_ratio"])
    print(frame.to_string(float_format="{:.4f}".format))
    print(f"gap of at most 1% on {(frame['gap'] <= 0.01).sum()} of {len(frame)} columns")


if __name__ == "__main__":
    sections = {"speed": print_speed, "quality": print_quality, "bound": print_bound}
    for section in sys.argv[1:] or sections:
        sections[section]()
