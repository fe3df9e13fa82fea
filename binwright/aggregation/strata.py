"""Count a column by stratum, using the period axis of `Counts`."""

from dataclasses import replace
from typing import Any

import numpy as np

from binwright.aggregation.column import AggregationOptions, count_column
from binwright.aggregation.row_data import RowData
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_equal_lengths
from binwright.core.bins import BinStatistics
from binwright.core.counts import Counts
from binwright.core.periods import MAX_PERIODS
from binwright.core.strata import Strata
from binwright.inputs.levels import get_level_sort_key, read_levels
from binwright.inputs.vectors import convert_to_vector


def count_column_by_stratum(
    name: str, x: Any, target: RowData[Any], options: AggregationOptions, strata: Any
) -> Counts[Any]:
    """Count `x` as `count_column` does, separately for each label in the column `strata`."""
    column = read_levels(convert_to_vector(strata, "strata"), "strata")
    check_equal_lengths({"the target": len(target), "`strata`": len(column)})
    row_counts = column.count_observed_levels()
    if missing_count := row_counts.get(None):
        raise BinwrightError(
            f"strata is missing in {missing_count} rows; give them a label, such as 'unknown'"
        )
    used_labels = (label for label in row_counts if label is not None)
    labels = tuple(sorted(used_labels, key=get_level_sort_key))
    if (pair_count := len(labels) * (len(target.periods) or 1)) > MAX_PERIODS:
        raise BinwrightError(
            f"{len(labels)} strata in {len(target.periods) or 1} periods are over the limit of "
            f"{MAX_PERIODS} combinations; merge some labels of `strata`"
        )
    codes = column.encode_rows(labels, np.int16)
    if target.period_codes is not None:
        codes += target.period_codes * len(labels)
    paired_target = replace(target, period_codes=codes, periods=tuple(range(pair_count)))
    counts = count_column(name, x, paired_target, options)
    weights = BinStatistics.from_table(counts.count_bins(np.empty(0)), counts.totals).count
    regular_weights = weights.reshape(-1, len(labels)).sum(axis=0)
    return replace(counts, strata=Strata(labels, target.periods, regular_weights))
