import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.studies.compared_methods import DEFAULT, PEER
from experiments.studies.reports import plots
from experiments.studies.reports.intervals import estimate_mean, exponentiate, get_baseline_values
from experiments.studies.reports.markdown import MarkdownTable


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    peer_values = get_baseline_values(
        _select_completed(frame), "seconds", ["axis", "size", "sample"], "method", PEER
    )
    frame = frame.assign(log_speed=np.log(peer_values / frame["seconds"]))
    return {
        axis: MarkdownTable(
            f"Scaling in {axis}: times as fast as {PEER}, and the exponent of the growth in time "
            "between the last two sizes that were finished.",
            "Method",
            {name: _format_sizes(subset) for name, subset in rows.groupby("method", sort=False)},
        )
        for axis, rows in frame.groupby("axis", sort=False)
    }


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    canvas.set_size_inches(10, 6.5)
    by_axis = _select_completed(frame).groupby("axis", sort=False)
    for axes, (axis, rows) in zip(canvas.subplots(2, 2).flat, by_axis, strict=True):
        for method, subset in rows.groupby("method"):
            logs = np.log(subset["seconds"]).groupby(subset["size"])
            times = {size: exponentiate(estimate_mean(values)) for size, values in logs}
            if method in {DEFAULT, PEER}:
                plots.draw_confidence_band(
                    axes, times, color=plots.get_colour(method), label=method, zorder=3
                )
            else:
                values = [estimate.value for estimate in times.values()]
                axes.plot(list(times), values, ".-", color="#bbbbbb", lw=0.7, label="other methods")
        plots.set_log_size_axis(axes, rows["size"])
        axes.set(xlabel=axis, ylabel="seconds", yscale="log")
    handles, labels = canvas.axes[0].get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    canvas.legend(legend.values(), legend.keys(), loc="outside upper center", ncols=3)


def _select_completed(frame: pd.DataFrame) -> pd.DataFrame:
    """The sizes at which every sample was finished."""
    by_size = (frame["outcome"] == "done").groupby([frame[k] for k in ("axis", "method", "size")])
    return frame[by_size.transform("all")]


def _format_sizes(rows: pd.DataFrame) -> dict[str, str]:
    cells = {f"{size:,}": _format_speedup(subset) for size, subset in rows.groupby("size")}
    logs = np.log(_select_completed(rows).pivot_table("seconds", "size", "sample")).tail(2)
    if len(logs) < 2:
        return cells
    slopes = logs.diff().iloc[-1] / np.log(logs.index[1] / logs.index[0])
    return cells | {"Exponent": f"{estimate_mean(slopes):.1f}"}


def _format_speedup(rows: pd.DataFrame) -> str:
    if (outcome := rows["outcome"].iloc[-1]) != "done":
        return outcome
    if rows["log_speed"].isna().all():  # the peer did not finish, so there is no ratio
        return "finished"
    return f"{exponentiate(estimate_mean(rows['log_speed'])):r}"
