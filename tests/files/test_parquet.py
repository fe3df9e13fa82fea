"""A loaded and a streamed Parquet directory have the same columns, or raise the same error."""

from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from binwright.base.errors import BinwrightError
from binwright.files.reading.source import read_table
from binwright.large.parquet import ParquetTable


def load_column(path, name):
    return read_table(path).get_raw_column(name)


def stream_column(path, name):
    return pa.concat_tables(ParquetTable(path).read_batches([name], "", decoded_columns=[name]))[
        name
    ]


@pytest.fixture(params=[load_column, stream_column])
def read_column(request):
    return request.param


def write_files(directory, columns_by_path):
    for relative_path, columns in columns_by_path.items():
        (path := directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (pa.array([1.5], pa.float32()), [123456789.0, 123456790.0], [1.5, 123456789, 123456790]),
        (pa.array([0.1, None], pa.float32()), [0.1], [0.1, None, 0.1]),
        (pa.array([0.1], pa.float32()), [Decimal("123456789.1")], [0.1, 123456789.1]),
        (pa.array([0.1], pa.float32()), [123456789], [0.1, 123456789]),
        (pa.array([1], pa.int8()), [300], [1, 300]),
        ([1], [2.5], [1, 2.5]),
        ([None], ["a"], [None, "a"]),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string()), ["a", "b"]),
    ],
)
def test_types_are_widened_without_changing_values(tmp_path, read_column, first, second, expected):
    write_files(tmp_path, {"a.parquet": {"x": first}, "b.parquet": {"x": second}})
    assert read_column(tmp_path, "x").to_pylist() == expected


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"x": [1]}, {}, r"'x' is not in .*b\.parquet"),
        ({}, {"x": [1]}, r"'x' is not in .*a\.parquet"),
        ({"x": [True]}, {"x": [7]}, "'x' has incompatible types: bool in .* int64 in"),
        ({"x": ["007"]}, {"x": [7]}, "'x' has incompatible types"),
    ],
)
def test_a_conflict_raises_only_if_the_column_is_used(
    tmp_path, read_column, first, second, message
):
    write_files(tmp_path, {"a.parquet": {"id": [1], **first}, "b.parquet": {"id": [2], **second}})
    assert read_column(tmp_path, "id").to_pylist() == [1, 2]
    with pytest.raises(BinwrightError, match=message):
        read_column(tmp_path, "x")


@pytest.mark.parametrize(
    "values",
    [["007", "120"], [-7, 2**40, None], ["+1", "2"], ["0x1F"], ["a/b=c d%", "é", None], ["9" * 25]],
)
def test_partition_values_round_trip(tmp_path, read_column, values):
    table = pa.table({"id": range(len(values)), "branch": values})
    pq.write_to_dataset(table, tmp_path, partition_cols=["branch"])
    ids, branches = (read_column(tmp_path, name).to_pylist() for name in table.column_names)
    assert dict(zip(ids, branches, strict=True)) == dict(enumerate(values))


def test_a_stored_partition_column_keeps_its_type(tmp_path, read_column):
    files = {"branch=1/a.parquet": {"id": [1], "branch": ["1"]}, "branch=2/a.parquet": {"id": [2]}}
    write_files(tmp_path, files)
    assert read_column(tmp_path, "branch").to_pylist() == ["1", "2"]


def test_ordered_categories_keep_their_order_and_an_index_is_no_column(tmp_path, read_column):
    grades = pd.Categorical(["low", "high", "low"], ["low", "medium", "high"], ordered=True)
    pd.DataFrame({"grade": grades}, index=[5, 3, 8]).to_parquet(path := tmp_path / "a.parquet")
    column = read_column(path, "grade")
    assert column.type.ordered
    assert column.chunk(0).dictionary.to_pylist() == ["low", "medium", "high"]
    assert read_table(path).table.column_names == ["grade"]


def test_a_damaged_file_is_named_once(tmp_path, read_column):
    write_files(tmp_path, {"a.parquet": {"x": [1]}})
    (tmp_path / "b.parquet").write_text("x\n1\n" * 10)
    with pytest.raises(BinwrightError, match=r"^cannot read [^:]*b\.parquet: "):
        read_column(tmp_path, "x")


@pytest.mark.parametrize("mode", ["--stream", "--no-stream"])
def test_bins_of_the_flat_file_apply_to_its_partitions(run, tmp_path, mode):
    table = pa.table(
        {"branch": ["007"] * 100 + ["012"] * 100, "y": [0, 0, 0, 1] * 25 + [0, 1] * 50}
    )
    pq.write_table(table, "flat.parquet")
    pq.write_to_dataset(table, "partitioned", partition_cols=["branch"])
    run("fit flat.parquet --target y --out bins.json")
    run("apply bins.json flat.parquet --out expected.parquet")
    run(f"apply bins.json partitioned --out actual.parquet {mode}")
    woe = pq.read_table("actual.parquet")
    assert woe.to_pydict() == pq.read_table("expected.parquet").to_pydict()
