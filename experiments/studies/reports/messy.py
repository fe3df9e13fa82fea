import pandas as pd
from matplotlib.figure import Figure

from experiments.studies.messy import CLEAN, METRICS, compute_changes
from experiments.studies.reports import plots
from experiments.studies.reports.intervals import estimate_mean, format_number
from experiments.studies.reports.markdown import MarkdownTable

_LABELS = {"auc": "AUC", "log_loss": "log loss", "calibration_error": "calibration error"}


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    clean = frame[frame["nuisance"] == CLEAN].groupby("model", sort=False)[METRICS].mean()
    changes = compute_changes(frame).groupby(["nuisance", "model"], sort=False)

    def build_table(caption: str, values: pd.Series) -> MarkdownTable:
        cells = values.unstack().loc[frame["nuisance"].unique()[1:], clean.index]
        rows = cells.map(format_number, spec="+.4f").to_dict("index")
        return MarkdownTable(caption, "Nuisance", rows)

    return {
        "clean": MarkdownTable(
            "Means on the clean tables.",
            "Measure",
            clean.rename(columns=_LABELS).map("{:.4f}".format).to_dict(),
        ),
        **{
            metric: build_table(f"The mean change in {label}.", changes[metric].mean())
            for metric, label in _LABELS.items()
        },
        "worst": build_table("The change in AUC on the worst table.", changes["auc"].min()),
    }


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    canvas.set_size_inches(10, 3.5)
    changes = compute_changes(frame)["auc"]
    models, nuisances = frame["model"].unique(), frame["nuisance"].unique()[1:]
    grid = canvas.subplots(1, len(models), sharex=True, sharey=True)
    for axes, model in zip(grid, models, strict=True):
        by_nuisance = changes.xs(model, level="model").groupby("nuisance")
        plots.draw_forest_plot(
            axes, {name: estimate_mean(by_nuisance.get_group(name)) for name in nuisances}
        )
        axes.axvline(0, color=plots.ORANGE, lw=0.6)
        axes.set(title=model, xlabel="change in held-out AUC")
