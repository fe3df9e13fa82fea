"""Aggregate rows by bin pattern: the combination of their bin indices over all features."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Bools, Floats, Ints
from binwright.results.binning import Binning
from binwright.scoring.effective_sample_size import EffectiveSampleSize

_BLOCK_SIZE = 4096  # patterns in one block of the design matrix


@dataclass(frozen=True)
class PatternSource(ABC):
    """Binned rows in one or more parts, over which the regression computes its sums."""

    binnings: Mapping[str, Binning]

    @property
    @abstractmethod
    def class_totals(self) -> Floats:
        """The weight of the non-events and of the events in all parts."""

    @abstractmethod
    def sum_parts(self, names: Sequence[str], function: Callable[[BinPatterns], Floats]) -> Floats:
        """Add the results of `function`, which is picklable and reads only `names`."""

    def get_correlations(self, names: Sequence[str]) -> Floats:
        """Return a copy of the WoE correlation matrix of `names`. No WoE may be constant."""
        indices = self._get_indices(names)
        return self._correlations.take(indices, axis=0).take(indices, axis=1)

    def get_moments(self, names: Sequence[str]) -> Floats:
        """Return the weighted mean products of a column of ones and the WoE of `names`."""
        indices = [0, *(index + 1 for index in self._get_indices(names))]
        return self._moments.take(indices, axis=0).take(indices, axis=1)

    def _get_indices(self, names: Sequence[str]) -> list[int]:
        index_by_name = {name: index for index, name in enumerate(self.binnings)}
        return [index_by_name[name] for name in names]

    @cached_property
    def _moments(self) -> Floats:
        names, total_weight = list(self.binnings), float(self.class_totals.sum())
        return self.sum_parts(names, partial(_compute_share_moments, names, total_weight))

    @cached_property
    def _correlations(self) -> Floats:
        moments = self._moments
        covariance = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
        standard_deviations = np.sqrt(covariance.diagonal())
        return (covariance / np.outer(standard_deviations, standard_deviations)).clip(-1, 1)


@dataclass(frozen=True)
class BinPatterns(PatternSource):
    """The distinct bin patterns, sorted, so that results are independent of the row order."""

    bin_indices: Mapping[str, Ints]  # for each feature, by pattern
    class_counts: Floats  # (patterns, 2): the weight of non-events and of events
    variances: Floats  # (patterns, 2): the sums of `EffectiveSampleSize.row_variances`
    # With clusters, the cluster, pattern, class and weight of each row of positive weight.
    clustered_rows: tuple[Ints, Ints, Bools, Floats] | None = None

    @classmethod
    def from_bin_indices(
        cls,
        binnings: Mapping[str, Binning],
        bin_indices: Mapping[str, Ints],
        target: TargetData,
        sample_size: EffectiveSampleSize,
    ) -> Self:
        # Encode each row's pattern as a mixed-radix integer below `key_count`.
        keys: Ints = np.zeros(len(target), np.int64)
        key_count = 1
        for name, binning in binnings.items():
            radix = len(binning.woe) + 1  # a row of weight 0 can have the unseen index -1
            if key_count * radix >= 2**63:
                keys, key_count = _compress_keys(keys)
            keys *= radix
            keys += bin_indices[name] + 1
            key_count *= radix
        keys, key_count = _compress_keys(keys)

        def sum_by_pattern(weights: Floats | None) -> Floats:
            return TargetData(target.is_event, weights).aggregate_weights(keys, key_count)[:, 0]

        row_indices = np.empty(key_count, np.intp)  # one representative row for each pattern
        row_indices[keys] = np.arange(len(keys))
        class_counts = variances = sum_by_pattern(target.weights)
        clustered_rows = None
        if sample_size.row_variances is not None:
            has_weight = class_counts.any(axis=1)
            if target.cluster_codes is not None:
                is_used = target.row_weights > 0
                clustered_rows = (
                    np.unique(target.cluster_codes[is_used], return_inverse=True)[1],
                    (has_weight.cumsum() - 1)[keys[is_used]],
                    target.is_event[is_used],
                    target.row_weights[is_used] / sample_size.mean_observation_weight,
                )
            row_indices, class_counts = row_indices[has_weight], class_counts[has_weight]
            variances = sum_by_pattern(sample_size.row_variances)[has_weight]
        pattern_indices = {name: bin_indices[name][row_indices] for name in binnings}
        return cls(binnings, pattern_indices, class_counts, variances, clustered_rows)

    @property
    def class_totals(self) -> Floats:
        return self.class_counts.sum(axis=0)

    def sum_parts(self, names: Sequence[str], function: Callable[[BinPatterns], Floats]) -> Floats:
        return function(self)

    def iterate_design_blocks(self, names: Sequence[str]) -> Iterator[tuple[slice, Floats]]:
        """Yield pattern slices and their transposed design: a row of ones, then each WoE."""
        woe_by_feature = [np.array(self.binnings[name].woe) for name in names]
        for start in range(0, len(self.class_counts), _BLOCK_SIZE):
            block = slice(start, start + _BLOCK_SIZE)
            design = np.empty((len(names) + 1, len(self.class_counts[block])))
            design[0] = 1
            for design_row, woe, name in zip(design[1:], woe_by_feature, names, strict=True):
                woe.take(self.bin_indices[name][block], out=design_row, mode="clip")
            yield block, design

    def compute_moments(self, names: Sequence[str], weights: Floats) -> Floats:
        """Return the Gram matrix of the design, with one weight for each pattern."""
        moments = np.zeros((len(names) + 1,) * 2)
        for block, design in self.iterate_design_blocks(names):
            design *= np.sqrt(weights[block])
            moments += design @ design.T  # a symmetric product takes half the operations
        return moments

    def compute_gradient_covariance(self, names: Sequence[str], probabilities: Floats) -> Floats:
        """Return the covariance of the log loss gradient, given each pattern's probability."""
        if self.clustered_rows is None:
            residuals = np.column_stack([probabilities, 1 - probabilities])
            return self.compute_moments(names, (self.variances * residuals**2).sum(axis=1))
        clusters, pattern_indices, is_event, weights = self.clustered_rows
        residuals = weights * (is_event - probabilities[pattern_indices])
        design = np.hstack([block for _, block in self.iterate_design_blocks(names)])
        sums = np.array([np.bincount(clusters, residuals * row[pattern_indices]) for row in design])
        cluster_count = sums.shape[1]
        return sums @ sums.T * (cluster_count / max(cluster_count - 1, 1))


def _compute_share_moments(names: Sequence[str], total_weight: float, part: BinPatterns) -> Floats:
    return part.compute_moments(names, part.class_counts.sum(axis=1) / total_weight)


def _compress_keys(keys: Ints) -> tuple[Ints, int]:
    """Return the dense rank of each key, and the number of distinct keys."""
    ranks, distinct_keys = pd.factorize(keys, sort=True)
    return ranks, len(distinct_keys)
