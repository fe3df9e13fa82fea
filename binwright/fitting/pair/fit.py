"""`bw.fit_2d`: read two columns, search for rectangles, and assemble the result."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import Any, Unpack

import numpy as np

from binwright.aggregation.column import AggregationOptions, count_column
from binwright.aggregation.evidence import assign_quantile_cells
from binwright.aggregation.pair import EncodedAxis, PairCounts
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats, Ints
from binwright.base.errors import BinwrightError, ColumnError
from binwright.base.validation import check_equal_lengths
from binwright.console.progress import show_progress
from binwright.core.constraints import BinCount
from binwright.core.counts import Counts
from binwright.core.layout_2d import AxisLayout, Layout2D
from binwright.core.problem import Problem
from binwright.fitting.layout_fields import build_layout, build_layout_fields
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.pair.level_order import generate_level_orders
from binwright.fitting.pair.options import PairOptions, ValidatedPairOptions
from binwright.fitting.pair.search import MAX_EXHAUSTIVE_CELLS, RectangleSearch
from binwright.fitting.problem_builder import build_problem
from binwright.inputs.alignment import check_row_order
from binwright.inputs.columns import Column
from binwright.inputs.vectors import get_series_name
from binwright.results.binning_2d import Binning2D

_MAX_AXIS_CELLS = 16_384  # cuts are refined to this many quantiles; cell codes are int16


def fit_2d(
    x1: Any,
    x2: Any,
    y: Any,
    *,
    names: Sequence[str] | None = None,
    weights: Any = None,
    **options: Unpack[PairOptions],
) -> Binning2D:
    """Find the best rectangular bins over the columns `x1` and `x2` against the target `y`.

    Parameters
    ----------
    x1, x2, y : list, or NumPy, pandas, Polars or Arrow column
        Two features, numerical or categorical, and the two-class target, paired by position.
    names : pair of str, optional
        The names of the features. They default to the names of `x1` and `x2`.
    weights : column, optional
        A non-negative weight for each row.
    **options
        `min_bins`, `max_bins` (at most 20), `min_share`, `max_share`, `min_events`,
        `min_non_events`, `min_level_rows`, `closed`, `event`, `weight_kind`, `unseen_rule`,
        `objective` and `constraints` (bin constraints only) are as in `Options`. The others are:

        - `method`: "dp" (default) for guillotine partitions, or "milp" for any rectangles.
        - `trend`: "none" (default), "ascending", "descending" or "monotone".
        - `candidates`: "auto" (default), a number of quantiles, or a list of cuts; at most 40.
        - `kind`, `order`, `special`: as in `Options`.
        - `max_reserved_bins`: the maximum number of bins, 3 by default, for the rows that share a
          missing or special value in one column and are regular in the other.
        - `time_limit`: the seconds that the MILP may take, 60 by default.

        `trend`, `candidates`, `kind`, `order` and `special` take one value for both columns, or a
        mapping from column name to value. `trend` and `kind` also take a pair.

    Returns
    -------
    Binning2D
        The bins, with their table and status.

    Examples
    --------
    >>> import binwright as bw
    >>> binning = bw.fit_2d([0, 0, 1, 1] * 50, list("abab") * 50, [0, 1, 1, 0] * 50)
    >>> binning.n_bins, binning.status
    (4, 'optimal')
    """
    column_names = _resolve_names(names, x1, x2)
    validated = ValidatedPairOptions.from_arguments(options, column_names)
    shared = validated.axes[0]
    check_row_order(x1=x1, x2=x2, y=y, weights=weights)
    target = TargetData.from_columns(y, shared.event, weights, weight_kind=shared.weight_kind)
    columns = [
        axis.aggregation.read_column(x, name)
        for x, name, axis in zip((x1, x2), column_names, validated.axes, strict=True)
    ]
    for name, column in zip(column_names, columns, strict=True):
        check_equal_lengths({f"column {name!r}": len(column), "the target": len(target)})
    (first, first_problem), (second, second_problem) = (
        _encode_axis(column_names[index], columns[index], columns[1 - index], target, axis)
        for index, axis in enumerate(validated.axes)
    )
    # The problems differ only if min_share="auto" was lowered for a rare segment of one column.
    problem = min(first_problem, second_problem, key=lambda problem: problem.min_bin_size.count)
    initial_search = RectangleSearch(PairCounts((first, second), target), problem, validated)
    with show_progress("Binning"):
        search, partition, final_edges = max(
            (
                (search, *search.find_regular_bins())
                for search in generate_level_orders(initial_search)
            ),
            key=lambda result: round(result[1].value, 12),
        )
    pair = search.pair
    constraints = (
        str(BinCount(problem.min_bins, problem.max_bins)),
        f"trend={tuple(axis.trend for axis in validated.axes)}",
        *map(str, problem.bin_constraints),
    )
    if not len(partition.rectangles):
        raise BinwrightError(
            f"columns {column_names[0]!r} and {column_names[1]!r}: found no rectangles on the "
            f"candidate cuts that satisfy {', '.join(constraints)}; relax one of the limits"
        )
    blocks = [*sorted(partition.rectangles.tolist()), *_list_reserved_blocks(search)]
    layout, cell_counts = _build_layout_2d(pair, np.array(blocks), validated)
    notes = [f"{axis.counts.name}: {note}" for axis in pair.axes for note in axis.counts.notes]
    candidates = tuple(
        axis.cuts[axis_edges[1:-1] - 1]
        for axis, axis_edges in zip(pair.axes, final_edges, strict=True)
    )
    return Binning2D.from_cells(
        layout,
        target.totals,
        cell_counts,
        objective=problem.objective,
        method=validated.method,
        status="optimal" if partition.proved else "feasible",
        constraints=constraints,
        notes=(*notes, *map(str, partition.notes)),
        details={"candidates": candidates},
    )


def _resolve_names(names: Any, x1: Any, x2: Any) -> tuple[str, str]:
    if names is None:
        return get_series_name(x1, "x1"), get_series_name(x2, "x2")
    match names:
        case [str(first), str(second)]:
            return first, second
    raise BinwrightError(f"names must be a pair of column names, not {names!r}")


def _encode_axis(
    name: str, column: Column, other: Column, target: TargetData, options: ValidatedOptions
) -> tuple[EncodedAxis, Problem]:
    """Encode a column on its candidate cuts, and state the problem of that column alone."""
    # A level without an effect of its own may still interact, so few levels are never merged.
    counts = count_column(name, column, target, replace(options.aggregation, min_reliability=0))
    if len(counts.levels) > MAX_EXHAUSTIVE_CELLS:
        counts = _count_merged_levels(name, column, other, target, options.aggregation)
    if not counts.regular_count:
        raise ColumnError(name, "every value is missing or special; bin the other column alone")
    problem = build_problem(counts, options)
    cuts = problem.candidate_cuts(_MAX_AXIS_CELLS)
    return EncodedAxis.from_column(column, counts, cuts), problem


def _count_merged_levels(
    name: str, column: Column, other: Column, target: TargetData, options: AggregationOptions
) -> Counts:
    """Count `column`, merging the levels that are noise overall and in both halves of `other`."""
    halves = assign_quantile_cells(other, cell_count=2).clip(max=1)  # missing is the last cell
    split_target = replace(target, period_codes=halves, periods=(0, 1))
    counts = count_column(name, column, split_target, replace(options, tests_each_period=True))
    return replace(
        counts,
        axis=counts.axis._replace(channels_by_period=()),
        special_and_missing_counts=counts.special_and_missing_counts.sum(axis=1, keepdims=True),
        periods=(),
    )


def _list_reserved_blocks(search: RectangleSearch) -> list[list[int]]:
    """Return the rectangles of the cells in which a column is special or missing."""
    first, second = (
        list(pairwise(range(axis.cell_count, axis.cell_count + axis.reserved_count + 1)))
        for axis in search.pair.axes
    )
    edges, table = search.initial_edges, search.initial_table
    height, width = len(edges[0]) - 1, len(edges[1]) - 1
    blocks: list[list[int]] = []
    for index, rows in enumerate(first):
        strip_edges = search.split_strip(table[:, height + index, :width], 1)
        blocks += [[*rows, *columns] for columns in pairwise(strip_edges.tolist())]
    for index, columns in enumerate(second):
        strip_edges = search.split_strip(table[:, :height, width + index], 0)
        blocks += [[*rows, *columns] for rows in pairwise(strip_edges.tolist())]
    return blocks + [[*rows, *columns] for rows, columns in product(first, second)]


def _build_layout_2d(
    pair: PairCounts, blocks: Ints, options: ValidatedPairOptions
) -> tuple[Layout2D, Floats]:
    """Return the layout whose axes have only the cuts of `blocks`, and the counts of its cells."""
    axes, regular_edges, ranges = [], [], []
    for axis, bounds in zip(pair.axes, np.hsplit(blocks, 2), strict=True):
        edges = np.array(sorted(set(bounds.ravel().tolist())))
        regular_edges.append(edges[: -axis.reserved_count])
        ranges.append(edges.searchsorted(bounds).tolist())
        axes.append(_build_axis(axis, axis.cuts[regular_edges[-1][1:-1] - 1], options.axes[0]))
    cell_counts = pair.count_cells((regular_edges[0], regular_edges[1]))
    cell_bins = np.empty(cell_counts.shape[1:], np.intp)
    for index, (rows, columns) in enumerate(zip(*ranges, strict=True)):
        cell_bins[slice(*rows), slice(*columns)] = index
    return Layout2D.from_table(axes[0], axes[1], cell_bins), np.moveaxis(cell_counts, 0, -1)


def _build_axis(axis: EncodedAxis, cuts: Floats, options: ValidatedOptions) -> AxisLayout:
    counts = axis.counts
    fields = build_layout_fields(counts, cuts, options.closed, counts.levels)
    layout = build_layout(counts, fields, options, joined=(None,) * axis.reserved_count)
    return AxisLayout(counts.name, layout)
