"""Methods that cut a numerical column without the target; only `repair` uses it."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats
from binwright.base.validation import Bounds
from binwright.core.bins import Bins
from binwright.core.problem import Problem
from binwright.core.registry import Proposal
from binwright.core.repair import repair
from binwright.core.search.interval_graph import IntervalGraph, get_node_pairs
from binwright.core.search.path_finder import PathFinder
from binwright.heuristics.base import (
    Bandwidth,
    GridHeuristic,
    Heuristic,
    PrebinCount,
    make_capabilities,
)
from binwright.heuristics.feature_statistics import FeatureStatistics
from binwright.heuristics.top_down import grow_tree, satisfies_min_size


@dataclass(frozen=True, kw_only=True)
class EqualWidths(Heuristic):
    """Cut the range of the values into `max_bins` intervals of equal width.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = EqualWidths()
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    capabilities = make_capabilities("numerical")

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        cuts = FeatureStatistics(problem).compute_equal_width_cuts(problem.max_bins)
        return Proposal(repair(problem, cuts))


@dataclass(frozen=True, kw_only=True)
class StandardDeviations(Heuristic):
    """Cut at the mean, and at multiples of the standard deviation around it.

    Parameters
    ----------
    step : float, default 1.0
        Distance between adjacent cuts, in standard deviations.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = StandardDeviations(step=0.5)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    step: Annotated[float, Bounds(0.01, 100)] = 1.0

    capabilities = make_capabilities("numerical")

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        statistics, cuts_per_side = FeatureStatistics(problem), (problem.max_bins - 1) // 2
        multiples = self.step * np.arange(-cuts_per_side, cuts_per_side + 1)
        scaled_cuts = statistics.mean + multiples * statistics.standard_deviation
        return Proposal(repair(problem, statistics.unscale_values(scaled_cuts)))


# At this scale, the tolerance for ties between paths is below the rounding error of their scores.
_MAX_CLUSTER_SCORE = 1e7


@dataclass(frozen=True, kw_only=True)
class KMeans(GridHeuristic):
    """One-dimensional k-means: up to `max_bins` clusters with the minimum sum of squares.

    Parameters
    ----------
    max_n_prebins : int, default 64
        Number of quantile intervals in the initial grid.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = KMeans(max_n_prebins=32)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    max_n_prebins: PrebinCount = 64

    capabilities = make_capabilities("numerical")

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        statistics = FeatureStatistics(problem)
        grid = statistics.build_grid(self.get_initial_cuts(problem))
        bins = grid.make_bins(*get_node_pairs(grid.last_node + 1))
        min_size = min(problem.min_bin_size.count, float(bins.count.max()))
        clusters = bins[np.flatnonzero((bins.count > 0) & (bins.count >= min_size))]
        # In one dimension clusters are intervals, and the minimum within-cluster sum of squares
        # is the maximum between-cluster sum.
        sums = statistics.accumulate_deviations(grid)
        squares = (sums[clusters.end] - sums[clusters.start]) ** 2 / clusters.count
        graph = IntervalGraph(
            problem, clusters, squares / (squares.max() or 1) * _MAX_CLUSTER_SCORE
        )
        path = PathFinder(graph).find_relaxed_indices(problem.max_bins)
        return Proposal(repair(problem, graph.get_cuts(path)))


# A piecewise-constant Gaussian kernel, so that the density follows from cumulative counts without a
# pass over the rows.
_KERNEL_EDGES = np.linspace(-4, 4, 65)
_KERNEL_WEIGHTS = np.exp(-((_KERNEL_EDGES[:-1] + _KERNEL_EDGES[1:]) ** 2) / 8)
# Minimum valley depth relative to the lower peak; kernel discretization can cause less.
_MIN_RELATIVE_DEPTH = 0.02


@dataclass(frozen=True, kw_only=True)
class DensityValleys(GridHeuristic):
    """Cut at the deepest valleys of a kernel density estimate of the values.

    Parameters
    ----------
    max_n_prebins : int, default 64
        Number of quantile intervals in the initial grid.
    bandwidth : float, default 1.0
        Kernel bandwidth, as a multiple of Silverman's rule of thumb.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = DensityValleys(bandwidth=0.5)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    max_n_prebins: PrebinCount = 64
    bandwidth: Bandwidth = 1.0

    capabilities = make_capabilities("numerical")

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        counts, statistics = problem.counts, FeatureStatistics(problem)
        grid = statistics.build_grid(self.get_initial_cuts(problem))
        width = self.bandwidth * _compute_silverman_bandwidth(statistics)

        def estimate_density(points: Floats) -> Floats:
            edges = statistics.unscale_values(points[:, None] + width * _KERNEL_EDGES)
            edge_grid = counts.grid(edges.ravel())
            cumulative_sizes = edge_grid.weight[1:-1]
            return np.diff(cumulative_sizes.reshape(edges.shape)) @ _KERNEL_WEIGHTS

        # Evaluate a cut at the midpoint of its two adjacent values, and a prebin at its largest
        # value.
        lower, upper = map(statistics.scale_values, counts.find_adjacent_values(grid.cuts))
        cut_density = estimate_density((lower + upper) / 2)
        prebin_density = estimate_density(statistics.scale_values(np.append(grid.cuts, np.inf)))

        def compute_valley_depth(parent: Bins, left: Bins, right: Bins) -> Floats:
            peak = np.minimum(
                _compute_bin_maxima(prebin_density, left),
                _compute_bin_maxima(prebin_density, right),
            )
            depth = peak - cut_density[left.end - 1]
            return depth * (
                (depth > _MIN_RELATIVE_DEPTH * peak) & satisfies_min_size(problem, left, right)
            )

        cuts = grow_tree(grid, compute_valley_depth, max_bins=problem.max_bins)
        return Proposal(repair(problem, cuts))


def _compute_silverman_bandwidth(statistics: FeatureStatistics) -> float:
    counts = statistics.problem.counts
    low, high = statistics.scale_values(
        counts.find_weighted_quantiles(np.array([0.25, 0.75]) * counts.regular_count)
    )
    spread = (
        min(statistics.standard_deviation, (high - low) / 1.34) or statistics.standard_deviation
    )
    return float(0.9 * spread * (counts.regular_count / counts.totals.row_weight) ** -0.2)


def _compute_bin_maxima(densities: Floats, bins: Bins) -> Floats:
    spans = np.stack([bins.start, bins.end], axis=1).ravel()
    return np.maximum.reduceat(np.append(densities, 0), spans)[::2]
