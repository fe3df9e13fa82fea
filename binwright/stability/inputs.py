"""Read the target and the periods of a table once, and count its features against them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from binwright.aggregation.column import count_column
from binwright.aggregation.evidence import read_clusters
from binwright.aggregation.row_data import RowData
from binwright.aggregation.target_data import TargetData
from binwright.aggregation.unlabelled_data import UnlabelledData
from binwright.base.arrays import Ints
from binwright.base.errors import BinwrightError, ColumnError
from binwright.base.validation import check_equal_lengths
from binwright.core.counts import Counts
from binwright.core.periods import CalendarUnit, calendar_labels, holds_dates
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.table import resolve_column_options
from binwright.inputs.alignment import check_row_order
from binwright.inputs.columns import Column, get_column_kind, infer_value_type
from binwright.inputs.frames import get_column, get_columns
from binwright.inputs.vectors import convert_to_vector

_MIN_LEVEL_SHARE = 0.01  # levels with a smaller share of the rows are pooled into one cell


@dataclass(frozen=True)
class StabilityData:
    """The columns of a table, with its parsed target and periods."""

    columns: dict[str, Any]
    rows: TargetData | UnlabelledData
    options: dict[str, ValidatedOptions]
    target: str | None
    period: str | None
    period_unit: CalendarUnit | None
    cluster: str | None
    cluster_codes: Ints | None

    @classmethod
    def from_table(
        cls,
        df: Any,
        target: Any,
        period: Any,
        special: Any,
        event: Any,
        unit: CalendarUnit | None,
        cluster: Any = None,
    ) -> Self:
        check_row_order(df=df)
        columns = get_columns(df)
        target, period, cluster = (
            None if name is None else str(name) for name in (target, period, cluster)
        )
        if target is not None and target == period:
            raise BinwrightError(
                f"target_col and period_col must be different columns, but both are {target!r}"
            )
        if cluster is not None and cluster in {target, period}:
            raise BinwrightError(
                f"cluster_col must differ from target_col and period_col, but is {cluster!r}"
            )
        if event is not None and target is None:
            raise BinwrightError(f"event={event!r} needs target_col; pass target_col or omit event")
        labels, unit = _read_period_labels(columns, period, unit)
        rows: TargetData | UnlabelledData
        if target is None:
            rows = _build_unlabelled_data(columns, labels)
        else:
            rows = TargetData.from_columns(get_column(columns, target), event, period=labels)
        if period is not None and len(rows.periods) < 2:
            hint = f" when grouped by {unit}; use a shorter period unit" if unit else ""
            raise BinwrightError(f"period {period!r} needs at least 2 periods, but has one{hint}")
        shared_options: dict[str, Any] = {"min_level_rows": math.ceil(_MIN_LEVEL_SHARE * len(rows))}
        if isinstance(special, Mapping):
            overrides = {name: {"special": values} for name, values in special.items()}
            options = resolve_column_options(columns, shared_options, overrides)
        else:
            options = resolve_column_options(columns, shared_options | {"special": special}, None)
        codes = None if cluster is None else read_clusters(get_column(columns, cluster))
        if codes is not None:
            check_equal_lengths({"the table": len(rows), "cluster_col": len(codes)})
        return cls(columns, rows, options, target, period, unit, cluster, codes)

    @property
    def row_count(self) -> int:
        return len(self.rows)

    @property
    def event_rate(self) -> float:
        return self.rows.totals.rate if isinstance(self.rows, TargetData) else math.nan

    def select_features(self, names: Any) -> list[str]:
        """Validate the feature `names`; for None, return the other numerical columns."""
        roles = {self.target: "target", self.period: "period", self.cluster: "cluster"}
        if names is None:
            selected_names = [
                name for name in self.columns if name not in roles and self._is_numerical(name)
            ]
        else:
            is_collection = isinstance(names, Iterable) and not isinstance(names, str)
            selected_names = list(dict.fromkeys(map(str, names if is_collection else [names])))
        for name in selected_names:
            get_column(self.columns, name)
            if name in roles:
                raise BinwrightError(
                    f"column {name!r} is the {roles[name]}, so it cannot be a feature"
                )
        if not selected_names:
            raise BinwrightError("no feature to test; list categorical features in feature_cols")
        return selected_names

    def read_feature(self, name: str) -> Column:
        return self.options[name].aggregation.read_column(self.columns[name], name)

    def count_feature(self, name: str) -> Counts[Any]:
        # The metrics of levels compare shares and event rates, which do not depend on an order.
        options = replace(self.options[name].aggregation, is_ordinal=False)
        rows: RowData[Any] = self.rows
        return count_column(name, self.columns[name], rows, options)

    def _is_numerical(self, name: str) -> bool:
        try:
            values = self.columns[name]
            has_numeric_type = infer_value_type(convert_to_vector(values, name)) == "numbers"
            return has_numeric_type or get_column_kind(self.read_feature(name)) == "numerical"
        except ColumnError:
            return False


def _read_period_labels(
    columns: dict[str, Any], name: str | None, unit: CalendarUnit | None
) -> tuple[Any, CalendarUnit | None]:
    if name is None:
        if unit is not None:
            raise BinwrightError(
                f"period_unit={unit!r} needs period_col; pass period_col or omit period_unit"
            )
        return None, None
    values = get_column(columns, name)
    if unit is None and not holds_dates(values, name):
        return values, None
    unit = unit or "year"
    return pd.Series(calendar_labels(values, unit), name=name), unit


def _build_unlabelled_data(columns: dict[str, Any], labels: Any) -> UnlabelledData:
    row_count = len(next(iter(columns.values()), ()) if labels is None else labels)
    if not row_count:
        raise BinwrightError("the table has no rows")
    return UnlabelledData.from_periods(row_count, labels)
