"""An upper bound over all groupings of a few levels, by dynamic programming on their subsets."""

import numpy as np

from binwright.base.arrays import Floats, compile_tiered_kernel
from binwright.core.problem import Problem
from binwright.formulations.grouping.subsets import CandidateSubsets

MAX_PARTITION_LEVELS = 12  # the run time is proportional to 3 ** levels


def compute_partition_bound(problem: Problem) -> float | None:
    """Return the best score under the bin constraints alone; None if there are too many levels."""
    if len(problem.counts.levels) > MAX_PARTITION_LEVELS:
        return None
    subsets = CandidateSubsets.from_all_levels(problem)
    best = compute_partition_scores(subsets, problem.score(subsets.bins))
    return float(best[-1, problem.min_bins - 1 :].max())


def compute_partition_scores(subsets: CandidateSubsets, scores: Floats) -> Floats:
    """Return `best[mask, k]`: the best total of `scores` of k + 1 subsets that partition `mask`."""
    part_count = len(subsets.parts)
    score_by_mask = np.full(2**part_count, -np.inf)
    score_by_mask[subsets.membership @ (1 << np.arange(part_count))] = scores
    best = np.full((2**part_count, min(subsets.problem.max_bins, part_count)), -np.inf)
    _fill_partition_scores(best, score_by_mask)
    return best


@compile_tiered_kernel
def _fill_partition_scores(best: Floats, scores: Floats) -> None:
    """Set `best[mask, k]` to the best score of k + 1 groups, given the score of each bit mask."""
    for mask in range(1, len(scores)):
        best[mask, 0] = scores[mask]
        # The group that contains the lowest bit is `mask ^ rest`.
        others = rest = mask & (mask - 1)
        while rest:
            score = scores[mask ^ rest]
            if score > -np.inf:
                for index in range(1, best.shape[1]):
                    best[mask, index] = max(best[mask, index], score + best[rest, index - 1])
            rest = (rest - 1) & others
