"""A column whose type or size differs between fitting and scoring."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import binwright as bw

Y = np.concatenate([np.arange(40) < event_count for event_count in (4, 12, 24)])
EXPECTED_WOE = pytest.approx([-1.5041, -0.1542, 1.0986], abs=1e-4)


def fit_three_groups(*values, **options):
    return bw.fit([value for value in values for _ in range(40)], Y, **options)


@pytest.mark.parametrize("convert", [list, lambda values: values.astype(">f4")])
def test_float32_values_equal_their_cuts_in_any_container(convert):
    assert (
        fit_three_groups(0.1, 0.2, 0.3).transform(convert(np.float32([0.1, 0.2, 0.3])))
        == EXPECTED_WOE
    )


def test_numeric_levels_passed_as_text_keep_their_bins():
    binning = fit_three_groups(1, 2, "x")
    assert binning.transform(["1", "2", "x"]) == EXPECTED_WOE
    assert binning.transform([7, "y"], "bin").tolist() == ["unseen", "unseen"]


def test_transform_of_empty_polars_frame_is_empty():
    table = pl.DataFrame({"x": np.repeat(["a", "b", "c"], 40)})
    assert bw.WoEBinner().fit(table, Y).transform(table[:0]).shape == (0, 1)


def test_decimal_text_without_missing_tokens_is_numerical():
    amounts = np.arange(120) * 1.25 + 1
    assert bw.fit(pd.Series(amounts).astype(str), Y).cuts == bw.fit(amounts, Y).cuts != ()


@pytest.mark.parametrize("template", ["{:d}", "1{:03d}.10", "0{:d}.5"])
def test_numeric_codes_as_text_are_categorical(template):
    assert bw.fit([template.format(index) for index in range(120)], Y).kind == "categorical"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"n": 1, "t": "a"}, r"'n'.*for one row, pass \[1\]"),
        ({"n": [1, 2], "t": ["a"]}, "unequal lengths: column 'n' has 2 rows, column 't' has 1"),
    ],
)
def test_malformed_mapping_error_names_the_column(columns, message):
    table = {"n": np.repeat([1, 2, 3], 40), "t": np.repeat(["a", "b", "c"], 40)}
    with pytest.raises(bw.BinwrightError, match=message):
        bw.WoEBinner().fit(table, Y).transform(columns)
