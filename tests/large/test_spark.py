"""Fit, transform and score Spark DataFrames."""

import datetime

import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import functions

import binwright as bw
from tests.large.tables import (
    EDGE_CASE_KINDS,
    assert_matches_loaded_fit,
    fit_in_memory,
    make_edge_case_table,
    make_loans,
    write_files,
)


def make_spark_frame(spark, table):
    """Create the frame under positional names, which need no escaping, then rename."""
    renamed = table.rename_columns([f"c{index}" for index in range(table.num_columns)])
    return spark.createDataFrame(renamed).toDF(*table.column_names)


def collect_columns(frame):
    return frame.toDF(*map(str, range(len(frame.columns)))).toArrow().columns


def test_lending_club_fits_agree_across_memory_parquet_and_spark(spark, real_table, tmp_path):
    data = real_table("lending_club")
    table = pa.Table.from_pandas(data.X.drop(columns="earliest_cr_line").assign(bad=data.y))
    directory = write_files(table, tmp_path / "loans")
    from_parquet = bw.fit_large(directory, "bad")
    from_spark = bw.fit_large(spark.read.parquet(str(directory)), "bad")
    assert from_spark.to_json() == from_parquet.to_json()
    assert_matches_loaded_fit(from_spark, fit_in_memory(table))


def test_any_partitioning_gives_the_bins_of_parquet(spark, tmp_path):
    directory = write_files(make_loans(40_000), tmp_path / "loans")
    options = {"weights": "weight", "period": "issued", "period_unit": "quarter", "special": -9}
    expected = bw.fit_large(directory, "bad", **options).to_json()
    frame = spark.read.parquet(str(directory))
    # More partitions than tasks, each with one range of the target and of a feature.
    partitioned = frame.repartitionByRange(7, "bad", "income")
    assert bw.fit_large(partitioned, "bad", **options).to_json() == expected


def test_edge_case_types_and_names_are_fitted_and_applied_as_in_memory(spark):
    table = make_edge_case_table()
    frame, features = make_spark_frame(spark, table), table.drop_columns("bad")
    fitted = bw.fit_large(frame, "bad", overrides=EDGE_CASE_KINDS)
    assert_matches_loaded_fit(fitted, fit_in_memory(table, overrides=EDGE_CASE_KINDS))
    kept_columns = ["a.b", "${spark.app.name}"]
    for output in "woe", "bin", "index":
        result = bw.transform_large(fitted, frame, output=output, keep=kept_columns)
        names = [
            f"{name}_{output}" if name in kept_columns else name for name in features.column_names
        ]
        assert result.columns == [*kept_columns, *names]
        _, flags, *results = collect_columns(result)
        assert flags == table[kept_columns[1]]
        assert np.array_equal(np.transpose(results), fitted.transform(features, output))


def test_values_on_cuts_and_unseen_levels_match_in_memory_transform(spark):
    table = make_edge_case_table()
    on_cuts = {name: {"cuts": [0.1, 0.3]} for name in ("a.b", "back`tick", "long money")}
    fitted = fit_in_memory(table, overrides=EDGE_CASE_KINDS | on_cuts, closed="left")
    unseen_table = table.set_column(5, "it's", [["new"] * len(table)]).drop_columns("bad")
    result = collect_columns(
        bw.transform_large(fitted, make_spark_frame(spark, unseen_table), output="index")
    )
    assert np.array_equal(np.transpose(result), fitted.transform(unseen_table, "index"))


def test_scores_are_exact_and_run_no_python(spark):
    table = make_loans(3_000)
    features = table.select(["income", "ratio", "age", "grade"])
    card = bw.Scorecard().fit(features, table["bad"])
    result = bw.score_large(card, make_spark_frame(spark, table), keep=["bad"])
    assert result.columns == ["bad", "score", "probability"]
    _, scores, probabilities = collect_columns(result)
    assert np.array_equal(scores, card.points(features))
    np.testing.assert_allclose(probabilities, card.predict_proba(features)[:, 1], rtol=1e-12)
    assert "Python" not in result._jdf.queryExecution().executedPlan().toString()


def test_timestamps_are_periods_in_the_session_zone_and_other_types_are_skipped(spark):
    new_year_in_tokyo = datetime.datetime(2020, 12, 31, 20, tzinfo=datetime.UTC)
    frame = spark.range(200).select(
        "id",
        (functions.col("id") % 2).alias("bad"),
        functions.lit(new_year_in_tokyo).alias("issued"),
        functions.lit(None).alias("void"),
        functions.array("id").alias("list"),
        functions.current_date().alias("today"),
    )
    with pytest.warns(bw.BinwrightWarning, match="skipped"):
        fitted = bw.fit_large(frame, "bad", period="issued")
    assert list(fitted.skipped_) == ["list", "today"]
    assert fitted.binnings_["id"].periods == ("2021",)
    assert fitted.binnings_["void"].table["count"].tolist() == [0, 200]


def test_errors_name_the_column_or_the_file(spark, tmp_path):
    ids = spark.range(120_000, numPartitions=2).selectExpr("hex(id) AS code", "id % 2 AS bad")
    with pytest.raises(bw.BinwrightError, match=r"'code'.*100,000 levels"):
        bw.fit_large(ids, "bad")
    table = make_loans(300).select(["grade", "age", "bad"])
    with pytest.raises(bw.ColumnError, match=r"'grade'.*were text"):
        bw.transform_large(
            fit_in_memory(table), spark.range(1).selectExpr("id AS grade", "id AS age")
        )
    directory = write_files(table, tmp_path / "loans")
    frame = spark.read.parquet(str(directory))
    (directory / "part-1.parquet").write_bytes(bytes((directory / "part-1.parquet").stat().st_size))
    with pytest.raises(bw.BinwrightError, match=r"part-1\.parquet"):
        bw.fit_large(frame, "bad")


def test_non_numeric_text_gets_no_bin_without_ansi_mode(non_ansi_spark_database):
    table = make_loans(3_000)
    card = bw.Scorecard().fit(table.select(["income"]), table["bad"])
    binner = fit_in_memory(table.select(["income", "bad"]))
    texts = pa.table({"income": ["50000", " NA", "abc"]})
    frame = make_spark_frame(non_ansi_spark_database.connection, texts)
    [woe] = collect_columns(bw.transform_large(binner, frame))
    assert woe.to_pylist() == [*binner.binnings_["income"].transform([50_000, None]), None]
    scores, _ = collect_columns(bw.score_large(card, frame))
    assert scores.to_pylist() == [*card.points(pa.table({"income": [50_000, None]})), None]


@pytest.mark.parametrize("rule", ["auto", "error"])
def test_unseen_rule_applies_in_spark(spark, rule):
    levels = ["a"] * 40 + [f"rare{index}" for index in range(40)]
    fitted = bw.WoEBinner(unseen_rule=rule).fit({"x": levels}, [0, 0, 0, 1] * 10 + [0, 1] * 20)
    frame = make_spark_frame(spark, pa.table({"x": ["a", "new"]}))
    result = bw.transform_large(fitted, frame, output="index")
    if rule == "auto":
        assert sorted(index for (index,) in result.collect()) == [0, 1]
    else:
        with pytest.raises(Exception, match="unseen_rule='error' rejects"):
            result.collect()
