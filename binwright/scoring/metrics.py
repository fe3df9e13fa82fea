"""The ROC curve, AUC and KS of a score whose low values predict events."""

from dataclasses import replace

import numpy as np

from binwright.aggregation.numerical import count_numbers
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats, make_read_only
from binwright.base.validation import check_equal_lengths
from binwright.core.counts import Counts
from binwright.results.binning import Binning
from binwright.scoring.records import Performance


def count_scores(scores: Floats, target: TargetData) -> Counts:
    """Aggregate `scores` by class, ignoring periods."""
    check_equal_lengths({"X": len(scores), "the target": len(target)})
    pooled_target = replace(target, period_codes=None, periods=())
    return count_numbers("score", make_read_only(scores), pooled_target)


def compute_performance(scores: Floats, target: TargetData) -> Performance:
    return compute_count_performance(count_scores(scores, target).cells()[1])


def compute_binning_performance(binning: Binning) -> Performance:
    """Return the metrics of one feature, with its negated WoE as the score."""
    _, ranks = np.unique(np.negative(binning.woe), return_inverse=True)
    counts_by_class = [np.bincount(ranks, counts) for counts in np.transpose(binning.counts)]
    return compute_count_performance(np.transpose(counts_by_class))


def compute_count_performance(class_counts: Floats) -> Performance:
    """Return the metrics for `class_counts` of shape (distinct scores, 2), by ascending score."""
    non_event_shares, event_shares = compute_cumulative_shares(class_counts)
    return Performance(
        auc=float(np.trapezoid(event_shares, non_event_shares)),
        ks=float(np.abs(event_shares - non_event_shares).max()),
    )


def compute_cumulative_shares(class_counts: Floats) -> tuple[Floats, Floats]:
    """Return the cumulative shares of non-events and of events, each starting at 0."""
    cumulative = np.concatenate([np.zeros((1, 2)), class_counts.cumsum(axis=0)])
    return cumulative[:, 0] / cumulative[-1, 0], cumulative[:, 1] / cumulative[-1, 1]
