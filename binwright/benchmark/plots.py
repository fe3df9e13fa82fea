"""Figures of a study's results. Each function draws on `ax`, or on a new figure."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from binwright.base.errors import BinwrightError
from binwright.base.validation import check_choice
from binwright.benchmark.analysis import (
    compute_paired_tests,
    compute_performance_profile,
    summarize_recovery,
    summarize_results,
)
from binwright.benchmark.study import RECOVERY_MEASURES
from binwright.console.output import escape_control_characters

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FIGURE_SIZE = 7.5, 4.5
# The lengths are coprime, so that up to 35 methods have distinct styles.
_COLORS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
_MARKERS = "o", "s", "^", "D", "v"
_LINE_STYLES = "-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))
_MAX_LEGEND_ROWS = 16


def plot_performance_profile(
    results: pd.DataFrame,
    measure: str = "merit",
    tolerance: float = 0.01,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Draw the Dolan-Moré performance profiles. A higher curve is better.

    Parameters
    ----------
    results, measure, tolerance
        As for `compute_performance_profile`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from binwright import benchmark
    >>> results = benchmark.run_study(benchmark.generate_instances(2), ["dplc"], time_limit=None)
    >>> plot_performance_profile(results).axes[0].get_xscale()
    'log'
    """
    from matplotlib.ticker import (
        AutoLocator,
        FuncFormatter,
        LogLocator,
        NullFormatter,
        NullLocator,
        PercentFormatter,
    )

    profile = compute_performance_profile(results, measure, tolerance)
    ax = _prepare_axes(ax)
    max_ratio = max(profile["ratio"].max() ** 1.05, 2 if measure == "seconds" else 1.01)
    for index, (_, steps) in enumerate(profile.groupby("method", sort=False)):
        ax.step(
            [*steps["ratio"], max_ratio],
            [*steps["share"], steps["share"].iloc[-1]],
            where="post",
            color=_COLORS[index % len(_COLORS)],
            linestyle=_LINE_STYLES[index % len(_LINE_STYLES)],
        )
    ax.set(xscale="log", xlim=(1, max_ratio), ylim=(-0.02, 1.02), ylabel="Share of problems")
    if max_ratio < 10:
        ax.xaxis.set_major_locator(AutoLocator())
        ax.xaxis.set_minor_locator(NullLocator())
    elif max_ratio < 1000:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:,g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel(
        f"Time as a multiple of the fastest run within {tolerance * 100:g}% of the best merit"
        if measure == "seconds"
        else "Best merit as a multiple of the method's"
    )
    _add_legend(ax, profile["method"].unique())
    return _get_figure(ax)


def plot_gap_against_time(results: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw each run's gap against its time, with a large marker for each method's summary.

    Parameters
    ----------
    results : pandas.DataFrame
        From `run_study`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from binwright import benchmark
    >>> results = benchmark.run_study(benchmark.generate_instances(2), ["dplc"], time_limit=None)
    >>> plot_gap_against_time(results).axes[0].get_xlabel()
    'Seconds'
    """
    from matplotlib.ticker import FuncFormatter

    ax, summary = _prepare_axes(ax), summarize_results(results)
    for index, row in enumerate(summary.itertuples()):
        runs, style = results[results["method"] == row.method], _get_marker_style(index)
        ax.scatter(runs["seconds"], runs["gap_to_best"], s=10, alpha=0.3, linewidths=0, **style)
        ax.plot(row.median_seconds, row.mean_gap, ms=9, mec="white", linestyle="", **style)
    if summary["mean_gap"].notna().any():
        ax.set_xscale("log")
    ax.set_yscale("symlog", linthresh=0.001, linscale=0.5)
    ax.set(xlabel="Seconds", ylabel="Gap to the best merit")
    ax.set_ylim(-0.0002, np.fmax(summary["max_gap"].max() * 1.5, 0.01))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
    ax.set_title("Runs, and each method's median time and mean gap", loc="left", fontsize=10)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda gap, _: f"{gap * 100:g}%"))
    _add_legend(ax, summary["method"])
    return _get_figure(ax)


def plot_recovery(
    results: pd.DataFrame, measure: str = "woe_error", *, ax: Axes | None = None
) -> Figure:
    """Draw each method's mean error against the ground truth, by family.

    Parameters
    ----------
    results : pandas.DataFrame
        From `run_study` on generated instances.
    measure : {"woe_error", "cut_error", "iv_error", "trend_found"}, default "woe_error"
        The column of `summarize_recovery` to draw.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from binwright import benchmark
    >>> results = benchmark.run_study(benchmark.generate_instances(2), ["dplc"], time_limit=None)
    >>> plot_recovery(results).axes[0].get_xlabel()
    'Mean woe_error'
    """
    check_choice("measure", measure, RECOVERY_MEASURES)
    recovery, methods = summarize_recovery(results), results["method"].unique()
    means = recovery.pivot(index="family", columns="method", values=measure)
    means, ax = means.reindex(recovery["family"].unique(), columns=methods), _prepare_axes(ax)
    for index, method in enumerate(methods):
        positions = np.arange(len(means)) + 0.6 * ((index + 0.5) / len(methods) - 0.5)
        ax.plot(means[method], positions, linestyle="", ms=5, **_get_marker_style(index))
    _label_rows(ax, means.index)
    ax.set_yticks(np.arange(len(means) - 1) + 0.5, minor=True)
    ax.tick_params(axis="y", which="both", length=0)
    ax.grid(axis="y", which="minor", color="#dddddd")
    ax.set_xlabel(f"Mean {measure}")
    _add_legend(ax, methods)
    return _get_figure(ax)


def plot_paired_tests(
    results: pd.DataFrame,
    measure: str = "gap_to_best",
    baseline: str | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Draw the wins, ties and losses of each pair of methods, with the adjusted p-value.

    Parameters
    ----------
    results, measure, baseline
        As for `compute_paired_tests`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from binwright import benchmark
    >>> instances = benchmark.generate_instances(2)
    >>> results = benchmark.run_study(instances, ["dplc", "ewb"], time_limit=None)
    >>> plot_paired_tests(results).axes[0].get_yticklabels()[0].get_text()
    'ewb against dplc (p = 0.5)'
    """
    from matplotlib.ticker import MaxNLocator

    tests = compute_paired_tests(results, measure, baseline)
    if tests.empty:
        raise BinwrightError("paired tests need at least two methods, and the results have one")
    ax, wins, losses = _prepare_axes(ax), tests["wins"], tests["losses"]
    ties = tests["instances"] - wins - losses
    ax.barh(tests.index, wins, 0.6, color=_COLORS[0], label="wins")
    ax.barh(tests.index, ties, 0.6, wins, color="#cccccc", label="ties")
    ax.barh(tests.index, losses, 0.6, wins + ties, color=_COLORS[1], label="losses")
    _label_rows(
        ax,
        (
            f"{row.method} against {row.baseline} (p = {row.adjusted_p_value:.2g})"
            for row in tests.itertuples()
        ),
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel(f"Instances, by {measure}; p is Holm-adjusted")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return _get_figure(ax)


def _prepare_axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=FIGURE_SIZE, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _get_figure(ax: Axes) -> Figure:
    return cast("Figure", ax.get_figure(root=True))


def _get_marker_style(index: int) -> dict[str, Any]:
    return {"color": _COLORS[index % len(_COLORS)], "marker": _MARKERS[index % len(_MARKERS)]}


def _label_rows(ax: Axes, labels: Iterable[str]) -> None:
    texts = list(map(escape_control_characters, labels))
    ax.set_yticks(range(len(texts)), texts, parse_math=False)
    ax.set_ylim(len(texts) - 0.5, -0.5)


def _add_legend(ax: Axes, methods: Iterable[str]) -> None:
    """Label the most recent lines, one for each method, with literal text."""
    labels = list(map(escape_control_characters, methods))
    legend = ax.legend(
        ax.lines[-len(labels) :],
        labels,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=(len(labels) - 1) // _MAX_LEGEND_ROWS + 1,
        frameon=False,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
