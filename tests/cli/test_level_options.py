"""`--ordinal`, `--unseen-rule` and `--min-share` on the command line."""

from pathlib import Path

import pandas as pd
import pytest

from binwright.results.table import BinnedTable
from tests.fitting.test_min_share import FLAG, TARGET
from tests.fitting.test_ordinal import CATEGORY, GROUPS, ORDER, RANKS, Y
from tests.results.test_unseen_levels import make_employers

MONTHS = ["Jan", "Feb", "Mar", "Apr"]


def fit_binning(run, arguments):
    run(f"fit {arguments} --target y --out bins.json")
    (binning,) = BinnedTable.from_json(Path("bins.json").read_text()).binnings.values()
    return binning


@pytest.mark.parametrize("source", ["t.csv", "t.parquet", "t.parquet --stream"])
def test_ordinal_option_declares_the_order(run, source):
    table = pd.DataFrame({"x": CATEGORY.astype(str), "y": Y})
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet")
    arguments = f"{source} --trend ascending --ordinal 'x={', '.join(ORDER)}'"
    assert fit_binning(run, arguments).groups == GROUPS


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_ordered_parquet_columns_keep_their_order(run, stream):
    months = pd.Categorical(MONTHS * 100, MONTHS, ordered=True)
    pd.DataFrame({"x": CATEGORY, "y": Y, "month": months}).to_parquet("t.parquet")
    binning = fit_binning(run, f"t.parquet {stream} --trend ascending --period month")
    assert (binning.groups, binning.periods) == (GROUPS, tuple(MONTHS))


def test_ordinal_codes_pass_through_every_command(run):
    pd.DataFrame({"x": RANKS, "y": Y}).to_csv("t.csv", index=False)
    options = "t.csv --ordinal x=4,3,2,1,0"
    assert fit_binning(run, f"{options} --trend descending").groups == ((4,), (3, 2, 1), (0,))
    for command in "screen", "stability", "compare --feature x --method cm":
        run(f"{command} {options} --target y")
    run("scorecard t.csv --target y --bins bins.json --out card.json")
    run("score card.json t.csv --out scores.csv")
    assert pd.read_csv("scores.csv")["score"].nunique() == 3
    assert (
        "leaves out the levels 4" in run("fit t.csv --target y --ordinal x=0,1,3", fails=True).err
    )


@pytest.mark.parametrize(("option", "bin_count"), [("auto", 2), ("0.05", 1)])
def test_min_share_takes_auto_or_a_number(run, option, bin_count):
    pd.DataFrame({"x": FLAG, "y": TARGET}).to_csv("t.csv", index=False)
    assert fit_binning(run, f"t.csv --min-share {option}").n_bins == bin_count


def test_rare_levels_are_not_saved_and_unseen_rule_applies(run):
    table, target = make_employers(0, 2000)
    table.assign(y=target).to_csv("t.csv", index=False)
    assert fit_binning(run, "t.csv --unseen-rule=-0.5").transform(["new"]) == [-0.5]
    assert "oneoff" not in Path("bins.json").read_text()
    fit_binning(run, "t.csv --unseen-rule error")
    assert "unseen_rule='error'" in run("apply bins.json t.csv --out woe.csv", fails=True).err
