"""What a card was fitted on, and by which recipe and version. The field names are JSON keys."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Level
from binwright.inputs.vectors import get_series_name


@dataclass(frozen=True)
class FileRecord:
    """An input file, by its name without the directory and the SHA-256 digest of its bytes."""

    name: str
    sha256: str


@dataclass(frozen=True, kw_only=True)
class SampleRecord:
    """A set of rows. Only a command knows the file, the column roles and the dates."""

    row_count: int
    target: str | None = None
    periods: tuple[Level, ...] = ()
    file: FileRecord | None = None
    selection: str | None = None  # the rule that selected the rows of `file`; None for all rows
    excluded_row_count: int = 0  # the rows of `file` with an excluded label
    weight_column: str | None = None
    cluster_column: str | None = None
    period_column: str | None = None
    date_range: tuple[str, str] | None = None  # the first and the last date of `period_column`


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The origin of a card. It has no time or directory, so that a rebuild gives the same file."""

    version: str
    sample: SampleRecord
    recipe: str | None = None  # the text of the TOML file
    other_files: tuple[FileRecord, ...] = ()  # saved bins, overrides and validation rows


@cache
def get_version() -> str:
    return version("binwright")


def record_sample(y: Any, target: TargetData) -> SampleRecord:
    """Return what the target column `y` and its parsed form say about their rows."""
    row_count = target.count_rows(np.zeros(len(target), np.intp), 1).item()
    name = get_series_name(y, "") or None
    return SampleRecord(row_count=row_count, target=name, periods=target.periods)
