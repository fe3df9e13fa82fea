"""Intervals and p-values under the normal approximation."""

import math
from statistics import NormalDist

INTERVAL_Z_SCORE = NormalDist().inv_cdf(0.975)  # for a two-sided 95% interval


def compute_two_sided_p_value(z_score: float) -> float:
    return math.erfc(abs(z_score) / math.sqrt(2))
