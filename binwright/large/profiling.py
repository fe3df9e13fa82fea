"""The first two passes: one over the target, weights and period, and one over every feature."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from binwright.base.arrays import Kind
from binwright.base.errors import BinwrightError, ColumnError
from binwright.core.totals import TargetModel
from binwright.inputs.text.dates import check_no_compact_dates
from binwright.large.distinct import DistinctAccumulator, DistinctValues, make_table_changed_error
from binwright.large.grids import compute_range_budget
from binwright.large.histogram import Histogram, HistogramAccumulator
from binwright.large.passes import Accumulator, LargeTable, Summaries, TablePass
from binwright.large.reader import ValueDecoder
from binwright.large.roles import ColumnRoles, TargetReader

# The ranges of a histogram hold unequal numbers of rows, so it gets more than an even grid.
_HISTOGRAM_BUDGET_FACTOR = 2


@dataclass(frozen=True)
class EncodedFeature:
    """A feature's distinct values; `decoded` has one element for each."""

    distinct: DistinctValues
    decoded: Any


@dataclass(frozen=True)
class TableProfile:
    target_reader: TargetReader
    totals: TargetModel
    features: dict[str, Histogram | EncodedFeature | ColumnError]


def profile_table(
    table: LargeTable, roles: ColumnRoles, kinds: Mapping[str, Kind | None], decoder: ValueDecoder
) -> TableProfile:
    """Count every feature. `kinds` maps each feature name to its declared kind, or None."""
    target_reader = _profile_roles(table, roles, decoder)
    max_ranges = _HISTOGRAM_BUDGET_FACTOR * compute_range_budget(len(target_reader.periods))
    factories: dict[str, Callable[[], Accumulator]] = {
        roles.target: target_reader.outcomes.make_totals_factory()
    }
    features: dict[str, Any] = dict.fromkeys(kinds)
    for name, kind in kinds.items():
        try:
            if decoder.is_numeric_column(name, table.get_column_type(name), kind):
                read_numbers = partial(decoder.decode_numbers, name)
                factories[name] = partial(
                    HistogramAccumulator, name, read_numbers, max_ranges, target_reader.sum_count
                )
            else:
                factories[name] = partial(DistinctAccumulator, name)
        except ColumnError as error:
            features[name] = error
    summaries = table.run_pass(TablePass("Counting", factories, roles.names, target_reader))
    totals = _build_totals(target_reader, summaries)
    for name in kinds.keys() & summaries.keys():
        features[name] = summary = summaries[name]
        try:
            if isinstance(summary, DistinctValues):
                distinct = summary.sort_values()
                decoded = decoder.decode_feature(distinct, table.get_column_type(name), kinds[name])
                features[name] = EncodedFeature(distinct, decoded)
            elif isinstance(summary, Histogram) and not summary.shift and kinds[name] is None:
                check_no_compact_dates(name, summary.ranges.low, decoder.remedies)
        except ColumnError as error:
            features[name] = error
    return TableProfile(target_reader, totals, features)


def _profile_roles(table: LargeTable, roles: ColumnRoles, decoder: ValueDecoder) -> TargetReader:
    for name in roles.names:
        decoder.is_numeric_column(name, table.get_column_type(name), "categorical")
    factories = roles.make_accumulator_factories(decoder)
    if not (summaries := table.run_pass(TablePass("Reading the target", factories, roles.names))):
        raise BinwrightError("the table has no rows")
    return TargetReader.from_summaries(roles, decoder, summaries)


def _build_totals(target_reader: TargetReader, summaries: Summaries) -> TargetModel:
    roles = target_reader.roles
    if not summaries:
        raise make_table_changed_error("the last pass read no rows")
    totals = target_reader.outcomes.build_totals(summaries[roles.target], roles.weight_kind)
    if roles.weights is None and totals.count != target_reader.row_count:
        raise make_table_changed_error(
            f"expected {target_reader.row_count:,} rows, got {totals.count:,.0f}"
        )
    return totals
