import pandas as pd
from matplotlib.figure import Figure

from experiments.studies.reports import plots
from experiments.studies.reports.intervals import Estimate, estimate_proportion
from experiments.studies.reports.markdown import MarkdownTable
from experiments.studies.verdict import DEPENDENT, STABLE, UNSTABLE

_RULES = {"Verdict": "verdict", "PSI rule": "PSI"}


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    groups = dict(list(frame.groupby("group")))
    stable = {f"stable, {size:,} rows": rows for size, rows in groups[STABLE].groupby("rows")}
    stable |= {"stable, all": groups[STABLE]} | dict(list(groups[DEPENDENT].groupby("case")))
    alarms = {
        name: {"Tables": rows["runs"].sum() // rows["rule"].nunique()}
        | {label: f"{_estimate_flag_rate(rows, rule):.1%}" for label, rule in _RULES.items()}
        for name, rows in stable.items()
    }
    power = {
        case: {
            f"{label}, {size:,} rows": f"{_estimate_flag_rate(subset, rule):.0%}"
            for label, rule in _RULES.items()
            for size, subset in rows.groupby("rows")
            if rule == "verdict" or size == rows["rows"].max()
        }
        for case, rows in groups[UNSTABLE].groupby("case", sort=False)
    }
    kinds, runs = groups[STABLE]["case"].nunique(), groups[UNSTABLE]["runs"].max()
    return {
        "alarms": MarkdownTable(
            f"False alarms, over {kinds} kinds of stable feature.", "Data", alarms
        ),
        "power": MarkdownTable(
            f"Power: the share flagged, of {runs} tables a cell.", "Change", power
        ),
    }


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    canvas.set_size_inches(10, 5)
    left, right = canvas.subplots(1, 2)
    stable = frame[frame["group"] == STABLE].groupby("case", sort=False)
    plots.draw_forest_plot(
        left, {case: _estimate_flag_rate(rows, "verdict") for case, rows in stable}, 100
    )
    left.axvline(5, color=plots.BLUE, lw=0.6)
    left.set(title="Stable features", xlabel="% flagged by the verdict; the line is its level")
    unstable = frame[frame["group"] == UNSTABLE]
    for (label, rule), colour in zip(_RULES.items(), (plots.BLUE, plots.ORANGE), strict=True):
        rates = {size: _estimate_flag_rate(rows, rule) for size, rows in unstable.groupby("rows")}
        plots.draw_confidence_band(right, rates, color=colour, label=label)
    right.set(title="Unstable features, all kinds", xlabel="rows", ylabel="share flagged")
    plots.set_log_size_axis(right, unstable["rows"])
    right.set_ylim(0, 1.02)
    right.legend(loc="lower left")


def _estimate_flag_rate(rows: pd.DataFrame, rule: str) -> Estimate:
    return estimate_proportion(*rows.loc[rows["rule"] == rule, ["flagged", "runs"]].sum())
