"""The readable table formats, selected by file suffix.

To add a format, write a `TableReader` in this package and add one entry to `INPUT_FORMATS`.
"""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from binwright.base.errors import BinwrightError
from binwright.files.reading.raw_table import TableReader


@dataclass(frozen=True)
class InputFormat:
    """A readable file format.

    `reader` is a `module:function` path, imported on first use to keep start-up fast. A format
    without a schema is also checked for empty rows and totals rows.
    """

    suffixes: tuple[str, ...]
    reader: str
    has_schema: bool = False

    def load_reader(self) -> TableReader:
        reader: TableReader = resolve_name(f"binwright.files.reading.{self.reader}")
        return reader


INPUT_FORMATS = {
    "csv": InputFormat((".csv",), "delimited:read_delimited"),
    "parquet": InputFormat((".parquet", ".pq"), "parquet:read_parquet", has_schema=True),
    "xlsx": InputFormat((".xlsx", ".xlsm"), "xlsx_reader:read_workbook"),
    "sas": InputFormat((".sas7bdat",), "statistical:read_sas", has_schema=True),
    "stata": InputFormat((".dta",), "statistical:read_stata", has_schema=True),
}
# Rejected instead of being parsed as CSV, unless an entry of `INPUT_FORMATS` lists them.
_UNSUPPORTED_SUFFIXES = {".xls", ".xlsb", ".ods", ".json", ".jsonl", ".feather", ".sav", ".xpt"}
_ARCHIVE_SUFFIXES = {".zip", ".bz2", ".xz", ".zst", ".lz4", ".7z", ".rar"}


def get_input_format(path: Path) -> InputFormat:
    """Return the format of `path`: Parquet for a directory, CSV for an unlisted suffix."""
    if path.is_dir():
        return INPUT_FORMATS["parquet"]
    suffix = path.suffix.lower()
    for input_format in INPUT_FORMATS.values():
        if suffix in input_format.suffixes:
            return input_format
    if suffix in _ARCHIVE_SUFFIXES:
        raise BinwrightError(f"{suffix} compression is not supported; extract it, or use gzip")
    if suffix in _UNSUPPORTED_SUFFIXES:
        supported = ", ".join(entry.suffixes[0] for entry in INPUT_FORMATS.values())
        raise BinwrightError(f"{suffix} files are not supported; convert to one of {supported}")
    return INPUT_FORMATS["csv"]
