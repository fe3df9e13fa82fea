"""What the fit of a card reads from its training rows, and the implementation for loaded rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from binwright.aggregation.column import AggregationOptions, count_column
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Ints
from binwright.core.counts import Counts
from binwright.core.totals import Totals
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.table import Overrides, resolve_column_options
from binwright.inputs.alignment import check_row_order
from binwright.inputs.frames import get_columns
from binwright.results.binning import Binning
from binwright.scoring.card import sum_term_points
from binwright.scoring.effective_sample_size import EffectiveSampleSize
from binwright.scoring.labels import TargetLabels, read_target_labels
from binwright.scoring.metrics import count_scores
from binwright.scoring.patterns import BinPatterns, PatternSource
from binwright.scoring.provenance import SampleRecord, record_sample
from binwright.scoring.records import CardTerm


class TargetSummary(Protocol):
    """The properties of a binary target that do not need its rows."""

    @property
    def totals(self) -> Totals: ...

    @property
    def frequency_hint(self) -> str: ...

    def __len__(self) -> int: ...


class ScorableRows(Protocol):
    def read_labels(self) -> TargetLabels: ...

    def record_sample(self) -> SampleRecord: ...

    def count_scores(self, terms: Sequence[CardTerm], constant: float) -> Counts:
        """Return the class counts along the score that these terms give."""


class TrainingRows(ScorableRows, Protocol):
    """Rows that can be summed in several passes, whether loaded or streamed."""

    @property
    def target(self) -> TargetSummary: ...

    @property
    def sample_size(self) -> EffectiveSampleSize: ...

    def count_column(
        self, name: str, options: AggregationOptions
    ) -> tuple[Counts, Callable[[Binning], None]]:
        """Return a column's counts, and a callback that registers its bins for `build_patterns`."""

    def build_patterns(self, binnings: Mapping[str, Binning]) -> PatternSource: ...


@dataclass(frozen=True)
class IndexedRows:
    """Loaded rows, with the index of their bin in each term."""

    y: Any
    target: TargetData
    bin_indices: Mapping[str, Ints]

    def read_labels(self) -> TargetLabels:
        return read_target_labels(self.y, self.target.is_event)

    def record_sample(self) -> SampleRecord:
        return record_sample(self.y, self.target)

    def count_scores(self, terms: Sequence[CardTerm], constant: float) -> Counts:
        scores = sum_term_points(terms, constant, self.bin_indices, len(self.target))
        return count_scores(scores, self.target)


@dataclass(frozen=True)
class LoadedRows(IndexedRows):
    bin_indices: dict[str, Ints]
    columns: Mapping[str, Any]

    @cached_property
    def sample_size(self) -> EffectiveSampleSize:
        return EffectiveSampleSize.from_target(self.target)

    def count_column(
        self, name: str, options: AggregationOptions
    ) -> tuple[Counts, Callable[[Binning], None]]:
        column = options.read_column(self.columns[name], name)

        def register_bins(binning: Binning) -> None:
            self.bin_indices[name] = binning.layout.remove_unseen_rule().assign_bins(column, name)

        return count_column(name, column, self.target, options), register_bins

    def build_patterns(self, binnings: Mapping[str, Binning]) -> BinPatterns:
        return BinPatterns.from_bin_indices(
            binnings, self.bin_indices, self.target, self.sample_size
        )


def read_training_rows(
    X: Any,
    y: Any,
    options: Mapping[str, Any],
    overrides: Overrides | None,
    *,
    weights: Any,
    period: Any,
    cluster: Any,
) -> tuple[LoadedRows, dict[str, ValidatedOptions]]:
    """Validate the arguments of a fit. Return its rows, and the options of each column."""
    check_row_order(X=X, y=y, weights=weights, period=period, cluster=cluster)
    columns = get_columns(X)
    options_by_name = resolve_column_options(columns, options, overrides)
    weight_kind = options.get("weight_kind", "sampling")
    target = TargetData.from_columns(
        y, options.get("event"), weights, period, weight_kind=weight_kind, cluster=cluster
    )
    return LoadedRows(y, target, {}, columns), options_by_name
