"""SAS and Stata files, in the forms in which those programs save them."""

import struct
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from binwright.base.errors import BinwrightError
from binwright.files.reading.options import ReadOptions
from binwright.files.reading.source import read_table


def write_file(path, columns, **options):
    getattr(pyreadstat, f"write_{path.suffix[1:]}")(pd.DataFrame(columns), path, **options)
    return path


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("sas7bdat", {}),
        ("sas7bdat", {"row_compress": True}),
        ("sas7bdat", {"is_64bit": False}),
        *(("dta", {"version": version}) for version in (8, 12, 13, 14, 15)),
    ],
    ids=str,
)
def test_file_gives_numbers_levels_and_dates(tmp_path, suffix, options):
    days = [date(2024, 1, day) for day in (1, 2, 3)]
    columns = {"x": [1.5, None, 3], "city": ["Zürich", "", "Bern"], "day": days}
    source = read_table(write_file(tmp_path / f"a.{suffix}", columns, **options))
    assert source.read_column("x").to_pylist() == [1.5, None, 3]
    assert source.read_column("city").to_pylist() == ["Zürich", None, "Bern"]
    assert source.read_dates("day").to_pylist() == days


def test_rows_that_sas_marked_as_deleted_are_left_out(tmp_path):
    columns = {"name": [letter * 99 for letter in "abc"]}
    path = write_file(tmp_path / "a.sas7bdat", columns, row_compress=True)
    content = bytearray(path.read_bytes())
    # The flags of a compressed row's pointer are 4 and 1, and those of a deleted one 5 and 1.
    content[content.index(b"\x04\x01" + bytes(6))] = 5
    struct.pack_into("<q", content, content.index(b"\xf7\xf7\xf7\xf7") + 56, 1)  # deleted row count
    path.write_bytes(content)
    assert read_table(path).read_column("name").to_pylist() == columns["name"][1:]


@pytest.mark.parametrize(
    ("suffix", "display_format", "number", "expected"),
    [
        *(
            ("sas7bdat", display_format, 22_000, date(2020, 3, 26))
            for display_format in [
                "DATE9.",
                "YYMMN6.",
                "MONYY7.",
                "YYQ6.",
                "NLDATE20.",
                "EURDFDD10.",
                "YEAR4.",
            ]
        ),
        ("sas7bdat", "DATETIME20.", 22_000 * 86_400 + 0.5, date(2020, 3, 26)),
        ("sas7bdat", "DTDATE9.", -1, date(1959, 12, 31)),
        ("dta", "%tdDD/NN/CCYY", 22_000, date(2020, 3, 26)),
        ("dta", "%-td", -1, date(1959, 12, 31)),
        ("dta", "%tC", 22_000.5 * 86_400_000, date(2020, 3, 26)),
        ("dta", "%tw", 60 * 52 + 2, date(2020, 1, 15)),
        ("dta", "%tm", 722, date(2020, 3, 1)),
        ("dta", "%tq", 241, date(2020, 4, 1)),
        ("dta", "%th", 121, date(2020, 7, 1)),
    ],
)
def test_number_with_a_date_format_is_a_date(tmp_path, suffix, display_format, number, expected):
    formats = {"day": display_format}
    path = write_file(tmp_path / f"a.{suffix}", {"day": [number, None]}, variable_format=formats)
    assert read_table(path).read_dates("day").to_pylist() == [expected, None]


@pytest.mark.parametrize(
    ("suffix", "display_format"),
    [("sas7bdat", "DOLLAR12.2"), ("sas7bdat", "MONTHSF."), ("dta", "%12.2fc"), ("dta", "%ty")],
)
def test_number_with_another_format_stays_a_number(tmp_path, suffix, display_format):
    formats = {"x": display_format}
    path = write_file(tmp_path / f"a.{suffix}", {"x": [2020.0]}, variable_format=formats)
    assert read_table(path).read_column("x").to_pylist() == [2020]


@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([1, 2, 3, None], {1: "own", 2: "rent"}, ["own", "rent", "3", None]),
        ([1, 2, 3], {1: "own", 2: "other", 3: "other"}, ["own", "other", "other"]),
        ([1, 2], {1: "", 2: "rent"}, ["1", "rent"]),
        ([0.5, 7], {-9: "refused"}, [0.5, 7]),
        (np.array([0.1, -9], np.float32), {-9: "refused"}, ["0.1", "refused"]),
    ],
)
def test_stata_value_labels_replace_their_codes(tmp_path, values, labels, expected):
    pd.DataFrame({"x": values}).to_stata(tmp_path / "a.dta", value_labels={"x": labels})
    assert read_table(tmp_path / "a.dta").read_column("x").to_pylist() == expected


@pytest.mark.parametrize(("encoding", "text"), [("cp1251", "Москва"), ("latin-1", "Zürich")])
def test_old_stata_file_is_read_in_the_given_encoding(tmp_path, encoding, text):
    path = write_file(tmp_path / "a.dta", {"city": ["abcdef"]}, version=12)
    path.write_bytes(path.read_bytes().replace(b"abcdef", text.encode(encoding)))
    with pytest.raises(BinwrightError, match="--encoding cp1252"):
        read_table(path)
    source = read_table(path, options=ReadOptions(encoding=encoding))
    assert source.read_column("city").to_pylist() == [text]


@pytest.mark.parametrize("suffix", ["sas7bdat", "dta"])
def test_truncated_file_is_rejected(tmp_path, suffix):
    path = write_file(tmp_path / f"a.{suffix}", {"x": np.arange(3_000.0)})
    content = path.read_bytes()
    for size in [*range(0, len(content), 1_024), len(content) - 5]:
        path.write_bytes(content[:size])
        with pytest.raises(BinwrightError, match="not a readable"):
            read_table(path)
