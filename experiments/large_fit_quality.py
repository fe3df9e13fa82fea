"""The IV of streamed fits relative to loaded ones: python -m experiments.large_fit_quality"""

import tempfile
import warnings
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import ndtr

import binwright as bw

SIGNALS = {"noise": 0, "weak": 0.02, "strong": 0.5}
DISTRIBUTIONS = {
    "normal": lambda z: z,
    "uniform": ndtr,
    "lognormal": lambda z: np.exp(8 + 1.5 * z),
    "offset": lambda z: 1e6 + z,
}
# The row count, the columns for each signal and distribution, and the options.
SETTINGS: list[tuple[int, int, dict[str, Any]]] = [
    (60_000, 3, {}),
    (300_000, 3, {}),
    (1_500_000, 1, {}),
    (300_000, 1, {"trend": "none"}),
    (300_000, 1, {"max_bins": 10, "min_share": 0.01, "max_pvalue": 0.05}),
]


def make_table(row_count: int, repeat_count: int) -> pa.Table:
    rng = np.random.default_rng(row_count)
    risk = rng.normal(size=row_count)
    columns = {"bad": rng.random(row_count) < 1 / (1 + np.exp(2 - risk))}
    for repeat, signal, distribution in product(range(repeat_count), SIGNALS, DISTRIBUTIONS):
        z = rng.normal(size=row_count) + SIGNALS[signal] * risk
        columns[f"{distribution} {signal} {repeat}"] = DISTRIBUTIONS[distribution](z)
    return pa.table(columns)


def measure_iv_shares(table: pa.Table, options: dict[str, Any]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as directory:
        pq.write_table(table, path := Path(directory, "table.parquet"), use_dictionary=False)
        streamed = bw.fit_large(path, "bad", **options).binnings_
    loaded = bw.WoEBinner(**options).fit(table.drop_columns("bad"), table["bad"]).binnings_
    return {name: streamed[name].iv / fit.iv if fit.iv else 1.0 for name, fit in loaded.items()}


def main() -> None:
    warnings.simplefilter("ignore")
    for row_count, repeat_count, options in SETTINGS:
        shares = measure_iv_shares(make_table(row_count, repeat_count), options)
        lowest_names = sorted(shares, key=shares.__getitem__)[:2]
        lowest = ", ".join(f"{shares[name]:.2%} ({name})" for name in lowest_names)
        print(f"{row_count:>9,} rows, {len(shares)} columns, {options}: lowest {lowest}")


if __name__ == "__main__":
    main()
