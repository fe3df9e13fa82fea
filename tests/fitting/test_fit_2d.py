"""`bw.fit_2d` and its result, from the rows to JSON, SQL and the heat map."""

import json
import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import binwright as bw
from binwright.core.constraints import BinConstraint
from binwright.core.layout import Layout
from binwright.core.layout_2d import AxisLayout, Layout2D
from experiments.bench_surfaces import compare_rectangles


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 2)).round(3), columns=["age", "income"])
    frame["region"] = rng.choice(["north", "south", "it's east", "west"], len(frame))
    log_odds = frame["age"] * (1 + (frame["region"] == "west")) - frame["income"] - 1
    frame["y"] = (rng.logistic(size=len(frame)) < log_odds).astype(int)
    frame.loc[rng.random(len(frame)) < 0.2, "age"] = np.nan
    frame.loc[rng.random(len(frame)) < 0.05, "income"] = -9
    frame.loc[rng.random(len(frame)) < 0.05, "region"] = None
    return frame


PAIRS = [("age", "income"), ("region", "age"), ("income", "region")]


def fit_pair(rows, names, **options):
    return bw.fit_2d(rows[names[0]], rows[names[1]], rows["y"], special=[-9], **options)


def compute_iv(bin_indices, y):
    iv = 0.0
    for index in set(bin_indices):
        event_share = y[bin_indices == index].sum() / y.sum()
        non_event_share = (1 - y)[bin_indices == index].sum() / (1 - y).sum()
        iv += (event_share - non_event_share) * math.log(event_share / non_event_share)
    return iv


@pytest.mark.parametrize("method", ["dp", "milp"])
@pytest.mark.parametrize("seed", range(4))
def test_three_bins_equal_a_search_over_rows(seed, method):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 5, (2, 600))
    y = (rng.random(600) < rng.uniform(0.2, 0.8, (5, 5))[*x]).astype(int)
    splits = [column > cut for column in x for cut in range(4)]
    assignments = [
        np.where(side, 2, inner) for outer in splits for side in (outer, ~outer) for inner in splits
    ]
    expected = max(
        compute_iv(indices, y)
        for indices in assignments
        if np.unique(indices, return_counts=True)[1].min() >= 90
    )
    binning = bw.fit_2d(*x, y, max_bins=3, min_share=0.15, method=method)
    assert (binning.iv, binning.status) == (pytest.approx(expected), "optimal")


def test_refinement_finds_cuts_between_quantiles():
    x1, x2 = np.random.default_rng(0).integers(0, 200, (2, 20_000))
    binning = bw.fit_2d(x1, x2, (x1 > 61) ^ (x2 > 137), max_bins=4)
    assert (binning.layout.first.layout.cuts, binning.layout.second.layout.cuts) == ((61,), (137,))


@pytest.mark.parametrize("is_swapped", [False, True])
def test_levels_with_equal_rates_are_grouped_by_their_interaction(is_swapped):
    rng = np.random.default_rng(0)
    levels, x = rng.choice(list("abcdef"), 6000), rng.integers(0, 10, 6000)
    y = rng.random(6000) < np.where(np.isin(levels, list("ace")) ^ (x > 4), 0.7, 0.3)
    binning = bw.fit_2d(*((x, levels) if is_swapped else (levels, x)), y, max_bins=4)
    axis = binning.layout.second if is_swapped else binning.layout.first
    assert sorted(axis.layout.groups) == [("a", "c", "e"), ("b", "d", "f")]


def test_ordinal_axis_keeps_its_order(rows):
    order = ["young", "unused", "middle", "old"]
    groups = pd.cut(rows["age"], [-9, -0.5, -0.49999, 0.5, 9], labels=order)
    binning = bw.fit_2d(groups, rows["income"], rows["y"], trend=("ascending", "none"))
    assert [level for group in binning.layout.first.layout.groups for level in group] == order
    indices = binning.transform(groups, rows["income"], "index")
    assert (
        np.bincount(indices, minlength=len(binning.woe)).tolist() == binning.table["count"].tolist()
    )
    options = {"order": {"age": order}, "trend": ("ascending", "none")}
    assert bw.fit_2d(groups.astype(object), rows["income"], rows["y"], **options) == binning


def test_text_codes_of_a_numerical_column_are_special():
    x = ["NOHIT", "1", "2", "3"] * 50
    binning = bw.fit_2d(x, [1] * 200, [0, 1, 1, 0, 1] * 40, special={"x1": ["NOHIT"]})
    assert binning.layout.first.layout.kind == "numerical"
    assert binning.table["count"][binning.transform(["NOHIT"], [1], "index")].tolist() == [50]


@pytest.mark.parametrize("closed", ["right", "left"])
@pytest.mark.parametrize("names", PAIRS)
def test_table_equals_a_recount_of_the_transform(rows, names, closed):
    weights = np.random.default_rng(1).integers(0, 4, len(rows))
    binning = fit_pair(rows, names, weights=weights, closed=closed, min_share=0.05)
    table, indices = binning.table, binning.transform(rows[names[0]], rows[names[1]], "index")
    assert np.bincount(indices, weights, len(table)).tolist() == table["count"].tolist()
    assert (
        np.bincount(indices, weights * rows["y"], len(table)).tolist() == table["events"].tolist()
    )
    assert 1 < binning.n_bins <= 6
    assert table["share"][: binning.n_bins].min() >= 0.05
    assert table["bin"].is_unique
    assert binning.iv == pytest.approx(binning.value)
    assert binning.psi(rows[names[0]], rows[names[1]], weights) == pytest.approx(0)


def test_frequency_weights_equal_shuffled_repeated_rows(rows):
    weights = np.random.default_rng(1).integers(0, 4, len(rows))
    repeated = rows.loc[rows.index.repeat(weights)].sample(frac=1, random_state=0)
    weighted = fit_pair(rows, PAIRS[1], weights=weights, weight_kind="frequency")
    assert weighted == fit_pair(repeated, PAIRS[1])


def test_missing_and_special_values_have_separate_bins(rows):
    binning = fit_pair(rows, PAIRS[0], max_reserved_bins=1)
    labels = binning.transform([None, 0, None, None], [0, -9, -9, None], "bin")
    assert labels.tolist() == [
        "age: missing & income: any regular value",
        "age: any regular value & income: special -9",
        "age: missing & income: special -9",
        "age: missing & income: missing",
    ]
    low, high = fit_pair(rows, PAIRS[0]).transform([None, None], [-2, 2])
    assert low > 0 > high


@pytest.mark.parametrize("method", ["dp", "milp"])
@pytest.mark.parametrize(
    "trend", [("ascending", "descending"), "monotone", {"age": "ascending"}, "descending"]
)
def test_transform_follows_the_trend(rows, trend, method):
    binning = fit_pair(rows, PAIRS[0], trend=trend, method=method, candidates=6)
    x1, x2 = np.meshgrid(*[np.linspace(-3, 3, 80)] * 2, indexing="ij")
    woe = binning.transform(x1.ravel(), x2.ravel()).reshape(x1.shape)
    assert binning.status == "optimal"
    assert (np.diff(woe, axis=0) * (-1 if trend == "descending" else 1)).min() >= 0
    assert isinstance(trend, dict) or np.diff(woe, axis=1).max() <= 0


def test_objective_and_bin_constraints_are_applied(rows):
    class MaxRate(BinConstraint):
        def allows(self, bins):
            return bins.rate <= 0.6

    binning = fit_pair(rows, PAIRS[0], constraints=[MaxRate()], objective="js", min_events=40)
    regular = binning.table[: binning.n_bins]
    assert regular["event_rate"].max() <= 0.6 < fit_pair(rows, PAIRS[0]).table["event_rate"].max()
    assert regular["events"].min() >= 40
    assert binning.objective == "js"


def test_milp_timeout_keeps_the_guillotine_bins(rows):
    binning = fit_pair(rows, PAIRS[0], method="milp", time_limit=0)
    assert (binning.status, binning.iv) == ("feasible", fit_pair(rows, PAIRS[0]).iv)


@pytest.mark.parametrize(
    ("x1", "x2"),
    [
        ([1] * 40, ["a"] * 40),
        ([1, None] * 20, [None, 2] * 20),
        ([-np.inf, np.inf, 0.0, 1e300] * 10, np.float32([0.1, 0.2] * 20)),
        ([True, False] * 20, [f"id{index}" for index in range(40)]),
    ],
)
def test_degenerate_columns_are_counted_completely(x1, x2):
    binning = bw.fit_2d(x1, x2, [0, 1, 1, 1, 0] * 8)
    counts = np.bincount(binning.transform(x1, x2, "index"), minlength=len(binning.table))
    assert counts.tolist() == binning.table["count"].tolist()
    assert np.isfinite(binning.woe).all()


@pytest.mark.parametrize("names", PAIRS)
@pytest.mark.parametrize("output", ["woe", "bin", "index"])
def test_sql_of_a_loaded_binning_equals_the_transform(rows, names, output, database):
    fitted = fit_pair(rows, names)
    binning = bw.Binning2D.from_json(fitted.to_json())
    assert binning == fitted
    new_rows = rows.replace({"region": {"south": "unknown"}})
    database.load_table(new_rows)
    actual = database.evaluate_expression(binning.to_sql(dialect=database.dialect, output=output))
    assert actual == fitted.transform(new_rows[names[0]], new_rows[names[1]], output).tolist()


def test_unseen_level_has_zero_woe(rows):
    binning = fit_pair(rows, PAIRS[1])
    outputs = [binning.transform(["new"], [0], output)[0] for output in ("woe", "bin", "index")]
    assert outputs == [0, "unseen", -1]


def test_rare_levels_are_pooled_and_not_saved_by_name(rows):
    rare = rows.assign(region=rows["region"].mask(rows.index < 40, "rare" + rows.index.astype(str)))
    binning = fit_pair(rare, PAIRS[1])
    assert "rare1" not in binning.to_json()
    indices = binning.transform(["rare1", "new"], [0, 0], "index")
    assert indices[0] == indices[1] >= 0
    worst = fit_pair(rare, PAIRS[1], unseen_rule="worst")
    assert worst.transform(["new"], [0])[0] == max(worst.woe[: worst.n_bins])


def test_damaged_cell_table_is_rejected(rows):
    document = json.loads(fit_pair(rows, PAIRS[0]).to_json())
    document["layout"]["cell_bins"][0][0] = 99
    with pytest.raises(bw.BinwrightError, match="cell_bins"):
        bw.Binning2D.from_json(json.dumps(document))


def test_labels_of_bins_that_are_not_rectangles():
    first = AxisLayout("a", Layout("numerical", cuts=(1.0, 2.0), joined=(0,)))
    second = AxisLayout("b", Layout("numerical", cuts=(5.0,)))
    assert Layout2D(first, second, ((0, 0, 0), (0, 0, 0), (1, 0, 0))).labels == (
        "a: (-inf, 2] or missing & b: any; or a: (2, inf) & b: (5, inf) or missing",
        "a: (2, inf) & b: (-inf, 5]",
    )


@pytest.mark.parametrize("metric", ["event_rate", "woe"])
def test_heat_map_annotates_each_nonempty_bin(rows, metric):
    binning, ax = fit_pair(rows, PAIRS[1]), Figure().subplots()
    binning.plot(metric, ax)
    assert len(ax.texts) == (binning.table["count"] > 0).sum()
    assert (ax.get_xlabel(), ax.get_ylabel()) == PAIRS[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_bins": 21}, "max_bins must be a whole number from 1 to 20"),
        ({"max_pvalue": 0.05}, "unknown option of fit_2d 'max_pvalue'"),
        ({"trend": "peak"}, "unknown trend 'peak'"),
        ({"trend": {"ages": "ascending"}}, "did you mean 'age'"),
        ({"candidates": 41}, "number of candidates"),
        ({"constraints": [bw.MaxConcentration(0.5)]}, "BinConstraint"),
        ({"max_share": 0.1, "min_share": 0}, "found no rectangles"),
        ({"weights": [1, 2]}, "unequal lengths"),
    ],
)
def test_invalid_options_are_rejected(rows, options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        fit_pair(rows, PAIRS[0], **options)


def test_invalid_columns_are_rejected():
    with pytest.raises(bw.ColumnError, match="'x2': every value is missing"):
        bw.fit_2d([1, 2], [None, None], [0, 1])
    with pytest.raises(bw.BinwrightError, match="unequal lengths"):
        bw.fit_2d([1, 2], [1, 2], [0, 1]).transform([1], [1, 2])


def test_iv_is_not_below_optbinning(each_real_table):
    X, y = each_real_table.X[:3000].select_dtypes("number"), np.asarray(each_real_table.y)[:3000]
    for first, second in list(combinations(X.columns[:3], 2))[:2]:
        actual, peer = compare_rectangles(X[first], X[second], y)
        assert actual >= peer - 1e-9


@pytest.mark.parametrize("has_interaction", [False, True])
def test_many_levels_are_merged_unless_they_interact(has_interaction):
    rng = np.random.default_rng(0)
    codes, x = rng.integers(60, size=10_000), rng.normal(size=10_000)
    y = rng.logistic(size=10_000) < 2 * x * np.where(has_interaction & (codes % 2), -1, 1)
    binning = bw.fit_2d("L" + codes.astype(str), x, y)
    assert ("60 levels were merged" in str(binning.notes)) != has_interaction
    assert binning.iv > 1.3


@pytest.mark.parametrize("step", [1, -1])
def test_automatic_min_share_isolates_a_rare_segment(step):
    rng = np.random.default_rng(0)
    columns = (np.arange(10_000) < 200).astype(int), rng.normal(size=10_000)
    y = rng.random(10_000) < np.where(columns[0], 0.8, 0.05)
    assert bw.fit_2d(*columns[::step], y, min_share="auto").iv > 0.8
    assert bw.fit_2d(*columns[::step], y, min_share=0.05).iv < 0.1


@pytest.mark.parametrize("attribute", ["lower", "upper", "start", "by_period"])
def test_constraint_on_interval_attributes_is_rejected(rows, attribute):
    class IntervalConstraint(BinConstraint):
        def allows(self, bins):
            return getattr(bins, attribute) > 0

    with pytest.raises(bw.BinwrightError, match=f"reads `bins.{attribute}`.*fit_2d"):
        fit_pair(rows, PAIRS[0], constraints=[IntervalConstraint()])


def test_psi_rejects_columns_in_different_row_orders(rows):
    binning = bw.fit_2d(rows["age"], rows["income"], rows["y"])
    with pytest.raises(bw.BinwrightError, match="same index labels in a different order"):
        binning.psi(rows["age"], rows["income"].sort_values())
