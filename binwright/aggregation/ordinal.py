"""Aggregation of an ordinal column: count its levels at their ranks in the declared order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from binwright.aggregation.categorical import check_level_limit, convert_special_levels
from binwright.base.arrays import Floats, Ints, Level
from binwright.base.errors import ColumnError, format_values
from binwright.core.counts import Counts, OrdinalCounts
from binwright.core.totals import TargetModel
from binwright.inputs.labels import normalize_label
from binwright.inputs.levels import get_natural_sort_key


def count_ordered_levels(
    name: str,
    levels: Sequence[Level | None],
    table: Floats,
    row_counts: Ints,
    totals: TargetModel,
    *,
    periods: tuple[Level, ...],
    special: tuple[Level, ...],
    order: Sequence[Level | None] | None,
) -> Counts[Any]:
    """Build counts from the output of `aggregate_levels`. Without `order`, levels are sorted."""
    observed_indices = np.flatnonzero(row_counts)
    observed_levels = [levels[index] for index in observed_indices.tolist()]
    check_level_limit(name, len(observed_levels) - observed_levels.count(None))
    special = convert_special_levels(special, observed_levels)
    present_levels = [level for level in dict.fromkeys(observed_levels) if level is not None]
    declared_levels = (
        sorted(present_levels, key=get_natural_sort_key)
        if order is None
        else _convert_declared_levels(order, present_levels)
    )
    regular_levels = tuple(level for level in declared_levels if level not in special)
    index_by_level = {level: index for index, level in enumerate([*regular_levels, *special, None])}
    if undeclared_levels := [level for level in present_levels if level not in index_by_level]:
        raise ColumnError(
            name,
            f"the declared order leaves out the levels {format_values(undeclared_levels)}; "
            "add them, or declare them as special values",
        )
    cells = np.zeros((len(index_by_level), *table.shape[1:]))
    np.add.at(cells, [index_by_level[level] for level in observed_levels], table[observed_indices])
    ranks = np.flatnonzero(cells[: len(regular_levels)].any(axis=(1, 2)))
    note = f"no order was declared, so the levels are sorted: {format_values(regular_levels)}"
    has_text = any(isinstance(level, str) for level in regular_levels)
    return OrdinalCounts.from_cells(
        ranks.astype(np.float64),
        cells[ranks],
        name=name,
        kind="numerical",
        totals=totals,
        special_and_missing_counts=cells[len(regular_levels) :],
        special=special,
        periods=periods,
        notes=(note,) if order is None and has_text else (),
        order=regular_levels,
    )


def _convert_declared_levels(
    order: Sequence[Level | None], observed_levels: list[Level]
) -> list[Level]:
    """Convert `order` to the type of `observed_levels`, so that "1" declares the number 1."""
    declared_levels = tuple(level for level in dict.fromkeys(order) if level is not None)
    level_by_key = {normalize_label(level): level for level in observed_levels}
    observed, converted = set(observed_levels), list[Level]()
    level_by_type = {isinstance(level, str): level for level in observed_levels}
    for level in declared_levels:
        if level in observed:
            converted.append(level)
        elif (match := level_by_key.get(normalize_label(level))) is not None:
            converted.append(match)
        else:
            converted += convert_special_levels((level,), [*level_by_type.values()])
    return list(dict.fromkeys(converted))
