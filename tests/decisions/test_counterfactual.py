"""Counterfactuals against brute force."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.decisions.change_search import search_changes
from binwright.decisions.states import Factor, maximize_points

SCALES = {"age": 8, "debt": 1, "income": 2}


def list_cuts(card, name):
    layouts = [card.binnings_[name].layout]
    for term in card.card_.interactions:
        axes = term.binning.layout.first, term.binning.layout.second
        layouts += [axis.layout for axis in axes if axis.name == name]
    return sorted({cut for layout in layouts for cut in layout.cuts})


def enumerate_rows(card, row):
    """Every row whose numbers are current or next to a cut, with its score, count and distance."""
    values = {"region": list("abcd")} | {
        name: [row[name], *(cut + step for cut in list_cuts(card, name) for step in (0, 1e-9))]
        for name in SCALES
    }
    rows = pd.DataFrame(product(*values.values()), columns=list(values))
    is_changed = rows.ne(row) & rows.notna()
    distances = {
        name: (abs(rows[name] - row[name]) / scale).fillna(1) for name, scale in SCALES.items()
    }
    distance = (pd.DataFrame(distances).assign(region=1) * is_changed).sum(axis=1)
    return rows.assign(score=card.points(rows), count=is_changed.sum(axis=1), distance=distance)


@pytest.mark.filterwarnings("ignore:.*in training")
@pytest.mark.parametrize("is_restricted", [False, True])
def test_result_matches_brute_force(card, loans, is_restricted):
    X = loans[0]
    limits = {"immutable": ["age"], "directions": {"debt": "increase"}} if is_restricted else {}
    for index in [*range(4), X["income"].isna().idxmax()]:
        row = X.loc[index]
        rows = enumerate_rows(card, row)
        if is_restricted:
            rows = rows[(rows["age"] == row["age"]) & (rows["debt"] >= row["debt"])]
        for target_score in np.linspace(card.points(X.loc[[index]])[0], rows["score"].max(), 6):
            result = card.find_counterfactual(row, target_score, scales=SCALES, **limits)
            best = rows[rows["score"] >= target_score - 1e-9].sort_values(["count", "distance"])
            expected = best[["count", "distance"]].iloc[0].tolist()
            assert [len(result.changes), result.distance] == pytest.approx(expected, abs=1e-6)
            assert card.points({**row, **result.changes})[0] == result.score >= target_score - 1e-9
        with pytest.raises(bw.BinwrightError, match="highest reachable") as info:
            card.find_counterfactual(row, rows["score"].max() + 0.01, **limits)
        assert float(str(info.value).split()[-1]) == pytest.approx(rows["score"].max(), abs=1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_search_matches_brute_force_with_linked_interactions(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 5, 6)
    pairs = {tuple(sorted(rng.choice(6, 2, replace=False).tolist())) for _ in range(seed % 8)}
    scopes = [*((index,) for index in range(6)), *pairs]
    factors = [Factor(scope, rng.integers(-9, 9, sizes[list(scope)]) * 1.0) for scope in scopes]
    distances = [np.append(0.0, rng.integers(5, size=size - 1)) for size in sizes]

    def evaluate(choices):
        score = sum(points[tuple(choices[index] for index in scope)] for scope, points in factors)
        distance = sum(distances[index][choice] for index, choice in enumerate(choices))
        return np.count_nonzero(choices), distance, -score

    results = [evaluate(choices) for choices in product(*map(range, sizes))]
    initial_score, max_score = -results[0][2], -min(result[2] for result in results)
    assert maximize_points(factors) == max_score
    for target in np.linspace(initial_score, max_score, 5):
        choices = search_changes(factors, distances, target - initial_score)
        assert evaluate(choices) == min(result for result in results if -result[2] >= target)
    assert search_changes(factors, distances, max_score - initial_score + 1) is None


def test_default_distance_is_the_share_of_rows_passed():
    x = np.repeat(np.arange(1, 101), 20)
    y = np.tile(np.arange(20), 100) < 12 - 3 * ((x - 1) // 25)
    card = bw.Scorecard(cuts=[25, 50, 75]).fit({"x": x}, y)
    result = card.find_counterfactual({"x": 40}, card.points({"x": 100})[0])
    assert (result.changes, result.distance) == ({"x": 76}, pytest.approx(0.35))


@pytest.mark.parametrize("closed", ["right", "left"])
def test_new_value_is_regular(closed):
    x = np.repeat([5, 10, 20], 100)
    y = np.tile(np.arange(100), 3) < np.repeat([20, 1, 50], 100)
    card = bw.Scorecard(cuts=[10], special=[10], closed=closed).fit({"x": x}, y)
    assert card.find_counterfactual({"x": 20}, card.points({"x": 5})[0]).changes == {"x": 9}


def test_ordinal_feature_follows_its_direction():
    levels = pd.Categorical(np.repeat(["low", "mid", "high"], 200), ["low", "mid", "high"], True)
    y = np.tile(np.arange(200), 3) < np.repeat([100, 50, 10], 200)
    card = bw.Scorecard().fit({"x": levels}, y)
    target_score = card.points({"x": "mid"})[0]
    result = card.find_counterfactual({"x": "low"}, target_score, directions={"x": "increase"})
    assert (result.changes, result.distance) == ({"x": "mid"}, pytest.approx(1 / 3))
    with pytest.raises(bw.BinwrightError, match="highest reachable"):
        card.find_counterfactual({"x": "low"}, target_score, directions={"x": "decrease"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"immutable": ["agee"]}, "did you mean 'age'"),
        ({"directions": {"age": "up"}}, "unknown direction"),
        ({"directions": {"region": "increase"}}, "numerical or an ordinal"),
        ({"scales": {"age": 0}}, "scale of 'age'"),
        ({}, "one row, got 2"),
    ],
)
def test_invalid_arguments_are_rejected(card, loans, options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        card.find_counterfactual(loans[0][:2], 600, **options)


def test_row_may_be_an_array(card, loans):
    row = loans[0].iloc[0]
    expected = card.find_counterfactual(row, 580).changes
    assert card.find_counterfactual(row.to_numpy(), 580).changes == expected
