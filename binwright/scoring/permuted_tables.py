"""Draw the count tables of a permuted target, and reduce their number of cells."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.core.problem import Problem
from binwright.formulations.dp.paths import compute_max_bin_count

_RANGES_PER_BIN = 4
_MIN_RANGES = 20
_MAX_RANGES = 100
_SMALL_BIN_RANGES = 2
_MAX_SHUFFLED_CELL_SIZE = 25
_MAX_OBSERVATIONS = 9e8  # NumPy's limit for a hypergeometric draw is 1e9


class PermutationSampler:
    """Draws tables with the cell sizes and class totals of `class_counts`, of shape (cells, 2)."""

    def __init__(self, class_counts: Floats, observation_weights: Floats, seed: int | None) -> None:
        scale = max((class_counts / observation_weights).sum() / _MAX_OBSERVATIONS, 1)
        observations = class_counts / (observation_weights * scale)
        cumulative_sizes = np.rint(observations.sum(axis=1).cumsum())
        self._cell_sizes: Ints = np.diff(cumulative_sizes, prepend=0).astype(np.int64)
        sample_size = int(self._cell_sizes.sum())
        self._event_count = min(max(round(observations[:, 1].sum()), 1), sample_size - 1)
        class_sizes = sample_size - self._event_count, self._event_count
        self._observation_weights = class_counts.sum(axis=0) / class_sizes
        # The counts extend the seed, so that columns with equal cell sizes get independent draws.
        entropy = np.rint(observations[:64, 1] + 1e-3).astype(np.int64).tolist()
        self._rng = np.random.default_rng(None if seed is None else [seed, *entropy])

    def draw_tables(self, table_count: int) -> Floats:
        """Return permuted class counts of shape (table_count, cells, 2)."""
        sizes = self._cell_sizes
        # "count" shuffles the rows of the smaller class, which is faster if the cells are small.
        has_small_cells = sizes.sum() < _MAX_SHUFFLED_CELL_SIZE * len(sizes)
        events = self._rng.multivariate_hypergeometric(
            sizes, self._event_count, table_count, "count" if has_small_cells else "marginals"
        )
        return np.stack([sizes - events, events], axis=-1) * self._observation_weights


def merge_to_quantiles(tables: Floats, cell_count: int) -> Floats:
    """Merge the adjacent cells of each table into `cell_count` cells of about equal size."""
    sizes = tables.sum(axis=2)
    midpoints = sizes.cumsum(axis=1) - sizes / 2
    coarse_indices = (midpoints * cell_count // sizes.sum(axis=1)[:, None]).astype(np.intp)
    merged = np.zeros((len(tables), cell_count, 2))
    np.add.at(merged, (np.arange(len(tables))[:, None], coarse_indices), tables)
    return merged


def merge_to_extreme_cuts(tables: Floats, problem: Problem) -> Floats:
    """Merge cells, keeping the cuts that the optimal binning of each table is likely to use.

    These are the best single cuts of each quantile range, and the ends of the bins of minimum size
    with the most extreme event rates. On noise, they attain nearly the optimal IV.
    """
    range_count = min(
        max(_RANGES_PER_BIN * compute_max_bin_count(problem), _MIN_RANGES), _MAX_RANGES
    )
    if tables.shape[1] <= 2 * range_count + 4 * _SMALL_BIN_RANGES:
        return tables
    totals, min_size = problem.counts.totals, problem.min_bin_size.count
    cumulative = np.cumulative_sum(tables.transpose(2, 0, 1), axis=2, include_initial=True)
    sizes = cumulative.sum(axis=0).mean(axis=0)
    cuts = 1 + np.flatnonzero(np.minimum(sizes, sizes[-1] - sizes)[1:-1] >= min_size - 1e-9)
    left, right = cumulative[..., cuts], cumulative[..., -1:] - cumulative[..., cuts]
    directions = np.sign(left[0] * right[1] - left[1] * right[0])
    signed_ivs = directions * (totals.compute_iv(*left) + totals.compute_iv(*right))
    nodes = [cuts[indices] for indices in _find_extremes(signed_ivs, sizes[cuts], range_count)]

    ends = np.maximum(sizes.searchsorted(sizes[cuts] + min_size - 1e-9), cuts + 1)
    starts, ends = cuts[np.isin(ends, cuts)], ends[np.isin(ends, cuts)]
    small_bins = cumulative[..., ends] - cumulative[..., starts]
    signed_ivs = np.sign(totals.compute_woe(*small_bins)) * totals.compute_iv(*small_bins)
    for indices in _find_extremes(signed_ivs, sizes[starts], _SMALL_BIN_RANGES):
        nodes += starts[indices], ends[indices]

    nodes += np.zeros(len(tables), np.intp), np.full(len(tables), tables.shape[1])
    merged = np.diff(np.take_along_axis(cumulative, np.sort(nodes, axis=0).T[None], axis=2))
    return merged.transpose(1, 2, 0)


def _find_extremes(values: Floats, positions: Floats, range_count: int) -> Iterator[Ints]:
    """Yield each row's argmin and argmax within equal ranges of the ascending `positions`."""
    if not len(positions):
        return
    edges = positions.searchsorted(np.linspace(positions[0], positions[-1], range_count + 1)[:-1])
    for start, stop in pairwise(np.union1d(edges, len(positions))):
        yield start + values[:, start:stop].argmin(axis=1)
        if stop - start > 1:
            yield start + values[:, start:stop].argmax(axis=1)
