import pandas as pd
from matplotlib.figure import Figure

from experiments.studies.cards import OUT_OF_TIME, TUNING_TABLES
from experiments.studies.compared_methods import PEER
from experiments.studies.reports import plots
from experiments.studies.reports.intervals import (
    estimate_mean_over_tables,
    format_number,
    get_baseline_values,
)
from experiments.studies.reports.markdown import MarkdownTable

_JOINT_CARD = "JointScorecard"


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    frame = _add_differences(frame)
    folds = frame[frame["table"] != OUT_OF_TIME]
    models = dict(list(folds.groupby("model", sort=False)))
    auc = frame.pivot_table("auc", "model", "table", sort=False)
    return {
        "accuracy": MarkdownTable(
            "Held-out accuracy, as means over the tables. Intervals are over tables.",
            "Model",
            {name: _format_accuracy(rows) for name, rows in models.items()},
        ),
        "tables": MarkdownTable(
            "Held-out AUC on each table.", "Model", auc.map("{:.4f}".format).to_dict("index")
        ),
        "cost": MarkdownTable(
            "The mean size of each card, and the CPU time of a fit on one thread.",
            "Model",
            {name: _format_cost(rows, models[_JOINT_CARD]) for name, rows in models.items()},
        ),
    }


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    canvas.set_size_inches(10, 4)
    models = _add_differences(frame[frame["table"] != OUT_OF_TIME]).groupby("model", sort=False)
    left, right = canvas.subplots(1, 2, sharey=True)
    plots.draw_forest_plot(
        left, {name: estimate_mean_over_tables(rows, "lead") for name, rows in models}
    )
    left.axvline(0, color=plots.ORANGE, lw=0.6)
    left.set_xlabel(f"held-out AUC less {PEER}'s")
    seconds = models["cpu_seconds"].mean()
    right.scatter(seconds, range(len(seconds)), 16, [*map(plots.get_colour, seconds.index)])
    right.set(xscale="log", xlabel="mean CPU seconds of a fit")
    right.grid(axis="y", color="#eeeeee")


def _add_differences(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(
        lead=frame["auc"] - get_baseline_values(frame, "auc", ["table", "fold"], "model", PEER)
    )


def _format_accuracy(rows: pd.DataFrame) -> dict[str, str]:
    is_tuning = rows["table"].isin(TUNING_TABLES)
    has_date = rows["table"] == "lending_club"
    return {
        "AUC": f"{rows['auc'].mean():.4f}",
        f"Less {PEER}'s": f"{estimate_mean_over_tables(rows, 'lead'):+.4f}",
        f"Less {PEER}'s, without lending_club": f"{rows.loc[~has_date, 'lead'].mean():+.4f}",
        "AUC, tuning tables": format_number(rows.loc[is_tuning, "auc"].mean(), ".4f"),
        "AUC, other tables": format_number(rows.loc[~is_tuning, "auc"].mean(), ".4f"),
        "Log loss": f"{rows['log_loss'].mean():.4f}",
        "Calibration slope": f"{rows['calibration_slope'].mean():.2f}",
    }


def _format_cost(rows: pd.DataFrame, joint_rows: pd.DataFrame) -> dict[str, str]:
    seconds = rows["cpu_seconds"].mean()
    return {
        "Features": format_number(rows["features"].mean(), ".1f"),
        "Bins": format_number(rows["bins"].mean(), ".0f"),
        "Seconds": format_number(seconds, "r"),
        f"Multiple of {_JOINT_CARD}'s": format_number(
            seconds / joint_rows["cpu_seconds"].mean(), "r"
        ),
    }
