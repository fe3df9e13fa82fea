"""Scored rows with their outcomes, which the decision functions take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from binwright.aggregation.row_data import read_row_fields
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_equal_lengths
from binwright.core.counts import Counts
from binwright.inputs.alignment import check_row_order
from binwright.inputs.weights import WeightKind
from binwright.scoring.card import Card
from binwright.scoring.metrics import count_scores

_BLOCK_SIZE = 32_768


@dataclass(frozen=True)
class ScoredSample:
    """The scores that a card gives some rows, and the outcomes and weights of those rows."""

    scores: Floats
    target: TargetData  # without outcomes, every row is a non-event

    @classmethod
    def from_columns(
        cls,
        card: Card,
        X: Any,
        y: Any = None,
        weights: Any = None,
        weight_kind: WeightKind = "sampling",
        cluster: Any = None,
        event: Any = None,
    ) -> Self:
        """Score `X`. `event` names the event labels of `y`, if they are not those of the card."""
        check_row_order(X=X, y=y, weights=weights, cluster=cluster)
        scores = card.compute_points(X)
        if not len(scores):
            raise BinwrightError("X has no rows; pass at least one row")
        is_event = np.zeros(len(scores), bool) if y is None else card.labels.read_outcomes(y, event)
        check_equal_lengths({"X": len(scores), "the target": len(is_event)})
        fields = read_row_fields(len(scores), weights, None, weight_kind, cluster, reference="X")
        return cls(scores, TargetData(is_event, **fields))

    @cached_property
    def counts(self) -> Counts:
        """The sorted scores of each class. It raises unless both classes are present."""
        return count_scores(self.scores, self.target)

    def replace_scores(self, scores: Floats) -> Self:
        return replace(self, scores=scores)

    def compute_mean(self, values: Floats) -> float:
        """Return the weighted mean of one value for each row."""
        return float(np.average(values, weights=self.target.weights))


def iterate_blocks(row_count: int) -> Iterator[slice]:
    """Yield slices of the rows that are small enough for temporary arrays to stay in the cache."""
    return (slice(start, start + _BLOCK_SIZE) for start in range(0, row_count, _BLOCK_SIZE))
