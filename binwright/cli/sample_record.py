"""The record of the file and the columns from which a command read its rows."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from binwright.cli.loading import OpenedTable
from binwright.cli.options import PeriodOptions

if TYPE_CHECKING:
    from binwright.files.reading.source import TableSource
    from binwright.scoring.card import Card
    from binwright.scoring.provenance import FileRecord


def add_provenance(
    card: Card, opened: OpenedTable, other_paths: Iterable[Path | None], recipe: str | None = None
) -> Card:
    """Record in `card` its training file, the other input files and the text of its recipe."""
    if (provenance := card.provenance) is None:
        return card
    return replace(
        card,
        provenance=replace(
            provenance,
            sample=replace(provenance.sample, **describe_origin(opened)),
            recipe=recipe,
            other_files=tuple(record_file(path) for path in other_paths if path),
        ),
    )


def describe_origin(opened: OpenedTable) -> dict[str, Any]:
    """Return the fields of `SampleRecord` that only the file and the options determine."""
    source, table = opened.source, opened.table
    role_columns = {
        "target": table.target,
        "weight_column": table.weights,
        "cluster_column": table.cluster,
        "period_column": opened.periods and opened.periods.period,
    }
    return {
        **{role: source.resolve_name(name) for role, name in role_columns.items() if name},
        "file": record_file(table.path),
        "selection": opened.selection,
        "excluded_row_count": sum(opened.excluded_counts.values()),
        "date_range": _read_date_range(source, opened.periods),
    }


def record_file(path: Path) -> FileRecord:
    """Return the name and digest of a file.

    For a Parquet directory, it digests a line of `DIGEST  RELATIVE_PATH` for each data file.
    """
    from binwright.files.reading.parquet_files import find_files
    from binwright.scoring.provenance import FileRecord

    if not path.is_dir():
        with path.open("rb") as file:
            return FileRecord(path.name, hashlib.file_digest(file, "sha256").hexdigest())
    lines = (
        f"{record_file(file.path).sha256}  {file.path.relative_to(path).as_posix()}\n"
        for file in find_files(path)
    )
    return FileRecord(path.resolve().name, hashlib.sha256("".join(lines).encode()).hexdigest())


def _read_date_range(source: TableSource, periods: PeriodOptions | None) -> tuple[str, str] | None:
    """Return the first and the last date of the period column, if it holds dates."""
    import pyarrow.compute as pc

    if periods is None or periods.period is None:
        return None
    dates = source.read_dates(periods.period, required=periods.period_unit is not None)
    if dates is None:
        return None
    limits = pc.min_max(dates).as_py()
    return limits["min"].isoformat(), limits["max"].isoformat()
