"""Charts of the binnings of continuous and multiclass targets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from binwright.base.arrays import Floats, Level
from binwright.results.plot import (
    NON_EVENT_COLOR,
    add_title,
    draw_metric,
    format_count_axis,
    label_bins,
    make_axes,
    position_bins,
    sanitize_label,
)

_LEGEND_ROWS = 17


def plot_means(
    table: pd.DataFrame, kind: str, name: str, title: str, overall_mean: float, ax: Axes | None
) -> Figure:
    """Draw bars of counts under a line of means."""
    ax = ax or make_axes(len(table))
    table, positions = position_bins(table)
    ax.bar(positions, table["count"], color=NON_EVENT_COLOR, label="Count")
    format_count_axis(ax, table["count"].max())
    label_bins(ax, positions, table["bin"].tolist())
    draw_metric(ax, table, positions, kind, "mean", "Mean", overall_mean)
    return add_title(ax, name, title)


def plot_class_rates(
    table: pd.DataFrame,
    rates: Floats,
    classes: Sequence[Level],
    name: str,
    title: str,
    ax: Axes | None,
) -> Figure:
    """Draw a stacked bar of class rates for each bin, under its row count."""
    ax = ax or make_axes(len(table))
    table, positions = position_bins(table)
    rates = rates[table.index] * (table[["count"]].to_numpy() > 0)
    colors: Any = (
        colormaps["tab10"] if len(classes) <= 10 else colormaps["turbo"].resampled(len(classes))
    )
    bottoms = np.cumsum(rates, axis=1) - rates
    bars = [
        ax.bar(positions, rates[:, index], bottom=bottoms[:, index], color=colors(index))
        for index in range(len(classes))
    ]
    ax.bar_label(bars[-1], [f"{count:,.6g}" for count in table["count"]], fontsize="small")
    ax.set(ylim=(0, 1.07), ylabel="Class rate")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    label_bins(ax, positions, table["bin"].tolist())
    legend = ax.legend(
        bars,
        [sanitize_label(str(label)) for label in classes],
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=1 + (len(classes) - 1) // _LEGEND_ROWS,
        frameon=False,
        fontsize="small",
        reverse=True,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return add_title(ax, name, title)
