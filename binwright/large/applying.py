"""Apply fitted binnings and scorecards to a Parquet table (streamed) or a Spark DataFrame."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from binwright.base.errors import BinwrightError, format_values
from binwright.base.validation import check_choice
from binwright.console.progress import show_progress
from binwright.files.writing.atomic import check_output_path
from binwright.files.writing.tables import write_batches
from binwright.large.fitting import check_streamed_target, open_large_table, validate_column_names
from binwright.large.parquet import ParquetTable
from binwright.results.table import BaseTable, make_output_names
from binwright.scoring.card import Card
from binwright.scoring.input_check import check_batch
from binwright.scoring.outputs import compute_result_columns, list_result_names
from binwright.scoring.reasons import check_reason_count

if TYPE_CHECKING:
    from binwright.large.spark import SparkTable

type OutputPath = str | os.PathLike[str] | None


def transform_large(
    binner: Any,
    source: Any,
    out: OutputPath = None,
    *,
    output: str | None = None,
    keep: Sequence[str] = (),
) -> Any:
    """Transform a table that does not fit in memory with a fitted binner.

    Parameters
    ----------
    binner : WoEBinner or TargetBinner
        The fitted binner, whose target is binary or continuous.
    source : path or pyspark.sql.DataFrame
        A Parquet file or directory, or a Spark DataFrame.
    out : path, optional
        The output file. Required for a Parquet source, and not allowed for a Spark source.
    output : "woe", "mean", "bin" or "index", optional
        The result for each value's bin. The default is the WoE, or the mean of a continuous target.
    keep : sequence of str, optional
        Columns to copy unchanged, before the transformed features.

    Returns
    -------
    pathlib.Path or pyspark.sql.DataFrame
        `out`, written in the row order of `source`, or a new Spark DataFrame.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import binwright as bw
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     source = pathlib.Path(directory, "loans.parquet")
    ...     bw.demo_loans(1000).to_parquet(source)
    ...     binner = bw.fit_large(source, "outcome", event="Default", features=["age"])
    ...     bw.transform_large(binner, source, source.with_name("woe.parquet")).name
    'woe.parquet'
    """
    fitted = _get_fitted_model(binner, "table_", BaseTable, "WoEBinner")
    first_binning = next(iter(fitted.binnings.values()))
    check_streamed_target(first_binning.totals.target_type, event=None)
    output = first_binning.value_output if output is None else output
    check_choice("output", output, (first_binning.value_output, "bin", "index"))
    table, kept_columns = _open_source(source, out, fitted.binnings, keep)
    names = make_output_names(fitted.binnings, kept_columns, output)
    if not isinstance(table, ParquetTable):
        from binwright.large.spark_columns import transform_frame

        return transform_frame(table, fitted.binnings, output, kept_columns, names)

    def compute_columns(batch: pa.Table) -> dict[str, Any]:
        return dict(zip(names, fitted.transform(batch, output).values(), strict=True))

    return _write_results(table, fitted.binnings, kept_columns, compute_columns, out)


def score_large(
    card: Any,
    source: Any,
    out: OutputPath = None,
    *,
    keep: Sequence[str] = (),
    reasons: int = 0,
    detail: bool = False,
) -> Any:
    """Score a table that does not fit in memory with a fitted `Scorecard`.

    Parameters
    ----------
    card : Scorecard
        The fitted scorecard.
    source : path or pyspark.sql.DataFrame
        A Parquet file or directory, or a Spark DataFrame.
    out : path, optional
        The output file. Required for a Parquet source, and not allowed for a Spark source.
    keep : sequence of str, optional
        Columns to copy unchanged, before `score`, `probability` and, if the card has grades,
        `grade`.
    reasons : int, default 0
        The number of reasons to add, with the columns of `Scorecard.reasons`.
    detail : bool, default False
        Also add the points of each feature, as `<feature>_points`.

    Returns
    -------
    pathlib.Path or pyspark.sql.DataFrame
        `out`, written in the row order of `source`, or a new Spark DataFrame.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import binwright as bw, pandas as pd
    >>> loans = bw.demo_loans(2000)
    >>> card = bw.Scorecard().fit(loans[["bureau_score"]], loans["outcome"] == "Default")
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     source = pathlib.Path(directory, "loans.parquet")
    ...     loans.to_parquet(source)
    ...     list(pd.read_parquet(bw.score_large(card, source, source.with_stem("scores"))))
    ['score', 'probability']
    """
    fitted = _get_fitted_model(card, "card_", Card, "Scorecard")
    table, kept_columns = _open_source(source, out, fitted.binnings, keep)
    check_reason_count(reasons)
    if conflicts := set(list_result_names(fitted, reasons, detail)).intersection(kept_columns):
        raise BinwrightError(
            f"keep={format_values(sorted(conflicts))} clashes with a column of the output"
        )
    if not isinstance(table, ParquetTable):
        from binwright.large.spark_columns import score_frame

        return score_frame(table, fitted, kept_columns, reasons, detail)

    def compute_columns(batch: pa.Table) -> dict[str, Any]:
        bin_indices, row_count = fitted.assign_bins(batch)
        check_batch(fitted.binnings, bin_indices)
        return compute_result_columns(fitted, bin_indices, row_count, reasons, detail)

    return _write_results(table, fitted.binnings, kept_columns, compute_columns, out)


def _get_fitted_model[M](model: Any, attribute: str, model_type: type[M], estimator_name: str) -> M:
    if not isinstance(fitted := getattr(model, attribute, model), model_type):
        raise BinwrightError(f"expected a fitted {estimator_name}, got {type(model).__name__}")
    return fitted


def _open_source(
    source: Any, out: OutputPath, features: Collection[str], keep: Sequence[str]
) -> tuple[ParquetTable | SparkTable, list[str]]:
    table = open_large_table(source)
    if isinstance(table, ParquetTable):
        if out is None:
            raise BinwrightError("`out` is required for a Parquet source; pass the output path")
        check_output_path(Path(out), [table.path])
    elif out is not None:
        raise BinwrightError(
            f"expected out=None for a Spark source, got {out!r}; "
            "save the returned DataFrame with `.write`"
        )
    if missing_names := [name for name in features if name not in table.column_names]:
        raise BinwrightError(
            f"the table lacks the fitted columns {format_values(missing_names, 30)}"
        )
    return table, validate_column_names(keep, table)


def _write_results(
    table: ParquetTable,
    features: Collection[str],
    kept_columns: Sequence[str],
    compute_columns: Callable[[pa.Table], Mapping[str, Any]],
    out: OutputPath,
) -> Path:
    def generate_batches() -> Iterator[pa.Table]:
        for batch in table.read_batches(
            [*features, *kept_columns], "Applying", decoded_columns=kept_columns
        ):
            yield pa.table(
                {**{name: batch[name] for name in kept_columns}, **compute_columns(batch)}
            )

    assert out is not None
    with show_progress("Applying"):
        write_batches(generate_batches(), Path(out), verbatim=kept_columns)
    return Path(out)
