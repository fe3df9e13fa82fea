"""The comparison of two cards on the same rows: DeLong's test and the swap set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats
from binwright.decisions.gains import find_approval_cutoff
from binwright.decisions.sample import ScoredSample
from binwright.results.frame_text import format_frame
from binwright.scoring.delong import compute_auc_influence, compute_influence_variance
from binwright.scoring.normal import INTERVAL_Z_SCORE, compute_two_sided_p_value

DEFAULT_APPROVAL_RATES = 0.5, 0.6, 0.7, 0.8, 0.9


@dataclass(frozen=True, repr=False)
class ScorecardComparison:
    """The result of `bw.compare_scorecards`.

    Attributes
    ----------
    champion_auc, challenger_auc : float
        The AUC of each card.
    auc_difference : float
        The challenger's AUC minus the champion's.
    std_error, p_value : float
        DeLong's standard error of that difference, and its two-sided p-value.
    interval : tuple of float
        The 95% confidence interval of the difference.
    swap_set : DataFrame
        For each `approval_rate`, both cut-offs and event rates, the count of rows that are
        `swapped` in each direction, and the event rates of those that only the challenger approves
        (`swap_in_event_rate`) and only the champion (`swap_out_event_rate`).

    Examples
    --------
    >>> import binwright as bw
    >>> X, y = {"grade": ["a"] * 100 + ["b"] * 100}, [0] * 75 + [1] * 25 + [0] * 55 + [1] * 45
    >>> card = bw.Scorecard().fit(X, y)
    >>> bw.compare_scorecards(card, card, X, y).p_value
    1.0
    """

    champion_auc: float
    challenger_auc: float
    std_error: float
    swap_set: pd.DataFrame

    @property
    def auc_difference(self) -> float:
        return self.challenger_auc - self.champion_auc

    @property
    def interval(self) -> tuple[float, float]:
        margin = INTERVAL_Z_SCORE * self.std_error
        return self.auc_difference - margin, self.auc_difference + margin

    @property
    def p_value(self) -> float:
        if not self.std_error:
            return float(not self.auc_difference)
        return compute_two_sided_p_value(self.auc_difference / self.std_error)

    def format_test(self) -> str:
        low, high = self.interval
        return (
            f"AUC {self.champion_auc:.4f} for the champion and {self.challenger_auc:.4f} for the "
            f"challenger\nDifference {self.auc_difference:+.4f}, 95% interval {low:+.4f} to "
            f"{high:+.4f}, p-value {self.p_value:.3g}"
        )

    def __repr__(self) -> str:
        return f"{self.format_test()}\n\n{format_frame(self.swap_set)}"


def compare_samples(
    champion: ScoredSample,
    challenger: ScoredSample,
    approval_rates: float | Sequence[float] = DEFAULT_APPROVAL_RATES,
) -> ScorecardComparison:
    """Compare two scores of the same rows, with the outcomes of `champion`."""
    target = champion.target
    champion_auc, champion_influence = compute_auc_influence(champion.scores, target)
    challenger_auc, challenger_influence = compute_auc_influence(challenger.scores, target)
    variance = compute_influence_variance(challenger_influence - champion_influence, target)
    rates = np.atleast_1d(approval_rates).tolist()
    swap_set = pd.DataFrame([_count_swaps(champion, challenger, rate) for rate in rates])
    return ScorecardComparison(champion_auc, challenger_auc, math.sqrt(variance), swap_set)


def _count_swaps(champion: ScoredSample, challenger: ScoredSample, rate: float) -> dict[str, float]:
    weights, is_event = champion.target.row_weights, champion.target.is_event
    champion_cutoff, champion_approved = _approve_rows(champion, rate)
    challenger_cutoff, challenger_approved = _approve_rows(challenger, rate)
    both_approved = np.minimum(champion_approved, challenger_approved)

    def compute_event_rate(fractions: Floats) -> float:
        count = float(weights @ fractions)
        return float((weights * fractions) @ is_event) / count if count else math.nan

    swapped = float(weights @ (challenger_approved - both_approved))
    return {
        "approval_rate": rate,
        "champion_cutoff": champion_cutoff,
        "challenger_cutoff": challenger_cutoff,
        "champion_event_rate": compute_event_rate(champion_approved),
        "challenger_event_rate": compute_event_rate(challenger_approved),
        "swapped": swapped,
        "swap_in_event_rate": compute_event_rate(challenger_approved - both_approved),
        "swap_out_event_rate": compute_event_rate(champion_approved - both_approved),
    }


def _approve_rows(sample: ScoredSample, approval_rate: float) -> tuple[float, Floats]:
    """Return the cut-off, and each row's approval. A row on the cut-off gets a fraction."""
    cutoff, weights = find_approval_cutoff(sample, approval_rate), sample.target.row_weights
    is_above, is_tied = sample.scores > cutoff, sample.scores == cutoff
    fraction = (approval_rate * weights.sum() - weights @ is_above) / (weights @ is_tied)
    return cutoff, is_above + min(float(fraction), 1.0) * is_tied
