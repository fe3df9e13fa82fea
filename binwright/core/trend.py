"""The shapes of the event rate across the bins, and the checks of rates against them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from binwright.base.arrays import Bools, Floats, compile_subroutine
from binwright.core.bins import Bins
from binwright.core.constraints import Constraint, TripleConstraint

# A shape is a sequence of phases, in which the rate strictly rises (1), strictly falls (-1) or is
# unconstrained (0). A phase may be empty, so a monotone sequence is also a valid peak.
PHASES: dict[str, tuple[int, ...]] = {
    "ascending": (1,),
    "descending": (-1,),
    "peak": (1, -1),
    "valley": (-1, 1),
    "none": (0,),
}
TRENDS: dict[str, tuple[str, ...]] = {
    "auto": ("ascending", "descending", "peak", "valley"),
    "monotone": ("ascending", "descending"),
    # These two also need a `Curvature` constraint.
    "convex": ("valley",),
    "concave": ("peak",),
} | {shape: (shape,) for shape in PHASES}
CURVATURE_SIGNS = {"convex": 1, "concave": -1}
CURVATURE_TOLERANCE = 1e-12  # means on a straight line are convex, whatever their rounding

# Above this number of distinct values, the gain by chance is almost constant.
TURN_THRESHOLD_MAX_CELLS = 300


@dataclass(frozen=True)
class Trend(Constraint):
    """Requires the event rates to have one of the shapes in `TRENDS[name]`."""

    name: str

    @property
    def shapes(self) -> tuple[str, ...]:
        """The allowed shapes."""
        return TRENDS[self.name]

    @property
    def direction(self) -> int:
        """The sign of the order in which groups of levels are sorted by event rate."""
        return -1 if self.name == "descending" else 1

    def is_satisfied(self, rates: Sequence[float]) -> bool:
        """Return whether `rates` have an allowed shape. Array form: `flag_trend_violations`."""
        runs = _find_run_directions(rates)
        return any(
            shape == "none" or runs in {(), PHASES[shape], PHASES[shape][:1], PHASES[shape][1:]}
            for shape in self.shapes
        )

    def __str__(self) -> str:
        return f"trend={self.name!r}"


@dataclass(frozen=True)
class Curvature(TripleConstraint):
    """The differences between adjacent means never fall ("convex") or never rise ("concave")."""

    name: str

    def compute_keys(self, bins: Bins) -> Floats:
        """Return the means, scaled and signed so that they must be convex over the bin index."""
        return CURVATURE_SIGNS[self.name] * bins.totals.standardize_means(bins.mean)

    def allows(self, left: Bins, middle: Bins, right: Bins) -> Bools:
        first, second, third = map(self.compute_keys, (left, middle, right))
        return (third - second) - (second - first) >= -CURVATURE_TOLERANCE

    def __str__(self) -> str:
        return f"trend={self.name!r}"


def get_phase_signs(shape: str) -> tuple[int, int]:
    """Return the directions of the first and the last phase of `shape`."""
    return PHASES[shape][0], PHASES[shape][-1]


@compile_subroutine
def flag_trend_violations(
    rates: Floats, signs: tuple[int, int], weights: Floats, flags: Bools
) -> None:
    """Set `flags` at each cut where `rates` violate the shape with these `get_phase_signs`.

    A peak or valley turns at the bin that minimises the total of `weights` over the flagged cuts.
    """
    first_sign, last_sign = signs
    turn_index, cost, min_cost = 0, 0.0, 0.0  # relative to a turn at the first bin
    for cut in range(len(weights)):
        cost += np.sign((rates[cut + 1] - rates[cut]) * last_sign) * weights[cut]
        if cost < min_cost:
            turn_index, min_cost = cut + 1, cost
    for cut in range(len(weights)):
        sign = first_sign if cut < turn_index else last_sign
        flags[cut] |= sign != 0 and (rates[cut + 1] - rates[cut]) * sign <= 0


def classify_shape(rates: Sequence[float]) -> str:
    """Return the shape of `rates`; "none" for a single bin or if no shape matches."""
    runs = _find_run_directions(rates)
    return next((shape for shape, phases in PHASES.items() if phases == runs), "none")


def compute_turn_threshold(cell_count: int) -> float:
    """Return the gain that trend="auto" requires of a peak or valley over a monotone shape.

    The unit is IV * events * non-events / rows, a chi-square statistic. The gain by chance grows
    with `cell_count`; on simulated noise, at most about 10% of columns exceed the threshold.
    """
    return max(4.0, 2.4 * math.log(max(cell_count, 1)))


def has_turn(shape: str) -> bool:
    return len(PHASES[shape]) > 1


def _find_run_directions(rates: Sequence[float]) -> tuple[int, ...]:
    """Return the sign of each maximal run of rising, falling or equal rates."""
    steps = (
        int(right_rate > left_rate) - int(right_rate < left_rate)
        for left_rate, right_rate in pairwise(rates)
    )
    return tuple(step for step, _ in groupby(steps))
