"""Reader that loads a Parquet file or a directory of Parquet files."""

from collections.abc import Collection
from pathlib import Path

import pyarrow as pa

from binwright.base.errors import BinwrightError
from binwright.files.reading.options import ReadOptions
from binwright.files.reading.parquet_files import find_files, list_column_names, unify_column_type
from binwright.files.reading.raw_table import RawTable, make_unreadable_field

_BATCH_ROWS = 2**20


def read_parquet(path: Path, expected_columns: Collection[str], options: ReadOptions) -> RawTable:
    files = find_files(path)
    fields, types = [], {}
    for name in list_column_names(files):
        try:
            types[name] = unify_column_type(name, files)
            fields.append(pa.field(name, types[name]))
        except BinwrightError as error:
            fields.append(make_unreadable_field(name, error))
    batches = [
        batch
        for file in files
        if file.row_count
        for batch in file.read_batches(range(file.row_group_count), types, _BATCH_ROWS, True)
    ]
    columns = [
        pa.chunked_array([batch[field.name].cast(field.type) for batch in batches], field.type)
        if field.name in types
        else pa.nulls(sum(file.row_count for file in files))
        for field in fields
    ]
    return RawTable(pa.table(columns, schema=pa.schema(fields)))
