"""Diagnostics of a newly fitted scorecard."""

from collections.abc import Sequence

from binwright.base.errors import emit_warning, format_values
from binwright.scoring.flags import format_leak_message, is_likely_leak
from binwright.scoring.metrics import compute_binning_performance
from binwright.scoring.records import ScorecardTerm

_LEAK_WARNING_GINI = 0.9  # a likely leak with at least this univariate Gini issues a warning


def build_card_notes(
    terms: Sequence[ScorecardTerm], separating_names: Sequence[str]
) -> tuple[str, ...]:
    """Return the diagnostics, severe ones first, and issue each severe one as a warning."""
    severe_notes: list[str] = []
    notes: list[str] = []
    if not terms:
        severe_notes.append("no feature was selected, so every row has the same score")
    if separating_names:
        severe_notes.append(
            f"perfect separation: bins of {format_values(separating_names)} hold one class only, "
            "so the coefficients diverge and were shrunk toward the overall event rate. "
            "Check for a leak; if there is none, merge those bins or set `penalty`"
        )
    if leaks := [term.binning for term in terms if is_likely_leak(term.binning)]:
        max_gini = max(compute_binning_performance(binning).gini for binning in leaks)
        is_severe = max_gini >= _LEAK_WARNING_GINI and not separating_names
        message = format_leak_message([binning.name for binning in leaks])
        (severe_notes if is_severe else notes).append(message)
    if negative_names := [
        term.name for term in terms if term.estimate and term.estimate.coefficient < 0
    ]:
        notes.append(
            f"the coefficients of {format_values(negative_names)} have the wrong sign: "
            "points increase with the event rate"
        )
    for note in severe_notes:
        emit_warning(note)
    return (*severe_notes, *notes)
