"""Outlier clipping, column statistics and fill values for missing data."""

from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats
from binwright.base.errors import emit_warning
from binwright.inputs.columns import Column, get_column_kind
from binwright.inputs.levels import LevelColumn
from binwright.r_style.control import Control
from binwright.r_style.outliers import OUTLIER_METHODS

_STATISTICS = ("min", "q1", "median", "mean", "q3", "max")
REPORT_COLUMNS = (
    "feature",
    "variable_type",
    "missing_count",
    "outlier_count",
    *(f"{statistic}_{stage}" for stage in ("before", "after") for statistic in _STATISTICS),
)


def clip_outliers(name: str, column: Column, control: Control) -> Column:
    """Clip a numerical column. Cuts then lie within the limits, so raw values bin identically."""
    if isinstance(column, LevelColumn) or not control.outlier_process:
        return column
    values = np.sort(column[np.isfinite(column)]).astype(np.float64, copy=False)
    if len(values) < 3 or values[0] == values[-1]:
        return column
    with np.errstate(over="ignore", invalid="ignore"):
        limits = OUTLIER_METHODS[control.outlier_method](values, control.outlier_parameter)
        low, high = np.array(limits, column.dtype)
    if low < high:
        return column.clip(low, high)
    emit_warning(
        f"column {name!r} is not clipped: the {control.outlier_method!r} limits are "
        f"{low:g} and {high:g}, which would make the column constant"
    )
    return column


def warn_fill_value_collision(name: str, column: Column, control: Control) -> None:
    """Warn if `column` contains `num_miss_value`, which files often use as a missing-value code."""
    if not isinstance(column, LevelColumn) and (column == control.num_miss_value).any():
        emit_warning(
            f"column {name!r} holds {control.num_miss_value:g}, which is binned as a number but "
            "reads as missing in the results; if it means missing, replace it by NaN first, and "
            "otherwise choose another num_miss_value"
        )


def build_report_row(name: str, before: Column, after: Column) -> tuple[Any, ...]:
    """Return the values of `REPORT_COLUMNS`. The statistics exclude missing values."""
    if isinstance(before, LevelColumn) or isinstance(after, LevelColumn):
        return (
            name,
            get_column_kind(before),
            _count_missing(before),
            0,
            *[np.nan] * 2 * len(_STATISTICS),
        )
    missing_count, statistics_before = _count_missing(before), _compute_statistics(before)
    outlier_count = 0 if after is before else np.count_nonzero(before != after) - missing_count
    statistics_after = _compute_statistics(after) if outlier_count else statistics_before
    return (
        name,
        get_column_kind(before),
        missing_count,
        outlier_count,
        *statistics_before,
        *statistics_after,
    )


def fill_missing_values(column: Column, fill_value: float | str | None) -> Any:
    """Return a copy of `column` with missing values replaced by `fill_value`, unless it is None."""
    if not isinstance(column, LevelColumn):
        return (
            column.copy() if fill_value is None else np.where(np.isnan(column), fill_value, column)
        )
    # Keep only the levels that occur, so that an unused missing level does not change the dtype.
    is_present = column.count_rows_by_level() > 0
    levels = (level for level, is_used in zip(column.levels, is_present, strict=True) if is_used)
    values = pd.Series([fill_value if level is None else level for level in levels])
    return values.array.take((is_present.cumsum() - 1)[column.codes])


def _count_missing(column: Column) -> int:
    if isinstance(column, LevelColumn):
        return int(column.count_rows_by_level()[[level is None for level in column.levels]].sum())
    return int(np.count_nonzero(np.isnan(column)))


def _compute_statistics(column: Floats) -> list[float]:
    values = np.sort(column[~np.isnan(column)]).astype(np.float64, copy=False)
    if not len(values):
        return [np.nan] * len(_STATISTICS)
    with np.errstate(over="ignore", invalid="ignore"):
        lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
        return [values[0], lower, median, values.mean(), upper, values[-1]]
