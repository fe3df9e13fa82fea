"""The assignment of pairs of values to bins, built on the `Layout` of each column."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Self

import numpy as np

from binwright.base.arrays import Ints
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_equal_lengths
from binwright.core.layout import UNSEEN, Layout


@dataclass(frozen=True)
class AxisLayout:
    """A column name and the layout whose bins are the rows or the columns of the cell table."""

    name: str
    layout: Layout

    def format_cells(self, indices: tuple[int, ...]) -> str:
        """Return a label for the union of the bins of `layout` with these ascending indices."""
        layout = self.layout
        regular = [index for index in indices if index < layout.regular_bin_count]
        labels = [layout.labels[index] for index in indices[len(regular) :]]
        if len(indices) == len(layout.labels):
            return "any"
        if len(regular) == layout.regular_bin_count and not any(
            index is not None for index in layout.joined
        ):
            return " or ".join(["any regular value", *labels])
        if layout.kind == "categorical":
            groups = [", ".join(layout.labels[index] for index in regular)] if regular else []
            return " or ".join([*groups, *labels])
        runs = groupby(enumerate(regular), lambda pair: pair[1] - pair[0])
        intervals = [self._format_run([index for _, index in run]) for _, run in runs]
        return " or ".join([*intervals, *labels])

    def _format_run(self, run: list[int]) -> str:
        """Return the label of the interval that the consecutive bins in `run` form."""
        layout = self.layout
        cuts = (*layout.cuts[: run[0]][-1:], *layout.cuts[run[-1] :][:1])
        index = int(run[0] > 0)
        joined = tuple(index if target in run else None for target in layout.joined)
        return replace(layout, cuts=cuts, joined=joined).labels[index]


@dataclass(frozen=True)
class Layout2D:
    """Bins over two columns. A cell is a pair of bins of the two axes, reserved ones included."""

    first: AxisLayout
    second: AxisLayout
    cell_bins: tuple[tuple[int, ...], ...]  # the bin index, by first and then second axis bin

    @classmethod
    def from_table(cls, first: AxisLayout, second: AxisLayout, cell_bins: Ints) -> Self:
        return cls(first, second, tuple(map(tuple, cell_bins.tolist())))

    def __post_init__(self) -> None:
        height, width = len(self.first.layout.bin_kinds), len(self.second.layout.bin_kinds)
        if [len(row) for row in self.cell_bins] != [width] * height:
            raise BinwrightError(f"`cell_bins` must have {height} rows of {width} bin indices")
        indices = {index for row in self.cell_bins for index in row}
        if indices != set(range(len(indices))):
            raise BinwrightError("`cell_bins` must contain each bin index from 0 to its maximum")

    @property
    def names(self) -> tuple[str, str]:
        return self.first.name, self.second.name

    @property
    def name(self) -> str:
        return " & ".join(self.names)

    @cached_property
    def bin_count(self) -> int:
        return max(map(max, self.cell_bins)) + 1

    @cached_property
    def bin_kinds(self) -> tuple[str, ...]:
        """For each bin, "regular" if it has a regular cell, else "special" or "missing"."""
        precedence = ("regular", "special", "missing").index
        kinds = ["missing"] * self.bin_count
        for first_kind, row in zip(self.first.layout.bin_kinds, self.cell_bins, strict=True):
            for second_kind, index in zip(self.second.layout.bin_kinds, row, strict=True):
                cell_kind = max(first_kind, second_kind, key=precedence)
                kinds[index] = min(kinds[index], cell_kind, key=precedence)
        return tuple(kinds)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(
            "; or ".join(
                f"{self.first.name}: {self.first.format_cells(rows)} & "
                f"{self.second.name}: {self.second.format_cells(columns)}"
                for rows, columns in self.find_blocks(index)
            )
            for index in range(self.bin_count)
        )

    def find_blocks(self, bin_index: int) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
        """Return the cells of a bin as disjoint products (rows, columns); a rectangle has one."""
        rows_by_columns: dict[tuple[int, ...], list[int]] = {}
        for row_index, row in enumerate(self.cell_bins):
            if columns := tuple(column for column, index in enumerate(row) if index == bin_index):
                rows_by_columns.setdefault(columns, []).append(row_index)
        return [(tuple(rows), columns) for columns, rows in rows_by_columns.items()]

    def remove_unseen_rule(self) -> Self:
        """Return the layout that assigns rows as the training counts do, and never rejects one."""
        first, second = (
            AxisLayout(axis.name, axis.layout.remove_unseen_rule())
            for axis in (self.first, self.second)
        )
        return replace(self, first=first, second=second)

    def assign_bins(self, x1: Any, x2: Any) -> Ints:
        """Return the bin index of each pair; `UNSEEN` if either axis has no bin for its value."""
        rows = self.first.layout.assign_bins(x1, self.first.name)
        columns = self.second.layout.assign_bins(x2, self.second.name)
        check_equal_lengths({"`x1`": len(rows), "`x2`": len(columns)})
        return self._padded_cell_bins[rows, columns]

    @cached_property
    def _padded_cell_bins(self) -> Ints:
        """`cell_bins` with a last row and column, which the index `UNSEEN` (-1) selects."""
        return np.pad(np.array(self.cell_bins, np.int32), (0, 1), constant_values=UNSEEN)
