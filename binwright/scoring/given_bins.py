"""Rebuild the cells that a search had, for the significance test of bins that the user gives.

Given bins are counted level by level. A test on those cells would allow for groupings that no fit
considers, such as of one-off levels, and would reject real features.
"""

from dataclasses import replace

import numpy as np

from binwright.aggregation.reliability import find_unreliable_levels
from binwright.core.counts import Counts
from binwright.core.layout import UNSEEN, Layout
from binwright.fitting.options import AUTO_MIN_LEVEL_ROWS


def restore_search_cells(counts: Counts, layout: Layout, min_reliability: float) -> Counts:
    """Order the levels of an ordinal `layout`; else merge the rare ones, and the noisy ones.

    A set of levels is merged only if it lies in one bin, so that the outcomes did not divide it.
    """
    if len(counts.levels) < 2:
        return counts
    levels = [level for (level,) in counts.levels]
    bin_indices = layout.lookup_levels(levels, counts.name)
    if layout.ordered and UNSEEN not in bin_indices:
        cell_by_level = {level: [cell] for cell, level in enumerate(levels)}
        order = [level for group in layout.groups for level in group if level in cell_by_level]
        ordered_counts = counts.regroup_cells([cell_by_level[level] for level in order])
        return replace(ordered_counts, kind="numerical", levels=())

    class_counts = counts.cells()[1]
    is_rare = bin_indices == UNSEEN
    if layout.pool:
        bin_indices[is_rare] = layout.pool_index
    else:  # manual groups and format version 1 name their rare levels
        is_rare |= class_counts.sum(axis=1) < AUTO_MIN_LEVEL_ROWS * counts.totals.row_weight
    is_noisy = np.zeros(len(levels), bool)
    is_noisy[~is_rare] = find_unreliable_levels(
        [class_counts[~is_rare]], counts.totals, min_reliability
    )
    groups: list[list[int]] = np.flatnonzero(~is_rare & ~is_noisy)[:, None].tolist()
    for cells in map(np.flatnonzero, (is_rare, is_noisy)):
        is_in_one_bin = len(np.unique(bin_indices[cells])) == 1
        groups += [cells.tolist()] if is_in_one_bin else cells[:, None].tolist()
    rates = [class_counts[group, 1].sum() / class_counts[group].sum() for group in groups]
    return counts.regroup_cells([groups[index] for index in np.argsort(rates, kind="stable")])
