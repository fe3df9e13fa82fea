"""Reject inference: outcomes for rejected applicants, by fuzzy augmentation or parcelling."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit

from binwright.aggregation.target_data import require_both_classes
from binwright.base.arrays import Floats, Ints
from binwright.base.errors import BinwrightError
from binwright.base.validation import Bounds, check_fields
from binwright.decisions.sample import ScoredSample
from binwright.scoring.card import Card


@dataclass(frozen=True, kw_only=True)
class InferenceOptions:
    """`bw.infer_rejects` documents each field."""

    method: Literal["fuzzy", "parcelling"] = "fuzzy"
    odds_multiplier: Annotated[float, Bounds(1e-6, 1e6)] = 1.0
    seed: Annotated[int | None, Bounds(0)] = 0

    def __post_init__(self) -> None:
        check_fields(self)


class AugmentedRows(NamedTuple):
    """The rows to refit on: every accepted row, and then the copies of the rejected rows."""

    rejected_indices: Ints  # the rejected row of each copy
    label_indices: Ints  # for all rows, an accepted row that has the same outcome
    weights: Floats  # of all rows


def augment_rows(
    card: Card, accepted: ScoredSample, rejected: ScoredSample, options: InferenceOptions
) -> AugmentedRows:
    """Divide the weight of each rejected row between an event and a non-event copy."""
    is_event, weights = accepted.target.is_event, rejected.target.row_weights
    require_both_classes(int((~is_event).sum()), int(is_event.sum()))
    is_frequency = rejected.target.weight_kind == "frequency"
    probabilities = card.scaling.compute_probability(rejected.scores)
    if options.method == "parcelling":
        probabilities = _compute_band_rates(card, accepted, rejected, probabilities)
    elif is_frequency:
        raise BinwrightError(
            "method='fuzzy' gives fractional weights, which weight_kind='frequency' does not "
            "allow; use method='parcelling'"
        )
    probabilities = expit(logit(probabilities) + np.log(options.odds_multiplier))
    if options.method == "fuzzy":
        event_weights = weights * probabilities
    elif is_frequency:
        event_weights = _draw_events(weights * probabilities, rejected.scores, options.seed)
    else:
        event_weights = weights * _draw_events(probabilities, rejected.scores, options.seed)
    copy_weights = np.column_stack([weights - event_weights, event_weights]).ravel()
    rejected_indices, outcomes = np.divmod(np.flatnonzero(copy_weights), 2)
    label_indices = np.where(outcomes, is_event.argmax(), is_event.argmin())
    return AugmentedRows(
        rejected_indices,
        np.append(np.arange(len(is_event)), label_indices),
        np.append(accepted.target.row_weights, copy_weights[copy_weights != 0]),
    )


def _compute_band_rates(
    card: Card, accepted: ScoredSample, rejected: ScoredSample, probabilities: Floats
) -> Floats:
    """Return the accepted rows' event rate in each rejected row's score band.

    In a band without accepted rows, a row keeps its element of `probabilities`.
    """
    bands = card.score_bands
    accepted_bands = bands.layout.assign_bins(accepted.scores, "score")
    band_counts = accepted.target.aggregate_weights(accepted_bands, bands.n_bins).sum(axis=1)
    non_events, events = band_counts[bands.layout.assign_bins(rejected.scores, "score")].T
    counts = non_events + events
    return np.asarray(np.divide(events, counts, out=probabilities.copy(), where=counts > 0))


def _draw_events(expected_events: Floats, scores: Floats, seed: int | None) -> Floats:
    """Round by systematic sampling, so that each score range is within 1 of its expected sum."""
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(scores)), scores))
    events = np.empty(len(scores))
    events[order] = np.diff(np.floor(expected_events[order].cumsum() + rng.random()), prepend=0)
    return np.minimum(events, np.ceil(expected_events))
