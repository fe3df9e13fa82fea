"""Speed against optbinning, for continuous and multiclass targets.

Run `python -m experiments.bench_targets`.
"""

from functools import partial
from typing import Any

import numpy as np

import binwright as bw
from experiments import peer
from experiments.timing import SpeedComparison, measure_seconds


def make_sample(row_count: int, target_type: str) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=row_count)
    y = 0.5 * x + rng.normal(size=row_count)
    return x, y if target_type == "continuous" else np.searchsorted([-0.5, 0.5], y)


def print_speed() -> None:
    for target_type in "continuous", "multiclass":
        for row_count in 1_000, 1_000_000:
            x, y = make_sample(row_count, target_type)
            seconds = measure_seconds(
                partial(bw.fit, x, y, target_type=target_type, min_share=0.05)
            )
            peer_seconds = measure_seconds(
                partial(peer.fit_nonbinary, x, y, target_type, "auto"), min_runs=2
            )
            label = f"{target_type}, {row_count:,} rows"
            print(SpeedComparison(label, "optbinning", seconds, peer_seconds, target=25))


if __name__ == "__main__":
    print_speed()
