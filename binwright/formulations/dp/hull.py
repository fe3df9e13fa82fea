"""Vertices of the ROC convex hull, found without visiting every row.

The cuts of a column trace a monotone curve of cumulative (non-events, events). A segment of the
curve stays inside the bounding box of its end points, so a segment whose box lies within the hull
of the known points is pruned, and only the other segments are subdivided.
"""

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_subroutine, compile_tiered_kernel
from binwright.core.axis import find_rank, get_prefix_weight
from binwright.core.counts import Counts

_BRANCHING_FACTOR = 4  # parts that a segment is split into
_SWAPPED_AXES = np.array([1, 0, 3, 2])  # of two points (x, y)


def find_hull_cuts(counts: Counts, direction: int, low: float, high: float) -> Floats:
    """Return the cuts in [`low`, `high`] on the hull anchored at both ends of the whole curve.

    `direction` is 1 for the side of the hull on which the event rate ascends, -1 for the other.
    """
    x_ecdf, y_ecdf = counts.class_ecdfs[::direction]
    anchors = np.array([0.0, 0.0, x_ecdf.total_weight, y_ecdf.total_weight])
    return _find_lower_hull_cuts(*x_ecdf, *y_ecdf, low, high, anchors)


def find_hull_cuts_between(
    counts: Counts, anchors: Floats, low: float, high: float
) -> list[Floats]:
    """Return the cuts in [`low`, `high`] on each side of the hull anchored at two points.

    `anchors` is the cumulative (non-events, events) of the first point, then of the second.
    """
    non_events, events = counts.class_ecdfs
    return [
        _find_lower_hull_cuts(*non_events, *events, low, high, anchors),
        _find_lower_hull_cuts(*events, *non_events, low, high, anchors[_SWAPPED_AXES]),
    ]


@compile_tiered_kernel
def _find_lower_hull_cuts(
    x_values: Floats,
    x_cumulative: Floats,
    y_values: Floats,
    y_cumulative: Floats,
    low: float,
    high: float,
    anchors: Floats,
) -> Floats:
    # A point is the cut just below an element of `y_values`, stored as (y_rank, x_rank, is_open):
    # the number of `y_values` and of `x_values` on its left, and whether the segment from it to
    # the next point may still contain a vertex.
    points = np.empty((2, 3), np.int64)
    first = find_rank(y_values, low, 0, len(y_values))
    last = find_rank(y_values, high, 0, len(y_values))
    max_x_rank = find_rank(x_values, high, 0, len(x_values))
    points[0, 0], points[0, 2] = first, 1
    points[0, 1] = (
        find_rank(x_values, _get_cut_below(y_values[first]), 0, max_x_rank)
        if first < last
        else max_x_rank
    )
    points[1, 0], points[1, 1], points[1, 2] = last, max_x_rank, 0
    point_count, has_open_segment = 2, True
    while has_open_segment:
        x, y = np.empty(point_count + 2), np.empty(point_count + 2)
        x[0], y[0], x[-1], y[-1] = anchors[0], anchors[1], anchors[2], anchors[3]
        for index in range(point_count):
            x[index + 1] = get_prefix_weight(x_cumulative, points[index, 1])
            y[index + 1] = get_prefix_weight(y_cumulative, points[index, 0])
        hull = find_lower_hull_vertices(x, y)
        refined = np.empty((point_count * _BRANCHING_FACTOR, 3), np.int64)
        size, edge, has_open_segment, was_open = 0, 0, False, False
        for index in range(point_count):
            while hull[edge + 1] <= index + 1:
                edge += 1
            y_rank, x_rank = points[index, 0], points[index, 1]
            is_open = points[index, 2] == 1 and points[index + 1, 0] - y_rank > 1
            if is_open:
                # Test the lower right corner of the segment's bounding box against the hull.
                box_x, box_y = x[index + 2], get_prefix_weight(y_cumulative, y_rank + 1)
                is_open = _compute_cross_product(x, y, hull[edge], hull[edge + 1], box_x, box_y) < 0
            if is_open or was_open or hull[edge] == index + 1:
                refined[size, 0], refined[size, 1], refined[size, 2] = y_rank, x_rank, is_open
                size += 1
            if is_open:
                has_open_segment = True
                end_y_rank, end_x_rank = points[index + 1, 0], points[index + 1, 1]
                step = (end_y_rank - y_rank + _BRANCHING_FACTOR - 1) // _BRANCHING_FACTOR
                for split_rank in range(y_rank + step, end_y_rank, step):
                    cut = _get_cut_below(y_values[split_rank])
                    x_rank = find_rank(x_values, cut, x_rank, end_x_rank)
                    refined[size, 0], refined[size, 1], refined[size, 2] = split_rank, x_rank, 1
                    size += 1
            was_open = is_open
        points, point_count = refined, size
    cuts = np.empty(point_count)
    for index in range(point_count):
        y_rank, x_rank = points[index, 0], points[index, 1]
        cuts[index] = max(
            y_values[y_rank - 1] if y_rank else -np.inf, x_values[x_rank - 1] if x_rank else -np.inf
        )
    return cuts


@compile_subroutine
def _get_cut_below(value: float) -> float:
    """Return the largest float below `value`; for -inf it is NaN, which has the lowest rank."""
    return np.nextafter(value, -np.inf) if value > -np.inf else np.nan


@compile_subroutine
def _compute_cross_product(
    x: Floats, y: Floats, start: int, end: int, point_x: float, point_y: float
) -> float:
    """Return a positive value if the point is above the line from `start` to `end`."""
    return (x[end] - x[start]) * (point_y - y[start]) - (y[end] - y[start]) * (point_x - x[start])


@compile_tiered_kernel
def find_lower_hull_vertices(x: Floats, y: Floats) -> Ints:
    """Return the indices of the lower hull's vertices, for points in ascending order of `x`."""
    hull, size = np.empty(len(x), np.int64), 0
    for index in range(len(x)):
        while size > 1 and (
            _compute_cross_product(x, y, hull[size - 2], hull[size - 1], x[index], y[index]) <= 0
        ):
            size -= 1
        hull[size] = index
        size += 1
    return hull[:size]
