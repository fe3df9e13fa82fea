"""A piecewise-linear function as a chart, with a level line for each special or missing bin."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from binwright.results.plot import (
    LINE_COLOR,
    NON_EVENT_COLOR,
    get_root_figure,
    make_axes,
    sanitize_label,
)

_TAIL_WIDTH = 0.08  # as a fraction of the range of the knots


def plot_piecewise_table(
    table: pd.DataFrame, knots: Sequence[float], name: str, value_label: str, ax: Axes | None
) -> Figure:
    ax = ax or make_axes(bin_count=1)  # the width does not depend on the knots
    values = table["end_value"].to_numpy()[: len(knots) + 1]
    margin = _TAIL_WIDTH * (knots[-1] - knots[0]) or 1.0
    edges = np.array([knots[0] - margin, *knots, knots[-1] + margin])
    for low, high in zip(knots[:-1:2], knots[1::2], strict=True):
        ax.axvspan(low, high, color=NON_EVENT_COLOR, alpha=0.3, linewidth=0)
    ax.plot(edges, [values[0], *values], color=LINE_COLOR)
    ax.plot(knots, values[:-1], "o", color=LINE_COLOR, markeredgecolor="white", label="Knots")
    reserved = table[(table["kind"] != "regular") & (table["count"] > 0)]
    for index, row in enumerate(reserved.itertuples()):
        label = f"{sanitize_label(row.bin)} ({row.share:.1%} of rows)"
        ax.axhline(row.start_value, color=f"C{index + 1}", linestyle="--", label=label)
    ax.set_xlim(edges[0], edges[-1])
    ax.set_xlabel(sanitize_label(name), parse_math=False)
    ax.set_ylabel(value_label)
    ax.spines[["top", "right"]].set_visible(False)
    for text in ax.legend(frameon=False, fontsize="small").get_texts():
        text.set_parse_math(False)
    return get_root_figure(ax)
