"""Conversion of a column from any supported library to a NumPy or Arrow array."""

import sys
from array import array
from collections.abc import Mapping, Set
from contextlib import suppress
from inspect import getattr_static
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from binwright.base.errors import ColumnError

type Vector = Any  # a one-dimensional np.ndarray or a pa.ChunkedArray


def get_series_name(values: object, default: str) -> str:
    """Return the name of a pandas or Polars series, or `default` if it has none."""
    name = getattr(values, "name", None)
    return default if name is None or name == "" else str(name)


def convert_to_vector(values: Any, name: str) -> Vector:
    """Convert `values` to a `Vector`. A pandas index is ignored: rows pair by position."""
    if isinstance(values, np.ndarray):
        return _convert_numpy(values, name)
    if isinstance(values, pa.ChunkedArray):
        return values
    if isinstance(values, pa.Array):
        return pa.chunked_array([values])
    if isinstance(values, (list, tuple)):
        return _convert_sequence(values)
    if isinstance(values, (pd.Series, pd.Index)):
        is_numpy = isinstance(values.dtype, np.dtype)
        return convert_to_vector(values.values if is_numpy else values.array, name)
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return _convert_pandas(values)
    if (polars := sys.modules.get("polars")) and isinstance(values, polars.Series):
        if (dtype := values.dtype).is_float():  # the NumPy export is exact, and faster than Arrow's
            return np.asarray(values.to_numpy())
        if type(dtype) in (polars.Object, polars.Int128, polars.UInt128):  # Arrow lacks these
            return _convert_sequence(values.to_list())
        return pa.chunked_array(values)
    if getattr_static(values, "columns", None) is not None:
        if len(values.columns) != 1:
            raise ColumnError(name, f"expected one column, got {len(values.columns)} columns")
        return _convert_numpy(np.asarray(values), name)
    if hasattr(values, "__arrow_c_stream__"):
        return pa.chunked_array(values)
    if hasattr(values, "__array__"):
        return _convert_numpy(np.asarray(values), name)
    if isinstance(values, str | bytes | Mapping | Set) or not hasattr(values, "__len__"):
        raise ColumnError(name, f"expected a column of values, got {type(values).__name__}")
    return _convert_sequence(values)


def _convert_sequence(values: Any) -> Vector:
    value_types = set(map(type, values))
    if value_types in ({float}, {float, NoneType}):
        return pa.array(values, pa.float64()).to_numpy(zero_copy_only=False)
    if value_types == {int}:
        with suppress(OverflowError):
            return np.asarray(array("q", values))
    # Use dtype object for other lists: NumPy would convert mixed numbers and text to text.
    return np.fromiter(values, object, len(values))


def _convert_numpy(values: Any, name: str) -> Vector:
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ColumnError(name, f"expected one column, got an array of shape {values.shape}")
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    return values


def _convert_pandas(values: Any) -> Vector:
    if isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype):
        values = pd.Categorical(values)
    if isinstance(values, pd.Categorical) and values.categories.dtype.kind == "O":
        # Arrow has no type for mixed categories, and no printable one for intervals and periods.
        inferred_type = values.categories.inferred_type
        is_mixed_scale = values.ordered and inferred_type in {"mixed", "mixed-integer"}
        if is_mixed_scale or inferred_type in {"interval", "period"}:
            values = values.rename_categories(str)
        elif inferred_type != "string":
            return np.asarray(values, dtype=object)
    if isinstance(values, pd.Categorical) or hasattr(values, "__arrow_array__"):
        converted = pa.array(values)
        return pa.chunked_array([converted]) if isinstance(converted, pa.Array) else converted
    return np.asarray(values)
