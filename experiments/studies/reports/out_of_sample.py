import pandas as pd
from matplotlib.figure import Figure

from experiments.studies.out_of_sample import DEFAULTS, VARIANTS
from experiments.studies.reports import plots
from experiments.studies.reports.intervals import (
    estimate_mean_over_tables,
    get_baseline_values,
)
from experiments.studies.reports.markdown import MarkdownTable


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    rows = {
        variant: {
            **{
                f"AUC, {role}": f"{estimate_mean_over_tables(tables, 'auc'):+.4f}"
                for role, tables in subset.groupby("role")
            },
            "AUC, all": f"{estimate_mean_over_tables(subset, 'auc'):+.4f}",
            "Log loss, all": f"{estimate_mean_over_tables(subset, 'log_loss'):+.4f}",
        }
        for variant, subset in _compute_differences(frame).groupby("variant", sort=False)
    }
    caption = "Differences from binwright's defaults. Intervals are over tables."
    return {"variants": MarkdownTable(caption, "Variant", rows)}


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    canvas.set_size_inches(10, 4)
    roles = _compute_differences(frame).groupby("role")
    (row,) = canvas.subplots(1, len(roles), sharex=True, sharey=True, squeeze=False)
    for axes, (role, rows) in zip(row, roles, strict=True):
        variants = rows.groupby("variant", sort=False)
        plots.draw_forest_plot(
            axes, {name: estimate_mean_over_tables(subset, "auc") for name, subset in variants}
        )
        axes.axvline(0, color=plots.ORANGE, lw=0.6)
        axes.set(title=f"Tables: {role}", xlabel="held-out AUC less the defaults'")


def _compute_differences(frame: pd.DataFrame) -> pd.DataFrame:
    differences = {
        measure: frame[measure]
        - get_baseline_values(frame, measure, ["table", "split"], "variant", DEFAULTS)
        for measure in ("auc", "log_loss")
    }
    return frame.assign(**differences)[frame["variant"].isin(VARIANTS)]
