"""Upper bounds on the IV of a shape, for many count tables at once.

No monotone binning has a higher IV than the isotonic regression of the event rates. A peak or
valley is a monotone binning of a prefix of the cells, followed by one of the remaining suffix.
"""

from functools import cache

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_tiered_kernel
from binwright.core.totals import Totals
from binwright.core.trend import PHASES


def compute_iv_bounds(tables: Floats, totals: Totals, shapes: tuple[str, ...]) -> Floats:
    """Return a bound by shape and table; `tables` has the shape (tables, cells, 2)."""

    @cache
    def compute_prefix_ivs(direction: int, cell_step: int = 1) -> Floats:
        cells = np.ascontiguousarray(tables[:, ::cell_step])
        starts, blocks = _pool_adjacent_violators(cells, direction)
        return _sum_blocks(_compute_convex_iv(blocks, totals), starts)

    def compute_bound(phases: tuple[int, ...]) -> Floats:
        if phases == PHASES["none"]:
            return _compute_convex_iv(tables, totals).sum(axis=1)
        prefix_ivs = compute_prefix_ivs(phases[0])
        if len(phases) == 1:
            return prefix_ivs[:, -1]
        return (prefix_ivs + compute_prefix_ivs(-phases[1], -1)[:, ::-1]).max(axis=1)

    return np.array([compute_bound(PHASES[shape]) for shape in shapes])


def _compute_convex_iv(class_counts: Floats, totals: Totals) -> Floats:
    """Return the IV without smoothing, which is convex, and infinite for a pure block."""
    non_events, events = class_counts[..., 0], class_counts[..., 1]
    is_pure = (non_events == 0) != (events == 0)
    return np.where(is_pure, np.inf, totals.compute_iv(non_events, events))


@compile_tiered_kernel
def _pool_adjacent_violators(tables: Floats, direction: int) -> tuple[Ints, Floats]:
    """Return the start and the class counts of the last isotonic block of each prefix."""
    starts, blocks = np.empty(tables.shape[:2], np.int64), np.empty(tables.shape)
    for table in range(len(tables)):
        for cell in range(tables.shape[1]):
            start, non_events, events = cell, tables[table, cell, 0], tables[table, cell, 1]
            while start:
                left_non_events = blocks[table, start - 1, 0]
                left_events = blocks[table, start - 1, 1]
                if direction * (events * left_non_events - left_events * non_events) > 0:
                    break
                non_events, events = non_events + left_non_events, events + left_events
                start = starts[table, start - 1]
            starts[table, cell] = start
            blocks[table, cell, 0], blocks[table, cell, 1] = non_events, events
    return starts, blocks


@compile_tiered_kernel
def _sum_blocks(block_ivs: Floats, starts: Ints) -> Floats:
    """Return the IV of each prefix, from the empty one to the whole table."""
    sums = np.zeros((len(starts), starts.shape[1] + 1))
    for table in range(len(starts)):
        for cell in range(starts.shape[1]):
            sums[table, cell + 1] = sums[table, starts[table, cell]] + block_ivs[table, cell]
    return sums
