"""`--fixed-cuts`, `--cut-step` and `--bin-penalty`."""

from pathlib import Path

import pandas as pd
import pytest

import binwright as bw
from binwright.results.table import BinnedTable
from tests.fitting.test_cut_options import make_rising_column


@pytest.mark.parametrize("source", ["t.csv", "t.parquet --stream"])
def test_flags_give_the_bins_of_the_options(run, source):
    x, y = make_rising_column()
    table = pd.DataFrame({"a": x, "b": x, "level": (x // 30).astype(int).astype(str), "y": y})
    table["level"] = "L" + table["level"]
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet")
    flags = "--fixed-cuts a=18,65.5 --cut-step b=2.5 --cut-step 10 --bin-penalty 0.01"
    run(f"fit {source} --target y --out bins.json {flags}")
    binnings = BinnedTable.from_json(Path("bins.json").read_text()).binnings
    expected = bw.fit(x, y, fixed_cuts=[18, 65.5], cut_step=10, bin_penalty=0.01)
    assert (binnings["a"].cuts, binnings["a"].constraints) == (expected.cuts, expected.constraints)
    assert binnings["b"].cuts == bw.fit(x, y, cut_step=2.5, bin_penalty=0.01).cuts
    assert binnings["level"].n_bins > 1
