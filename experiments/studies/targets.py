"""The objective of bins for continuous and multiclass targets, against optbinning's."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import binwright as bw
from binwright.benchmark.tasks import Row, Tasks
from experiments import peer
from experiments.studies.setting import Setting
from experiments.tables import Dataset

# The number that stands in for a continuous target in each table. Its terciles are the classes.
CONTINUOUS_TARGETS = {
    "ames": "Sale_Price",
    "german_credit": "amount",
    "hmeq": "LOAN",
    "heloc": "ExternalRiskEstimate",
    "taiwan_default": "LIMIT_BAL",
    "bank_marketing": "duration",
    "telco_churn": "MonthlyCharges",
    "give_me_some_credit": "age",
    "lending_club": "int_rate",
}
MAX_ROWS = 5_000
COLUMNS_PER_TABLE = 6


def tasks(setting: Setting) -> Tasks:
    return {table.name: partial(_run_table, table, setting) for table in setting.tables}


def compare_values(x: Any, y: Any, target_type: str, trend: str) -> tuple[float, float]:
    """Return the objective of binwright's bins and of optbinning's, both scored by binwright."""
    splits = peer.fit_nonbinary(x, y, target_type, None if trend == "none" else trend).splits
    fit = partial(bw.fit, x, y, target_type=target_type)
    return fit(min_share=0.05, trend=trend).value, fit(cuts=splits, closed="left").value


def generate_problems(frame: pd.DataFrame, target: str) -> Iterator[tuple[str, Any, Any, str, str]]:
    """Yield (column, x, y, target type, trend) for the numerical columns with the most values."""
    frame = frame.select_dtypes("number").dropna(subset=target)
    frame = frame.sample(min(len(frame), MAX_ROWS), random_state=0)
    y = frame.pop(target).to_numpy(np.float64)
    classes = np.quantile(y, [1 / 3, 2 / 3]).searchsorted(y)
    for name in frame.nunique().nlargest(COLUMNS_PER_TABLE).index:
        is_present = frame[name].notna().to_numpy()
        x = frame[name].to_numpy(np.float64)[is_present]
        direction = "ascending" if np.corrcoef(x, y[is_present])[0, 1] > 0 else "descending"
        for trend in direction, "peak", "none":
            yield name, x, y[is_present], "continuous", trend
        yield name, x, classes[is_present], "multiclass", "none"


def _run_table(table: Dataset, setting: Setting) -> Iterator[Row]:
    frame, target = table.X, CONTINUOUS_TARGETS.get(table.name)
    if table.name == "ames" and setting.data:  # `Dataset` has only the class of the price
        frame = pd.read_csv(setting.data / "ames.csv.gz")
    if target is None or target not in frame:
        target = frame.select_dtypes("number").nunique().idxmax()
    for name, x, y, target_type, trend in generate_problems(frame, target):
        value, peer_value = compare_values(x, y, target_type, trend)
        problem = {"table": table.name, "column": name, "target": target_type, "trend": trend}
        yield {**problem, "value": value, "peer_value": peer_value}
