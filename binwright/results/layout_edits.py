"""The effect of each edit on a `Layout`, and the text that records it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Any

from binwright.base.arrays import Kind, Level
from binwright.base.errors import BinwrightError, ColumnError, format_values
from binwright.base.numerals import format_exact_number
from binwright.core.layout import Layout
from binwright.inputs.levels import get_level_sort_key
from binwright.inputs.parsing import parse_level_list, parse_number_list


@dataclass(frozen=True)
class LayoutEdit:
    layout: Layout
    description: str


@dataclass(frozen=True)
class LayoutEditor:
    """Validates edits to the `layout` of the column `name`, and returns their results."""

    name: str
    layout: Layout
    pooled_levels: Sequence[Level] = ()  # from the training rows; an edit may give them a bin

    def merge_bins(self, first: int, second: int) -> tuple[LayoutEdit, list[int]]:
        """Return the edit, and the new index of each old bin."""
        layout, bin_count = self.layout, len(self.layout.bin_kinds)
        low, high = sorted(self._parse_bin_index(index, bin_count) for index in (first, second))
        if low == high:
            raise ColumnError(self.name, f"expected two different bins, got {low} and {high}")
        new_indices = [low if old == high else old - (old > high) for old in range(bin_count)]
        if high >= layout.regular_bin_count:
            joined = list(layout.joined)
            joined[layout.reserved_bin_indices.index(high)] = high
            merged = self._renumber_bins(new_indices, joined)
        elif high > low + 1 and (layout.kind == "numerical" or layout.ordered):
            reason = f"bins {low} and {high} are not neighbours; merge the bins between them first"
            raise ColumnError(self.name, reason)
        elif layout.kind == "categorical":
            groups = list(layout.groups)
            groups[low] = self._sort_levels([*groups[low], *groups.pop(high)])
            merged = self._renumber_bins(new_indices, groups=tuple(groups))
        else:
            merged = self._renumber_bins(new_indices, cuts=layout.cuts[:low] + layout.cuts[high:])
        description = f"merged {layout.labels[low]} with {layout.labels[high]}"
        return LayoutEdit(merged, description), new_indices

    def split_bin(self, cut_or_levels: Any) -> LayoutEdit:
        layout = self.layout
        partition: dict[str, Any]
        if layout.kind == "numerical":
            cut = _parse_cut(cut_or_levels)
            if cut in layout.cuts:
                raise ColumnError(
                    self.name, f"there is a cut at {format_exact_number(cut)} already"
                )
            index, detail = sum(old < cut for old in layout.cuts), f"at {format_exact_number(cut)}"
            partition = {"cuts": tuple(sorted([*layout.cuts, cut]))}
        else:
            levels, index = self._locate_levels(cut_or_levels)
            groups = layout.groups
            remaining = tuple(level for level in groups[index] if level not in levels)
            if not remaining and index != layout.pool_index:
                raise ColumnError(self.name, f"{format_values(levels)} is a whole bin already")
            is_prefix = layout.ordered and levels[0] == groups[index][0]
            parts = (levels, remaining) if is_prefix else (remaining, levels)
            partition = {"groups": (*groups[:index], *parts, *groups[index + 1 :])}
            self._check_order(partition["groups"], levels)
            detail = f"to set {format_values(levels)} apart"
        new_indices = [old + (old > index) for old in range(len(layout.bin_kinds))]
        description = f"split {layout.labels[index]} {detail}"
        return LayoutEdit(self._renumber_bins(new_indices, **partition), description)

    def move_cut(self, old_cut: float, new_cut: float) -> LayoutEdit:
        self._check_kind("numerical", alternative="move_level")
        old_cut, new_cut, cuts = _parse_cut(old_cut), _parse_cut(new_cut), list(self.layout.cuts)
        old_text, new_text = format_exact_number(old_cut), format_exact_number(new_cut)
        if old_cut not in cuts:
            reason = f"there is no cut at {old_text}; the cuts are {format_values(cuts, 30)}"
            raise ColumnError(self.name, reason)
        cuts[cuts.index(old_cut)] = new_cut
        if cuts != sorted(set(cuts)):
            reason = f"{new_text} is on or beyond the next cut; merge the bins between first"
            raise ColumnError(self.name, reason)
        description = f"moved the cut at {old_text} to {new_text}"
        return LayoutEdit(replace(self.layout, cuts=tuple(cuts)), description)

    def move_levels(self, values: Any, bin_index: int) -> LayoutEdit:
        self._check_kind("categorical", alternative="move_cut")
        layout, (levels, source) = self.layout, self._locate_levels(values)
        destination = self._parse_bin_index(bin_index, layout.regular_bin_count)
        if destination == source:
            raise ColumnError(self.name, f"{format_values(levels)} is in bin {destination} already")
        description = f"moved {format_values(levels)} to {layout.labels[destination]}"
        if len(levels) == len(layout.groups[source]) and source != layout.pool_index:
            return LayoutEdit(self.merge_bins(source, destination)[0].layout, description)
        groups = list(layout.groups)
        groups[source] = tuple(level for level in groups[source] if level not in levels)
        parts = (
            (groups[destination], levels) if destination < source else (levels, groups[destination])
        )
        groups[destination] = self._sort_levels([*parts[0], *parts[1]])
        self._check_order(groups, levels)
        return LayoutEdit(replace(layout, groups=tuple(groups)), description)

    def add_levels(self, levels: Sequence[Level], bin_index: int) -> Layout:
        groups = list(self.layout.groups) or [()]
        groups[bin_index] = self._sort_levels([*groups[bin_index], *levels])
        return replace(self.layout, groups=tuple(groups))

    def _renumber_bins(
        self, new_indices: Sequence[int], joined: Sequence[int | None] = (), **partition: Any
    ) -> Layout:
        """Apply `partition`, keeping the pool and the `joined` values in their bins."""
        joined = [None if old is None else new_indices[old] for old in joined or self.layout.joined]
        if pool := self.layout.pool:
            pool = replace(pool, bin_index=new_indices[pool.bin_index])
        return replace(self.layout, joined=tuple(joined), pool=pool, **partition)

    def _sort_levels(self, levels: list[Level]) -> tuple[Level, ...]:
        return tuple(levels if self.layout.ordered else sorted(levels, key=get_level_sort_key))

    def _check_order(self, groups: Sequence[Sequence[Level]], levels: Sequence[Level]) -> None:
        """Raise if the new `groups` of an ordinal column break its declared order."""
        if self.layout.ordered and [*chain(*groups)] != [*chain(*self.layout.groups)]:
            raise ColumnError(
                self.name,
                f"this edit of {format_values(levels)} would group levels that are not neighbours "
                "in the declared order; edit the levels at an end of a bin, or fit the column "
                "with kind='categorical'",
            )

    def _parse_bin_index(self, value: Any, bin_count: int) -> int:
        is_integer = isinstance(value, Integral) and not isinstance(value, bool)
        if not (is_integer and 0 <= value < bin_count):
            reason = f"expected a bin index from 0 to {bin_count - 1}, got {value!r}"
            raise ColumnError(self.name, reason)
        return int(value)

    def _locate_levels(self, values: Any) -> tuple[tuple[Level, ...], int]:
        """Return the levels as the layout stores them, and the index of their common bin."""
        levels, groups = parse_level_list("the levels", values), list(self.layout.groups)
        if self.pooled_levels:
            index = self.layout.pool_index
            groups[index] = self._sort_levels([*groups[index], *self.pooled_levels])
        if not levels:
            raise BinwrightError(f"expected at least one level, got {values!r}")
        index_by_level = {level: index for index, group in enumerate(groups) for level in group}
        if absent := [level for level in levels if level not in index_by_level]:
            raise ColumnError(self.name, f"no regular bin holds {format_values(absent)}")
        index, *other_indices = {index_by_level[level] for level in levels}
        if other_indices:
            raise ColumnError(self.name, f"{format_values(levels)} are not all in one bin")
        return tuple(level for level in groups[index] if level in levels), index

    def _check_kind(self, expected: Kind, alternative: str) -> None:
        if self.layout.kind != expected:
            reason = f"expected a {expected} column, got a {self.layout.kind} one"
            raise ColumnError(self.name, f"{reason}; use `{alternative}`")


def _parse_cut(value: Any) -> float:
    return parse_number_list("cuts", [value])[0]
