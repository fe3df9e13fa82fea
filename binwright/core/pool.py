"""The pool of rare levels, and the rule for levels that a binning does not name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from binwright.base.arrays import Bools, Floats, Level

type UnseenRule = Literal["auto", "neutral", "worst", "error"] | float
type LevelType = Literal["number", "text"]

POOL_LABEL = "other levels"
# A level is new, rather than a rare level of the training data, if it has this many rows and
# this multiple of the largest share that a pooled level had.
_MIN_NEW_LEVEL_ROWS = 10
_MIN_NEW_LEVEL_SHARE_RATIO = 3


class PooledLevels(tuple[Level, ...]):
    """The cell of `Counts.levels` that holds the rare levels. No result may name them."""

    share: float  # of all rows
    max_level_share: float

    @classmethod
    def from_shares(cls, levels: Iterable[Level], level_shares: Floats) -> Self:
        cell = cls(levels)
        cell.share = float(level_shares.sum())
        cell.max_level_share = float(level_shares.max(initial=0))
        return cell


@dataclass(frozen=True)
class LevelPool:
    """The saved description of `PooledLevels`: their bin, types and shares, without names."""

    bin_index: int
    level_types: tuple[LevelType, ...]
    share: float
    max_level_share: float

    def flag_new_levels(self, row_counts: Floats, shares: Floats) -> Bools:
        """Flag the levels that are too frequent in new rows to be members of this pool."""
        return (row_counts >= _MIN_NEW_LEVEL_ROWS) & (
            shares > _MIN_NEW_LEVEL_SHARE_RATIO * self.max_level_share
        )


def rename_levels(cell: tuple[Level, ...], names: Sequence[Level]) -> tuple[Level, ...]:
    """Replace the level indices in `cell` by their `names`. A pool stays a pool."""
    renamed = type(cell)(names[int(index)] for index in cell)
    if isinstance(cell, PooledLevels):
        vars(renamed).update(vars(cell))
    return renamed


def remove_pooled_levels(
    cells: Iterable[tuple[Level, ...]], groups: Iterable[tuple[Level, ...]]
) -> tuple[tuple[tuple[Level, ...], ...], LevelPool | None]:
    """Return `groups` without the levels that `cells` pool, and the description of that pool."""
    groups = tuple(groups)
    cell = next((cell for cell in cells if isinstance(cell, PooledLevels)), None)
    if cell is None:
        return groups, None
    bin_index = next(index for index, group in enumerate(groups) if cell[0] in group)
    pooled = set(cell)
    named = tuple(level for level in groups[bin_index] if level not in pooled)
    level_types: set[LevelType] = {"text" if isinstance(level, str) else "number" for level in cell}
    pool = LevelPool(bin_index, tuple(sorted(level_types)), cell.share, cell.max_level_share)
    return (*groups[:bin_index], named, *groups[bin_index + 1 :]), pool
