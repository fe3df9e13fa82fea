"""Top-down methods, which split bins recursively."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import KINDS, Bools, Floats
from binwright.base.validation import Bounds
from binwright.core.bins import Bins, Grid
from binwright.core.objectives import InformationValue, compute_relative_entropy
from binwright.core.problem import MAX_BINS, SCORE_TOLERANCE, Problem
from binwright.core.registry import Proposal
from binwright.core.repair import repair
from binwright.core.totals import BINARY_TARGET
from binwright.heuristics.base import GridHeuristic, PrebinCount, TreeDepth, make_capabilities
from binwright.heuristics.feature_statistics import FeatureStatistics
from binwright.heuristics.levels import (
    make_group_proposal,
    make_level_bins,
    reorder_levels,
    split_order,
)
from binwright.heuristics.significance import count_observations
from binwright.inputs.levels import get_level_sort_key


@dataclass(frozen=True, kw_only=True)
class GreedySplit(GridHeuristic):
    """Top-down: apply the split with the largest IV gain, until the gain is below `min_iv_gain`.

    Parameters
    ----------
    max_n_prebins : int, default 128
        Number of quantile intervals in the initial grid.
    min_iv_gain : float, default 0.01
        Minimum IV gain of a split.
    max_depth : int, default 10
        Maximum depth of the split tree.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = GreedySplit(max_depth=2)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    max_n_prebins: PrebinCount = 128
    min_iv_gain: Annotated[float, Bounds(0)] = 0.01
    max_depth: TreeDepth = 10

    capabilities = make_capabilities(*KINDS, targets=BINARY_TARGET)

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        compute_iv, min_gain = InformationValue().score, max(self.min_iv_gain, SCORE_TOLERANCE)

        def compute_gain(parent: Bins, left: Bins, right: Bins) -> Floats:
            gains = compute_iv(left) + compute_iv(right) - compute_iv(parent)
            return gains * ((gains >= min_gain) & satisfies_minimums(problem, left, right))

        grid = problem.counts.grid(self.get_initial_cuts(problem))
        return Proposal(repair(problem, grow_tree(grid, compute_gain, max_depth=self.max_depth)))


@dataclass(frozen=True, kw_only=True)
class EntropySplit(GridHeuristic):
    """Split by entropy while the information gain exceeds the description length of the cut.

    Parameters
    ----------
    max_n_prebins : int, default 256
        Number of quantile intervals in the initial grid.
    max_depth : int, default 10
        Maximum depth of the split tree.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = EntropySplit(max_depth=2)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    max_n_prebins: PrebinCount = 256
    max_depth: TreeDepth = 10

    capabilities = make_capabilities("numerical", targets=BINARY_TARGET)

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        def compute_gain(parent: Bins, left: Bins, right: Bins) -> Floats:
            sizes, entropy, class_count = np.stack(
                [_compute_entropy_statistics(bins) for bins in (parent, left, right)], axis=1
            )
            saved_bits = _subtract_children(sizes * entropy)
            cost_bits = np.log2(np.maximum(sizes[0] - 1, 1) * (3 ** class_count[0] - 2))
            cost_bits -= _subtract_children(class_count * entropy)
            saved_bits *= satisfies_minimums(problem, left, right)
            # Only the best cut of each bin is tested against `cost_bits`.
            max_saved = np.zeros(parent.grid.last_node)
            np.maximum.at(max_saved, parent.start, saved_bits)
            is_best = saved_bits == max_saved[parent.start]
            return saved_bits * (is_best & (saved_bits > np.maximum(cost_bits, SCORE_TOLERANCE)))

        grid = problem.counts.grid(self.get_initial_cuts(problem))
        return Proposal(repair(problem, grow_tree(grid, compute_gain, max_depth=self.max_depth)))


def _compute_entropy_statistics(bins: Bins) -> Floats:
    """Return the observation count, entropy in bits and number of classes of each bin."""
    table = np.array(count_observations(bins))
    sizes = table.sum(axis=0)
    entropy = -compute_relative_entropy(table / sizes, np.ones(1)).sum(axis=0) / math.log(2)
    return np.array([sizes, entropy, (table > 0).sum(axis=0)])


def _subtract_children(measure: Floats) -> Floats:
    parent, left, right = measure
    return parent - left - right


@dataclass(frozen=True, kw_only=True)
class UnsupervisedTree(GridHeuristic):
    """Split without the target: numerical values by variance, and levels by frequency.

    Parameters
    ----------
    max_n_prebins : int, default 128
        Number of quantile intervals in the initial grid.
    max_depth : int, default 10
        Maximum depth of the split tree.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = UnsupervisedTree(max_depth=2)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    max_n_prebins: PrebinCount = 128
    max_depth: TreeDepth = 10

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        if problem.counts.kind == "categorical":
            return self._group_levels(problem)
        statistics = FeatureStatistics(problem)
        grid = statistics.build_grid(self.get_initial_cuts(problem))
        cuts = self._split_by_variance(problem, grid, statistics.accumulate_deviations(grid))
        return Proposal(repair(problem, cuts))

    def _group_levels(self, problem: Problem) -> Proposal:
        levels, names = make_level_bins(problem), problem.counts.levels
        # Break ties by level name, because the cell order depends on the target.
        shares = levels.share.round(12).tolist()
        order = np.array(
            sorted(
                range(len(names)),
                key=lambda cell: (-shares[cell], get_level_sort_key(names[cell][0])),
            )
        )
        frequency_problem = reorder_levels(problem, order)
        grid = frequency_problem.counts.grid(self.get_initial_cuts(frequency_problem))
        # Use the rank in frequency order as the value, so that each split is as even as possible.
        ranks = grid.weight / problem.counts.regular_count
        cuts = self._split_by_variance(problem, grid, ranks**2 / 2 * problem.counts.regular_count)
        # `repair` merges adjacent bins, so sort the leaves and their levels by target mean.
        means = problem.trend.direction * frequency_problem.make_bins(cuts).mean
        leaves = split_order(problem, order, cuts)
        leaves = [sorted(leaves[index]) for index in means.argsort(kind="stable")]
        order = np.concatenate(leaves)
        repaired_cuts = repair(
            reorder_levels(problem, order), np.cumsum([len(leaf) for leaf in leaves]) - 1
        )
        if repaired_cuts is None:
            return Proposal()
        return make_group_proposal(problem, split_order(problem, order, repaired_cuts))

    def _split_by_variance(self, problem: Problem, grid: Grid, sums: Floats) -> Floats:
        def compute_mean(bins: Bins) -> Floats:
            return (sums[bins.end] - sums[bins.start]) / bins.count

        def compute_gain(parent: Bins, left: Bins, right: Bins) -> Floats:
            mean_difference = compute_mean(right) - compute_mean(left)
            explained_variance = left.share * right.share / parent.share * mean_difference**2
            return explained_variance * satisfies_min_size(problem, left, right)

        return grow_tree(grid, compute_gain, max_bins=problem.max_bins, max_depth=self.max_depth)


# Maps (parent, left, right) bins to the gain of each split; a gain <= 0 excludes the split.
type SplitGain = Callable[[Bins, Bins, Bins], Floats]


def grow_tree(
    grid: Grid, compute_gain: SplitGain, *, max_bins: int = MAX_BINS, max_depth: int = MAX_BINS
) -> Floats:
    """Grow a tree in best-first order until no split has a positive gain, and return its cuts."""
    nodes = np.arange(1, grid.last_node)
    # Bounds and depth of the bin that contains each node.
    start = np.zeros_like(nodes)
    end = np.full_like(nodes, grid.last_node)
    depth = np.zeros_like(nodes)
    is_cut = np.zeros(len(nodes), bool)
    for _ in range(max_bins - 1):
        eligible = (~is_cut & (depth < max_depth)).nonzero()[0]
        if not len(eligible):
            break
        low, middle, high = start[eligible], nodes[eligible], end[eligible]
        gains = compute_gain(
            grid.make_bins(low, high), grid.make_bins(low, middle), grid.make_bins(middle, high)
        )
        if not (max_gain := gains.max()) > 0:
            break
        # Select the first of the gains that are equal up to rounding error.
        best_index = (gains >= max_gain * (1 - SCORE_TOLERANCE)).argmax()
        first, node, last = low[best_index], middle[best_index], high[best_index]
        end[first : node - 1], start[node : last - 1] = node, node
        depth[first : last - 1] += 1
        is_cut[node - 1] = True
    return grid.cuts[is_cut]


def satisfies_minimums(problem: Problem, left: Bins, right: Bins) -> Bools:
    """Test both children against the minimum-count constraints, which no later split can fix."""
    is_satisfied = np.ones(len(left), bool)
    for constraint in problem.bin_constraints:
        if constraint.is_minimum:
            is_satisfied &= constraint.allows(left) & constraint.allows(right)
    return is_satisfied


def satisfies_min_size(problem: Problem, left: Bins, right: Bins) -> Bools:
    """Test both children against the minimum bin size only, which does not depend on the target."""
    return np.minimum(left.count, right.count) >= problem.min_bin_size.count
