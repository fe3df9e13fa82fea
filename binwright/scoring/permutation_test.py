"""Permutation test of the IV that the bin search attains on one column.

Permuting the target preserves the size of each cell and the number of events. A permutation is
therefore one multivariate hypergeometric draw, whose cost is independent of the row count.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.bins import BinStatistics
from binwright.core.builtin_constraints import MinShare
from binwright.core.constraints import BinCount
from binwright.core.objectives import InformationValue, LogLikelihood
from binwright.core.problem import Problem
from binwright.core.totals import Totals
from binwright.core.trend import TURN_THRESHOLD_MAX_CELLS
from binwright.fitting.min_share import LoweredMinShare, replace_min_share
from binwright.formulations.dp.paths import compute_best_scores_by_shape
from binwright.results.binning import Binning
from binwright.scoring.iv_bounds import compute_iv_bounds
from binwright.scoring.permuted_tables import (
    PermutationSampler,
    merge_to_extreme_cuts,
    merge_to_quantiles,
)

_MAX_TEST_CELLS = 32  # the grid size for the test statistic
_CELLS_PER_BATCH = 800  # of permuted tables
_MAX_REFIT_CELLS = 1_000  # the grid size for the mean IV
_REFIT_COUNT = 16
_SHARE_RATIO = 1.2  # between consecutive rounded shares
_MAX_EXCEEDANCES = 10  # the test stops when this many permutations reach the observed IV
_EARLY_STOP_FACTOR = 5  # the test stops at a p-value of alpha divided by this factor


@dataclass(frozen=True)
class PermutationTest:
    """The bin search of `problem`, applied to permutations of the target."""

    problem: Problem
    seed: int | None

    def compute_p_value(self, binning: Binning, alpha: float) -> float:
        """Return the probability that a permuted target attains at least the observed IV."""
        upper_bound = self._compute_union_bound(binning)
        if lowered := self.problem.get_constraints(LoweredMinShare):
            # The share is lowered for fewer than this fraction of the permutations.
            return min(upper_bound, lowered[0].p_value)
        alpha = min(alpha, 0.05)
        if upper_bound <= alpha / _EARLY_STOP_FACTOR:
            return upper_bound
        class_counts = self._count_cells(_MAX_TEST_CELLS)
        upper_bound = self._compute_cut_bound(binning, class_counts[: -len(self._reserved_counts)])
        if upper_bound <= alpha / _EARLY_STOP_FACTOR:
            return upper_bound
        return self._simulate_p_value(class_counts, alpha)

    def _simulate_p_value(self, class_counts: Floats, alpha: float) -> float:
        max_permutations = math.ceil(_MAX_EXCEEDANCES / alpha) - 1
        sampler = PermutationSampler(class_counts, self._observation_weights, self.seed)
        observed_iv = self._compute_test_statistics(class_counts[None])[0].item() - 1e-9
        batch_size = _CELLS_PER_BATCH // min(len(class_counts), _MAX_TEST_CELLS)
        batches = (sampler.draw_tables(min(batch_size, max_permutations)) for _ in count())
        permuted_ivs = chain.from_iterable(
            self._compute_test_statistics(tables, observed_iv).tolist() for tables in batches
        )
        exceedances = 0
        for draw_count, permuted_iv in enumerate(islice(permuted_ivs, max_permutations), 1):
            exceedances += permuted_iv >= observed_iv
            if exceedances == _MAX_EXCEEDANCES:
                return exceedances / draw_count  # Besag and Clifford's sequential p-value
            if not exceedances and (draw_count + 1) * alpha >= _EARLY_STOP_FACTOR:
                return 1 / (draw_count + 1)
        return (exceedances + 1) / (max_permutations + 1)

    def compute_mean_iv(self, cache: dict[Hashable, float]) -> float:
        """Return the mean IV that the full search attains on a permuted target.

        The result does not depend on `cache`, which columns share to avoid equal simulations.
        """
        class_counts = self._make_continuous_table()
        if class_counts is None:
            class_counts = self._count_cells(_MAX_REFIT_CELLS)
        problem = self._relaxed_problem
        description = problem.counts.kind, problem.counts.totals, repr(problem.constraints)
        if (key := (class_counts.tobytes(), self.seed, *description)) not in cache:
            cache[key] = float(np.mean(self._simulate_ivs(class_counts)))
        return cache[key]

    def _simulate_ivs(self, class_counts: Floats) -> Floats:
        sampler = PermutationSampler(class_counts, self._observation_weights, self.seed)
        tables, reserved_ivs = self._split_tables(sampler.draw_tables(_REFIT_COUNT))
        if not tables.size:
            return reserved_ivs
        problem = self._relaxed_problem
        tables = merge_to_extreme_cuts(tables, problem)
        scores, penalties = compute_best_scores_by_shape(problem, tables)
        return reserved_ivs + scores[(scores - penalties).argmax(axis=0), range(len(tables))]

    def _make_continuous_table(self) -> Floats | None:
        """Return equal cells in place of a column with few ties, or None for any other column.

        The mean IV hardly depends on the exact shares of the regular, special and missing rows.
        They are rounded to a geometric sequence, so that similar columns get the same table.
        """
        counts = self.problem.counts
        if counts.kind == "categorical" or not counts.regular_count:
            return None
        cells = counts.find_cells_between(*counts.value_range, _MAX_REFIT_CELLS)
        cell_count = _MAX_REFIT_CELLS if cells is None else round(len(cells), -2)
        percentile_sizes = counts.grid(counts.quantile_cuts(100)).split().count
        if (
            cell_count < TURN_THRESHOLD_MAX_CELLS
            or percentile_sizes.max() > counts.regular_count / 50
        ):
            return None
        shares = np.append(counts.regular_count, self._reserved_counts.sum(axis=1))
        shares /= counts.totals.count
        shares[shares > 0] = _SHARE_RATIO ** np.rint(
            np.emath.logn(_SHARE_RATIO, shares[shares > 0])
        )
        shares = np.append(np.full(cell_count, shares[0] / cell_count), shares[1:]) / shares.sum()
        return np.outer(shares, (counts.totals.non_events, counts.totals.events))

    @property
    def _observation_weights(self) -> Floats:
        totals = self.problem.counts.totals
        return np.array([totals.non_event_unit, totals.event_unit])

    @cached_property
    def _relaxed_problem(self) -> Problem:
        """`problem` without the constraints that could make a permutation infeasible."""
        problem = self.problem
        for lowered in problem.get_constraints(LoweredMinShare):  # permutations keep the original
            problem = replace_min_share(problem, MinShare(lowered.original_share))
        minimums = (constraint for constraint in problem.bin_constraints if constraint.is_minimum)
        constraints = BinCount(1, problem.max_bins), problem.trend, *minimums
        return Problem(problem.counts, InformationValue(), constraints)

    @cached_property
    def _reserved_counts(self) -> Floats:
        """The class counts of the special values and of missing, summed over periods."""
        return self.problem.counts.special_and_missing_counts.sum(axis=1)

    def _count_cells(self, max_cells: int) -> Floats:
        """Return the class counts of the regular cells, then of the special and missing rows."""
        counts = self.problem.counts
        if not counts.regular_count:
            cells: Floats = np.empty((0, 2))
        elif counts.kind == "categorical":
            cells = counts.cells()[1]
            cells = cells[np.argsort(cells.sum(axis=1), kind="stable")]
        else:
            cuts = self._relaxed_problem.candidate_cuts(max_cells)
            cells = self.problem.make_bins(cuts).class_counts
        return np.concatenate([cells, self._reserved_counts])

    def _split_tables(self, tables: Floats) -> tuple[Floats, Floats]:
        """Return each table's regular cells in search order, and the IV of its other cells."""
        reserved_count = len(self._reserved_counts)
        cells, reserved_cells = tables[:, :-reserved_count], tables[:, -reserved_count:]
        cells = cells[:, cells[0].any(axis=1)]  # a cell is empty in all tables or in none
        if self.problem.counts.kind == "categorical":
            order = np.argsort(cells[..., 1] / cells.sum(axis=2), kind="stable")
            order = order[:, :: self.problem.trend.direction]
            cells = np.take_along_axis(cells, order[..., None], axis=1)
        return cells, self.problem.counts.totals.compute_iv(*reserved_cells.T).sum(axis=0)

    def _compute_test_statistics(self, tables: Floats, min_iv: float = -np.inf) -> Floats:
        """Return the maximum IV of each table on a coarse grid, or a bound below `min_iv`."""
        cells, reserved_ivs = self._split_tables(tables)
        if cells.shape[1] > _MAX_TEST_CELLS and self.problem.counts.kind == "categorical":
            cells = merge_to_quantiles(cells, _MAX_TEST_CELLS)
        if not cells.size:
            return reserved_ivs
        upper_bounds = np.full(len(cells), np.inf)
        if min_iv > -np.inf:
            upper_bounds[:] = self._compute_upper_bounds(cells)
        is_undecided = reserved_ivs + upper_bounds >= min_iv
        if is_undecided.any():
            problem = self._relaxed_problem
            scores, penalties = compute_best_scores_by_shape(problem, cells[is_undecided])
            upper_bounds[is_undecided] = (scores - penalties).max(axis=0)
        return reserved_ivs + upper_bounds

    def _compute_upper_bounds(self, tables: Floats) -> Floats:
        """Bound the test statistic of each table."""
        problem = self._relaxed_problem
        # The cells of a categorical column are in order of event rate, so a trend adds no limit.
        shapes = ("none",) if problem.counts.kind == "categorical" else problem.trend.shapes
        penalties = np.array([[problem.get_shape_penalty(shape)] for shape in shapes])
        return (compute_iv_bounds(tables, problem.counts.totals, shapes) - penalties).max(axis=0)

    def _compute_cut_bound(self, binning: Binning, cells: Floats) -> float:
        """Return the union bound of the best single cut of `binning`, moved to an edge of `cells`.

        There are few such edges, so this bound is the lower one for a smooth and weak effect.
        """
        if self.problem.counts.kind == "categorical" or min(binning.n_bins, len(cells)) < 2:
            return 1.0
        left_counts, right_counts = cells[:-1].cumsum(axis=0), cells[:0:-1].cumsum(axis=0)[::-1]
        cut_sizes = np.sum(binning.counts[: binning.n_bins - 1], axis=1).cumsum()
        edges = np.abs(left_counts.sum(axis=1) - cut_sizes[:, None]).argmin(axis=1)
        tables = np.stack([left_counts[edges], right_counts[edges]], axis=1)
        chi_square = _compute_likelihood_ratios(tables / self._observation_weights).max()
        # The two-sided Chernoff bound of the chi-square approximation, summed over the edges.
        return min(2 * len(left_counts) * math.exp(-chi_square / 2), 1.0)

    def _compute_union_bound(self, binning: Binning) -> float:
        """Return the likelihood-ratio p-value of `binning` times the number of possible ones."""
        table = np.array(binning.counts) / self._observation_weights
        table = table[table.any(axis=1)]
        chi_square, degrees = _compute_likelihood_ratios(table[None]).item(), len(table) - 1
        if not 0 < degrees < chi_square:
            return 1.0
        # The Chernoff bound on the tail of the chi-square distribution.
        log_tail = (degrees - chi_square + degrees * math.log(chi_square / degrees)) / 2
        counts, bin_count = self.problem.counts, max(binning.n_bins, 1)
        if counts.kind == "categorical":
            log_choices = len(counts.levels) * math.log(bin_count)
        else:
            cells = counts.find_cells_between(*counts.value_range, _MAX_REFIT_CELLS)
            value_count = sum(len(ecdf.values) for ecdf in counts.class_ecdfs)
            cell_count = value_count if cells is None else len(cells)
            log_choices = math.log(max(math.comb(cell_count, bin_count - 1), 1))
        merged_count = sum(bin_index is not None for bin_index in binning.layout.joined)
        max_bins = max(self.problem.max_bins, bin_count)
        log_choices += math.log(max_bins) + merged_count * math.log(bin_count)
        return math.exp(min(log_tail + log_choices, 0.0))


def _compute_likelihood_ratios(tables: Floats) -> Floats:
    """Return the G statistic of each table of shape (bins, 2). All have the same class totals."""
    totals = Totals(*tables[0].sum(axis=0))
    if not totals.non_events or not totals.events:
        return np.zeros(len(tables))
    gains = LogLikelihood().score(BinStatistics.from_table(tables, totals))
    return 2 * totals.count * gains.sum(axis=1)
