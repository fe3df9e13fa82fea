"""Rejection of Delta Lake and Hudi tables, whose transaction log selects the current files."""

from pathlib import Path

from binwright.base.errors import BinwrightError

_FORMAT_BY_LOG_DIRECTORY = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def check_no_transaction_log(path: Path) -> None:
    """Raise if `path` is such a table or a directory inside one, such as a partition."""
    root = path.resolve()
    for directory in (root, *root.parents) if root.is_dir() else ():
        for log_directory, format_name in _FORMAT_BY_LOG_DIRECTORY.items():
            if (directory / log_directory).exists():
                raise BinwrightError(
                    f"{directory} is a {format_name} table, whose files may"
                    " hold deleted or replaced rows; read it with Spark, or export it to plain"
                    " Parquet"
                )
