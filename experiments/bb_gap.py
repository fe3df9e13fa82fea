"""How often `bb` closes its gap to 0.1% within 10 seconds, and what it gains over `dplc`."""

import time
import warnings

import pandas as pd

import binwright as bw
from binwright.formulations import BranchAndBound
from experiments import tables

TARGET_GAP, TIME_LIMIT = 0.001, 10.0


def measure_gaps(method: BranchAndBound, **options: object) -> pd.DataFrame:
    records = []
    for table in map(tables.load_dataset, tables.TARGETS):
        for name, x in table.X.select_dtypes("number").items():
            start = time.perf_counter()
            binning = bw.fit(x, table.y, method=method, **options)
            seconds = time.perf_counter() - start
            records.append(
                {
                    "column": f"{table.name}.{name}",
                    "values": x.nunique(),
                    "seconds": seconds,
                    "gap": binning.gap,
                    "status": binning.status,
                    "over_dplc": binning.iv / (bw.fit(x, table.y, **options).iv or 1)
                    - bool(binning.iv),
                }
            )
    return pd.DataFrame(records).astype({"gap": float})


def main() -> None:
    loans = bw.demo_loans(rows=2000)
    x = loans[loans.select_dtypes("number").nunique().idxmax()]
    bw.fit(x, loans["outcome"], event="Default", method="bb")  # compile the kernels
    results = measure_gaps(BranchAndBound(time_limit=TIME_LIMIT))
    is_within_target = (results["gap"] <= TARGET_GAP) & (results["seconds"] <= TIME_LIMIT)
    print(f"{len(results)} numerical columns, default options")
    print(
        f"within {TARGET_GAP:.1%} in {TIME_LIMIT:g} s: "
        f"{is_within_target.sum()} ({is_within_target.mean():.1%}, target 90%)"
    )
    print(f"proved optimal over all cuts: {(results['status'] == 'optimal').sum()}")
    print(
        f"seconds: median {results['seconds'].median():.3f}, maximum {results['seconds'].max():.2f}"
    )
    gains = results["over_dplc"]
    print(f"IV above dplc on {(gains > 1e-9).sum()} columns, by at most {gains.max():.2%}")
    print(results.nlargest(5, "seconds").to_string(index=False))


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=bw.BinwrightWarning):
        main()
