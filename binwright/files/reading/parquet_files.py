"""Discovery, type unification and batch reading of the files of a Parquet table.

Loading and streaming both read through this module.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from binwright.base.errors import BinwrightError
from binwright.files.reading.header import check_column_names
from binwright.files.reading.options import ReadError, make_read_error
from binwright.files.reading.table_formats import check_no_transaction_log

_READ_BUFFER = 2**18  # bytes per column, so that a large row group is never loaded whole
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_CANONICAL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # excludes codes such as 007


@dataclass(frozen=True, eq=False)
class ParquetFile:
    path: Path
    row_count: int
    row_group_count: int
    types: dict[str, pa.DataType]
    partition_values: dict[str, str | None]  # from directory names such as `year=2021`

    def read_batches(
        self,
        groups: Sequence[int],
        types: Mapping[str, pa.DataType],
        batch_rows: int,
        threaded: bool,
    ) -> Iterator[pa.RecordBatch]:
        """Yield batches of the row groups `groups`, cast to `types` or their dictionary form."""
        stored_names = [name for name in types if name not in self.partition_values]
        with _wrap_read_errors(self.path), pa.OSFile(str(self.path)) as source:
            metadata = pq.read_metadata(source)
            file = pq.ParquetFile(
                source,
                metadata=metadata,
                read_dictionary=_find_dictionary_columns(metadata, stored_names, types),
                buffer_size=_READ_BUFFER,
                pre_buffer=False,
                page_checksum_verification=True,
            )
            for group in groups:
                remaining_rows = metadata.row_group(group).num_rows
                for batch in file.iter_batches(
                    batch_rows, [group], stored_names, use_threads=threaded
                ):
                    remaining_rows -= len(batch)
                    yield pa.record_batch(
                        {name: self._extract_column(batch, name, types[name]) for name in types}
                    )
                if remaining_rows:
                    raise pa.ArrowInvalid(f"row group {group} lacks {remaining_rows:,} of its rows")

    def _extract_column(
        self, batch: pa.RecordBatch, name: str, expected_type: pa.DataType
    ) -> pa.Array:
        expected_type = get_value_type(expected_type)
        if name in self.partition_values:
            return pa.repeat(
                pa.scalar(self.partition_values[name], pa.string()).cast(expected_type), len(batch)
            )
        values = batch[name]
        if pa.types.is_dictionary(values.type):
            values.validate(full=True)
            expected_type = pa.dictionary(pa.int32(), expected_type, values.type.ordered)
        elif expected_type == pa.float64() and _is_widened_through_text(values.type):
            values = values.cast(pa.string())
        return values if values.type == expected_type else values.cast(expected_type)


def find_files(path: Path) -> list[ParquetFile]:
    """List the Parquet files under `path`; like Spark, ignore names that start with `_` or `.`."""
    import pyarrow.dataset as ds

    if not path.exists():
        raise ReadError(f"cannot read {path}: there is no such file or directory")
    root = path.resolve()
    with _wrap_read_errors(path):
        check_no_transaction_log(path)
        file_names = ds.dataset(root, pa.schema([]), format="parquet").files
    if not file_names:
        raise ReadError(f"cannot read {path}: the directory contains no Parquet files")
    files = [_read_footer(path, Path(name).relative_to(root)) for name in sorted(file_names)]
    # Skip empty files, whose schemas often have null types.
    files = [file for file in files if file.row_count] or files[:1]
    partition_names = {name for file in files for name in file.partition_values}
    partition_types = {name: _infer_partition_type(name, files) for name in partition_names}
    for file in files:
        file.types.update({name: partition_types[name] for name in file.partition_values})
    return files


def _read_footer(table_path: Path, relative_path: Path) -> ParquetFile:
    path = table_path / relative_path
    with _wrap_read_errors(path), pa.OSFile(str(path)) as source:
        parquet_file = pq.ParquetFile(source)
        schema, metadata = parquet_file.schema_arrow, parquet_file.metadata
        check_column_names(schema.names)
    # pandas saves an unnamed index as a column.
    types = {
        field.name: field.type for field in schema if not field.name.startswith("__index_level_")
    }
    partition_values = {
        name: value
        for name, value in _parse_partition_values(relative_path).items()
        if name not in types
    }
    return ParquetFile(path, metadata.num_rows, metadata.num_row_groups, types, partition_values)


def list_column_names(files: Sequence[ParquetFile]) -> list[str]:
    return list(dict.fromkeys(name for file in files for name in file.types))


def unify_column_type(name: str, files: Sequence[ParquetFile]) -> pa.DataType:
    """Return the widest type of column `name` over `files`, ignoring null types."""
    first_path_by_type: dict[pa.DataType, Path] = {}
    for file in files:
        if name not in file.types:
            raise BinwrightError(f"column {name!r} is not in {file.path}, but is in other files")
        first_path_by_type.setdefault(file.types[name], file.path)
    non_null_types = [
        stored_type for stored_type in first_path_by_type if not pa.types.is_null(stored_type)
    ] or [pa.float64()]
    try:
        schemas = [pa.schema({name: get_value_type(stored_type)}) for stored_type in non_null_types]
        unified_type = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException as error:
        description = ", ".join(
            f"{stored_type} in {first_path_by_type[stored_type]}" for stored_type in non_null_types
        )
        raise BinwrightError(f"column {name!r} has incompatible types: {description}") from error
    if unified_type == pa.float32() and any(map(pa.types.is_decimal, non_null_types)):
        return pa.float64()
    if not all(map(pa.types.is_dictionary, non_null_types)):
        return unified_type
    is_ordered = all(stored_type.ordered for stored_type in non_null_types)
    return pa.dictionary(pa.int32(), unified_type, is_ordered)


def get_value_type(stored_type: pa.DataType) -> pa.DataType:
    """Return the logical value type, regardless of encoding."""
    if pa.types.is_dictionary(stored_type):
        return get_value_type(stored_type.value_type)
    if pa.types.is_large_string(stored_type) or pa.types.is_string_view(stored_type):
        return pa.string()
    return pa.float32() if pa.types.is_float16(stored_type) else stored_type


def _is_widened_through_text(stored_type: pa.DataType) -> bool:
    """Return whether a direct cast to float64 can change a value such as 0.1."""
    return bool(pa.types.is_float32(stored_type) or pa.types.is_decimal(stored_type))


def _parse_partition_values(relative_path: Path) -> dict[str, str | None]:
    """Return the values in the directory names `name=value` of `relative_path`."""
    pairs = (part.split("=", 1) for part in relative_path.parent.parts if "=" in part)
    return {
        unquote(name): None if value == _NULL_PARTITION else unquote(value) for name, value in pairs
    }


def _infer_partition_type(name: str, files: Sequence[ParquetFile]) -> pa.DataType:
    """Return the type that a file stores for `name`, or else int64 if it loses no digit."""
    if stored_types := [file.types[name] for file in files if name in file.types]:
        return stored_types[0]
    texts = {file.partition_values.get(name) for file in files}
    is_integer = all(_CANONICAL_INTEGER.fullmatch(text) for text in texts if text is not None)
    return pa.int64() if is_integer else pa.string()


def _find_dictionary_columns(
    metadata: pq.FileMetaData, names: Sequence[str], types: Mapping[str, pa.DataType]
) -> list[str]:
    """Return the text columns under 3 bytes per value, which are faster to read as codes."""
    # An ordered category is read as codes anyway, and `read_dictionary` would drop its flag.
    names = [name for name in names if not getattr(types[name], "ordered", False)]
    text_names = {name for name in names if get_value_type(types[name]) == pa.string()}
    group = metadata.row_group(0)
    chunks = map(group.column, range(group.num_columns) if text_names else ())
    return [
        chunk.path_in_schema
        for chunk in chunks
        if chunk.path_in_schema in text_names
        and chunk.physical_type == "BYTE_ARRAY"
        and chunk.has_dictionary_page
        and chunk.total_uncompressed_size < 3 * chunk.num_values
    ]


@contextmanager
def _wrap_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, BinwrightError) as error:
        raise make_read_error(path, error) from error
