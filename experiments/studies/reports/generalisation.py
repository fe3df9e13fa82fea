import pandas as pd
from matplotlib.figure import Figure

from experiments.studies.compared_methods import DEFAULT, PEER
from experiments.studies.generalisation import (
    BOOSTING,
    DEFAULTS,
    EQUAL,
    HELD_OUT,
    OUT_OF_TIME,
    PEER_ZERO_MISSING_WOE,
)
from experiments.studies.reports import plots
from experiments.studies.reports.intervals import (
    estimate_mean,
    estimate_mean_over_tables,
    get_baseline_values,
)
from experiments.studies.reports.markdown import MarkdownTable

_TRIAL_KEYS = ["table", "design", "split", "options"]
_MEASURES = {"auc": "AUC", "log_loss": "log loss"}


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    differences = _compute_differences(frame)
    defaults = differences[differences["options"] == DEFAULTS]
    by_split = defaults.groupby(["design", "table"], sort=False)
    return {
        "defaults": MarkdownTable(
            f"Defaults against defaults: differences from {PEER}. Intervals are over tables.",
            "Method",
            {
                name: _summarize_differences(rows)
                for name, rows in _rank_methods(differences, DEFAULTS).items()
            },
        ),
        "tables": MarkdownTable(
            f"Defaults against defaults, by table: {PEER}'s AUC, and differences from it. "
            "Intervals are over the table's splits.",
            "Table",
            {
                f"{table}, {design}": _summarize_table(rows)
                for (design, table), rows in sorted(by_split, key=lambda pair: pair[0][0])
            },
        ),
        "equal": MarkdownTable(
            f"Under equal constraints: differences from {PEER}. Intervals are over tables.",
            "Method",
            {
                name: _summarize_differences(rows)
                for name, rows in _rank_methods(differences, EQUAL).items()
            },
        ),
    }


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    canvas.set_size_inches(10, 5)
    ranked = _rank_methods(_compute_differences(frame), EQUAL)
    for axes, design in zip(canvas.subplots(1, 2), (HELD_OUT, OUT_OF_TIME), strict=True):
        rows = {name: subset[subset["design"] == design] for name, subset in ranked.items()}
        plots.draw_forest_plot(
            axes,
            {
                name: estimate_mean_over_tables(subset, "auc_difference")
                for name, subset in rows.items()
            },
        )
        axes.axvline(0, color=plots.ORANGE, lw=0.6)
        axes.set(title=design.capitalize(), xlabel=f"AUC less {PEER}'s, under equal constraints")


def _compute_differences(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(
        **{
            f"{measure}_difference": frame[measure]
            - get_baseline_values(frame, measure, _TRIAL_KEYS, "method", PEER)
            for measure in _MEASURES
        }
    )


def _rank_methods(differences: pd.DataFrame, options: str) -> dict[str, pd.DataFrame]:
    def rank(pair: tuple[str, pd.DataFrame]) -> float:
        return -round(pair[1].loc[pair[1]["design"] == HELD_OUT, "auc_difference"].mean(), 9)

    other_methods = differences[
        (differences["options"] == options) & (differences["method"] != PEER)
    ]
    return dict(sorted(other_methods.groupby("method"), key=rank))


def _summarize_differences(rows: pd.DataFrame) -> dict[str, str]:
    return {
        f"{label}, {design}": f"{estimate_mean_over_tables(subset, f'{measure}_difference'):+.4f}"
        for design, subset in rows.groupby("design")
        for measure, label in _MEASURES.items()
    }


def _summarize_table(rows: pd.DataFrame) -> dict[str, str]:
    by_method = dict(list(rows.groupby("method")))
    return {
        PEER: f"{by_method[PEER]['auc'].mean():.4f}",
        DEFAULT: f"{estimate_mean(by_method[DEFAULT]['auc_difference']):+.4f}",
        **{
            name: f"{by_method[name]['auc_difference'].mean():+.4f}"
            for name in (PEER_ZERO_MISSING_WOE, BOOSTING)
        },
    }
