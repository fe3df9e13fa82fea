"""The points table and the coefficient table of a scorecard."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from binwright.core.layout import UNSEEN, Layout
from binwright.scoring.normal import INTERVAL_Z_SCORE
from binwright.scoring.records import CardTerm, CoefficientEstimate, ScorecardTerm

_BIN_COLUMNS = ["bin", "count", "events", "non_events", "event_rate", "share", "woe", "iv", "kind"]
_STATISTIC_COLUMNS = ["coefficient", "std_error", "p_value", "vif", "iv"]


def build_points_table(
    terms: Sequence[CardTerm], constant: float, whole_points: bool
) -> pd.DataFrame:
    """Return one row for each bin of each term, or a single row for `constant` without terms."""
    if terms:
        table = pd.concat([_build_term_table(term) for term in terms], ignore_index=True)
    else:
        constant_row = {"feature": "(constant)", "bin": "all rows", "points": constant}
        table = pd.DataFrame([constant_row]).reindex(columns=["feature", *_BIN_COLUMNS, "points"])
    return table.astype({"points": np.int64}) if whole_points else table


def build_coefficient_table(
    intercept: CoefficientEstimate, terms: Sequence[ScorecardTerm]
) -> pd.DataFrame:
    """Return the regression statistics of the intercept and of each term."""
    rows = [{"feature": "(intercept)", **vars(intercept)}] + [
        {"feature": term.name, "vif": term.vif, "iv": term.binning.iv}
        | (vars(term.estimate) if term.estimate else {})
        for term in terms
    ]
    table = pd.DataFrame(rows, columns=["feature", *_STATISTIC_COLUMNS])
    return table.astype(dict.fromkeys(_STATISTIC_COLUMNS, float))


def build_contribution_table(terms: Sequence[CardTerm]) -> pd.DataFrame:
    """Return a row for each term, in descending order of its contribution to the likelihood."""
    rows = [
        (term.name, term.contribution, term.binning.n_bins, min(term.points), max(term.points))
        for term in terms
    ]
    table = pd.DataFrame(
        rows, columns=["feature", "contribution", "bins", "min_points", "max_points"]
    )
    table["trend"] = [
        term.trend if isinstance(term, ScorecardTerm) and term.binning.kind != "categorical" else ""
        for term in terms
    ]
    return table.sort_values("contribution", ascending=False, kind="stable", ignore_index=True)


def _build_term_table(term: CardTerm) -> pd.DataFrame:
    """Return the bins of `term`, plus a row for unseen levels if they get no bin."""
    table = term.binning.table[_BIN_COLUMNS].assign(points=term.points)
    if term.std_errors:
        margins = INTERVAL_Z_SCORE * np.array(term.std_errors)
        table = table.assign(points_low=term.points - margins, points_high=term.points + margins)
    layout = term.binning.layout
    axes = [layout] if isinstance(layout, Layout) else [layout.first.layout, layout.second.layout]
    if any(axis.kind == "categorical" and axis.unseen_index == UNSEEN for axis in axes):
        unseen_row: dict[str, object] = dict.fromkeys(_BIN_COLUMNS, 0)
        unseen_row.update(bin="unseen", kind="unseen", event_rate=np.nan, points=term.unseen_points)
        unseen_row["woe"] = term.binning.unseen_woe
        table = pd.concat([table, pd.DataFrame([unseen_row])])
    table.insert(0, "feature", term.name)
    return table
