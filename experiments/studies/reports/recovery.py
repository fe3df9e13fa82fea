import pandas as pd
from matplotlib.figure import Figure

from experiments.studies.compared_methods import DEFAULT, PEER
from experiments.studies.recovery import REFERENCE_DESIGN, SIGNIFICANCE_VARIANT, TRUTHS
from experiments.studies.reports import plots
from experiments.studies.reports.intervals import (
    estimate_mean,
    estimate_proportion,
    get_baseline_values,
)
from experiments.studies.reports.markdown import MarkdownTable

PLOTTED_METHODS = {DEFAULT: plots.BLUE, SIGNIFICANCE_VARIANT: plots.GREEN, PEER: plots.ORANGE}
_SAMPLE_KEYS = ["truth", "rows", "rate", "sample"]
_SIGNAL_TRUTHS = [name for name, truth in TRUTHS.items() if truth.trend != "none"]


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    peer_values = get_baseline_values(frame, "woe_error", _SAMPLE_KEYS, "method", PEER)
    frame = frame.assign(excess=frame["woe_error"] - peer_values)
    plotted = frame[frame["method"].isin(PLOTTED_METHODS)]
    reference = frame[
        (frame["rows"] == REFERENCE_DESIGN[0]) & (frame["rate"] == REFERENCE_DESIGN[1])
    ]
    by_method = reference[reference["truth"].isin(_SIGNAL_TRUTHS)].groupby("method")
    sizes = plotted[plotted["truth"].isin(_SIGNAL_TRUTHS)].groupby(["rows", "rate"])
    return {
        "truths": MarkdownTable(
            "Recovery by truth, over all sample sizes and event rates.",
            "Truth: method",
            {
                f"{truth}: {method}": _format_errors(rows)
                for (truth, method), rows in plotted.groupby(["truth", "method"], sort=False)
            },
        ),
        "sizes": MarkdownTable(
            f"Recovery by {DEFAULT} of the truths that have a signal, by rows and event rate.",
            "Rows, events",
            {
                f"{size:,}, {rate:.0%}": _format_errors(rows[rows["method"] == DEFAULT])
                for (size, rate), rows in sizes
            },
        ),
        "methods": MarkdownTable(
            f"Every method on the truths that have a signal, at {REFERENCE_DESIGN[0]:,} rows and "
            f"{REFERENCE_DESIGN[1]:.0%} events.",
            "Method",
            {
                name: _format_errors(rows)
                for name, rows in sorted(by_method, key=lambda pair: pair[1]["woe_error"].mean())
            },
        ),
    }


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    frame = frame[frame["rate"] == REFERENCE_DESIGN[1]]
    measures = {"woe_error": "WoE error", "iv_error": "fitted IV less true IV", "bins": "bins"}
    truths = frame.groupby("truth", sort=False)
    canvas.set_size_inches(10, 6)
    grid = canvas.subplots(len(measures), len(truths), sharex=True, sharey="row", squeeze=False)
    for column, (truth, rows) in zip(grid.T, truths, strict=True):
        for axes, measure in zip(column, measures, strict=True):
            for method, colour in PLOTTED_METHODS.items():
                by_size = rows[rows["method"] == method].groupby("rows")[measure]
                estimates = {size: estimate_mean(values) for size, values in by_size}
                plots.draw_confidence_band(axes, estimates, color=colour, label=method)
        plots.set_log_size_axis(column[-1], rows["rows"])
        column[0].set_title(truth)
        column[-1].set_xlabel(f"rows, {REFERENCE_DESIGN[1]:.0%} events")
    for axes, label in zip(grid[:, 0], measures.values(), strict=True):
        axes.set_ylabel(label)
    canvas.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def _format_errors(rows: pd.DataFrame) -> dict[str, str]:
    return {
        "Bins": f"{rows['bins'].mean():.1f}",
        "Trend found": f"{estimate_proportion(rows['trend_found'].sum(), len(rows)):.0%}",
        "Cut error": f"{estimate_mean(rows['cut_error']).clip_interval(0, 1):.1%}",
        "IV error": f"{estimate_mean(rows['iv_error']):+.3f}",
        "WoE error": f"{rows['woe_error'].mean():.3f}",
        f"Less {PEER}'s": f"{estimate_mean(rows['excess']):+.3f}",
    }
