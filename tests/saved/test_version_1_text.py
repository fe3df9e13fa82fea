"""Models in format version 1 read text as the release that saved them did."""

import json

import pandas as pd
import pytest

import binwright as bw
from binwright.cli.new_rows import read_fitted_columns
from binwright.files.reading.source import read_table
from binwright.results.binning_format import migrate_binning_v1
from tests.samples import make_rows


def fit_as_version_1(low, high):
    document = json.loads(bw.fit(*make_rows((low, 100, 10), (high, 100, 40))).to_json())
    return bw.Binning.from_json(json.dumps(migrate_binning_v1(document)))


def transform_file(binning, path, text):
    path.write_text(text)
    column = read_fitted_columns(read_table(path, ["x"]), {"x": binning})["x"]
    return binning.transform(column, "index").tolist()


def test_three_decimals_beside_an_integer_are_a_decimal(tmp_path):
    binning = fit_as_version_1(2, 400)
    assert binning.transform(pd.Series(["1.126", "476"]), "index").tolist() == [0, 1]
    assert transform_file(binning, tmp_path / "new.tsv", "id\tx\na\t1.126\nb\t476\n") == [0, 1]


@pytest.mark.parametrize("text", ["id;x\na;1.126\nb;476\n", "id\tx\na\t1,126\nb\t476\n"])
def test_text_that_was_ambiguous_is_still_refused(tmp_path, text):
    with pytest.raises(bw.BinwrightError, match="decimals or thousands"):
        transform_file(fit_as_version_1(2, 400), tmp_path / "new.csv", text)


def test_booleans_in_a_file_do_not_match_yes_and_no(tmp_path):
    text = "id,x\na,True\nb,False\nc,Yes\n"
    assert transform_file(fit_as_version_1("No", "Yes"), tmp_path / "new.csv", text) == [-1, -1, 1]


@pytest.mark.parametrize("fixture", ["duckdb_database", "sqlite_database"])
def test_yes_and_no_get_no_bin_of_a_boolean_feature(request, fixture):
    binning, database = fit_as_version_1(False, True), request.getfixturevalue(fixture)
    with pytest.raises(bw.ColumnError, match="numbers or booleans in the training data"):
        binning.transform(["Yes", "No"])
    database.load_table({"x": ["Yes", "No"]})
    assert database.evaluate_expression(binning.to_sql(dialect=database.dialect)) == [None, None]
