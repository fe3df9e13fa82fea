"""Multinomial and multivariate hypergeometric sampling, from a different table for each draw.

Sampling dominates the run time, and NumPy has no batched multivariate hypergeometric sampler. A
table is drawn cell by cell. Each cell's distribution is inverted exactly, by a search outward from
its mode. A block of tables is searched in lockstep, which compiles to vector instructions.
"""

import math
from functools import cache

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel

_BLOCK_SIZE = 32
_LOOKUP_SIZE = 1 << 15


@cache
def get_log_factorials() -> Floats:
    return np.fromiter(map(math.lgamma, range(1, _LOOKUP_SIZE + 1)), np.float64)


@compile_kernel
def draw_counts(tables: Ints, sizes: Ints, replace: bool, uniforms: Floats, lookup: Floats) -> Ints:
    """Draw `sizes[i]` rows from `tables[i]`, consuming one element of `uniforms` per cell."""
    drawn = np.empty_like(tables)
    buffers = np.zeros((8, _BLOCK_SIZE))
    # Per table: the rows in this cell, in this and all later cells, and still to be drawn.
    cell_size, total, sample_size = buffers[0], buffers[1], buffers[2]
    mode, count = buffers[3], buffers[4]
    # The unconsumed part of the uniform, and the probabilities above and below the mode.
    residual, upper_pmf, lower_pmf = buffers[5], buffers[6], buffers[7]
    depletion = 0.0 if replace else 1.0  # rows that each drawn row removes from its cell
    for start in range(0, len(tables), _BLOCK_SIZE):
        block, width = tables[start : start + _BLOCK_SIZE], min(_BLOCK_SIZE, len(tables) - start)
        for lane in range(width):
            total[lane], sample_size[lane] = block[lane].sum(), sizes[start + lane]
        for cell in range(tables.shape[1]):
            for lane in range(width):
                cell_size[lane], residual[lane] = block[lane, cell], uniforms[start + lane, cell]
                if replace:
                    mode[lane], upper_pmf[lane] = _find_binomial_mode(
                        total[lane], cell_size[lane], sample_size[lane], lookup
                    )
                else:
                    mode[lane], upper_pmf[lane] = _find_hypergeometric_mode(
                        total[lane], cell_size[lane], sample_size[lane], lookup
                    )
            for lane in range(width):
                upper_pmf[lane] = lower_pmf[lane] = math.exp(upper_pmf[lane])
                residual[lane] -= upper_pmf[lane]
                count[lane] = mode[lane]  # kept if the rounded probabilities sum to below 1
            step, active_count = 0.0, width
            while active_count:
                step, active_count = step + 1, 0
                for lane in range(_BLOCK_SIZE):
                    high, low = mode[lane] + step, mode[lane] - step
                    other_size = total[lane] - cell_size[lane] - depletion * sample_size[lane]
                    next_upper = upper_pmf[lane] * _compute_pmf_ratio(
                        high, cell_size[lane], other_size, sample_size[lane], depletion, True
                    )
                    next_lower = lower_pmf[lane] * _compute_pmf_ratio(
                        low + 1, cell_size[lane], other_size, sample_size[lane], depletion, False
                    )
                    before, after = residual[lane], residual[lane] - next_upper - next_lower
                    candidate = high if before < next_upper else low
                    count[lane] = candidate if (before >= 0) & (after < 0) else count[lane]
                    is_active = (after >= 0) & (next_upper + next_lower > 0)
                    residual[lane] = after if is_active else -1.0
                    upper_pmf[lane] = next_upper if is_active else 0.0
                    lower_pmf[lane] = next_lower if is_active else 0.0
                    active_count += is_active
            for lane in range(width):
                drawn[start + lane, cell] = count[lane]
                total[lane] -= cell_size[lane]
                sample_size[lane] -= count[lane]
    return drawn


@compile_kernel
def _compute_pmf_ratio(
    count: float,
    cell_size: float,
    other_size: float,
    sample_size: float,
    depletion: float,
    is_upward: bool,
) -> float:
    """Return P(count) / P(count - 1), or its reciprocal if not `is_upward`."""
    numerator = (sample_size - count + 1) * (cell_size - depletion * (count - 1))
    denominator = count * (other_size + depletion * count)
    # Unlike `/`, np.divide has no check for zero, which would stop the loop being vectorised.
    return (
        np.divide(numerator, max(denominator, 1.0))
        if is_upward
        else np.divide(denominator, max(numerator, 1.0))
    )


@compile_kernel
def _find_hypergeometric_mode(
    total: float, cell_size: float, sample_size: float, lookup: Floats
) -> tuple[float, float]:
    """Return the mode of the hypergeometric distribution and its log probability."""
    mode = np.floor(np.divide((sample_size + 1) * (cell_size + 1), total + 2))
    log_combinations = _compute_log_binomial(cell_size, mode, lookup) + _compute_log_binomial(
        total - cell_size, sample_size - mode, lookup
    )
    return mode, log_combinations - _compute_log_binomial(total, sample_size, lookup)


@compile_kernel
def _find_binomial_mode(
    total: float, cell_size: float, sample_size: float, lookup: Floats
) -> tuple[float, float]:
    if cell_size == 0 or cell_size == total:
        return (sample_size if cell_size else 0.0), 0.0
    share = np.divide(cell_size, total)
    mode = np.floor((sample_size + 1) * share)
    log_probability = mode * math.log(share) + (sample_size - mode) * math.log(1 - share)
    return mode, _compute_log_binomial(sample_size, mode, lookup) + log_probability


@compile_kernel
def _compute_log_binomial(n: float, k: float, lookup: Floats) -> float:
    return (
        _compute_log_factorial(n, lookup)
        - _compute_log_factorial(k, lookup)
        - _compute_log_factorial(n - k, lookup)
    )


@compile_kernel
def _compute_log_factorial(n: float, lookup: Floats) -> float:
    if n < _LOOKUP_SIZE:
        return lookup[np.uint64(np.int64(n))]
    # Stirling's series.
    return (n + 0.5) * math.log(n) - n + 0.5 * math.log(2 * math.pi) + np.divide(1 / 12, n)
