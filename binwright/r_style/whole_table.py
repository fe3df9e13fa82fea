"""`bw.obwoe`."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import pandas as pd

from binwright.aggregation.column import count_column
from binwright.base.arrays import Level
from binwright.base.errors import BinwrightError, ColumnError, emit_warning
from binwright.base.validation import check_flag
from binwright.console.progress import hide_progress
from binwright.core.counts import Counts
from binwright.core.registry import Method
from binwright.core.shared_results import share_results
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.problem_builder import build_problem
from binwright.fitting.table import fit_each_column
from binwright.fitting.trials import Trial, rank_trials, run_trial
from binwright.inputs.frames import get_column, get_columns
from binwright.r_style import outputs
from binwright.r_style.control import Control, read_control
from binwright.r_style.gains import build_bin_labels
from binwright.r_style.outputs import BinnedFeature, ObwoeResult
from binwright.r_style.positive import read_target_data
from binwright.r_style.preprocessing import (
    REPORT_COLUMNS,
    build_report_row,
    clip_outliers,
    warn_fill_value_collision,
)
from binwright.r_style.settings import (
    build_level_constraints,
    build_method_options,
    resolve_aggregation,
)
from binwright.r_style.tracing import log_failed_trials
from binwright.results.binning import Binning


def obwoe(
    dt: Any,
    target: str,
    features: str | Iterable[str] | None = None,
    method: str | Method = "auto",
    preprocess: bool = True,
    outputall: bool = True,
    min_bins: int = 3,
    max_bins: int = 4,
    positive: Level = "bad|1",
    progress: bool = True,
    trace: bool = True,
    control: Mapping[str, Any] | None = None,
) -> ObwoeResult | pd.DataFrame:
    """Bin the features of a table against its binary target, with the R package's interface.

    Parameters
    ----------
    dt : table
        A pandas, Polars or Arrow table, or a mapping of columns.
    target : str
        The name of the target column.
    features : str or iterable of str, optional
        The columns to bin. The default is every column except `target`.
    method : str or method object, default "auto"
        The binning method. "auto" runs every method and keeps the highest IV.
    preprocess : bool, default True
        Whether to fill missing values in the output and apply the outlier controls.
    outputall : bool, default True
        Whether to return an `ObwoeResult` instead of only its `woebin` table.
    min_bins : int, default 3
        The minimum number of regular bins.
    max_bins : int, default 4
        The maximum number of regular bins.
    positive : str, number or bool, default "bad|1"
        The event label, or several spellings of it separated by "|".
    progress : bool, default True
        Whether to show a progress bar in a terminal.
    trace : bool, default True
        Whether to log failed, skipped and timed-out methods to the logger "binwright.obwoe".
    control : mapping, optional
        Further settings; docs/reference/obwoe.md lists the keys.

    Returns
    -------
    ObwoeResult or pandas.DataFrame
        All result tables, or only `woebin` if `outputall` is false.

    Examples
    --------
    >>> import binwright as bw
    >>> result = bw.obwoe(bw.demo_loans(1000), "outcome", "income", "dplc", positive="default")
    >>> list(result.binnings)
    ['income']
    """
    flags = {"preprocess": preprocess, "outputall": outputall, "progress": progress, "trace": trace}
    for flag in flags.items():
        check_flag(*flag)
    controls, columns, target = read_control(control), get_columns(dt), str(target)
    target_data = read_target_data(target, get_column(columns, target), positive)
    feature_columns = _select_features(columns, target, features)
    method_options = build_method_options(method, min_bins, max_bins, controls, target_data.totals)
    trials_by_feature: dict[str, list[Trial]] = {name: [] for name in feature_columns}

    def fit_column(name: str) -> BinnedFeature:
        raw = method_options[0].aggregation.read_column(feature_columns[name], name)
        column = raw
        if preprocess:
            warn_fill_value_collision(name, raw, controls)
            column = clip_outliers(name, raw, controls)
        aggregation = resolve_aggregation(method_options[0], column)
        counts = count_column(name, column, target_data, aggregation)
        trials_by_feature[name] = _run_trials(counts, method_options, controls)
        ranked = rank_trials(trials_by_feature[name], min_bins)
        best = _get_trial_binning(name, ranked[0])
        fill_value = controls.get_fill_value(best.layout.kind) if preprocess else None
        labels = build_bin_labels(best, controls.bin_separator, fill_value)
        return BinnedFeature(best, ranked, labels, fill_value, raw, column)

    try:
        with nullcontext() if progress else hide_progress():
            binned, skipped = fit_each_column(
                fit_column, feature_columns, controls.n_threads, len(target_data)
            )
    finally:
        if trace:
            log_failed_trials(trials_by_feature)
    binned_features = list(binned.values())
    if not outputall:
        return outputs.build_woebin_table(binned_features)
    report_rows = [
        build_report_row(feature.binning.name, feature.raw, feature.clipped)
        for feature in binned_features
        if preprocess
    ]
    return ObwoeResult(
        outputs.build_woebin_table(binned_features),
        outputs.build_data_table(target, columns[target], binned_features),
        outputs.build_model_report(binned_features),
        pd.DataFrame(report_rows, columns=REPORT_COLUMNS),
        {name: feature.binning for name, feature in binned.items()},
        skipped,
    )


def _run_trials(
    counts: Counts, method_options: list[ValidatedOptions], control: Control
) -> list[Trial]:
    """Run each method. Their problems differ only in `candidates`, so each is built once."""
    constraints = build_level_constraints(counts, control)
    options_by_candidates = {options.candidates: options for options in method_options}
    problems = {
        candidates: build_problem(counts, replace(options, constraints=constraints))
        for candidates, options in options_by_candidates.items()
    }
    with share_results():
        return [
            run_trial(counts, options, problems[options.candidates]) for options in method_options
        ]


def _select_features(columns: dict[str, Any], target: str, features: Any) -> dict[str, Any]:
    if features is None:
        return {name: column for name, column in columns.items() if name != target}
    is_collection = isinstance(features, Iterable) and not isinstance(features, str)
    feature_columns = {
        str(name): get_column(columns, str(name))
        for name in (features if is_collection else [features])
    }
    if target in feature_columns:
        raise BinwrightError(
            f"the target {target!r} cannot also be one of the features; remove it from `features`"
        )
    return feature_columns


def _get_trial_binning(name: str, trial: Trial) -> Binning:
    if trial.binning is None:
        raise ColumnError(name, f"method {trial.method!r} {trial.status}: {trial.reason}")
    if note := trial.relaxation_note:
        emit_warning(f"column {name!r}: {note}")
    return trial.binning
