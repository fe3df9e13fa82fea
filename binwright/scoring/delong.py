"""DeLong's variance of an AUC, or of the difference between two AUCs on the same rows."""

import math

import numpy as np

from binwright.aggregation.evidence import compute_row_variances
from binwright.aggregation.sorting import sort_with_indices
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats
from binwright.core.totals import Totals


def compute_auc_variance(scores: Floats, target: TargetData) -> float:
    """Return the sampling variance of the AUC of `scores`, whose low values predict events."""
    return compute_influence_variance(compute_auc_influence(scores, target)[1], target)


def compute_auc_influence(scores: Floats, target: TargetData) -> tuple[float, Floats]:
    """Return the AUC, and its derivative with respect to the weight of each row."""
    sorted_scores, order = sort_with_indices(np.array(scores, np.float64))
    ranks = np.empty(len(scores), np.intp)
    ranks[order] = np.append(0, np.cumsum(sorted_scores[1:] != sorted_scores[:-1]))
    class_counts = target.aggregate_weights(ranks, int(ranks[order[-1]]) + 1).sum(axis=1)
    auc, influence = _compute_cell_influence(class_counts)
    return auc, influence.ravel()[2 * ranks + target.is_event]


def compute_influence_variance(influence: Floats, target: TargetData) -> float:
    """Return the variance of a statistic with this `influence`; with clusters, Obuchowski's."""
    weights = target.row_weights
    if target.cluster_codes is not None:
        sums = np.bincount(target.cluster_codes, weights * influence)
        return float(sums @ sums) * len(sums) / max(len(sums) - 1, 1)
    terms = compute_row_variances(weights, target.weight_kind) * influence**2
    return _add_class_variances(np.bincount(target.is_event, terms, 2), target.totals)


def estimate_auc_std_error(class_counts: Floats, totals: Totals) -> float:
    """Return the standard error from counts by ascending score, at the effective sample sizes."""
    influence = _compute_cell_influence(class_counts)[1]
    squares = np.einsum("ij,ij,ij->j", class_counts, influence, influence)
    variances = squares * (totals.non_event_unit, totals.event_unit)
    return math.sqrt(_add_class_variances(variances, totals))


def _compute_cell_influence(class_counts: Floats) -> tuple[float, Floats]:
    """Return the AUC, and its derivative with respect to `class_counts`, by ascending score."""
    class_totals = class_counts.sum(axis=0)
    # By distinct score and class: the share of the other class that is ranked correctly.
    placements = class_counts[:, ::-1].cumsum(axis=0, dtype=np.float64)
    placements -= class_counts[:, ::-1] / 2  # a tie counts half
    placements /= class_totals[::-1]
    placements[:, 1] = 1 - placements[:, 1]
    auc = float(class_counts[:, 0] @ placements[:, 0] / class_totals[0])
    placements -= auc
    return auc, placements / class_totals


def _add_class_variances(variances: Floats, totals: Totals) -> float:
    """Return the sum of the two classes' variance terms, each with Bessel's correction."""
    sizes = np.array([totals.non_event_observations, totals.event_observations])
    return float(variances @ (sizes / np.maximum(sizes - 1, 1)))
