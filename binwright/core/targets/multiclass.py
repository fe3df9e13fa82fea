"""A multiclass target: one channel for each class, scored by mutual information."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from binwright.base.arrays import Floats, Ints, Level, compile_kernel
from binwright.core.bins import BinStatistics
from binwright.core.level_samples import BernoulliSample, LevelSample
from binwright.core.objectives import Objective
from binwright.core.totals import Sums, TargetModel, Totals

_MAX_BISECTION_DEPTH = 6


@dataclass(frozen=True)
class MulticlassTotals(TargetModel):
    """The weighted count of each class over all rows.

    The mean of a bin is its rate of one class, the event class. `events` and `non_events` count
    that class against all others.
    """

    classes: tuple[Level, ...]
    class_weights: tuple[float, ...]
    row_weight: float
    observation_weights: tuple[float, ...]  # the weight of one observation of each class
    event_index: int
    has_event: bool  # False if the user named no class, so that `event_index` is arbitrary

    target_type = "multiclass"
    means_name = "class rates"

    @property
    def count(self) -> float:
        return sum(self.class_weights)

    @cached_property
    def class_totals(self) -> Totals:
        weights, units = list(self.class_weights), list(self.observation_weights)
        events, event_unit = weights.pop(self.event_index), units.pop(self.event_index)
        non_event_unit = float(np.average(units, weights=weights))
        return Totals(sum(weights), events, self.row_weight, non_event_unit, event_unit)

    @property
    def channel_definition(self) -> tuple[object, ...]:
        return self.classes

    @property
    def noise_variance(self) -> float:
        classes = zip(self.class_weights, self.observation_weights, strict=True)
        return sum(unit / weight for weight, unit in classes if weight)

    def make_level_samples(self, table: Floats) -> list[LevelSample]:
        """Return each class against the others; two classes are one response."""
        observations = table / self.observation_weights
        sizes, indices = observations.sum(axis=1), np.flatnonzero(self.class_weights)
        return [
            BernoulliSample(np.column_stack([sizes - events, events]))
            for events in observations.T[indices[1:] if len(indices) == 2 else indices]
        ]

    def compute_level_keys(self, table: Floats) -> Floats:
        """Rank the levels so that those with similar class rates are adjacent."""
        if len(self.classes) == 2 or len(table) < 2:
            return super().compute_level_keys(table)
        weights = table.sum(axis=1)
        # Distances between the square roots of rates approximate the loss of mutual information.
        points = np.sqrt(table / weights[:, None])
        direction = np.eye(len(self.classes))[self.event_index]
        order = _order_by_bisection(points, weights, direction, _MAX_BISECTION_DEPTH)
        return order.argsort().astype(np.float64)

    def get_class_counts(self, sums: Sums) -> tuple[Floats, Floats]:
        return self.compute_count(sums) - sums[self.event_index], sums[self.event_index]

    def compute_count(self, sums: Sums) -> Floats:
        return reduce(np.add, sums)

    def compute_curve(self, sums: Sums) -> tuple[Floats, Floats]:
        return self.compute_count(sums), sums[self.event_index]

    def compute_z_score(self, left: Sums, right: Sums) -> Floats:
        return self.class_totals.compute_z_score(
            self.get_class_counts(left), self.get_class_counts(right)
        )

    def compute_significance(self, left: Sums, right: Sums) -> Floats:
        """Convert the p-value of Pearson's test over all classes to a normal deviate."""
        from scipy.special import chdtrc, ndtri

        table = np.stack([np.stack(left, axis=-1), np.stack(right, axis=-1)])
        table /= self.observation_weights
        class_sizes, bin_sizes = table.sum(axis=0), table.sum(axis=-1, keepdims=True)
        expected = class_sizes * bin_sizes / np.maximum(bin_sizes.sum(axis=0), 1e-300)
        chi_square = ((table - expected) ** 2 / (expected + (expected == 0))).sum(axis=(0, -1))
        degrees_of_freedom = np.maximum(np.count_nonzero(class_sizes, axis=-1) - 1, 1)
        # The square root is an upper bound, and still ranks the p-values that underflow.
        return np.minimum(-ndtri(chdtrc(degrees_of_freedom, chi_square) / 2), np.sqrt(chi_square))

    def make_perturbed_table(self) -> Floats:
        shares = np.where(np.arange(len(self.classes)) == self.event_index, 0.51, 0.49)
        return np.array([shares, 1 - shares]) * self.class_weights


class MutualInformation(Objective):
    """The mutual information of the bin and the class, in nats."""

    name = "mutual_information"
    targets = frozenset({"multiclass"})

    def score(self, bins: BinStatistics) -> Floats:
        totals, share = bins.totals, bins.share
        assert isinstance(totals, MulticlassTotals)
        scores = np.zeros(share.size)
        for class_counts, class_weight in zip(bins.sums, totals.class_weights, strict=True):
            _add_relative_entropy(class_counts.ravel(), share.ravel(), class_weight, scores)
        return scores.reshape(share.shape) / totals.count


@compile_kernel
def _add_relative_entropy(
    counts: Floats, share: Floats, class_weight: float, scores: Floats
) -> None:
    """Add count ln(count / expected count) of one class to the score of each bin."""
    for index in range(len(scores)):
        if counts[index] > 0:
            scores[index] += counts[index] * np.log(counts[index] / (share[index] * class_weight))


def _order_by_bisection(points: Floats, weights: Floats, direction: Floats, depth: int) -> Ints:
    """Sort `points` on their first principal component, split them in two, and recurse.

    The component is oriented along `direction`, and the split explains the most variance.
    """
    deviations = points - np.average(points, axis=0, weights=weights)
    component = np.linalg.eigh((deviations.T * weights) @ deviations)[1][:, -1]
    component *= -1 if component @ direction < 0 else 1
    order = np.argsort(deviations @ component, kind="stable")
    if len(order) < 3 or not depth:
        return order
    sums = (deviations * weights[:, None])[order].cumsum(axis=0)[:-1]
    left_weights = weights[order].cumsum()[:-1]
    gains = (sums**2).sum(axis=1) / (left_weights * (weights.sum() - left_weights))
    return np.concatenate(
        [
            half[_order_by_bisection(points[half], weights[half], component, depth - 1)]
            for half in np.split(order, [gains.argmax() + 1])
        ]
    )
