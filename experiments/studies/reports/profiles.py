from math import inf

import pandas as pd
from matplotlib.figure import Figure

from experiments.studies.reports import plots
from experiments.studies.reports.intervals import Estimate, estimate_mean_over_tables
from experiments.studies.reports.markdown import MarkdownTable

_MEASURES = {
    "rows_moved": ("Rows moved", ".1%"),
    "cut_shift": ("Cut shift", ".1%"),
    "bins_changed": ("Bin count changed", ".0%"),
    "woe_spread": ("WoE spread", ".3f"),
    "iv_lost": ("IV lost", ".3f"),
}


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    return {
        kind: MarkdownTable(
            f"Stability profiles on {len(columns.groupby(['table', 'column']))} {kind} columns, "
            "one from each table that has a suitable one. Intervals are over these.",
            "Method",
            {name: _format_profile(rows) for name, rows in _rank_methods(columns).items()},
        )
        for kind, columns in frame.groupby("kind", sort=False)
    }


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    canvas.set_size_inches(10, 5)
    ranked = _rank_methods(frame[frame["kind"] == "numerical"])
    plotted_measures = "rows_moved", "woe_spread", "iv_lost"
    for axes, measure in zip(canvas.subplots(1, 3, sharey=True), plotted_measures, strict=True):
        plots.draw_forest_plot(
            axes, {name: _estimate_measure(rows, measure) for name, rows in ranked.items()}
        )
        axes.set_xlabel(_MEASURES[measure][0])


def _rank_methods(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return dict(sorted(frame.groupby("method"), key=lambda pair: pair[1]["rows_moved"].mean()))


def _estimate_measure(rows: pd.DataFrame, measure: str) -> Estimate:
    minimum = -inf if measure == "iv_lost" else 0
    return estimate_mean_over_tables(rows, measure).clip_interval(
        minimum, 1 if measure == "bins_changed" else inf
    )


def _format_profile(rows: pd.DataFrame) -> dict[str, str]:
    return {
        label: format(_estimate_measure(rows, measure), spec)
        for measure, (label, spec) in _MEASURES.items()
        if rows[measure].notna().any()
    }
