"""The rows to monitor, scored once and aggregated by period."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from binwright.aggregation.row_data import read_row_fields
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Bools, Floats, Ints, Level
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_equal_lengths
from binwright.core.layout import UNSEEN
from binwright.core.periods import get_date_order
from binwright.inputs.alignment import check_row_order
from binwright.inputs.columns import Column
from binwright.inputs.frames import get_columns
from binwright.inputs.weights import WeightKind
from binwright.results.binning import Binning
from binwright.results.psi import BinDistribution, PsiResult, move_unseen_last
from binwright.scoring.card import Card

ALL_PERIODS_LABEL = "all"


@dataclass(frozen=True)
class MonitoringData:
    """Scored rows. Every result by period follows `periods`, so index 0 is the overall total."""

    card: Card
    columns: dict[str, Column]
    bin_indices: dict[str, Ints]
    scores: Floats
    target: TargetData  # without outcomes, every row is a non-event
    has_outcomes: bool

    @classmethod
    def from_columns(
        cls,
        card: Card,
        X: Any,
        y: Any,
        period: Any,
        weights: Any,
        event: Any,
        weight_kind: WeightKind,
        cluster: Any,
    ) -> Self:
        check_row_order(X=X, y=y, period=period, weights=weights, cluster=cluster)
        columns = get_columns(X)
        for name in card.binnings.keys() & columns.keys():
            columns[name] = card.binnings[name].layout.read_column(columns[name], name)
        bin_indices, row_count = card.assign_bins(columns)
        if not row_count:
            raise BinwrightError("the table has no rows to monitor; pass at least one row")
        is_event = np.zeros(row_count, bool) if y is None else card.labels.read_outcomes(y, event)
        check_equal_lengths({"the table": row_count, "the target": len(is_event)})
        date_order = get_date_order(card.binnings)
        fields = read_row_fields(
            row_count, weights, period, weight_kind, cluster, date_order, "the table"
        )
        target = TargetData(is_event, **fields)
        features = {name: columns[name] for name in card.binnings}
        scores = card.sum_points(bin_indices, row_count)
        data = cls(card, features, bin_indices, scores, target, has_outcomes=y is not None)
        if not data.period_counts.all():
            empty_period = data.periods[data.period_counts.argmin()]
            raise BinwrightError(
                f"every weight of period {empty_period!r} is zero; remove the rows of that period"
            )
        return data

    @property
    def periods(self) -> tuple[Level, ...]:
        return ALL_PERIODS_LABEL, *self.target.periods

    @cached_property
    def period_counts(self) -> Floats:
        """The total weight of each period."""
        return self.sum_by_period(np.ones(len(self.target)))

    @cached_property
    def period_targets(self) -> list[TargetData]:
        return [self.target, *(self.target[rows] for rows in self.period_rows[1:])]

    @cached_property
    def band_indices(self) -> Ints:
        """The score band of each row."""
        return self.card.score_bands.layout.assign_bins(self.scores, "score")

    @cached_property
    def band_counts(self) -> Floats:
        return self.count_bins(self.card.score_bands, self.band_indices)

    def sum_by_period(self, values: Floats | Bools) -> Floats:
        """Return the weighted sum of `values` in each period."""
        weights, period_codes = self.target.weights, self.target.period_codes
        weighted_values = values if weights is None else values * weights
        total = float(weighted_values.sum())
        if period_codes is None:
            return np.array([total])
        return np.append(
            total, np.bincount(period_codes, weighted_values, len(self.target.periods))
        )

    def count_bins(self, binning: Binning, bin_indices: Ints) -> Floats:
        """Return class counts of shape (periods, bins + 1, 2). The last bin is unseen levels."""
        if binning.layout.pool:  # training counted these levels in the pool, whatever they score
            bin_indices = np.where(bin_indices == UNSEEN, binning.layout.pool_index, bin_indices)
        indices = move_unseen_last(bin_indices, len(binning.woe))
        counts = self.target.aggregate_weights(indices, len(binning.woe) + 1).swapaxes(0, 1)
        return np.concatenate([counts.sum(axis=0)[None], counts]) if self.target.periods else counts

    def compute_period_psi(
        self, binning: Binning, class_counts: Floats, bin_indices: Ints
    ) -> list[PsiResult]:
        """Compare each period in the result of `count_bins` with the training distribution."""
        training = binning.distribution
        sizes = (
            target.compute_effective_size(bin_indices[rows].astype(np.intp) + 1)
            for target, rows in zip(self.period_targets, self.period_rows, strict=True)
        )
        periods = zip(class_counts.sum(axis=2), sizes, strict=True)
        return [PsiResult(training, BinDistribution(counts, size)) for counts, size in periods]

    @cached_property
    def period_rows(self) -> list[Any]:
        """The row indexer of each period."""
        period_codes = self.target.period_codes
        if period_codes is None:
            return [slice(None)]
        order = np.argsort(period_codes, kind="stable")
        return [slice(None), *np.split(order, np.bincount(period_codes).cumsum()[:-1])]
