"""The monitoring tables of one feature. `period` is an index into `MonitoringData.periods`."""

from typing import Any

import numpy as np

from binwright.base.arrays import Bools, Floats, Level
from binwright.inputs.columns import Column
from binwright.inputs.levels import LevelColumn
from binwright.reporting.monitoring_data import MonitoringData
from binwright.reporting.reversals import Reversal, find_reversals
from binwright.results.binning import Binning
from binwright.results.psi import PsiResult

type Records = list[dict[str, Any]]

# The columns, after `period` and `feature`, that each table has even if it is empty.
FEATURE_TABLE_COLUMNS = {
    "features": ("psi", "threshold", "shift", "missing", "unseen", "reversed", "significant"),
    "bins": ("bin", "count", "share", "fitted_share", "psi"),
    "unseen": ("value", "count"),
    "reversals": Reversal._fields,
}


def monitor_feature(data: MonitoringData, name: str, alpha: float) -> dict[str, Records]:
    """Return the rows of feature `name` for each table in `FEATURE_TABLE_COLUMNS`."""
    binning = data.card.binnings[name]
    counts = data.count_bins(binning, data.bin_indices[name])
    psi_results = data.compute_period_psi(binning, counts, data.bin_indices[name])
    is_empty = psi_results[0].fitted.counts[:-1] == 0
    empty_bin_counts = counts[:, :-1].sum(axis=2) * is_empty
    column, new_levels = data.columns[name], dict[Level, float]()
    unseen_counts = empty_bin_counts.sum(axis=1)
    if isinstance(column, LevelColumn):
        new_levels = binning.layout.count_new_levels(column, name, data.target.weights)
        is_new = np.array([level in new_levels for level in column.levels])
        unseen_counts += data.sum_by_period(is_new.take(column.codes))
    summary = {
        "period": range(len(psi_results)),
        **build_psi_columns(psi_results, alpha),
        "missing": data.sum_by_period(_is_missing(data.columns[name])),
        "unseen": unseen_counts,
    }
    reversals_by_period: list[list[Reversal]] = []
    if data.has_outcomes:
        totals = data.target.compute_feature_totals(data.bin_indices[name].astype(np.float64))
        results = [find_reversals(binning, table, totals, alpha) for table in counts]
        reversals_by_period = [reversals for reversals, _ in results]
        summary["reversal_p_value"] = [p_value for _, p_value in results]
        summary["reversed"] = list(map(len, reversals_by_period))
        summary["significant"] = [
            sum(reversal.significant for reversal in reversals) for reversals in reversals_by_period
        ]
    return {
        "features": _convert_to_records(summary),
        "bins": _list_bins(binning, psi_results, counts if data.has_outcomes else None),
        "unseen": _list_unseen_values(binning, new_levels, empty_bin_counts[0]),
        "reversals": [
            {"period": period_index, **reversal._asdict()}
            for period_index, reversals in enumerate(reversals_by_period)
            for reversal in reversals
        ],
    }


def build_psi_columns(psi_results: list[PsiResult], alpha: float) -> dict[str, Any]:
    return {
        "psi": [result.psi for result in psi_results],
        "threshold": [result.compute_threshold(alpha) for result in psi_results],
        "shift": [result.classify_shift(alpha) for result in psi_results],
        "psi_p_value": [result.compute_p_value() for result in psi_results],
    }


def _convert_to_records(columns: dict[str, Any]) -> Records:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _list_bins(
    binning: Binning, psi_results: list[PsiResult], class_counts: Floats | None
) -> Records:
    records = []
    for period_index, result in enumerate(psi_results):
        columns = result.build_columns(binning.layout.labels)
        if class_counts is not None:
            events, counts = class_counts[period_index, :, 1], columns["count"]
            columns |= {"events": events, "event_rate": events / np.where(counts, counts, np.nan)}
        records += [
            {"period": period_index, **record}
            for record in _convert_to_records(columns)
            if binning.kind != "numerical" or record["bin"] != "unseen"
        ]
    return records


def _list_unseen_values(
    binning: Binning, new_levels: dict[Level, float], empty_bin_counts: Floats
) -> Records:
    """List the count, over all periods, of each new level and each bin that was empty."""
    bin_counts = zip(binning.layout.labels, empty_bin_counts.tolist(), strict=True)
    rows = [*new_levels.items(), *((label, count) for label, count in bin_counts if count)]
    rows.sort(key=lambda row: (-row[1], str(row[0])))
    return [{"period": 0, "value": value, "count": count} for value, count in rows]


def _is_missing(column: Column) -> Bools:
    if isinstance(column, LevelColumn):
        return np.array([level is None for level in column.levels]).take(column.codes)
    return np.isnan(column)
