"""The discrimination, calibration, gains and grades of one sample, for display side by side."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats
from binwright.core.totals import Totals
from binwright.decisions.gains import compute_gains
from binwright.decisions.grading import evaluate_grades
from binwright.decisions.sample import ScoredSample
from binwright.reporting.calibration import build_monitored_calibration, build_training_calibration
from binwright.reporting.monitoring_data import MonitoringData
from binwright.reporting.samples import SampleRole, count_term
from binwright.scoring.card import Card
from binwright.scoring.delong import compute_auc_variance
from binwright.scoring.grades import Grades
from binwright.scoring.hosmer_lemeshow import CalibrationTest, run_hosmer_lemeshow_test
from binwright.scoring.metrics import compute_count_performance, compute_cumulative_shares
from binwright.scoring.normal import INTERVAL_Z_SCORE
from binwright.scoring.records import Performance


@dataclass(frozen=True, kw_only=True)
class SamplePerformance:
    """The results of a card on one sample. A file of format version 1 lacks the optional ones."""

    role: SampleRole
    totals: Totals
    ranking: Performance
    auc_std_error: float | None
    roc_curve: tuple[Floats, Floats]
    calibration: pd.DataFrame
    calibration_test: CalibrationTest | None
    gains: pd.DataFrame  # for approving the best score band, the best two and so on
    grades: Grades | None
    iv_by_term: dict[str, float]

    @property
    def gini_interval(self) -> tuple[float, float] | None:
        """The 95% confidence interval."""
        if self.auc_std_error is None:
            return None
        half_width = 2 * INTERVAL_Z_SCORE * self.auc_std_error
        return max(self.ranking.gini - half_width, -1), min(self.ranking.gini + half_width, 1)


def read_development_performance(card: Card) -> SamplePerformance:
    """Return the results on the training rows, from what `card` has saved."""
    bands, statistics = card.score_bands, card.training_statistics
    band_counts = np.array(bands.counts[: bands.n_bins])
    return SamplePerformance(
        role=SampleRole.DEVELOPMENT,
        totals=bands.totals,
        ranking=card.training,
        auc_std_error=statistics.auc_std_error if statistics else None,
        roc_curve=compute_cumulative_shares(band_counts),
        calibration=build_training_calibration(card),
        calibration_test=statistics.calibration if statistics else None,
        gains=_compute_band_gains(band_counts),
        grades=card.grades if card.grades and card.grades.counts else None,
        iv_by_term={term.name: term.binning.iv for term in card.terms},
    )


def measure_performance(data: MonitoringData, role: SampleRole) -> SamplePerformance:
    """Return the results on the rows of `data`, which must have both classes."""
    card, sample = data.card, ScoredSample(data.scores, data.target)
    score_counts = sample.counts.cells()[1]
    band_counts = data.band_counts[0, : card.score_bands.n_bins]
    calibration = build_monitored_calibration(data)
    expected_events = (calibration["predicted_rate"] * calibration["count"]).fillna(0).to_numpy()
    return SamplePerformance(
        role=role,
        totals=data.target.totals,
        ranking=compute_count_performance(score_counts),
        auc_std_error=math.sqrt(compute_auc_variance(data.scores, data.target)),
        roc_curve=compute_cumulative_shares(score_counts),
        calibration=calibration,
        calibration_test=run_hosmer_lemeshow_test(
            band_counts,
            expected_events,
            data.target.observation_weights,
            is_in_sample=role is SampleRole.REPEATED,
        ),
        gains=_compute_band_gains(band_counts),
        grades=card.grades and evaluate_grades(card, card.grades, sample),
        iv_by_term={
            term.name: count_term(data, term.name, len(term.points)).iv for term in card.terms
        },
    )


def _compute_band_gains(band_counts: Floats) -> pd.DataFrame:
    """Return the gains table whose score, and so its `cutoff`, is the band index."""
    band_indices, outcomes = np.indices(band_counts.shape).reshape(2, -1)
    target = TargetData(outcomes.astype(bool), band_counts.ravel().astype(np.float64))
    sample = ScoredSample(band_indices.astype(np.float64), target)
    return compute_gains(sample, np.arange(len(band_counts)))
