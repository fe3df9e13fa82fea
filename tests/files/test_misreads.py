"""Files that a naive reader would misread, and the formats of statistical packages."""

import bz2
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter

from binwright.base.errors import BinwrightError, ColumnError
from binwright.files.reading.options import ReadOptions
from binwright.files.reading.source import read_table
from binwright.files.writing.tables import write_table

ROWS = [["income", "home", "y"], *([1000 + index, "rent", index % 2] for index in range(9))]


def save_rows(path, rows):
    if path.suffix == ".csv":
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return path
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    "units", [["EUR", "", ""], ["-", "", "-"], ["(in $)", "-", "0/1"], ["Income", "Home", "Y"]]
)
def test_units_row_is_rejected_unless_declared(tmp_path, name, units):
    path = save_rows(tmp_path / name, [ROWS[0], units, *ROWS[1:]])
    with pytest.raises(BinwrightError, match=r"column 'income'.*row of units.*--unit-rows 1"):
        read_table(path, ["y"])
    source = read_table(path, ["y"], ReadOptions(unit_rows=1))
    assert source.read_column("income").to_pylist() == list(range(1000, 1009))
    assert read_table(path, ["y"], ReadOptions(unit_rows=0)).row_count == 10


@pytest.mark.parametrize(
    "first_row", [["NOHIT", "rent", ""], ["NOHIT", "own", 1], ["NA", "own", ""]]
)
def test_first_record_with_text_is_not_a_units_row(tmp_path, first_row):
    path = save_rows(tmp_path / "a.csv", [ROWS[0], first_row, *ROWS[1:]])
    assert read_table(path, ["y"]).row_count == 10


def test_grouped_digits_beside_plain_integers_need_the_decimal_mark(tmp_path):
    (path := tmp_path / "a.tsv").write_text("x\ty\n476\t0\n1.126\t1\n")
    with pytest.raises(ColumnError, match="--decimal comma"):
        read_table(path).read_column("x")
    source = read_table(path, options=ReadOptions(decimal="comma"))
    assert source.read_column("x").to_pylist() == [476, 1126]


def test_formula_without_stored_value_is_rejected(tmp_path):
    path = save_rows(tmp_path / "a.xlsx", [*ROWS, ["=A2*2", "own", 1]])
    with pytest.raises(BinwrightError, match="formula in cell A11 has no stored value"):
        read_table(path)
    assert read_table(path, options=ReadOptions(footer_rows=1)).row_count == 9


def test_formula_is_read_only_if_its_value_was_calculated(tmp_path):
    def save_formula(value):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_column(0, 0, ["x", 3])
            sheet.write_formula(2, 0, "=A2*2", None, value)
        return tmp_path / "a.xlsx"

    assert read_table(save_formula(6)).read_column("x").to_pylist() == [3, 6]
    with pytest.raises(BinwrightError, match="formula in cell A3"):
        read_table(save_formula(0))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *(
            ("a.csv", "x,y\n1,0\n".encode(encoding), "--encoding utf-16")
            for encoding in ("utf-16", "utf-16-le", "utf-16-be")
        ),
        ("a.csv.bz2", bz2.compress(b"x,y\n1,0\n"), ".bz2 compression is not supported"),
        ("a.csv", b"note\n" * 120 + b"x,y\n1,0\n", "the header is on line 121"),
        ("a.csv", b"\n" * 120 + b'"x";"y"\n1;0\n', "the header is on line 121"),
        ("a.dta", b"x,y\n1,0\n", "not a readable Stata file"),
        ("a.sas7bdat", b"x,y\n1,0\n", "not a readable SAS file"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refusal_names_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BinwrightError, match=message):
        read_table(tmp_path / name, ["y"])


def test_late_header_in_a_worksheet_is_reported(tmp_path):
    with pytest.raises(BinwrightError, match="the header is on line 121"):
        read_table(save_rows(tmp_path / "a.xlsx", [["note"]] * 120 + ROWS), ["y"])


def test_decimals_are_written_to_xlsx_as_numbers(tmp_path):
    long_amount = Decimal("1234567890123456.78")
    write_table(pa.table({"x": [Decimal("12.50"), long_amount]}), tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["x", 12.5, str(long_amount)]
