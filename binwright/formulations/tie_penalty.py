"""A small penalty per bin, so that a solver breaks ties in favour of fewer bins."""

import numpy as np

from binwright.base.arrays import Floats

_RELATIVE_TIE_PENALTY = 1e-10  # as a fraction of the largest absolute bin score


def subtract_tie_penalty(scores: Floats) -> Floats:
    return scores - compute_tie_penalty(scores)


def compute_tie_penalty(scores: Floats) -> float:
    return _RELATIVE_TIE_PENALTY * compute_max_magnitude(scores)


def compute_max_magnitude(values: Floats) -> float:
    """Return the largest absolute value, or 1 if `values` is empty or all zero."""
    return float(np.abs(values).max(initial=0.0)) or 1.0
