"""Test tables, and assertions that compare an out-of-core fit with an in-memory fit."""

import datetime
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import binwright as bw

ROLES = ("bad", "weight", "issued")


def make_loans(row_count, seed=0):
    """Return a table with two high-cardinality and several low-cardinality columns."""
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=row_count)

    def sample_noisy_risk():
        return risk + rng.normal(size=row_count)

    return pa.table(
        {
            "income": pa.array(
                np.exp(10 - sample_noisy_risk() / 3), mask=rng.random(row_count) < 0.1
            ),
            "ratio": np.where(rng.random(row_count) < 0.2, -9, sample_noisy_risk()).astype(
                np.float32
            ),
            "age": np.clip(45 - 8 * sample_noisy_risk(), 18, 90).astype(np.int16),
            "grade": pa.array(
                np.array(list("ABCDEFG"))[np.clip(sample_noisy_risk() + 3, 0, 6).astype(int)],
                mask=rng.random(row_count) < 0.05,
            ),
            "bad": (rng.random(row_count) < 1 / (1 + np.exp(2 - risk))).astype(np.int8),
            "weight": rng.exponential(size=row_count) * (rng.random(row_count) < 0.9),
            "issued": np.datetime64("2020-01-01") + rng.integers(0, 1000, row_count),
        }
    )


def make_edge_case_table(row_count=600):
    """Return columns whose types or names need special handling in Spark or Parquet."""
    rng = np.random.default_rng(1)
    group = rng.integers(0, 4, row_count)

    def make_column(values, arrow_type=None):
        return pa.array([values[index] for index in group], arrow_type)

    cents = [Decimal("0.10"), Decimal("0.30"), Decimal("1234567.07"), None]
    return pa.table(
        {
            "a.b": make_column([0.1, float("nan"), 0.3, None]),
            "A.B": make_column([-np.inf, -0.0, np.inf, 0.0]),
            "back`tick": make_column([0.1, 0.2, 0.3, float("nan")], pa.float32()),
            "money (€)": make_column(cents, pa.decimal128(12, 2)),
            "long money": make_column(cents, pa.decimal128(38, 18)),
            "it's": make_column(["o'clock", "back\\slash ${spark.app.name}", "", None]),
            "${spark.app.name}": make_column([True, False, None, True]),
            "as text": make_column(["1", "2.5", "NA", "40"]),
            "code": make_column([7, 2**62, 2**62 + 1, None]),
            "day": make_column([datetime.date(2021, month, 1) for month in (1, 2, 3)] + [None]),
            "bad": rng.random(row_count) < np.array([0.1, 0.3, 0.6, 0.45])[group],
        }
    )


EDGE_CASE_KINDS = {"code": {"kind": "categorical"}, "day": {"kind": "categorical"}}


def write_files(table, directory, file_count=3, **options):
    directory.mkdir()
    edges = np.linspace(0, len(table), file_count + 1).astype(int)
    for index in range(file_count):
        part = table[edges[index] : edges[index + 1]]
        pq.write_table(part, directory / f"part-{index}.parquet", **options)
    return directory


def fit_in_memory(table, weights=None, period=None, drop=ROLES, **options):
    features = table.drop_columns([name for name in drop if name in table.column_names])
    row_arguments = [table[name] if name else None for name in (weights, period)]
    return bw.WoEBinner(**options).fit(features, table["bad"], *row_arguments)


def assert_counts_are_exact(binning, table, weights=None, period=None):
    """Compare the counts with those of an in-memory fit with the same bins."""
    layout = binning.layout
    bins = {"cuts": layout.cuts} if binning.kind == "numerical" else {"groups": layout.groups}
    bins = {"bins": binning} if layout.pool else bins  # `groups` omit the pooled levels
    recounted = bw.fit(
        table[binning.name],
        table["bad"],
        weights=table[weights] if weights else None,
        period=table[period] if period else None,
        special=layout.special,
        closed=layout.closed,
        **bins,
    )
    for field in "counts", "totals", "periods", "period_counts":
        assert getattr(binning, field) == getattr(recounted, field)


def assert_matches_loaded_fit(large, loaded):
    """Expect equal binnings, or 99.5% of the IV and no bound if counted in ranges."""
    assert list(large.binnings_) == list(loaded.binnings_)
    for name, expected in loaded.binnings_.items():
        binning = large.binnings_[name]
        if any("ranges" in note for note in binning.notes):
            assert binning.bound is None
            assert binning.iv >= 0.995 * expected.iv
        else:
            assert replace(binning, bound=None) == replace(expected, bound=None)
            assert binning.bound == pytest.approx(expected.bound)
