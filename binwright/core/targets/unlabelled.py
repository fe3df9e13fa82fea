"""The model of rows without a target, whose only channel is their weight."""

from dataclasses import dataclass

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.totals import Sums, TargetModel


@dataclass(frozen=True, slots=True)
class UnlabelledTotals(TargetModel):
    """All bins have the mean 0, so levels keep their sorted order."""

    weight: float
    row_weight: float

    target_type = "missing"

    @property
    def count(self) -> float:
        return self.weight

    def compute_count(self, sums: Sums) -> Floats:
        return sums[0]

    def compute_curve(self, sums: Sums) -> tuple[Floats, Floats]:
        return sums[0], np.zeros_like(sums[0])

    def compute_z_score(self, left: Sums, right: Sums) -> Floats:
        return np.zeros_like(left[0])

    def make_perturbed_table(self) -> Floats:
        return np.full((2, 1), self.weight / 2)
