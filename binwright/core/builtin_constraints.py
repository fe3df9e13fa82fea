"""The built-in constraints, most of which correspond to an option of `bw.fit`."""

from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist

import numpy as np

from binwright.base.arrays import Bools, Floats
from binwright.base.validation import check_number
from binwright.core.bins import Bins, split_channels
from binwright.core.constraints import (
    BinConstraint,
    MinBinSize,
    MinSizeConstraint,
    PairConstraint,
    SumConstraint,
)
from binwright.core.totals import TargetModel

# A bin exactly at a limit satisfies it, although 0.07 * 100 > 7 in floating point.
_LIMIT_TOLERANCE = 1e-12
PURE_BIN_EXPECTED_ROWS = 10


@dataclass(frozen=True)
class MinShare(MinSizeConstraint):
    share: float

    def compute_min_size(self, totals: TargetModel) -> MinBinSize:
        return MinBinSize(count=self.share * totals.count * (1 - _LIMIT_TOLERANCE))

    def __str__(self) -> str:
        return f"min_share={self.share:g}"


@dataclass(frozen=True)
class MinClassCounts(MinSizeConstraint):
    non_events: float = 0
    events: float = 0

    def compute_min_size(self, totals: TargetModel) -> MinBinSize:
        return MinBinSize(
            0.0, self.non_events * (1 - _LIMIT_TOLERANCE), self.events * (1 - _LIMIT_TOLERANCE)
        )

    def __str__(self) -> str:
        limits = {"min_events": self.events, "min_non_events": self.non_events}
        return ", ".join(f"{name}={minimum:g}" for name, minimum in limits.items() if minimum)


@dataclass(frozen=True)
class MaxShare(BinConstraint):
    share: float

    def allows(self, bins: Bins) -> Bools:
        return bins.share <= self.share * (1 + _LIMIT_TOLERANCE)

    def __str__(self) -> str:
        return f"max_share={self.share:g}"


@dataclass(frozen=True)
class MinPureBinSize(BinConstraint):
    """A bin may lack a class only if `PURE_BIN_EXPECTED_ROWS` observations of it are expected."""

    non_events: bool = True
    events: bool = True
    is_minimum = True

    def compute_min_counts(self, totals: TargetModel) -> tuple[float, float]:
        """Return the minimum weight of a bin without non-events, and of one without events."""
        totals = totals.class_totals
        scaled_min_count = PURE_BIN_EXPECTED_ROWS * totals.count * (1 - _LIMIT_TOLERANCE)
        return (
            scaled_min_count / totals.non_event_observations if self.non_events else 0.0,
            scaled_min_count / totals.event_observations if self.events else 0.0,
        )

    def allows(self, bins: Bins) -> Bools:
        without_non_events, without_events = self.compute_min_counts(bins.totals)
        return ((bins.non_events > 0.0) | (bins.count >= without_non_events)) & (
            (bins.events > 0.0) | (bins.count >= without_events)
        )

    def __str__(self) -> str:
        return "both classes in each small bin"


@dataclass(frozen=True)
class MinRateGap(PairConstraint):
    gap: float

    def allows(self, left: Bins, right: Bins) -> Bools:
        # The mean of a continuous target has no fixed scale, so its tolerance is relative.
        is_continuous = left.totals.target_type == "continuous"
        tolerance = 1e-9 * self.gap if is_continuous else _LIMIT_TOLERANCE
        return np.abs(right.mean - left.mean) >= self.gap - tolerance

    def __str__(self) -> str:
        return f"min_rate_gap={self.gap:g}"


@dataclass(frozen=True)
class MaxPValue(PairConstraint):
    """Adjacent bins must differ in the target's two-sided test at level `p_value`."""

    p_value: float

    def allows(self, left: Bins, right: Bins) -> Bools:
        z_scores = left.totals.compute_significance(left.sums, right.sums)
        return z_scores >= -NormalDist().inv_cdf(self.p_value / 2)

    def __str__(self) -> str:
        return f"max_pvalue={self.p_value:g}"


@dataclass(frozen=True)
class MaxPeriodReversal(PairConstraint):
    """No period may reverse the means of adjacent bins by more than `max_z` standard errors."""

    max_z: float

    def allows(self, left: Bins, right: Bins) -> Bools:
        z_scores = left.totals.compute_z_score(
            split_channels(left.by_period), split_channels(right.by_period)
        )
        direction = np.sign(right.mean - left.mean)[..., None]
        return (z_scores * direction >= -self.max_z).all(axis=-1)

    def __str__(self) -> str:
        return f"max_reversal_z={self.max_z:g}"


@dataclass(frozen=True)
class MaxConcentration(SumConstraint):
    """An upper bound on the Herfindahl-Hirschman index of the regular bins.

    The index is the sum of the bins' squared shares of all rows. It is 1 / k for k equal bins that
    contain every row. This is a `SumConstraint`, so it needs a method such as "milp".

    Parameters
    ----------
    limit : float
        The maximum index, from 0 to 1.

    Examples
    --------
    >>> import binwright as bw
    >>> x, y = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> bw.fit(x, y, method="milp", constraints=[bw.MaxConcentration(0.5)]).cuts
    (1.0,)
    """

    limit: float

    def __post_init__(self) -> None:
        check_number("the limit of MaxConcentration", self.limit, Real, 0, 1)

    def cost(self, bins: Bins) -> Floats:
        return bins.share**2

    def __str__(self) -> str:
        return f"MaxConcentration({self.limit:g})"


@dataclass(frozen=True)
class DemographicParity(BinConstraint):
    """Every stratum must be about equally likely to fall into each regular bin.

    A stratum's share of a bin is the fraction of its regular rows that the bin holds. The fit
    needs `strata`, a label for each row.

    Parameters
    ----------
    max_gap : float
        The maximum difference between two strata's shares of one bin, from 0 to 1.

    Examples
    --------
    >>> import binwright as bw
    >>> x, y, groups = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1], list("aaababbb")
    >>> constraints = [bw.DemographicParity(0.2)]
    >>> bw.fit(x, y).n_bins, bw.fit(x, y, strata=groups, constraints=constraints).n_bins
    (2, 1)
    """

    max_gap: float

    def __post_init__(self) -> None:
        check_number("the max_gap of DemographicParity", self.max_gap, Real, 0, 1)

    def allows(self, bins: Bins) -> Bools:
        totals = bins.strata.regular_weights
        weights = bins.totals.compute_count(split_channels(bins.by_stratum))
        shares = weights[..., totals > 0] / totals[totals > 0]
        gaps = shares.max(axis=-1, initial=0.0) - shares.min(axis=-1, initial=1.0)
        return gaps <= self.max_gap + _LIMIT_TOLERANCE

    def __str__(self) -> str:
        return f"DemographicParity({self.max_gap:g})"


@dataclass(frozen=True)
class FixedCuts(BinConstraint):
    """No bin may span a fixed cut."""

    values: tuple[float, ...]  # as the user gave them
    cells: tuple[float, ...]  # snapped to the axis, without the cuts that only add an empty bin

    def allows(self, bins: Bins) -> Bools:
        cells = np.array(self.cells)
        return cells.searchsorted(bins.upper) <= cells.searchsorted(bins.lower, "right")

    def covers_segment(self, bins: Bins) -> Bools:
        """Return whether each bin reaches from one fixed cut, or end of the axis, to the next."""
        edges = np.array([-np.inf, *self.cells, np.inf])
        return edges.searchsorted(bins.upper, "right") - edges.searchsorted(bins.lower) >= 2

    def __str__(self) -> str:
        return f"fixed_cuts=[{', '.join(f'{value:.15g}' for value in self.values)}]"
