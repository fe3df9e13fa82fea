"""Bottom-up methods, which merge the prebins of the initial grid."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import KINDS, Floats
from binwright.base.validation import Bounds
from binwright.core.bins import Bins
from binwright.core.problem import Problem
from binwright.core.registry import Proposal
from binwright.core.repair import repair
from binwright.core.search.interval_table import Edges, IntervalTable
from binwright.core.search.merging import MergeCriterion, merge_adjacent_bins
from binwright.core.totals import BINARY_TARGET
from binwright.heuristics.base import GridHeuristic, SignificanceLevel, make_capabilities
from binwright.heuristics.levels import (
    make_group_proposal,
    make_level_bins,
    reorder_levels,
    split_order,
)
from binwright.heuristics.significance import (
    count_observations,
    make_chi_square_criterion,
    make_fisher_criterion,
)


@dataclass(frozen=True, kw_only=True)
class ChiMerge(GridHeuristic):
    """ChiMerge: merge the adjacent bins with the smallest chi-square, until all differ.

    Parameters
    ----------
    pvalue_threshold : float, default 0.05
        Significance level at which two adjacent bins differ.
    max_n_prebins : int, default 32
        Number of quantile intervals in the initial grid.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = ChiMerge(pvalue_threshold=0.01)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    pvalue_threshold: SignificanceLevel = 0.05

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        return self.merge_and_repair(make_chi_square_criterion(self.pvalue_threshold), problem)


@dataclass(frozen=True, kw_only=True)
class FisherMerge(GridHeuristic):
    """Merge the adjacent bins with the largest p-value in Fisher's exact test, until all differ.

    Parameters
    ----------
    pvalue_threshold : float, default 0.05
        Significance level at which two adjacent bins differ.
    max_n_prebins : int, default 32
        Number of quantile intervals in the initial grid.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = FisherMerge(pvalue_threshold=0.01)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    pvalue_threshold: SignificanceLevel = 0.05

    capabilities = make_capabilities(*KINDS, targets=BINARY_TARGET)

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        return self.merge_and_repair(make_fisher_criterion(self.pvalue_threshold), problem)


@dataclass(frozen=True, kw_only=True)
class MonotonicMerge(GridHeuristic):
    """Merge the bins that violate the trend, then adjacent bins that do not differ in a z-test.

    Parameters
    ----------
    pvalue_threshold : float, default 0.05
        Significance level at which two adjacent bins differ.
    max_n_prebins : int, default 32
        Number of quantile intervals in the initial grid.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = MonotonicMerge(pvalue_threshold=0.01)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    pvalue_threshold: SignificanceLevel = 0.05

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        # `repair` merges constraint violations first. A two-proportion z-test equals the chi-square
        # test of two bins.
        criterion = make_chi_square_criterion(self.pvalue_threshold)
        return Proposal(repair(problem, self.get_initial_cuts(problem), criterion))


@dataclass(frozen=True, kw_only=True)
class GreedyMerge(GridHeuristic):
    """Bottom-up: of the merges that the constraints require, apply the one with the least loss.

    Parameters
    ----------
    max_n_prebins : int, default 32
        Number of quantile intervals in the initial grid.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = GreedyMerge(max_n_prebins=64)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        criterion = MergeCriterion(IntervalTable.compute_merge_loss)
        return Proposal(repair(problem, self.get_initial_cuts(problem), criterion))


@dataclass(frozen=True, kw_only=True)
class SlidingWindow(GridHeuristic):
    """In one pass, close a bin when it is feasible and differs significantly from the next prebin.

    Parameters
    ----------
    pvalue_threshold : float, default 0.05
        Significance level at which two adjacent bins differ.
    max_n_prebins : int, default 32
        Number of quantile intervals in the initial grid.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = SlidingWindow(pvalue_threshold=0.01)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    pvalue_threshold: SignificanceLevel = 0.05

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        table = IntervalTable.from_cuts(problem, self.get_initial_cuts(problem))
        criterion, edges = make_chi_square_criterion(self.pvalue_threshold), [0]
        for node in range(1, table.grid.last_node):
            window = np.array([edges[-1], node, node + 1])
            if table.allowed[edges[-1], node] and not criterion.requires_merge(table, window):
                edges.append(node)
        return Proposal(repair(problem, table.get_cuts(np.array([*edges, table.grid.last_node]))))


@dataclass(frozen=True, kw_only=True)
class ShrunkenMerge(GridHeuristic):
    """Order levels by empirical Bayes event rate, and merge those with the closest rates.

    Parameters
    ----------
    penalty : float, default 0.1
        Additional prior size, as a multiple of the mean observation count per level.
    max_n_prebins : int, default 32
        Number of quantile intervals in the initial grid.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = ShrunkenMerge(penalty=0.5)
    >>> bw.fit(loans["purpose"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    penalty: Annotated[float, Bounds(0, 1e9)] = 0.1

    capabilities = make_capabilities("categorical", targets=BINARY_TARGET)

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        levels = make_level_bins(problem)
        non_events, events = count_observations(levels)
        sizes = non_events + events
        overall_rate = events.sum() / sizes.sum()
        prior_size = _estimate_prior_size(sizes, events) + self.penalty * sizes.mean()

        def compute_smoothed_rates(bins: Bins) -> Floats:
            non_events, events = count_observations(bins)
            return (events + prior_size * overall_rate) / (non_events + events + prior_size)

        def compute_rate_gaps(table: IntervalTable, edges: Edges) -> Floats:
            bins = table.grid.make_bins(edges[:-1], edges[1:])
            return np.abs(np.diff(compute_smoothed_rates(bins)))

        order = np.argsort(problem.trend.direction * compute_smoothed_rates(levels), kind="stable")
        ordered_problem = reorder_levels(problem, order)
        table = IntervalTable.from_cuts(ordered_problem, self.get_initial_cuts(ordered_problem))
        criterion = MergeCriterion(compute_rate_gaps)
        # Merge by smoothed event rate with shape "none" first; `repair` then enforces the trend on
        # the raw event rates.
        edges = merge_adjacent_bins(table, table.all_edges, criterion, "none")
        cuts = repair(ordered_problem, table.get_cuts(edges), criterion)
        if cuts is None:
            return Proposal()
        return make_group_proposal(
            problem, split_order(problem, order, cuts), details={"prior_rows": float(prior_size)}
        )


def _estimate_prior_size(sizes: Floats, events: Floats) -> float:
    """Estimate the size of a beta prior on the level event rates by the method of moments.

    The size grows as the variance in excess of the binomial variance falls, up to `sizes.sum()`.
    """
    total_size = sizes.sum()
    rate = events.sum() / total_size
    binomial_variance = rate * (1 - rate)
    between_squares = (sizes * (events / sizes - rate) ** 2).sum()
    excess_variance = between_squares - (len(sizes) - 1) * binomial_variance
    if excess_variance <= 0:
        return float(total_size)
    effective_size = total_size - (sizes**2).sum() / total_size
    return float(np.clip(binomial_variance * effective_size / excess_variance - 1, 0, total_size))
