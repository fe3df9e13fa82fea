"""The optimum of a small problem, by exhaustive search."""

from collections.abc import Iterator
from itertools import combinations

from binwright.base.arrays import Floats
from binwright.core.bins import Bins
from binwright.core.problem import SCORE_TOLERANCE, Problem
from binwright.core.registry import Proposal
from binwright.core.solving import resolve_proposal


def best_by_brute_force(problem: Problem, cuts: Floats | None = None) -> Bins | None:
    """Find the feasible binning with the highest `Problem.merit` by exhaustive search.

    Parameters
    ----------
    problem : Problem
        The problem, from `bw.problem`. The run time is exponential in `max_bins`, and in the
        number of levels.
    cuts : numpy.ndarray, optional
        The candidate cuts. The default is a cut after every distinct value of a numerical
        column, and every grouping of the levels of a categorical one.

    Returns
    -------
    Bins or None
        The best bins, or None if no binning is feasible. Ties go to fewer bins.

    Examples
    --------
    >>> import binwright as bw
    >>> problem = bw.problem([1] * 20 + [2] * 20, [0] * 18 + [1] * 20 + [0] * 2)
    >>> best_by_brute_force(problem).events.tolist()
    [2.0, 18.0]
    """
    best_bins, score_to_beat = None, -float("inf")
    for bin_count in range(problem.min_bins, problem.max_bins + 1):
        for bins in _generate_binnings(problem, cuts, bin_count):
            if (score := problem.merit(bins)) > score_to_beat and not problem.broken_by(bins):
                best_bins, score_to_beat = bins, score + SCORE_TOLERANCE
    return best_bins


def _generate_binnings(problem: Problem, cuts: Floats | None, bin_count: int) -> Iterator[Bins]:
    counts = problem.counts
    if counts.levels and cuts is None:
        for groups in _generate_partitions(len(counts.levels), bin_count):
            grouped_counts, group_cuts = resolve_proposal(problem, Proposal(groups=groups))
            yield grouped_counts.grid(group_cuts).split()
    else:
        grid = counts.grid(counts.snap_cuts(counts.cells()[0] if cuts is None else cuts))
        yield from map(grid.split, combinations(range(1, grid.last_node), bin_count - 1))


def _generate_partitions(item_count: int, group_count: int) -> Iterator[list[list[int]]]:
    """Yield each partition of `range(item_count)` into `group_count` non-empty groups."""
    if item_count == group_count:
        yield [[item] for item in range(item_count)]
    elif 0 < group_count < item_count:
        last_item = item_count - 1
        for groups in _generate_partitions(last_item, group_count - 1):
            yield [*groups, [last_item]]
        for groups in _generate_partitions(last_item, group_count):
            for index, group in enumerate(groups):
                yield [*groups[:index], [*group, last_item], *groups[index + 1 :]]
