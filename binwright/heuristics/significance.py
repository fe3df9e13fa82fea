"""Significance tests for the difference between adjacent bins."""

import math
from statistics import NormalDist

import numpy as np

from binwright.base.arrays import Floats, compile_kernel
from binwright.core.bins import Bins
from binwright.core.search.interval_table import Edges, IntervalTable
from binwright.core.search.merging import MergeCriterion


def count_observations(bins: Bins) -> tuple[Floats, Floats]:
    """Return the non-event and event observation counts, independent of the weight scale."""
    totals = bins.totals.class_totals
    return bins.non_events / totals.non_event_unit, bins.events / totals.event_unit


def compute_chi_square(table: IntervalTable, edges: Edges) -> Floats:
    """Return the chi-square statistic, with one degree of freedom, at each inner edge."""
    sums = table.grid.make_bins(edges[:-1], edges[1:]).sums
    left, right = (
        tuple([channel[:-1] for channel in sums]),
        tuple([channel[1:] for channel in sums]),
    )
    return table.grid.totals.compute_significance(left, right) ** 2


def make_chi_square_criterion(p_value: float) -> MergeCriterion:
    return MergeCriterion(compute_chi_square, NormalDist().inv_cdf(p_value / 2) ** 2)


def make_fisher_criterion(p_value: float) -> MergeCriterion:
    """Return a criterion with distance -ln p, which also ranks p-values that underflow."""

    def compute_negative_log_p(table: IntervalTable, edges: Edges) -> Floats:
        return -compute_fisher_log_p(
            *count_observations(table.grid.make_bins(edges[:-1], edges[1:]))
        )

    return MergeCriterion(compute_negative_log_p, -math.log(p_value))


# `scipy.stats.fisher_exact` takes one table per call, and each call is slower than a whole fit.
@compile_kernel
def compute_fisher_log_p(non_events: Floats, events: Floats) -> Floats:
    """Return ln p of Fisher's two-sided exact test for each adjacent pair of rounded counts."""
    log_p = np.zeros(len(events) - 1)
    for index in range(len(log_p)):
        a, b = np.rint(events[index]), np.rint(non_events[index])
        c, d = np.rint(events[index + 1]), np.rint(non_events[index + 1])
        if a * d < b * c:
            a, b, c, d = b, a, d, c
        if a * d == b * c:
            continue
        # With fixed margins, tables with a larger `a` form one tail. Bisect for the start of the
        # other: the smallest shift whose table is no more probable than the observed one.
        observed, max_shift = _compute_log_weight(a, b, c, d), min(a, d)
        low, high = 1.0, max_shift + 1
        while low < high:
            shift = (low + high) // 2
            if _compute_log_weight(a - shift, b + shift, c + shift, d - shift) <= observed + 1e-7:
                high = shift
            else:
                low = shift + 1
        tails = _compute_relative_tail(a, b, c, d)
        if low <= max_shift:
            mirrored = b + low, a - low, d - low, c + low
            tails += math.exp(_compute_log_weight(*mirrored) - observed) * _compute_relative_tail(
                *mirrored
            )
        margins = _compute_log_weight(a + b, c + d, a + c, b + d) + math.lgamma(a + b + c + d + 1)
        log_p[index] = min(observed - margins + math.log(tails), 0.0)
    return log_p


@compile_kernel
def _compute_log_weight(a: float, b: float, c: float, d: float) -> float:
    return -(math.lgamma(a + 1) + math.lgamma(b + 1) + math.lgamma(c + 1) + math.lgamma(d + 1))


@compile_kernel
def _compute_relative_tail(a: float, b: float, c: float, d: float) -> float:
    """Return the probability of a first cell >= `a`, divided by the probability of this table."""
    term = total = 1.0
    while term > 1e-15 * total:
        term *= b * c / ((a + 1) * (d + 1))
        total += term
        a, b, c, d = a + 1, b - 1, c - 1, d + 1
    return total
