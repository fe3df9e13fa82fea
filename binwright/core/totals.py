"""The interface of a target model, and the model of a binary target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.core.level_samples import BernoulliSample, LevelSample

# One array for each additive statistic of a target, called a channel.
type Sums = tuple[Floats, ...]

BINARY_TARGET = frozenset({"binary"})
ALL_TARGETS = frozenset({"binary", "continuous", "multiclass", "newton"})


class TargetModel(ABC):
    """The totals of all rows, and the statistics that solvers derive from a bin's `Sums`."""

    __slots__ = ()

    target_type: ClassVar[str]
    means_name: ClassVar[str] = "event rates"  # for messages
    row_weight: float  # the mean weight of a row

    @property
    @abstractmethod
    def count(self) -> float:
        """The weight of all rows, including missing and special ones."""

    @abstractmethod
    def compute_count(self, sums: Sums) -> Floats:
        """Return the weight of each bin, which size constraints and quantiles use."""

    @abstractmethod
    def compute_curve(self, sums: Sums) -> tuple[Floats, Floats]:
        """Return additive coordinates (x, y) whose slope y / x increases with the mean."""

    @abstractmethod
    def compute_z_score(self, left: Sums, right: Sums) -> Floats:
        """Return the z statistic of the mean in `right` minus that in `left`; 0 if undefined."""

    @abstractmethod
    def make_perturbed_table(self) -> Floats:
        """Return the (2, channels) sums of two halves of the rows whose means differ slightly."""

    def compute_mean(self, sums: Sums) -> Floats:
        """Return the value of each bin that the trend constrains and that orders levels."""
        x, y = self.compute_curve(sums)
        return y / x

    def compute_significance(self, left: Sums, right: Sums) -> Floats:
        """Return the two-sided normal deviate of a test for any difference between two bins."""
        return np.abs(self.compute_z_score(left, right))

    def compute_level_keys(self, table: Floats) -> Floats:
        """Return the sort key of each level, given their (levels, channels) sums."""
        return self.compute_mean(tuple(table.T))

    def make_level_samples(self, table: Floats) -> list[LevelSample]:
        """Return each response in which levels can differ, given their (levels, channels) sums."""
        totals = self.class_totals
        class_counts = np.column_stack(self.get_class_counts(tuple(table.T)))
        return [BernoulliSample(class_counts / (totals.non_event_unit, totals.event_unit))]

    @property
    def noise_variance(self) -> float:
        """The variance that sampling noise adds to a WoE, and so the IV per chi-square."""
        totals = self.class_totals
        return 1 / totals.non_event_observations + 1 / totals.event_observations

    @property
    def channel_definition(self) -> tuple[object, ...]:
        """The parameters that two samples must share for their sums to be comparable."""
        return ()

    @property
    def effective_size(self) -> float:
        """The number of independent observations that all rows are worth."""
        totals = self.class_totals
        variance = totals.non_events * totals.non_event_unit + totals.events * totals.event_unit
        return totals.count**2 / variance

    def standardize_means(self, means: Floats) -> Floats:
        """Return `means` on a scale of order 1, for solvers with absolute tolerances."""
        return means

    @property
    def class_totals(self) -> Totals:
        """The totals of the non-events and events, if the target has classes."""
        raise self._make_no_classes_error()

    def get_class_counts(self, sums: Sums) -> tuple[Floats, Floats]:
        """Return the non-events and the events of each bin, if the target has classes."""
        raise self._make_no_classes_error()

    def _make_no_classes_error(self) -> BinwrightError:
        return BinwrightError(
            f"a {self.target_type} target has no events or non-events; an objective or constraint "
            "for it can read the `count`, `share` and `mean` of the bins"
        )


@dataclass(frozen=True, slots=True)
class Totals(TargetModel):
    """The weighted class counts of all rows, including missing and special ones."""

    non_events: float
    events: float
    row_weight: float = 1.0  # the mean weight of a row
    # The weight that statistical tests count as one observation of each class.
    non_event_unit: float = 1.0
    event_unit: float = 1.0

    target_type = "binary"

    @property
    def count(self) -> float:
        return self.non_events + self.events

    @property
    def rate(self) -> float:
        return self.events / self.count

    @property
    def non_event_observations(self) -> float:
        """The effective sample size of the non-events."""
        return self.non_events / self.non_event_unit

    @property
    def event_observations(self) -> float:
        """The effective sample size of the events."""
        return self.events / self.event_unit

    @property
    def gradient_variance_ratio(self) -> float:
        """The variance of the logistic loss's weighted gradient, over its weighted hessian."""
        return self.rate * self.non_event_unit + (1 - self.rate) * self.event_unit

    @property
    def class_totals(self) -> Totals:
        return self

    def get_class_counts(self, sums: Sums) -> tuple[Floats, Floats]:
        return sums[0], sums[1]

    def compute_count(self, sums: Sums) -> Floats:
        return sums[0] + sums[1]

    def compute_curve(self, sums: Sums) -> tuple[Floats, Floats]:
        return sums[0] + sums[1], sums[1]

    def make_perturbed_table(self) -> Floats:
        return np.array([[0.49, 0.51], [0.51, 0.49]]) * (self.non_events, self.events)

    def compute_woe(self, non_events: Floats, events: Floats) -> Floats:
        """Return ln(event share / non-event share) for each bin, and 0 for an empty bin.

        A pure bin is smoothed with one row of mean weight, divided at the overall event rate.
        That adds the same amount to both of its shares.
        """
        return self._compute_log_ratio(non_events / self.non_events, events / self.events)

    def compute_iv(self, non_events: Floats, events: Floats) -> Floats:
        """Return each bin's contribution to the Information Value."""
        non_event_shares, event_shares = non_events / self.non_events, events / self.events
        woe = self._compute_log_ratio(non_event_shares, event_shares)
        return (event_shares - non_event_shares) * woe

    def _compute_log_ratio(self, non_event_shares: Floats, event_shares: Floats) -> Floats:
        is_pure = np.minimum(non_event_shares, event_shares) == 0.0
        if np.count_nonzero(is_pure):
            smoothing = is_pure * (self.row_weight / self.count)
            non_event_shares, event_shares = non_event_shares + smoothing, event_shares + smoothing
        return np.log(event_shares / non_event_shares)

    def compute_z_score(self, left: Sums, right: Sums) -> Floats:
        """Return the pooled two-proportion z statistic of the rate in `right` minus `left`.

        Each argument is (non-events, events). The square is Pearson's chi-square. The result is
        0 where a bin is empty or a class is absent from both bins.
        """
        cross_difference = (right[1] * left[0] - left[1] * right[0]) / (
            self.non_event_unit * self.event_unit
        )
        a, b = left[0] / self.non_event_unit, left[1] / self.event_unit
        c, d = right[0] / self.non_event_unit, right[1] / self.event_unit
        margins = (a + b) * (c + d) * (a + c) * (b + d)
        return cross_difference * np.sqrt((a + b + c + d) / (margins + (margins == 0)))


def classify_iv(iv: float) -> str:
    """Return the conventional strength label of an Information Value."""
    bands = (0.5, "suspicious"), (0.3, "strong"), (0.1, "medium"), (0.02, "weak")
    return next((band for lower_bound, band in bands if iv >= lower_bound), "not predictive")
