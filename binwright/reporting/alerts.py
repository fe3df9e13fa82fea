"""The monitoring findings that are both significant and large enough to act on."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
from scipy.special import chdtrc, ndtr

from binwright.reporting.monitoring_data import MonitoringData
from binwright.scoring.input_check import compute_divergence

SCORE_LABEL = "(score)"  # the `feature` of an alert about the score
_MIN_PSI = 0.1
_MIN_GINI_DECREASE = 0.03
_MIN_RELATIVE_GINI_DECREASE = 0.1
_MIN_ODDS_RATIO = 1.2  # between the observed and the predicted event rate
_SCORE_CHECK_COUNT, _FEATURE_CHECK_COUNT = 3, 2

type CheckResult = tuple[str, float, str]  # the check, its p-value and the reason


def find_alerts(
    data: MonitoringData, score: pd.DataFrame, features: pd.DataFrame, alpha: float
) -> pd.DataFrame:
    """Return a row for each failed check. `period` is an index into `data.periods`.

    Half of `alpha` is divided among the checks of the score, and half among those of the features.
    """
    rows = []
    for row in score.to_dict("records"):
        results = [*_check_shift(row), *_check_gini(data, row), *_check_calibration(data, row)]
        limit = alpha / 2 / (_SCORE_CHECK_COUNT * len(score))
        rows += _build_rows(row | {"feature": SCORE_LABEL}, results, limit)
    for row in features.to_dict("records"):
        limit = alpha / 2 / (_FEATURE_CHECK_COUNT * len(features))
        rows += _build_rows(row, [*_check_shift(row), *_check_reversals(row)], limit)
    statistics = [name for name in features.columns[2:] if not name.endswith("p_value")]
    frame = pd.DataFrame(rows, columns=["period", "feature", "check", "reason", *statistics])
    return frame.sort_values("period", kind="stable", ignore_index=True)


def _build_rows(
    row: dict[Any, Any], results: list[CheckResult], limit: float
) -> list[dict[Any, Any]]:
    return [
        row | {"check": check, "reason": reason}
        for check, p_value, reason in results
        if p_value <= limit
    ]


def _check_shift(row: dict[Any, Any]) -> Iterator[CheckResult]:
    if row["shift"] != "none" and row["psi"] >= _MIN_PSI:
        yield "psi", row["psi_p_value"], f"PSI {row['psi']:.3f} is a {row['shift']} shift"


def _check_reversals(row: dict[Any, Any]) -> Iterator[CheckResult]:
    if row.get("significant"):
        yield "reversal", row["reversal_p_value"], "adjacent bins are reversed"


def _check_gini(data: MonitoringData, row: dict[Any, Any]) -> Iterator[CheckResult]:
    gini, expected = row.get("gini", math.nan), data.card.expected_gini
    if not expected - gini >= max(_MIN_GINI_DECREASE, _MIN_RELATIVE_GINI_DECREASE * expected):
        return
    non_event_unit, event_unit = data.period_targets[row["period"]].observation_weights
    training = data.card.score_bands.totals
    sample_sizes = (
        ((row["count"] - row["events"]) / non_event_unit, row["events"] / event_unit),
        (training.non_event_observations, training.event_observations),
    )
    variance = sum(_compute_gini_variance(expected, *sizes) for sizes in sample_sizes)
    p_value = float(ndtr((gini - expected) / math.sqrt(variance))) if variance else 0.0
    yield "gini", p_value, f"Gini {gini:.3f} is below the expected {expected:.3f}"


def _compute_gini_variance(gini: float, non_event_count: float, event_count: float) -> float:
    """Return Hanley and McNeil's variance, with its larger term for both classes."""
    auc = (1 + gini) / 2
    placement_variance = 2 * auc**2 / (1 + auc) - auc**2
    pair_count = non_event_count * event_count
    placement_count = max(non_event_count + event_count - 2, 0)
    return 4 * (auc * (1 - auc) + placement_count * placement_variance) / pair_count


def _check_calibration(data: MonitoringData, row: dict[Any, Any]) -> Iterator[CheckResult]:
    """Test the mean prediction by likelihood ratio, allowing for the error of the intercept."""
    if not data.has_outcomes:
        return
    rate, predicted = row["event_rate"], min(max(row["predicted_rate"], 1e-12), 1 - 1e-12)
    cross_products = rate * (1 - predicted), predicted * (1 - rate)
    if max(cross_products) < _MIN_ODDS_RATIO * min(cross_products):
        return
    training = data.card.score_bands.totals
    samples = (
        (row["count"], *data.period_targets[row["period"]].observation_weights),
        (training.count, training.non_event_unit, training.event_unit),
    )
    inverse_size = sum(
        (predicted * non_event_unit + (1 - predicted) * event_unit) / count
        for count, non_event_unit, event_unit in samples
    )
    p_value = float(chdtrc(1, 2 * compute_divergence(rate, predicted) / inverse_size))
    yield "calibration", p_value, f"event rate {rate:.2%} against {predicted:.2%} predicted"
