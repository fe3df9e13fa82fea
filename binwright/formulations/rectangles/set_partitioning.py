"""The best partition into any rectangles, as a set-partitioning MILP."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from binwright.base.arrays import Floats, Ints
from binwright.formulations.deadline import Deadline
from binwright.formulations.mip.matrix_program import MatrixProgram
from binwright.formulations.rectangles.problem import Partition, RectangleProblem
from binwright.formulations.tie_penalty import subtract_tie_penalty


def find_rectangle_partition(problem: RectangleProblem, deadline: Deadline) -> Partition:
    """Solve with one binary variable for each allowed rectangle, and lazy trend constraints."""
    first, second = problem.intervals
    rows, columns = np.nonzero(problem.scores > -np.inf)
    rectangles = np.stack(
        [first.start[rows], first.end[rows], second.start[columns], second.end[columns]], axis=1
    )
    if not len(rectangles):
        return Partition(rectangles, -np.inf, True)
    scores, means = problem.scores[rows, columns], problem.means[rows, columns]
    program = _build_program(problem, rectangles, scores)
    while True:
        result = program.maximize_objective(deadline, 0.0)
        if result.values is None:
            return Partition(rectangles[:0], -np.inf, result.proved, result.notes)
        selected = np.flatnonzero(result.values > 0.5)
        cliques = _find_violated_cliques(problem.directions, rectangles, means, selected)
        if not cliques:
            value = float(scores[selected].sum())
            return Partition(rectangles[selected], value, result.proved, result.notes)
        if not result.proved:
            return Partition(rectangles[:0], -np.inf, False, result.notes)
        program = replace(
            program,
            matrix=sparse.vstack([program.matrix, sparse.csc_array(np.array(cliques))], "csc"),
            row_bounds=np.vstack([program.row_bounds, [[-np.inf, 1.0]] * len(cliques)]),
        )


def _build_program(problem: RectangleProblem, rectangles: Ints, scores: Floats) -> MatrixProgram:
    """State that each cell is covered once, and bound the number of rectangles.

    The cover equations are differenced along both axes, which leaves at most four nonzeros in a
    column: the corners of its rectangle. Only the first cell keeps the right-hand side 1.
    """
    (height, width), count = problem.shape, len(rectangles)
    corner_rows, corner_columns = rectangles[:, [0, 0, 1, 1]], rectangles[:, [2, 3, 2, 3]]
    is_inside = (corner_rows < height) & (corner_columns < width)
    variables, corners = np.nonzero(is_inside)
    cells = (corner_rows * width + corner_columns)[is_inside]
    cover = sparse.csc_array(
        (np.array([1.0, -1.0, -1.0, 1.0])[corners], (cells, variables)), (height * width, count)
    )
    row_bounds = np.zeros((height * width + 1, 2))
    row_bounds[0], row_bounds[-1] = 1, (problem.min_bins, problem.max_bins)
    return MatrixProgram(
        subtract_tie_penalty(scores),
        sparse.vstack([cover, sparse.csc_array(np.ones((1, count)))], "csc"),
        row_bounds,
        np.tile([0.0, 1.0], (count, 1)),
        np.ones(count, bool),
    )


def _find_violated_cliques(
    directions: tuple[int, int], rectangles: Ints, means: Floats, selected: Ints
) -> list[Floats]:
    """Return a row of mutually exclusive rectangles for each cell edge that violates the trend.

    The row holds the rectangles that end at the edge with a mean above a threshold, and those that
    start at it with a mean at or below the threshold.
    """
    cliques = []
    for axis in np.flatnonzero(directions):
        start, end, across_start, across_end = np.roll(rectangles, 2 * axis, axis=1).T
        keys = directions[axis] * means
        for low in selected:
            for high in selected[(start[selected] == end[low]) & (keys[selected] < keys[low])]:
                midpoint = (keys[low] + keys[high]) / 2
                is_above = (keys >= midpoint) & (keys > keys[high])
                is_member = np.where(is_above, end, start) == end[low]
                pair = [low, high]
                for cell in range(across_start[pair].max(), across_end[pair].min()):
                    covers_cell = (across_start <= cell) & (cell < across_end)
                    cliques.append((is_member & covers_cell).astype(np.float64))
    return cliques
