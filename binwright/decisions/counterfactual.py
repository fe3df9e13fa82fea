"""Counterfactuals: the changes that lift one row to a score."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import pandas as pd

from binwright.base.arrays import Level
from binwright.base.errors import BinwrightError, ColumnError
from binwright.base.validation import check_choice, check_number
from binwright.decisions.change_search import search_changes
from binwright.decisions.feature_changes import DIRECTIONS, Direction, FeatureChanges
from binwright.decisions.states import Factor, StateSpace, maximize_points
from binwright.inputs.levels import LevelColumn
from binwright.results.frame_text import format_frame
from binwright.scoring.card import Card

_SCORE_TOLERANCE = 1e-9  # for the rounding of a sum in another order


class Change(NamedTuple):
    feature: str
    value: Level | None
    new_value: Level
    new_bin: str
    points_gained: float
    distance: float


class UnreachableScoreError(BinwrightError):
    """No allowed changes reach `target_score`; `best_score` is the highest that they reach."""

    def __init__(self, target_score: float, best_score: float) -> None:
        super().__init__(target_score, best_score)
        self.target_score, self.best_score = target_score, best_score

    def __str__(self) -> str:
        return (
            f"no allowed changes reach target_score={self.target_score:g}; the highest reachable "
            f"score is {math.floor(self.best_score * 1e4 + 1e-6) / 1e4:.10g}"
        )


@dataclass(frozen=True, repr=False)
class Counterfactual:
    """The result of `Scorecard.find_counterfactual`.

    Attributes
    ----------
    initial_score, score : float
        The score before and after the changes.
    changes : dict
        The new value of each changed feature, so `{**row, **changes}` has `score`.
    table : DataFrame
        For each change, the `feature`, `value`, `new_value`, `new_bin`, `points_gained` and
        `distance`. The points of an interaction go to the later of its changed features.
    distance : float
        The sum of the distances.

    Examples
    --------
    >>> import binwright as bw
    >>> X = {"grade": ["a"] * 100 + ["b"] * 100}
    >>> y = [0] * 75 + [1] * 25 + [0] * 55 + [1] * 45
    >>> card = bw.Scorecard(whole_points=True).fit(X, y)
    >>> result = card.find_counterfactual({"grade": "b"}, target_score=500)
    >>> result.changes, result.initial_score, result.score
    ({'grade': 'a'}, 493.0, 519.0)
    """

    initial_score: float
    score: float
    records: tuple[Change, ...]

    @property
    def changes(self) -> dict[str, Level]:
        return {record.feature: record.new_value for record in self.records}

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records, columns=list(Change._fields))

    @property
    def distance(self) -> float:
        return math.fsum(record.distance for record in self.records)

    def __repr__(self) -> str:
        if not self.records:
            return f"The score {self.score:g} needs no change"
        table = format_frame(self.table, na_rep="NaN")
        return f"From {self.initial_score:g} to {self.score:g}\n{table}"


class CounterfactualSearch:
    """The allowed changes of a card's features; `Scorecard.find_counterfactual` documents them."""

    def __init__(
        self,
        card: Card,
        immutable: str | Iterable[str] = (),
        directions: Mapping[str, Direction] | None = None,
        scales: Mapping[str, float] | None = None,
    ) -> None:
        immutable = [immutable] if isinstance(immutable, str) else list(immutable)
        directions, scales = dict(directions or {}), dict(scales or {})
        for name in *immutable, *directions, *scales:
            check_choice("feature", name, card.columns)
        for name, direction in directions.items():
            check_choice("direction", direction, DIRECTIONS)
            if name in card.binnings and card.binnings[name].kind == "categorical":
                raise ColumnError(name, "a direction needs a numerical or an ordinal feature")
        for name, scale in scales.items():
            check_number(f"the scale of {name!r}", scale, Real, 1e-100, 1e100)
            if name in card.binnings and card.binnings[name].kind != "numerical":
                raise ColumnError(name, "a scale needs a numerical feature")
        self.card, self.space = card, StateSpace.from_terms(card.terms)
        self.features = [
            FeatureChanges(
                binning, states, name in immutable, directions.get(name), scales.get(name)
            )
            for (name, binning), states in zip(
                card.binnings.items(), self.space.layouts, strict=True
            )
        ]

    def find_changes(self, row: Mapping[str, Any], target_score: float) -> Counterfactual:
        """Return the counterfactual of `row`, which maps each feature to a column of one value."""
        check_number("target_score", target_score, Real, -1e100, 1e100)
        bin_indices, row_count = self.card.assign_bins(row)
        if row_count != 1:
            raise BinwrightError(f"row must be one row, got {row_count}; call once for each row")
        initial_score = float(self.card.sum_points(bin_indices, 1)[0])
        cells = [_read_cell(feature, row) for feature in self.features]
        choices = [
            feature.list_choices(*cell) for feature, cell in zip(self.features, cells, strict=True)
        ]
        factors = self.space.select_states([item.states for item in choices])
        required_gain = target_score - initial_score - _SCORE_TOLERANCE
        best_score = self.card.constant + maximize_points(factors)
        selected = None
        if best_score - initial_score >= required_gain:
            selected = search_changes(factors, [item.distances for item in choices], required_gain)
        if selected is None:
            raise UnreachableScoreError(target_score, best_score)
        records, applied, score = [], [0] * len(choices), initial_score
        for index in selected.nonzero()[0].tolist():
            feature, (state, value) = self.features[index], cells[index]
            applied[index] = choice = int(selected[index])
            new_state = int(choices[index].states[choice])
            previous_score, score = score, self._sum_points(factors, applied)
            records.append(
                Change(
                    feature=feature.binning.name,
                    value=value,
                    new_value=feature.find_new_value(state, value, new_state),
                    new_bin=feature.states.labels[new_state],
                    points_gained=score - previous_score,
                    distance=float(choices[index].distances[choice]),
                )
            )
        return Counterfactual(initial_score, score, tuple(records))

    def _sum_points(self, factors: Iterable[Factor], choices: list[int]) -> float:
        """Add the points in the order of the card, so that the sum equals the card's score."""
        score = self.card.constant
        for scope, points in factors:
            score += float(points[tuple(choices[index] for index in scope)])
        return score


def _read_cell(feature: FeatureChanges, row: Mapping[str, Any]) -> tuple[int, Level | None]:
    """Return the state and the value of one feature."""
    states, name = feature.states, feature.binning.name
    column = states.read_column(row[name], name)
    state = int(states.assign_bins(column, name)[0])
    if isinstance(column, LevelColumn):
        return state, column.levels[column.codes[0]]
    if state < states.regular_bin_count:
        return state, float(str(column[0]))  # a float32 keeps its printed digits
    return state, (*states.special, None)[state - states.regular_bin_count]
