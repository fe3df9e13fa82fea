import dataclasses
import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import binwright as bw
from binwright import testing
from binwright.fitting.cut_rounding import find_shortest_decimal
from tests.cases import ABC, CASES
from tests.samples import (
    THREE_GROUP_IV,
    THREE_GROUP_WOE,
    assert_close,
    make_rows,
    make_three_groups,
)


@pytest.fixture(scope="module")
def logistic_sample():
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000)
    return x, (rng.random(5000) < 1 / (1 + np.exp(1.5 - x))).astype(int)


NUMBER_TYPES = {
    "tuple": tuple,
    "int8": lambda x: np.array(x, np.int8),
    "uint64": lambda x: np.array(x, np.uint64),
    "float16": lambda x: np.array(x, np.float16),
    "big-endian": lambda x: np.array(x, ">f8"),
    "strided": lambda x: np.array([x, x], float).T.copy()[:, 0],
    "one-column array": lambda x: np.array(x)[:, None],
    "one-column frame": lambda x: pd.DataFrame({"x": x}),
    "masked": np.ma.array,
    "nullable": lambda x: pd.Series(x, dtype="Int64"),
    "arrow-backed": lambda x: pd.Series(x, dtype="float64[pyarrow]"),
    "sparse": pd.arrays.SparseArray,
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow decimal": lambda x: pa.array([Decimal(v) for v in x], pa.decimal128(9, 2)),
    "decimals": lambda x: [Decimal(v) for v in x],
}


@pytest.mark.parametrize("convert", NUMBER_TYPES.values(), ids=NUMBER_TYPES)
def test_every_number_type_gives_the_same_binning(convert):
    x, y = make_three_groups()
    assert bw.fit(convert(x), convert(y), weights=convert([1] * 120)) == bw.fit(x, y)


@pytest.mark.parametrize(
    "x",
    [
        [1, 2, 3, None],
        [1, 2.0, 3, pd.NA],
        ["1", "2", " 3", "NA"],
        [1, 2, 3, " "],
        np.ma.array([1, 2, 3, 4], mask=[0, 0, 0, 1]),
        pl.Series([1, 2, 3, None]),
        pl.Series([1, 2, 3, np.nan], strict=False),
    ],
)
def test_each_spelling_of_missing_in_a_number_column(x):
    repeated = (
        [x[row] for row in range(4) for _ in range(40)]
        if isinstance(x, list)
        else x[np.arange(160) // 40]
    )
    binning = bw.fit(repeated, make_three_groups((1, 2, 3), (4, 40, 8))[1])
    assert (binning.cuts, binning.table["count"].tolist()) == ((1, 2), [40] * 4)
    assert binning.transform(x, "index").tolist() == [0, 1, 2, 3]


def test_codes_in_text_stay_levels():
    assert bw.fit(*make_three_groups(("007", "7", "NA"))).groups == (("007",), ("7",), ("NA",))
    assert bw.fit(*make_three_groups(("1", "2", "3"))).kind == "categorical"
    assert bw.fit(*make_three_groups(("1", "2", "3")), kind="numerical").cuts == (1, 2)


def test_number_codes_match_whatever_their_type():
    binning = bw.fit(*make_three_groups((10, 20, 30)), kind="categorical")
    assert_close(
        binning.transform(np.array([10.0, 20, 30, np.nan], np.float32)), [*THREE_GROUP_WOE, 0]
    )
    assert_close(binning.transform(["10", "20.0", "30", "NA"]), [*THREE_GROUP_WOE, 0])
    with pytest.raises(bw.ColumnError, match=r"were numbers .* got 'ten'"):
        binning.transform(["ten"])


@pytest.mark.parametrize(
    ("labels", "event"),
    [(("good", "bad"), "bad"), ((1, 0), 0), ((False, True), None), ((2.0, 1.0), np.int8(1))],
)
def test_event_selects_the_positive_label(labels, event):
    x, y = make_three_groups()
    assert_close(bw.fit(x, [labels[flag] for flag in y], event=event).woe[:3], THREE_GROUP_WOE)


def test_several_event_labels():
    x, y = make_three_groups()
    labels = [("paid", "open", "late", "lost")[2 * flag + row % 2] for row, flag in enumerate(y)]
    assert bw.fit(x, labels, event=["late", "lost"]) == bw.fit(x, y)


@pytest.mark.parametrize(
    "options",
    [
        {"min_bins": 6, "min_share": 0.16},
        {"min_bins": 5, "min_share": 0.2},
        {"max_share": 0.2},
        {"min_events": 150},
        {"min_non_events": 700},
        {"min_rate_gap": 0.12},
        {"max_pvalue": 1e-9},
        {"max_bins": 100, "min_share": 0, "trend": "none"},
        {"max_bins": 100, "min_share": 0, "max_pvalue": 0.01},
    ],
    ids=str,
)
def test_each_constraint_is_active_and_satisfied(logistic_sample, options):
    binning = bw.fit(*logistic_sample, **options)
    assert binning.status == "optimal"
    assert binning.cuts != bw.fit(*logistic_sample).cuts
    assert testing.find_violations(binning, *logistic_sample, **options) == []


def test_bin_at_exactly_min_share_is_allowed():
    assert bw.fit(*make_rows((1, 7, 5), (2, 93, 10)), min_share=0.07).n_bins == 2


def test_single_bin_below_min_share_has_a_note():
    binning = bw.fit(*make_rows((1, 2, 1), (2, 2, 0), (None, 196, 50)))
    assert binning.n_bins == 1
    assert "min_share=0.05" in binning.notes[0]


def test_given_candidates_are_not_refined(logistic_sample):
    x, _ = logistic_sample
    listed = bw.fit(*logistic_sample, candidates=[-1, 0, 1])
    assert (
        listed.table["count"][:4].tolist() == np.bincount(np.searchsorted([-1, 0, 1], x)).tolist()
    )
    assert bw.fit(*logistic_sample, candidates=4).table["count"].tolist() == [1250] * 4 + [0]
    assert listed.iv < bw.fit(*logistic_sample).iv <= listed.bound


def test_left_closed_bins():
    binning = bw.fit(*make_three_groups(), closed="left")
    assert binning.table["bin"][:3].tolist() == ["(-inf, 2)", "[2, 3)", "[3, inf)"]
    assert_close(binning.transform([1.99, 2, 3]), THREE_GROUP_WOE)
    assert_close(bw.fit(*make_three_groups(), cuts=[2, 3], closed="left").iv, THREE_GROUP_IV)


def test_missing_and_special_rows_can_join_the_nearest_bin():
    case = CASES["special and missing"]
    joined = bw.fit(case.x, case.y, special=-9, special_rule="nearest", missing_rule="nearest")
    assert joined.table["bin"].tolist() == [
        "(-inf, 1]",
        "(1, 2] or missing",
        "(2, inf) or special -9",
    ]
    assert joined.table["events"].tolist() == [4, 17, 39]
    assert_close(joined.transform([None, -9]), np.log([17 / 43 * 100 / 60, 39 / 21 * 100 / 60]))
    assert (joined.status, joined.bound) == ("feasible", None)
    assert bw.Binning.from_json(joined.to_json()) == joined


def test_missing_and_special_rows_can_take_a_given_woe():
    case = CASES["special and missing"]
    binning = bw.fit(case.x, case.y, special=[-9, -8], special_rule={-8: 2}, missing_rule=0.5)
    assert_close(binning.transform([-9, -8, None]), [1.6094, 2, 0.5])
    assert_close(binning.table["woe"][3:], [1.6094, 2, 0.5])


@pytest.mark.parametrize("code", ["-9", "-9.0", " -9"])
def test_special_rule_applies_to_a_number_given_as_text(code):
    case = CASES["special and missing"]
    binning = bw.fit(case.x, case.y, special=[code], special_rule={code: 2})
    assert binning.transform([-9]).tolist() == [2]


def test_special_values_in_a_text_column():
    x, y = make_three_groups(ABC, ("unknown", 20, 15), ("-9", 20, 5))
    binning = bw.fit(x, y, special=["unknown", -9])
    assert binning.groups == (("a",), ("b",), ("c",))
    assert binning.table["count"].tolist() == [40, 40, 40, 20, 20, 0]


def test_small_levels_are_pooled_and_larger_ones_grouped_by_rate():
    x, y = make_three_groups(ABC, ("p", 5, 5), ("q", 5, 0), ("r", 10, 1), ("s", 10, 6))
    binning = bw.fit(x, y, min_share=0.2)
    assert binning.groups == (("a", "r"), ("b",), ("c", "s"))
    assert binning.transform(["p", "q"], "index").tolist() == [2, 2]
    assert bw.fit(x, y, min_share=0.2, min_level_rows=1).groups[0] == ("a", "q", "r")
    assert bw.fit(x, y, min_share=0.2, trend="descending").groups == binning.groups[::-1]


def test_levels_that_differ_by_case_or_spaces_get_a_warning():
    with pytest.warns(bw.BinwrightWarning, match=r"'city'.*'Leeds', 'leeds '"):
        binning = bw.fit(*make_three_groups(("Leeds", "leeds ", "York")), name="city")
    assert binning.n_bins == 3


def test_frequency_weights_equal_repeated_rows(logistic_sample):
    x, y = (column[:600] for column in logistic_sample)
    weights = np.random.default_rng(1).integers(0, 4, 600)
    for options in {"min_events": 1}, {"min_events": 1, "max_pvalue": 0.01}:
        weighted = bw.fit(x, y, weights=weights, weight_kind="frequency", **options)
        repeated = bw.fit(x.repeat(weights), y.repeat(weights), **options)
        pd.testing.assert_frame_equal(weighted.table, repeated.table)


def test_class_weights_do_not_change_significance(logistic_sample):
    x, y = logistic_sample
    weighted = bw.fit(x, y, weights=np.where(y, 1, 20), max_pvalue=1e-6, min_share=0)
    assert weighted.cuts == bw.fit(x, y, max_pvalue=1e-6, min_share=0).cuts


def test_unequal_weights_reduce_the_effective_sample_size(logistic_sample):
    weights = np.random.default_rng(0).lognormal(size=5000)
    event_weights = weights[logistic_sample[1] == 1]
    effective = event_weights.sum() ** 2 / (event_weights**2).sum()
    assert bw.fit(*logistic_sample, weights=weights).totals.event_observations == pytest.approx(
        effective
    )


def test_float32_cuts_hold_however_the_column_is_read_later():
    x = np.array(make_three_groups((0.1, 0.2, 0.3))[0], np.float32)
    binning = bw.fit(x, make_three_groups()[1])
    for converted in x.astype(np.float64), [float(str(value)) for value in x]:
        assert (binning.transform(converted) == binning.transform(x)).all()
    assert_close(bw.fit(x, make_three_groups()[1], cuts=[0.1, 0.2]).iv, THREE_GROUP_IV)


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2, unique=True).map(sorted))
def test_a_cut_is_the_shortest_decimal_in_its_gap(gap):
    low, high = gap
    cut = find_shortest_decimal(low, high)
    assert low <= cut < high or high == -sys.float_info.max
    digits = len(Decimal(repr(cut)).normalize().as_tuple().digits)
    if digits > 1 and np.isfinite(gap).all():
        step = Decimal(1).scaleb(Decimal(repr(low)).adjusted() - digits + 2)
        assert not low <= float(Decimal(repr(low)).quantize(step, "ROUND_CEILING")) < high


def test_binning_is_immutable():
    binning = bw.fit(*make_three_groups())
    with pytest.raises(dataclasses.FrozenInstanceError):
        binning.woe = (0, 0, 0, 0)
    table = binning.table
    table.loc[0, "woe"] = 9
    assert_close(binning.table["woe"][:3], THREE_GROUP_WOE)
    assert pickle.loads(pickle.dumps(binning)) == binning


def test_repr_shows_status_and_table():
    lines = repr(bw.fit(*make_three_groups(), name="age")).splitlines()
    assert (
        lines[0]
        == "Binning of 'age' by dplc: 3 bins, trend ascending, IV 0.9736, optimal, gap 0.00%"
    )
    assert lines[2].split() == ["(-inf,", "1]", "40", "4", "0.1", "-1.5041", "0.5264"]


def test_fit_does_not_mutate_inputs(logistic_sample):
    x, y = (column.copy() for column in logistic_sample)
    weights = np.full(len(x), 0.3)
    bw.fit(x, y), bw.fit(x, y, weights=weights)
    assert (x == logistic_sample[0]).all()
    assert (weights == 0.3).all()


def test_the_main_path_loads_no_heavy_library():
    script = (
        "import sys, binwright as bw; assert 'numpy' not in sys.modules;"
        "bw.fit([1, 2, 3, 4], [0, 1, 0, 1]).table; bw.methods();"
        "print(*sorted({name.partition('.')[0] for name in sys.modules}))"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"sklearn", "matplotlib", "cvxpy", "pyomo", "highspy", "sqlglot"}


def test_every_public_name_resolves():
    assert all(getattr(bw, name) is not None for name in bw.__all__)
    assert bw.methods().columns.tolist() == ["name", "kinds", "targets", "exact", "summary"]


@pytest.mark.parametrize("options", [{"special": {"x": [0]}}, {"trend": {"x": "ascending"}}])
def test_option_by_column_names_overrides(options):
    with pytest.raises(bw.BinwrightError, match=r"cannot be a mapping.*overrides="):
        bw.WoEBinner(**options).fit({"x": [1, 2, 3, 4]}, [0, 1, 0, 1])
