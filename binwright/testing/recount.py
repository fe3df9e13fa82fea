"""Check a binning against the raw rows.

The constraints are deliberately implemented a second time here, in plain Python, so that the check
is independent of the constraint objects.
"""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from binwright.fitting.options import Options

_TOLERANCE = 1e-9
_TREND_PATTERNS = {
    "ascending": "u*",
    "descending": "d*",
    "monotone": "u*|d*",
    "peak": "u*d*",
    "valley": "d*u*",
    "convex": "d*u*",
    "concave": "u*d*",
    "auto": "u*d*|d*u*",
    "none": ".*",
}


def find_violations(binning: Any, x: Any, y: Any, weights: Any = None, **options: Any) -> list[str]:
    """List the options that the bins violate when recounted from `x` and the target `y`.

    A binary `y` must be 0 or 1. With `weights` or another target type, the two constraints that
    depend on an observation count are skipped: `max_pvalue` and the default one on pure bins.
    """
    fit_options, bin_indices = Options(**options), binning.transform(x, "index")
    target_type, y = fit_options.target_type, np.asarray(y)
    if target_type == "multiclass":
        y = y == fit_options.event
        if fit_options.trend == "auto" and (fit_options.event is None or binning.groups):
            fit_options.trend = "none"
    # The sums of 1 - y and y. For any target, their total is the weight, and the rate is the mean.
    terms = np.column_stack([1.0 - y, y]) * (1 if weights is None else np.reshape(weights, (-1, 1)))
    table = np.zeros((len(binning.counts), 2))
    np.add.at(table, bin_indices, terms)
    expected, actual = table, np.array(binning.counts)
    if target_type != "binary":
        expected, actual = table.sum(axis=1), binning.bin_weights
    if not np.allclose(expected, actual, rtol=_TOLERANCE, atol=_TOLERANCE * table.sum()):
        return ["the table's counts"]
    weighted = weights is not None or target_type != "binary"
    if fit_options.min_share == "auto":  # check the share that the result reports
        prefix = "min_share="
        stated = next(text for text in (*binning.constraints, prefix + "0") if prefix in text)
        fit_options.min_share = float(stated.removeprefix(prefix))
    if binning.status == "relaxed":
        fit_options.min_bins = 1
    if binning.kind == "categorical" and fit_options.trend not in {"descending", "none"}:
        fit_options.trend = "ascending"
    regular_bins = [
        (non_events, events)
        for non_events, events in table[: binning.n_bins].tolist()
        if non_events + events
    ]
    return list(
        find_violated_options(
            regular_bins, table.sum(axis=0).tolist(), fit_options, weighted=weighted
        )
    )


def find_violated_options(
    bins: list[tuple[float, float]],
    totals: list[float],
    fit_options: Options,
    *,
    weighted: bool = False,
) -> Iterator[str]:
    """Yield the options that the regular `bins`, each (non-events, events), violate."""
    total, rates = sum(totals), [events / (non_events + events) for non_events, events in bins]
    if not fit_options.min_bins <= max(len(bins), 1) <= fit_options.max_bins:
        yield "min_bins or max_bins"
    steps = "".join(
        "u" if right_rate > left_rate else "d" if right_rate < left_rate else "="
        for left_rate, right_rate in pairwise(rates)
    )
    if not re.fullmatch(_TREND_PATTERNS[fit_options.trend], steps):
        yield "trend"
    if sign := {"convex": 1, "concave": -1}.get(fit_options.trend):
        differences = [right_rate - left_rate for left_rate, right_rate in pairwise(rates)]
        if any(sign * (right - left) < -_TOLERANCE for left, right in pairwise(differences)):
            yield "trend"
    if any(sum(counts) / total > (fit_options.max_share or 1) + _TOLERANCE for counts in bins):
        yield "max_share"
    if len(bins) == 1:
        return
    min_share = 0.05 if fit_options.min_share == "auto" else fit_options.min_share
    for counts in bins:
        share = sum(counts) / total
        if share < min_share - _TOLERANCE:
            yield "min_share"
        minimums = fit_options.min_non_events, fit_options.min_events
        for count, minimum, class_total in zip(counts, minimums, totals, strict=True):
            if minimum is not None and count < minimum - _TOLERANCE:
                yield "min_events or min_non_events"
            if (
                minimum is None
                and not weighted
                and count == 0
                and share * class_total < 10 - _TOLERANCE
            ):
                yield "pure bins"
    if any(
        abs(right_rate - left_rate) < fit_options.min_rate_gap - _TOLERANCE
        for left_rate, right_rate in pairwise(rates)
    ):
        yield "min_rate_gap"
    if fit_options.max_pvalue and not weighted:
        yield from (
            "max_pvalue"
            for pair in pairwise(bins)
            if _compute_p_value(*pair) > fit_options.max_pvalue
        )


def _compute_p_value(left: tuple[float, float], right: tuple[float, float]) -> float:
    sizes = sum(left), sum(right)
    pooled = (left[1] + right[1]) / sum(sizes)
    standard_error = math.sqrt(pooled * (1 - pooled) * (1 / sizes[0] + 1 / sizes[1]))
    difference = abs(left[1] / sizes[0] - right[1] / sizes[1])
    return (
        math.erfc(difference / standard_error / math.sqrt(2)) - _TOLERANCE
        if standard_error
        else 1.0
    )
