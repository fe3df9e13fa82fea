"""`fit_large` with a continuous target, compared with `TargetBinner`."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import binwright as bw
from binwright.large.parquet import ParquetTable
from tests.large.tables import make_loans, write_files

FEATURES = ["income", "ratio", "age", "grade"]


def make_losses(row_count, transform=np.exp):
    table = make_loans(row_count)
    noise = np.random.default_rng(1).normal(size=row_count)
    risk = table["bad"].to_numpy() - table["age"].to_numpy() / 20 + noise
    return table.append_column("loss", pa.array(transform(risk)))


def fit_streamed(source, **options):
    return bw.fit_large(source, "loss", target_type="continuous", features=FEATURES, **options)


@pytest.mark.parametrize(
    ("transform", "weights", "period"),
    [
        (np.exp, None, None),
        (lambda risk: 1e9 + risk, "weight", None),
        (lambda risk: np.rint(risk).astype(np.int32), None, "issued"),
        (lambda risk: np.where(np.arange(len(risk)) == 7, 1e6, risk), "weight", "issued"),
    ],
)
def test_bins_equal_those_of_a_loaded_fit(tmp_path, transform, weights, period):
    table, overrides = make_losses(3000, transform), {"ratio": {"special": [-9]}}
    source = write_files(table, tmp_path / "loans")
    actual = fit_streamed(source, weights=weights, period=period, overrides=overrides)
    expected = bw.TargetBinner(overrides=overrides).fit(
        table.select(FEATURES), table["loss"], weights and table[weights], period and table[period]
    )
    for name, binning in expected.binnings_.items():
        assert actual.binnings_[name].value == pytest.approx(binning.value, rel=1e-6)
        pd.testing.assert_frame_equal(actual.binnings_[name].table, binning.table, rtol=1e-6)


def test_ranges_keep_the_explained_variance_in_any_row_order(tmp_path):
    table = make_losses(40_000)
    actual = fit_streamed(write_files(table, tmp_path / "loans"))
    shuffled = table.take(np.random.default_rng(0).permutation(len(table)))
    source = ParquetTable(write_files(shuffled, tmp_path / "shuffled", 2), batch_rows=7000)
    assert fit_streamed(source).to_json() == actual.to_json()
    expected = bw.TargetBinner().fit(table.select(FEATURES), table["loss"])
    for name, binning in actual.binnings_.items():
        assert binning.value >= 0.995 * expected.binnings_[name].value
        means = pd.Series(table["loss"].to_numpy()).groupby(binning.transform(table[name], "index"))
        np.testing.assert_allclose(binning.transform(table[name]), means.transform("mean"))


def test_transform_large_writes_the_means(tmp_path):
    table = make_losses(1000)
    source = write_files(table, tmp_path / "loans")
    binner = fit_streamed(source)
    actual = pd.read_parquet(bw.transform_large(binner, source, tmp_path / "means.parquet"))
    np.testing.assert_array_equal(actual, binner.transform(table.select(FEATURES)))


def test_spark_gives_the_bins_of_parquet(spark, tmp_path):
    table = make_losses(1000).select([*FEATURES, "loss"])
    frame = spark.createDataFrame(table)
    binner = fit_streamed(frame)
    assert binner.to_json() == fit_streamed(write_files(table, tmp_path / "loans")).to_json()
    actual = bw.transform_large(binner, frame).toArrow().to_pandas()
    np.testing.assert_array_equal(actual, binner.transform(table.select(FEATURES)))


@pytest.mark.parametrize(
    ("transform", "options", "message"),
    [
        (lambda risk: np.append([np.nan, np.inf], risk[2:]), {}, "'loss' is missing .* in 2 rows"),
        (np.zeros_like, {}, "constant at 0"),
        (lambda risk: np.where(risk > 0, "a", "b"), {}, "expects numbers in target 'loss'"),
        (np.exp, {"event": 1}, "does not apply to a continuous target"),
    ],
)
def test_invalid_target_is_an_error(tmp_path, transform, options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        fit_streamed(write_files(make_losses(300, transform), tmp_path / "loans"), **options)
