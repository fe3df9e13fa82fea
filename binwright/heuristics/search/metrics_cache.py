"""The objective and constraint values that the compiled fitness function reads.

Objectives and constraints are Python functions of arrays. Every interval of the grid is evaluated
in advance. Other bins, and runs of two or three consecutive bins, are too many for that. A kernel
looks them up in a hash table and queues its misses, which Python then evaluates in one batch.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import (
    Bools,
    Floats,
    Ints,
    compile_subroutine,
)
from binwright.base.errors import BinwrightError
from binwright.core.bins import Bins, Grid
from binwright.core.search.interval_table import IntervalTable
from binwright.heuristics.search.states import Labels

# The columns of the metrics. Each sum constraint has a cost column. The violation is 0 or 1, and
# a run has no other metric.
VIOLATION, COUNT, MEAN, SCORE, FIRST_COST = range(5)

_SLOT_COUNT = 1 << 13
_QUEUE_SIZE = 1024
_OVERFLOW_ROW = _SLOT_COUNT  # always NaN; the result of a miss while the queue is full
_FIRST_INTERVAL_ROW = _SLOT_COUNT + 1


class CacheArrays(NamedTuple):
    metrics: Floats  # a row for each slot and each interval; the violation is NaN while queued
    prebin_keys: Ints  # random; the key of a bin is the sum over its prebins (Zobrist hashing)
    slot_keys: Ints  # 0 in an empty slot
    # There is one queue for each run length: 1, 2 and 3.
    queue_lengths: Ints
    queued_slots: Ints
    queued_runs: Ints  # for each prebin, the position of its bin in the run from 1, or else 0


class MetricsCache:
    def __init__(self, table: IntervalTable, rng: Generator) -> None:
        self._grid, self._problem = table.grid, table.problem
        self._prebin_sums = np.array(table.grid.split().sums)
        self._entry_count = 0
        prebin_count, cumulative_sizes = table.grid.last_node, table.grid.weight
        counts = cumulative_sizes - cumulative_sizes[:, None]
        columns = ~table.allowed, counts, table.mean, table.score, *table.costs
        metrics = np.empty((_FIRST_INTERVAL_ROW + counts.size, len(columns)))
        metrics[_OVERFLOW_ROW] = np.nan
        metrics[_FIRST_INTERVAL_ROW:] = np.array(columns).reshape(len(columns), -1).T
        self.arrays = CacheArrays(
            metrics,
            rng.bit_generator.random_raw(prebin_count).view(np.int64),
            np.zeros(_SLOT_COUNT, np.int64),
            np.zeros(3, np.intp),
            np.empty((3, _QUEUE_SIZE), np.intp),
            np.empty((3, _QUEUE_SIZE, prebin_count), np.int8),
        )

    def evaluate_queues(self) -> None:
        """Compute the queued metrics or, if the hash table is half full, clear it instead."""
        arrays, problem = self.arrays, self._problem
        queue_lengths = arrays.queue_lengths.tolist()
        arrays.queue_lengths.fill(0)
        self._entry_count += sum(queue_lengths)
        if self._entry_count > _SLOT_COUNT // 2:
            arrays.slot_keys[:] = self._entry_count = 0
            return
        for queue, length in enumerate(queue_lengths):
            if not length:
                continue
            rows, runs = arrays.queued_slots[queue, :length], arrays.queued_runs[queue, :length]
            bins = [self.make_bins(runs == position + 1) for position in range(queue + 1)]
            if len(bins) == 1:
                arrays.metrics[rows] = self._compute_bin_metrics(*bins)
            elif len(bins) == 2:
                arrays.metrics[rows, VIOLATION] = ~problem.allows_pairs(*bins)
            else:
                arrays.metrics[rows, VIOLATION] = ~problem.allows_triples(*bins)

    def _compute_bin_metrics(self, bins: Bins) -> Floats:
        problem = self._problem
        costs = [constraint.cost(bins) for constraint in problem.sum_constraints]
        is_violation = ~problem.allows_bins(bins)
        return np.array([is_violation, bins.count, bins.mean, problem.score(bins), *costs]).T

    def make_bins(self, is_member: Bools) -> Bins:
        """Return one bin for each row of a (bins, prebins) membership matrix."""
        grid = self._grid
        if self._problem.counts.kind == "numerical":
            start = is_member.argmax(axis=1)
            end = grid.last_node - is_member[:, ::-1].argmax(axis=1)
            if (end - start).sum() > np.count_nonzero(is_member):
                raise BinwrightError(
                    "a function in `moves` returned a noncontiguous bin for a numerical column; "
                    "expected one interval per bin. Use level moves for categorical columns only"
                )
            return grid.make_bins(start, end)
        # Each bin is one interval of a new grid. An empty interval follows, so that no bin spans
        # the whole grid, which would exempt it from the constraints as a single bin.
        bin_count, sums = len(is_member), self._prebin_sums.dot(is_member.T)
        cumulative_sums = np.zeros((len(sums), bin_count + 2))
        cumulative_sums[:, 1:-1] = sums
        nodes = np.arange(bin_count + 1)

        def count_periods() -> Floats:
            by_period = np.tensordot(is_member, np.diff(grid.by_period, axis=0), 1)
            return np.pad(by_period, ((1, 1), (0, 0), (0, 0))).cumsum(axis=0)

        new_grid = Grid(
            np.arange(float(bin_count)),
            tuple(cumulative_sums.cumsum(axis=1)),
            grid.totals,
            count_periods,
            grid.strata,
        )
        return Bins(new_grid, nodes[:-1], nodes[1:], tuple(sums))


@compile_subroutine
def get_interval_row(start: int, end: int, prebin_count: int) -> int:
    return _FIRST_INTERVAL_ROW + start * (prebin_count + 1) + end


@compile_subroutine
def find_run_row(cache: CacheArrays, labels: Labels, run: Ints, bin_keys: Ints) -> int:
    """Return the row of the metrics of the bins whose labels are `run`; queue it on a miss."""
    key = 0
    for label in run:
        key = 3 * key + bin_keys[label]
    slot = find_slot(cache.slot_keys, key)
    if not cache.slot_keys[slot]:
        queue = len(run) - 1
        index = cache.queue_lengths[queue]
        if index == _QUEUE_SIZE:
            return _OVERFLOW_ROW
        cache.slot_keys[slot], cache.metrics[slot, VIOLATION] = key, np.nan
        cache.queued_slots[queue, index], cache.queue_lengths[queue] = slot, index + 1
        for prebin in range(len(labels)):
            cache.queued_runs[queue, index, prebin] = 0
            for position in range(len(run)):
                if labels[prebin] == run[position]:
                    cache.queued_runs[queue, index, prebin] = position + 1
    return slot


@compile_subroutine
def find_slot(slot_keys: Ints, key: int) -> int:
    """Return the slot of `key` by linear probing, or else the empty slot that would hold it."""
    slot = key % len(slot_keys)
    while slot_keys[slot] and slot_keys[slot] != key:
        slot = (slot + 1) % len(slot_keys)
    return slot
