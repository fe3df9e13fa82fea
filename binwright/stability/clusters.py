"""Reduce the count table of a feature to its effective sample size under clustering."""

from dataclasses import replace

import numpy as np

from binwright.aggregation.evidence import ClusteredSum, assign_quantile_cells
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Ints
from binwright.stability.cells import CellTable
from binwright.stability.inputs import StabilityData


def adjust_for_clusters(
    data: StabilityData, name: str, table: CellTable
) -> tuple[CellTable, dict[str, CellTable]]:
    """Return the table for the whole sample, and the table for each period test, by test name.

    A period test treats a cluster's rows in different periods as independent. Their positive
    correlation only reduces the variance of a difference between periods.
    """
    if data.cluster_codes is None:
        return table, {}
    rows, ones = data.rows, np.ones(data.row_count)
    cells = assign_quantile_cells(data.read_feature(name))
    residuals_by_test = {"distribution": ones}
    if isinstance(rows, TargetData):
        cell_rates = np.bincount(cells, rows.is_event) / np.maximum(np.bincount(cells), 1)
        residuals_by_test["relationship"] = rows.is_event - cell_rates[cells]

    def compute_design_effects(codes: Ints) -> dict[str, float]:
        return {
            test: ClusteredSum(codes, residuals, ones, "sampling").compute_contrast_effect(cells)
            for test, residuals in residuals_by_test.items()
        }

    pooled_table = _divide_counts(table, max(compute_design_effects(data.cluster_codes).values()))
    if rows.period_codes is None:
        return pooled_table, {}
    pairs = data.cluster_codes * len(rows.periods) + rows.period_codes
    effects = compute_design_effects(np.unique(pairs, return_inverse=True)[1])
    return pooled_table, {test: _divide_counts(table, effect) for test, effect in effects.items()}


def _divide_counts(table: CellTable, design_effect: float) -> CellTable:
    """Divide the counts, rounding their cumulative sums. No segment or class becomes empty."""
    counts = table.segment_counts
    cumulative = np.rint(counts.cumsum(axis=1) / design_effect).astype(np.int64)
    divided = np.diff(cumulative, axis=1, prepend=0)
    for axis in 1, 2:
        slices = zip(np.moveaxis(counts, axis, 0), np.moveaxis(divided, axis, 0), strict=True)
        for original, reduced in slices:
            if original.any() and not reduced.any():
                reduced.flat[original.argmax()] = 1
    return replace(table, segment_counts=divided)
