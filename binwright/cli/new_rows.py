"""Reading of new rows for a fitted model, with warnings about values unseen in fitting."""

import shlex
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc

from binwright.base.errors import (
    BinwrightError,
    ColumnError,
    emit_warning,
    format_values,
)
from binwright.cli.loading import read_columns, read_fitted_numbers
from binwright.console.output import format_count
from binwright.core.layout import UNSEEN
from binwright.files.reading.header import normalize_name
from binwright.files.reading.source import TableSource
from binwright.inputs.levels import LevelColumn
from binwright.results.base import BaseBinning
from binwright.scoring.input_check import check_bin_counts, count_bin_indices

_MAX_EXAMPLES = 20  # exceeds the number of values that a message prints


def read_fitted_columns(source: TableSource, binnings: Mapping[str, BaseBinning]) -> dict[str, Any]:
    """Read the input of each binning's `transform`. One error reports all invalid columns."""
    # A column that exactly matches one feature's name cannot match another feature loosely.
    unclaimed_keys = {normalize_name(name) for name in source.column_names if name not in binnings}
    absent_names = [
        name
        for name in binnings
        if name not in source.column_names and normalize_name(name) not in unclaimed_keys
    ]
    if absent_names:
        raise BinwrightError(
            f"the table lacks the fitted columns {format_values(absent_names, 30)}"
        )
    columns, reasons = read_columns(
        lambda name: _read_fitted_column(source, name, binnings[name]), binnings, source.row_count
    )
    if messages := [str(ColumnError(*item)) for item in reasons.items()]:
        suffix = (
            f". And {format_count(len(messages) - 3, 'more column')}" if len(messages) > 3 else ""
        )
        raise BinwrightError(". ".join(messages[:3]) + suffix)
    return columns


class UnseenValueTracker:
    """Accumulates unseen levels, unseen missing values and bin counts across batches."""

    def __init__(self, binnings: Mapping[str, BaseBinning]) -> None:
        self.binnings = binnings
        self.examples: dict[str, list[object]] = {name: [] for name in binnings}
        self.unseen_row_counts, self.missing_row_counts = Counter[str](), Counter[str]()
        self.bin_counts = {
            name: np.zeros(len(binning.counts) + 1, np.intp) for name, binning in binnings.items()
        }

    def add_batch(self, columns: Mapping[str, Any]) -> None:
        for name, column in columns.items():
            binning = self.binnings[name]
            if isinstance(column, LevelColumn):
                unseen = binning.layout.count_new_levels(column, name)
                self.unseen_row_counts[name] += int(sum(unseen.values()))
                self.examples[name] = list(dict.fromkeys([*self.examples[name], *unseen]))[
                    :_MAX_EXAMPLES
                ]
            bin_indices = binning.layout.assign_bins(column, name)
            self.bin_counts[name] += count_bin_indices(binning, bin_indices)
            if not any(binning.counts[binning.layout.reserved_bin_indices[-1]]):
                self.missing_row_counts[name] += _count_missing_rows(column)

    def emit_warnings(self) -> None:
        for name, binning in self.binnings.items():
            if row_count := self.unseen_row_counts[name]:
                _warn_unseen_values(
                    name,
                    row_count,
                    f"levels unseen in fitting, {format_values(self.examples[name])},",
                    binning.describe_output(UNSEEN),
                )
            if row_count := self.missing_row_counts[name]:
                output = binning.describe_output(binning.layout.reserved_bin_indices[-1])
                _warn_unseen_values(
                    name, row_count, "missing values, of which fitting saw none,", output
                )
            check_bin_counts(name, binning, self.bin_counts[name])


def _read_fitted_column(source: TableSource, name: str, binning: BaseBinning) -> Any:
    layout = binning.layout
    if binning.kind == "numerical":
        return read_fitted_numbers(source, name, layout)
    source = source.add_missing_codes(layout.missing_codes)
    column = layout.level_matcher.match_levels(source.read_levels(name))
    for level in () if layout.is_text else column.levels:
        if isinstance(level, str) and level not in layout.special_bin_indices:
            raise ColumnError(
                name,
                f"{level[:60]!r} is text, but the fitted levels are numbers or booleans; fix it,"
                f" or read it as missing with --missing={shlex.quote(level[:60])}",
            )
    return column


def _count_missing_rows(column: Any) -> int:
    if isinstance(column, LevelColumn):
        return int(column.count_rows_by_level()[[level is None for level in column.levels]].sum())
    return pc.sum(column.is_null(nan_is_null=True)).as_py()


def _warn_unseen_values(name: str, row_count: int, description: str, output: str) -> None:
    message = f"column {name!r}: {description} have {output} in {format_count(row_count, 'row')}"
    emit_warning(message)
