"""Binnings and scorecards as native Spark expressions, which need no Python workers."""

from collections.abc import Mapping, Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions

from binwright.base.errors import ColumnError
from binwright.core.sql.dialects import get_dialect
from binwright.core.sql.text import render_sql
from binwright.large.spark import SparkTable
from binwright.reporting.query import build_points_expressions
from binwright.reporting.result_query import Projection, ResultBuilder
from binwright.results.base import BaseBinning
from binwright.scoring.card import Card

_SPARK = get_dialect("spark")


def transform_frame(
    table: SparkTable,
    binnings: Mapping[str, BaseBinning],
    output: str,
    kept_columns: Sequence[str],
    names: Sequence[str],
) -> DataFrame:
    results = [
        _build_result(binning, binning.to_sql(f"x{index}", dialect="spark", output=output))
        for index, binning in enumerate(binnings.values())
    ]
    if output == "index":
        results = [result.cast("long") for result in results]
    return (
        _select_inputs(table, binnings, kept_columns)
        .select(*_make_kept_aliases(kept_columns), *results)
        .toDF(*kept_columns, *names)
    )


def score_frame(
    table: SparkTable, card: Card, kept_columns: Sequence[str], reason_count: int, detail: bool
) -> DataFrame:
    aliases = {name: f"x{index}" for index, name in enumerate(card.binnings)}
    points = []
    for name, tree in build_points_expressions(card, aliases, _SPARK).items():
        sql = render_sql(tree, _SPARK)
        binning = card.binnings.get(name)  # an interaction has none
        points.append(functions.expr(sql) if binning is None else _build_result(binning, sql))
    builder = ResultBuilder(card, _SPARK, reason_count)
    frame = _select_inputs(table, card.binnings, kept_columns).withColumns(
        dict(zip(builder.points_names, points, strict=True))
    )
    for projection in builder.build_intermediate_projections():
        frame = frame.withColumns(_convert_projection(projection))
    results = _convert_projection(
        builder.build_results(probability=True, grade=card.grades is not None)
    )
    for term, name in zip(card.terms if detail else (), builder.points_names, strict=False):
        results[f"{term.name}_points"] = functions.col(name)
    frame = frame.select(*_make_kept_aliases(kept_columns), *results.values())
    frame = frame.toDF(*_make_kept_aliases([*kept_columns, *results]))
    typed_columns = [  # whole points are 64-bit integers, as in Parquet output
        frame[name].cast("long") if data_type == "int" and index >= len(kept_columns) else name
        for index, (name, data_type) in enumerate(frame.dtypes)
    ]
    return frame.select(*typed_columns).toDF(*kept_columns, *results)


def _convert_projection(projection: Projection) -> dict[str, Column]:
    return {name: functions.expr(render_sql(tree, _SPARK)) for name, tree in projection.items()}


def _build_result(binning: BaseBinning, sql: str) -> Column:
    """Return the expression `sql`, which raises instead of giving NULL if unseen_rule="error"."""
    result = functions.expr(sql)
    if binning.kind == "numerical" or binning.layout.unseen_rule != "error":
        return result
    message = f"column {binning.name!r}: unseen_rule='error' rejects an unseen level"
    return functions.coalesce(result, functions.raise_error(message))


def _select_inputs(
    table: SparkTable, binnings: Mapping[str, BaseBinning], kept_columns: Sequence[str]
) -> DataFrame:
    """Select the kept columns and the features under positional aliases."""
    features = [_prepare_feature(table, name, binning) for name, binning in binnings.items()]
    names = [*_make_kept_aliases(kept_columns), *(f"x{index}" for index in range(len(features)))]
    return table.frame.select(*map(table.get_column, kept_columns), *features).toDF(*names)


def _make_kept_aliases(kept_columns: Sequence[str]) -> list[str]:
    return [f"kept{index}" for index in range(len(kept_columns))]


def _prepare_feature(table: SparkTable, name: str, binning: BaseBinning) -> Column:
    """Return the feature's column.

    A type that `transform` rejects raises here too, because SQL would cast it silently.
    """
    stored_type, column = table.get_column_type(name), table.get_column(name)
    if pa.types.is_timestamp(stored_type):
        raise ColumnError(
            name, "expected dates or text as in the fit, got timestamps; cast the column"
        )
    is_text_or_integer = pa.types.is_string(stored_type) or pa.types.is_integer(stored_type)
    probe = pa.array([0]).cast(stored_type) if is_text_or_integer else pa.nulls(1, stored_type)
    binning.layout.remove_unseen_rule().assign_bins(probe, binning.name)
    return column
