"""Aggregation of a categorical column: count levels, pool rare ones, sort by target mean."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from binwright.aggregation.reliability import find_unreliable_levels
from binwright.aggregation.row_data import RowData
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Bools, Floats, Ints, Level
from binwright.base.errors import ColumnError, emit_warning, format_values
from binwright.base.numerals import format_exact_number, is_numeral
from binwright.core.bins import BinStatistics
from binwright.core.counts import Counts
from binwright.core.notes import MergedLevelsNote
from binwright.core.pool import PooledLevels
from binwright.core.totals import TargetModel
from binwright.inputs.levels import LevelColumn, sort_levels
from binwright.inputs.precision import parse_special_numbers

MAX_LEVELS = 100_000


def aggregate_levels(column: LevelColumn, target: RowData[Any]) -> tuple[Floats, Ints]:
    """Return the sums, of shape (levels, periods or 1, channels), and the row count by level."""
    table = target.aggregate_weights(column.codes, len(column.levels))
    # The class counts sum to the row count. `target.totals` would reject a batch with one class.
    if target.weights is None and isinstance(target, TargetData):
        return table, table.sum(axis=(1, 2)).astype(np.intp)
    return table, target.count_rows(column.codes, len(column.levels))


def count_levels[T: TargetModel](
    name: str,
    levels: Sequence[Level | None],
    table: Floats,
    row_counts: Ints,
    totals: T,
    *,
    periods: tuple[Level, ...] = (),
    special: tuple[Level, ...] = (),
    min_level_rows: int = 1,
    min_reliability: float = 0.0,
    tests_each_period: bool = False,
    descending: bool = False,
) -> Counts[T]:
    """Build `Counts` from the output of `aggregate_levels`. The level `None` means missing."""
    observed_indices = np.flatnonzero(row_counts)
    observed_levels = [levels[index] for index in observed_indices.tolist()]
    check_level_limit(name, len(observed_levels) - observed_levels.count(None))
    special = convert_special_levels(special, observed_levels)
    regular_levels = sort_levels(
        {level for level in observed_levels if level is not None} - {*special}
    )
    index_by_level = {level: index for index, level in enumerate([*regular_levels, *special, None])}
    cell_indices = [index_by_level[level] for level in observed_levels]
    cells = np.zeros((len(index_by_level), *table.shape[1:]))
    np.add.at(cells, cell_indices, table[observed_indices])
    cell_row_counts = np.bincount(cell_indices, row_counts[observed_indices], len(index_by_level))
    level_row_counts = cell_row_counts[: len(regular_levels)]
    cells, reserved_counts = cells[: len(regular_levels)], cells[len(regular_levels) :]

    is_rare = level_row_counts < min_level_rows
    is_unreliable = np.zeros(len(is_rare), bool)
    if min_reliability:
        frequent_cells = cells[~is_rare]
        period_tables = frequent_cells.swapaxes(0, 1) if tests_each_period else ()
        is_unreliable[~is_rare] = find_unreliable_levels(
            [frequent_cells.sum(axis=1), *period_tables], totals, min_reliability
        )
    is_separate = ~(is_rare | is_unreliable)
    levels_by_cell: list[tuple[Level, ...]] = [
        (regular_levels[index],) for index in np.flatnonzero(is_separate).tolist()
    ]
    if is_unreliable.any():
        levels_by_cell.append(tuple(compress(regular_levels, is_unreliable.tolist())))
    if is_rare.any():
        rare_levels = compress(regular_levels, is_rare.tolist())
        rare_shares = BinStatistics.from_table(cells[is_rare].sum(axis=1), totals).share
        levels_by_cell.append(PooledLevels.from_shares(rare_levels, rare_shares))
    merged_cells = [
        cells[mask].sum(axis=0, keepdims=True) for mask in (is_unreliable, is_rare) if mask.any()
    ]
    cells = np.concatenate([cells[is_separate], *merged_cells])
    keys = totals.compute_level_keys(cells.sum(axis=1))
    order = np.argsort(keys, kind="stable")[:: -1 if descending else 1]
    return Counts.from_cells(
        np.arange(float(len(order))),
        cells[order],
        name=name,
        kind="categorical",
        totals=totals,
        special_and_missing_counts=reserved_counts,
        special=special,
        levels=tuple(levels_by_cell[index] for index in order.tolist()),
        periods=periods,
        notes=(
            *_warn_similar_levels(name, regular_levels, is_rare),
            *_build_pooling_notes(regular_levels, level_row_counts, min_level_rows),
            *_build_merging_notes(int(is_unreliable.sum()), totals),
        ),
        is_identifier=_is_identifier(level_row_counts),
    )


def check_level_limit(name: str, level_count: int | np.integer) -> None:
    if level_count > MAX_LEVELS:
        raise ColumnError(
            name,
            f"{level_count:,} levels are over the limit of {MAX_LEVELS:,}; "
            "drop the column if it is an identifier, or group its levels first",
        )


def convert_special_levels(
    special: tuple[Level, ...], observed_levels: list[Level | None]
) -> tuple[Level, ...]:
    """Convert `special` to the type of the levels, so that -9 matches "-9" in a text column."""
    if not special:
        return ()
    is_text = {isinstance(level, str) for level in observed_levels if level is not None}
    if is_text == {False}:
        return parse_special_numbers(special)
    if is_text == {True}:
        texts = (
            value if isinstance(value, str) else format_exact_number(value) for value in special
        )
        return tuple(dict.fromkeys(texts))
    return special


def _warn_similar_levels(name: str, levels: list[Level], is_rare: Bools) -> list[str]:
    """Warn about levels that differ only by case or surrounding spaces; return the note."""
    first_spellings: dict[str, str] = {}
    similar_levels: dict[str, None] = {}
    for level in levels:
        if isinstance(level, str):
            first_spelling = first_spellings.setdefault(level.strip().casefold(), level)
            if first_spelling != level:
                similar_levels |= {first_spelling: None, level: None}
    if not similar_levels:
        return []
    rare_levels = set(compress(levels, is_rare.tolist()))
    named_levels = [level for level in similar_levels if level not in rare_levels]
    if not named_levels:  # the spellings are in one pool
        return []
    examples = format_values(named_levels)
    if len(named_levels) < len(similar_levels):
        examples += ", and rare spellings among the pooled levels"
    note = f"levels that differ only by letter case or spaces are kept apart: {examples}"
    emit_warning(f"column {name!r}: {note}")
    return [note]


def _is_identifier(level_row_counts: Floats) -> bool:
    level_count = len(level_row_counts)
    return bool(level_count >= 20 and level_count > 0.9 * level_row_counts.sum())


def _build_pooling_notes(
    levels: list[Level], level_row_counts: Floats, min_level_rows: int
) -> list[str]:
    notes = []
    if (rare_count := np.count_nonzero(level_row_counts < min_level_rows)) > 1:
        notes.append(f"{rare_count} levels with fewer than {min_level_rows} rows were pooled")
    if _is_identifier(level_row_counts):
        notes.append("the column looks like an identifier: nearly every row has a unique level")
    if rare_count > 20 and all(isinstance(level, str) and is_numeral(level) for level in levels):
        notes.append("the levels are numbers stored as text; set kind='numerical' to parse them")
    return notes


def _build_merging_notes(merged_count: int, totals: TargetModel) -> list[str]:
    reason = f"their {totals.means_name} are mostly sampling noise"
    note = MergedLevelsNote(f"{merged_count} levels were merged, because {reason}")
    return [note] if merged_count > 1 else []
