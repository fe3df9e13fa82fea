"""The effect of merging noisy levels on new rows, for continuous and multiclass targets.

Run `python -m experiments.noisy_levels`.
"""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import binwright as bw


def score_new_rows(x: Any, y: Any, target_type: Any, min_level_rows: Any) -> float:
    """Return the R² or the log-likelihood gain on the odd rows, of bins fitted to the even rows."""
    binner = bw.TargetBinner(target_type=target_type, min_level_rows=min_level_rows)
    predictions, actual = binner.fit({"x": x[::2]}, y[::2]).transform({"x": x[1::2]}), y[1::2]
    if target_type == "continuous":
        errors, null_errors = actual - predictions[:, 0], actual - y[::2].mean()
        return float(1 - errors @ errors / (null_errors @ null_errors))
    null_rates = np.bincount(y[::2]) / len(y[::2])
    rates = predictions[np.arange(len(actual)), actual].clip(1e-4)
    return float(np.log(rates / null_rates[actual]).mean())


def print_scores() -> None:
    records = []
    for level_count, deviation, seed in product((30, 200), (0, 0.1, 0.2, 0.5), range(4)):
        rng = np.random.default_rng(seed)
        codes = rng.integers(level_count, size=10_000)
        x, y = "L" + codes.astype(str), rng.normal(deviation * rng.normal(size=level_count)[codes])
        targets = {"continuous": y, "multiclass": np.searchsorted([-0.5, 0.5], y)}
        for (name, target), option in product(targets.items(), ("auto", 10)):
            score = score_new_rows(x, target, name, option)
            records.append((level_count, deviation, name, str(option), score))
    keys = ["levels", "deviation", "type", "min_level_rows"]
    frame = pd.DataFrame(records, columns=[*keys, "score"])
    print(frame.pivot_table("score", keys[:2], keys[2:]).round(4))


if __name__ == "__main__":
    print_scores()
