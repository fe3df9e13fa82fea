"""The trade-off between the approval rate, the event rate and the profit."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from binwright.decisions.gains import compute_gains
from binwright.decisions.sample import ScoredSample
from binwright.results.plot import (
    EVENT_COLOR,
    LINE_COLOR,
    REFERENCE_COLOR,
    get_root_figure,
    make_axes,
)

_CUTOFF_TICK_COUNT = 6


def plot_tradeoff(
    sample: ScoredSample,
    cutoff: float | None = None,
    gain: float | None = None,
    loss: float | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the gains against the approval rate, and mark `cutoff`."""
    gains = compute_gains(sample, gain=gain, loss=loss)
    ax = ax or make_axes(8)
    rates = gains["approval_rate"]
    lines = ax.plot(rates, gains["event_rate"], color=EVENT_COLOR, label="Event rate")
    ax.set(xlabel="Approval rate", ylabel="Event rate of the approved", xlim=(0, 1))
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if "profit" in gains:
        profit_ax = ax.twinx()
        lines += profit_ax.plot(rates, gains["profit"], color=LINE_COLOR, label="Profit")
        profit_ax.set_ylabel("Profit")
        profit_ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    if cutoff is not None:
        marked = compute_gains(sample, [cutoff])
        rate, event_rate = marked[["approval_rate", "event_rate"]].to_numpy()[0]
        label = f"Cut-off {cutoff:.5g}: {rate:.1%} approved, {event_rate:.1%} events"
        lines.append(ax.axvline(rate, color=REFERENCE_COLOR, linestyle="--", label=label))
    tick_rates = [(index + 1) / _CUTOFF_TICK_COUNT - 1e-9 for index in range(_CUTOFF_TICK_COUNT)]
    ticks = gains.iloc[rates.searchsorted(tick_rates).clip(max=len(gains) - 1)]
    cutoff_axis = ax.secondary_xaxis("top")
    cutoff_axis.set_ticks(ticks["approval_rate"], [f"{score:.4g}" for score in ticks["cutoff"]])
    cutoff_axis.set_xlabel("Cut-off")
    ax.legend(
        handles=lines, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, frameon=False
    )
    return get_root_figure(ax)
