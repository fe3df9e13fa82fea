"""Least-squares fits of a shape to the target mean, used by `ir` and `mrblp`."""

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.core.bins import Bins
from binwright.core.trend import PHASES
from binwright.formulations.dp.hull import find_lower_hull_vertices

_TURN_CANDIDATE_COUNT = 24

type MonotoneSegment = tuple[int, int, int]  # (start cell, stop cell, direction)


def find_monotone_segments(cells: Bins, shape: str) -> list[MonotoneSegment]:
    """Split `cells` into one segment for each phase of `shape`.

    The turning point is the one with the best least-squares fit among evenly spaced quantiles.
    """
    directions, cell_count = PHASES[shape], len(cells)
    if len(directions) == 1 or cell_count < 2:
        return [(0, cell_count, directions[0])]
    cumulative_counts = cells.count.cumsum()
    quantile_counts = np.linspace(0, cumulative_counts[-1], 4 * _TURN_CANDIDATE_COUNT)[1:-1]
    nodes = np.unique(
        np.minimum(cumulative_counts.searchsorted(quantile_counts) + 1, cell_count - 1)
    )
    coarse_count = len(nodes) + 1
    weights, sums = _accumulate_curve(cells.grid.split(nodes))

    def compute_explained_squares(turn: int) -> float:
        segments = [(0, turn, directions[0]), (turn, coarse_count, directions[1])]
        edges = _find_step_edges(weights, sums, segments)
        step_sums = sums[edges[1:]] - sums[edges[:-1]]
        return float(step_sums @ (step_sums / (weights[edges[1:]] - weights[edges[:-1]])))

    turn_candidates = range(1, coarse_count, 1 + coarse_count // (_TURN_CANDIDATE_COUNT + 1))
    turn = int(nodes[max(turn_candidates, key=compute_explained_squares) - 1])
    return [(0, turn, directions[0]), (turn, cell_count, directions[1])]


def find_segment_edges(cells: Bins, segments: list[MonotoneSegment]) -> Ints:
    """Fit each segment in its direction; return the start cell of every step but the first."""
    return _find_step_edges(*_accumulate_curve(cells), segments)[1:-1]


def _accumulate_curve(cells: Bins) -> tuple[Floats, Floats]:
    """Return the cumulative weights and sums at the edges of consecutive `cells`."""
    weights, sums = cells.totals.compute_curve(cells.grid.sums)
    nodes = np.append(0, cells.end)
    return weights[nodes], sums[nodes]


def _find_step_edges(weights: Floats, sums: Floats, segments: list[MonotoneSegment]) -> Ints:
    """Return the edges of the isotonic regression: the hull vertices of each segment's curve."""
    edges: list[Ints] = [np.zeros(1, np.intp)]
    for start, stop, direction in segments:
        curve = weights[start : stop + 1], direction * sums[start : stop + 1]
        edges.append(start + find_lower_hull_vertices(*curve)[1:])
    return np.concatenate(edges)


def get_directed_shapes(shape: str) -> tuple[str, ...]:
    """Expand "none" to all other shapes, because an isotonic regression needs a direction."""
    return tuple(name for name in PHASES if name != "none") if shape == "none" else (shape,)
