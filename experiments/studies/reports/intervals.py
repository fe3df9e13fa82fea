"""Estimates with 95% intervals, and how they are printed."""

from dataclasses import dataclass
from math import isnan, nan

import numpy as np
import pandas as pd
from scipy import stats


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float = nan
    high: float = nan

    def __format__(self, spec: str) -> str:
        value, low, high = (
            format_number(estimate, spec) for estimate in (self.value, self.low, self.high)
        )
        return value if isnan(self.low) or low == high else f"{value} ({low} to {high})"

    def clip_interval(self, minimum: float, maximum: float) -> Estimate:
        """Return the estimate with its interval clipped to [`minimum`, `maximum`]."""
        return Estimate(self.value, *np.clip([self.low, self.high], minimum, maximum))


def format_number(value: float, spec: str) -> str:
    """As `format`, and the spec "r" gives two significant digits with no exponent."""
    if isnan(value):
        return "-"
    if spec == "r":
        return f"{float(f'{value:.2g}'):,f}".rstrip("0").rstrip(".")
    text = format(value, spec)
    return text if text.strip("+-0.%") else text.lstrip("+-")


def estimate_mean(values: pd.Series) -> Estimate:
    """Student's interval; the values must be independent of each other."""
    values = values.dropna()
    half_width = stats.t.ppf(0.975, len(values) - 1) * values.sem() if len(values) > 1 else nan
    return Estimate(values.mean(), values.mean() - half_width, values.mean() + half_width)


def estimate_mean_over_tables(frame: pd.DataFrame, measure: str) -> Estimate:
    """Columns and folds of one table are not independent, so each table counts once."""
    return estimate_mean(frame.groupby("table")[measure].mean())


def exponentiate(logs: Estimate) -> Estimate:
    return Estimate(*np.exp([logs.value, logs.low, logs.high]))


def estimate_proportion(success_count: int, trial_count: int) -> Estimate:
    """Wilson's interval."""
    if not trial_count:
        return Estimate(nan)
    interval = stats.binomtest(int(success_count), int(trial_count)).proportion_ci(method="wilson")
    return Estimate(success_count / trial_count, interval.low, interval.high)


def get_baseline_values(
    frame: pd.DataFrame, measure: str, keys: list[str], column: str, baseline: str
) -> pd.Series:
    """For each row, return `measure` of the row with equal `keys` and `column == baseline`."""
    baseline_values = frame[measure].where(frame[column] == baseline)
    return baseline_values.groupby([frame[key] for key in keys]).transform("max")
