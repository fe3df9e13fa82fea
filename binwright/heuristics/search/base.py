"""The base class of the stochastic searches."""

from collections.abc import Sequence
from dataclasses import dataclass

from binwright.base.errors import BinwrightError
from binwright.heuristics.base import GridHeuristic
from binwright.heuristics.search.criteria import Accept, Stop
from binwright.heuristics.search.moves import Move


@dataclass(frozen=True, kw_only=True)
class SearchHeuristic(GridHeuristic):
    """A search whose moves, acceptance criterion and stopping criterion are replaceable."""

    moves: Sequence[Move] = ()
    accept: Accept | None = None
    stop: Stop | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.moves, Sequence) and all(map(callable, self.moves))):
            raise BinwrightError(f"moves must be a list of functions, not {self.moves!r}")
        for name, criterion in ("accept", self.accept), ("stop", self.stop):
            if not (criterion is None or callable(criterion)):
                raise BinwrightError(f"{name} must be a callable or None, not {criterion!r}")
