"""Draw a panel as horizontal bars: structure on the left, sampling noise on the right."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from binwright.results.plot import LINE_COLOR, NON_EVENT_COLOR, REFERENCE_COLOR, sanitize_label
from binwright.stability.output.messages import format_footer
from binwright.stability.panel import PanelResult
from binwright.stability.results import MODERATE_THRESHOLD, SEVERE_THRESHOLD

_CENSORED_COLOR = "red"
_LABEL_BY_COLOR = {
    LINE_COLOR: "Flagged",
    NON_EVENT_COLOR: "Not flagged",
    _CENSORED_COLOR: "Censored",
}


def draw_panel(figure: Figure, panel: PanelResult[Any], bar_count: int) -> None:
    summary, positions = panel.summary.tail(bar_count), np.arange(bar_count)
    colors = np.select(
        [summary["censoring_flag"], summary["significant"]],
        [_CENSORED_COLOR, LINE_COLOR],
        NON_EVENT_COLOR,
    )
    widths = [3, 2] if summary["complexity_score"].any() else [1, 3]
    complexity_ax, volume_ax = figure.subplots(1, 2, width_ratios=widths)
    for ax, column in (complexity_ax, "complexity_score"), (volume_ax, "volume_score"):
        ax.barh(positions, summary[column], 0.7, color=colors.tolist())
        ax.set_ylim(-0.7, bar_count - 0.3)
        ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        ax.spines[["top", "right"]].set_visible(False)
    for position, score, band in zip(
        positions, summary["complexity_score"], summary["band"], strict=True
    ):
        style: Any = {"textcoords": "offset points", "va": "center", "fontsize": "small"}
        complexity_ax.annotate(band, (max(score, 0), position), (3, 0), color="dimgray", **style)
    threshold_lines = [
        complexity_ax.axvline(
            threshold, color=REFERENCE_COLOR, linestyle=":", zorder=0, label="Band limits"
        )
        for threshold in (MODERATE_THRESHOLD, SEVERE_THRESHOLD)
    ]
    complexity_ax.set_xlim(right=1.14 * max(summary["complexity_score"].max(), SEVERE_THRESHOLD))
    complexity_ax.set_yticks(
        positions, list(map(sanitize_label, summary["feature"])), parse_math=False
    )
    complexity_ax.set_xlabel("Complexity score:\nstructural change beyond chance")
    volume_ax.set_yticks([])
    volume_ax.set_xlabel("Volume score:\nsampling noise")

    handles = [
        Patch(color=color, label=name) for color, name in _LABEL_BY_COLOR.items() if color in colors
    ]
    volume_ax.legend(
        handles=[*handles, threshold_lines[0]],
        ncols=4,
        frameon=False,
        fontsize="small",
        loc="lower right",
        bbox_to_anchor=(1, 1),
        columnspacing=1,
        handlelength=1,
    )
    feature_count = len(panel.results)
    title = (
        "Feature stability"
        if bar_count == feature_count
        else f"The {bar_count} least stable of {feature_count} features"
    )
    complexity_ax.set_title(title, loc="left", fontweight="bold")
    figure.supxlabel(
        format_footer(panel.sample), parse_math=False, fontsize="small", color="dimgray"
    )
