"""Groups of identical observations, and random draws from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Bools, Floats, Ints

_MAX_HYPERGEOMETRIC_TOTAL = 10**9  # the limit of numpy's hypergeometric sampler


@dataclass(frozen=True)
class ObservationGroups:
    """Groups of observations with equal class, value, period, weight and cluster, in that order.

    A draw is an array with the number of observations taken from each group. A row is one
    observation, or as many as its frequency weight. A cluster is drawn whole.
    """

    x: Floats
    is_event: Bools
    period: Ints
    weight: Floats  # per observation
    sizes: Ints
    cluster: Ints

    @classmethod
    def from_rows(cls, x: Floats, target: TargetData) -> Self:
        has_weight = True if target.weights is None else target.weights > 0
        by_class = [
            _group_observations(x[row_indices], target[row_indices])
            for is_event in (False, True)
            for row_indices in [np.flatnonzero((target.is_event == is_event) & has_weight)]
        ]
        return cls(*map(np.concatenate, zip(*by_class, strict=True)))

    @cached_property
    def class_slices(self) -> tuple[slice, slice]:
        first_event = int(np.count_nonzero(~self.is_event))
        return slice(first_event), slice(first_event, None)

    @property
    def minority_class_size(self) -> int:
        """The number of independent units, observations or clusters, in the smaller class."""
        if self.cluster.any():
            return min(len(np.unique(self.cluster[part])) for part in self.class_slices)
        return min(int(self.sizes[class_slice].sum()) for class_slice in self.class_slices)

    @cached_property
    def _cluster_strata(self) -> list[Ints]:
        """The cluster codes with only non-events, with both classes, and with only events."""
        non_event_codes, event_codes = (np.unique(self.cluster[part]) for part in self.class_slices)
        return [
            np.setdiff1d(non_event_codes, event_codes),
            np.intersect1d(non_event_codes, event_codes),
            np.setdiff1d(event_codes, non_event_codes),
        ]

    def draw_folds(self, fold_count: int, rng: Generator) -> Iterator[Ints]:
        """Yield `fold_count` stratified draws that partition the observations."""
        if self.cluster.any():
            codes = np.concatenate([rng.permutation(stratum) for stratum in self._cluster_strata])
            for fold_index in range(fold_count):
                yield self.sizes * np.isin(self.cluster, codes[fold_index::fold_count])
            return
        remaining = self.sizes
        for remaining_folds in range(fold_count, 0, -1):
            fold = np.concatenate(
                [
                    _draw_fold(remaining_folds, remaining[class_slice], rng)
                    for class_slice in self.class_slices
                ]
            )
            remaining = remaining - fold
            yield fold

    def draw_bootstrap(self, rng: Generator) -> Ints:
        """Return a stratified draw with replacement, with the class sizes of the sample."""
        if self.cluster.any():
            drawn = [rng.choice(stratum, len(stratum)) for stratum in self._cluster_strata]
            repeats = np.bincount(np.concatenate(drawn), minlength=self.cluster.max() + 1)
            return self.sizes * repeats[self.cluster]
        sizes = (self.sizes[class_slice] for class_slice in self.class_slices)
        return np.concatenate(
            [
                rng.multinomial(class_sizes.sum(), class_sizes / class_sizes.sum())
                for class_sizes in sizes
            ]
        )


def _draw_fold(remaining_folds: int, sizes: Ints, rng: Generator) -> Ints:
    total = int(sizes.sum())
    if total >= _MAX_HYPERGEOMETRIC_TOTAL:
        return rng.binomial(sizes, 1 / remaining_folds)
    if total < 10 * len(sizes):
        return rng.multivariate_hypergeometric(sizes, total // remaining_folds, method="count")
    return rng.multivariate_hypergeometric(sizes, total // remaining_folds, method="marginals")


def _group_observations(
    x: Floats, target: TargetData
) -> tuple[Floats, Bools, Ints, Floats, Ints, Ints]:
    """Return the `ObservationGroups` fields of one class, independent of the row order."""
    period = np.zeros(len(x), np.intp) if target.period_codes is None else target.period_codes
    cluster = np.zeros(len(x), np.intp) if target.cluster_codes is None else target.cluster_codes
    weight, repeats = target.row_weights, np.ones(len(x), np.int64)
    if target.has_frequencies:
        weight, repeats = np.ones(len(x)), weight.astype(np.int64)
    if target.weights is None and target.period_codes is None and target.cluster_codes is None:
        x = np.sort(x)
    else:
        order = np.lexsort((cluster, weight, period, x))
        x, period, weight = x[order], period[order], weight[order]
        cluster, repeats = cluster[order], repeats[order]
    is_new = (x[1:] != x[:-1]) & ~np.isnan(x[:-1])
    is_new |= (period[1:] != period[:-1]) | (weight[1:] != weight[:-1])
    is_new |= cluster[1:] != cluster[:-1]
    group_starts = np.flatnonzero(np.append(True, is_new))
    return (
        x[group_starts],
        target.is_event[group_starts],
        period[group_starts],
        weight[group_starts],
        np.add.reduceat(repeats, group_starts),
        cluster[group_starts],
    )
