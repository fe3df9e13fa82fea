import csv
from datetime import date

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from binwright.base.errors import BinwrightError, BinwrightWarning
from binwright.files.reading.source import read_table
from binwright.files.writing import xlsx_writer as spreadsheet
from binwright.files.writing.atomic import check_output_path, write_atomically, write_text
from binwright.files.writing.tables import write_batches, write_table

TEXTS = ["=1+1", "@SUM(A1)", "-2+3", "{=A1}", "<r><t>x</t></r>", "https://example.org", "-9", "007"]


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".parquet", ".xlsx"])
def test_table_round_trips(tmp_path, suffix):
    columns = {
        "id": [2**53 + 1, 5],
        "woe": [-0.125, None],
        "bin": ['a, "b"', "é"],
        "ok": [True, False],
    }
    table = pa.table({**columns, "day": [date(2024, 1, 31), None]})
    write_batches([table[:1], table[1:]], path := tmp_path / f"out{suffix}")
    source = read_table(path)
    assert {name: source.read_column(name).to_pylist() for name in columns} == columns
    assert source.read_dates("day").to_pylist() == [date(2024, 1, 31), None]
    assert list(tmp_path.iterdir()) == [path]


def test_text_stays_text_in_a_sheet(tmp_path):
    write_table(pd.DataFrame({"=name": TEXTS}), tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=name", *TEXTS]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_csv_formulas_are_escaped_unless_verbatim(tmp_path):
    with pytest.warns(BinwrightWarning, match="'id' is copied unchanged"):
        write_table(
            pd.DataFrame({"=name": TEXTS, "id": TEXTS}), tmp_path / "a.csv", verbatim=["id"]
        )
    escaped, verbatim = zip(*csv.reader((tmp_path / "a.csv").read_text().splitlines()), strict=True)
    assert escaped == ("'=name", "'=1+1", "'@SUM(A1)", "'-2+3", *TEXTS[3:])
    assert verbatim == ("id", *TEXTS)


def test_failed_write_leaves_directory_unchanged(tmp_path, monkeypatch):
    write_text("old", path := tmp_path / "a.xlsx")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as temporary_path:
        temporary_path.write_text("half")
        raise KeyboardInterrupt
    monkeypatch.setattr(spreadsheet, "MAX_ROWS", 2)
    for cells in [1, 2, 3], ["x" * 40_000]:
        with pytest.raises(BinwrightError, match="write CSV or Parquet"):
            write_table(pa.table({"x": cells}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_atomic_write_preserves_permissions_and_symlinks(tmp_path):
    (private := tmp_path / "a.json").touch(0o600)
    (link := tmp_path / "latest.json").symlink_to(private)
    write_text("new", link)
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("new", 0o600)
    with pytest.raises(BinwrightError, match="would overwrite"):
        check_output_path(link, [private])
