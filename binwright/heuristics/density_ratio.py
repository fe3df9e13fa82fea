"""`lpdb`: binning by the ratio of local polynomial density estimates."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats
from binwright.core.problem import Problem
from binwright.core.registry import Proposal
from binwright.core.repair import repair
from binwright.core.totals import BINARY_TARGET
from binwright.heuristics.base import Bandwidth, GridHeuristic, PrebinCount, make_capabilities


@dataclass(frozen=True, kw_only=True)
class DensityRatio(GridHeuristic):
    """Cut at equal steps of the log ratio of the classes' local polynomial densities.

    Parameters
    ----------
    max_n_prebins : int, default 64
        Number of quantile intervals in the initial grid.
    bandwidth : float, default 1.0
        Kernel bandwidth on the rank scale, as a multiple of ``n ** -0.2``, where ``n`` is the
        observation count of the minority class.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = DensityRatio(bandwidth=0.5)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    max_n_prebins: PrebinCount = 64
    bandwidth: Bandwidth = 1.0

    capabilities = make_capabilities("numerical", targets=BINARY_TARGET)

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        grid, totals = problem.counts.grid(self.get_initial_cuts(problem)), problem.counts.totals
        # The density ratio is invariant under increasing transforms; ranks have no outliers.
        ranks = grid.weight / problem.counts.regular_count
        bandwidth = (
            self.bandwidth * min(totals.event_observations, totals.non_event_observations) ** -0.2
        )
        cumulative_counts = np.stack(
            [grid.non_events / totals.non_event_unit, grid.events / totals.event_unit], axis=1
        )
        # Clip each density estimate at one observation per kernel window.
        non_events, events = np.maximum(
            _compute_slope_weights(ranks, bandwidth) @ cumulative_counts, 1 / bandwidth
        ).T
        log_ratio = np.log(events / non_events).round(9)
        thresholds = np.linspace(log_ratio.min(), log_ratio.max(), problem.max_bins + 1)[1:-1]
        return Proposal(
            repair(problem, grid.cuts[np.diff(thresholds.searchsorted(log_ratio)) != 0])
        )


def _compute_slope_weights(nodes: Floats, bandwidth: float) -> Floats:
    """Return the matrix that maps a CDF at `nodes` to the density at their midpoints.

    The density is the slope of a local quadratic fit with a triangular kernel.
    """
    offsets = nodes - (nodes[:-1, None] + nodes[1:, None]) / 2
    # Next to a frequent value, widen the window to the three nodes that a quadratic fit requires.
    third_nearest = np.sort(np.abs(offsets), axis=1)[:, :3].max(axis=1)
    widths = np.maximum(bandwidth, 1.5 * third_nearest)[:, None]
    offsets = offsets / widths
    root_weights = np.sqrt(np.maximum(1 - np.abs(offsets), 0))
    design = np.stack([root_weights, root_weights * offsets, root_weights * offsets**2], axis=-1)
    return np.linalg.pinv(design)[:, 1] * root_weights / widths
