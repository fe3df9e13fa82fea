"""Period labels are sorted in time order."""

import numpy as np
import pytest

from binwright.core.periods import have_chronological_order, read_periods

CHRONOLOGICAL_LABELS = [
    ["Dec-99", "Jan-18", "Feb-18", "Oct-18", "Jan-19"],
    ["Q3 2021", "Q4 2021", "Q1 2022"],
    ["Q4-21", "Q1-22", "q2 FY22"],
    ["4Q21", "1Q22"],
    ["H2/2021", "H1/2022"],
    ["2021Q4", "2022Q1"],
    ["21Q4", "22Q1"],
    ["FY21 Q4", "FY22 Q1"],
    ["Q4 FY21/22", "Q1 FY22/23"],
    ["W9-21", "W52-21", "W01-22"],
    ["M12 21", "M1 22"],
    ["2021M9", "2021M10", "2022M1"],
    ["2021 Sept", "2021 October", "2022 Jan"],
    ["W9 2021", "W10 2021", "W1 2022"],
    ["January", "February", "March", "April"],
    ["P2", "P9", "P10", "P110"],
    ["2011-12", "2012-13"],
    ["-1", "2", "10", "2000"],
    [-1, 2, 10],
    [112023, 122023, 12024],
    [41899, 42005, 42100],
]


@pytest.mark.parametrize("expected", CHRONOLOGICAL_LABELS, ids=str)
def test_labels_are_sorted_in_time_order(expected):
    values = expected[::-1] * 2
    codes, labels = read_periods(values)
    assert list(labels) == expected
    assert np.array(labels)[codes].tolist() == values
    assert have_chronological_order(labels)


@pytest.mark.parametrize("expected", [["Autumn 2021", "Spring 2021"], ["Marne", "Mayo", "North"]])
def test_other_words_are_sorted_alphabetically_and_have_no_time_order(expected):
    assert list(read_periods(expected[::-1])[1]) == expected
    assert not have_chronological_order(expected)


@pytest.mark.parametrize(
    "labels", [["12/23", "01/24"], ["P12-23", "P1-24"], ["Nov", "Dec", "Jan"]], ids=str
)
def test_labels_with_an_ambiguous_year_have_no_time_order(labels):
    assert not have_chronological_order(labels)
