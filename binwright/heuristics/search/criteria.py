"""Acceptance and stopping criteria of the searches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats, Ints

# Called with the gain (in tenths of the best gain over a single bin), the step index and `rng`.
type Accept = Callable[[float, int, Generator], bool]
# Called with the best penalized score at the start and after each step.
type Stop = Callable[[Sequence[float]], bool]


@dataclass(frozen=True)
class Annealing:
    """Metropolis criterion: accept a loss with probability exp(-loss / temperature).

    Parameters
    ----------
    initial_temperature : float, default 1.0
        Temperature at step 0, in tenths of the best gain over a single bin.
    cooling_rate : float, default 0.995
        Factor by which each step multiplies the temperature.

    Examples
    --------
    >>> import numpy as np
    >>> Annealing(initial_temperature=0)(-1.0, 0, np.random.default_rng(0))
    False
    """

    initial_temperature: float = 1.0
    cooling_rate: float = 0.995

    def __call__(self, gain: float, step: int, rng: Generator) -> bool:
        return bool(gain >= self.draw_min_gains(np.array([step]), rng)[0])

    def draw_min_gains(self, steps: Ints, rng: Generator) -> Floats:
        """Draw the lowest gain that each of `steps` accepts."""
        temperatures = self.initial_temperature * float(self.cooling_rate) ** steps
        return -temperatures * rng.standard_exponential(len(steps))


@dataclass(frozen=True)
class NoWorse:
    """Accept a candidate only if its gain is nonnegative.

    Examples
    --------
    >>> import numpy as np
    >>> NoWorse()(0.0, 0, np.random.default_rng(0))
    True
    """

    def __call__(self, gain: float, step: int, rng: Generator) -> bool:
        return gain >= 0


@dataclass(frozen=True)
class Stalled:
    """Stop when the best score has not improved for `steps` steps.

    Parameters
    ----------
    steps : int
        Number of consecutive steps without improvement.

    Examples
    --------
    >>> Stalled(2)([0.1, 0.3, 0.3, 0.3])
    True
    """

    steps: int

    def __call__(self, best_trace: Sequence[float]) -> bool:
        return len(best_trace) > self.steps and best_trace[-1] <= best_trace[-1 - self.steps]


@dataclass(frozen=True)
class Reached:
    """Stop when the best penalized score is at least `merit`.

    Parameters
    ----------
    merit : float
        Target value of `Problem.merit`.

    Examples
    --------
    >>> Reached(0.5)([0.1, 0.3])
    False
    """

    merit: float

    def __call__(self, best_trace: Sequence[float]) -> bool:
        return best_trace[-1] >= self.merit
