"""The association between a table's cells and the target: Spearman's rho, IV and monotonicity.

IV and monotonicity add 0.5 to each class count of a bin, which reduces the variance of small draws.
These smoothed values are only compared with each other; every reported WoE comes from `Totals.woe`.
"""

import math

import numpy as np

from binwright.base.arrays import Floats, compile_kernel


@compile_kernel
def compute_associations(tables: Floats, regular_count: int, bin_count: int) -> Floats:
    """Return rho, IV and monotonicity for each table of shape (cells, 2).

    Each table is grouped into its own `bin_count` quantile bins; 0 means one bin per cell.
    Class counts may be fitted values, but the two of a cell must add up to a whole number.
    """
    associations = np.zeros((len(tables), 3))
    bins = np.empty((tables.shape[1], 2))
    for index in range(len(tables)):
        table = tables[index]
        non_events = events = 0.0
        for cell in range(regular_count):
            non_events += table[cell, 0]
            events += table[cell, 1]
        class_totals = (
            non_events + table[regular_count:, 0].sum(),
            events + table[regular_count:, 1].sum(),
        )
        if min(class_totals) < 0.5:
            continue
        associations[index, 0] = _compute_spearman(table[:regular_count], non_events, events)
        regular_bin_count, filled_count = _fill_bins(
            table, regular_count, round(non_events + events), bin_count, bins
        )
        associations[index, 1], associations[index, 2] = _compute_iv_and_monotonicity(
            bins[:filled_count], regular_bin_count
        )
    return associations


@compile_kernel
def _compute_spearman(table: Floats, non_events: float, events: float) -> float:
    total = non_events + events
    start, rank_variance, covariance = -total / 2, 0.0, 0.0
    for cell in range(len(table)):
        row_count = table[cell, 0] + table[cell, 1]
        rank = start + row_count / 2
        rank_variance += row_count * rank * rank
        covariance += table[cell, 1] * rank
        start += row_count
    scale = rank_variance * non_events * events
    return (
        covariance * math.sqrt(total / scale)
        if scale > 1e-6 and min(non_events, events) >= 0.5
        else 0.0
    )


@compile_kernel
def _fill_bins(
    table: Floats, regular_count: int, total: int, bin_count: int, bins: Floats
) -> tuple[int, int]:
    """Write the non-empty bins to `bins`; return the regular and the total bin count."""
    filled_count = regular_bin_count = rows_below = next_boundary = 0
    for cell in range(len(table)):
        row_count = round(table[cell, 0] + table[cell, 1])
        if row_count == 0:
            continue
        # The bin index is scaled_rank // (2 * total).
        scaled_rank = bin_count * (2 * rows_below + row_count)
        if bin_count == 0 or cell >= regular_count or scaled_rank >= next_boundary:
            bins[filled_count, 0] = bins[filled_count, 1] = 0.5
            filled_count += 1
            if cell < regular_count:
                regular_bin_count = filled_count
                next_boundary = (scaled_rank // (2 * total) + 1) * 2 * total
        bins[filled_count - 1, 0] += table[cell, 0]
        bins[filled_count - 1, 1] += table[cell, 1]
        rows_below += row_count
    for index in range(filled_count):  # a linearized count can be slightly negative
        bins[index, 0], bins[index, 1] = max(bins[index, 0], 0.5), max(bins[index, 1], 0.5)
    return regular_bin_count, filled_count


@compile_kernel
def _compute_iv_and_monotonicity(bins: Floats, regular_count: int) -> tuple[float, float]:
    non_events, events = bins[:, 0].sum(), bins[:, 1].sum()
    iv = net_change = total_variation = previous_woe = 0.0
    for index in range(len(bins)):
        non_event_share, event_share = bins[index, 0] / non_events, bins[index, 1] / events
        woe = math.log(event_share / non_event_share)
        iv += (event_share - non_event_share) * woe
        if 0 < index < regular_count:
            net_change += woe - previous_woe
            total_variation += abs(woe - previous_woe)
        previous_woe = woe
    return iv, net_change / (total_variation + 1)
