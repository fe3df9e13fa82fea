"""The interface of the readers that `formats.INPUT_FORMATS` lists."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from binwright.base.errors import BinwrightError
from binwright.files.reading.options import ReadOptions


class RawTable(NamedTuple):
    """A file's columns before type inference, and its field separator if it has one."""

    table: pa.Table
    separator: str | None = None


# Takes the path, the column names that identify the header row, and the options.
type TableReader = Callable[[Path, Collection[str], ReadOptions], RawTable]


def make_unreadable_field(name: str, error: BinwrightError) -> pa.Field:
    """Return a null field that defers `error` until a command uses the column."""
    return pa.field(name, pa.null(), metadata={"error": str(error)})


def check_readable_field(field: pa.Field) -> None:
    if message := (field.metadata or {}).get(b"error"):
        raise BinwrightError(message.decode())
