"""The typed conversions of lists and Polars series agree with those of arrays of objects."""

import numpy as np
import polars as pl
import pytest

from binwright.inputs.columns import read_column
from binwright.inputs.levels import LevelColumn


def read_rows(values, kind):
    column = read_column(values, "x", kind)
    if isinstance(column, LevelColumn):
        return [repr(column.levels[code]) for code in column.codes]
    return column.dtype, list(map(repr, column.tolist()))


@pytest.mark.parametrize("kind", [None, "categorical"])
@pytest.mark.parametrize(
    "values",
    [
        [0.1, 2.0, float("nan"), float("inf")],
        [0.1, None, 2.0],
        [3, -1, 2**40],
        [3, None],
        [0.5, True],
        [2, True],
        ["a", 1.5, None],
        [],
    ],
    ids=str,
)
def test_list_is_read_as_an_array_of_its_objects(values, kind):
    assert read_rows(values, kind) == read_rows(np.array(values, object), kind)


def test_integers_beyond_64_bits_stay_distinct_levels():
    assert read_rows([2**70, 2**70 + 1], "categorical") == [str(2**70), str(2**70 + 1)]


@pytest.mark.parametrize("kind", [None, "categorical"])
@pytest.mark.parametrize("dtype", [pl.Float32, pl.Float64])
def test_polars_floats_are_read_as_their_arrow_array(dtype, kind):
    series = pl.Series([0.1, None, float("nan"), 2.0], dtype=dtype)
    assert read_rows(series, kind) == read_rows(series.to_arrow(), kind)


@pytest.mark.parametrize("kind", [None, "categorical"])
@pytest.mark.parametrize("dtype", [pl.Object, pl.Int128, pl.UInt128])
def test_polars_types_without_an_arrow_type_are_read_as_lists(dtype, kind):
    values = [3, None, 7]
    assert read_rows(pl.Series(values, dtype=dtype), kind) == read_rows(values, kind)
