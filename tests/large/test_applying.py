import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import binwright as bw
from binwright.large.parquet import ParquetTable
from tests.large.tables import ROLES, fit_in_memory, make_loans, write_files

LOANS = make_loans(6_000)
FEATURES = LOANS.drop_columns(list(ROLES))


@pytest.fixture
def directory(tmp_path):
    return write_files(LOANS, tmp_path / "loans")


@pytest.mark.parametrize("output", ["woe", "bin", "index"])
def test_transform_preserves_row_order(directory, tmp_path, output):
    binner, output_path = fit_in_memory(LOANS), tmp_path / "out.parquet"
    table = ParquetTable(directory, batch_rows=700)
    bw.transform_large(binner, table, output_path, output=output, keep=["issued", "grade"])
    written = pq.read_table(output_path)
    assert written.column_names == ["issued", "grade", "income", "ratio", "age", f"grade_{output}"]
    assert written.select([0, 1]).equals(LOANS.select(["issued", "grade"]))
    assert np.array_equal(np.transpose(written.columns[2:]), binner.transform(FEATURES, output))


def test_scores_match_in_memory_scores(directory, tmp_path):
    card = bw.Scorecard().fit(FEATURES, LOANS["bad"])
    written = pq.read_table(bw.score_large(card, directory, tmp_path / "out.parquet", keep="bad"))
    assert written.column_names == ["bad", "score", "probability"]
    assert np.array_equal(written["score"], card.points(FEATURES))
    assert np.array_equal(written["probability"], card.predict_proba(FEATURES)[:, 1])


def test_empty_source_gives_empty_output(tmp_path):
    empty = write_files(LOANS[:0], tmp_path / "empty")
    written = pq.read_table(
        bw.transform_large(fit_in_memory(LOANS), empty, tmp_path / "out.parquet")
    )
    assert (written.num_rows, written.column_names) == (0, FEATURES.column_names)


def test_transform_rejects_invalid_arguments(directory, tmp_path):
    binner, output_path = fit_in_memory(LOANS), tmp_path / "out.parquet"
    with pytest.raises(bw.BinwrightError, match="would overwrite"):
        bw.transform_large(binner, directory, directory / "part-0.parquet")
    with pytest.raises(bw.BinwrightError, match="`out`"):
        bw.transform_large(binner, directory)
    with pytest.raises(bw.BinwrightError, match="fitted WoEBinner"):
        bw.transform_large(bw.WoEBinner(), directory, output_path)
    with pytest.raises(bw.BinwrightError, match="lacks the fitted columns 'age'"):
        bw.transform_large(
            binner, write_files(LOANS.drop_columns("age"), tmp_path / "few"), output_path
        )


def test_invalid_value_in_last_file_leaves_no_output(tmp_path):
    ages = pa.array([*map(str, LOANS["age"][1:].to_pylist()), "old"])
    directory = write_files(LOANS.set_column(2, "age", ages), tmp_path / "loans")
    with pytest.raises(bw.ColumnError, match=r"'age'.*'old'"):
        bw.transform_large(fit_in_memory(LOANS), directory, tmp_path / "out.parquet")
    assert list(tmp_path.iterdir()) == [directory]
