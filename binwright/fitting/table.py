"""Bin every column of a table. Estimators and the command line are thin layers over this."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Unpack

from binwright.aggregation.target_reader import read_target
from binwright.base.errors import (
    BinwrightError,
    emit_warning,
    make_unknown_name_error,
)
from binwright.base.parallel import map_columns
from binwright.console.progress import show_progress
from binwright.fitting.evaluator import bin_column
from binwright.fitting.options import FitOptions, ValidatedOptions
from binwright.fitting.validation import validate_options
from binwright.inputs.alignment import check_row_order
from binwright.inputs.frames import get_columns
from binwright.results.base import BaseBinning
from binwright.results.binning import Binning
from binwright.results.table import BaseTable, BinnedTable

type Overrides = Mapping[Any, Mapping[str, Any] | BaseBinning]

_TARGET_OPTIONS = {"event", "target_type", "weight_kind"}  # all columns share the target


def fit_table[T: BaseTable[Any] = BinnedTable](
    X: Any,
    y: Any,
    *,
    target_type: str = "binary",
    table_type: type[T] = BinnedTable,  # type: ignore[assignment]
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    overrides: Overrides | None = None,
    n_jobs: int | None = None,
    **options: Unpack[FitOptions],
) -> T:
    """Bin each column of `X`, with the options of `bw.fit` updated by `overrides[column]`."""
    columns = get_columns(X)
    shared_options = {**options, "target_type": target_type}
    column_options = resolve_column_options(
        columns, shared_options, overrides, table_type.target_types
    )
    check_row_order(X=X, y=y, weights=weights, period=period, cluster=cluster)
    target = read_target(
        y,
        target_type,
        options.get("event"),
        weights,
        period,
        weight_kind=options.get("weight_kind", "sampling"),
        cluster=cluster,
    )

    def fit_column(name: str) -> Binning:
        return bin_column(name, columns[name], target, column_options[name])

    return bin_columns(fit_column, columns, n_jobs, len(target), table_type=table_type)


def resolve_column_options(
    names: Collection[str],
    options: Mapping[str, Any],
    overrides: Overrides | None,
    target_types: Collection[str] = ("binary",),
) -> dict[str, ValidatedOptions]:
    column_options = dict.fromkeys(names, validate_options(options, target_types))
    for name, override in (overrides or {}).items():
        if str(name) not in column_options:
            raise make_unknown_name_error("column", name, column_options)
        try:
            override = {"bins": override} if isinstance(override, BaseBinning) else override
            if not isinstance(override, Mapping) or override.keys() & _TARGET_OPTIONS:
                raise BinwrightError(
                    f"expected a Binning, or a mapping of options without `event`, "
                    f"`target_type` and `weight_kind`, got {override!r}"
                )
            column_options[str(name)] = validate_options({**options, **override}, target_types)
        except BinwrightError as error:
            raise BinwrightError(f"overrides of column {name!r}: {error}") from error
    return column_options


def bin_columns[T: BaseTable[Any] = BinnedTable](
    fit_column: Callable[[str], BaseBinning],
    names: Collection[str],
    n_jobs: int | None,
    row_count: int,
    on_column: Callable[[str], None] | None = None,
    table_type: type[T] = BinnedTable,  # type: ignore[assignment]
) -> T:
    return table_type(
        *fit_each_column(fit_column, names, n_jobs, row_count, on_column), tuple(names)
    )


def fit_each_column[R](
    fit_column: Callable[[str], R],
    names: Collection[str],
    n_jobs: int | None,
    row_count: int,
    on_column: Callable[[str], None] | None = None,
    description: str = "Binning",
) -> tuple[dict[str, R], dict[str, str]]:
    """Return the results, and the reason for each skipped column. Raise if every column fails."""
    with show_progress(description, len(names)) as advance:

        def report_column(name: str) -> None:
            advance()
            if on_column:
                on_column(name)

        results, errors = map_columns(fit_column, names, n_jobs, row_count, report_column)
    if not results:
        raise next(iter(errors.values()), BinwrightError("the table has no features to bin"))
    for error in errors.values():
        emit_warning(f"skipped {error}")
    return results, {name: error.reason for name, error in errors.items()}
