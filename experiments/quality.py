"""The default method against optbinning on the public tables: IV and proved gap."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import binwright as bw
from experiments import peer, tables

TRENDS = ("monotone", "ascending", "descending", "peak", "valley")


def compare_in_sample(table: tables.Dataset) -> Iterator[dict[str, Any]]:
    """Both libraries under equal constraints, scored by the same evaluator."""
    for name, x in table.X.items():
        for trend in TRENDS[:1] if peer.is_text(x) else TRENDS:
            options = peer.BINWRIGHT_OPTIONS | {"trend": trend, "min_level_rows": 1}
            binning = bw.fit(x, table.y, kind=peer.infer_kind(x), **options)
            peer_trend = {} if trend == "monotone" else {"monotonic_trend": trend}
            peer_binning = peer.fit_column(x, table.y, **(peer.OPTBINNING_OPTIONS | peer_trend))
            peer_iv = bw.fit(x, table.y, **peer.get_bin_options(peer_binning)).iv
            yield {
                "table": table.name,
                "feature": name,
                "kind": binning.kind,
                "trend": trend,
                "lead": binning.iv - peer_iv,
                "gap": binning.gap,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=tables.DATA_DIRECTORY)
    directory = parser.parse_args().data
    warnings.simplefilter("ignore")
    datasets = [tables.load_dataset(name, directory) for name in tables.TARGETS]

    fits = pd.DataFrame([row for table in datasets for row in compare_in_sample(table)])
    fits["below"], fits["above"] = fits["lead"] < -1e-9, fits["lead"] > 1e-9
    aggregations = {
        "columns": ("lead", "size"),
        "below": ("below", "sum"),
        "above": ("above", "sum"),
    }
    print("IV against optbinning", fits.groupby(["kind", "trend"]).agg(**aggregations), sep="\n")
    gaps = fits.query("kind == 'numerical' and trend == 'monotone'")["gap"].to_numpy(float)
    print(f"\nOf {len(gaps)} monotone numerical columns, the gap is 0 on {np.sum(gaps == 0)},")
    print(f"at most 1% on {np.sum(gaps <= 0.01)}, and {gaps.max():.1%} at worst.")


if __name__ == "__main__":
    main()
