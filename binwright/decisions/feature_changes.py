"""The changes that one feature of a row can make, each with its new value and its distance."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from binwright.base.arrays import Floats, Ints, Level
from binwright.core.layout import Layout
from binwright.decisions.states import map_states
from binwright.results.binning import Binning

type Direction = Literal["increase", "decrease"]

DIRECTIONS = ("increase", "decrease")
_MAX_VALUE_DECIMALS = 6  # the decimals of the current value that a new value may have too


class Choices(NamedTuple):
    """The current state of a feature, and then each state that it may change to."""

    states: Ints
    distances: Floats


@dataclass(frozen=True)
class FeatureChanges:
    """A feature may change to any regular state whose bin had training rows."""

    binning: Binning
    states: Layout
    is_immutable: bool = False
    direction: Direction | None = None
    scale: float | None = None  # the change of the value that has distance 1

    def list_choices(self, state: int, value: Level | None) -> Choices:
        """Return the choices of a row that has `value`, which is in `state`."""
        is_regular = 0 <= state < self.states.regular_bin_count
        targets = self._populated_states[self._populated_states != state]
        # A missing, special or unnamed value has no position from which to increase or decrease.
        if self.is_immutable or (self.direction and not is_regular):
            targets = targets[:0]
        elif self.direction:
            targets = targets[(targets > state) == (self.direction == "increase")]
        if not (is_regular and len(targets)) or self.binning.kind == "categorical":
            distances: Floats = np.ones(len(targets))
        else:
            distances = self._compute_distances(state, value, targets)
        return Choices(np.append(state, targets), np.append(0.0, distances))

    def find_new_value(self, state: int, value: Level | None, new_state: int) -> Level:
        """Return the value of `new_state` that is nearest to the current `value`."""
        states = self.states
        is_regular = 0 <= state < states.regular_bin_count
        if states.kind == "categorical":
            return states.groups[new_state][
                -1 if is_regular and states.ordered and new_state < state else 0
            ]
        decimals = max(map(_count_decimals, states.cuts), default=0)
        if is_regular:
            decimals = max(decimals, min(_count_decimals(float(value or 0)), _MAX_VALUE_DECIMALS))
        is_increase = new_state > state if is_regular else new_state > 0
        edge = states.cuts[new_state - is_increase] if states.cuts else 0.0
        is_edge_inside = is_increase == (states.closed == "left")
        if is_edge_inside and edge not in states.special_bin_indices:
            return edge
        while True:  # take the largest step that stays in the state and misses the special values
            step = (1 if is_increase else -1) * Decimal(10) ** -decimals
            candidate = float(Decimal(repr(edge)) + step)
            if candidate == edge:
                return float(np.nextafter(edge, np.inf if is_increase else -np.inf))
            if states.assign_bins(np.array([candidate]), self.binning.name)[0] == new_state:
                return candidate
            decimals += 1

    def _compute_distances(self, state: int, value: Level | None, targets: Ints) -> Floats:
        """Return the share of the training rows that each change passes, or else use `scale`."""
        shares = self._regular_shares
        if self.binning.kind == "ordinal":
            positions = (shares.cumsum() - shares / 2)[self._own_bins]
            return np.abs(positions[targets] - positions[state])
        values = np.append(
            float(value or 0), np.take(self.states.cuts, targets - (targets > state))
        )
        if self.scale is not None:
            return np.abs(values[1:] - values[0]) / self.scale
        # Rows are taken as uniform within a bin, and as at the middle of an unbounded bin.
        cuts = self.binning.layout.cuts
        positions = np.zeros(len(values))
        if cuts:
            positions = np.interp(
                values, cuts, shares.cumsum()[:-1], shares[0] / 2, 1 - shares[-1] / 2
            )
        return np.abs(positions[1:] - positions[0])

    @cached_property
    def _own_bins(self) -> Ints:
        return map_states(self.states, self.binning.layout)[: self.states.regular_bin_count]

    @cached_property
    def _regular_shares(self) -> Floats:
        counts = np.array([sum(pair) for pair in self.binning.counts[: self.binning.n_bins]])
        return counts / (counts.sum() or 1)

    @cached_property
    def _populated_states(self) -> Ints:
        return np.flatnonzero(np.append(self._regular_shares, 0)[self._own_bins])


def _count_decimals(value: float) -> int:
    exponent = Decimal(repr(value)).normalize().as_tuple().exponent
    return max(-exponent, 0) if isinstance(exponent, int) else 0
