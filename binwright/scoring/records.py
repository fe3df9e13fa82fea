"""The records that a fitted scorecard consists of. Their field names are JSON keys."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.core.trend import classify_shape
from binwright.results.binning import Binning
from binwright.results.binning_2d import Binning2D


@dataclass(frozen=True)
class CoefficientEstimate:
    """A regression coefficient. `std_error` and `p_value` are None for a penalized fit."""

    coefficient: float
    std_error: float | None
    p_value: float | None


@dataclass(frozen=True)
class PointsTerm[B: Binning | Binning2D]:
    """One addend of a score: bins, and the points of each."""

    binning: B
    points: tuple[float, ...]  # by bin index
    unseen_points: float
    # Of a jointly fitted term: the standard error of each bin's points, and the log likelihood
    # that the card loses without the term.
    std_errors: tuple[float, ...] = field(default=(), kw_only=True)
    contribution: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        bin_count = len(self.binning.woe)
        if len(self.points) != bin_count or len(self.std_errors) not in (0, bin_count):
            raise BinwrightError(
                f"points of feature {self.name!r} must have one value for each of its "
                f"{bin_count} bins, got {len(self.points)}"
            )

    @property
    def name(self) -> str:
        return self.binning.name

    @cached_property
    def points_by_bin(self) -> Floats:
        """`points` followed by `unseen_points`, which the unseen bin index -1 selects."""
        return np.array([*self.points, self.unseen_points])


@dataclass(frozen=True)
class ScorecardTerm(PointsTerm[Binning]):
    """One feature of a scorecard. Only a regression on WoE gives it an `estimate` and a `vif`."""

    binning: Binning
    estimate: CoefficientEstimate | None = None
    vif: float | None = None

    @property
    def trend(self) -> str:
        """The shape of the risk that the points assign to the regular bins."""
        return classify_shape([-points for points in self.points[: self.binning.n_bins]])


@dataclass(frozen=True)
class InteractionTerm(PointsTerm[Binning2D]):
    """Points for rectangles over two features of the card."""

    binning: Binning2D


type CardTerm = ScorecardTerm | InteractionTerm


@dataclass(frozen=True)
class Performance:
    """The ranking metrics of a score."""

    auc: float
    ks: float

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    def to_dict(self) -> dict[str, float]:
        return {"auc": self.auc, "gini": self.gini, "ks": self.ks}
