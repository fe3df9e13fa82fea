"""The error of a card's expected Gini, its false alerts, and the cost of the input check.

Run `python -m experiments.monitoring_accuracy`. Each real table is split at random, so the held-out
rows come from the training population and every alert or warning about them is false.
"""

import argparse
import time
import timeit
import warnings
from functools import partial

import numpy as np
import pandas as pd

import binwright as bw
from binwright.scoring.input_check import check_batch
from experiments import tables

MAX_TRAINING_ROWS = 5_000
MAX_HOLDOUT_ROWS = 20_000


def measure_split(dataset: tables.Dataset, seed: int, card_type: type) -> dict[str, float]:
    X, y = dataset.X, np.asarray(dataset.y)
    order = np.random.default_rng(seed).permutation(len(y))
    train, holdout = np.split(order, [min(len(y) // 2, MAX_TRAINING_ROWS)])
    holdout = holdout[:MAX_HOLDOUT_ROWS]
    with warnings.catch_warnings(action="ignore"):
        card = card_type().fit(X.iloc[train], y[train])
    with warnings.catch_warnings(action="always", record=True) as input_warnings:
        card.points(X.iloc[holdout])
    result = card.monitor(X.iloc[holdout], y[holdout], period=np.arange(len(holdout)) % 4)
    shuffled = card.monitor(X.iloc[holdout], np.roll(y[holdout], 1))
    return {
        "training_gini": card.metrics_["gini"],
        "expected_gini": card.card_.expected_gini,
        "holdout_gini": result.score["gini"][0],
        "false_alert": not result.alerts.empty,
        "false_warning": bool(input_warnings),
        "shuffle_alert": "gini" in set(shuffled.alerts["check"]),
    }


def measure_check_overhead(row_count: int) -> float:
    """Return the CPU time of the input check as a share of the time of `points`."""
    loans = bw.demo_loans(20_000).drop(columns="application_date")
    y = loans.pop("outcome") == "Default"
    with warnings.catch_warnings(action="ignore"):
        card = bw.Scorecard().fit(loans, y)
    batch = loans.sample(row_count, replace=True, random_state=0)
    check = partial(check_batch, card.binnings_, card.card_.assign_bins(batch)[0])
    check_time, total_time = (
        min(timeit.repeat(function, timer=time.process_time, number=3, repeat=3))
        for function in (check, partial(card.points, batch))
    )
    return check_time / total_time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--card", choices=["Scorecard", "JointScorecard"], default="Scorecard")
    arguments = parser.parse_args()
    rows = {
        name: pd.DataFrame(
            measure_split(dataset, seed, getattr(bw, arguments.card))
            for seed in range(arguments.splits)
        ).mean()
        for name in tables.TARGETS
        for dataset in [tables.load_dataset(name)]
    }
    frame = pd.DataFrame(rows).T
    frame.loc["mean"] = frame.mean()
    print(frame.round(3).to_string())
    for row_count in 1, 1_000_000:
        print(f"input check, {row_count:,} rows: {measure_check_overhead(row_count):.1%}")


if __name__ == "__main__":
    main()
