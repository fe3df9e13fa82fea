"""Count rows in the bins of an existing `Layout`."""

from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np

from binwright.aggregation.column import AggregationOptions, count_column
from binwright.aggregation.target_reader import read_target
from binwright.base.arrays import Floats, Ints, Level
from binwright.base.errors import ColumnError, format_values
from binwright.core.bins import BinStatistics
from binwright.core.counts import Counts
from binwright.core.layout import UNSEEN, Layout, compute_thresholds
from binwright.core.totals import TargetModel
from binwright.inputs.alignment import check_row_order
from binwright.inputs.weights import WeightKind


class TargetOptions(TypedDict, total=False):
    """The arguments of `bw.fit` that describe the rows."""

    event: Any
    weights: Any
    weight_kind: WeightKind
    period: Any
    cluster: Any


def count_rows(
    name: str,
    layout: Layout,
    x: Any,
    y: Any,
    target_type: str = "binary",
    **options: Unpack[TargetOptions],
) -> Counts[Any]:
    """Aggregate `x` and `y` with the kind, special values and missing codes of `layout`."""
    check_row_order(x=x, y=y, **options)
    target = read_target(y, target_type, **options)
    return count_column(name, x, target, AggregationOptions.from_layout(layout))


def count_bins(layout: Layout, counts: Counts[Any]) -> Floats:
    """Return each bin's sums, of shape (bins, periods or 1, channels). No level may be unseen."""
    table = np.zeros((len(layout.bin_kinds), *counts.special_and_missing_counts.shape[1:]))
    if layout.kind == "numerical":
        upper_limits = compute_thresholds(layout.cuts, layout.closed, counts.single_precision)
        table[: layout.regular_bin_count] = counts.count_bins(upper_limits)
    elif counts.levels:
        bin_indices = _lookup_cells(layout, counts)
        bin_indices[bin_indices == UNSEEN] = layout.pool_index
        np.add.at(table, bin_indices, counts.get_cell_statistics())
    np.add.at(table, list(layout.reserved_bin_indices), counts.special_and_missing_counts)
    return table


def find_unnamed_levels(layout: Layout, counts: Counts[Any]) -> list[Level]:
    """Return the levels of `counts` that `layout` does not list: pooled or new ones."""
    unnamed_cells = np.flatnonzero(_lookup_cells(layout, counts) == UNSEEN)
    return [level for cell in unnamed_cells for level in counts.levels[cell]]


def find_unseen_levels(layout: Layout, counts: Counts[Any]) -> list[Level]:
    """Return the levels of `counts` that no bin of `layout` counts."""
    return [] if layout.pool else find_unnamed_levels(layout, counts)


def recount_pool(layout: Layout, counts: Counts[Any]) -> Layout:
    """Return `layout` with the shares that its pool has in `counts`."""
    if not (layout.pool and counts.levels):
        return layout
    cells = counts.get_cell_statistics()[_lookup_cells(layout, counts) == UNSEEN]
    shares = BinStatistics.from_table(cells.sum(axis=1), counts.totals).share
    pool = replace(
        layout.pool, share=float(shares.sum()), max_level_share=float(shares.max(initial=0))
    )
    return replace(layout, pool=pool)


def check_training_counts(
    layout: Layout, expected: Floats, totals: TargetModel, counts: Counts[Any]
) -> None:
    """Raise unless `counts` reproduce the `expected` sums of each bin under `totals`."""
    if unseen_levels := find_unseen_levels(layout, counts):
        difference = f"the levels {format_values(unseen_levels)} are new"
    elif (
        counts.totals.channel_definition != totals.channel_definition
        or len(counts.axis.channels) != expected.shape[1]
    ):
        difference = "the target has other values"
    else:
        actual = count_bins(layout, counts).sum(axis=1)
        is_equal = np.isclose(actual, expected, rtol=1e-9, atol=0).all(axis=1)
        if is_equal.all():
            return
        index = int(is_equal.argmin())
        difference = (
            f"bin {index}: expected {expected[index].tolist()}, got {actual[index].tolist()}"
        )
    raise ColumnError(
        counts.name,
        f"`x`, `y`, `event` and `weights` do not reproduce the fitted counts ({difference}); "
        "pass the training data, or call `refit(x, y)` first",
    )


def _lookup_cells(layout: Layout, counts: Counts[Any]) -> Ints:
    """Return the bin that names each cell of a categorical column, or `UNSEEN`."""
    if not counts.levels:
        return np.empty(0, np.intp)
    return layout.lookup_levels([level for (level,) in counts.levels], counts.name)
