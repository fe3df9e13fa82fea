"""The stability band of each feature, with its explanation for the report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from binwright.base.errors import ColumnError
from binwright.reporting.samples import PeriodCounts
from binwright.stability import PermutationBaseline
from binwright.stability.output.messages import format_conclusion

_MAX_OBSERVATIONS = 1_000_000


class StabilityRating(NamedTuple):
    band: str
    reason: str


def rate_stability(
    periods: Sequence[PeriodCounts], has_outcomes: bool, alpha: float
) -> StabilityRating:
    """Run the permutation tests on a feature's bins, with one row for each observation.

    Counts are divided by the larger observation weight of the two classes, which is conservative.
    """
    if len(periods) < 2:
        return StabilityRating("untested", "The test needs rows of at least two periods.")
    counts = np.array(
        [
            period.counts / max(period.totals.non_event_unit, period.totals.event_unit)
            for period in periods
        ]
    )
    counts = np.rint(counts * min(1, _MAX_OBSERVATIONS / counts.sum())).astype(np.intp)
    period_codes, bin_indices, outcomes = np.unravel_index(
        np.repeat(np.arange(counts.size), counts.ravel()), counts.shape
    )
    bin_labels = pd.Index([f"bin {index}" for index in range(counts.shape[1])])
    table = {
        "bin": pd.Categorical.from_codes(bin_indices, bin_labels),
        "target": outcomes,
        "period": period_codes,
    }
    if len(np.unique(period_codes)) < 2:
        return StabilityRating("untested", "Only one period has enough weight to test.")
    try:
        result = PermutationBaseline(alpha=alpha).fit(
            table, "bin", "target" if has_outcomes else None, "period"
        )
    except ColumnError as error:
        return StabilityRating("untested", f"In these rows, {error.reason}.")
    statistics = f"p = {result.p_value:.3f}, complexity {result.complexity_score:z.3f}"
    conclusion = format_conclusion(result).removesuffix(".")
    return StabilityRating(result.band, f"{conclusion} ({statistics}).")
