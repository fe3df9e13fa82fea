"""Files that a release saved, in a directory for each format version. They must keep opening."""

from pathlib import Path

import pandas as pd
import pytest

import binwright as bw
from tests.samples import assert_close

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))
AGES, AGE_WOE = [1, 2, 3, -9, None], (-1.6864, -0.3365, 0.9163, 1.6094, -0.5878)


@pytest.fixture(params=VERSIONS, ids=lambda directory: directory.name)
def read_saved(request):
    return lambda name: (request.param / f"{name}.json").read_text(encoding="utf-8")


def test_released_binning_loads(read_saved):
    binning = bw.Binning.from_json(read_saved("binning"))
    assert_close(binning.transform(AGES), AGE_WOE)
    assert binning.period_table.groupby("period")["count"].sum().to_dict() == {2020: 80, 2021: 80}


def test_released_table_loads(read_saved):
    binner = bw.WoEBinner.from_json(read_saved("table"))
    assert_close(binner.transform({"age": AGES, "grade": ["a"] * 5})[:, 0], AGE_WOE)
    assert binner.binnings_["grade"].groups == (("a",), ("b",), ("c",))


def test_released_scorecard_loads(read_saved):
    points = bw.Scorecard.from_json(read_saved("scorecard")).points(
        pd.DataFrame({"grade": [*"abcz"]})
    )
    assert points == pytest.approx([550.52, 511.57, 475.42, 507.12], abs=0.01)
