"""The assignment of values to bins, which every output of a binning uses."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, count, pairwise
from typing import Any, Literal, Protocol

import numpy as np

from binwright.base.arrays import Floats, Ints, Kind, Level, compile_tiered_kernel
from binwright.base.errors import BinwrightError, ColumnError, format_values
from binwright.base.numerals import format_exact_number
from binwright.core.pool import POOL_LABEL, LevelPool, UnseenRule
from binwright.inputs.columns import Column, read_column
from binwright.inputs.levels import LevelColumn
from binwright.inputs.precision import parse_special_codes, round_to_precision
from binwright.inputs.text.conventions import TextFormat
from binwright.inputs.text.matching import LevelMatcher

type Closed = Literal["right", "left"]

UNSEEN = -1
_MAX_LABEL_LEVELS = 50


@dataclass(frozen=True)
class Layout:
    """Bin definitions. Bin indices run over the regular bins, the special values, then missing."""

    kind: Kind
    cuts: tuple[float, ...] = ()
    groups: tuple[tuple[Level, ...], ...] = ()
    special: tuple[Level, ...] = ()
    # For each special value and then missing: the earlier bin that it is merged into, or None.
    joined: tuple[int | None, ...] = (None,)
    closed: Closed = "right"
    # The tokens that meant missing in the training file, such as -999.
    missing_codes: tuple[str, ...] = ()
    text_format: TextFormat = field(default_factory=TextFormat)
    pool: LevelPool | None = None  # the rare training levels, which `groups` omit
    unseen_rule: UnseenRule = "auto"  # for every level that `groups` and `special` omit
    ordered: bool = False  # whether `groups` list the levels of an ordinal column in order

    def __post_init__(self) -> None:
        levels = [*self.special, *(level for group in self.groups for level in group)]
        if len(set(levels)) < len(levels):
            duplicates = [level for level, repeats in Counter(levels).items() if repeats > 1]
            raise BinwrightError(f"{format_values(duplicates)} would be in more than one bin")
        if any(low >= high for low, high in pairwise((-np.inf, *self.cuts, np.inf))):
            raise BinwrightError(
                f"cuts must be finite and increasing, not {format_values(self.cuts)}"
            )
        if self.groups if self.kind == "numerical" else self.cuts:
            raise BinwrightError(
                f"kind={self.kind!r} is invalid here: `cuts` require a numerical column, "
                "and `groups` a categorical one"
            )
        if len(self.joined) != len(self.special) + 1 or not all(
            index is None
            or 0 <= index < self.regular_bin_count + self.joined[:position].count(None)
            for position, index in enumerate(self.joined)
        ):
            raise BinwrightError(
                f"`joined` must have {len(self.special) + 1} elements, each None or the index of "
                f"an earlier bin, got {self.joined}"
            )
        if self.pool and not 0 <= self.pool.bin_index < len(self.groups):
            raise BinwrightError(
                f"`pool.bin_index` must be below {len(self.groups)}, got {self.pool.bin_index}"
            )

    @property
    def pool_index(self) -> int:
        """The bin that counts the levels without a name; `UNSEEN` if none were pooled."""
        return self.pool.bin_index if self.pool else UNSEEN

    @property
    def unseen_index(self) -> int | None:
        """The index that `assign_bins` gives a level without a name; None if it raises."""
        if self.unseen_rule == "error":
            return None
        return self.pool_index if self.unseen_rule == "auto" else UNSEEN

    def resolve_unseen_value(self, values: Sequence[float] | Floats) -> float:
        """Return the output that `unseen_rule` gives, if the bins' outputs are `values`."""
        match self.unseen_rule:
            case "auto" if self.pool:
                return float(values[self.pool.bin_index])
            case "worst":
                return float(max(values[: self.regular_bin_count], default=0.0))
            case str():
                return 0.0
        return self.unseen_rule

    def remove_unseen_rule(self) -> Layout:
        """Return the layout that assigns rows as the training counts do, and never rejects one."""
        return self if self.unseen_rule == "auto" else replace(self, unseen_rule="auto")

    @property
    def regular_bin_count(self) -> int:
        return len(self.cuts) + 1 if self.kind == "numerical" else len(self.groups)

    @cached_property
    def reserved_bin_indices(self) -> tuple[int, ...]:
        """The bin index of each special value, and then of missing values."""
        next_indices = count(self.regular_bin_count)
        return tuple(next(next_indices) if index is None else index for index in self.joined)

    @cached_property
    def is_text(self) -> bool:
        """Whether the column holds text levels, as opposed to numbers or booleans."""
        return self.kind == "categorical" and self.level_types != {False}

    @cached_property
    def level_matcher(self) -> LevelMatcher:
        levels = [*(level for group in self.groups for level in group), *self.special_bin_indices]
        return LevelMatcher(levels, self.is_text, self.text_format.exact_levels)

    @cached_property
    def typed_missing_codes(self) -> tuple[Level, ...]:
        """The `missing_codes`, converted to the type of the column's values."""
        codes = self.missing_codes if self.is_text else parse_special_codes(self.missing_codes)
        assigned_levels = {*self.special, *(level for group in self.groups for level in group)}
        return tuple(code for code in codes if code not in assigned_levels)

    @cached_property
    def special_bin_indices(self) -> dict[Level, int]:
        """The bin index of each special value and missing code."""
        special = dict(zip(self.special, self.reserved_bin_indices, strict=False))
        return special | dict.fromkeys(self.typed_missing_codes, self.reserved_bin_indices[-1])

    def add_missing_codes(self, codes: Iterable[str]) -> Layout:
        return replace(self, missing_codes=tuple(dict.fromkeys([*self.missing_codes, *codes])))

    @cached_property
    def bin_kinds(self) -> tuple[str, ...]:
        kinds = zip([*["special"] * len(self.special), "missing"], self.joined, strict=True)
        return ("regular",) * self.regular_bin_count + tuple(
            kind for kind, merged_into in kinds if merged_into is None
        )

    @cached_property
    def labels(self) -> tuple[str, ...]:
        if self.kind == "numerical":
            labels = self._format_intervals()
        else:
            labels = [self._format_group(group) for group in self.groups]
            if self.pool:
                index = self.pool.bin_index
                labels[index] = " or ".join(filter(None, [labels[index], POOL_LABEL]))
        special_labels = [f"special {self._format_level(value)}" for value in self.special]
        for text, bin_index in zip([*special_labels, "missing"], self.joined, strict=True):
            if bin_index is None:
                labels.append(text)
            else:
                labels[bin_index] += f" or {text}"
        return tuple(labels)

    def read_column(self, x: Any, name: str) -> Column:
        """Read `x` as the fitted kind, with the saved conventions for text."""
        text_format = self.text_format
        column = read_column(x, name, self.kind, self.special_bin_indices, text_format.decimal)
        if isinstance(column, LevelColumn) and not text_format.exact_levels:
            return self.level_matcher.match_levels(column)
        return column

    def assign_bins(self, x: Any, name: str) -> Ints:
        """Return the bin index of each value; `unseen_index` for a level without a name."""
        column = self.read_column(x, name)
        if isinstance(column, LevelColumn):
            return self._apply_unseen_rule(column, name).take(column.codes)
        bin_indices = np.empty(len(column), np.int16)
        _assign_numbers(np.asarray(column), *self._lookups[column.itemsize == 4], bin_indices)
        return bin_indices

    def count_new_levels(
        self, column: LevelColumn, name: str, weights: Floats | None = None
    ) -> dict[Level, float]:
        """Return the weighted count of each level of `column` that training did not contain.

        With a pool, these are the levels that are too frequent to have been pooled.
        """
        row_counts = column.count_rows_by_level()
        counts = np.bincount(column.codes, weights, len(column.levels))
        is_new = (self.lookup_levels(column.levels, name) == UNSEEN) & (counts > 0)
        if self.pool and is_new.any():
            is_new &= self.pool.flag_new_levels(row_counts * 1.0, counts / counts.sum())
        new_levels: dict[Any, float] = {}
        for code in np.flatnonzero(is_new).tolist():
            level = column.levels[code]
            new_levels[level] = new_levels.get(level, 0.0) + float(counts[code])
        return new_levels

    @cached_property
    def _lookups(self) -> tuple[tuple[Floats, Floats, Ints], ...]:
        """The thresholds, special values and their bin indices: for float64, then for float32."""
        special_values = tuple(self.special_bin_indices)
        bin_indices = np.array([*self.special_bin_indices.values(), self.reserved_bin_indices[-1]])
        return tuple(
            (
                compute_thresholds(self.cuts, self.closed, is_float32),
                round_to_precision(special_values, is_float32),
                bin_indices,
            )
            for is_float32 in (False, True)
        )

    @cached_property
    def bin_index_by_level(self) -> dict[Level | None, int]:
        """The bin index of each named level, special value and missing code, and of None."""
        regular = [(level, index) for index, group in enumerate(self.groups) for level in group]
        missing = None, self.reserved_bin_indices[-1]
        return dict([*regular, *self.special_bin_indices.items(), missing])

    @cached_property
    def level_types(self) -> set[bool]:
        """The values of `isinstance(level, str)` over the named and the pooled levels."""
        pooled_types = self.pool.level_types if self.pool else ()
        named_types = {isinstance(level, str) for group in self.groups for level in group}
        return named_types | {level_type == "text" for level_type in pooled_types}

    def _apply_unseen_rule(self, column: LevelColumn, name: str) -> Ints:
        """Return the bin index of each element of `column.levels`."""
        bin_indices = self.lookup_levels(column.levels, name)
        is_unnamed = bin_indices == UNSEEN
        if self.unseen_index is not None:
            bin_indices[is_unnamed] = self.unseen_index
        elif (is_rejected := is_unnamed & (column.count_rows_by_level() > 0)).any():
            levels = format_values(list(compress(column.levels, is_rejected.tolist())))
            remedy = "correct the values or choose another rule"
            if self.pool:
                remedy += "; pooled levels are unseen too, unless the fit has min_level_rows=1"
            reason = f"unseen_rule='error' rejects the unseen levels {levels}; {remedy}"
            raise ColumnError(name, reason)
        return bin_indices

    def lookup_levels(self, levels: Sequence[Level | None], name: str) -> Ints:
        """Return the bin that names each of `levels`, or `UNSEEN`, whatever `unseen_rule` is."""
        bin_indices = [self.bin_index_by_level.get(level, UNSEEN) for level in levels]
        for level, bin_index in zip(levels, bin_indices, strict=True):
            if bin_index == UNSEEN and self._has_changed_type(level):
                fitted_type = "numbers or booleans" if isinstance(level, str) else "text"
                quantifier = "some of " if len(self.level_types) == 2 else ""
                raise ColumnError(
                    name,
                    f"{quantifier}the levels were {fitted_type} in the training data, "
                    f"got {level!r}; convert the column to its training data type",
                )
        return np.array(bin_indices, np.int32)

    def _has_changed_type(self, unseen_level: Level | None) -> bool:
        if len(self.level_types) == 2:  # a mixed column: "1" is given, but 1 was fitted
            return str(unseen_level) in self._level_texts
        return self.level_types == {not isinstance(unseen_level, str)}

    @cached_property
    def _level_texts(self) -> set[str]:
        return {str(level) for level in self.bin_index_by_level if level is not None}

    def _format_intervals(self) -> list[str]:
        edges = ["-inf", *map(format_exact_number, self.cuts), "inf"]
        left, right = "(]" if self.closed == "right" else "[)"
        return [
            f"{'(' if low == '-inf' else left}{low}, {high}{')' if high == 'inf' else right}"
            for low, high in pairwise(edges)
        ]

    def _format_group(self, group: tuple[Level, ...]) -> str:
        label = ", ".join(map(self._format_level, group[:_MAX_LABEL_LEVELS]))
        omitted_count = len(group) - _MAX_LABEL_LEVELS
        return f"{label}, and {omitted_count} more" if omitted_count > 0 else label

    def _format_level(self, level: Level) -> str:
        """Return `level` as text, quoted if it would be ambiguous in a bin label."""
        if not isinstance(level, str):
            return str(level)
        is_unambiguous = (
            level not in {"", "missing", "unseen", POOL_LABEL}
            and level == level.strip()
            and not level.startswith(("special ", '"'))
            and not any(
                part in level for part in (", ", " or missing", " or special ", " or other ")
            )
            and False not in self.level_types
        )
        return level if is_unambiguous else json.dumps(level, ensure_ascii=False)


class NamedLayout(Protocol):
    """A column name and its bin assignment; every fitted binning is one."""

    @property
    def name(self) -> str: ...

    @property
    def layout(self) -> Layout: ...


def compute_thresholds(cuts: tuple[float, ...], closed: Closed, single_precision: bool) -> Floats:
    """Return, for each cut, the largest number that belongs to the bin on its left."""
    rounded_cuts = round_to_precision(cuts, single_precision)
    return rounded_cuts if closed == "right" else np.nextafter(rounded_cuts, -np.inf)


@compile_tiered_kernel
def _assign_numbers(
    x: Floats, cuts: Floats, special_values: Floats, special_indices: Ints, bin_indices: Ints
) -> None:
    # Apply one comparison at a time to a cache-sized block, so that the loops use SIMD.
    for start in range(0, len(x), 2048):
        values, block = x[start : start + 2048], bin_indices[start : start + 2048]
        missing_index = special_indices[-1]
        for index in range(len(values)):
            block[index] = 0 if values[index] == values[index] else missing_index
        for cut in cuts:
            for index in range(len(values)):
                block[index] += values[index] > cut
        for position in range(len(special_values)):
            special_value, bin_index = special_values[position], special_indices[position]
            for index in range(len(values)):
                block[index] = bin_index if values[index] == special_value else block[index]
