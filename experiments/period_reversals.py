"""Do bins that hold in every past year also hold in the next?

Each column of `lending_club` is binned on the loans of 2008-2010, with and without yearly
periods. A pair of neighbouring bins is reversed if its event rates are in the opposite order on
the loans of 2011.
"""

import warnings

import numpy as np
import pandas as pd

import binwright as bw
from experiments import tables


def count_reversals(binning: bw.Binning, x: pd.Series, y: np.ndarray) -> int:
    bin_indices = binning.transform(x, "index")
    later = pd.Series(y).groupby(bin_indices).mean().reindex(range(binning.n_bins))
    earlier = binning.table["event_rate"][: binning.n_bins]
    return int((np.diff(earlier) * np.diff(later) < 0).sum())


def measure_reversals(
    loans: tables.Dataset, max_reversal_z: float | None, **options: object
) -> pd.DataFrame:
    year = loans.dates.dt.year.to_numpy()
    is_training, later = (year >= 2008) & (year <= 2010), year == 2011
    records = []
    for name, x in loans.X.drop(columns="earliest_cr_line").items():
        binning = bw.fit(
            x[is_training],
            loans.y[is_training],
            period=year[is_training],
            max_reversal_z=max_reversal_z,
            **options,
        )
        reversed_pairs = count_reversals(binning, x[later], loans.y[later])
        records.append((name, binning.n_bins - 1, reversed_pairs, binning.iv))
    return pd.DataFrame(records, columns=["column", "pairs", "reversed", "iv"]).set_index("column")


def main() -> None:
    loans = tables.load_dataset("lending_club")
    runs = {f"max_reversal_z={z}": measure_reversals(loans, z) for z in (None, 1, 0)}
    # Fewer bins alone also reverse less often, so they are the fair control.
    runs |= {
        f"no periods, max_bins={k}": measure_reversals(loans, None, max_bins=k) for k in (5, 4)
    }
    runs["no periods, max_pvalue=0.05"] = measure_reversals(loans, None, max_pvalue=0.05)
    runs["max_reversal_z=0, max_pvalue=0.05"] = measure_reversals(loans, 0, max_pvalue=0.05)
    totals = pd.DataFrame({name: run.sum() for name, run in runs.items()}).T
    totals["share_reversed"] = totals["reversed"] / totals["pairs"]
    totals["iv_kept"] = totals["iv"] / totals["iv"].iloc[0]
    print(f"{len(runs['max_reversal_z=0'])} columns")
    print(totals.round(4).to_string())
    unconstrained, constrained = totals.iloc[0], totals.loc["max_reversal_z=0"]
    remaining_share = constrained["reversed"] / unconstrained["reversed"]
    print(f"reversals left: {remaining_share:.0%} (target: at most 50%)")
    print(f"IV kept: {constrained['iv_kept']:.1%} (target: at least 85%)")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=bw.BinwrightWarning):
        main()
