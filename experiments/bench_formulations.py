"""The whole call of each exact formulation against optbinning's MIP, on the same work.

Both get 20,000 rows, the same 100 candidate cuts, an ascending trend, at most 6 bins of at
least 5%, and maximise IV. The peer runs once with each of its two MIP solvers, and the faster
one counts. A peer that stops at its time limit makes the ratio a lower bound.
"""

import time
import warnings
from functools import partial

import numpy as np
from optbinning import OptimalBinning

import binwright as bw
from experiments import tables
from experiments.timing import SpeedComparison, measure_seconds

ROW_COUNT, CANDIDATE_COUNT, PEER_TIME_LIMIT = 20_000, 100, 20
TARGET_SPEEDUPS = {"dplc": 1000, "mblp": 20, "milp": 5}


def generate_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROW_COUNT)
    yield "logistic", x, (rng.random(ROW_COUNT) < 1 / (1 + np.exp(1.5 - 0.8 * x))).astype(int)
    if tables.DATA_DIRECTORY.is_dir():
        loans = tables.load_dataset("lending_club")
        row_indices = rng.choice(
            np.flatnonzero(loans.X["revol_util"].notna()), ROW_COUNT, replace=False
        )
        yield (
            "lending_club.revol_util",
            loans.X["revol_util"].to_numpy()[row_indices],
            loans.y[row_indices],
        )


def make_candidate_cuts(x):
    """Midpoints between values, so that it does not matter which side of a bin is closed."""
    values = np.unique(x)
    indices = values.searchsorted(
        np.quantile(x, np.arange(1, CANDIDATE_COUNT + 1) / (CANDIDATE_COUNT + 1))
    )
    indices = np.unique(np.maximum(indices, 1))
    return (values[indices - 1] + values[indices]) / 2


def run_peer(x, y, cuts, solver):
    peer_model = OptimalBinning(
        solver="mip",
        mip_solver=solver,
        user_splits=cuts,
        monotonic_trend="ascending",
        max_n_bins=6,
        min_bin_size=0.05,
        time_limit=PEER_TIME_LIMIT,
    )
    start = time.perf_counter()
    peer_model.fit(x, y)
    elapsed = time.perf_counter() - start
    return elapsed, solver, peer_model.status, bw.fit(x, y, cuts=peer_model.splits).iv


def main():
    for name, x, y in generate_columns():
        cuts = make_candidate_cuts(x)
        print(f"{name}: {len(x):,} rows, {len(cuts)} candidates")
        runs = [run_peer(x, y, cuts, solver) for solver in ("bop", "cbc")]
        for elapsed, solver, status, iv in runs:
            print(f"  optbinning {solver}: {elapsed:.2f} s, {status}, IV {iv:.6f}")
        elapsed, solver, *_ = min(runs)
        for method, target in TARGET_SPEEDUPS.items():
            fit = partial(bw.fit, x, y, method=method, candidates=cuts, trend="ascending")
            result = fit()
            label = f"  {method}: {result.status}, IV {result.iv:.6f}"
            print(
                SpeedComparison(
                    label, f"optbinning {solver}", measure_seconds(fit), elapsed, target
                )
            )


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
