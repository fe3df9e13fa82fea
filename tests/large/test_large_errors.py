import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import binwright as bw
from binwright.large.parquet import ParquetTable
from tests.large.tables import make_loans, write_files

LOANS = make_loans(3_000).drop_columns("issued")


@pytest.fixture
def directory(tmp_path):
    return write_files(LOANS, tmp_path / "loans", write_page_checksum=True)


def replace_column(table, name, values):
    return table.set_column(table.column_names.index(name), name, [values])


@pytest.mark.parametrize("index", [0, 2])
@pytest.mark.parametrize(
    "corrupt",
    [lambda data: data[:-100], lambda data: b"", lambda data: data[:200] + bytes(99) + data[299:]],
    ids=["truncated", "empty", "bad page"],
)
def test_corrupt_file_is_named_and_nothing_is_written(directory, tmp_path, corrupt, index):
    fitted = bw.fit_large(directory, "bad")
    file, output_path = directory / f"part-{index}.parquet", tmp_path / "out.parquet"
    file.write_bytes(corrupt(file.read_bytes()))
    output_path.write_text("before")
    with pytest.raises(bw.BinwrightError, match=file.name):
        bw.fit_large(directory, "bad")
    with pytest.raises(bw.BinwrightError, match=file.name):
        bw.transform_large(fitted, directory, output_path)
    assert output_path.read_text() == "before"
    assert sorted(tmp_path.iterdir()) == [directory, output_path]


@pytest.mark.parametrize(
    ("conflicting_table", "message"),
    [
        (
            replace_column(LOANS, "age", LOANS["age"].cast(pa.string())),
            "'age'.*int16.*string in .*odd",
        ),
        (replace_column(LOANS, "age", np.ones(3_000, bool)), "'age'.*bool in .*odd"),
        (LOANS.drop_columns("age"), "'age' is not in .*odd.parquet"),
    ],
)
def test_schema_conflict_raises_only_for_used_columns(directory, conflicting_table, message):
    pq.write_table(conflicting_table, directory / "z-odd.parquet")
    with pytest.raises(bw.BinwrightError, match=message):
        bw.fit_large(directory, "bad")
    assert "age" not in bw.fit_large(directory, "bad", drop="age").binnings_


def test_level_limit_applies_across_files(tmp_path):
    rows = np.arange(120_000)
    table = pa.table({"loan id": np.char.add("L", rows.astype(str)), "x": rows, "bad": rows % 2})
    with pytest.raises(bw.BinwrightError, match=r"'loan id'.*100,000 levels"):
        bw.fit_large(write_files(table, tmp_path / "loans"), "bad")


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (np.arange(3_000).astype("datetime64[D]"), "dates"),
        (np.arange(3_000) + 2**53 - 10, "2\\*\\*53"),
        ([[1]] * 3_000, "cannot be levels"),
    ],
)
def test_a_column_that_cannot_be_binned_is_skipped(tmp_path, values, reason):
    directory = write_files(replace_column(LOANS, "age", values), tmp_path / "loans")
    with pytest.warns(bw.BinwrightWarning, match=f"'age'.*{reason}"):
        assert list(bw.fit_large(directory, "bad").skipped_) == ["age"]


@pytest.mark.parametrize(
    ("name", "values", "options", "message"),
    [
        ("bad", [None, 0, 1] * 1_000, {}, "'bad' is missing .* 1000 rows"),
        ("bad", [np.nan, 0, 1] * 1_000, {}, "'bad' is missing .* 1000 rows"),
        ("bad", [0] * 3_000, {}, "one class"),
        ("bad", ["no", "yes"] * 1_500, {}, "name one with `event`"),
        ("weight", [-1, 1, 1] * 1_000, {"weights": "weight"}, "negative in 1000 rows"),
        ("weight", [None, 1, 1] * 1_000, {"weights": "weight"}, "infinite in 1000 rows"),
        ("weight", LOANS["bad"], {"weights": "weight"}, "no non-events have a weight"),
        ("weight", ["a"] * 3_000, {"weights": "weight"}, "'weight'.*is not a number"),
        ("age", [None, 1, 2] * 1_000, {"period": "age"}, "'age' is missing in 1000 rows"),
        ("age", list(range(3_000)), {"period": "age"}, "'age' has 3000 labels"),
        ("age", LOANS["age"], {"period": "age", "period_unit": "month"}, "'age' holds no dates"),
        ("age", LOANS["age"], {"period": "Age"}, "did you mean 'age'"),
        ("age", LOANS["age"], {"weights": np.ones(3_000)}, "name of a column"),
        ("age", LOANS["age"], {"weights": "bad"}, "different columns"),
        ("age", LOANS["age"], {"max_bin": 3}, "did you mean 'max_bins'"),
    ],
)
def test_invalid_roles_and_options_are_rejected(tmp_path, name, values, options, message):
    directory = write_files(replace_column(LOANS, name, values), tmp_path / "loans")
    with pytest.raises(bw.BinwrightError, match=message):
        bw.fit_large(directory, "bad", **options)


def test_invalid_sources_are_rejected(tmp_path):
    with pytest.raises(bw.BinwrightError, match="no such file"):
        bw.fit_large(tmp_path / "absent", "bad")
    with pytest.raises(bw.BinwrightError, match="no Parquet files"):
        bw.fit_large(tmp_path, "bad")
    with pytest.raises(bw.BinwrightError, match="no rows"):
        bw.fit_large(write_files(LOANS[:0], tmp_path / "empty"), "bad")
    with pytest.raises(bw.BinwrightError, match="use WoEBinner"):
        bw.fit_large(LOANS.to_pandas(), "bad")


@pytest.mark.parametrize(
    ("log_directory", "format_name"), [("_delta_log", "Delta Lake"), (".hoodie", "Hudi")]
)
def test_transaction_log_formats_are_rejected(tmp_path, log_directory, format_name):
    partition = write_files(LOANS, tmp_path / "year=2021")
    (tmp_path / log_directory).mkdir()
    for source in tmp_path, partition:
        with pytest.raises(bw.BinwrightError, match=f"a {format_name} table"):
            bw.fit_large(source, "bad")


def test_table_modified_between_passes_is_rejected(directory):
    class MutatingTable(ParquetTable):
        def run_pass(self, table_pass):
            summaries = super().run_pass(table_pass)
            pq.write_table(LOANS[:500], directory / "part-0.parquet")
            return summaries

    with pytest.raises(bw.BinwrightError, match="changed between two passes"):
        bw.fit_large(MutatingTable(directory), "bad")
