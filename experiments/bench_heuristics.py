"""Each heuristic against optbinning, under the same limits: a whole fit of one column.

Run as `python -m experiments.bench_heuristics [METHOD ...]`.
"""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from optbinning import OptimalBinning

import binwright as bw
from binwright.core.registry import METHODS
from experiments.timing import SpeedComparison, measure_seconds

TARGET_SPEEDUPS = {1_000: 1.0, 1_000_000: 10.0}


def list_heuristics() -> pd.Series:
    """The kinds of column that each heuristic takes, by its name."""
    kinds = bw.methods().set_index("name")["kinds"]
    return kinds[
        [METHODS[name].__module__.startswith("binwright.heuristics") for name in kinds.index]
    ]


def generate_columns(row_count: int) -> Iterator[tuple[str, pd.Series, np.ndarray]]:
    """A skewed amount with missing values, and text with 20 levels of unequal size."""
    rng = np.random.default_rng(0)
    risk = rng.normal(size=row_count)
    y = (rng.random(row_count) < 1 / (1 + np.exp(1.5 - risk))).astype(int)
    amount = np.exp(9 + risk + rng.normal(size=row_count)).round(2)
    yield "numerical", pd.Series(np.where(rng.random(row_count) < 0.05, np.nan, amount)), y
    codes = np.clip(10 + 3 * (risk + rng.normal(size=row_count)), 0, 19).astype(int)
    yield "categorical", pd.Series(np.array([f"level {index}" for index in range(20)])[codes]), y


def main(names: list[str]) -> None:
    kinds_by_method = list_heuristics()[names or slice(None)]
    for row_count, target in TARGET_SPEEDUPS.items():
        for kind, x, y in generate_columns(row_count):
            peer_model = OptimalBinning(dtype=kind, max_n_bins=6, min_bin_size=0.05)
            peer_seconds = measure_seconds(partial(peer_model.fit, x.to_numpy(), y), min_runs=1)
            for name in kinds_by_method.index[kinds_by_method.str.contains(kind)]:
                binwright_seconds = measure_seconds(
                    partial(bw.fit, x, y, method=name), min_seconds=0.2
                )
                print(
                    SpeedComparison(
                        f"{name}, {kind}, {row_count:,} rows",
                        "optbinning",
                        binwright_seconds,
                        peer_seconds,
                        target,
                    )
                )


if __name__ == "__main__":
    main(sys.argv[1:])
