"""The per-row data of a continuous target."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from binwright.aggregation.sorted_data import SortedTargetData, accumulate_rows
from binwright.base.arrays import Floats, Ints, compile_kernel
from binwright.base.errors import BinwrightError
from binwright.core.axis import WeightedEcdf
from binwright.core.targets.continuous import ContinuousTotals
from binwright.inputs.exact_sums import round_for_exact_sums, round_in_place

# A squared deviation below this fraction of the sum of all keeps under 12 bits when it is rounded.
_MIN_RESOLVED_SHARE = 2.0**-39


@dataclass(frozen=True)
class ContinuousData(SortedTargetData[ContinuousTotals]):
    """`outcomes` holds a finite number for each row."""

    @cached_property
    def totals(self) -> ContinuousTotals:
        order_statistics = self.order_statistics
        weight = float(len(self) if self.weights is None else self.weights.sum())
        return build_continuous_totals(
            weight,
            [float(terms.sum()) for terms in self.channel_terms],
            order_statistics,
            len(self),
            row_weight=self._compute_row_weight(weight),
            observation_weight=self._observation_weight * self.design_effect,
        )

    def _apply_design_effect(self, effect: float) -> ContinuousTotals:
        return replace(self.totals, observation_weight=self._observation_weight * effect)

    def _compute_residuals(self) -> Floats:
        deviations = self._compute_deviations()
        return deviations - np.average(deviations, weights=self.weights)

    def _sum_channels(self, rows: Ints | slice, cell_indices: Ints, cell_count: int) -> Floats:
        channels = self._get_weights(rows), *(terms[rows] for terms in self.channel_terms)
        return np.column_stack([np.bincount(cell_indices, terms, cell_count) for terms in channels])

    def _build_channels(self, support: WeightedEcdf, rows: Ints) -> tuple[WeightedEcdf, ...]:
        cumulative_sums = (accumulate_rows(terms, rows) for terms in self.channel_terms)
        return support, *(WeightedEcdf(support.values, sums) for sums in cumulative_sums)

    @cached_property
    def _observation_weight(self) -> float:
        return self._compute_observation_weight(slice(None))

    @cached_property
    def order_statistics(self) -> tuple[float, float, float]:
        """The minimum, median and maximum. The median is a centre that no outlier can move."""
        values = self.outcomes if self.weights is None else self.outcomes[self.weights > 0]
        if not len(values):
            raise BinwrightError("no row has a weight above zero")
        middle = len(values) // 2
        values = np.partition(values, middle)
        return (
            float(values[: middle + 1].min()),
            float(values[middle]),
            float(values[middle:].max()),
        )

    def _compute_deviations(self) -> Floats:
        minimum, center, maximum = self.order_statistics
        values = self.outcomes if self.weights is None else self.outcomes.clip(minimum, maximum)
        deviations = values - center
        deviations /= _compute_scale(minimum, center, maximum)
        return deviations

    def _compute_moment_terms(self) -> list[Floats]:
        deviations = self._compute_deviations()
        linear_terms = deviations if self.weights is None else self.weights * deviations
        return [linear_terms, linear_terms * deviations]

    @cached_property
    def channel_terms(self) -> list[Floats]:
        """Each row's term of the channels after the weight, rounded to make their sums exact."""
        terms = self._compute_moment_terms()
        if _are_mostly_resolved(terms[1], _MIN_RESOLVED_SHARE * float(terms[1].sum())):
            for values in terms:
                round_in_place(values)
            return terms
        rounded_terms = list(map(round_for_exact_sums, terms))
        residuals = np.subtract(terms, rounded_terms)
        # An outlier's own residual is negligible, and would coarsen the rounding of the others.
        residuals[np.abs(residuals) < 1e-13 * np.abs(terms)] = 0.0
        return [*rounded_terms, *map(round_for_exact_sums, residuals)]


def build_continuous_totals(
    weight: float,
    sums: list[float],
    order_statistics: tuple[float, float, float],
    row_count: int,
    *,
    row_weight: float,
    observation_weight: float,
) -> ContinuousTotals:
    """Return the totals, given the `sums` of `ContinuousData.channel_terms` over all rows."""
    minimum, center, maximum = order_statistics
    mean_deviation = sum(sums[0::2]) / weight
    variance = sum(sums[1::2]) / weight - mean_deviation**2
    if not variance > 0:
        raise BinwrightError(
            f"the target is constant at {center:g} in the rows with a weight above zero; "
            f"expected at least two distinct values (n_samples={row_count})"
        )
    return ContinuousTotals(
        weight=weight,
        row_weight=row_weight,
        observation_weight=observation_weight,
        center=center,
        scale=_compute_scale(minimum, center, maximum),
        mean_deviation=mean_deviation,
        deviation_variance=variance,
        minimum=minimum,
        maximum=maximum,
    )


def _compute_scale(minimum: float, center: float, maximum: float) -> float:
    """Return a power of two, so that equal means of an integer target stay exactly equal."""
    return math.ldexp(1.0, math.frexp(max(maximum - center, center - minimum))[1])


@compile_kernel
def _are_mostly_resolved(squares: Floats, threshold: float) -> bool:
    """Return whether at least half of the positive `squares` exceed `threshold`."""
    balance = 0
    for index in range(len(squares)):
        balance += 2 * (squares[index] > threshold) - (squares[index] > 0)
    return balance >= 0
