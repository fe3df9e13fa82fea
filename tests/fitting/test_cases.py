import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import binwright as bw
from tests.cases import ABC, CASES
from tests.samples import (
    THREE_GROUP_IV,
    THREE_GROUP_WOE,
    assert_close,
    make_rows,
    make_three_groups,
)


def parse_strict_json(text):
    return json.loads(text, parse_constant=lambda token: pytest.fail(f"{token} in JSON"))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_table_transform_and_reloaded_json_agree(case):
    fitted = case.fit()
    parse_strict_json(fitted.to_json())
    reloaded = bw.Binning.from_json(fitted.to_json())
    assert reloaded.to_json() == fitted.to_json()
    for binning in fitted, reloaded:
        table = binning.table
        assert_close(binning.transform(case.probes), case.woe)
        assert_close([binning.iv, table["iv"].sum()], case.iv)
        assert table["bin"].is_unique
        index = binning.transform(case.x, "index")
        assert_close(np.bincount(index, case.weights, len(table)), table["count"])
        assert (binning.transform(case.x) == table["woe"].to_numpy()[index]).all()
        assert (binning.transform(case.x, "bin") == table["bin"].to_numpy()[index]).all()


@pytest.mark.parametrize("name", ["close values", "neighbouring floats", "infinities"])
def test_printed_bounds_are_the_exact_bounds(name):
    binning, x = CASES[name].fit(), np.array(CASES[name].x)
    printed_text = [float(label[:-1].split(", ")[1]) for label in binning.table["bin"][:2]]
    assert np.searchsorted(printed_text, x).tolist() == [0] * 40 + [1] * 40 + [2] * 40


@pytest.mark.parametrize("convert", [list, np.array, pa.array, lambda x: pd.array(x, "Int64")])
def test_integers_too_large_for_floats_are_refused(convert):
    x, y = make_three_groups((2**53, 2**53 + 1, 2**53 + 2))
    with pytest.raises(bw.ColumnError, match=r"'account'.*subtract an offset"):
        bw.fit(convert(x), y, name="account")
    assert_close(bw.fit(convert(x), y, kind="categorical").iv, THREE_GROUP_IV)


@pytest.mark.parametrize(
    "convert",
    [
        lambda dates: dates,
        lambda dates: dates.tz_localize("UTC"),
        lambda dates: list(dates.date),
        lambda dates: pl.Series(list(dates.date)),
        lambda dates: dates - dates[0],
    ],
)
def test_dates_are_refused_with_the_remedy(convert):
    x, y = make_three_groups(("2021-01-01", "2021-02-01", "2021-03-01"))
    with pytest.raises(bw.ColumnError, match=r"'opened'.*derive a number"):
        bw.fit(convert(pd.to_datetime(x)), y, name="opened")


def test_special_and_missing_values_have_separate_bins():
    binning = CASES["special and missing"].fit()
    assert binning.transform([1, 2, 3, -9, None], "index").tolist() == [0, 1, 2, 3, 4]
    assert binning.table["kind"].tolist() == ["regular"] * 3 + ["special", "missing"]
    assert binning.table["count"].tolist() == [40, 40, 40, 20, 20]


def test_smoothing_does_not_change_counts():
    table = CASES["pure missing bin"].fit().table
    assert (table["events"].sum(), table["non_events"].sum()) == (40, 90)


def test_a_large_pure_bin_is_flagged_unless_forbidden():
    case = CASES["pure segment"]
    assert case.fit().table["pure"].tolist() == [True, False, False]
    assert "pure" in case.fit().notes[0]
    assert bw.fit(case.x, case.y, min_events=1, min_non_events=1).n_bins == 1


TEXT_TYPES = {
    "object": lambda x: pd.Series(x, dtype=object),
    "string": lambda x: pd.Series(x, dtype="string"),
    "python string": lambda x: pd.Series(x, dtype="string[python]"),
    "category": lambda x: pd.Categorical(x, categories=["z", "c", "b", "a"]),
    "unicode": np.array,
    "variable width": lambda x: np.array(x, np.dtypes.StringDType()),
    "polars": pl.Series,
    "polars category": lambda x: pl.Series(x, dtype=pl.Categorical),
    "polars enum": lambda x: pl.Series(x, dtype=pl.Enum(["z", "c", "b", "a"])),
    "arrow chunks": lambda x: pa.chunked_array([x[:2], x[2:]]),
    "arrow dictionaries": lambda x: pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in (x[:2], x[2:])]
    ),
}


@pytest.mark.parametrize("convert", TEXT_TYPES.values(), ids=TEXT_TYPES)
def test_all_text_types_give_equal_results(convert):
    x, y = make_three_groups(ABC)
    is_ordered = isinstance(getattr(convert(x), "dtype", None), pl.Enum)
    binning = bw.fit(convert(x), y, kind="categorical" if is_ordered else None)
    assert binning == bw.fit(x, y)
    assert_close(binning.transform(convert([*ABC, "z"])), [*THREE_GROUP_WOE, 0])


def test_missing_labels_are_an_error():
    x, y = make_three_groups()
    with pytest.raises(bw.BinwrightError, match=r"'default' is missing .* in 5 rows"):
        bw.fit([*x, *[2] * 5], pd.Series([*y, *[np.nan] * 5], name="default"))


def test_rows_pair_by_position():
    x, y = make_three_groups()
    assert_close(
        bw.fit(pd.Series(x), pd.Series(y, index=range(619, 499, -1))).woe[:3], THREE_GROUP_WOE
    )


@pytest.mark.parametrize("values", [(1, 2, 3), ABC])
def test_result_is_invariant_to_row_order(values):
    x, y = map(np.array, make_three_groups(values))
    weights = np.random.default_rng(0).lognormal(size=120)
    orders = [np.random.default_rng(seed).permutation(120) for seed in range(20)]
    assert {y[order[0]] for order in orders} == {0, 1}
    assert len({bw.fit(x[order], y[order]).to_json() for order in orders}) == 1
    assert (
        len({bw.fit(x[order], y[order], weights=weights[order]).to_json() for order in orders}) == 1
    )


def test_fresh_processes_fit_and_load_the_same_bins():
    script = (
        "import sys, binwright as bw; from tests.cases import CASES;"
        "print(CASES['text that looks missing'].fit().to_json(), end='');"
        "print(bw.Binning.from_json(sys.stdin.read()).to_json(), end='')"
    )
    saved = CASES["NumPy codes in manual groups"].fit().to_json()
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed_text = subprocess.check_output(
            [sys.executable, "-c", script], input=saved, env=environment, text=True
        )
        assert printed_text == CASES["text that looks missing"].fit().to_json() + saved


def test_weighted_counts_are_not_rounded():
    events = CASES["weights of 0.3 on 1"].fit().table["events"]
    np.testing.assert_allclose(events, [1.2, 3.6, 7.2, 0], rtol=1e-12)


def test_manual_cuts_are_kept_even_around_an_empty_bin():
    binning = CASES["empty manual bin"].fit()
    assert (binning.cuts, binning.status, binning.bound) == ((1, 1.5, 2), "manual", None)
    assert binning.table["count"].tolist() == [40, 0, 40, 40, 0]


def test_only_min_bins_is_relaxed_and_never_silently():
    x, y = make_three_groups()
    with pytest.warns(bw.BinwrightWarning, match=r"'age'.*min_bins=2.*trend='descending'"):
        relaxed = bw.fit(x, y, name="age", trend="descending", min_bins=2)
    assert (relaxed.status, relaxed.n_bins) == ("relaxed", 1)
    single_bin = bw.fit(x, y, trend="descending")
    assert (single_bin.status, single_bin.n_bins, single_bin.iv, single_bin.gap) == (
        "optimal",
        1,
        0,
        0,
    )


def test_trend_is_selected_by_objective_not_slope():
    case = CASES["slope against the best trend"]
    assert (case.fit().trend, case.fit().cuts) == ("descending", (1,))
    assert_close(bw.fit(case.x, case.y, trend="ascending").iv, 0.0889)
    automatic = bw.fit(case.x, case.y)
    assert (automatic.trend, automatic.n_bins) == ("valley", 5)
    assert_close(automatic.iv, 0.6613)


def test_the_bound_covers_groupings_that_rate_order_misses():
    three = bw.fit(*make_rows(("a", 10, 1), ("b", 80, 40), ("c", 10, 6)), min_share=0.2)
    assert three.iv == 0
    assert three.bound >= 0.0596
    events, non_events = (29, 50, 22, 61, 99, 16, 8), (99, 169, 53, 143, 222, 19, 6)
    x, y = make_rows(
        *((k, e + n, e) for k, e, n in zip("abcdefg", events, non_events, strict=True))
    )
    seven = bw.fit(x, y, min_bins=3, max_bins=5)
    assert_close(seven.iv, 0.0498)
    assert seven.bound == pytest.approx(0.0552, abs=5e-5)


def test_identifier_column_gets_a_note():
    assert any("identifier" in note for note in CASES["identifier"].fit().notes)
