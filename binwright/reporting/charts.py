"""The report's charts as SVG data URLs. Bins, and periods other than dates, are numbered."""

import base64
import io
import re
from collections.abc import Callable, Sequence
from functools import wraps
from threading import Lock
from typing import Any, Concatenate

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.ticker import PercentFormatter

from binwright.base.arrays import Floats
from binwright.reporting.samples import PeriodCounts
from binwright.results.binning import Binning
from binwright.results.binning_2d import Binning2D
from binwright.results.plot import (
    EVENT_COLOR,
    LINE_COLOR,
    NON_EVENT_COLOR,
    REFERENCE_COLOR,
    draw_bin_table,
    get_root_figure,
)

# A fixed hash salt and empty metadata make the SVG output deterministic.
_STYLE: Any = {"svg.hashsalt": "binwright", "font.size": 9, "axes.spines.top": False}
_EMPTY_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
# `style.context` replaces matplotlib's global settings, and restores those that it found.
_STYLE_LOCK = Lock()
_TICK_LABEL = re.compile(r"[0-9]{4}(Q[1-4]|-?[0-9]{2})?|Development|Validation")
_MAX_PERIOD_TICKS = 8


def _render_as_data_url[**P](draw_chart: Callable[Concatenate[Axes, P], None]) -> Callable[P, str]:
    """Wrap a function that draws on axes, so that it returns the chart as a data URL."""

    @wraps(draw_chart)
    def render_chart(*arguments: P.args, **options: P.kwargs) -> str:
        with _STYLE_LOCK, style.context(["default", _STYLE]):
            figure = Figure(figsize=(5.2, 3.3), layout=TightLayoutEngine(pad=0.4))
            draw_chart(figure.subplots(), *arguments, **options)
            svg = io.BytesIO()  # `savefig` would draw the figure twice
            canvas: Any = FigureCanvasSVG(figure)
            canvas.print_svg(svg, metadata=_EMPTY_METADATA)
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"

    return render_chart


@_render_as_data_url
def render_bins_chart(ax: Axes, binning: Binning) -> None:
    draw_bin_table(binning.table, binning.kind, "event_rate", ax, numbered=True)
    ax.set_xlabel("Bin")


@_render_as_data_url
def render_interaction_chart(ax: Axes, binning: Binning2D) -> None:
    get_root_figure(ax).set_layout_engine("constrained")  # slower, but it fits the colour bar
    binning.plot(ax=ax)
    ax.set_title("", loc="left")


@_render_as_data_url
def render_roc_chart(ax: Axes, curves: dict[str, tuple[Floats, Floats]]) -> None:
    ax.plot([0, 1], [0, 1], ":", color=REFERENCE_COLOR)
    for (label, shares), color in zip(curves.items(), (LINE_COLOR, EVENT_COLOR), strict=False):
        ax.plot(*shares, color=color, label=label)
    ax.set(xlim=(0, 1), ylim=(0, 1))
    _format_rate_axes(ax, "Non-events at or below a score", "Events at or below it", "lower right")


@_render_as_data_url
def render_calibration_chart(ax: Axes, calibration: pd.DataFrame) -> None:
    bands = calibration[calibration["count"] > 0]
    event_rates = bands["event_rate"]
    if "predicted_rate" in bands:
        ax.errorbar(
            bands["predicted_rate"],
            event_rates,
            np.abs([event_rates - bands["lower_bound"], bands["upper_bound"] - event_rates]),
            label="Score band, with 95% interval",
            fmt="o",
            markersize=4,
            color=EVENT_COLOR,
        )
        max_rate = max(bands["predicted_rate"].max(), bands["upper_bound"].max())
    else:
        ax.hlines(
            event_rates,
            bands["min_predicted_rate"],
            bands["max_predicted_rate"],
            LINE_COLOR,
            label="Score band, over the rates it spans",
            linewidth=2,
        )
        max_rate = max(event_rates.max(), bands["min_predicted_rate"].max())
    axis_limit = min(1.0, 1.1 * max_rate)
    ax.plot([0, axis_limit], [0, axis_limit], ":", color=REFERENCE_COLOR)
    ax.set(xlim=(0, axis_limit), ylim=(0, axis_limit))
    _format_rate_axes(ax, "Predicted event rate", "Observed event rate", "upper left")


@_render_as_data_url
def render_period_chart(
    ax: Axes, labels: Sequence[object], series: dict[str, Any], y_label: str
) -> None:
    """Plot the two items of `series`, a metric and its reference, by period."""
    (metric_name, values), (reference_name, reference) = series.items()
    period_numbers = np.arange(1, len(values) + 1)
    reference_values = np.broadcast_to(reference, len(values))
    ax.plot(period_numbers, values, "o-", color=LINE_COLOR, markersize=4, label=metric_name)
    ax.plot(period_numbers, reference_values, "--", color=EVENT_COLOR, label=reference_name)
    _format_period_axes(ax, labels, y_label)
    ax.set_ylim(min(0.0, ax.get_ylim()[0]))
    ax.set_ylim(top=1.1 * ax.get_ylim()[1])
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)


@_render_as_data_url
def render_woe_chart(ax: Axes, periods: Sequence[PeriodCounts], bin_indices: Sequence[int]) -> None:
    """Plot the WoE of each of `bin_indices` by period, with the validation periods shaded."""
    period_numbers = np.arange(1, len(periods) + 1)
    woe = np.array([period.woe for period in periods])
    ax.axhline(0, color=REFERENCE_COLOR, linestyle=":", linewidth=1)
    for index in bin_indices:
        marker = "osD^"[index // 10 % 4]  # the colours repeat after ten lines
        ax.plot(period_numbers, woe[:, index], marker=marker, markersize=3.5, label=str(index))
    if validation_count := sum(period.role.is_validation for period in periods):
        end = len(periods) + 0.5
        ax.axvspan(end - validation_count, end, color=NON_EVENT_COLOR, alpha=0.3, linewidth=0)
    _format_period_axes(ax, [period.heading for period in periods], "WoE")
    ax.legend(
        frameon=False,
        title="Bin",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=1 + len(bin_indices) // 14,
    )


@_render_as_data_url
def render_gains_chart(ax: Axes, tables: dict[str, pd.DataFrame]) -> None:
    for (label, gains), color in zip(tables.items(), (LINE_COLOR, EVENT_COLOR), strict=False):
        ax.plot(
            gains["approval_rate"],
            gains["event_rate"],
            "o-",
            color=color,
            markersize=4,
            label=label,
        )
    ax.set(xlim=(0, 1.02), ylim=(0, None))
    _format_rate_axes(ax, "Approval rate", "Event rate of the approved", "upper left")


def _format_period_axes(ax: Axes, labels: Sequence[object], y_label: str) -> None:
    texts = list(map(str, labels))
    has_labels = all(map(_TICK_LABEL.fullmatch, texts))
    numbers = range(1, len(texts) + 1, -(-len(texts) // _MAX_PERIOD_TICKS))
    ax.set_xticks(numbers, [texts[number - 1] if has_labels else str(number) for number in numbers])
    x_label = "Period" if has_labels else "Period, by its number in the table"
    ax.set(xlabel=x_label, ylabel=y_label, xlim=(0.5, len(texts) + 0.5))
    ax.spines["right"].set_visible(False)


def _format_rate_axes(ax: Axes, x_label: str, y_label: str, legend_location: Any) -> None:
    ax.set(xlabel=x_label, ylabel=y_label)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    ax.spines["right"].set_visible(False)
    ax.legend(frameon=False, loc=legend_location)
