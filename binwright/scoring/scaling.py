"""The linear conversion between log odds and points."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, Self

import numpy as np

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.base.validation import Bounds, check_fields


@dataclass(frozen=True)
class Scaling:
    """`base_points` at `odds` non-events to one event; `pdo` more points double the odds."""

    base_points: float = 600.0
    odds: float = 50.0
    pdo: float = 20.0
    whole_points: bool = False

    def __post_init__(self) -> None:
        for name in "odds", "pdo":
            if not getattr(self, name) > 0:
                raise BinwrightError(f"{name} must be above 0, not {getattr(self, name)!r}")

    @property
    def factor(self) -> float:
        """The number of points for each unit of log odds."""
        return self.pdo / math.log(2)

    @property
    def offset(self) -> float:
        """The score at even odds."""
        return self.base_points - self.factor * math.log(self.odds)

    def compute_term_points(self, intercept: Any, effects: Any, term_count: int) -> Any:
        """Convert one term's log odds `effects` to points, with its equal part of `intercept`."""
        return (self.offset - self.factor * intercept) / term_count - self.factor * effects

    def round_points(self, points: Floats) -> Floats:
        # Adding 0.0 converts -0.0 to 0.0.
        return np.rint(points) + 0.0 if self.whole_points else points

    def compute_log_odds(self, scores: Floats) -> Floats:
        """Return the log odds of the event for each score."""
        return (self.offset - scores) / self.factor

    def compute_probability(self, scores: Floats) -> Floats:
        """Return the probability of the event for each score."""
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-self.compute_log_odds(scores)))


@dataclass(kw_only=True, eq=False, repr=False)
class ScalingOptions:
    """The options that define a `Scaling`, stored as given; `Scorecard` documents each."""

    base_points: Annotated[float, Bounds(-1e9, 1e9)] = 600
    odds: Annotated[float, Bounds(1e-9, 1e9)] = 50
    pdo: Annotated[float, Bounds(1e-9, 1e9)] = 20
    whole_points: bool = False

    @classmethod
    def split_options(cls, options: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """Return the validated options of this class, and the remaining options of `bw.fit`."""
        fit_options = dict(options)
        names = [field.name for field in fields(cls) if field.name in options]
        card_options = cls(**{name: fit_options.pop(name) for name in names})
        card_options.build_scaling()
        return card_options, fit_options

    def build_scaling(self) -> Scaling:
        """Validate the options, also those of a subclass, and return their `Scaling`."""
        check_fields(self)
        return Scaling(
            float(self.base_points), float(self.odds), float(self.pdo), bool(self.whole_points)
        )
