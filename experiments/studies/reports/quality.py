import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from binwright import benchmark
from experiments.studies.compared_methods import DEFAULT, PEER
from experiments.studies.reports import plots
from experiments.studies.reports.intervals import (
    Estimate,
    estimate_mean_over_tables,
    exponentiate,
    get_baseline_values,
)
from experiments.studies.reports.markdown import MarkdownTable

SHARE_TOLERANCE = 1e-6  # the results keep seven digits
_COLUMN_KEYS = ["table", "column"]
_PROFILED_METHODS = DEFAULT, "bb", "mblp", "milp", "gmb", "sab", PEER


def report(frame: pd.DataFrame) -> dict[str, MarkdownTable]:
    kinds = dict(list(frame.groupby("kind", sort=False)))
    return {kind: _build_method_table(kind, rows) for kind, rows in kinds.items()} | {
        "profile": _build_profile_table(frame),
        "columns": MarkdownTable(
            f"Columns, by how {DEFAULT}'s IV compares with {PEER}'s.",
            "Kind",
            {kind: _count_comparisons(rows) for kind, rows in kinds.items()},
        ),
    }


def figure(frame: pd.DataFrame, canvas: Figure) -> None:
    canvas.set_size_inches(10, 11)
    top, bottom = canvas.subfigures(2, height_ratios=(7.5, 3.5))
    runs = _convert_to_runs(frame)
    for axes, measure in zip(bottom.subplots(1, 2), ("merit", "seconds"), strict=True):
        benchmark.plot_performance_profile(runs, measure, ax=axes)
    bottom.suptitle("Performance profiles on the numerical columns", x=0.02, ha="left", size=10)
    grid = top.subplots(2, 2, height_ratios=(23, 13), sharex="col")
    for (left, right), kind in zip(grid, ("numerical", "categorical"), strict=True):
        ranked = _rank_methods(frame[frame["kind"] == kind])
        plots.draw_forest_plot(
            left, {name: _estimate_share(rows) for name, rows in ranked.items()}, 100
        )
        plots.draw_forest_plot(
            right, {name: _estimate_speedup(rows) for name, rows in ranked.items()}
        )
        left.set_title(f"{kind.capitalize()} columns", loc="left")
        right.set_xscale("log")
        right.axvline(1, color=plots.ORANGE, lw=0.6)
    left.set_xlabel("IV, % of the proved optimum")
    right.set_xlabel(f"times as fast as {PEER}")


def _convert_to_runs(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the numerical fits of `_PROFILED_METHODS` in the layout of `run_study`."""
    rows = frame[(frame["kind"] == "numerical") & frame["method"].isin(_PROFILED_METHODS)]
    best_shares = rows.groupby(_COLUMN_KEYS)["share"].transform("max")
    return rows.assign(
        instance=rows["table"] + " " + rows["column"],
        options="",
        seed=0,
        gap_to_best=1 - rows["share"] / best_shares,
        status=np.where(rows["stopped"], "timeout", "feasible"),
    )


def _rank_methods(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    peer_values = get_baseline_values(frame, "seconds", _COLUMN_KEYS, "method", PEER)
    by_method = frame.assign(log_speed=np.log(peer_values / frame["seconds"])).groupby("method")
    return dict(sorted(by_method, key=lambda pair: -round(_estimate_share(pair[1]).value, 7)))


def _estimate_share(rows: pd.DataFrame) -> Estimate:
    return estimate_mean_over_tables(rows, "share").clip_interval(0, 1)


def _estimate_speedup(rows: pd.DataFrame) -> Estimate:
    return exponentiate(estimate_mean_over_tables(rows, "log_speed"))


def _build_method_table(kind: str, frame: pd.DataFrame) -> MarkdownTable:
    rows = {
        name: {
            "Share of optimum": f"{_estimate_share(rows):.2%}",
            "Worst column": f"{rows['share'].min():.1%}",
            "At the optimum": f"{(rows['share'] > 1 - SHARE_TOLERANCE).sum()} of {len(rows)}",
            "Times as fast": f"{_estimate_speedup(rows):r}",
            "Stopped": rows["stopped"].sum(),
        }
        for name, rows in _rank_methods(frame).items()
    }
    caption = (
        f"{kind.capitalize()} columns: IV as a share of the proved optimum, speed against "
        f"{PEER}'s (geometric mean), and fits stopped at the time limit. Intervals are over tables."
    )
    return MarkdownTable(caption, "Method", rows)


def _build_profile_table(frame: pd.DataFrame) -> MarkdownTable:
    profile = benchmark.compute_performance_profile(_convert_to_runs(frame), "seconds")
    rows = {
        method: {
            label: f"{steps.loc[steps['ratio'] <= ratio, 'share'].max():.0%}"
            for label, ratio in {"Fastest": 1, "Within 10 times": 10, "At any time": np.inf}.items()
        }
        for method, steps in profile.groupby("method", sort=False)
    }
    caption = "The share of numerical columns on which a method comes within 1% of the best IV."
    return MarkdownTable(caption, "Method", rows)


def _count_comparisons(frame: pd.DataFrame) -> dict[str, int]:
    shares = frame.pivot_table("share", _COLUMN_KEYS, "method")
    difference, best = shares[DEFAULT] - shares[PEER], shares.max(axis=1)
    return {
        "Columns": len(shares),
        "Bound attained": (best > 1 - SHARE_TOLERANCE).sum(),
        "Higher": (difference > SHARE_TOLERANCE).sum(),
        "Equal": (difference.abs() <= SHARE_TOLERANCE).sum(),
        "Lower": (difference < -SHARE_TOLERANCE).sum(),
    }
