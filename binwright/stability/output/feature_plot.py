"""Draw the four panels of one feature."""

from textwrap import fill

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from binwright.results.plot import (
    EVENT_COLOR,
    LINE_COLOR,
    NON_EVENT_COLOR,
    REFERENCE_COLOR,
    sanitize_label,
)
from binwright.stability.output.messages import format_conclusion, format_footer
from binwright.stability.results import StabilityResult
from binwright.stability.weights import TARGET_DEPENDENT, get_metric_category

_STATUS_COLORS = {"stable": LINE_COLOR, "noisy": EVENT_COLOR, "unstable": "#c0392b"}
_NO_POOLS_MESSAGE = "No pool has enough rows of the minority class"


def draw_feature(figure: Figure, result: StabilityResult) -> None:
    """Draw each panel, or the reason that its function returns for having no data."""
    feature_name = sanitize_label(result.meta.feature, 60)
    title = f"{feature_name}: {result.band}\n{fill(format_conclusion(result), 135)}"
    figure.suptitle(title, parse_math=False, fontsize=11)
    figure.supxlabel(
        format_footer(result.meta), parse_math=False, fontsize="small", color="dimgray"
    )
    panels = {
        "Sampling noise falls with the rows": _draw_curves,
        "Volume against structure": _draw_test_statistics,
        "WoE (mean ± 2 sd)": _draw_woe,
        "Percentiles (mean ± sd)": _draw_percentiles,
    }
    for ax, (name, draw) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
        ax.set_title(name, loc="left", fontsize=10, fontweight="bold")
        ax.spines[["top", "right"]].set_visible(False)
        if empty_reason := draw(ax, result):
            ax.text(0.5, 0.5, empty_reason, ha="center", color="dimgray", transform=ax.transAxes)
            ax.set_axis_off()


def _draw_curves(ax: Axes, result: StabilityResult) -> str | None:
    for index, (metric, curve) in enumerate(result.learning_curves.items()):
        sizes = curve.effective_sizes
        if not len(sizes):
            return _NO_POOLS_MESSAGE
        size_grid, color = np.geomspace(sizes[0], sizes[-1]), f"C{index}"
        style = "--" if get_metric_category(metric) == TARGET_DEPENDENT else "-"
        label = f"{metric} (anomalous)" if curve.anomalous else metric
        ax.plot(sizes, curve.means, ".", color=color, alpha=0.6)
        ax.plot(size_grid, curve.at(size_grid), style, color=color, label=label)
    _format_row_count_axis(ax, "Effective rows")
    ax.set_ylim(bottom=0)
    ax.set_ylabel("Mean deviation from the full sample")
    ax.legend(frameon=False, fontsize="small", loc="upper right")
    return None


def _draw_test_statistics(ax: Axes, result: StabilityResult) -> None:
    """Draw each test's statistic against its permutation distribution."""
    labels = [f"{name}\np = {test.p_value:.3f}" for name, test in result.tests.items()]
    ax.barh(0, result.volume_score, 0.6, color=NON_EVENT_COLOR, label="Sampling noise")
    for position, (name, test) in enumerate(result.tests.items(), start=1):
        is_first = position == 1
        ax.barh(position, test.null_mean, 0.6, color=NON_EVENT_COLOR)
        if name in result.findings:
            label = "Structural change" if name == result.findings[0] else None
            ax.barh(position, test.excess, 0.6, test.null_mean, color=EVENT_COLOR, label=label)
        null_interval = np.quantile(test.null_distribution, [0.025, 0.975])
        label = "95% of shuffles"
        ax.plot(
            null_interval,
            [position] * 2,
            "|-",
            color=REFERENCE_COLOR,
            label=label if is_first else None,
        )
        ax.plot(
            test.observed, position, "D", color=LINE_COLOR, label="Observed" if is_first else None
        )
    if not result.meta.periods:
        labels.append("drift")
        ax.text(0, len(labels), "  not tested: no periods were given", va="center", color="dimgray")
    ax.set_yticks(range(len(labels) + 1), ["volume score", *labels])
    ax.set_ylim(len(labels) + 0.6, -1.2)
    ax.set_xlim(left=0)
    ax.set_xlabel("Weighted deviation")
    ax.legend(frameon=False, fontsize="small", ncols=2, loc="upper right")


def _draw_woe(ax: Axes, result: StabilityResult) -> str | None:
    bins = result.woe_profiles
    if bins.empty:
        return "No target was given"
    for status, color in _STATUS_COLORS.items():
        if len(subset := bins[bins["status"] == status]):
            margin = 2 * subset["sd_woe"]
            ax.errorbar(
                subset["mean_woe"], subset.index, xerr=margin, fmt="o", color=color, label=status
            )
    ax.axvline(0, color=REFERENCE_COLOR, linestyle=":")
    labels = [sanitize_label(label, 28) for label in bins["bin"]]
    font_size = min(9, 200 / len(bins))
    ax.set_yticks(bins.index, labels, parse_math=False, fontsize=font_size)
    ax.set_ylim(len(bins) - 0.5, -0.5)
    ax.set_xlabel("WoE (higher is riskier)")
    ax.legend(
        frameon=False,
        fontsize="small",
        ncols=3,
        loc="lower right",
        bbox_to_anchor=(1, 0.98),
        columnspacing=0.6,
        handletextpad=0.3,
        borderaxespad=0,
    )
    return None


def _draw_percentiles(ax: Axes, result: StabilityResult) -> str | None:
    table = result.percentile_stability
    if table.empty:
        has_pools = len(result.learning_curves["ks"].pool_sizes)
        return "The feature has no percentiles" if has_pools else _NO_POOLS_MESSAGE
    table = table[np.isfinite(table["sd"])]
    for percentile, subset in table.groupby("percentile"):
        color = colormaps["viridis"](percentile / 110)
        sizes = subset["pool_size"]
        mean = subset["mean"]
        ax.plot(sizes, mean, ".-", color=color, markersize=3, label=f"{percentile}%")
        ax.fill_between(
            sizes, mean - subset["sd"], mean + subset["sd"], color=color, alpha=0.15, lw=0
        )
    if table.empty:
        return "Every percentile is infinite in some draws"
    _format_row_count_axis(ax, "Rows in the pool")
    ax.legend(
        frameon=False, fontsize="small", reverse=True, loc="upper left", bbox_to_anchor=(1, 1)
    )
    return None


def _format_row_count_axis(ax: Axes, label: str) -> None:
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    steps = (1,) if high > 1000 * low else (1, 3) if high > 50 * low else (1, 2, 5)
    ax.xaxis.set_major_locator(LogLocator(subs=steps))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlabel(label)
