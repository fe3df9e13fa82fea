"""`bw.JointScorecard` on large tables, against LightGBM, and the coverage of its intervals.

Run as `python -m experiments.bench_joint`. The study `cards` times it against EBM.
"""

import time
import tracemalloc
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

import binwright as bw
from experiments.boosted_models import make_lightgbm
from experiments.timing import SpeedComparison


def generate_table(row_count: int, column_count: int, seed: int = 0) -> tuple[pd.DataFrame, Any]:
    """Return correlated columns that all have a curved effect, and the true probabilities."""
    rng = np.random.default_rng(seed)
    shared, log_odds, columns = rng.normal(size=row_count), np.full(row_count, -2.0), {}
    for index in range(column_count):
        column = columns[f"x{index}"] = 0.5 * shared + rng.normal(size=row_count)
        log_odds += (-1) ** index * 2 * np.tanh(column + index % 3 - 1) / np.sqrt(column_count)
    return pd.DataFrame(columns), expit(log_odds)


def draw_labels(probabilities: Any, seed: int = 1) -> Any:
    return np.random.default_rng(seed).random(len(probabilities)) < probabilities


def measure_fit_seconds(model: Any, row_count: int, column_count: int) -> float:
    X, probabilities = generate_table(row_count, column_count)
    y, start = draw_labels(probabilities), time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start


def print_speed() -> None:
    card = bw.JointScorecard(n_jobs=1)
    measure_fit_seconds(card, 2_000, 5)  # loads the compiled kernels
    shapes = (100_000, 20), (100_000, 200), (100_000, 50), (1_000_000, 50)
    for shape in shapes:
        seconds = (measure_fit_seconds(model, *shape) for model in (card, make_lightgbm()))
        label = "fit, {:,} rows by {} columns".format(*shape)
        target = 1 if shape == shapes[-1] else None
        print(SpeedComparison(label, "LightGBM, 100 trees", *seconds, target), flush=True)
    X, probabilities = generate_table(*shapes[-1])
    y = draw_labels(probabilities)
    tracemalloc.start()
    card.fit(X, y)
    print(f"peak extra memory: {tracemalloc.get_traced_memory()[1] / X.size:.2f} bytes a cell")
    tracemalloc.stop()


def measure_coverage(row_count: int, seed_count: int = 10) -> float:
    """Return the share of intervals that hold the points that the same bins have on many rows."""
    population, probabilities = generate_table(300_000, 8, seed=100)
    population_y, hits = draw_labels(probabilities, seed=101), []
    for seed in range(seed_count):
        X, probabilities = generate_table(row_count, 8, seed)
        card = bw.JointScorecard().fit(X, draw_labels(probabilities, seed + 50))
        bins = card.binnings_
        truth = bw.JointScorecard(overrides=bins, keep=list(bins))
        truth.fit(population[list(bins)], population_y)
        for term, true_term in zip(card.card_.features, truth.card_.features, strict=True):
            counts = np.sum(term.binning.counts, axis=1)
            errors = np.subtract(term.points, true_term.points)
            errors -= np.average(errors, weights=counts)
            hits += (np.abs(errors) <= 1.96 * np.array(term.std_errors))[counts > 0].tolist()
    return float(np.mean(hits))


def main() -> None:
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        print_speed()
        for row_count in 1_000, 5_000, 25_000:
            print(
                f"coverage of 95% intervals, {row_count:,} rows: {measure_coverage(row_count):.1%}"
            )


if __name__ == "__main__":
    main()
