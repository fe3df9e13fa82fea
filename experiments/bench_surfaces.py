"""Speed and quality of `fit_2d` and `fit_piecewise` against optbinning."""

import argparse
import time
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from optbinning import ContinuousOptimalPWBinning, OptimalBinning2D, OptimalPWBinning

import binwright as bw
from binwright.core.totals import Totals
from experiments import tables
from experiments.timing import SpeedComparison, measure_seconds


def fit_peer_rectangles(x1: Any, x2: Any, y: Any, trends: Any = ("none", "none")) -> Any:
    first, second = (None if trend == "none" else trend for trend in trends)
    model = OptimalBinning2D(
        max_n_bins=6, min_bin_size=0.05, monotonic_trend_x=first, monotonic_trend_y=second
    )
    with warnings.catch_warnings(action="ignore"):
        return model.fit(x1, x2, y)


def compare_rectangles(
    x1: Any, x2: Any, y: Any, trends: Any = ("none", "none")
) -> tuple[float, float]:
    """Return the IV of binwright's and of optbinning's bins, on the rows with both values."""
    x = np.array([x1, x2], np.float64)
    is_complete = ~np.isnan(x).any(axis=0)
    x, y = x[:, is_complete], y[is_complete]
    indices = fit_peer_rectangles(*x, y, trends).transform(*x, metric="indices")
    non_events, events = np.bincount(indices, 1 - y), np.bincount(indices, y)
    peer_iv = Totals(non_events.sum(), events.sum()).compute_iv(non_events, events).sum()
    return bw.fit_2d(*x, y, max_bins=6, min_share=0.05, trend=trends).iv, float(peer_iv)


def fit_peer_piecewise(x: Any, y: Any, target_type: str, trend: str) -> Any:
    model_type = OptimalPWBinning if target_type == "binary" else ContinuousOptimalPWBinning
    with warnings.catch_warnings(action="ignore"):
        return model_type(max_n_bins=6, min_bin_size=0.05, monotonic_trend=trend).fit(x, y)


def compare_piecewise(x: Any, y: Any, target_type: str) -> tuple[float, float]:
    """Return the log-likelihood gain or explained variance of both libraries' monotone fits."""
    x = np.asarray(x, np.float64)
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    trend = "ascending" if np.corrcoef(pd.Series(x).rank(), y)[0, 1] > 0 else "descending"
    binning = bw.fit_piecewise(x, y, target_type=target_type, trend=trend)
    peer = fit_peer_piecewise(x, y, target_type, trend)
    if target_type == "continuous":
        predictions = binning.transform(x), peer.transform(x)
        actual, peer_value = (1 - np.mean((y - mean) ** 2) / y.var() for mean in predictions)
        return actual, peer_value
    rates = binning.transform(x, "event_rate"), peer.transform(x, "event_rate").clip(1e-9, 1 - 1e-9)
    actual, peer_value = (
        np.log(np.where(y, rate / y.mean(), (1 - rate) / (1 - y.mean()))).mean() for rate in rates
    )
    return actual, peer_value


def benchmark_speed(row_count: int) -> Iterator[SpeedComparison]:
    rng = np.random.default_rng(0)
    x1, x2 = rng.normal(size=(2, row_count))
    latent = x1 + x1 * x2 / 2 - 1.5 + rng.logistic(size=row_count)
    y = (latent > 0).astype(int)
    cases = [
        (
            "fit_2d",
            partial(bw.fit_2d, x1, x2, y, max_bins=6, min_share=0.05),
            partial(fit_peer_rectangles, x1, x2, y),
            10,
        )
    ]
    for target_type, target in ("binary", y), ("continuous", latent):
        fit = partial(bw.fit_piecewise, x1, target, target_type=target_type, trend="ascending")
        fit_peer = partial(fit_peer_piecewise, x1, target, target_type, "ascending")
        cases.append((f"fit_piecewise, {target_type}", fit, fit_peer, 3))
    for label, fit, fit_peer, speedup in cases:
        # At 1M rows the peer takes seconds; the smaller size has already warmed it up.
        start = time.perf_counter()
        fit_peer()
        peer_seconds = time.perf_counter() - start
        if row_count < 100_000:
            peer_seconds = measure_seconds(fit_peer)
        label = f"{label}, {row_count:,} rows"
        yield SpeedComparison(label, "optbinning", measure_seconds(fit), peer_seconds, speedup)


def benchmark_quality(directory: Path) -> pd.DataFrame:
    """Compare the objectives on six numerical columns and up to 10,000 rows of each table."""
    records = []
    for name in tables.TARGETS:
        dataset = tables.load_dataset(name, directory)
        X = dataset.X.select_dtypes("number").iloc[:, :6]
        X = X.sample(min(len(X), 10_000), random_state=0)
        y = dataset.y[X.index]
        for first, second in pairwise(X):
            records.append(("fit_2d", name, first, *compare_rectangles(X[first], X[second], y)))
            signs = X[[first, second]].rank().corrwith(pd.Series(y, X.index)) > 0
            trends = tuple("ascending" if sign else "descending" for sign in signs)
            values = compare_rectangles(X[first], X[second], y, trends)
            records.append(("fit_2d with trends", name, first, *values))
        for column in X:
            values = compare_piecewise(X[column], y, "binary")
            records.append(("fit_piecewise, binary", name, column, *values))
    ames = pd.read_csv(directory / "ames.csv.gz").select_dtypes("number")
    prices = ames.pop("Sale_Price").to_numpy(np.float64)
    for column in ames.columns[ames.nunique() > 50]:
        values = compare_piecewise(ames[column], prices, "continuous")
        records.append(("fit_piecewise, continuous", "ames", column, *values))
    return pd.DataFrame(records, columns=["case", "table", "column", "binwright", "optbinning"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=tables.DATA_DIRECTORY)
    parser.add_argument("--quality", action="store_true", help="compare objectives, not times")
    arguments = parser.parse_args()
    if not arguments.quality:
        for row_count in 1000, 1_000_000:
            print(*benchmark_speed(row_count), sep="\n", flush=True)
        return
    results = benchmark_quality(arguments.data)
    results["ratio"] = results["binwright"] / results["optbinning"].where(lambda value: value > 0)
    results["is_below"] = results["binwright"] < results["optbinning"] - 1e-7
    columns = {"cases": ("table", "size"), "below": ("is_below", "sum")}
    columns |= {"min_ratio": ("ratio", "min"), "median_ratio": ("ratio", "median")}
    print(
        results.groupby("case").agg(**columns), results[results["is_below"]].to_string(), sep="\n"
    )


if __name__ == "__main__":
    main()
