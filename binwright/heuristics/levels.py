"""Helpers for the methods that reorder or regroup the levels of a categorical column."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.core.bins import Bins, BinStatistics
from binwright.core.problem import Problem
from binwright.core.registry import Proposal
from binwright.core.solving import make_proposal_bins
from binwright.core.trend import Trend


def make_level_bins(problem: Problem) -> Bins:
    """Return one bin per cell of a categorical column."""
    return problem.make_bins(np.arange(len(problem.counts.levels) - 1.0))


def reorder_levels(problem: Problem, order: Ints) -> Problem:
    """Return `problem` with its levels in `order` and a monotone trend on the bin means."""
    counts, cells = problem.counts, np.arange(float(len(order)))
    levels = tuple(counts.levels[cell] for cell in order.tolist())
    reordered_counts = counts.replace_cells(
        cells, counts.get_cell_statistics()[order], levels=levels
    )
    trend = Trend("ascending" if problem.trend.direction > 0 else "descending")
    return replace(problem.replace_constraint(trend), counts=reordered_counts)


def split_order(problem: Problem, order: Ints, cuts: Floats) -> list[list[int]]:
    """Return the original cell indices of each bin that `cuts` define along `order`."""
    return [order[group].tolist() for group in problem.counts.convert_cuts_to_groups(cuts)]


def make_group_proposal(
    problem: Problem, groups: Sequence[Sequence[int]], **fields: Any
) -> Proposal:
    """Return a proposal of `groups` that is feasible when the evaluator recounts it.

    Summing weights in another order changes the rounding, so two nearly equal means can
    become equal and violate the trend. Such groups are merged.
    """
    groups = list(groups)
    while True:
        proposal = Proposal(groups=groups, **fields)
        if not problem.broken_by(make_proposal_bins(problem, proposal)):
            return proposal
        if len(groups) == 1:
            return Proposal(**fields)
        table = make_level_bins(problem).table
        group_sums = np.array([table[list(group)].sum(axis=0) for group in groups])
        means = BinStatistics.from_table(group_sums, problem.counts.totals).mean
        order = means.argsort()
        closest = np.diff(means[order]).argmin()
        first, second = sorted(order[closest : closest + 2])
        groups[first] = [*groups[first], *groups.pop(second)]
