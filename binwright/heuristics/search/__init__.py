"""The replaceable parts of `sab` and `ga`: moves, acceptance criteria and stopping criteria."""

from binwright.heuristics.search.criteria import Accept, Annealing, NoWorse, Reached, Stalled, Stop
from binwright.heuristics.search.moves import (
    CUT_MOVES,
    LEVEL_MOVES,
    Move,
    add_cut,
    drop_cut,
    move_cut,
    move_level,
    replace_cut,
    swap_levels,
)
from binwright.heuristics.search.states import State

__all__ = [
    "CUT_MOVES",
    "LEVEL_MOVES",
    "Accept",
    "Annealing",
    "Move",
    "NoWorse",
    "Reached",
    "Stalled",
    "State",
    "Stop",
    "add_cut",
    "drop_cut",
    "move_cut",
    "move_level",
    "replace_cut",
    "swap_levels",
]
