"""How good the heuristics' bins are, on every column of the nine public tables.

Run as `python -m experiments.heuristic_quality`. It exits with 1 if a result breaks a limit
when recounted from the rows or exceeds a proved bound, or if two methods are the same.
"""

import sys
import warnings
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import pandas as pd

import binwright as bw
from binwright.core.counts import Counts
from binwright.fitting.evaluator import fit_counts
from binwright.fitting.validation import validate_options
from binwright.testing import find_violations
from experiments import tables
from experiments.bench_heuristics import list_heuristics

SETTINGS: dict[str, dict[str, Any]] = {
    "defaults": {},
    "monotone, 3 or 4 bins": {"trend": "monotone", "min_bins": 3, "max_bins": 4},
}
SEARCH_METHODS, SEEDS, CANDIDATE_COUNT = ("sab", "ga"), range(3), 32
MAX_MILP_LEVELS = 12


def fit_with_options(counts: Counts, **options: Any) -> bw.Binning:
    return fit_counts(counts, validate_options(options))


def compute_iv_share(binning: bw.Binning, best: bw.Binning) -> float:
    """Return `binning.iv / best.iv`, or NaN if `best` has no IV or only it was relaxed."""
    is_comparable = best.iv > 1e-9 and (best.status != "relaxed" or binning.status == "relaxed")
    return binning.iv / best.iv if is_comparable else float("nan")


def evaluate_heuristics(
    x: pd.Series, y: Any, counts: Counts, **options: Any
) -> Iterator[dict[str, Any]]:
    best, kinds = fit_with_options(counts, **options), list_heuristics()
    for method in kinds.index[kinds.str.contains(counts.kind)]:
        binning = fit_with_options(counts, method=method, **options)
        # Under "auto" the bound covers monotone bins only, unless the best ones turn.
        is_covered = best.trend in {"peak", "valley"} or binning.trend not in {"peak", "valley"}
        is_covered &= best.bound is not None and binning.status != "relaxed"
        yield {
            "method": method,
            "bins": (binning.cuts, binning.groups),
            "share": compute_iv_share(binning, best),
            "broken": bool(find_violations(binning, x, y, **options)),
            "above_bound": is_covered and binning.iv > (best.bound or 0) + 1e-9,
            "relaxed_needlessly": binning.status == "relaxed" != best.status,
        }


def evaluate_searches(counts: Counts, **options: Any) -> Iterator[dict[str, Any]]:
    optima = {"the same cuts": fit_with_options(counts, candidates=CANDIDATE_COUNT, **options)}
    if counts.kind == "categorical" and len(counts.levels) <= MAX_MILP_LEVELS:
        optima["any grouping"] = fit_with_options(counts, method="milp", **options)
    for method in SEARCH_METHODS:
        for seed in SEEDS:
            binning = fit_with_options(
                counts, method=method, candidates=CANDIDATE_COUNT, seed=seed, **options
            )
            for search_space, best in optima.items():
                yield {
                    "method": method,
                    "over": search_space,
                    "share": min(compute_iv_share(binning, best), 1.0),
                }


def main() -> int:
    results, search_results = [], []
    for table in map(tables.load_dataset, tables.TARGETS):
        for name, x in table.X.drop(columns="earliest_cr_line", errors="ignore").items():  # dates
            counts = bw.problem(x, table.y).counts
            for setting, options in SETTINGS.items():
                keys = {"setting": setting, "column": f"{table.name}.{name}"}
                results += [
                    keys | row for row in evaluate_heuristics(x, table.y, counts, **options)
                ]
                search_results += [keys | row for row in evaluate_searches(counts, **options)]
    frame = pd.DataFrame(results)
    print(f"Mean share of dplc's IV, over {frame['column'].nunique()} columns")
    print(frame.pivot_table("share", "method", "setting").round(3).to_string())
    violation_counts = frame[["broken", "above_bound", "relaxed_needlessly"]].sum()
    print(f"\nOf {len(frame)} results:\n{violation_counts.to_string()}")

    bins = frame[frame["setting"] == "defaults"].pivot(index="column", columns="method")["bins"]
    differing = pd.Series(
        {pair: (bins[list(pair)].dropna().apply(set, axis=1).map(len) > 1).sum()
         for pair in combinations(bins, 2) if len(bins[list(pair)].dropna())}
    )  # fmt: skip
    print(
        f"\nColumns on which the most similar methods differ\n{differing.nsmallest(3).to_string()}"
    )

    print(f"\nShare of the optimum's IV, {len(SEEDS)} seeds (targets: mean 0.99, minimum 0.9)")
    shares = pd.DataFrame(search_results).groupby(["over", "setting", "method"])["share"]
    print(shares.agg(["count", "mean", "min"]).round(4).to_string())
    return int(
        bool(violation_counts["broken"] or violation_counts["above_bound"] or not differing.all())
    )


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=bw.BinwrightWarning):
        sys.exit(main())
