"""A binning as a chart: bars of counts, under a line of event rate or WoE."""

from textwrap import wrap
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from binwright.base.arrays import DeclaredKind
from binwright.base.errors import make_unknown_name_error

type Metric = Literal["event_rate", "woe"]

NON_EVENT_COLOR = "#b7cbe0"
EVENT_COLOR = "#e08a3c"
LINE_COLOR = "#17324d"
REFERENCE_COLOR = "#8a939c"
_ROTATED_LABEL_STYLE: Any = {
    "rotation": 35,
    "ha": "right",
    "rotation_mode": "anchor",
    "fontsize": "small",
}
_CHARACTERS_PER_INCH = 15
_METRIC_LABELS = {"event_rate": "Event rate", "woe": "WoE"}


def plot_bin_table(
    table: pd.DataFrame, kind: DeclaredKind, name: str, metric: Metric, ax: Axes | None
) -> Figure:
    if metric not in _METRIC_LABELS:
        raise make_unknown_name_error("metric", metric, _METRIC_LABELS)
    ax = ax or make_axes(len(table))
    draw_bin_table(table, kind, metric, ax)
    return add_title(ax, name, f"IV {table['iv'].sum():.4f}")


def draw_bin_table(
    table: pd.DataFrame, kind: DeclaredKind, metric: Metric, ax: Axes, *, numbered: bool = False
) -> None:
    """Draw on `ax`. Special and missing bins are drawn off the line, and omitted if empty."""
    table, positions = position_bins(table)
    ax.bar(positions, table["non_events"], color=NON_EVENT_COLOR, label="Non-events")
    ax.bar(
        positions, table["events"], bottom=table["non_events"], color=EVENT_COLOR, label="Events"
    )
    format_count_axis(ax, table["count"].max())
    if numbered:
        ax.set_xticks(positions, list(map(str, table.index)))
    else:
        label_bins(ax, positions, table["bin"].tolist())
    reference_value = table["events"].sum() / table["count"].sum() if metric == "event_rate" else 0
    draw_metric(ax, table, positions, kind, metric, _METRIC_LABELS[metric], reference_value)


def make_axes(bin_count: int) -> Axes:
    from matplotlib import pyplot

    width = np.clip(1.1 * bin_count, 8, 20)
    return pyplot.subplots(figsize=(width, 4.2), layout="constrained")[1]


def add_title(ax: Axes, name: str, score_text: str) -> Figure:
    """Set the title of `ax`, and return its figure."""
    ax.set_title(f"{sanitize_label(name)}: {score_text}", parse_math=False, loc="left", pad=20)
    return get_root_figure(ax)


def get_root_figure(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def position_bins(table: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
    """Return `table` without empty special and missing bins, and the x position of each row."""
    table = table[(table["kind"] == "regular") | (table["count"] > 0)]
    return table, np.arange(len(table)) + 0.3 * (table["kind"] != "regular").to_numpy()


def format_count_axis(ax: Axes, max_count: float) -> None:
    ax.set_ylim(0, 1.05 * max_count)
    ax.set_ylabel("Count")
    if max_count >= 10:
        ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def draw_metric(
    ax: Axes,
    table: pd.DataFrame,
    positions: Any,
    kind: str,
    metric: str,
    label: str,
    reference_value: float,
) -> None:
    """Draw the column `metric` on a second y axis, and the legend of both axes."""
    is_regular = (table["kind"] == "regular").to_numpy()
    metric_ax: Any = ax.twinx()
    values = table[metric].where(table["count"] > 0).to_numpy()
    style = {"color": LINE_COLOR, "markeredgecolor": "white", "markersize": 7, "clip_on": False}
    line_format = "o" if kind == "categorical" else "o-"
    metric_ax.plot(
        positions[is_regular],
        values[is_regular],
        line_format,
        label=label,
        **style,
    )
    if not is_regular.all():
        metric_ax.plot(positions[~is_regular], values[~is_regular], "D", **style)
    metric_ax.axhline(reference_value, color=REFERENCE_COLOR, linestyle=":", label="All rows")
    metric_ax.set_ylabel(label)
    if metric == "event_rate":
        metric_ax.set_ylim(0, min(1.0, 1.12 * np.nanmax(values)))
        metric_ax.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in ax, metric_ax:
        axes.spines["top"].set_visible(False)
    handles = [*ax.get_legend_handles_labels()[0], *metric_ax.get_legend_handles_labels()[0]]
    metric_ax.legend(
        handles=handles,
        ncols=4,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        borderaxespad=0,
        columnspacing=1,
        handlelength=1.4,
    )


def sanitize_label(text: str, max_length: int = 40) -> str:
    """Replace control characters by spaces, and truncate `text` to `max_length`."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= max_length else f"{text[: max_length - 14]}…{text[-13:]}"


def label_bins(ax: Axes, positions: Any, labels: list[str]) -> None:
    """Wrap the labels if every word fits under its bar, and otherwise rotate them."""
    max_width = int(_CHARACTERS_PER_INCH * ax.bbox.width / ax.figure.dpi / (len(labels) + 1))
    labels = [sanitize_label(label, 80) for label in labels]
    if max(len(word) for label in labels for word in label.split(" ")) > max_width or not max_width:
        ax.set_xticks(
            positions, list(map(sanitize_label, labels)), parse_math=False, **_ROTATED_LABEL_STYLE
        )
        return
    lines = [wrap(label, max_width, max_lines=5, placeholder="…") for label in labels]
    ax.set_xticks(positions, list(map("\n".join, lines)), fontsize="small", parse_math=False)
