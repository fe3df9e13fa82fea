"""The statistics of the training scores that a card saves, since a report lacks their rows."""

from dataclasses import dataclass

import numpy as np

from binwright.core.counts import Counts
from binwright.results.binning import Binning
from binwright.scoring.delong import estimate_auc_std_error
from binwright.scoring.hosmer_lemeshow import CalibrationTest, run_hosmer_lemeshow_test
from binwright.scoring.scaling import Scaling


@dataclass(frozen=True)
class TrainingStatistics:
    """Measured at the fit, so `calibration` does not follow a later change of the intercept."""

    auc_std_error: float
    calibration: CalibrationTest


def compute_training_statistics(
    counts: Counts, score_bands: Binning, scaling: Scaling
) -> TrainingStatistics:
    """Compute the statistics from `counts`, the class counts of each distinct score."""
    scores, class_counts = counts.cells()
    totals, band_count = score_bands.totals, score_bands.n_bins
    expected_events = np.bincount(
        score_bands.layout.assign_bins(scores, "score"),
        scaling.compute_probability(scores) * class_counts.sum(axis=1),
        band_count,
    )
    calibration = run_hosmer_lemeshow_test(
        np.array(score_bands.counts[:band_count]),
        expected_events,
        (totals.non_event_unit, totals.event_unit),
        is_in_sample=True,
    )
    return TrainingStatistics(estimate_auc_std_error(class_counts, totals), calibration)
