"""Random count tables, drawn from other count tables without access to the rows."""

import math
import zlib

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Ints
from binwright.stability.sampler import draw_counts, get_log_factorials


def make_generator(seed: int | None, purpose: str, table: Ints) -> Generator:
    """Return an independent random stream for each `purpose` and `table`.

    Tables with equal margins would otherwise share one null sample and its Monte Carlo error.
    """
    if seed is None:
        return np.random.default_rng()
    return np.random.default_rng([seed, zlib.crc32(purpose.encode() + table.tobytes())])


def repeat_table(table: Ints, copy_count: int) -> Ints:
    return np.repeat(table[None], copy_count, axis=0)


def remove_random_rows(rng: Generator, tables: Ints, sizes: Ints | int) -> Ints:
    """Remove `sizes` random rows from each of `tables` in place, and return their counts."""
    removes_all_rows = (tables.sum(axis=tuple(range(1, tables.ndim))) == sizes).all()
    removed = tables.copy() if removes_all_rows else _draw_rows(rng, tables, sizes, replace=False)
    tables -= removed
    return removed


def resample_tables(rng: Generator, tables: Ints, sizes: Ints | int) -> Ints:
    """Return the counts of `sizes` rows drawn with replacement from each of `tables`."""
    return _draw_rows(rng, tables, sizes, replace=True)


def _draw_rows(rng: Generator, tables: Ints, sizes: Ints | int, *, replace: bool) -> Ints:
    flat_tables = tables.reshape(len(tables), math.prod(tables.shape[1:]))
    sample_sizes = np.full(len(tables), sizes, np.int64)
    uniforms = rng.random(flat_tables.shape)
    drawn = draw_counts(flat_tables, sample_sizes, replace, uniforms, get_log_factorials())
    return drawn.reshape(tables.shape)
