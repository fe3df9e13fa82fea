"""Compare new rows with the training rows of a scorecard, overall and by period."""

from dataclasses import dataclass
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.errors import BinwrightError
from binwright.inputs.weights import WeightKind
from binwright.reporting.alerts import find_alerts
from binwright.reporting.feature_monitoring import (
    FEATURE_TABLE_COLUMNS,
    build_psi_columns,
    monitor_feature,
)
from binwright.reporting.monitoring_data import MonitoringData
from binwright.results.frame_text import format_frame
from binwright.scoring.card import Card
from binwright.scoring.metrics import compute_performance

_COUNT_COLUMNS = ("count", "events", "missing", "unseen")


@dataclass(frozen=True, repr=False)
class MonitoringResult:
    """The result of `Scorecard.monitor`.

    The first column of each frame is `period`, which is "all" for the totals over all periods.

    Attributes
    ----------
    score : DataFrame
        For each period, the PSI and mean of the score and, with outcomes, AUC, Gini and KS.
    features : DataFrame
        For each period and feature, the PSI and the counts of missing and unseen values.
    bins : DataFrame
        For each period, feature and bin, the count, the share and the PSI term.
    unseen : DataFrame
        The count of each level or bin that had no training rows.
    reversals : DataFrame
        The pairs of adjacent bins whose event rates are in the opposite order to training.
    alerts : DataFrame
        The `check` and the `reason` of each significant and material finding. For the checks of
        the score, `feature` is "(score)".
    alpha : float
        The significance level of each PSI threshold and reversal test, and of all alerts together.

    Examples
    --------
    >>> import binwright as bw
    >>> X = {"grade": ["a"] * 100 + ["b"] * 100}
    >>> y = [0] * 75 + [1] * 25 + [0] * 55 + [1] * 45
    >>> result = bw.Scorecard().fit(X, y).monitor({"grade": ["a"] * 10 + ["b"] * 90})
    >>> result.alerts[["period", "feature", "check", "shift"]]
      period  feature check  shift
    0    all  (score)   psi  major
    1    all    grade   psi  major
    """

    score: pd.DataFrame
    features: pd.DataFrame
    bins: pd.DataFrame
    unseen: pd.DataFrame
    reversals: pd.DataFrame
    alerts: pd.DataFrame
    alpha: float

    @property
    def has_outcomes(self) -> bool:
        return "auc" in self.score

    @property
    def overall(self) -> pd.DataFrame:
        """The rows of `features` with the totals over all periods."""
        return self.features.head(len(self.features) // len(self.score))

    def __repr__(self) -> str:
        frames = [
            frame for frame in (self.score, self.overall, self.alerts.iloc[:, :4]) if len(frame)
        ]
        return "\n\n".join(map(format_frame, frames))


def monitor_card(
    card: Card,
    X: Any,
    y: Any = None,
    *,
    period: Any = None,
    weights: Any = None,
    weight_kind: WeightKind = "sampling",
    cluster: Any = None,
    event: Any = None,
    alpha: float = 0.05,
) -> MonitoringResult:
    """Score and monitor the rows of `X`; see `Scorecard.monitor` for the parameters."""
    data = MonitoringData.from_columns(card, X, y, period, weights, event, weight_kind, cluster)
    return compute_monitoring(data, alpha)


def compute_monitoring(data: MonitoringData, alpha: float) -> MonitoringResult:
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise BinwrightError(f"alpha must be between 0 and 1, not {alpha!r}")
    tables_by_feature = {name: monitor_feature(data, name, alpha) for name in data.card.binnings}
    period_labels = np.array(data.periods, dtype=object)
    frames = {"score": _build_score_table(data, alpha)}
    for table_name, column_names in FEATURE_TABLE_COLUMNS.items():
        records = [
            {"period": record["period"], "feature": name} | record
            for name, tables in tables_by_feature.items()
            for record in tables[table_name]
        ]
        records.sort(key=itemgetter("period"))
        frames[table_name] = pd.DataFrame(
            records, columns=None if records else ["period", "feature", *column_names]
        )
        if table_name == "unseen":  # levels keep their types, which pandas would unify
            frames[table_name]["value"] = pd.Series(map(itemgetter("value"), records), dtype=object)
    frames["alerts"] = find_alerts(data, frames["score"], frames["features"], alpha)
    for name in "score", "features":
        frames[name] = frames[name].drop(
            columns=["psi_p_value", "reversal_p_value"], errors="ignore"
        )
    for frame in frames.values():
        frame["period"] = period_labels.take(frame["period"].to_numpy(int))
    return MonitoringResult(
        **{name: _cast_counts_to_integers(frame) for name, frame in frames.items()}, alpha=alpha
    )


def _build_score_table(data: MonitoringData, alpha: float) -> pd.DataFrame:
    counts, card = data.period_counts, data.card
    table: dict[str, Any] = {
        "period": range(len(counts)),
        "count": counts,
        "mean_score": data.sum_by_period(data.scores) / counts,
        **build_psi_columns(
            data.compute_period_psi(card.score_bands, data.band_counts, data.band_indices), alpha
        ),
        "predicted_rate": data.sum_by_period(card.scaling.compute_probability(data.scores))
        / counts,
    }
    if data.has_outcomes:
        class_counts = data.band_counts.sum(axis=1)
        auc, ks = np.full((2, len(class_counts)), np.nan)
        for period_index, row_indices in enumerate(data.period_rows):
            if class_counts[period_index].all():
                performance = compute_performance(
                    data.scores[row_indices], data.period_targets[period_index]
                )
                auc[period_index], ks[period_index] = performance.auc, performance.ks
        table |= {"event_rate": class_counts[:, 1] / counts, "events": class_counts[:, 1]}
        table |= {"auc": auc, "gini": 2 * auc - 1, "ks": ks}
        table["expected_gini"] = card.expected_gini
    return pd.DataFrame(table)


def _cast_counts_to_integers(frame: pd.DataFrame) -> pd.DataFrame:
    """Cast the count columns to int64, unless a count is fractional, too large or absent."""
    counts = {name: frame[name].to_numpy(float) for name in _COUNT_COLUMNS if name in frame}
    if all(((values % 1 == 0) & (values < 2**53)).all() for values in counts.values()):
        return frame.assign(**{name: values.astype(np.int64) for name, values in counts.items()})
    return frame
