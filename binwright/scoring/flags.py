"""Detect identifier columns and likely target leakage."""

import re

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.counts import Counts
from binwright.core.totals import classify_iv
from binwright.results.binning import Binning

IDENTIFIER_REASON = "the column looks like an identifier"
_MIN_IDENTIFIER_ROWS = 100
_IDENTIFIER_NAME_PATTERN = re.compile(r"(?i:(^|[^a-z])(id|key|uid)($|[^a-z]))|[a-z]I[dD]$")


def is_identifier(counts: Counts) -> bool:
    """Return whether a column identifies rows.

    A numerical column does if its values are unique integers, and either they are nearly
    consecutive or its name matches `_IDENTIFIER_NAME_PATTERN`.
    """
    if counts.kind == "categorical":
        return counts.is_identifier
    if counts.cell_minima is not None:
        return _are_identifier_ranges(counts, counts.cell_minima)
    values_by_class = [ecdf.values for ecdf in counts.class_ecdfs]
    if not _has_identifier_form(counts, sum(map(len, values_by_class))):
        return False
    for values in values_by_class:
        if (values[1:] == values[:-1]).any() or (values != np.floor(values)).any():
            return False
    return not len(np.intersect1d(values_by_class[0], values_by_class[1], assume_unique=True))


def _has_identifier_form(counts: Counts, value_count: float) -> bool:
    minimum, maximum = counts.value_range
    return value_count >= _MIN_IDENTIFIER_ROWS and (
        maximum - minimum < 2 * value_count or bool(_IDENTIFIER_NAME_PATTERN.search(counts.name))
    )


def _are_identifier_ranges(counts: Counts, minima: Floats) -> bool:
    """Apply the rule to a streamed column, whose ranges must have room for unique integers."""
    maxima, class_counts = counts.cells()
    row_counts = class_counts.sum(axis=1) / counts.totals.row_weight
    if not _has_identifier_form(counts, row_counts.sum()):
        return False
    # With weights, the row counts are estimates, so their excess is judged over all ranges.
    excess_count = np.maximum(row_counts - (maxima - minima + 1), 0).sum()
    tolerance = 0.0 if counts.totals.row_weight == 1 else row_counts.sum() / 4
    return bool((maxima == np.floor(maxima)).all() and excess_count <= tolerance)


def is_likely_leak(binning: Binning) -> bool:
    return classify_iv(binning.iv) == "suspicious"


def format_leak_message(names: list[str]) -> str:
    return (
        f"{', '.join(map(repr, names))}: an IV of 0.5 or more may be a leak of the outcome, "
        "although a bureau score can also reach it; check that the values are available at the "
        "time of the credit decision"
    )
