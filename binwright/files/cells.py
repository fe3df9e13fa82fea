"""Conversion and inspection of the Arrow columns that files hold."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def contains_bytes(texts: pa.Array, character: bytes) -> bool:
    """Search the data buffer of `texts`, which is much faster than a search per element."""
    _, offsets, characters = texts.buffers()
    if not len(texts) or characters is None:
        return False
    start, end = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]]
    return character in characters[start:end].to_pybytes()


def normalize_arrow_type(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Decode dictionaries and widen float16, which most Arrow kernels do not accept."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    return values.cast(pa.float32()) if pa.types.is_float16(values.type) else values


def cast_to_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast to string: integral floats without exponent, midnights as dates, NaN as null."""
    if pa.types.is_floating(values.type):
        is_integer = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        digits = pc.if_else(is_integer, values, None).cast(pa.int64()).cast(pa.string())
        return pc.coalesce(digits, pc.if_else(pc.is_nan(values), None, values).cast(pa.string()))
    if pa.types.is_timestamp(values.type) and values.type.tz is None:
        days = values.cast(pa.date32())
        values = days if days.cast(values.type).equals(values) else values
    return values.cast(pa.string())


def convert_to_arrow(table: Any) -> pa.Table:
    """Convert a pandas frame, without its index, to an Arrow table."""
    if isinstance(table, pa.Table):
        return table
    columns = []
    for _, values in table.items():
        try:
            columns.append(pa.array(values, from_pandas=True))
        except pa.ArrowInvalid, pa.ArrowTypeError:  # objects of several types
            columns.append(pa.array(values.astype("str"), from_pandas=True))
    return pa.table(columns, names=[str(name) for name in table])
