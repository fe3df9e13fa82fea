"""Moves: random local changes to a search state."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Ints
from binwright.base.errors import BinwrightError
from binwright.heuristics.search import move_kernels
from binwright.heuristics.search.move_kernels import DRAWS_PER_MOVE
from binwright.heuristics.search.states import (
    LABEL_DTYPE,
    Labels,
    State,
    decode_state,
    encode_state,
)

# A move returns its state unchanged where it does not apply, and need not keep it feasible.
type Move = Callable[[State, Generator], State]

_CACHE_SIZE = 1024


def add_cut(state: State, rng: Generator) -> State:
    """Split a bin at a position drawn uniformly from all unused positions.

    Parameters
    ----------
    state : State
        Bins, each an ascending tuple of prebin indices.
    rng : numpy.random.Generator
        Source of randomness.

    Returns
    -------
    State
        The new state, or `state` if the move does not apply.

    Examples
    --------
    >>> import numpy as np
    >>> add_cut(((0, 1), (2,)), np.random.default_rng(8))
    ((0,), (1,), (2,))
    """
    return _apply_builtin_move(move_kernels.ADD_CUT, state, rng)


def drop_cut(state: State, rng: Generator) -> State:
    """Merge two adjacent bins.

    Parameters
    ----------
    state : State
        Bins, each an ascending tuple of prebin indices.
    rng : numpy.random.Generator
        Source of randomness.

    Returns
    -------
    State
        The new state, or `state` if the move does not apply.

    Examples
    --------
    >>> import numpy as np
    >>> drop_cut(((0, 1), (2,)), np.random.default_rng(8))
    ((0, 1, 2),)
    """
    return _apply_builtin_move(move_kernels.DROP_CUT, state, rng)


def move_cut(state: State, rng: Generator) -> State:
    """Shift a cut within its two bins; short shifts are more probable than long ones.

    Parameters
    ----------
    state : State
        Bins, each an ascending tuple of prebin indices.
    rng : numpy.random.Generator
        Source of randomness.

    Returns
    -------
    State
        The new state, or `state` if the move does not apply.

    Examples
    --------
    >>> import numpy as np
    >>> move_cut(((0, 1), (2,)), np.random.default_rng(8))
    ((0,), (1, 2))
    """
    return _apply_builtin_move(move_kernels.MOVE_CUT, state, rng)


def replace_cut(state: State, rng: Generator) -> State:
    """Drop a cut and add one at any position, which keeps the number of bins.

    Parameters
    ----------
    state : State
        Bins, each an ascending tuple of prebin indices.
    rng : numpy.random.Generator
        Source of randomness.

    Returns
    -------
    State
        The new state, or `state` if the move does not apply.

    Examples
    --------
    >>> import numpy as np
    >>> replace_cut(((0, 1), (2,)), np.random.default_rng(0))
    ((0,), (1, 2))
    """
    return _apply_builtin_move(move_kernels.REPLACE_CUT, state, rng)


def move_level(state: State, rng: Generator) -> State:
    """Move a level to another bin or to a new bin. For categorical columns only.

    Parameters
    ----------
    state : State
        Bins, each an ascending tuple of prebin indices.
    rng : numpy.random.Generator
        Source of randomness.

    Returns
    -------
    State
        The new state, or `state` if the move does not apply.

    Examples
    --------
    >>> import numpy as np
    >>> move_level(((0, 1), (2,)), np.random.default_rng(2))
    ((1,), (0,), (2,))
    """
    return _apply_builtin_move(move_kernels.MOVE_LEVEL, state, rng)


def swap_levels(state: State, rng: Generator) -> State:
    """Exchange two levels between bins. For categorical columns only.

    Parameters
    ----------
    state : State
        Bins, each an ascending tuple of prebin indices.
    rng : numpy.random.Generator
        Source of randomness.

    Returns
    -------
    State
        The new state, or `state` if the move does not apply.

    Examples
    --------
    >>> import numpy as np
    >>> swap_levels(((0, 1), (2,)), np.random.default_rng(5))
    ((1, 2), (0,))
    """
    return _apply_builtin_move(move_kernels.SWAP_LEVELS, state, rng)


def _apply_builtin_move(code: int, state: State, rng: Generator) -> State:
    labels, prebins = encode_state(state)
    move_kernels.apply_random_move(labels, np.array([code]), rng.random(DRAWS_PER_MOVE))
    return decode_state(labels, prebins)


# Each step draws a move uniformly, so a move that is listed twice is twice as likely.
CUT_MOVES: tuple[Move, ...] = (move_cut, move_cut, replace_cut, add_cut, drop_cut)
LEVEL_MOVES: tuple[Move, ...] = (*CUT_MOVES, *(move_level, move_level, swap_levels) * 2)

_CODE_BY_MOVE_ID = {
    id(add_cut): move_kernels.ADD_CUT,
    id(drop_cut): move_kernels.DROP_CUT,
    id(move_cut): move_kernels.MOVE_CUT,
    id(replace_cut): move_kernels.REPLACE_CUT,
    id(move_level): move_kernels.MOVE_LEVEL,
    id(swap_levels): move_kernels.SWAP_LEVELS,
}


class MoveSet:
    """Applies moves to labels: in a kernel if all are built in, and else through their tuples."""

    def __init__(self, moves: Sequence[Move], rng: Generator) -> None:
        self._moves, self._rng = moves, rng
        codes = [_CODE_BY_MOVE_ID.get(id(move), -1) for move in moves]
        self.codes, self.is_builtin = np.array(codes), min(codes) >= 0
        # A search revisits most states, and the conversions take longer than a move.
        self._decode_bytes = lru_cache(_CACHE_SIZE)(_decode_bytes)
        self._encode_result = lru_cache(_CACHE_SIZE)(_encode_result)

    def mutate_states(self, states: Labels, state_indices: Ints) -> None:
        """Apply one random move in place for each occurrence of a state in `state_indices`."""
        if self.is_builtin:
            draws = self._rng.random((len(state_indices), DRAWS_PER_MOVE))
            move_kernels.apply_random_moves(states, state_indices, self.codes, draws)
        else:
            for index in state_indices.tolist():
                self.call_random_move(states[index])

    def call_random_move(self, labels: Labels) -> None:
        """Call one of the moves as a Python function, and write its result to `labels`."""
        move = self._moves[int(self._rng.random() * len(self._moves))]
        state = move(self._decode_bytes(labels.tobytes()), self._rng)
        try:
            state = tuple(map(tuple, state))  # lists are not hashable
        except TypeError:
            raise BinwrightError(
                f"a function in `moves` returned {state!r}; expected a sequence of bins"
            ) from None
        labels[:] = self._encode_result(state, len(labels))


def _decode_bytes(label_bytes: bytes) -> State:
    return decode_state(np.frombuffer(label_bytes, LABEL_DTYPE))


def _encode_result(state: State, prebin_count: int) -> Labels:
    labels, prebins = encode_state(state)
    if prebins != list(range(prebin_count)):
        raise BinwrightError(
            f"a function in `moves` returned {state!r}; expected bins that contain each "
            f"index from 0 to {prebin_count - 1} exactly once"
        )
    return labels
