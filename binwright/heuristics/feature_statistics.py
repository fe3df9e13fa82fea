"""Statistics of a numerical feature, for the unsupervised methods."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.axis import WeightedEcdf
from binwright.core.bins import Grid
from binwright.core.problem import Problem

_MAX_FLOAT = np.finfo(float).max


@dataclass
class FeatureStatistics:
    """Weighted statistics in which an infinity counts as the nearest finite value.

    Statistics are in multiples of `unit`, so that no sum or square overflows.
    """

    problem: Problem

    @cached_property
    def finite_range(self) -> tuple[float, float]:
        lower, upper = self.problem.counts.find_adjacent_values(np.array([-np.inf, _MAX_FLOAT]))
        return (float(upper[0]), float(lower[1])) if upper[0] <= lower[1] else (0.0, 0.0)

    @cached_property
    def unit(self) -> float:
        """The scale factor: a power of two, so that division by it is exact."""
        return math.ldexp(0.5, math.frexp(max(map(abs, self.finite_range)))[1])

    @cached_property
    def mean(self) -> float:
        total = sum((values * weights).sum() for values, weights in self._weighted_values)
        return float(total) / self.problem.counts.regular_count

    @cached_property
    def standard_deviation(self) -> float:
        total = sum(
            ((values - self.mean) ** 2 * weights).sum() for values, weights in self._weighted_values
        )
        return math.sqrt(total / self.problem.counts.regular_count)

    def scale_values(self, values: Floats) -> Floats:
        return np.clip(values, *self.finite_range) / self.unit

    def unscale_values(self, points: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return points * self.unit

    def compute_equal_width_cuts(self, interval_count: int) -> Floats:
        low, high = self.scale_values(np.array(self.finite_range))
        return self.unscale_values(
            low + (high - low) * np.arange(1, interval_count) / interval_count
        )

    def build_grid(self, quantile_cuts: Floats) -> Grid:
        """Combine `quantile_cuts` with as many equal-width cuts, which cover sparse regions."""
        counts = self.problem.counts
        if self.problem.candidates != "auto":
            return counts.grid(quantile_cuts)
        return counts.grid(
            counts.snap_cuts(
                np.append(quantile_cuts, self.compute_equal_width_cuts(len(quantile_cuts)))
            )
        )

    def accumulate_deviations(self, grid: Grid) -> Floats:
        """Return the cumulative weighted deviation from the mean at each node of `grid`."""
        sums = np.zeros(grid.last_node + 1)
        for ecdf, (values, weights) in zip(
            self.problem.counts.axis.support, self._weighted_values, strict=True
        ):
            cumulative = np.cumulative_sum((values - self.mean) * weights, include_initial=True)
            sums += WeightedEcdf(ecdf.values, cumulative).accumulate_weights(grid.cuts)
        return sums

    @cached_property
    def _weighted_values(self) -> list[tuple[Floats, Floats | float]]:
        return [
            (self.scale_values(values), np.diff(cumulative) if len(cumulative) else 1.0)
            for values, cumulative in self.problem.counts.axis.support
        ]
