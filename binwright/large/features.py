"""Per-feature counting state: completes the profile's counts and builds the resulting `Counts`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from binwright.aggregation.column import AggregationOptions, count_level_table
from binwright.base.arrays import Bools, Floats, Ints, Level
from binwright.core.counts import Counts
from binwright.core.layout import Layout, compute_thresholds
from binwright.core.totals import TargetModel
from binwright.fitting.cut_step import CutStep
from binwright.fitting.options import ValidatedOptions
from binwright.inputs.columns import ParsedNumbers
from binwright.inputs.levels import LevelColumn
from binwright.inputs.precision import parse_special_codes, round_to_precision
from binwright.inputs.text.conventions import DecimalMark
from binwright.large.distinct import DistinctValues, make_table_changed_error, sum_by_code
from binwright.large.grids import GridAccumulator, compute_range_budget
from binwright.large.histogram import Histogram
from binwright.large.passes import Accumulator
from binwright.large.profiling import EncodedFeature, TableProfile
from binwright.large.ranges import NumberReader, ValueRanges

_SIGN_AND_INFINITY_CUTS = [-np.inf, np.nextafter(0, -1), 0, np.finfo(float).max]


@dataclass
class CategoricalCounter:
    name: str
    options: ValidatedOptions
    periods: tuple[Level, ...]
    totals: TargetModel
    distinct: DistinctValues
    decoded: LevelColumn

    def build_counts(self, options: AggregationOptions) -> Counts[Any]:
        levels = [
            None if level in options.missing_codes else level for level in self.decoded.levels
        ]
        grouping = self.decoded.codes, len(levels)
        table = sum_by_code(self.distinct.table, *grouping)
        level_counts = levels, table, sum_by_code(self.distinct.sizes, *grouping)
        options = options.adopt_order(self.distinct.order)
        return count_level_table(self.name, *level_counts, self.totals, self.periods, options)

    def make_bin_assigner(self, layout: Layout) -> Callable[[pa.Array], Ints]:
        return partial(self.distinct.map_values, layout.assign_bins(self.decoded, self.name))


@dataclass
class NumericalCounter:
    name: str
    options: ValidatedOptions
    periods: tuple[Level, ...]
    totals: TargetModel
    read_numbers: NumberReader
    ranges: ValueRanges  # non-empty; `separate_special_values` leaves only the regular values
    single_precision: bool
    decimal: DecimalMark | None = None
    special_and_missing_counts: Floats = field(init=False)

    @property
    def user_cuts(self) -> tuple[float, ...] | None:
        """The explicit `cuts` or `candidates`, if any; only these can be chosen."""
        cuts = self.options.candidates if self.options.cuts is None else self.options.cuts
        return cuts if isinstance(cuts, tuple) else None

    @property
    def cut_step(self) -> CutStep | None:
        step = self.options.cut_step
        return None if step is None else CutStep(step, self.options.closed, self.single_precision)

    @property
    def is_divisible(self) -> Bools:
        """Whether each range contains a possible cut."""
        if self.cut_step is None:
            return self.ranges.is_wide
        return self.cut_step.find_next_thresholds(self.ranges.low) < self.ranges.high

    def make_accumulator_factory(self, cuts: Floats) -> Callable[[], Accumulator]:
        """Return a factory of accumulators over `cuts`, and the next multiples of `cut_step`."""
        if self.cut_step is not None:
            cuts = np.union1d(cuts, self.cut_step.find_next_thresholds(cuts))
        sum_count = len(self.ranges.missing)
        return partial(GridAccumulator, self.name, self.read_numbers, cuts, sum_count)

    def merge_light_ranges(self) -> None:
        """Merge adjacent ranges up to the weight of a range on an even grid.

        A histogram has most of its ranges near zero and in the tails, where they hold few rows.
        """
        ranges, weights = self.ranges, self.compute_range_weights()
        if not ranges.is_wide.any():
            return
        even_weight = weights[ranges.is_wide].sum() / compute_range_budget(len(self.periods))
        is_boundary = (np.diff((weights.cumsum() - weights) // even_weight) > 0) | (
            weights[1:] >= even_weight
        )
        # `subdivide_ranges` expects ranges of one sign.
        cuts = np.union1d(self._list_required_cuts(), _SIGN_AND_INFINITY_CUTS)
        is_boundary |= cuts.searchsorted(ranges.low[:-1]) < cuts.searchsorted(ranges.high[1:])
        self.ranges = ranges.merge_runs(is_boundary)

    def build_required_grid(self) -> Floats | None:
        """Return the cuts for a recount; None if no required cut lies inside a range."""
        ranges, cuts, grid = self.ranges, self._list_required_cuts(), self.ranges.high
        if self.cut_step is not None and self.is_divisible.any():
            thresholds = self.cut_step.list_thresholds(ranges.low[0], ranges.high[-1])
            return np.union1d(grid if thresholds is None else thresholds, cuts)
        is_split = cuts.searchsorted(ranges.low) < cuts.searchsorted(ranges.high)
        return np.union1d(grid, cuts) if is_split.any() else None

    def replace_ranges(self, is_selected: Bools, recounted: ValueRanges) -> None:
        """Replace the selected ranges with their parts in `recounted`, which covers all rows."""
        ranges = self.ranges.replace_ranges(is_selected, recounted.drop_empty())
        if not np.array_equal(ranges.counts.sum(axis=0), self.ranges.counts.sum(axis=0)):
            raise make_table_changed_error(f"the counts of column {self.name!r} differ")
        self.ranges = ranges

    def separate_special_values(self) -> None:
        regular, special_counts = self.ranges, []
        for special_value in self._get_special_values():
            special_counts.append(regular.counts[regular.high == special_value].sum(axis=0))
            regular = regular[regular.high != special_value]
        self.ranges = regular
        special_count = len(parse_special_codes(self.options.special))
        missing_counts = sum(special_counts[special_count:], regular.missing)
        self.special_and_missing_counts = self._reshape_by_period(
            np.array([*special_counts[:special_count], missing_counts])
        )

    def compute_range_weights(self) -> Floats:
        sums = self._reshape_by_period(self.ranges.counts).sum(axis=1)
        return self.totals.compute_count(tuple(sums.T))

    def make_bin_assigner(self, layout: Layout) -> Callable[[pa.Array], Ints]:
        return partial(_assign_numbers, layout, self.read_numbers, self.name)

    def build_counts(self, options: AggregationOptions) -> Counts[Any]:
        ranges, is_coarse = self.ranges, self.is_divisible.any()
        note = f"counted in {len(ranges.low):,} ranges, so cuts inside them are untried: no bound"
        return Counts.from_cells(
            ranges.high,
            self._reshape_by_period(ranges.counts),
            name=self.name,
            kind="numerical",
            totals=self.totals,
            special_and_missing_counts=self.special_and_missing_counts,
            special=parse_special_codes(options.special),
            periods=self.periods,
            single_precision=self.single_precision,
            decimal=self.decimal,
            cell_minima=ranges.low if is_coarse else None,
            notes=(note,) if is_coarse and self.options.cuts is None else (),
        )

    def _list_required_cuts(self) -> Floats:
        """Return the thresholds of the user's cuts, and those that isolate each special value."""
        user_thresholds = compute_thresholds(
            (*(self.user_cuts or ()), *self.options.fixed_cuts),
            self.options.closed,
            self.single_precision,
        )
        special_values = self._get_special_values()
        below_values = np.nextafter(special_values, -np.inf)
        return np.unique(np.concatenate([user_thresholds, special_values, below_values]))

    def _get_special_values(self) -> Floats:
        """Return the special values, and then the codes that saved bins read as missing."""
        codes = *parse_special_codes(self.options.special), *self.options.aggregation.missing_codes
        return round_to_precision(codes, self.single_precision)

    def _reshape_by_period(self, counts: Floats) -> Floats:
        period_count = len(self.periods) or 1
        return counts.reshape(len(counts), period_count, counts.shape[1] // period_count)


def _assign_numbers(
    layout: Layout, read_numbers: NumberReader, name: str, values: pa.Array
) -> Ints:
    return layout.assign_bins(read_numbers(values), name)


type FeatureCounter = CategoricalCounter | NumericalCounter


def make_feature_counter(
    name: str, summary: Histogram | EncodedFeature, profile: TableProfile, options: ValidatedOptions
) -> FeatureCounter:
    common_fields = name, options, profile.target_reader.periods, profile.totals
    if isinstance(summary, Histogram):
        read_numbers = partial(profile.target_reader.decoder.decode_numbers, name)
        counter = NumericalCounter(
            *common_fields, read_numbers, summary.ranges, summary.single_precision
        )
        counter.merge_light_ranges()
        return counter
    distinct = summary.distinct
    decoded = options.aggregation.read_column(summary.decoded, name, distinct.row_counts)
    if isinstance(decoded, LevelColumn):
        return CategoricalCounter(*common_fields, distinct, decoded)
    # Numbers that are stored as text.
    numbers = np.asarray(decoded)
    return NumericalCounter(
        *common_fields,
        partial(distinct.map_values, numbers),
        _count_distinct_numbers(numbers, distinct),
        single_precision=False,
        decimal=decoded.decimal if isinstance(decoded, ParsedNumbers) else None,
    )


def _count_distinct_numbers(numbers: Floats, distinct: DistinctValues) -> ValueRanges:
    """Return a range for each of `numbers`, which are the decoded values of `distinct`."""
    sums, is_missing = distinct.table.reshape(len(numbers), -1), np.isnan(numbers)
    statistics = np.column_stack([numbers + 0.0, numbers + 0.0, sums])
    ranges = ValueRanges(statistics, sums[is_missing].sum(axis=0))
    ranges = ranges[~is_missing & (distinct.sizes > 0)].sort_ranges()
    return ranges.merge_runs(ranges.low[1:] != ranges.low[:-1])
