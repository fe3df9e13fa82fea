"""Output of a model's results for every row of an in-memory or streamed table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from binwright.base.errors import BinwrightError, format_values
from binwright.cli.loading import open_table
from binwright.cli.new_rows import UnseenValueTracker, read_fitted_columns
from binwright.cli.options import FileOptions
from binwright.cli.streaming import make_batch_source, open_streamed_table
from binwright.console.progress import show_progress
from binwright.files.reading.header import normalize_name, resolve_names
from binwright.files.reading.source import TableSource
from binwright.files.writing.tables import write_batches
from binwright.results.base import BaseBinning

if TYPE_CHECKING:
    from binwright.large.parquet import ParquetTable

# Maps a batch's fitted columns, its row count and the kept column names to the result columns.
type ResultFunction = Callable[[Mapping[str, Any], int, Sequence[str]], Mapping[str, Any]]


def write_results(
    compute_results: ResultFunction,
    binnings: Mapping[str, BaseBinning],
    path: Path,
    output_path: Path,
    *,
    keep: Sequence[str] | None,
    file_options: FileOptions,
    stream: bool | None,
) -> int:
    """Write the `keep` columns unchanged, then the result columns. Return the row count."""
    streamed_table = open_streamed_table(path, stream)
    table = streamed_table or open_table(path, binnings, file_options)
    kept_names = resolve_names(keep, table.column_names)
    tracker = UnseenValueTracker(binnings)
    row_count = 0

    def generate_batches() -> Iterator[pa.Table]:
        nonlocal row_count
        for source in _iterate_batches(
            table, binnings, kept_names, file_options, f"Writing {output_path.name}"
        ):
            columns = read_fitted_columns(replace(source, row_offset=row_count), binnings)
            result_columns = compute_results(columns, source.row_count, kept_names)
            if conflicting_names := [name for name in kept_names if name in result_columns]:
                raise BinwrightError(
                    f"--keep {format_values(conflicting_names)} clashes with a column of the output"
                )
            tracker.add_batch(columns)
            row_count += source.row_count
            yield pa.table(
                {**{name: source.get_raw_column(name) for name in kept_names}, **result_columns}
            )

    write_batches(generate_batches(), output_path, verbatim=kept_names)
    tracker.emit_warnings()
    return row_count


def _iterate_batches(
    table: ParquetTable | TableSource,
    binnings: Mapping[str, BaseBinning],
    kept_names: Sequence[str],
    file_options: FileOptions,
    description: str,
) -> Iterator[TableSource]:
    if isinstance(table, TableSource):
        with show_progress(description):
            yield table
        return
    feature_keys = set(map(normalize_name, binnings))
    names = [
        name
        for name in table.column_names
        if name in kept_names or normalize_name(name) in feature_keys
    ]
    for batch in table.read_batches(names, description, decoded_columns=kept_names):
        yield make_batch_source(batch, file_options.to_read_options())
