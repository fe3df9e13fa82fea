"""Orders of the levels of a categorical axis, along which rectangles are ranges."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from binwright.aggregation.pair import EncodedAxis, PairCounts
from binwright.base.arrays import Ints
from binwright.fitting.pair.search import RectangleSearch


def generate_level_orders(search: RectangleSearch) -> Iterator[RectangleSearch]:
    """Yield `search`, whose levels are sorted by event rate, and its variants in profile order."""
    alternatives: list[list[EncodedAxis]] = []
    for index, (axis, options) in enumerate(
        zip(search.pair.axes, search.options.axes, strict=True)
    ):
        alternatives.append([axis])
        if options.trend == "none" and 2 < len(axis.counts.levels) == axis.cell_count:
            order = _sort_by_profile(search, index)
            if abs(np.sign(np.diff(order)).sum()) < len(order) - 1:
                alternatives[index].append(axis.reorder_levels(order))
    for first, second in product(*alternatives):
        yield replace(search, pair=PairCounts((first, second), search.pair.target))


def _sort_by_profile(search: RectangleSearch, index: int) -> Ints:
    """Sort the levels by the first principal component of their residuals along the other axis.

    That separates levels with equal event rates and opposite responses to the other column.
    """
    edges = list(search.initial_edges)
    edges[index] = np.arange(search.pair.axes[index].cell_count + 1)
    table = search.pair.count_cells((edges[0], edges[1]))
    table = table[:, : len(edges[0]) - 1, : len(edges[1]) - 1].swapaxes(1, index + 1)
    counts, tiny = table.sum(axis=0), np.finfo(float).tiny
    level_counts, range_counts = counts.sum(axis=1) + tiny, counts.sum(axis=0) + tiny
    residuals = table[1] - counts * (table[1].sum(axis=0) / range_counts)
    standardized = residuals / np.sqrt(level_counts)[:, None] / np.sqrt(range_counts)
    component = np.linalg.svd(standardized, full_matrices=False)[0][:, 0]
    return np.argsort(component / np.sqrt(level_counts), kind="stable")
