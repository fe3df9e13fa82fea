"""`bw.fit`, `bw.problem` and `bw.methods`: the functions for one column."""

from typing import Any, Literal, Unpack, overload

import pandas as pd

from binwright.aggregation.column import count_column
from binwright.aggregation.strata import count_column_by_stratum
from binwright.aggregation.target_reader import TARGET_TYPES, TargetType, read_target
from binwright.base.arrays import KINDS
from binwright.console.progress import show_progress
from binwright.core.counts import Counts
from binwright.core.problem import Problem
from binwright.core.registry import METHODS
from binwright.fitting.evaluator import fit_counts
from binwright.fitting.options import FitOptions, ValidatedOptions
from binwright.fitting.problem_builder import build_problem
from binwright.fitting.validation import validate_options
from binwright.inputs.alignment import check_row_order
from binwright.inputs.vectors import get_series_name
from binwright.results.base import BaseBinning
from binwright.results.binning import Binning
from binwright.results.continuous import ContinuousBinning
from binwright.results.multiclass import MulticlassBinning


@overload
def fit(
    x: Any,
    y: Any,
    *,
    target_type: Literal["binary"] = "binary",
    name: str | None = None,
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    strata: Any = None,
    **options: Unpack[FitOptions],
) -> Binning: ...


@overload
def fit(
    x: Any,
    y: Any,
    *,
    target_type: Literal["continuous"],
    name: str | None = None,
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    strata: Any = None,
    **options: Unpack[FitOptions],
) -> ContinuousBinning: ...


@overload
def fit(
    x: Any,
    y: Any,
    *,
    target_type: Literal["multiclass"],
    name: str | None = None,
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    strata: Any = None,
    **options: Unpack[FitOptions],
) -> MulticlassBinning: ...


def fit(
    x: Any,
    y: Any,
    *,
    target_type: TargetType = "binary",
    name: str | None = None,
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    strata: Any = None,
    **options: Unpack[FitOptions],
) -> BaseBinning:
    """Find the best bins of the column `x` against the target `y`.

    Parameters
    ----------
    x, y : list, or NumPy, pandas, Polars or Arrow column
        The feature and the target, paired by position.
    target_type : {"binary", "continuous", "multiclass"}, default "binary"
        The type of `y`. It is never inferred.
    name : str, optional
        The name of the feature. It defaults to the name of `x`.
    weights : column, optional
        A non-negative weight for each row.
    period : column, optional
        A label or a date for each row. Dates are grouped by year.
    cluster : column, optional
        A label for each row, such as a borrower's id. Rows with one label are not independent.
    strata : column, optional
        A label for each row, such as a protected group. Constraints such as `DemographicParity`
        read the counts of each label. The labels are not saved.
    **options
        The fields of `Options`, such as `max_bins`, `min_share`, `trend` and `special`.

    Returns
    -------
    Binning, ContinuousBinning or MulticlassBinning
        The bins, with their table, status and optimality gap.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(2000)
    >>> binning = bw.fit(loans["utilization"], loans["outcome"], event="Default", max_bins=3)
    >>> binning.n_bins, binning.trend, binning.status
    (3, 'ascending', 'optimal')
    """
    validated = validate_options({**options, "target_type": target_type}, TARGET_TYPES)
    with show_progress("Binning"):
        counts = _aggregate_inputs(x, y, name, weights, period, cluster, strata, validated)
        return fit_counts(counts, validated)


def problem(
    x: Any,
    y: Any,
    *,
    target_type: TargetType = "binary",
    name: str | None = None,
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    strata: Any = None,
    **options: Unpack[FitOptions],
) -> Problem:
    """Build the problem that `fit` passes to a method.

    Parameters
    ----------
    x, y, target_type, name, weights, period, cluster, strata, **options
        As for `fit`.

    Returns
    -------
    Problem
        The counts of the column, the objective and the constraints.

    Examples
    --------
    >>> import binwright as bw
    >>> bw.problem([1, 2, 3, 4], [0, 0, 1, 1], max_bins=2).max_bins
    2
    """
    validated = validate_options({**options, "target_type": target_type}, TARGET_TYPES)
    return build_problem(
        _aggregate_inputs(x, y, name, weights, period, cluster, strata, validated), validated
    )


def methods() -> pd.DataFrame:
    """List the registered binning methods.

    Returns
    -------
    pandas.DataFrame
        A row for each method, with the columns `name`, `kinds`, `targets`, `exact` and `summary`.

    Examples
    --------
    >>> import binwright as bw
    >>> bool(bw.methods().set_index("name").loc["dplc", "exact"])
    True
    """
    return pd.DataFrame(
        {
            "name": name,
            "kinds": ", ".join(kind for kind in KINDS if kind in method.capabilities.kinds),
            "targets": ", ".join(
                target for target in TARGET_TYPES if target in method.capabilities.targets
            ),
            "exact": method.capabilities.exact,
            "summary": (method.__doc__ or "").strip().partition("\n")[0],
        }
        for name, method in METHODS.items()
    )


def _aggregate_inputs(
    x: Any,
    y: Any,
    name: str | None,
    weights: Any,
    period: Any,
    cluster: Any,
    strata: Any,
    options: ValidatedOptions,
) -> Counts[Any]:
    check_row_order(x=x, y=y, weights=weights, period=period, cluster=cluster, strata=strata)
    target = read_target(
        y,
        options.target_type,
        options.event,
        weights,
        period,
        weight_kind=options.weight_kind,
        cluster=cluster,
    )
    name = name or get_series_name(x, "x")
    if strata is None or options.bins is not None:  # no constraint applies to given bins
        return count_column(name, x, target, options.aggregation)
    return count_column_by_stratum(name, x, target, options.aggregation, strata)
