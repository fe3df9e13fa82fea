"""Plot styles and drawing functions shared by the figures."""

from collections.abc import Iterable, Mapping

from matplotlib.axes import Axes

from experiments.studies.compared_methods import DEFAULT, PEER
from experiments.studies.reports.intervals import Estimate

BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#777777"
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
}


def get_colour(method: str) -> str:
    return ORANGE if method.startswith(PEER) else BLUE if method == DEFAULT else GREY


def draw_forest_plot(axes: Axes, estimates: Mapping[str, Estimate], scale: float = 1) -> None:
    """A dot and its interval for each name, from the top down."""
    for index, (name, estimate) in enumerate(estimates.items()):
        axes.plot(
            [estimate.low * scale, estimate.high * scale],
            [index, index],
            color=get_colour(name),
            lw=1,
        )
        axes.plot(estimate.value * scale, index, "o", color=get_colour(name), ms=4)
    axes.set_yticks(range(len(estimates)), list(estimates))
    axes.set_ylim(len(estimates) - 0.3, -0.7)
    axes.grid(axis="y", color="#eeeeee")


def draw_confidence_band(axes: Axes, estimates: Mapping[float, Estimate], **style: object) -> None:
    """A line over sizes, in the band of its intervals."""
    sizes, points = list(estimates), estimates.values()
    (line,) = axes.plot(sizes, [estimate.value for estimate in points], marker="o", ms=3, **style)
    low, high = [estimate.low for estimate in points], [estimate.high for estimate in points]
    axes.fill_between(sizes, low, high, color=line.get_color(), alpha=0.15, lw=0)


def set_log_size_axis(axes: Axes, sizes: Iterable[int]) -> None:
    """A log scale with a tick at each size that was tried."""
    ticks = sorted(set(sizes))
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.set_xticks([], minor=True)
