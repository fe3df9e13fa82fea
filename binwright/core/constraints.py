"""The constraint base classes. Methods and the evaluator depend only on these interfaces."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from binwright.base.arrays import Bools, Floats
from binwright.core.bins import Bins
from binwright.core.totals import TargetModel


class Constraint:
    """A condition on the regular bins. Messages identify it by its `str`."""

    def __str__(self) -> str:
        has_repr = type(self).__repr__ is not object.__repr__
        return repr(self) if has_repr else type(self).__name__


class BinConstraint(Constraint, ABC):
    """Base class for a constraint on each bin separately. Implement `allows`.

    Attributes
    ----------
    is_minimum : bool, default False
        Set it to True if `allows` depends only on the two class counts and is non-decreasing in
        both. A binning with a single bin is then exempt, because no other binning can do better.

    Examples
    --------
    >>> import binwright as bw
    >>> class MinFiveRows(BinConstraint):
    ...     is_minimum = True
    ...
    ...     def allows(self, bins):
    ...         return bins.count >= 5
    >>> x, y = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> bw.fit(x, y).n_bins, bw.fit(x, y, constraints=[MinFiveRows()]).n_bins
    (2, 1)
    """

    is_minimum: ClassVar[bool] = False

    @abstractmethod
    def allows(self, bins: Bins) -> Bools:
        """Return a boolean array that is True for each allowed bin."""


class PairConstraint(Constraint, ABC):
    """Base class for a constraint on each pair of adjacent bins. Implement `allows`.

    Examples
    --------
    >>> import binwright as bw
    >>> class MaxWoeStep(PairConstraint):
    ...     def allows(self, left, right):
    ...         return abs(right.woe - left.woe) <= 1
    >>> x, y = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> bw.fit(x, y).n_bins, bw.fit(x, y, constraints=[MaxWoeStep()]).n_bins
    (2, 1)
    """

    @abstractmethod
    def allows(self, left: Bins, right: Bins) -> Bools:
        """Return a boolean array that is True where `left[i]` may directly precede `right[i]`."""


class TripleConstraint(Constraint, ABC):
    """Base class for a constraint on every three consecutive bins. Implement `allows`.

    Examples
    --------
    >>> import binwright as bw
    >>> class NoSpike(TripleConstraint):
    ...     def allows(self, left, middle, right):
    ...         return abs(middle.mean - (left.mean + right.mean) / 2) <= 0.2
    >>> x, y = [1] * 4 + [2] * 4 + [3] * 4, [0, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1]
    >>> bw.fit(x, y, trend="none", constraints=[NoSpike()]).n_bins
    2
    """

    @abstractmethod
    def allows(self, left: Bins, middle: Bins, right: Bins) -> Bools:
        """Return a boolean array that is True where the three bins at `i` may be consecutive."""


class SumConstraint(Constraint, ABC):
    """Base class for an upper bound on the sum of the bins' costs. Implement `cost`.

    Attributes
    ----------
    limit : float
        The maximum total cost.

    Examples
    --------
    >>> import binwright as bw
    >>> class MaxTotalWoe(SumConstraint):
    ...     limit = 2.0
    ...
    ...     def cost(self, bins):
    ...         return abs(bins.woe)
    >>> x, y = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> bw.fit(x, y, method="milp", constraints=[MaxTotalWoe()]).n_bins
    1
    """

    limit: float

    @abstractmethod
    def cost(self, bins: Bins) -> Floats:
        """Return the cost of each bin."""

    def is_satisfied(self, bins: Bins) -> bool:
        return bool(self.cost(bins).sum() <= self.limit + 1e-12)


@dataclass(frozen=True)
class BinCount(Constraint):
    """The inclusive bounds on the number of regular bins."""

    min_count: int
    max_count: int

    def __str__(self) -> str:
        return f"min_bins={self.min_count}, max_bins={self.max_count}"


class MinBinSize(NamedTuple):
    """Lower bounds on the weighted counts of a bin."""

    count: float = 0.0  # type: ignore[assignment]
    non_events: float = 0.0
    events: float = 0.0


class MinSizeConstraint(BinConstraint):
    """A minimum size for every bin, which solvers also use to restrict the candidate cuts."""

    is_minimum = True

    @abstractmethod
    def compute_min_size(self, totals: TargetModel) -> MinBinSize: ...

    def allows(self, bins: Bins) -> Bools:
        min_size = self.compute_min_size(bins.totals)
        allowed = bins.count >= min_size.count
        if min_size.non_events or min_size.events:
            allowed &= np.logical_and(
                bins.non_events >= min_size.non_events, bins.events >= min_size.events
            )
        return allowed
