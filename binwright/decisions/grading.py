"""Rating grades: counting rows into them, master scales, and their changes with a card."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from binwright.aggregation.evidence import compute_row_variances
from binwright.base.arrays import Floats, Ints, compile_kernel
from binwright.base.errors import BinwrightError, format_values
from binwright.base.validation import check_number
from binwright.decisions.rescaling import move_cuts
from binwright.decisions.sample import ScoredSample, iterate_blocks
from binwright.scoring.card import Card
from binwright.scoring.grades import Grades
from binwright.scoring.scaling import Scaling

_CUTOFF_DECIMALS = 9  # a score whose probability equals a bound stays in that bound's grade


def attach_grades(card: Card, grades: Grades) -> Card:
    """Return the card that carries `grades`."""
    _check_grades(card, grades)
    return replace(card, grades=grades)


def evaluate_grades(card: Card, grades: Grades, sample: ScoredSample) -> Grades:
    """Return `grades` with the counts of `sample`, so that its tests are a backtest of each PD."""
    _check_grades(card, grades)
    return _set_counts(grades, _sum_by_grade(card, grades, sample), sample.target.design_effect)


def build_grades(
    card: Card, sample: ScoredSample, cutoffs: Sequence[float], labels: Sequence[str]
) -> Grades:
    """Return the grades at `cutoffs`. Each PD is the mean probability of the grade's rows."""
    grades = Grades(tuple(labels), tuple(cutoffs), (0.0,) * (len(cutoffs) + 1), card.digest)
    return _fill_grades(card, grades, sample)


def map_master_scale(card: Card, sample: ScoredSample, master_scale: Any) -> Grades:
    """Return the grades of a master scale; see `Scorecard.map_grades`."""
    labels, bounds, probabilities = _read_master_scale(master_scale)
    grades = Grades(
        labels,
        _convert_bounds(card.scaling, bounds),
        probabilities or tuple((low + high) / 2 for low, high in pairwise((0, *bounds))),
        card.digest,
        max_probabilities=bounds,
        has_fixed_probabilities=bool(probabilities),
    )
    return _fill_grades(card, grades, sample)


def rescale_grades(card: Card, changed: Card, slope: float, shift: float) -> Grades | None:
    """Return the grades of `card` for `changed`, whose scores are `slope` x score + `shift`."""
    if (grades := card.grades) is None:
        return None
    cutoffs = move_cuts(card, grades.cutoffs, slope, shift, is_closed_left=True)
    if grades.max_probabilities:
        cutoffs = _convert_bounds(changed.scaling, grades.max_probabilities)
    grades = replace(grades, cutoffs=cutoffs, card_digest=changed.digest)
    return _remove_counts(grades) if card.scaling.whole_points and slope != 1 else grades


def recalibrate_grades(
    card: Card, changed: Card, sample: ScoredSample, shift: float
) -> Grades | None:
    """Return the grades of `card` for the calibrated `changed`, which scored `sample`.

    Fitted grades keep their rows and get new PDs. A master scale keeps its bounds, so rows migrate.
    """
    if (grades := rescale_grades(card, changed, 1.0, shift)) is None:
        return None
    if grades.max_probabilities:
        grades = _remove_counts(grades)
    else:  # these PDs remain only for the grades that have no rows in `sample`
        log_odds_shift = changed.intercept.coefficient - card.intercept.coefficient
        probabilities = expit(logit(grades.probabilities) + log_odds_shift)
        grades = replace(grades, probabilities=tuple(probabilities.tolist()))
    return _set_probabilities(grades, _sum_by_grade(changed, grades, sample))


def _check_grades(card: Card, grades: Grades) -> None:
    if not isinstance(grades, Grades):
        raise BinwrightError(
            f"grades must be the result of fit_grades or map_grades, got {type(grades).__name__}"
        )
    if grades.card_digest != card.digest:
        raise BinwrightError(
            "the grades belong to a card with other points; create them from this card, or attach "
            "them before you calibrate or scale it"
        )


class _GradeSums(NamedTuple):
    """The weighted sums of the rows in each grade."""

    non_events: Floats
    events: Floats
    expected_events: Floats
    variances: Floats


def _sum_by_grade(card: Card, grades: Grades, sample: ScoredSample) -> _GradeSums:
    target, sums = sample.target, np.zeros((len(grades.labels), len(_GradeSums._fields)))
    for block in iterate_blocks(len(target)):
        scores = sample.scores[block]
        weights = np.ones(len(scores)) if target.weights is None else target.weights[block].copy()
        _accumulate_rows(
            sums,
            grades.layout.assign_bins(scores, "score"),
            target.is_event[block].astype(np.uint8),
            card.scaling.compute_probability(scores),
            weights,
            compute_row_variances(weights, target.weight_kind),
        )
    return _GradeSums(*sums[::-1].T)


@compile_kernel
def _accumulate_rows(
    sums: Floats,
    bin_indices: Ints,
    outcomes: Ints,
    probabilities: Floats,
    weights: Floats,
    variances: Floats,
) -> None:
    for row_index in range(len(bin_indices)):
        bin_index = np.uint64(bin_indices[row_index])
        sums[bin_index, outcomes[row_index]] += weights[row_index]
        sums[bin_index, 2] += weights[row_index] * probabilities[row_index]
        sums[bin_index, 3] += variances[row_index]


def _set_counts(grades: Grades, sums: _GradeSums, design_effect: float) -> Grades:
    sizes = (sums.non_events + sums.events) ** 2 / np.where(sums.variances > 0, sums.variances, 1)
    return replace(
        grades,
        counts=tuple(zip(sums.non_events.tolist(), sums.events.tolist(), strict=True)),
        effective_sizes=tuple((sizes / design_effect).tolist()),
    )


def _remove_counts(grades: Grades) -> Grades:
    return replace(grades, counts=(), effective_sizes=())


def _set_probabilities(grades: Grades, sums: _GradeSums) -> Grades:
    """Set the PD of each grade that has rows, unless a master scale fixes it."""
    if grades.has_fixed_probabilities:
        return grades
    means, counts = np.array(grades.probabilities), sums.non_events + sums.events
    np.divide(sums.expected_events, counts, out=means, where=counts > 0)
    return replace(grades, probabilities=tuple(means.tolist()))


def _fill_grades(card: Card, grades: Grades, sample: ScoredSample) -> Grades:
    sums = _sum_by_grade(card, grades, sample)
    return _set_counts(_set_probabilities(grades, sums), sums, sample.target.design_effect)


def _convert_bounds(scaling: Scaling, bounds: Sequence[float]) -> tuple[float, ...]:
    """Return the score at which the probability equals each bound but the last."""
    scores = scaling.offset - scaling.factor * logit(bounds[:-1])
    return tuple(round(score, _CUTOFF_DECIMALS) for score in scores.tolist())


def _read_master_scale(scale: Any) -> tuple[tuple[str, ...], tuple[float, ...], tuple[float, ...]]:
    """Return the labels, the ascending upper bounds, and the PDs if the scale gives them."""
    if isinstance(scale, Mapping | pd.Series):
        scale = pd.DataFrame(list(scale.items()), columns=["grade", "max_pd"])
    if not (isinstance(scale, pd.DataFrame) and {"grade", "max_pd"} <= {*scale} and len(scale)):
        raise BinwrightError(
            "master_scale must map each grade to its maximum PD, or be a table with the columns "
            "'grade', 'max_pd' and optionally 'pd'"
        )
    if scale["grade"].isna().any():
        raise BinwrightError("master_scale has a row without a grade; name every grade")
    for label, bound in zip(scale["grade"], scale["max_pd"].tolist(), strict=True):
        check_number(f"max_pd of grade {label!r}, as a fraction,", bound, Real, 1e-12, 1)
    scale = scale.sort_values("max_pd")
    labels, bounds = tuple(map(str, scale["grade"])), tuple(map(float, scale["max_pd"]))
    if len(set(bounds)) < len(bounds) or bounds[-1] != 1:
        raise BinwrightError(
            "max_pd of master_scale must differ between grades and be 1 for the last grade, so "
            f"that each row has one grade; got {format_values(bounds, 30)}"
        )
    if "pd" not in scale:
        return labels, bounds, ()
    for label, value, limits in zip(
        labels, scale["pd"].tolist(), pairwise((0, *bounds)), strict=True
    ):
        check_number(f"pd of grade {label!r}", value, Real, *limits)
    return labels, bounds, tuple(map(float, scale["pd"]))
