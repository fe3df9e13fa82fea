"""Calibration of a card to a central tendency, by a shift of its intercept."""

import math
from dataclasses import replace
from numbers import Real

import numpy as np
from scipy.optimize import brentq

from binwright.base.arrays import Floats
from binwright.base.validation import check_number
from binwright.decisions.grading import recalibrate_grades
from binwright.decisions.rescaling import move_score_bands, shift_terms
from binwright.decisions.sample import ScoredSample, iterate_blocks
from binwright.scoring.card import Card
from binwright.scoring.records import CoefficientEstimate

_MAX_LOG_ODDS = 300.0
_SHIFT_DECIMALS = 11  # rounding makes the shift independent of the row order


def calibrate_card(card: Card, sample: ScoredSample, event_rate: float) -> Card:
    """Return the card whose mean probability on `sample` is `event_rate`.

    Whole points move by a whole number, and `scaling.odds` absorbs the remainder.
    """
    check_number("event_rate", event_rate, Real, 1e-9, 1 - 1e-9)
    scaling = card.scaling
    log_odds = scaling.compute_log_odds(sample.scores)
    shift = solve_log_odds_shift(log_odds, sample.target.weights, event_rate)
    point_shift = -scaling.factor * shift
    if scaling.whole_points:
        remainder = round(point_shift) - point_shift
        point_shift = float(round(point_shift))
        scaling = replace(scaling, odds=scaling.odds * math.exp(-remainder / scaling.factor))
    calibrated = replace(
        shift_terms(card, point_shift),
        scaling=scaling,
        intercept=CoefficientEstimate(card.intercept.coefficient + shift, None, None),
        score_bands=move_score_bands(card, 1.0, point_shift),
        central_tendency=float(event_rate),
    )
    if card.grades is None:
        return calibrated
    shifted = sample.replace_scores(sample.scores + point_shift)
    return replace(calibrated, grades=recalibrate_grades(card, calibrated, shifted, point_shift))


def solve_log_odds_shift(log_odds: Floats, weights: Floats | None, event_rate: float) -> float:
    """Return the constant that, added to `log_odds`, makes the mean probability `event_rate`."""
    target = math.log(event_rate / (1 - event_rate))
    odds = np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    bracket = target - odds.max() - 0.01, target - odds.min() + 0.01
    np.exp(odds, out=odds)
    total_weight = len(odds) if weights is None else float(weights.sum())

    def compute_residual(shift: float) -> float:
        """Return the error in the log odds of the mean probability, which is nearly linear."""
        inverse_ratio, expected_events = math.exp(-shift), 0.0
        for block in iterate_blocks(len(odds)):
            probabilities = odds[block] / (odds[block] + inverse_ratio)
            if weights is not None:
                probabilities *= weights[block]
            expected_events += float(probabilities.sum())
        mean = min(max(expected_events / total_weight, 1e-300), 1 - 1e-16)
        return math.log(mean / (1 - mean)) - target

    return round(float(brentq(compute_residual, *bracket, xtol=1e-13)), _SHIFT_DECIMALS)
