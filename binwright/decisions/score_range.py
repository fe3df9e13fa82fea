"""Scaling of a card to a fixed range of scores."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from binwright.base.errors import BinwrightError
from binwright.base.validation import check_number
from binwright.decisions.grading import rescale_grades
from binwright.decisions.rescaling import (
    compute_score_range,
    move_score_bands,
    multiply_terms,
    shift_terms,
)
from binwright.decisions.sample import ScoredSample
from binwright.scoring.assembly import summarize_scores
from binwright.scoring.card import Card

_SLOPE_BISECTIONS = 40
_RANGE_MARGIN = 1e-13  # relative; it keeps a rounded sum of fractional points inside the range


def scale_card(
    card: Card,
    min_score: float,
    max_score: float,
    X: Any = None,
    y: Any = None,
    weights: Any = None,
    event: Any = None,
) -> Card:
    """Return the card whose possible scores span the range; see `Scorecard.scale_to_range`."""
    check_number("min_score", min_score, Real, -1e9, 1e9)
    check_number("max_score", max_score, Real, -1e9, 1e9)
    if min_score >= max_score:
        raise BinwrightError(f"min_score must be below max_score, got {min_score} and {max_score}")
    low, high = compute_score_range(card)
    if low == high:
        raise BinwrightError(f"every row scores {low:g}, so the card cannot span a range")
    if card.scaling.whole_points:
        if X is None or y is None:
            raise BinwrightError(
                "scaling whole points rounds them again, which changes the score bands and the "
                "training metrics; pass the training rows as X and y"
            )
        sample = ScoredSample.from_columns(card, X, y, weights, event=event)
        return _scale_whole_points(card, min_score, max_score, X, sample)
    margin = _RANGE_MARGIN * max(abs(min_score), abs(max_score))
    slope = (max_score - min_score - 2 * margin) / (high - low)
    shift = min_score + margin - slope * low
    scaled = replace(
        shift_terms(multiply_terms(card, slope), shift),
        score_bands=move_score_bands(card, slope, shift),
    )
    return _replace_scaling(card, scaled, slope, shift)


def _scale_whole_points(
    card: Card, min_score: float, max_score: float, X: Any, sample: ScoredSample
) -> Card:
    """Round the scaled points, and recount the training statistics that the rounding changes."""
    if min_score % 1 or max_score % 1:
        raise BinwrightError(
            f"min_score and max_score must be whole for whole points, got {min_score}, {max_score}"
        )
    expected, actual = card.score_bands.totals, sample.target.totals
    if not np.allclose((actual.non_events, actual.events), (expected.non_events, expected.events)):
        raise BinwrightError(
            f"X, y and the weights must be the training rows, with {expected.events:g} events and "
            f"{expected.non_events:g} non-events; got {actual.events:g} and {actual.non_events:g}"
        )
    slope = _find_slope(card, max_score - min_score)
    scaled = multiply_terms(card, slope)
    scaled = shift_terms(scaled, min_score - compute_score_range(scaled)[0])
    scores = scaled.compute_points(X)
    training, bands = summarize_scores(scores, sample.target)
    # The training totals include the weight kind and the design effect of the fit.
    scaled = replace(scaled, training=training, score_bands=replace(bands, totals=expected))
    return _replace_scaling(
        card, scaled, slope, sample.compute_mean(scores - slope * sample.scores)
    )


def _find_slope(card: Card, width: float) -> float:
    """Return a multiplier at which the rounded points span `width`, or else the most below it."""

    def compute_width(slope: float) -> float:
        low, high = compute_score_range(multiply_terms(card, slope))
        return high - low

    best_slope, best_width, low = 0.0, 0.0, 0.0
    slope = width / compute_width(1.0)
    high = slope * (1 + 2 * len(card.terms) / width)  # rounding takes under 1 from each term
    for _ in range(_SLOPE_BISECTIONS):
        actual_width = compute_width(slope)
        if best_width < actual_width <= width:
            best_slope, best_width = slope, actual_width
        if actual_width == width:
            break
        low, high = (slope, high) if actual_width < width else (low, slope)
        slope = (low + high) / 2
    if not best_width:
        raise BinwrightError(f"whole points cannot span only {width:g}; choose a wider range")
    return best_slope


def _replace_scaling(card: Card, scaled: Card, slope: float, shift: float) -> Card:
    """Give `scaled` the scaling and grades that keep the probabilities and grades of `card`."""
    scaling = replace(
        card.scaling,
        base_points=slope * card.scaling.base_points + shift,
        pdo=slope * card.scaling.pdo,
    )
    scaled = replace(scaled, scaling=scaling)
    return replace(scaled, grades=rescale_grades(card, scaled, slope, shift))
