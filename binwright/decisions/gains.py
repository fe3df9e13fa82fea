"""The gains table and the choice of a cut-off. A score at or above the cut-off is approved."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_number
from binwright.core.counts import Counts
from binwright.decisions.sample import ScoredSample
from binwright.inputs.columns import read_numbers
from binwright.results.class_counts import build_count_columns

_RATE_TOLERANCE = 1e-12  # a rate exactly at a limit satisfies it


@dataclass(frozen=True)
class Payoff:
    """The `gain` from an approved non-event, and the `loss` from an approved event."""

    gain: float
    loss: float

    @classmethod
    def from_options(cls, gain: float | None, loss: float | None) -> Self | None:
        if gain is None and loss is None:
            return None
        if gain is None or loss is None:
            raise BinwrightError(f"profit needs both gain and loss, got {gain=} and {loss=}")
        check_number("gain", gain, Real, 0, 1e100)
        check_number("loss", loss, Real, 0, 1e100)
        return cls(float(gain), float(loss))

    def compute_profit(self, non_events: Floats, events: Floats) -> Floats:
        return self.gain * non_events - self.loss * events


def compute_gains(
    sample: ScoredSample,
    cutoffs: Any = 100,
    gain: float | None = None,
    loss: float | None = None,
) -> pd.DataFrame:
    """Return a row for each cut-off, in descending order; see `Scorecard.compute_gains`."""
    payoff, counts = Payoff.from_options(gain, loss), sample.counts
    thresholds = _select_cutoffs(counts, cutoffs)
    non_events, events = _count_approved(counts, thresholds)
    approved = build_count_columns(non_events, events)
    totals = counts.totals
    rejected = build_count_columns(totals.non_events - non_events, totals.events - events)
    marginal = build_count_columns(np.diff(non_events, prepend=0), np.diff(events, prepend=0))
    columns = {
        "cutoff": thresholds,
        "approved": approved["count"],
        "approval_rate": approved["count"] / totals.count,
        "events": approved["events"],
        "event_rate": approved["event_rate"],
        "marginal_event_rate": marginal["event_rate"],
        "rejected_event_rate": rejected["event_rate"],
        "captured_events": rejected["events"] / totals.events,
        "lift": rejected["event_rate"] / totals.rate,
        "ks": np.abs(non_events / totals.non_events - events / totals.events),
    }
    if payoff:
        columns["profit"] = payoff.compute_profit(non_events, events)
    return pd.DataFrame(columns)


def find_cutoff(
    sample: ScoredSample,
    *,
    approval_rate: float | None = None,
    max_event_rate: float | None = None,
    gain: float | None = None,
    loss: float | None = None,
) -> float:
    """Return the lowest approved score under one criterion; see `Scorecard.find_cutoff`."""
    payoff = Payoff.from_options(gain, loss)
    criteria = {"approval_rate": approval_rate, "max_event_rate": max_event_rate, "gain": payoff}
    if len(given := [name for name, value in criteria.items() if value is not None]) != 1:
        raise BinwrightError(
            "a cut-off needs exactly one of approval_rate, max_event_rate, or gain with loss; "
            f"got {' and '.join(given) or 'none'}"
        )
    if approval_rate is not None:
        return find_approval_cutoff(sample, approval_rate)
    scores, class_counts = sample.counts.cells()
    scores, (non_events, events) = scores[::-1], class_counts[::-1].cumsum(axis=0).T
    if payoff:
        profits = payoff.compute_profit(non_events, events)
        if profits[best_index := int(profits.argmax())] < 0:
            raise BinwrightError(
                f"no cut-off makes a profit with gain={payoff.gain:g} and loss={payoff.loss:g}; "
                f"the nearest is {profits[best_index]:g}, at the cut-off {scores[best_index]:g}"
            )
        return float(scores[best_index])
    check_number("max_event_rate", max_event_rate, Real, 0, 1)
    rates = events / (non_events + events)
    if not len(allowed := np.flatnonzero(rates - _RATE_TOLERANCE <= max_event_rate)):
        best_index = int(rates.argmin())
        raise BinwrightError(
            f"no cut-off reaches max_event_rate={max_event_rate:g}; the lowest reachable event "
            f"rate is {math.ceil(rates[best_index] * 1e6) / 1e6:g}, at the cut-off "
            f"{scores[best_index]:g}"
        )
    return float(scores[allowed[-1]])


def find_approval_cutoff(sample: ScoredSample, approval_rate: float) -> float:
    """Return the highest score that approves at least `approval_rate`. It needs no outcomes."""
    check_number("approval_rate", approval_rate, Real, 1e-9, 1)
    quantile = np.quantile(
        -sample.scores,
        approval_rate - _RATE_TOLERANCE,
        method="inverted_cdf",
        weights=sample.target.weights,
    )
    return 0.0 - float(quantile)


def _select_cutoffs(counts: Counts, cutoffs: Any) -> Floats:
    """Return descending cut-offs: every score, that many quantiles, or the listed values."""
    if cutoffs is None:
        return counts.cells()[0][::-1]
    if np.ndim(cutoffs):
        values = read_numbers(cutoffs, "cutoffs").astype(np.float64)
        if not (len(values) and np.isfinite(values).all()):
            raise BinwrightError(f"cutoffs must list finite scores, got {cutoffs!r}")
        return np.unique(values)[::-1]
    check_number("cutoffs, unless it is a list of scores,", cutoffs, Integral, 1, 1_000_000)
    scores = counts.find_cells_between(*counts.value_range, int(cutoffs))
    if scores is None:
        rejected_weights = np.arange(cutoffs) * counts.regular_count / cutoffs
        margin = _RATE_TOLERANCE * counts.regular_count
        scores = np.unique(counts.find_weighted_quantiles(rejected_weights + margin))
    return scores[::-1]


def _count_approved(counts: Counts, cutoffs: Floats) -> tuple[Floats, Floats]:
    """Return the non-events and the events at or above each of the descending `cutoffs`."""
    non_events, events = counts.axis.accumulate_sums(np.nextafter(cutoffs[::-1], -np.inf))
    return non_events[-1] - non_events[-2:0:-1], events[-1] - events[-2:0:-1]
