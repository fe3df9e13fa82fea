"""The dynamic program over ranges of cuts, which computes the bounds of `bb`.

An arc represents all bins that start in one range and end in another. A path selects one hull
point in each of its ranges. Two arcs may be adjacent if their event rate intervals contain a pair
of rates in the order of the trend.
"""

from typing import NamedTuple

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel


class ArcEndpoints(NamedTuple):
    """The tails, or the heads, of all arcs. A slot is one hull point of one arc's endpoint."""

    range_indices: Ints
    slot_offsets: Ints  # arc a has the slots from slot_offsets[a] to slot_offsets[a + 1]
    strides: Ints  # the distance between consecutive points in the arc's block of scores


class RangeArcs(NamedTuple):
    tail: ArcEndpoints
    head: ArcEndpoints
    score_offsets: Ints  # the start of each arc's block in `scores`
    scores: Floats  # for each pair of a tail point and a head point
    rate_limits: Floats  # (2, arcs): the minimum and the maximum event rate


def compute_slot_bounds(
    arcs: RangeArcs, phases: tuple[int, ...], min_bins: int, max_bins: int, last_range: int
) -> Floats:
    """Return the best score through each head slot, over paths from range 0 to `last_range`."""
    reversed_arcs = arcs._replace(tail=arcs.head, head=arcs.tail)
    reversed_phases = tuple(-direction for direction in reversed(phases))
    forward = _run_sweeps(arcs, phases, max_bins, 0)
    backward = _run_sweeps(reversed_arcs, reversed_phases, max_bins, last_range)
    bounds = np.full(arcs.head.slot_offsets[-1], -np.inf)
    for (_, prefix_scores), (suffix_scores, _) in zip(forward, reversed(backward), strict=True):
        for k in range(max_bins):
            # A prefix of k + 1 arcs needs a suffix that brings the total within the bin limits.
            suffixes = suffix_scores[max(min_bins - 1 - k, 0) : max_bins - k]
            np.maximum(bounds, prefix_scores[k] + suffixes.max(axis=0, initial=-np.inf), out=bounds)
    return bounds


def _run_sweeps(
    arcs: RangeArcs, phases: tuple[int, ...], max_bins: int, source_range: int
) -> list[tuple[Floats, Floats]]:
    """Return (tail_scores, head_scores) for each phase, for paths from `source_range`.

    `tail_scores[k, slot]` is the best score of k arcs that precede a tail slot, and
    `head_scores[k, slot]` the best score of k + 1 arcs that end at a head slot.
    """
    tail, head, (min_rates, max_rates) = arcs.tail, arcs.head, arcs.rate_limits
    tail_scores = np.full((max_bins, tail.slot_offsets[-1]), -np.inf)
    tail_scores[0, np.repeat(tail.range_indices == source_range, np.diff(tail.slot_offsets))] = 0.0
    tables = []
    for direction in phases:
        # Arc b may follow arc a if head_keys[a] < tail_keys[b].
        if not direction:
            head_keys, tail_keys = np.zeros(len(min_rates)), np.ones(len(min_rates))
        elif direction > 0:
            head_keys, tail_keys = min_rates, max_rates
        else:
            head_keys, tail_keys = -max_rates, -min_rates
        tail_scores = tail_scores.copy()
        head_scores = np.full((max_bins, head.slot_offsets[-1]), -np.inf)
        _fill_tables(
            tail_scores,
            head_scores,
            *tail,
            *head,
            arcs.score_offsets,
            arcs.scores,
            head_keys,
            tail_keys,
            np.lexsort((head_keys, head.range_indices)),
            np.lexsort((tail_keys, tail.range_indices)),
        )
        tables.append((tail_scores, head_scores))
    return tables


@compile_kernel
def _fill_tables(
    tail_scores: Floats,
    head_scores: Floats,
    tail_ranges: Ints,
    tail_offsets: Ints,
    tail_strides: Ints,
    head_ranges: Ints,
    head_offsets: Ints,
    head_strides: Ints,
    score_offsets: Ints,
    scores: Floats,
    head_keys: Floats,
    tail_keys: Floats,
    head_order: Ints,
    tail_order: Ints,
) -> None:
    """Fill one phase by merging the incoming and outgoing arcs of each range in key order."""
    point_scores = np.empty((tail_offsets[1:] - tail_offsets[:-1]).max())
    for k in range(len(tail_scores)):
        current_range, merged_count = -1, 0
        for arc in tail_order:
            if tail_ranges[arc] != current_range:
                current_range = tail_ranges[arc]
                point_scores.fill(-np.inf)
            point_count = tail_offsets[arc + 1] - tail_offsets[arc]
            while k and merged_count < len(head_order):
                previous = head_order[merged_count]
                if head_ranges[previous] > current_range:
                    break
                if head_ranges[previous] == current_range:
                    if head_keys[previous] >= tail_keys[arc]:
                        break
                    for point in range(point_count):
                        previous_score = head_scores[k - 1, head_offsets[previous] + point]
                        point_scores[point] = max(point_scores[point], previous_score)
                merged_count += 1
            for point in range(point_count):
                prefix_score = max(tail_scores[k, tail_offsets[arc] + point], point_scores[point])
                tail_scores[k, tail_offsets[arc] + point] = prefix_score
                if prefix_score > -np.inf:
                    index = score_offsets[arc] + point * tail_strides[arc]
                    for slot in range(head_offsets[arc], head_offsets[arc + 1]):
                        head_scores[k, slot] = max(
                            head_scores[k, slot], prefix_score + scores[index]
                        )
                        index += head_strides[arc]
