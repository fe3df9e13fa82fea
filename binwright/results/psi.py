"""The Population Stability Index (PSI), and its distribution under the null hypothesis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats, Ints, convert_whole_counts
from binwright.base.errors import ColumnError
from binwright.base.validation import check_equal_lengths
from binwright.core.totals import TargetModel
from binwright.inputs.weights import read_weights


@dataclass(frozen=True)
class BinDistribution:
    """The weighted count of each bin and then of unseen levels, and the effective sample size."""

    counts: Floats
    effective_size: float

    @classmethod
    def from_training_counts(cls, counts: Sequence[Sequence[float]], totals: TargetModel) -> Self:
        """Build from the (bins, channels) sums of the training rows, of which none is unseen."""
        weights = totals.compute_count(tuple(np.transpose(counts)))
        return cls(np.append(weights, 0.0), totals.effective_size)

    @classmethod
    def from_bin_indices(
        cls, name: str, bin_indices: Ints, bin_count: int, weights: Any = None
    ) -> Self:
        """Count the new rows of the column `name`, given the bin index of each."""
        if not len(bin_indices):
            raise ColumnError(name, "expected at least one new row to compare, got none")
        if weights is not None:
            weights = read_weights(weights)
            check_equal_lengths({f"column {name!r}": len(bin_indices), "weights": len(weights)})
        indices = move_unseen_last(bin_indices, bin_count)
        size = TargetData(np.zeros(len(indices), bool), weights).compute_effective_size(indices)
        return cls(np.bincount(indices, weights, bin_count + 1).astype(np.float64), size)

    @property
    def shares(self) -> Floats:
        return self.counts / self.counts.sum()


@dataclass(frozen=True)
class PsiResult:
    """The change in the shares of the bins between the training rows and new rows."""

    fitted: BinDistribution
    new: BinDistribution

    @cached_property
    def terms(self) -> Floats:
        """Each bin's term of the PSI.

        A bin that is empty in one sample counts as half a row there, capped at its share in the
        other sample, so that a rare bin that is absent from a small sample contributes 0.
        """
        fitted, new = self.fitted.shares, self.new.shares
        fitted, new = (
            np.where(fitted > 0, fitted, np.minimum(0.5 / self.fitted.effective_size, new)),
            np.where(new > 0, new, np.minimum(0.5 / self.new.effective_size, fitted)),
        )
        ratios = np.divide(new, fitted, out=np.ones_like(fitted), where=fitted > 0)
        return (new - fitted) * np.log(ratios)

    @property
    def psi(self) -> float:
        return float(self.terms.sum())

    def compute_threshold(self, alpha: float) -> float:
        """Return the PSI that two samples of one population exceed with probability `alpha`."""
        from scipy.special import chdtri

        nonempty_count = np.count_nonzero(self.fitted.counts + self.new.counts)
        quantile = chdtri(nonempty_count - 1, alpha) if nonempty_count > 1 else 0.0
        return float(quantile * (1 / self.fitted.effective_size + 1 / self.new.effective_size))

    def compute_p_value(self) -> float:
        """Return the p-value of the G-test, which suits small bins better than the PSI does."""
        from scipy.special import chdtrc, rel_entr

        table = np.array([part.shares * part.effective_size for part in (self.fitted, self.new)])
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        degrees = max(int(np.count_nonzero(table.any(axis=0))) - 1, 1)
        return float(chdtrc(degrees, max(2 * rel_entr(table, expected).sum(), 0)))

    def classify_shift(self, alpha: float) -> str:
        """Return "none" if the PSI is not significant, else its band by the limits 0.1 and 0.25."""
        if self.psi <= self.compute_threshold(alpha):
            return "none"
        return "slight" if self.psi < 0.1 else "moderate" if self.psi < 0.25 else "major"

    def build_columns(self, bin_labels: Sequence[str]) -> dict[str, Any]:
        """Return the columns of a PSI table, whose last row is for unseen levels."""
        return {
            "bin": [*bin_labels, "unseen"],
            "count": convert_whole_counts(self.new.counts),
            "share": self.new.shares,
            "fitted_share": self.fitted.shares,
            "psi": self.terms,
        }


def move_unseen_last(bin_indices: Ints, bin_count: int) -> Ints:
    """Replace the index -1 of unseen levels by `bin_count`."""
    return np.arange(bin_count + 1).take(bin_indices)
