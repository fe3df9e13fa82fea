"""The best grouping under pair constraints, which the set partitioning model cannot express.

Pair constraints apply to groups that are adjacent in order of mean, so a model would need a
variable for each pair of disjoint subsets. This search instead branches on the groups in that
order, and prunes with the best unordered partition of the remaining levels.
"""

from dataclasses import dataclass

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel, enumerate_subsets
from binwright.core.problem import SCORE_TOLERANCE
from binwright.core.registry import Proposal
from binwright.formulations.deadline import Deadline
from binwright.formulations.grouping.partition_bound import compute_partition_scores
from binwright.formulations.grouping.subsets import (
    CandidateSubsets,
    Groups,
    compute_grouping_score,
)
from binwright.formulations.tie_penalty import compute_tie_penalty

_SUBSET_BATCH_SIZE = 1 << 17


@dataclass
class OrderedPartitionSearch:
    """Depth-first branch and bound over prefixes of a grouping.

    A prefix is a row of indices into `subsets`. A set of parts is stored as a bit mask.
    """

    subsets: CandidateSubsets
    deadline: Deadline
    incumbent: Groups | None = None

    def __post_init__(self) -> None:
        subsets, problem, part_count = self.subsets, self.subsets.problem, len(self.subsets.parts)
        self._masks = subsets.membership @ (1 << np.arange(part_count))
        self._index_by_mask = np.full(1 << part_count, -1)
        self._index_by_mask[self._masks] = np.arange(len(self._masks))
        scores = problem.score(subsets.bins)
        self._tie_penalty = compute_tie_penalty(scores)
        self._scores = scores - self._tie_penalty
        # Element [k, mask] is the best score of a partition of `mask` into at most k subsets.
        best = np.maximum.accumulate(compute_partition_scores(subsets, self._scores), axis=1)
        self._partition_bounds = np.full((best.shape[1] + 1, len(best)), -np.inf)
        self._partition_bounds[1:], self._partition_bounds[:, 0] = best.T, 0.0
        part_counts = problem.counts.regroup_cells(subsets.parts).cells()[1]
        counts = enumerate_subsets(part_count)[1:] @ part_counts
        totals = problem.counts.totals
        means = totals.standardize_means(totals.compute_mean(tuple(counts.T)))
        # With regularization, the mean of a union can lie outside the means of its parts.
        direction = 0 if totals.target_type == "newton" else problem.trend.direction
        self._mean_by_mask = np.append(np.inf, direction * means)
        self._threshold = self._compute_threshold(self.incumbent)

    def find_best_grouping(self) -> Proposal:
        if not self._search_prefixes(np.empty((1, 0), np.intp)):
            return Proposal(groups=self.incumbent, notes=(self.deadline.timeout_note,))
        score = compute_grouping_score(self.subsets.problem, self.incumbent)
        return Proposal(groups=self.incumbent, proved=True, bound=score)

    def _search_prefixes(self, prefixes: Ints) -> bool:
        """Search all groupings that start with one of `prefixes`; return False on a timeout."""
        if not self.deadline.remaining_seconds:
            return False
        prefixes, bounds = self._extend_prefixes(prefixes)
        remaining_masks = self._compute_remaining_masks(prefixes)
        is_partial = remaining_masks > 0
        if prefixes.shape[1] >= self.subsets.problem.min_bins:
            for index in np.flatnonzero(~is_partial):
                if bounds[index] <= self._threshold:
                    break
                groups = self.subsets.get_groups(prefixes[index])
                if (threshold := self._compute_threshold(groups)) > -np.inf:
                    self.incumbent, self._threshold = groups, threshold
        prefixes, bounds = prefixes[is_partial], bounds[is_partial]
        subset_counts = 1 << np.bitwise_count(remaining_masks[is_partial]).astype(np.intp)
        batch_starts = np.flatnonzero(np.diff(subset_counts.cumsum() // _SUBSET_BATCH_SIZE)) + 1
        for batch in np.split(np.arange(len(prefixes)), batch_starts):
            batch = batch[bounds[batch] > self._threshold]
            if len(batch) and not self._search_prefixes(prefixes[batch]):
                return False
        return True

    def _extend_prefixes(self, prefixes: Ints) -> tuple[Ints, Floats]:
        """Return the unpruned extensions by one group and their upper bounds, highest first."""
        group_count = prefixes.shape[1]
        suffix_bounds = self._partition_bounds[-2 - group_count]
        remaining_masks = self._compute_remaining_masks(prefixes)
        prefix_scores = self._scores[prefixes].sum(axis=1)
        parents, children = _find_next_subsets(
            remaining_masks,
            self._threshold - prefix_scores,
            self._index_by_mask,
            self._scores,
            suffix_bounds,
            self._mean_by_mask,
        )
        if group_count:
            is_ordered = children > prefixes[parents, -1]
            parents, children = parents[is_ordered], children[is_ordered]
            is_allowed = self.subsets.allows_pairs(prefixes[parents, -1], children)
            parents, children = parents[is_allowed], children[is_allowed]
        suffix_masks = remaining_masks[parents] ^ self._masks[children]
        bounds = prefix_scores[parents] + self._scores[children] + suffix_bounds[suffix_masks]
        order = np.argsort(-bounds, kind="stable")
        return np.column_stack([prefixes[parents], children])[order], bounds[order]

    def _compute_remaining_masks(self, prefixes: Ints) -> Ints:
        return len(self._index_by_mask) - 1 - self._masks[prefixes].sum(axis=1)

    def _compute_threshold(self, groups: Groups | None) -> float:
        """Return the penalised score that improves on `groups`; -inf if they are infeasible."""
        score = compute_grouping_score(self.subsets.problem, groups)
        return score - self._tie_penalty * len(groups or ()) + SCORE_TOLERANCE


@compile_kernel
def _find_next_subsets(
    remaining_masks: Ints,
    thresholds: Floats,
    index_by_mask: Ints,
    scores: Floats,
    suffix_bounds: Floats,
    mean_by_mask: Floats,
) -> tuple[Ints, Ints]:
    """Return (prefix index, subset index) for each subset that can be the next group.

    Its bound must exceed the prefix's threshold, and its signed mean must not exceed that
    of the parts that remain after it.
    """
    pairs, pair_count = np.empty((2, _SUBSET_BATCH_SIZE + len(index_by_mask)), np.int64), 0
    for prefix in range(len(remaining_masks)):
        submask = remaining_masks[prefix]
        while submask:
            index, suffix_mask = index_by_mask[submask], remaining_masks[prefix] ^ submask
            can_precede = index >= 0 and mean_by_mask[submask] <= mean_by_mask[suffix_mask] + 1e-12
            if can_precede and scores[index] + suffix_bounds[suffix_mask] > thresholds[prefix]:
                pairs[0, pair_count], pairs[1, pair_count] = prefix, index
                pair_count += 1
            submask = (submask - 1) & remaining_masks[prefix]
    return pairs[0, :pair_count], pairs[1, :pair_count]
