"""Families of random ground truths. No cut is at a round rank, which would favour quantiles."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats
from binwright.benchmark.truth import GroundTruth
from binwright.core.trend import classify_shape

_MIN_BIN_SHARE = 0.06  # above the default `min_share`, so that the true bins are feasible


def _draw_staircase(rng: Generator) -> GroundTruth:
    return _draw_monotone_steps(rng, 4, 0.4, 0.8)


def _draw_threshold(rng: Generator) -> GroundTruth:
    return _draw_monotone_steps(rng, 2, 0.8, 1.5)


def _draw_weak_steps(rng: Generator) -> GroundTruth:
    return _draw_monotone_steps(rng, 6, 0.1, 0.2)


def _draw_turn(rng: Generator) -> GroundTruth:
    steps = rng.uniform(0.8, 1.5, 3) * (1, 0, 1) * _draw_sign(rng)
    return _make_truth(_draw_cut_ranks(rng, 3), steps)


def _draw_smooth(rng: Generator) -> GroundTruth:
    slope = rng.uniform(0.3, 0.8) * _draw_sign(rng)
    return GroundTruth(classify_shape([0, slope]), slope=slope)


def _draw_noise(rng: Generator) -> GroundTruth:
    return GroundTruth("none")


def _draw_spike(rng: Generator) -> GroundTruth:
    """One narrow bin near the median: neither of its cuts gains much without the other."""
    start = rng.uniform(0.35, 0.6)
    cut_ranks = np.array([start, start + rng.uniform(_MIN_BIN_SHARE, 0.08)])
    return _make_truth(cut_ranks, np.array([0, rng.uniform(1, 1.6), 0]))


def _draw_zigzag(rng: Generator) -> GroundTruth:
    """Alternating steps that no trend fits, so that a search has many local optima."""
    steps = rng.uniform(0.3, 0.8, 10) * np.tile([1, -1], 5)
    return _make_truth(_draw_cut_ranks(rng, 10), steps)


def _draw_monotone_steps(
    rng: Generator, bin_count: int, min_step: float, max_step: float
) -> GroundTruth:
    steps = rng.uniform(min_step, max_step, bin_count).cumsum() * _draw_sign(rng)
    return _make_truth(_draw_cut_ranks(rng, bin_count), steps)


def _draw_cut_ranks(rng: Generator, bin_count: int) -> Floats:
    extra_shares = rng.dirichlet(np.full(bin_count, 3)) * (1 - _MIN_BIN_SHARE * bin_count)
    return (_MIN_BIN_SHARE + extra_shares).cumsum()[:-1]


def _draw_sign(rng: Generator) -> int:
    return int(rng.choice([-1, 1]))


def _make_truth(cut_ranks: Floats, steps: Floats) -> GroundTruth:
    step_values = steps.tolist()
    return GroundTruth(classify_shape(step_values), tuple(cut_ranks.tolist()), tuple(step_values))


FAMILIES: dict[str, Callable[[Generator], GroundTruth]] = {
    "staircase": _draw_staircase,
    "threshold": _draw_threshold,
    "turn": _draw_turn,
    "smooth": _draw_smooth,
    "noise": _draw_noise,
    "spike": _draw_spike,
    "zigzag": _draw_zigzag,
    "weak_steps": _draw_weak_steps,
}
