"""Correct the training Gini of a scorecard for overfitting, from its saved bins and points.

By Efron's covariance penalty, a fit with k effective degrees of freedom widens the gap between the
classes' mean log odds by k (1 / events + 1 / non-events) on its own training rows. In the binormal
model that gap is d**2, where AUC = Phi(d / sqrt(2)), and the spread of the scores is d.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from binwright.results.binning import Binning
from binwright.results.binning_2d import Binning2D
from binwright.scoring.records import CardTerm

_DEGREES_PER_CUT = 2.0  # one for the new bin's rate, and one for the searched position
_DEGREES_PER_RECTANGLE = 3.0  # a rectangle is searched on two axes


def estimate_new_gini(
    training_auc: float, terms: Sequence[CardTerm], factor: float, column_count: int
) -> float:
    """Return the Gini expected on new rows. `factor` is the points for one unit of log odds."""
    if not (terms and 0.5 < training_auc < 1):
        return 2 * training_auc - 1
    # Selecting the best of many columns adds Foster and George's risk inflation.
    selection_degrees = 2 * math.log(max(column_count / len(terms), 1))
    optimism = sum(_compute_optimism(term, factor, selection_degrees) for term in terms)
    normal = NormalDist()
    separation = math.sqrt(2) * normal.inv_cdf(training_auc)
    new_separation = max(separation - optimism / separation, 0)
    return 2 * normal.cdf(new_separation / math.sqrt(2)) - 1


def _compute_optimism(term: CardTerm, factor: float, selection_degrees: float) -> float:
    """Return the part of the term's gap between the classes that is due to fitted noise."""
    totals = term.binning.totals
    non_events, events = np.transpose(term.binning.counts)
    gap = float((non_events / totals.non_events - events / totals.events) @ term.points) / factor
    # The points follow the noise in the WoE only as far as they follow the WoE.
    slope = min(max(gap / term.binning.iv, 0), 1) if term.binning.iv > 0 else 0
    degrees = 1 + slope * (_count_search_degrees(term.binning) - 1 + selection_degrees)
    optimism = degrees * totals.noise_variance
    return min(optimism, max(gap, 0))


def _count_search_degrees(binning: Binning | Binning2D) -> float:
    if isinstance(binning, Binning2D):
        return _DEGREES_PER_RECTANGLE * (len(binning.woe) - 1)
    reserved_count = sum(map(any, binning.counts[binning.n_bins :]))
    if binning.kind == "categorical":
        return float(reserved_count + max(sum(map(len, binning.groups)), binning.n_bins) - 1)
    return float(reserved_count + _DEGREES_PER_CUT * max(binning.n_bins - 1, 0))
