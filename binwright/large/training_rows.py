"""The training rows of a card as sums over a large table, each of which takes one pass."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from binwright.aggregation.column import AggregationOptions
from binwright.aggregation.evidence import compute_row_variances
from binwright.aggregation.row_data import RowData, format_frequency_hint
from binwright.base.arrays import Floats, Ints
from binwright.core.counts import Counts
from binwright.core.totals import Totals
from binwright.large.counting import CountedTable
from binwright.large.grids import GridAccumulator
from binwright.large.passes import SumAccumulator
from binwright.results.binning import Binning
from binwright.scoring.card import sum_term_points
from binwright.scoring.effective_sample_size import (
    EffectiveSampleSize,
    compute_mean_observation_weight,
)
from binwright.scoring.labels import TargetLabels
from binwright.scoring.patterns import BinPatterns, PatternSource
from binwright.scoring.provenance import SampleRecord
from binwright.scoring.records import CardTerm

type BinAssigner = Callable[[pa.Array], Ints]

_SCORE_RANGE_COUNT = 2**17


@dataclass(frozen=True)
class StreamedTarget:
    totals: Totals
    frequency_hint: str
    row_count: int

    def __len__(self) -> int:
        return self.row_count


@dataclass(frozen=True)
class StreamedRows:
    """Implements `TrainingRows`. No array that it keeps has an element for each row."""

    table: CountedTable
    labels: TargetLabels
    _assigners: dict[str, BinAssigner] = field(default_factory=dict)

    @cached_property
    def target(self) -> StreamedTarget:
        reader = self.table.target_reader
        hint = format_frequency_hint(
            reader.roles.weight_kind, reader.max_weight, reader.fractional_weight_count
        )
        return StreamedTarget(self.table.totals, hint, reader.row_count)

    @cached_property
    def sample_size(self) -> EffectiveSampleSize:
        totals = self.table.totals
        mean_weight = compute_mean_observation_weight(totals)
        # Unequal sampling weights make an observation heavier than a row.
        has_equal_weights = math.isclose(mean_weight, totals.row_weight, rel_tol=1e-12) and (
            math.isclose(totals.non_event_unit, totals.event_unit, rel_tol=1e-12)
        )
        return EffectiveSampleSize(mean_weight, None, has_equal_weights)

    def read_labels(self) -> TargetLabels:
        return self.labels

    def record_sample(self) -> SampleRecord:
        reader, totals = self.table.target_reader, self.table.totals
        return SampleRecord(
            row_count=round(totals.count / totals.row_weight),
            target=reader.roles.target,
            periods=reader.periods,
        )

    def count_column(
        self, name: str, options: AggregationOptions
    ) -> tuple[Counts, Callable[[Binning], None]]:
        counter = self.table.get_counter(name)

        def register_bins(binning: Binning) -> None:
            self._assigners[name] = counter.make_bin_assigner(binning.layout.remove_unseen_rule())

        return counter.build_counts(options), register_bins

    def build_patterns(self, binnings: Mapping[str, Binning]) -> PatternSource:
        return StreamedPatterns(binnings, self)

    def count_scores(self, terms: Sequence[CardTerm], constant: float) -> Counts:
        """Count the scores in `_SCORE_RANGE_COUNT` ranges of equal width."""
        lowest = constant + sum(min(term.points) for term in terms)
        highest = constant + sum(max(term.points) for term in terms)
        cuts = np.unique(np.linspace(lowest, highest, _SCORE_RANGE_COUNT))
        names = [term.name for term in terms]
        factory = partial(_ScoreAccumulator, self.get_assigners(names), terms, constant, cuts)
        ranges = self.table.summarize_rows("Scoring", names, factory).drop_empty()
        return Counts.from_cells(
            ranges.high,
            ranges.counts[:, None],
            name="score",
            kind="numerical",
            totals=self.table.totals,
            special_and_missing_counts=np.zeros((1, 1, 2)),
            cell_minima=ranges.low if ranges.is_wide.any() else None,
        )

    def get_assigners(self, names: Sequence[str]) -> dict[str, BinAssigner]:
        return {name: self._assigners[name] for name in names}


@dataclass(frozen=True)
class StreamedPatterns(PatternSource):
    """Each batch is a part, in which each row is a pattern."""

    rows: StreamedRows

    @property
    def class_totals(self) -> Floats:
        totals = self.rows.target.totals
        return np.array([totals.non_events, totals.events])

    def sum_parts(self, names: Sequence[str], function: Callable[[BinPatterns], Floats]) -> Floats:
        sum_batch = partial(
            _apply_to_batch,
            function,
            {name: self.binnings[name] for name in names},
            self.rows.get_assigners(names),
            self.rows.sample_size,
        )
        factory = partial(SumAccumulator, sum_batch)
        return self.rows.table.summarize_rows("Regressing", names, factory).sums


def _apply_to_batch(
    function: Callable[[BinPatterns], Floats],
    binnings: Mapping[str, Binning],
    assigners: Mapping[str, BinAssigner],
    sample_size: EffectiveSampleSize,
    batch: pa.RecordBatch,
    target: RowData[Any],
) -> Floats:
    class_counts = variances = np.column_stack([~target.outcomes, target.outcomes]) * 1.0
    if target.weights is not None:
        class_counts *= target.weights[:, None]
        variances = compute_row_variances(class_counts, target.weight_kind)
        variances = variances / sample_size.mean_observation_weight**2
    return function(BinPatterns(binnings, _assign_bins(assigners, batch), class_counts, variances))


def _assign_bins(assigners: Mapping[str, BinAssigner], batch: pa.RecordBatch) -> dict[str, Ints]:
    return {name: assign(batch[name]) for name, assign in assigners.items()}


class _ScoreAccumulator(GridAccumulator):
    def __init__(
        self,
        assigners: Mapping[str, BinAssigner],
        terms: Sequence[CardTerm],
        constant: float,
        cuts: Floats,
    ) -> None:
        super().__init__("score", np.asarray, cuts, channel_count=2)
        self._assigners, self._terms, self._constant = assigners, terms, constant

    def add(self, batch: pa.RecordBatch, target_data: RowData[Any] | None) -> None:
        assert target_data is not None
        bin_indices = _assign_bins(self._assigners, batch)
        scores = sum_term_points(self._terms, self._constant, bin_indices, len(batch))
        self.add_numbers(scores, target_data.weights, target_data.outcomes.astype(np.uint16))
