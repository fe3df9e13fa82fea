import pandas as pd
from matplotlib.figure import Figure

from experiments.studies.compared_methods import PEER
from experiments.studies.reports import plots
from experiments.studies.reports.markdown import MarkdownTable

_TOLERANCE = 1e-6  # the results keep seven digits


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    rows = {
        target: {
            "Problems": len(problems),
            "Lower": (problems["value"] < problems["peer_value"] * (1 - _TOLERANCE)).sum(),
            "Higher": (problems["value"] > problems["peer_value"] * (1 + _TOLERANCE)).sum(),
            "Median ratio": f"{_compute_ratios(problems).median():.3f}",
        }
        for target, problems in frame.groupby("target")
    }
    caption = f"The objective of binwright's bins, compared with that of {PEER}'s."
    return {"objectives": MarkdownTable(caption, "Target", rows)}


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    canvas.set_size_inches(7, 3)
    axes = canvas.subplots()
    for (target, problems), colour in zip(
        frame.groupby("target"), (plots.BLUE, plots.GREEN), strict=True
    ):
        axes.ecdf(_compute_ratios(problems), label=target, color=colour)
    axes.axvline(1, color=plots.ORANGE, lw=0.6)
    axes.set(xlim=(0.95, 1.5), xlabel=f"objective, as a multiple of {PEER}'s")
    axes.set_ylabel("cumulative share of the problems")
    axes.legend()


def _compute_ratios(problems: pd.DataFrame) -> pd.Series:
    """Return the ratio of the objectives for each problem in which the peer made a cut."""
    return (problems["value"] / problems["peer_value"])[problems["peer_value"] > 1e-12]
