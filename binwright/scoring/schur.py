"""Gaussian elimination of a symmetric matrix, with pivots that the caller chooses one by one."""

import numpy as np

from binwright.base.arrays import Floats

_BLOCK_SIZE = 256  # rank-one updates that are applied in one matrix product


class SchurComplement:
    """The Schur complement of the pivots eliminated so far. Indices are those of `matrix`.

    For a covariance matrix, it is the covariance conditional on the pivots. For an inverse
    matrix, it is the inverse of the original matrix without the pivots' rows and columns.
    """

    def __init__(self, matrix: Floats) -> None:
        self.diagonal: Floats = matrix.diagonal().copy()
        self._matrix = matrix  # the rows and columns in `_indices`, before the pending updates
        self._indices = np.arange(len(matrix))
        self._updates = np.empty((_BLOCK_SIZE, len(matrix)))
        self._pending_positions: list[int] = []

    def eliminate_pivot(self, index: int) -> Floats:
        """Eliminate `index`, and return its row divided by its diagonal element."""
        if len(self._pending_positions) == _BLOCK_SIZE:
            self._apply_updates()
        position = int(np.searchsorted(self._indices, index))
        updates = self._updates[: len(self._pending_positions)]
        row = self._matrix[position] - updates[:, position] @ updates
        self._updates[len(updates)] = row / np.sqrt(row[position])
        self._pending_positions.append(position)
        self.diagonal[self._indices] -= row**2 / row[position]
        multipliers = np.zeros(len(self.diagonal))
        multipliers[self._indices] = row / row[position]
        return multipliers

    def _apply_updates(self) -> None:
        positions = np.delete(np.arange(len(self._indices)), self._pending_positions)
        updates = self._updates[:, positions]
        self._matrix = self._matrix[positions].take(positions, axis=1)
        self._matrix -= updates.T @ updates
        self._indices = self._indices[positions]
        self._updates = np.empty((_BLOCK_SIZE, len(positions)))
        self._pending_positions = []
