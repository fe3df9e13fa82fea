"""Linear constraints on the points of a `JointScorecard`.

The bins are not known before the fit, so a constraint names a bin by any value that falls in it.
`None` names the bin of missing values.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from binwright.base.arrays import Level
from binwright.base.validation import Bounds, check_fields

type BinFinder = Callable[[Level | None], int]


@dataclass(frozen=True)
class PointConstraint(ABC):
    """A convex constraint on the points of the bins of `feature`, which it keeps in the card."""

    feature: str

    def __post_init__(self) -> None:
        check_fields(self)

    @abstractmethod
    def build_constraint(self, points: Any, find_bin: BinFinder) -> Any:
        """Return a CVXPY constraint on `points`, the expression of the points of each bin."""


@dataclass(frozen=True)
class PinnedPoints(PointConstraint):
    """The bin of `value` earns exactly `points`.

    Parameters
    ----------
    feature : str
        The column name.
    value : number, text or None
        A value in the bin. None stands for a missing value.
    points : float
        The points of that bin, as the points table shows them.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(2000)
    >>> pinned = bw.PinnedPoints("income", None, 260)
    >>> card = bw.JointScorecard(event="Default", point_constraints=[pinned])
    >>> table = card.fit(loans[["income", "age"]], loans["outcome"]).table_
    >>> table.query("feature == 'income' and bin == 'missing'")["points"].tolist()
    [260.0]
    """

    value: Level | None
    points: Annotated[float, Bounds(-1e9, 1e9)]

    def build_constraint(self, points: Any, find_bin: BinFinder) -> Any:
        return points[find_bin(self.value)] == self.points


@dataclass(frozen=True)
class MaxPointRange(PointConstraint):
    """The best and the worst bin of `feature` differ by at most `limit` points.

    Parameters
    ----------
    feature : str
        The column name.
    limit : float
        The largest difference between the points of two bins.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(2000)
    >>> card = bw.JointScorecard(event="Default", point_constraints=[bw.MaxPointRange("age", 10)])
    >>> points = card.fit(loans[["age"]], loans["outcome"]).table_["points"]
    >>> float(round(points.max() - points.min(), 4))
    10.0
    """

    limit: Annotated[float, Bounds(0, 1e9)]

    def build_constraint(self, points: Any, find_bin: BinFinder) -> Any:
        return points.max() - points.min() <= self.limit


@dataclass(frozen=True)
class NoBetterThan(PointConstraint):
    """The bin of `value` earns at most the points of the bin of `reference`.

    Parameters
    ----------
    feature : str
        The column name.
    value, reference : number, text or None
        A value in each of the two bins. None stands for a missing value.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(2000)
    >>> constraint = bw.NoBetterThan("age", None, reference=20)
    >>> card = bw.JointScorecard(event="Default", point_constraints=[constraint])
    >>> missing, young = card.fit(loans[["age"]], loans["outcome"]).points({"age": [None, 20]})
    >>> bool(missing <= young)
    True
    """

    value: Level | None
    reference: Level | None

    def build_constraint(self, points: Any, find_bin: BinFinder) -> Any:
        return points[find_bin(self.value)] <= points[find_bin(self.reference)]
