"""How often `bw.screen` selects noise, and how often it finds a real feature.

Run as `python -m experiments.screen_calibration`.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

import binwright as bw

EVENT_RATE = 0.15
FEATURES = 40

# Maps (rng, target column, shape) to (features, row weights).
type Design = Callable[[Generator, Any, tuple[int, int]], tuple[Any, Any]]

NOISE: dict[str, Design] = {
    "normal": lambda rng, y, shape: (rng.normal(size=shape), None),
    "counts, 10% missing": lambda rng, y, shape: (
        np.where(rng.random(shape) < 0.1, np.nan, rng.poisson(2, shape)),
        None,
    ),
    "40 levels": lambda rng, y, shape: (rng.integers(40, size=shape).astype(str), None),
    "uneven weights": lambda rng, y, shape: (rng.normal(size=shape), rng.gamma(2, size=shape[0])),
    "non-events weigh 10": lambda rng, y, shape: (rng.normal(size=shape), 10 - 9 * y[:, 0]),
}


def make_signal_design(iv: float) -> Design:
    """Two unit normals whose means differ by d have an IV of d squared."""
    return lambda rng, y, shape: (rng.normal(math.sqrt(iv) * y, size=shape), None)


class SelectionRates(NamedTuple):
    features: int
    above_threshold: float
    selected: float
    iv: float
    iv_adjusted: float


def measure_selection(design: Design, row_count: int, table_count: int) -> SelectionRates:
    results = []
    for seed in range(table_count):
        rng = np.random.default_rng([seed, row_count])
        y = rng.random(row_count) < EVENT_RATE
        X, weights = design(rng, y[:, None], (row_count, FEATURES))
        with warnings.catch_warnings(action="ignore", category=bw.BinwrightWarning):
            results.append(bw.screen(X, y, weights=weights))
    combined = pd.concat(results)
    means = combined[["selected", "iv", "iv_adjusted"]].mean()
    return SelectionRates(len(combined), (combined["iv"] >= 0.02).mean(), *means)


def main() -> None:
    runs = [(f"noise: {name}", design, 1000, 25) for name, design in NOISE.items()]
    runs += [("true IV 0.1", make_signal_design(0.1), row_count, 5) for row_count in (1000, 5000)]
    runs += [("true IV 0.02", make_signal_design(0.02), 5000, 5)]
    print(f"{'features':<28}{'rows':>6}{'count':>7}{'IV>=0.02':>10}{'selected':>10}   IV  adjusted")
    for name, design, row_count, table_count in runs:
        rates = measure_selection(design, row_count, table_count)
        print(
            f"{name:<28}{row_count:>6}{rates.features:>7}{rates.above_threshold:>10.1%}"
            f"{rates.selected:>10.1%}{rates.iv:>7.3f}{rates.iv_adjusted:>7.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
