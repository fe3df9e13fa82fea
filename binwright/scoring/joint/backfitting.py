"""The state of an additive logistic model that is updated one term at a time."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, pairwise, starmap
from typing import Self

import numpy as np

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats, Ints, compile_kernel

# Keeps the Newton step of a cell without rows finite.
_MIN_CURVATURE = 1e-9
_MAX_GROUP_BINS = 128  # codes fit in a byte, and the grid of two groups in the CPU cache


@dataclass
class RowOdds:
    """Each row's odds of the event. Odds, unlike log odds, need no `exp` for each row and update.

    All sums are in effective observations, so that they do not depend on the scale of the
    weights, and are exact, so that they do not depend on the order of the rows.
    """

    odds: Floats
    weights: Floats  # empty if every row has weight 1
    observation_weight: float
    rounding_offset: float  # adding and subtracting it rounds a term so that any sum is exact

    @classmethod
    def from_target(cls, target: TargetData) -> Self:
        """Start every row at the overall odds."""
        totals = target.totals
        return cls(
            np.full(len(target), totals.events / totals.non_events),
            np.empty(0) if target.weights is None else np.array(target.weights),
            totals.gradient_variance_ratio,
            math.ldexp(1.0, math.frexp(totals.count)[1]),
        )

    def add_effects(self, codes: Ints, effects: Floats) -> None:
        """Add `effects[codes]` to the log odds."""
        _multiply_odds(self.odds, codes, np.exp(effects))

    def sum_by_cell(self, codes: Ints, cell_count: int) -> tuple[Floats, Floats]:
        """Return the expected events and the hessian of the log loss in each cell."""
        sums = np.zeros((cell_count, 2))
        _accumulate_moments(self.odds, self.weights, codes, self.rounding_offset, sums)
        sums /= self.observation_weight
        return sums[:, 0], sums[:, 1] + _MIN_CURVATURE

    def compute_row_moments(self) -> tuple[Floats, Floats]:
        """Return each row's term of the two sums of `sum_by_cell`, in units of the weights."""
        events = self.odds / (1 + self.odds) * (self.weights if len(self.weights) else 1.0)
        curvatures = events / (1 + self.odds)
        for moments in events, curvatures:
            moments += self.rounding_offset
            moments -= self.rounding_offset
        return events, curvatures


@dataclass(eq=False)
class Term:
    """One term of the model. Each row is in one cell, and each cell in one bin."""

    codes: Ints  # the cell of each row
    class_counts: Floats  # (cells, 2), in units of the weights
    effects: Floats  # the log odds of each cell, with a mean of 0 over the rows
    cell_bins: Ints  # the bin of each cell

    @classmethod
    def from_codes(cls, codes: Ints, class_counts: Floats) -> Self:
        """Create a term without any effect, in which each cell is a bin."""
        return cls(codes, class_counts, np.zeros(len(class_counts)), np.arange(len(class_counts)))

    def copy_cells(self) -> Self:
        """Return a term on the same cells, without the effects and the bins."""
        return self.from_codes(self.codes, self.class_counts)

    @cached_property
    def cell_shares(self) -> Floats:
        return self.class_counts.sum(axis=1) / self.class_counts.sum()

    @property
    def bin_count(self) -> int:
        return int(self.cell_bins.max()) + 1

    @property
    def bin_effects(self) -> Floats:
        effects = np.zeros(self.bin_count)
        effects[self.cell_bins] = self.effects
        return effects

    def sum_by_bin(self, cell_values: Floats) -> Floats:
        return np.bincount(self.cell_bins, cell_values)

    def sum_by_bin_pair(self, other: Term, row_values: Floats) -> Floats:
        """Sum `row_values` over the grid of this term's bins by those of `other`."""
        grid = np.zeros((self.bin_count, other.bin_count))
        _accumulate_grid(row_values, self.codes, self.cell_bins, other.codes, other.cell_bins, grid)
        return grid


@dataclass
class AdditiveModel:
    """The log odds of each row are `intercept` plus the effect of its cell in each term."""

    rows: RowOdds
    intercept: float
    terms: dict[str, Term]

    @classmethod
    def from_terms(cls, target: TargetData, terms: Mapping[str, Term]) -> Self:
        """Create the constant model on the cells of `terms`."""
        rows = RowOdds.from_target(target)
        null_terms = {name: term.copy_cells() for name, term in terms.items()}
        return cls(rows, math.log(rows.odds[0]), null_terms)

    @property
    def bin_effects(self) -> Floats:
        """The effects of all bins of all terms."""
        return np.concatenate([term.bin_effects for term in self.terms.values()])

    def compute_responses(self, name: str, events: Floats) -> tuple[Floats, Floats]:
        """Return each cell's effect after a Newton step toward `events`, and its hessian."""
        term = self.terms[name]
        expected_events, curvatures = self.rows.sum_by_cell(term.codes, len(term.effects))
        return term.effects + (events - expected_events) / curvatures, curvatures

    def compute_observed_events(self, name: str) -> Floats:
        """Return the events of each cell, in effective observations."""
        return self.terms[name].class_counts[:, 1] / self.rows.observation_weight

    def compute_expected_events(self, name: str) -> Floats:
        term = self.terms[name]
        return self.rows.sum_by_cell(term.codes, len(term.effects))[0]

    def set_effects(self, name: str, effects: Floats) -> None:
        """Replace the effects of one term, and move their mean into the intercept."""
        term = self.terms[name]
        self.rows.add_effects(term.codes, effects - term.effects)
        mean = float(term.cell_shares @ effects)
        term.effects = effects - mean
        self.intercept += mean

    def remove_term(self, name: str) -> None:
        self.set_effects(name, np.zeros(len(self.terms[name].effects)))
        del self.terms[name]

    def get_bin_slices(self) -> dict[str, slice]:
        """Return the position of each term's bins in the vector of all bins."""
        ends = np.cumsum([term.bin_count for term in self.terms.values()]).tolist()
        return dict(zip(self.terms, starmap(slice, pairwise([0, *ends])), strict=True))

    def compute_hessian(self) -> Floats:
        """Return the hessian of the log loss in the effects of all bins of all terms."""
        curvatures = self.rows.compute_row_moments()[1]
        size = sum(term.bin_count for term in self.terms.values())
        hessian = np.zeros((size, size))
        groups = _group_terms(self.terms.values())
        for first, second in combinations_with_replacement(groups, 2):
            grid = first.term.sum_by_bin_pair(second.term, curvatures)
            block = first.indicators.T @ grid @ second.indicators
            hessian[first.bins, second.bins] = block
            hessian[second.bins, first.bins] = block.T
        return hessian / self.rows.observation_weight


@dataclass(frozen=True)
class _TermGroup:
    """Consecutive terms as one, so that one pass over the rows counts several pairs of terms."""

    term: Term  # each of its bins is a combination of one bin of each member
    indicators: Floats  # (combinations, the members' bins): 1 if the combination has the bin
    bins: slice  # the position of the members' bins in the vector of all bins

    def add_term(self, term: Term) -> _TermGroup:
        combination_count = self.term.bin_count * term.bin_count
        codes = (self.term.cell_bins * term.bin_count).astype(np.uint8)[self.term.codes]
        codes += term.cell_bins.astype(np.uint8)[term.codes]
        old_indicators = self.indicators.repeat(term.bin_count, axis=0)
        new_indicators = np.tile(np.eye(term.bin_count), (self.term.bin_count, 1))
        return _TermGroup(
            Term.from_codes(codes, np.zeros((combination_count, 2))),
            np.hstack([old_indicators, new_indicators]),
            slice(self.bins.start, self.bins.stop + term.bin_count),
        )


def _group_terms(terms: Iterable[Term]) -> list[_TermGroup]:
    groups: list[_TermGroup] = []
    for term in terms:
        if groups and groups[-1].term.bin_count * term.bin_count <= _MAX_GROUP_BINS:
            groups[-1] = groups[-1].add_term(term)
        else:
            start = groups[-1].bins.stop if groups else 0
            bins = slice(start, start + term.bin_count)
            groups.append(_TermGroup(term, np.eye(term.bin_count), bins))
    return groups


@compile_kernel
def _accumulate_grid(
    values: Floats,
    first_codes: Ints,
    first_bins: Ints,
    second_codes: Ints,
    second_bins: Ints,
    grid: Floats,
) -> None:
    for row in range(len(values)):
        first, second = first_bins[first_codes[row]], second_bins[second_codes[row]]
        grid[np.uint64(first), np.uint64(second)] += values[row]


@compile_kernel
def _multiply_odds(odds: Floats, codes: Ints, factors: Floats) -> None:
    for row in range(len(odds)):
        odds[row] *= factors[codes[row]]


@compile_kernel
def _accumulate_moments(
    odds: Floats, weights: Floats, codes: Ints, rounding_offset: float, sums: Floats
) -> None:
    for row in range(len(odds)):
        complement = 1 / (1 + odds[row])
        events = odds[row] * complement * (weights[row] if len(weights) else 1.0)
        sums[codes[row], 0] += (events + rounding_offset) - rounding_offset
        sums[codes[row], 1] += (events * complement + rounding_offset) - rounding_offset
