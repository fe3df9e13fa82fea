"""`bw.screen`: univariate feature screening."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Unpack

import pandas as pd

from binwright.base.errors import emit_warning
from binwright.console.progress import show_progress
from binwright.core.totals import classify_iv
from binwright.fitting.options import FitOptions
from binwright.fitting.table import Overrides
from binwright.results.binning import Binning
from binwright.scoring.flags import format_leak_message, is_likely_leak
from binwright.scoring.metrics import compute_binning_performance
from binwright.scoring.selection import ScreeningResult, SelectionCriteria, select_features
from binwright.scoring.training_rows import read_training_rows


def screen(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    min_iv: float | None = SelectionCriteria.min_iv,
    alpha: float | None = SelectionCriteria.alpha,
    max_correlation: float | None = SelectionCriteria.max_correlation,
    keep: Collection[str] | str | None = (),
    overrides: Overrides | None = None,
    n_jobs: int | None = None,
    on_column: Callable[[str], None] | None = None,
    **options: Unpack[FitOptions],
) -> pd.DataFrame:
    """Bin each column of a table, and test its IV against permutations of the target.

    A feature is selected if it meets `min_iv`, `alpha` and `max_correlation` and is not an
    identifier. Passing None for a criterion disables it.

    Parameters
    ----------
    X : DataFrame, mapping of columns or 2-D array
        The features.
    y : array-like
        The target, paired with `X` by position.
    weights, period : array-like, optional
        The weight and the period label of each row.
    cluster : array-like, optional
        A label for each row, such as a borrower's id. Rows with one label are not independent.
    min_iv : float or None, default 0.02
        The minimum IV.
    alpha : float or None, default 0.05
        The maximum p-value of the permutation test.
    max_correlation : float or None, default 0.9
        The maximum absolute WoE correlation with a selected feature of higher IV.
    keep : str or collection of str, optional
        Features that are exempt from the criteria.
    overrides : mapping, optional
        For single columns, a `Binning` to reuse or options that replace `options`.
    n_jobs : int, optional
        The number of threads. By default, large tables use every core.
    on_column : callable, optional
        Called with the name of each column after it is processed.
    **options
        The options of `bw.fit`.

    Returns
    -------
    DataFrame
        One row for each column, by descending `iv_adjusted`: the IV minus its mean under
        permutation. `selected` holds the decision and `reason` explains it.

    Examples
    --------
    >>> import binwright as bw
    >>> X = {"grade": ["a"] * 100 + ["b"] * 100, "branch": ["north", "south"] * 100}
    >>> y = [0] * 75 + [1] * 25 + [0] * 55 + [1] * 45
    >>> bw.screen(X, y)[["feature", "selected"]]
      feature  selected
    0   grade      True
    1  branch     False
    """
    with show_progress("Screening"):
        training_rows, options_by_name = read_training_rows(
            X, y, options, overrides, weights=weights, period=period, cluster=cluster
        )
        criteria = SelectionCriteria(
            min_iv=min_iv, alpha=alpha, max_correlation=max_correlation, keep=keep
        )
        selection = select_features(
            training_rows,
            criteria,
            options_by_name,
            n_jobs=n_jobs,
            on_column=on_column,
            compute_all_statistics=True,
        )
    rows = [
        _build_result_row(binning, selection.results[name], name in selection.forced_names)
        for name, binning in selection.table.binnings.items()
    ]
    if leak_names := [row["feature"] for row in rows if row["likely_leak"]]:
        emit_warning(format_leak_message(leak_names))
    frame = pd.DataFrame(rows).astype({"correlated_with": "str", "bins": "Int64"})
    frame.loc[~frame["selected"], "reason"] += selection.target.frequency_hint
    frame = frame.sort_values(["iv_adjusted", "iv"], ascending=False, ignore_index=True)
    return append_skipped_columns(frame, selection.table.skipped)


def append_skipped_columns(frame: pd.DataFrame, skipped: Mapping[str, str]) -> pd.DataFrame:
    """Append a row to a screening result for each column that could not be binned."""
    if not skipped:
        return frame
    flags = dict.fromkeys(["selected", "identifier", "likely_leak"], False)
    rows = pd.DataFrame({"feature": list(skipped), "reason": list(skipped.values()), **flags})
    return pd.concat([frame, rows], ignore_index=True)


def _build_result_row(binning: Binning, result: ScreeningResult, is_forced: bool) -> dict[str, Any]:
    adjusted_iv = max(binning.iv - result.mean_permuted_iv, 0.0)
    performance = compute_binning_performance(binning)
    is_leak = is_likely_leak(binning) and result.p_value <= 0.05
    selection_reason = "kept on request" if is_forced else "meets every criterion"
    return {
        "feature": binning.name,
        "iv": binning.iv,
        "iv_adjusted": adjusted_iv,
        "p_value": result.p_value,
        "band": classify_iv(adjusted_iv),
        "selected": result.reason is None,
        "reason": result.reason or selection_reason + ("; check for a leak" if is_leak else ""),
        "gini": performance.gini,
        "ks": performance.ks,
        "missing_share": result.missing_share,
        "kind": binning.kind,
        "bins": binning.n_bins,
        "identifier": result.is_identifier,
        "likely_leak": is_leak,
        "correlated_with": result.correlated_with,
        "correlation": result.correlation,
    }
