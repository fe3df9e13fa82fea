"""`bw.fit_large`: fit binnings without loading the table into memory."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack

from binwright.base.errors import BinwrightError, make_unknown_name_error
from binwright.core.periods import CalendarUnit
from binwright.fitting.options import FitOptions, ValidatedOptions
from binwright.fitting.table import Overrides, resolve_column_options
from binwright.large.counting import fit_profiled_table
from binwright.large.parquet import ParquetTable
from binwright.large.passes import LargeTable
from binwright.large.profiling import TableProfile, profile_table
from binwright.large.reader import ValueDecoder
from binwright.large.roles import ColumnRoles

if TYPE_CHECKING:
    from binwright.estimators.binner import WoEBinner
    from binwright.estimators.target_binner import TargetBinner
    from binwright.large.spark import SparkTable


def fit_large(
    source: Any,
    target: str,
    *,
    target_type: Literal["binary", "continuous"] = "binary",
    features: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    weights: str | None = None,
    period: str | None = None,
    period_unit: CalendarUnit | None = None,
    overrides: Overrides | None = None,
    n_jobs: int | None = None,
    **options: Unpack[FitOptions],
) -> WoEBinner | TargetBinner:
    """Fit a `WoEBinner` or a `TargetBinner` to a table that does not fit in memory.

    Parameters
    ----------
    source : path or pyspark.sql.DataFrame
        A Parquet file or directory, or a Spark DataFrame.
    target : str
        The name of the target column.
    target_type : {"binary", "continuous"}, default "binary"
        The type of the target, which is never inferred.
    features : sequence of str, optional
        The columns to bin. By default, all but the target, weight and period columns.
    drop : sequence of str, optional
        Columns to exclude from the features.
    weights, period : str, optional
        The names of the weight and period columns.
    period_unit : str, optional
        The calendar unit that groups a `period` of dates. By default, the year.
    overrides : mapping, optional
        Options by column, as in `WoEBinner`.
    n_jobs : int, optional
        The number of threads.
    **options
        The binning options of `WoEBinner`.

    Returns
    -------
    WoEBinner or TargetBinner
        The fitted binner: a `TargetBinner` if the target is continuous.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import binwright as bw
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     source = pathlib.Path(directory, "loans.parquet")
    ...     bw.demo_loans(1000).to_parquet(source)
    ...     binner = bw.fit_large(source, "outcome", event="Default", features=["age"])
    >>> list(binner.binnings_)
    ['age']
    """
    from binwright.estimators.binner import WoEBinner
    from binwright.estimators.target_binner import TargetBinner

    prepared_fit = prepare_large_fit(
        source,
        target,
        features,
        drop,
        weights,
        period,
        period_unit,
        overrides,
        n_jobs,
        options,
        target_type,
    )
    binner_type = WoEBinner if target_type == "binary" else TargetBinner
    fitted = fit_profiled_table(*prepared_fit, n_jobs)
    return binner_type.from_table(fitted, overrides=overrides, n_jobs=n_jobs, **options)


def prepare_large_fit(
    source: Any,
    target: str,
    features: Sequence[str] | None,
    drop: Sequence[str],
    weights: str | None,
    period: str | None,
    period_unit: CalendarUnit | None,
    overrides: Overrides | None,
    n_jobs: int | None,
    options: Mapping[str, Any],
    target_type: str = "binary",
) -> tuple[LargeTable, TableProfile, dict[str, ValidatedOptions]]:
    """Validate the arguments of `fit_large`, and profile the table."""
    check_streamed_target(target_type, options.get("event"))
    if period is None and (period_unit or options.get("max_reversal_z") is not None):
        raise BinwrightError("period_unit and max_reversal_z need `period`, the name of a column")
    table = open_large_table(source, n_jobs)
    weights, period = (
        None if name is None else validate_column_name(name, table) for name in (weights, period)
    )
    roles = ColumnRoles(
        validate_column_name(target, table),
        weights,
        period,
        options.get("weight_kind", "sampling"),
        target_type == "continuous",
    )
    excluded = {*roles.names, *validate_column_names(drop, table)}
    names = table.column_names if features is None else validate_column_names(features, table)
    names = [name for name in names if name not in excluded]
    if not names:
        raise BinwrightError("the table has no features to bin")
    column_options = resolve_column_options(
        names, {"target_type": target_type, **options}, overrides, [target_type]
    )
    kinds = {name: feature_options.kind for name, feature_options in column_options.items()}
    profile = profile_table(table, roles, kinds, ValueDecoder(options.get("event"), period_unit))
    return table, profile, column_options


def check_streamed_target(target_type: str, event: Any) -> None:
    if target_type not in ("binary", "continuous"):
        raise BinwrightError(
            f"streaming expects target_type 'binary' or 'continuous', got {target_type!r}; "
            "load the table for a multiclass target"
        )
    if target_type == "continuous" and event is not None:
        raise BinwrightError(f"event={event!r} does not apply to a continuous target; omit it")


def open_large_table(source: Any, n_jobs: int | None = None) -> ParquetTable | SparkTable:
    if isinstance(source, str | os.PathLike):
        return ParquetTable(source, n_jobs=n_jobs)
    if isinstance(source, ParquetTable):
        return source
    if hasattr(source, "mapInArrow"):
        from binwright.large.spark import SparkTable

        return SparkTable(source)
    raise BinwrightError(
        "`source` must be the path of a Parquet file or directory, or a Spark DataFrame, got "
        f"{type(source).__name__}; use WoEBinner for a table in memory"
    )


def validate_column_name(name: Any, table: LargeTable) -> str:
    if not isinstance(name, str):
        raise BinwrightError(f"expected the name of a column, got {type(name).__name__}")
    if name not in table.column_names:
        raise make_unknown_name_error("column", name, table.column_names)
    return name


def validate_column_names(names: Sequence[str], table: LargeTable) -> list[str]:
    name_list = [names] if isinstance(names, str) else names
    return list(dict.fromkeys(validate_column_name(name, table) for name in name_list))
