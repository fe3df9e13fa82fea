"""Linear changes of a card's points, with everything that is stated in points."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from binwright.base.arrays import Floats
from binwright.decisions.states import StateSpace
from binwright.fitting.cut_rounding import find_shortest_decimal
from binwright.results.binning import Binning
from binwright.scoring.card import Card
from binwright.scoring.records import CardTerm, InteractionTerm, ScorecardTerm

_TIE_OFFSET = 1e-4
_CUT_MARGINS = 1e-11, 1e-8  # the distance of a moved cut from its exact position, in `pdo`


def shift_terms(card: Card, shift: float) -> Card:
    """Add `shift` to every score, divided equally among the terms. Only the points change."""
    if not card.terms:
        return replace(card, constant=card.constant + shift)
    totals = card.scaling.round_points(np.linspace(0, shift, len(card.terms) + 1))
    terms = [
        _replace_points(term, term.points_by_bin + part)
        for term, part in zip(card.terms, np.diff(totals), strict=True)
    ]
    return _replace_terms(card, terms)


def multiply_terms(card: Card, slope: float) -> Card:
    """Multiply the points and their standard errors by `slope`, and round whole points."""
    # Distinct offsets break rounding ties, so that the score range changes by 1 at a time.
    offsets = card.scaling.whole_points * _TIE_OFFSET * np.sqrt(np.arange(len(card.terms)) + 2)
    terms = [
        _replace_points(term, card.scaling.round_points(slope * term.points_by_bin + offset), slope)
        for term, offset in zip(card.terms, offsets, strict=True)
    ]
    return _replace_terms(card, terms)


def move_score_bands(card: Card, slope: float, shift: float) -> Binning:
    """Return the score bands with the same rows, after each score is multiplied and shifted."""
    bands = card.score_bands
    cuts = move_cuts(card, bands.cuts, slope, shift, is_closed_left=False)
    return replace(bands, layout=replace(bands.layout, cuts=cuts))


def move_cuts(
    card: Card, cuts: Sequence[float], slope: float, shift: float, *, is_closed_left: bool
) -> tuple[float, ...]:
    """Transform `cuts`, with a margin that keeps a score on a cut on its side despite rounding."""
    if card.scaling.whole_points and slope == 1:
        return tuple(cut + shift for cut in cuts)
    sign = -1 if is_closed_left else 1
    low, high = (margin * slope * card.scaling.pdo for margin in _CUT_MARGINS)
    positions = (sign * (slope * cut + shift) for cut in cuts)
    return tuple(sign * find_shortest_decimal(value + low, value + high) for value in positions)


def compute_score_range(card: Card) -> tuple[float, float]:
    """Return the lowest and the highest score that any row can have."""
    low, high = StateSpace.from_terms(card.terms).compute_score_range()
    return card.constant + low, card.constant + high


def _replace_points(term: CardTerm, points_by_bin: Floats, slope: float = 1.0) -> CardTerm:
    *points, unseen_points = points_by_bin.tolist()
    std_errors = tuple(slope * error for error in term.std_errors)
    return replace(term, points=tuple(points), unseen_points=unseen_points, std_errors=std_errors)


def _replace_terms(card: Card, terms: Sequence[CardTerm]) -> Card:
    return replace(
        card,
        features=tuple(term for term in terms if isinstance(term, ScorecardTerm)),
        interactions=tuple(term for term in terms if isinstance(term, InteractionTerm)),
    )
