import gzip
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from binwright.base.errors import BinwrightError, BinwrightWarning
from binwright.files.reading import options as reading
from binwright.files.reading.options import ReadOptions
from binwright.files.reading.source import read_table

CLEAN_CSV = "amount,home,y\n1200.5,rent,1\n80,own,0\n,rent,0\n"
EXPECTED_COLUMNS = {"amount": [1200.5, 80, None], "home": ["rent", "own", "rent"], "y": [1, 0, 0]}


@pytest.fixture
def load_table(tmp_path):
    def load_table(text, name="loans.csv", expected_columns=("y",), **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, expected_columns, ReadOptions(**options))

    return load_table


def read_columns(source, names=EXPECTED_COLUMNS):
    return {name: source.read_column(name).to_pylist() for name in names}


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN_CSV,
        CLEAN_CSV.rstrip(),
        "\ufeff" + CLEAN_CSV,
        CLEAN_CSV.replace("\n", "\r\n"),
        CLEAN_CSV.replace("\n", "\r"),
        CLEAN_CSV.replace(",", "\t"),
        CLEAN_CSV.replace(",", "|"),
        CLEAN_CSV.replace(",", ";").replace(".", ","),
        CLEAN_CSV.replace(",", ";").replace("1200.5", "1.200,5"),
        CLEAN_CSV.replace("1200.5", '"1,200.5"'),
        CLEAN_CSV.replace(",", ", ").replace("own", '"own"'),
        CLEAN_CSV.replace("\n", ",\n"),
        CLEAN_CSV.replace("\n80", "\n   \n\n80") + "\n\n",
        CLEAN_CSV.replace("amount,home,y", "AMOUNT ,Home ,Y "),
        CLEAN_CSV.replace("\n,", "\nNA,"),
        "sep=;\n" + CLEAN_CSV.replace(",", ";"),
        "Loans, as of March\n\n" + CLEAN_CSV,
        "Target,y,,\nRows,3,,\n" + CLEAN_CSV.replace("\n", ",a\n"),
    ],
)
def test_csv_dialects_give_identical_columns(load_table, text):
    assert read_columns(load_table(text)) == EXPECTED_COLUMNS


@pytest.mark.parametrize("name", ["it's [a] *?.CSV", "loans.txt", "займы.csv"])
def test_file_names_are_not_glob_patterns(load_table, name):
    assert read_columns(load_table(CLEAN_CSV, name)) == EXPECTED_COLUMNS


def test_every_format_gives_the_same_columns(load_table, tmp_path):
    pq.write_table(pa.table(EXPECTED_COLUMNS), tmp_path / "a.parquet")
    rows = [["Loans"], [], list(EXPECTED_COLUMNS), *zip(*EXPECTED_COLUMNS.values(), strict=True)]
    save_workbook(tmp_path / "a.xlsx", notes=[["about", "this"]], data=rows)
    assert (
        read_columns(load_table(gzip.compress(CLEAN_CSV.encode()), "a.csv.gz")) == EXPECTED_COLUMNS
    )
    assert read_columns(read_table(tmp_path / "a.parquet")) == EXPECTED_COLUMNS
    assert read_columns(read_table(tmp_path / "a.xlsx", ["y"])) == EXPECTED_COLUMNS


def test_empty_rows_are_dropped_with_warning(load_table):
    with pytest.warns(BinwrightWarning, match="2 empty rows"):
        assert read_columns(load_table(CLEAN_CSV + ",,\n , ,\n")) == EXPECTED_COLUMNS


def test_label_equal_to_target_name_is_not_header(load_table):
    assert (
        load_table(",x,default\n0,1,Default\n1,2,Paid\n", expected_columns=["default"]).row_count
        == 2
    )


@pytest.mark.parametrize("text", ["x\n1,5\n\n3\n\n", 'x\n"1,5"\n""\n3'])
def test_empty_line_in_single_column_file_is_missing(load_table, text):
    assert load_table(text, expected_columns=["x"]).read_column("x").to_pylist() == [1.5, None, 3]


def test_quoted_line_breaks_stay_in_their_cell_across_blocks(load_table):
    source = load_table('"the\nnote",n,y\n' + '"one, two\nthree",1,0\n' * 300_000)
    assert source.row_count == 300_000
    assert source.get_raw_column("the note").unique().to_pylist() == ["one, two\nthree"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        (" \n\n", "the file is empty"),
        ("x,y\n", "no rows"),
        ("x,y", "no rows"),
        ("x,x,y\n1,2,3\n", "repeats 'x'"),
        ("Title\nx,z,y\n1,2,0\n1,2,3,0\n", "line 4 has 4 cells where the header has 3"),
        ("x,z,y\n1,2,0\n1,0\n1,2,0\n", "line 3 has 2 cells"),
        ('y,x\n0,a\n1,"b\n0,c\n1,d\n', "quote opened in data row 2 of column 'x'"),
        ('y,x,z\n0,"a,1\n1,b,1\n0,"c",1\n', "quote opened in data row 1"),
        ('x,y\n"a,1\n"b,0\nc,1\n', "quote opened in data row 1"),
        (CLEAN_CSV + "Total,,1\n", "--footer-rows 1"),
        (CLEAN_CSV + "(3 rows)\n", "--footer-rows"),
        ("x,y\né,1\n".encode("cp1252"), "--encoding"),
        (",".join(map(str, range(20_001))) + "\n1\n", "limit is 20,000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_malformed_csv_raises_with_cause(load_table, text, message):
    with pytest.raises(BinwrightError, match=r"cannot read .*loans\.csv") as error_info:
        load_table(text)
    assert message in str(error_info.value)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet", "a.xlsx", "a.xls"])
def test_corrupt_file_raises(load_table, name):
    with pytest.raises(BinwrightError, match="cannot read"):
        load_table(gzip.compress(CLEAN_CSV.encode())[:-12], name)


def test_footer_rows_and_encoding_options(load_table):
    assert (
        read_columns(load_table(CLEAN_CSV + "\nTotal,,1\r\n(3 rows)\n,,\n", footer_rows=2))
        == EXPECTED_COLUMNS
    )
    assert load_table(CLEAN_CSV + "Total,,1\n", footer_rows=0).row_count == 4
    assert (
        read_columns(load_table(CLEAN_CSV.encode("utf-16"), encoding="utf-16")) == EXPECTED_COLUMNS
    )


def test_uncompressed_size_is_limited(load_table, monkeypatch):
    monkeypatch.setattr(reading, "MAX_UNCOMPRESSED_BYTES", 1000)
    with pytest.raises(BinwrightError, match="save it as Parquet"):
        load_table(gzip.compress(b"x,y\n" + b"1,0\n" * 1000), "a.csv.gz")


def test_ambiguous_sheet_requires_sheet_option(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", one=[["y"], [1]], two=[["y"], [0], [1], ["Sum"]])
    with pytest.raises(BinwrightError, match="'one', 'two'; name one with --sheet"):
        read_table(path, ["y"])
    assert read_table(path, ["y"], ReadOptions(sheet="two", footer_rows=1)).row_count == 2


def test_worksheet_cell_types_are_preserved(tmp_path):
    rows = [["code", "flag", "day", "ratio"]] + [["007", True, date(2024, 1, 31), 1.25]] * 10
    source = read_table(
        save_workbook(tmp_path / "a.xlsx", a=[*rows, ["8", False, None, "#DIV/0!"]])
    )
    assert source.read_column("code").to_pylist()[-2:] == ["007", "8"]
    assert source.read_column("flag").to_pylist()[-2:] == [True, False]
    assert source.read_dates("day").to_pylist()[-2:] == [date(2024, 1, 31), None]
    with pytest.raises(BinwrightError, match=r"'#DIV/0!' .data row 11. is not a number"):
        source.read_column("ratio")


def test_merged_cell_is_repeated_in_each_row(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [], [None, "home", "y"], [None, "rent", 1], [None, None, 0], [None, None, 0]:
        workbook.active.append(row)
    workbook.active.merge_cells("B3:B4")
    workbook.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").read_column("home").to_pylist() == ["rent", "rent", None]


def test_valid_multiline_field_is_kept_with_warning(load_table):
    with pytest.warns(BinwrightWarning, match="read as one cell"):
        assert load_table('x,y\n"High St,\nLeeds",1\n').row_count == 1


@pytest.mark.parametrize("text", ["x,y\n1,Default\n2,Paid\n", "x,y\n" + "a,Default\nb,Paid\n" * 3])
def test_label_passed_as_target_does_not_change_header(load_table, text):
    assert load_table(text, expected_columns=["Default"]).column_names == ["x", "y"]
