"""Triple constraints and the convex and concave trends, against a plain-loop search."""

from itertools import pairwise

import numpy as np
import pytest

import binwright as bw
from binwright.core.constraints import TripleConstraint
from binwright.core.registry import METHODS, Capabilities, Proposal
from tests.enumeration import TARGET_TYPES, find_best_score, make_column

EXACT_METHODS = ["dplc", "mblp", "milp"]


class NoSpike(TripleConstraint):
    def __init__(self, limit):
        self.limit = limit

    def allows(self, left, middle, right):
        return abs(2 * middle.mean - left.mean - right.mean) <= self.limit


def get_second_differences(means):
    return [a - 2 * b + c for a, b, c in zip(means, means[1:], means[2:], strict=False)]


def has_curvature(means, sign):
    return all(sign * value >= -1e-12 for value in get_second_differences(means)) and all(
        left != right for left, right in pairwise(means)
    )


def get_means(binning, x, y):
    indices = binning.transform(x, output="index")
    return [y[indices == index].mean() for index in range(binning.n_bins)]


@pytest.mark.parametrize("target_type", TARGET_TYPES)
@pytest.mark.parametrize(("trend", "sign"), [("convex", 1), ("concave", -1)])
@pytest.mark.parametrize("method", EXACT_METHODS)
def test_curvature_equals_enumeration(method, trend, sign, target_type):
    for seed in range(24 if method == "dplc" else 4):
        x, y, options = make_column(seed, target_type, 10)
        gap, min_bins = (0.0, 0.03)[seed % 2], (1, 1, 3)[seed % 3]

        def is_feasible(cuts, means, shares, gap=gap, min_bins=min_bins):
            has_gaps = all(abs(right - left) >= gap for left, right in pairwise(means))
            is_large = min(shares) >= 0.04 and len(means) >= min_bins
            return has_gaps and is_large and has_curvature(means, sign)

        expected = find_best_score(x, y, target_type, np.unique(x)[:-1], 6, is_feasible)
        if expected is not None:
            options |= {"min_rate_gap": gap, "min_bins": min_bins, "min_share": 0.04}
            binning = bw.fit(x, y, method=method, trend=trend, **options)
            assert (binning.value, binning.status) == (pytest.approx(expected, abs=1e-9), "optimal")


@pytest.mark.parametrize("target_type", TARGET_TYPES)
@pytest.mark.parametrize("trend", ["none", "ascending", "peak", "convex"])
@pytest.mark.parametrize("method", EXACT_METHODS)
def test_custom_triple_constraint_equals_enumeration(method, trend, target_type):
    limit = 0.9001 if target_type == "continuous" else 0.1501

    def is_feasible(cuts, means, shares):
        signs = "".join("u" if b > a else "d" if b < a else "=" for a, b in pairwise(means))
        has_shape = {
            "none": True,
            "ascending": set(signs) <= {"u"},
            "peak": "=" not in signs and "du" not in signs,
            "convex": has_curvature(means, 1),
        }[trend]
        return has_shape and all(abs(value) <= limit for value in get_second_differences(means))

    for seed in range(10 if method == "dplc" else 2):
        x, y, options = make_column(seed, target_type)
        options |= {"min_share": 0, "trend": trend, "constraints": [NoSpike(limit)]}
        expected = find_best_score(x, y, target_type, np.unique(x)[:-1], 6, is_feasible)
        assert bw.fit(x, y, method=method, **options).value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("method", bw.methods()["name"].tolist())
def test_every_method_is_convex_or_refuses_by_name(method, loans):
    x, y = loans["age"].to_numpy(float), loans["bad"].to_numpy()
    problem = bw.problem(x, y, trend="convex")
    if METHODS[method].capabilities.get_unsupported_reason(problem):
        with pytest.raises(bw.ColumnError, match=f"{method}.*(trend='convex'|numerical columns)"):
            bw.fit(x, y, trend="convex", method=method)
        return
    binning = bw.fit(x, y, trend="convex", method=method)
    assert binning.n_bins > 1 or method == "ldb"  # the density has one mode
    assert has_curvature(get_means(binning, x, y), 1)
    assert binning.constraints.count("trend='convex'") == 1


@pytest.mark.parametrize("method", ["dplc", "milp", "sab", "ga", "cm"])
def test_triple_constraint_holds_on_levels(method):
    x, y, _ = make_column(3, value_count=7)
    binning = bw.fit(x, y, kind="categorical", method=method, constraints=[NoSpike(0.02)])
    assert binning.n_bins > 1
    assert max(map(abs, get_second_differences(get_means(binning, x, y))), default=0) <= 0.02


def test_means_on_a_straight_line_are_convex_and_concave():
    x = np.repeat([1, 2, 3, 4], 100)
    y = np.concatenate([np.arange(100) < events for events in (10, 20, 30, 40)])
    assert [bw.fit(x, y, trend=trend).n_bins for trend in ("convex", "concave")] == [4, 4]


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1e9)])
def test_convex_cuts_do_not_depend_on_the_unit_of_the_target(scale, offset):
    x, y, options = make_column(5, "continuous", 30)
    expected = bw.fit(x, y, trend="convex", **options).cuts
    assert bw.fit(x, scale * y + offset, trend="convex", **options).cuts == expected


def test_too_many_triples_are_refused():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=3000), rng.random(3000) < 0.3
    with pytest.raises(bw.ColumnError, match=r"triples of bins.*reduce `candidates`"):
        bw.fit(x, y, trend="none", candidates=220, constraints=[NoSpike(1e-3)])


def test_evaluator_rejects_a_violated_triple():
    class AllCuts:
        capabilities = Capabilities(constraints=METHODS["milp"].capabilities.constraints)

        def solve(self, problem, rng):
            return Proposal([1, 2, 3])

    x = np.repeat([1, 2, 3, 4], 100)
    y = np.concatenate([np.arange(100) < events for events in (10, 40, 50, 55)])
    with pytest.raises(bw.ColumnError, match="break trend='convex'"):
        bw.fit(x, y, trend="convex", method=AllCuts())
