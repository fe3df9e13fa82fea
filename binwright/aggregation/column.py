"""Aggregate one feature column into `Counts`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from binwright.aggregation.categorical import aggregate_levels, count_levels
from binwright.aggregation.numerical import count_numbers
from binwright.aggregation.ordinal import count_ordered_levels
from binwright.aggregation.row_data import RowData
from binwright.aggregation.sorted_data import SortedTargetData
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats, Ints, Kind, Level, make_read_only
from binwright.base.errors import emit_warning
from binwright.base.validation import check_equal_lengths
from binwright.core.counts import Counts
from binwright.core.layout import Layout
from binwright.core.pool import PooledLevels
from binwright.core.totals import TargetModel
from binwright.inputs.columns import Column, ParsedNumbers, read_column
from binwright.inputs.levels import LevelColumn
from binwright.inputs.precision import round_to_precision
from binwright.inputs.text.conventions import TextFormat
from binwright.inputs.text.matching import unify_spellings


@dataclass(frozen=True, kw_only=True)
class AggregationOptions:
    """The options of a fit that determine its `Counts`."""

    kind: Kind | None = None
    special: tuple[Level, ...] = ()
    missing_codes: tuple[Level, ...] = ()
    text_format: TextFormat = field(default_factory=TextFormat)
    declared_levels: tuple[Level, ...] = ()  # equivalent texts take these spellings
    min_level_rows: int = 1  # smaller levels are pooled into one cell
    min_reliability: float = 0.0  # other levels of lower reliability are merged into another cell
    tests_each_period: bool = False  # a level that is reliable in one period is not merged
    descending: bool = False  # the order of levels by target mean
    is_ordinal: bool | None = False  # None: only if the column is an ordered category
    order: tuple[Level, ...] | None = None  # of an ordinal column; None sorts its levels

    @classmethod
    def from_layout(cls, layout: Layout) -> Self:
        """Return the options that count a column for the existing bins of `layout`."""
        return cls(
            kind=layout.kind,
            special=layout.special,
            missing_codes=layout.typed_missing_codes,
            text_format=layout.text_format,
            declared_levels=tuple(chain(*layout.groups)),
        )

    def adopt_order(self, declared_order: tuple[Level, ...] | None) -> Self:
        """Return the options for a column whose data type declares this order, if it has one."""
        if declared_order is None or self.order is not None or self.is_ordinal is False:
            return self
        return replace(self, is_ordinal=True, order=declared_order)

    def read_column(self, x: Any, name: str, row_counts: Ints | None = None) -> Column:
        """Read a training column. `row_counts` is given if `x` holds distinct values."""
        codes = (*self.special, *self.missing_codes)
        column = read_column(x, name, self.kind, codes, self.text_format.decimal)
        if not isinstance(column, LevelColumn) or self.text_format.exact_levels:
            return column
        if row_counts is not None:
            row_counts = np.bincount(column.codes, row_counts, len(column.levels)).astype(np.intp)
        return unify_spellings(column, (*codes, *self.declared_levels), row_counts)


def count_column[T: TargetModel](
    name: str, x: Any, target: RowData[T], options: AggregationOptions
) -> Counts[T]:
    """Read the column `x` and count it against `target`, in one pass over the rows."""
    column = options.read_column(x, name)
    decimal = column.decimal if isinstance(column, ParsedNumbers) else None
    check_equal_lengths({f"column {name!r}": len(column), "the target": len(target)})
    if options.missing_codes:
        column = _mask_missing_codes(column, options.missing_codes)
    if not isinstance(column, LevelColumn):
        counts = _count_numbers(name, np.asarray(column), target, options.special)
        totals = target.compute_feature_totals(column)
        is_complete = decimal is None and totals is counts.totals
        return counts if is_complete else replace(counts, decimal=decimal, totals=totals)
    table, row_counts = aggregate_levels(column, target)
    totals = target.compute_feature_totals(column)
    if options.min_reliability and target.design_effect > 1:
        # The automatic minimum counts independent rows, by the design effect of this feature.
        effect = target.design_effect * target.totals.effective_size / totals.effective_size
        options = replace(options, min_level_rows=round(options.min_level_rows * effect))
    counts = count_level_table(
        name,
        column.levels,
        table,
        row_counts,
        totals,
        target.periods,
        options.adopt_order(column.order),
    )
    _warn_pooled_aggregates(counts, target)
    return counts


def _warn_pooled_aggregates(counts: Counts[Any], target: RowData[Any]) -> None:
    """Warn if all levels were pooled and the weights might be the counts of an aggregated table."""
    match counts.levels:
        case [PooledLevels() as pool] if len(pool) > 1 and not counts.is_identifier:
            if hint := target.frequency_hint:
                message = f"column {counts.name!r}: all levels have few rows and were pooled{hint}"
                emit_warning(message)


def _count_numbers(
    name: str, x: Floats, target: RowData[Any], special: tuple[Level, ...]
) -> Counts[Any]:
    if isinstance(target, SortedTargetData):
        return target.count_numbers(name, x, special)
    assert isinstance(target, TargetData)
    return count_numbers(name, x, target, special)


def count_level_table[T: TargetModel](
    name: str,
    levels: Sequence[Level | None],
    table: Floats,
    row_counts: Ints,
    totals: T,
    periods: tuple[Level, ...],
    options: AggregationOptions,
) -> Counts[T]:
    """Build ordinal or categorical `Counts` from the output of `aggregate_levels`."""
    arguments = name, levels, table, row_counts, totals
    if options.is_ordinal:
        return count_ordered_levels(
            *arguments, periods=periods, special=options.special, order=options.order
        )
    return count_levels(
        *arguments,
        periods=periods,
        special=options.special,
        min_level_rows=options.min_level_rows,
        min_reliability=options.min_reliability,
        tests_each_period=options.tests_each_period,
        descending=options.descending,
    )


def _mask_missing_codes(column: Column, codes: tuple[Level, ...]) -> Column:
    if isinstance(column, LevelColumn):
        levels = [None if level in codes else level for level in column.levels]
        return replace(column, levels=levels)
    is_code = np.isin(column, round_to_precision(codes, column.dtype == np.float32))
    return make_read_only(np.where(is_code, np.nan, column))
