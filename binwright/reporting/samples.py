"""The relation of the report's rows to the development rows, and both by period."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.core.totals import Totals
from binwright.reporting.monitoring_data import MonitoringData
from binwright.results.binning import Binning
from binwright.results.psi import move_unseen_last
from binwright.scoring.card import Card
from binwright.scoring.provenance import SampleRecord


class SampleRole(StrEnum):
    """What a set of rows is to the card. The value is its heading in the report."""

    DEVELOPMENT = "Development (in-sample)"
    REPEATED = "Given rows (in-sample)"
    OVERLAPPING = "Given rows (partly in-sample)"
    VALIDATION = "Validation"
    OUT_OF_TIME = "Validation (out-of-time)"

    @property
    def is_validation(self) -> bool:
        return self in {SampleRole.VALIDATION, SampleRole.OUT_OF_TIME}


@dataclass(frozen=True)
class PeriodCounts:
    """One feature's class counts in one period, of shape (bins + 1, 2), ending with unseen levels.

    `label` is None for a sample without periods.
    """

    label: str | None
    role: SampleRole
    counts: Floats
    totals: Totals  # for the weight of a row and of an observation, not for the counts

    @property
    def heading(self) -> str:
        return self.label or ("Validation" if self.role.is_validation else "Development")

    @property
    def class_totals(self) -> Totals | None:
        """The totals of `counts`, or None if a class is absent."""
        non_events, events = self.counts.sum(axis=0).tolist()
        return Totals(non_events, events, self.totals.row_weight) if non_events and events else None

    @property
    def woe(self) -> Floats:
        """The WoE of each bin within the period; NaN for an empty bin or an absent class."""
        if (totals := self.class_totals) is None:
            return np.full(len(self.counts), np.nan)
        return np.where(self.counts.any(axis=1), totals.compute_woe(*self.counts.T), np.nan)

    @property
    def iv(self) -> float:
        totals = self.class_totals
        return np.nan if totals is None else float(totals.compute_iv(*self.counts.T).sum())


def classify_sample(data: MonitoringData, record: SampleRecord) -> SampleRole:
    """Recognize development rows by their counts in every bin, or by the digest of their file."""
    binnings = data.card.binnings
    if not binnings:
        is_repeated = np.allclose(data.period_counts[0], data.card.score_bands.totals.count)
        return SampleRole.REPEATED if is_repeated else SampleRole.VALIDATION
    given = [data.count_bins(binning, data.bin_indices[name]) for name, binning in binnings.items()]
    given_counts = np.concatenate([counts[:, :-1] for counts in given], axis=1)
    development_counts = np.concatenate(list(map(_stack_training_counts, binnings.values())), 1)
    if not data.has_outcomes:
        given_counts, development_counts = given_counts.sum(axis=2), development_counts.sum(axis=2)
    if np.allclose(given_counts[0], development_counts[0]):
        return SampleRole.REPEATED
    development = data.card.provenance.sample if data.card.provenance else None
    is_same_file = bool(
        development and development.file and record.file
        and development.file.sha256 == record.file.sha256
    )  # fmt: skip
    if record.selection is None and (
        is_same_file or _have_equal_period_counts(given_counts, development_counts)
    ):
        return SampleRole.OVERLAPPING
    if development and _are_disjoint_in_time(development, record):
        return SampleRole.OUT_OF_TIME
    return SampleRole.VALIDATION


def count_periods(
    card: Card, name: str, data: MonitoringData | None, role: SampleRole
) -> list[PeriodCounts]:
    """Return the counts of feature `name` in the development periods and then in those of `data`.

    If `data` repeats development rows, they are counted once.
    """
    binning = card.binnings[name]
    saved_counts = np.pad(_stack_training_counts(binning), ((0, 0), (0, 1), (0, 0)))
    development = _split_periods(
        binning.periods, SampleRole.DEVELOPMENT, saved_counts, binning.totals
    )
    if data is None:
        return development
    given = _split_periods(
        data.target.periods,
        role,
        data.count_bins(binning, data.bin_indices[name]),
        _measure_observation_weights(data, data.bin_indices[name]),
    )
    if role.is_validation:
        return development + given
    if not data.target.periods:
        return development
    given_labels = {None, *(period.label for period in given)}
    is_covered = role is SampleRole.REPEATED or any(
        period.label in given_labels for period in development
    )
    return given if is_covered else development + given


def list_populated_bins(periods: Sequence[PeriodCounts]) -> list[int]:
    """Return the indices of the bins that have rows in any period, without unseen levels."""
    return np.flatnonzero(sum(period.counts[:-1].sum(axis=1) for period in periods)).tolist()


def count_term(data: MonitoringData, name: str, bin_count: int) -> PeriodCounts:
    """Return the counts of a feature or an interaction over all rows of `data`."""
    indices = data.bin_indices[name]
    if name in data.card.binnings:
        counts = data.count_bins(data.card.binnings[name], indices)[0]
    else:
        indices = move_unseen_last(indices, bin_count)
        counts = data.target.aggregate_weights(indices, bin_count + 1).sum(axis=1)
    return PeriodCounts(None, SampleRole.VALIDATION, counts, data.target.totals)


def _stack_training_counts(binning: Binning) -> Floats:
    """Return the saved counts, of shape (1 + periods, bins, 2); the first is over all periods."""
    by_period = np.reshape(binning.period_counts, (len(binning.counts), len(binning.periods), 2))
    return np.concatenate([[binning.counts], by_period.swapaxes(0, 1)])


def _split_periods(
    periods: tuple[object, ...], role: SampleRole, counts: Floats, totals: Totals
) -> list[PeriodCounts]:
    labelled_counts = (
        zip(map(str, periods), counts[1:], strict=True) if periods else [(None, counts[0])]
    )
    return [PeriodCounts(label, role, table, totals) for label, table in labelled_counts]


def _measure_observation_weights(data: MonitoringData, bin_indices: Ints) -> Totals:
    """Return totals whose units cover the design effects of the outcome and of the bin shares."""
    target, total_weight = data.target, float(data.period_counts[0])
    share_unit = total_weight / target.compute_effective_size(bin_indices.astype(np.intp) + 1)
    non_event_unit, event_unit = (max(unit, share_unit) for unit in target.observation_weights)
    row_weight = total_weight / target.count_rows(np.zeros(len(target), np.intp), 1).item()
    return Totals(total_weight, 0.0, row_weight, non_event_unit, event_unit)


def _have_equal_period_counts(given_counts: Floats, development_counts: Floats) -> bool:
    """Return whether a period, or the total, has the same counts in both samples."""
    return any(
        np.isclose(development_counts, counts).reshape(len(development_counts), -1).all(1).any()
        for counts in given_counts
    )


def _are_disjoint_in_time(first: SampleRecord, second: SampleRecord) -> bool:
    """Return whether the dates, or else the periods, of two samples are known to be disjoint."""
    if first.date_range and second.date_range:
        earlier, later = sorted([first.date_range, second.date_range])
        return earlier[1] < later[0]
    if not (first.periods and second.periods):
        return False
    # Labels of different calendar units, such as 2011 and 2011Q1, are compared by their year.
    labels = [list(map(str, sample.periods)) for sample in (first, second)]
    if len({len(label) for label in chain(*labels)}) > 1:
        labels = [[label[:4] for label in sample_labels] for sample_labels in labels]
    return set(labels[0]).isdisjoint(labels[1])
