"""The `binwright compare` command."""

from pathlib import Path
from typing import Annotated, Any

from binwright.cli.loading import load_training
from binwright.cli.options import (
    ConstraintOptions,
    PeriodOptions,
    TrainingOptions,
    make_option,
    make_output_option,
)
from binwright.console.output import print_frame, print_line

_PANEL = "Comparison"
_HEADINGS = {"share_of_optimum": "of_best"}
_PROFILE_COLUMNS = [
    "cut_shift",
    "rows_moved",
    "bins_changed",
    "trend_changed",
    "woe_spread",
    "iv_lost",
]
_FORMATS = {"of_best": ".1%", "gap": ".1%", **dict.fromkeys(_PROFILE_COLUMNS[:4], ".1%")}


def compare(
    table: TrainingOptions,
    constraints: ConstraintOptions,
    periods: PeriodOptions,
    method: Annotated[
        list[str] | None,
        make_option(_PANEL, "NAME", "Compare this method; repeat for several.", show_default="all"),
    ] = None,
    folds: Annotated[
        int, make_option(_PANEL, "N", "Folds of the cross-validation; 0 for none.")
    ] = 5,
    resamples: Annotated[
        int, make_option(_PANEL, "N", "Add stability profiles from this many bootstrap refits.")
    ] = 0,
    out: Annotated[Path | None, make_output_option("Save the comparison here", table=True)] = None,
) -> None:
    """Compare the binning methods on each column against the optimum."""
    import pandas as pd

    from binwright.comparison import compare as comparison
    from binwright.files.writing.tables import write_table
    from binwright.fitting.table import fit_each_column, resolve_column_options
    from binwright.fitting.trials import resolve_methods

    constraints.validate_options(periods)
    comparison.validate_comparison_options(
        constraints.to_fit_options(), folds, resamples
    )  # before reading
    names = [name.strip().lower() for argument in method or () for name in argument.split(",")]
    methods = resolve_methods(dict.fromkeys(names)) if names else None
    data = load_training(table, periods)
    resolve_column_options(data.features, constraints.to_fit_options(), data.overrides)

    def compare_column(name: str) -> pd.DataFrame:
        column_options: dict[str, Any] = (
            constraints.to_fit_options() | data.overrides.get(name, {}) | {"name": name}
        )
        for option_name in "method", "cuts", "groups":
            column_options.pop(option_name, None)
        column_options |= {"weights": data.weights, "period": data.period, "cluster": data.cluster}
        column = data.features[name]
        return comparison.compare(
            column, data.y, methods, folds=folds, resamples=resamples, **column_options
        )

    # One column at a time, so that the methods' times can be compared.
    frames, _ = fit_each_column(
        compare_column, data.features, 1, len(data.y), description="Comparing"
    )
    if out:
        write_table(pd.concat(frames, names=["feature"]).reset_index("feature"), out)
    data.count_labels().print_summary()
    for name, frame in frames.items():
        _print_comparison(name, frame)
    if out:
        print_line()
        print_line(f"Saved the comparison to {out}")


def _print_comparison(name: str, frame: Any) -> None:
    print_line()
    print_line(name)
    printed_frame = frame.rename(columns=_HEADINGS).astype({"bins": object})
    print_frame(printed_frame.loc[:, :"seconds"], _FORMATS)
    if "refits" in frame:
        print_line()
        print_frame(printed_frame[["method", *_PROFILE_COLUMNS, "refits"]], _FORMATS)
    for note, methods in frame[frame["note"] != ""].groupby("note", sort=False)["method"]:
        print_line(f"Note ({'all' if len(methods) == len(frame) else ', '.join(methods)}): {note}")
