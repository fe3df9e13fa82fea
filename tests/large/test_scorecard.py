"""A streamed scorecard equals the in-memory scorecard on the same bins."""

import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import binwright as bw
from binwright.large.parquet import ParquetTable
from tests.large.tables import make_edge_case_table, make_loans, write_files

pytestmark = pytest.mark.filterwarnings("ignore:.*leak:binwright.BinwrightWarning")

FEATURES = ["income", "ratio", "age", "grade"]


def assert_cards_are_equal(actual, expected, X):
    assert actual.dropped_ == expected.dropped_
    assert actual.card_.labels == expected.card_.labels
    assert actual.card_.provenance.sample.row_count == expected.card_.provenance.sample.row_count
    pd.testing.assert_frame_equal(actual.table_, expected.table_, rtol=1e-9)
    pd.testing.assert_frame_equal(actual.card_.coefficients, expected.card_.coefficients, rtol=1e-7)
    np.testing.assert_allclose(actual.points(X), expected.points(X), rtol=1e-11)
    assert actual.metrics_ == pytest.approx(expected.metrics_, abs=2e-4)


@pytest.mark.parametrize(
    ("weights", "options"),
    [
        (None, {}),
        (None, {"penalty": 5.0, "whole_points": True, "overrides": {"ratio": {"special": [-9]}}}),
        ("weight", {}),
        ("repeats", {"weight_kind": "frequency"}),
        ("repeats", {}),
    ],
)
def test_card_equals_the_loaded_card(tmp_path, weights, options):
    table = make_loans(4000)
    table = table.append_column("repeats", pa.array(np.arange(4000) % 3))
    table = table.append_column("twin", pa.array(table["age"].to_numpy() * 2))
    X = table.select([*FEATURES, "twin"])
    source = ParquetTable(write_files(table, tmp_path / "loans"), batch_rows=700)
    actual = bw.fit_large_scorecard(
        source, "bad", features=X.column_names, weights=weights, **options
    )
    expected = bw.Scorecard(**options).fit(X, table["bad"], weights and table[weights])
    assert "twin" in actual.dropped_
    assert_cards_are_equal(actual, expected, X)
    assert (bw.Scorecard.from_json(actual.to_json()).points(X) == actual.points(X)).all()


def test_card_on_ranges_equals_the_loaded_card_on_its_bins(tmp_path):
    table = make_loans(40_000).append_column("row", pa.array(np.arange(40_000)))
    source = write_files(table, tmp_path / "loans")
    actual = bw.fit_large_scorecard(source, "bad", features=[*FEATURES, "row"])
    assert actual.dropped_ == {"row": "the column looks like an identifier"}
    X = table.select([*FEATURES, "row"])
    expected = bw.Scorecard(overrides=actual.binnings_).fit(X, table["bad"])
    assert_cards_are_equal(actual, expected, X)
    reused = bw.fit_large_scorecard(
        source, "bad", features=X.column_names, overrides=expected.binnings_
    )
    assert_cards_are_equal(reused, expected, X)


@pytest.mark.filterwarnings("ignore:skipped column:binwright.BinwrightWarning")
def test_public_table_with_elimination(tmp_path, real_table):
    X, y = (
        real_table("lending_club").X,
        np.asarray(real_table("lending_club").y),
    )
    X.assign(target=y).to_parquet(tmp_path / "loans.parquet")
    actual = bw.fit_large_scorecard(tmp_path / "loans.parquet", "target")
    assert any("joint regression" in reason for reason in actual.dropped_.values())
    assert_cards_are_equal(actual, bw.Scorecard().fit(X, y), X)


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
@pytest.mark.parametrize("name", ["as text", "it's", "money (€)", "separating", "constant"])
def test_edge_case_columns(tmp_path, name):
    table = make_edge_case_table()
    table = table.append_column("separating", table["bad"])
    table = table.append_column("constant", pa.array([1] * len(table)))
    actual = bw.fit_large_scorecard(write_files(table, tmp_path / "t"), "bad", features=[name])
    X = table.select([name])
    assert_cards_are_equal(actual, bw.Scorecard().fit(X, table["bad"]), X)


def test_memory_is_flat_at_ten_times_the_rows(tmp_path):
    peaks = []
    for file_count in 1, 1, 10:  # the first fit loads modules
        directory = tmp_path / str(len(peaks))
        write_files(make_loans(20_000 * file_count), directory, file_count)
        tracemalloc.start()
        bw.fit_large_scorecard(directory, "bad", features=["age", "grade"], n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 180_000  # under a byte for each further row


def test_spark_card_equals_the_loaded_card(spark):
    table = make_loans(2000).select(["age", "grade", "bad"])
    actual = bw.fit_large_scorecard(spark.createDataFrame(table).coalesce(1), "bad")
    X = table.drop_columns("bad")
    assert_cards_are_equal(actual, bw.Scorecard().fit(X, table["bad"]), X)


@pytest.mark.parametrize("engine", ["parquet", "spark"])
def test_scoring_gives_grades_and_reasons(request, tmp_path, engine):
    table = make_loans(3000)
    X = table.select(FEATURES)
    card = bw.Scorecard(whole_points=True).fit(X, table["bad"])
    card = card.attach_grades(card.fit_grades(X, table["bad"], max_grades=4))
    if engine == "spark":
        frame = request.getfixturevalue("spark").createDataFrame(X)
        actual = bw.score_large(card, frame, reasons=2, detail=True).toArrow().to_pandas()
    else:
        source, out = write_files(X, tmp_path / "loans"), tmp_path / "scores.parquet"
        actual = pd.read_parquet(bw.score_large(card, source, out, reasons=2, detail=True))
    expected = {"grade": card.assign_grades(X), **card.reasons(X, 2)}
    points_names = [f"{name}_points" for name in card.binnings_]
    assert list(actual) == ["score", "probability", *expected, *points_names]
    assert actual["score"].dtype == actual["points_lost_1"].dtype == np.int64
    assert actual["score"].tolist() == actual[points_names].sum(axis=1).tolist()
    assert actual["score"].tolist() == card.points(X).tolist()
    for name, column in expected.items():
        columns = (pd.Series(values).astype(object).fillna("") for values in (actual[name], column))
        pd.testing.assert_series_equal(*columns, check_names=False)
