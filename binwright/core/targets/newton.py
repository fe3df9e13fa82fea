"""One Newton step of a logistic model as a target: the mean of a bin is its new log-odds term."""

from dataclasses import dataclass

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.bins import BinStatistics
from binwright.core.counts import Counts
from binwright.core.objectives import Objective
from binwright.core.totals import Sums, TargetModel, Totals
from binwright.inputs.exact_sums import round_for_exact_sums


@dataclass(frozen=True, slots=True)
class NewtonTotals(TargetModel):
    """The channels are the non-events, the events, H = sum(h) and Z = sum(h f - g).

    g and h are a row's weighted gradient and hessian of the loss, and f is the feature's current
    term. The class channels keep the size constraints in units of rows.
    """

    binary_totals: Totals
    regularization: float = 0.0  # added to H: an L2 penalty on each bin's term

    target_type = "newton"

    @property
    def count(self) -> float:
        return self.binary_totals.count

    @property
    def row_weight(self) -> float:  # type: ignore[override]
        return self.binary_totals.row_weight

    @property
    def class_totals(self) -> Totals:
        return self.binary_totals

    def get_class_counts(self, sums: Sums) -> tuple[Floats, Floats]:
        return sums[0], sums[1]

    def compute_count(self, sums: Sums) -> Floats:
        return sums[0] + sums[1]

    def compute_curve(self, sums: Sums) -> tuple[Floats, Floats]:
        return sums[2], sums[3]

    def compute_mean(self, sums: Sums) -> Floats:
        curvature = sums[2] + self.regularization
        return sums[3] / np.where(curvature > 0, curvature, np.inf)

    def compute_z_score(self, left: Sums, right: Sums) -> Floats:
        unit = self.binary_totals.gradient_variance_ratio
        first, second = left[2] + self.regularization, right[2] + self.regularization
        precision = first * second / np.maximum(first + second, 1e-300) / unit
        return (self.compute_mean(right) - self.compute_mean(left)) * np.sqrt(precision)

    def make_perturbed_table(self) -> Floats:
        totals = self.binary_totals
        hessian = totals.non_events * totals.rate
        rows = [[totals.non_events, totals.events, hessian, step * hessian] for step in (-0.1, 0.1)]
        return np.array(rows) / 2


class NewtonGain(Objective):
    """The second-order decrease of the loss per row: Z**2 / (2 (H + regularization)) / rows."""

    name = "newton_gain"
    targets = frozenset({"newton"})

    def score(self, bins: BinStatistics) -> Floats:
        return bins.sums[3] * bins.mean / (2 * bins.totals.count)


def build_newton_counts(
    counts: Counts, hessians: Floats, means: Floats, regularization: float = 0.0
) -> Counts[NewtonTotals]:
    """Add to the binary `counts` each regular cell's H, and the Z that gives it this mean.

    A period's part of H follows its part of the rows, and its part of Z also has the deviation of
    its events from the cell's event rate.
    """
    values = counts.cells()[0]
    table = counts.count_bins(values[:-1])[: len(values)]
    period_shares = table.sum(axis=2) / table.sum(axis=(1, 2))[:, None]
    deviations = table[..., 1] - period_shares * table[..., 1].sum(axis=1, keepdims=True)
    period_hessians = hessians[:, None] * period_shares
    channels = period_hessians, period_hessians * means[:, None] + deviations
    rounded = (round_for_exact_sums(channel.ravel()).reshape(channel.shape) for channel in channels)
    return counts.replace_cells(
        values,
        np.dstack([table, *rounded]),
        totals=NewtonTotals(counts.totals, regularization),
        special_and_missing_counts=np.pad(
            counts.special_and_missing_counts, [(0, 0), (0, 0), (0, 2)]
        ),
    )
