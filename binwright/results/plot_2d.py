"""A two-dimensional binning as a heat map, with one outlined rectangle for each bin."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from binwright.base.validation import check_choice
from binwright.core.layout_2d import AxisLayout, Layout2D
from binwright.results.plot import Metric, get_root_figure, sanitize_label


def plot_heat_map(layout: Layout2D, table: pd.DataFrame, metric: Metric, ax: Axes | None) -> Figure:
    """Draw the first column horizontally. Reserved rows and columns without data are omitted."""
    check_choice("metric", metric, ("event_rate", "woe"))
    cell_bins = np.array(layout.cell_bins)
    has_rows = (table["count"] > 0).to_numpy()
    visible = [
        np.flatnonzero(
            has_rows[cell_bins].any(axis=1 - index) | np.equal(axis.layout.bin_kinds, "regular")
        )
        for index, axis in enumerate((layout.first, layout.second))
    ]
    cell_bins = cell_bins[np.ix_(*visible)]
    if ax is None:
        from matplotlib import pyplot

        size = np.clip(np.array([1.25, 0.6]) * cell_bins.shape + np.array([3.5, 2]), (8, 4.5), 22)
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    values = table[metric].where(has_rows).to_numpy()
    is_rate = metric == "event_rate"
    norm = Normalize(0, np.nanmax(values)) if is_rate else CenteredNorm()
    mesh = ax.pcolormesh(values[cell_bins].T, cmap="Oranges" if is_rate else "RdBu_r", norm=norm)
    for x, y in np.argwhere(cell_bins[1:] != cell_bins[:-1]):
        ax.plot([x + 1, x + 1], [y, y + 1], color="white", linewidth=2.5)
    for x, y in np.argwhere(cell_bins[:, 1:] != cell_bins[:, :-1]):
        ax.plot([x, x + 1], [y + 1, y + 1], color="white", linewidth=2.5)
    for index in np.flatnonzero(has_rows):
        x, y = np.argwhere(cell_bins == index).mean(axis=0) + 0.5
        value = f"{values[index]:.1%}" if is_rate else f"{values[index]:+.2f}"
        is_dark = np.mean(mesh.to_rgba(values[index])[:3]) < 0.5
        ax.text(
            x,
            y,
            f"#{index}: {value}\n{table['share'].iloc[index]:.1%} of rows",
            color="white" if is_dark else "black",
            fontsize="small",
            ha="center",
            va="center",
        )
    _label_axis(ax.xaxis, layout.first, visible[0].tolist(), 14)
    _label_axis(ax.yaxis, layout.second, visible[1].tolist(), 24)
    ax.set_title(f"IV {table['iv'].sum():.4f}", loc="left")
    figure = get_root_figure(ax)
    tick_format = PercentFormatter(1, decimals=None) if is_rate else None
    figure.colorbar(mesh, ax=ax, label="Event rate" if is_rate else "WoE", format=tick_format)
    return figure


def _label_axis(chart_axis: Axis, axis: AxisLayout, indices: list[int], line_width: int) -> None:
    labels = [fill(sanitize_label(axis.layout.labels[index], 56), line_width) for index in indices]
    chart_axis.set_ticks(np.arange(len(indices)) + 0.5, labels, fontsize="small", parse_math=False)
    chart_axis.set_label_text(sanitize_label(axis.name), parse_math=False)
