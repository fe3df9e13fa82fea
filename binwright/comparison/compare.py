"""`bw.compare`: binning methods side by side on one column."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from math import nan
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import pandas as pd

from binwright.aggregation.target_data import TargetData
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_number
from binwright.comparison.method_profiles import MethodProfile, compute_method_profiles
from binwright.comparison.reference import ReferenceOptimum
from binwright.comparison.resampling.held_out import cross_validate_iv
from binwright.comparison.resampling.samples import ColumnResampler
from binwright.console.progress import show_progress
from binwright.fitting.options import ProblemOptions, ValidatedOptions
from binwright.fitting.trials import Trial, list_methods, rank_trials, resolve_methods, run_trial
from binwright.fitting.validation import validate_options
from binwright.inputs.alignment import check_row_order
from binwright.inputs.vectors import get_series_name

MAX_REFITS = 10_000


def compare(
    x: Any,
    y: Any,
    methods: Any = None,
    *,
    folds: int = 5,
    resamples: int = 0,
    name: str | None = None,
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    **options: Unpack[ProblemOptions],
) -> pd.DataFrame:
    """Fit several methods to one column under the same options, and rank the results.

    Parameters
    ----------
    x, y : array-like
        The feature and the binary target, as in `fit`.
    methods : str, method object or list of them, optional
        The methods to compare. The default is every method that supports the kind of `x`.
    folds : int, default 5
        Number of cross-validation folds for ``cv_iv``; 0 disables cross-validation.
    resamples : int, default 0
        Number of bootstrap refits for the stability profile; 0 omits the profile.
    name : str, optional
        The feature name. The default is the name of `x`.
    weights, period, cluster : array-like, optional
        As in `fit`. Folds and bootstrap samples take each cluster whole.
    **options
        The options of `fit`, except ``method``, ``cuts`` and ``groups``.

    Returns
    -------
    pandas.DataFrame
        One row per method, best first, with the columns method, iv, share_of_optimum, gap, bins,
        trend, status, cv_iv, seconds and note, and with `resamples` the fields of `MethodProfile`.
        docs/guide/comparing.md defines each.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> table = bw.compare(loans["income"], loans["outcome"], ["ewb", "dplc"], event="Default")
    >>> table["method"].tolist()
    ['dplc', 'ewb']
    """
    shared_options = validate_comparison_options(options, folds, resamples)
    selected_methods = None if methods is None else resolve_methods(methods)
    check_row_order(x=x, y=y, weights=weights, period=period, cluster=cluster)
    target = TargetData.from_columns(
        y,
        shared_options.event,
        weights,
        period,
        weight_kind=shared_options.weight_kind,
        cluster=cluster,
    )
    resampler = ColumnResampler.from_column(
        name or get_series_name(x, "x"), x, target, shared_options
    )
    selected_methods = selected_methods or [
        method
        for method in list_methods()
        if resampler.full_counts.kind in method.capabilities.kinds
    ]
    method_options = [replace(shared_options, method=method) for method in selected_methods]
    fold_rng, bootstrap_rng = np.random.default_rng(shared_options.seed).spawn(2)

    # Cross-validate first, so that the timed fit does not include loading a solver.
    with show_progress("Comparing methods"):
        cv_iv = cross_validate_iv(resampler, method_options, folds, fold_rng)
        trials = [
            run_trial(resampler.full_counts, trial_options) for trial_options in method_options
        ]
        binnings = {index: trial.binning for index, trial in enumerate(trials) if trial.binning}
        reference = ReferenceOptimum(resampler.full_counts, shared_options, trials)
    table = pd.DataFrame(
        _build_result_row(*pair, reference) for pair in zip(trials, cv_iv, strict=True)
    )
    if resamples:
        refit_options = [method_options[index] for index in binnings]
        fitted_profiles = compute_method_profiles(
            resampler, refit_options, [*binnings.values()], resamples, bootstrap_rng
        )
        profiles = dict(zip(binnings, fitted_profiles, strict=True))
        table = table.join(
            pd.DataFrame(asdict(profiles.get(index, MethodProfile())) for index in table.index)
        )
    table["note"] = [
        "; ".join(trial.binning.notes) if trial.binning else trial.reason for trial in trials
    ]
    order = [trials.index(trial) for trial in rank_trials(trials, shared_options.min_bins)]
    return table.astype({"bins": "Int64"}).iloc[order].reset_index(drop=True)


def validate_comparison_options(
    options: Mapping[str, Any], folds: int, resamples: int
) -> ValidatedOptions:
    """Validate the arguments of `compare` that do not depend on the data."""
    for option in "method", "cuts", "groups":
        if options.get(option) is not None:
            raise BinwrightError(
                f"compare takes `methods`, and no `{option}`; remove `{option}` or call `fit`"
            )
    for option, refit_count in ("folds", folds), ("resamples", resamples):
        check_number(option, refit_count, Integral, 0, MAX_REFITS)
        if refit_count == 1:
            raise BinwrightError(f"{option} must be at least 2, or 0 for none, not 1")
    return validate_options(dict(options))


def _build_result_row(trial: Trial, cv_iv: float, reference: ReferenceOptimum) -> dict[str, Any]:
    binning = trial.binning
    share, gap = reference.measure_gap(trial)
    return {
        "method": trial.method,
        "iv": binning.iv if binning else nan,
        "share_of_optimum": share,
        "gap": gap,
        "bins": binning and binning.n_bins,
        "trend": binning and binning.trend,
        "status": trial.status,
        "cv_iv": cv_iv if binning else nan,
        "seconds": trial.seconds,
    }
