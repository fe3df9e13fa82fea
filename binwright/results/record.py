"""The fields that a one-column result of any target type saves, and their consistency."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np

from binwright.base.arrays import Floats, Level
from binwright.base.errors import BinwrightError, ColumnError
from binwright.base.serialization import JsonFormat
from binwright.core.bins import Grid
from binwright.core.layout import Layout
from binwright.core.objectives import Objective
from binwright.core.totals import TargetModel

type Status = Literal["optimal", "feasible", "relaxed", "manual"]


@dataclass(frozen=True, repr=False, kw_only=True)
class CountedBins:
    """The bins of the column `name`, and the target's sums in each."""

    name: str
    layout: Layout
    totals: TargetModel
    counts: tuple[tuple[float, ...], ...]  # by bin, then channel


@dataclass(frozen=True, repr=False, kw_only=True)
class BinningRecord(CountedBins, ABC):
    """Counted bins with the record of their fit. The field names are JSON keys."""

    method: str
    status: Status
    objective: str
    value: float
    bound: float | None
    constraints: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    periods: tuple[Level, ...] = ()
    period_counts: tuple[tuple[tuple[float, ...], ...], ...] = ()  # by bin, then period
    details: Mapping[str, Any] = field(default_factory=dict, compare=False)
    # The objective itself, for edits. Only its name is saved.
    objective_instance: Objective | None = field(default=None, compare=False)

    default_objective: ClassVar[Objective]
    _json_format: ClassVar[JsonFormat]

    @classmethod
    def from_counts(
        cls,
        name: str,
        layout: Layout,
        totals: Any,
        bin_counts: Floats,
        *,
        objective: Objective | None = None,
        periods: tuple[Level, ...] = (),
        absolute_gap: float | None = None,
        details: Mapping[str, Any] | None = None,
        method: str = "manual",
        status: Status = "manual",
        **fields: Any,
    ) -> Self:
        """Build a result from `bin_counts`, of shape (bins, periods or 1, channels)."""
        table, objective = bin_counts.sum(axis=1), objective or cls.default_objective
        value = compute_objective_value(name, objective, table, totals)
        return cls(
            name=name,
            layout=layout,
            totals=totals,
            counts=tuple(map(tuple, table.tolist())),
            method=method,
            status=status,
            objective=objective.name,
            value=value,
            bound=None if absolute_gap is None else value + absolute_gap,
            periods=periods,
            period_counts=tuple(tuple(map(tuple, item)) for item in bin_counts.tolist() if periods),
            details=details or {},
            objective_instance=objective,
            **fields,
        )

    def to_json(self) -> str:
        """Serialize the binning as JSON text."""
        return self._json_format.dump_model(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Load a binning from the text of `to_json`, of this release or an earlier one."""
        return cls._json_format.load_model(cls, text)

    def __post_init__(self) -> None:
        bin_count = len(self.layout.bin_kinds)
        period_lengths = [len(self.periods)] * bin_count if self.periods else []
        period_sums = [sums for by_period in self.period_counts for sums in by_period]
        if (
            len(self.counts) != bin_count
            or list(map(len, self.period_counts)) != period_lengths
            or len(set(map(len, (*self.counts, *period_sums)))) != 1
            or not self._is_valid_shape(bin_count, len(self.counts[0]))
        ):
            raise BinwrightError(
                f"the counts or outputs of {self.name!r} do not match its {bin_count} bins"
            )

    @abstractmethod
    def _is_valid_shape(self, bin_count: int, channel_count: int) -> bool:
        """Return whether the target type and the subclass's fields suit `counts` of this shape."""


def compute_objective_value(
    name: str, objective: Objective, table: Floats, totals: TargetModel
) -> float:
    """Return the total score of the (bins, channels) sums `table` of the column `name`."""
    value = float(np.asarray(objective.score(Grid.from_table(table, totals).split())).sum())
    if not math.isfinite(value):
        raise ColumnError(name, f"the objective {objective.name!r} gave a score that is not finite")
    return value
