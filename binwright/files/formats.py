"""Output formats and compression, selected by file suffix. See also `reading.formats`."""

from pathlib import Path
from typing import Literal

from binwright.base.errors import BinwrightError

type OutputFormat = Literal["csv", "parquet", "xlsx"]

_OUTPUT_FORMAT_BY_SUFFIX: dict[str, OutputFormat] = {
    ".csv": "csv",
    ".csv.gz": "csv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
}


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def get_output_format(path: Path) -> OutputFormat:
    for suffix, output_format in _OUTPUT_FORMAT_BY_SUFFIX.items():
        if path.name.lower().endswith(suffix):
            return output_format
    raise BinwrightError(
        f"cannot write {path}: the suffix must be .csv, .csv.gz, .parquet or .xlsx"
    )
