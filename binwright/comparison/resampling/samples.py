"""Convert a draw to the counts that a method takes, and apply fitted bins to a draw."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from binwright.aggregation.column import count_column, count_level_table
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats, Ints
from binwright.comparison.resampling.observations import ObservationGroups
from binwright.core.axis import Axis, ClassEcdfs, WeightedEcdf
from binwright.core.counts import Counts, OrdinalCounts
from binwright.core.layout import UNSEEN, compute_thresholds
from binwright.core.pool import rename_levels
from binwright.core.totals import Totals
from binwright.fitting.options import ValidatedOptions
from binwright.inputs.levels import LevelColumn, get_level_sort_key
from binwright.inputs.precision import round_to_precision
from binwright.results.binning import Binning


class ColumnResampler(ABC):
    """Resamples one column; `full_counts` holds the counts of all its rows."""

    full_counts: Counts
    observations: ObservationGroups

    @staticmethod
    def from_column(
        name: str, x: Any, target: TargetData, options: ValidatedOptions
    ) -> ColumnResampler:
        column = options.aggregation.read_column(x, name)
        full_counts = count_column(name, column, target, options.aggregation)
        if isinstance(column, LevelColumn):
            return CategoricalResampler(full_counts, column, target, options)
        return NumericalResampler(full_counts, column, target)

    @abstractmethod
    def count_draw(self, draw: Ints) -> Counts:
        """Return the counts of a column that consists of the observations in `draw`."""

    @abstractmethod
    def assign_segments(self, binnings: Sequence[Binning], draw: Ints) -> tuple[Floats, Ints]:
        """Partition `draw` into segments that lie within one bin of each of `binnings`.

        Returns the (segments, 2) class counts and the (binnings, segments) bin indices.
        """

    def _aggregate_weights(self, indices: Ints, size: int, draw: Ints) -> Floats:
        observations = self.observations
        drawn = TargetData(
            observations.is_event,
            draw * observations.weight,
            observations.period,
            self.full_counts.periods,
        )
        return drawn.aggregate_weights(indices, size)

    def _compute_totals(self, draw: Ints) -> Totals:
        observations = self.observations
        non_events, events = (
            float(draw[class_slice] @ observations.weight[class_slice])
            for class_slice in observations.class_slices
        )
        row_weight = (non_events + events) / float(draw.sum())
        return replace(
            self.full_counts.totals, non_events=non_events, events=events, row_weight=row_weight
        )


class NumericalResampler(ColumnResampler):
    def __init__(self, full_counts: Counts, x: Floats, target: TargetData) -> None:
        self.full_counts = full_counts
        self.observations = ObservationGroups.from_rows(x.astype(np.float64), target)
        values = self.observations.x
        # 0 for a regular value, then 1, 2, ... for each special value and for missing.
        self._reserved_codes = np.isnan(values) * len(full_counts.special_and_missing_counts)
        for code, special_value in enumerate(
            round_to_precision(full_counts.special, full_counts.single_precision), 1
        ):
            self._reserved_codes[values == special_value] = code

    def count_draw(self, draw: Ints) -> Counts:
        observations, full_counts = self.observations, self.full_counts
        weights = draw * observations.weight * (self._reserved_codes == 0)

        def build_class_ecdfs(weights: Floats) -> ClassEcdfs:
            non_event_ecdf, event_ecdf = (
                WeightedEcdf.from_weights(observations.x[class_slice], weights[class_slice])
                for class_slice in observations.class_slices
            )
            return non_event_ecdf, event_ecdf

        by_period = tuple(
            build_class_ecdfs(weights * (observations.period == index))
            for index in range(len(full_counts.periods))
        )
        return replace(
            full_counts,
            totals=self._compute_totals(draw),
            axis=Axis.from_classes(build_class_ecdfs(weights), by_period),
            special_and_missing_counts=self._aggregate_weights(
                self._reserved_codes, len(full_counts.special_and_missing_counts) + 1, draw
            )[1:],
        )

    def assign_segments(self, binnings: Sequence[Binning], draw: Ints) -> tuple[Floats, Ints]:
        single_precision = self.full_counts.single_precision
        cuts = [
            compute_thresholds(binning.cuts, binning.layout.closed, single_precision)
            for binning in binnings
        ]
        upper_edges = np.unique(np.concatenate([*cuts, [np.inf]]))
        regular_segments = upper_edges.searchsorted(self.observations.x)
        segments = np.where(
            self._reserved_codes, self._reserved_codes + len(upper_edges) - 1, regular_segments
        )
        bin_indices = [
            np.append(thresholds.searchsorted(upper_edges), binning.layout.reserved_bin_indices)
            for thresholds, binning in zip(cuts, binnings, strict=True)
        ]
        table = self._aggregate_weights(
            segments, len(upper_edges) + len(self.full_counts.special_and_missing_counts), draw
        )
        return table.sum(axis=1), np.array(bin_indices)


class CategoricalResampler(ColumnResampler):
    """Pools and orders the levels again for each draw, because both depend on the counts."""

    def __init__(
        self,
        full_counts: Counts,
        column: LevelColumn,
        target: TargetData,
        options: ValidatedOptions,
    ) -> None:
        is_ordinal = isinstance(full_counts, OrdinalCounts)
        self._regular_levels = (
            full_counts.order
            if isinstance(full_counts, OrdinalCounts)
            else sorted(chain(*full_counts.levels), key=get_level_sort_key)
        )
        self._index_by_level = {
            level: index
            for index, level in enumerate([*self._regular_levels, *full_counts.special, None])
        }
        level_indices = np.array(
            [self._index_by_level.get(level, np.nan) for level in column.levels], np.float64
        )
        self.full_counts = full_counts
        self.observations = ObservationGroups.from_rows(level_indices[column.codes], target)
        self._level_indices = self.observations.x.astype(np.intp)
        self._options = replace(
            options.aggregation,
            special=tuple(self._index_by_level[value] for value in full_counts.special),
            is_ordinal=is_ordinal,
            order=tuple(range(len(self._regular_levels))),
        )

    def count_draw(self, draw: Ints) -> Counts:
        size, regular_levels = len(self._index_by_level), self._regular_levels
        level_rows = np.bincount(self._level_indices, draw, size)
        # Count level indices instead of names, so that warnings about the names are not repeated.
        indexed_counts = count_level_table(
            self.full_counts.name,
            [*range(size - 1), None],
            self._aggregate_weights(self._level_indices, size, draw),
            level_rows.astype(np.intp),
            self._compute_totals(draw),
            self.full_counts.periods,
            self._options,
        )
        counts = replace(indexed_counts, special=self.full_counts.special)
        if isinstance(counts, OrdinalCounts):
            return replace(counts, order=tuple(regular_levels))
        cells = (rename_levels(cell, regular_levels) for cell in counts.levels)
        return replace(counts, levels=tuple(cells))

    def assign_segments(self, binnings: Sequence[Binning], draw: Ints) -> tuple[Floats, Ints]:
        bin_indices = np.full((len(binnings), len(self._index_by_level)), UNSEEN)
        for indices, binning in zip(bin_indices, binnings, strict=True):
            indices[:] = (
                binning.layout.pool_index if binning.layout.unseen_rule == "auto" else UNSEEN
            )
            indices[len(self._regular_levels) :] = binning.layout.reserved_bin_indices
            for bin_index, group in enumerate(binning.groups):
                indices[[self._index_by_level[level] for level in group]] = bin_index
        return self._aggregate_weights(self._level_indices, len(self._index_by_level), draw).sum(
            axis=1
        ), bin_indices
