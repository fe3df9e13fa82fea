"""`bw.Scorecard` against optbinning's: speed, and its scaling with the number of columns.

Run as `python -m experiments.bench_scorecard`.
"""

import warnings
from functools import partial
from typing import Any

import numpy as np

import binwright as bw
from experiments import peer, tables
from experiments.timing import SpeedComparison, measure_seconds

TARGET_TABLE = "give_me_some_credit"


def print_speed(name: str) -> None:
    table = tables.load_dataset(name)
    X, y = table.X, table.y
    card, peer_card = bw.Scorecard().fit(X, y), peer.make_scorecard(X).fit(X, y)
    large_batch, single_row = X.sample(1_000_000, replace=True, random_state=0), X[:1]
    jobs = {
        "fit": (lambda: bw.Scorecard().fit(X, y), lambda: peer.make_scorecard(X).fit(X, y), 5),
        "score 1M rows": (
            lambda: card.points(large_batch),
            lambda: peer_card.score(large_batch),
            5,
        ),
        "score one row": (lambda: card.points(single_row), lambda: peer_card.score(single_row), 20),
    }
    for label, (binwright_call, peer_call, target) in jobs.items():
        times = measure_seconds(binwright_call, 0.5), measure_seconds(peer_call, 0.5, min_runs=2)
        target_speedup = target if name == TARGET_TABLE else None
        print(SpeedComparison(f"{name}: {label}", "optbinning", *times, target_speedup), flush=True)


def make_wide_table(row_count: int, column_count: int) -> tuple[Any, Any]:
    """Return columns that are noisy copies of 20 latent factors, and the target."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(row_count, 20))
    y = rng.logistic(size=row_count) < 0.4 * factors.sum(axis=1) - 1.5
    noise = rng.normal(scale=0.6, size=(row_count, column_count))
    return factors[:, np.arange(column_count) % 20] + noise, y


def print_width_scaling() -> None:
    X, y = make_wide_table(5000, 2000)
    narrow, wide = (
        measure_seconds(partial(bw.Scorecard().fit, X[:, :width], y), 0, min_runs=1)
        for width in (200, 2000)
    )
    print(f"fit on 2,000 columns: {wide:.1f} s, {wide / narrow:.1f} times 200 (target: at most 13)")


def main() -> None:
    warnings.simplefilter("ignore")
    for name in TARGET_TABLE, "hmeq":
        print_speed(name)
    print_width_scaling()


if __name__ == "__main__":
    main()
