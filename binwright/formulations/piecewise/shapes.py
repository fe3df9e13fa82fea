"""The shapes of a piecewise-linear function, as linear constraints on its values at the knots."""

from typing import NamedTuple

import numpy as np

from binwright.base.arrays import Floats


class SlopeSigns(NamedTuple):
    """The sign of the slope before and after a turning knot, and of its changes; 0 is any."""

    before: int = 0
    after: int = 0
    curvature: int = 0

    @property
    def has_turn(self) -> bool:
        return self.before != self.after

    def build_constraints(self, knots: Floats, turn_index: int) -> Floats:
        """Return the matrix A for which `A @ values >= 0` states the shape."""
        differences = np.diff(np.eye(len(knots)), axis=0)
        if self.curvature:
            return self.curvature * np.diff(differences / np.diff(knots)[:, None], axis=0)
        signs = np.where(np.arange(len(differences)) < turn_index, self.before, self.after)
        return (signs[:, None] * differences)[signs != 0]


SLOPE_SIGNS = {
    "ascending": SlopeSigns(1, 1),
    "descending": SlopeSigns(-1, -1),
    "peak": SlopeSigns(1, -1),
    "valley": SlopeSigns(-1, 1),
    "convex": SlopeSigns(curvature=1),
    "concave": SlopeSigns(curvature=-1),
    "none": SlopeSigns(),
}
