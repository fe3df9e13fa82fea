"""Options and size limits for reading a table file."""

from dataclasses import dataclass
from pathlib import Path

from binwright.base.errors import BinwrightError
from binwright.inputs.text.conventions import DateOrder, DecimalMark

MAX_COLUMNS = 20_000
MAX_UNCOMPRESSED_BYTES = 4 * 2**30
HEADER_SEARCH_ROWS = 100


@dataclass(frozen=True)
class ReadOptions:
    """Settings that a file does not determine. `cli.options.FileOptions` has the same fields."""

    sheet: str | None = None
    encoding: str = "utf-8"
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    missing: tuple[str, ...] = ()
    footer_rows: int | None = None
    unit_rows: int | None = None


def check_uncompressed_size(size: int) -> None:
    if size > MAX_UNCOMPRESSED_BYTES:
        raise BinwrightError(
            f"the uncompressed size exceeds {MAX_UNCOMPRESSED_BYTES / 2**30:g} GiB, the limit for"
            " CSV and Excel files; save it as Parquet"
        )


class ReadError(BinwrightError):
    """An error whose message already names the file."""


def make_read_error(path: Path, error: Exception) -> ReadError:
    return ReadError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}")
