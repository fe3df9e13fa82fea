from dataclasses import dataclass, fields
from itertools import combinations

import numpy as np
import pytest

import binwright as bw
from binwright import heuristics
from binwright.core.constraints import PairConstraint, SumConstraint
from binwright.core.registry import get_method_name
from binwright.testing import find_violations

METHODS = {
    get_method_name(method_class()): method_class
    for method_class in map(vars(heuristics).get, heuristics.__all__)
}
parametrize_methods = pytest.mark.parametrize("method", METHODS)
parametrize_numerical_methods = pytest.mark.parametrize(
    "method",
    [
        name
        for name, method_class in METHODS.items()
        if "numerical" in method_class.capabilities.kinds
    ],
)


@dataclass(frozen=True)
class MaxWoEStep(PairConstraint):
    step: float

    def allows(self, left, right):
        return np.abs(right.woe - left.woe) <= self.step


class Concentration(SumConstraint):
    limit = 0.3

    def cost(self, bins):
        return bins.share**2


def make_column(kind, row_count=3000, level_count=12):
    rng = np.random.default_rng(0)
    x = rng.normal(size=row_count) + 4 * (rng.random(row_count) < 0.5)
    y = (rng.random(row_count) < 1 / (1 + np.exp(1.5 - x / 3))).astype(int)
    codes = np.interp(x, [-2, 6], [0, level_count - 1]).round().astype(int)
    return (x if kind == "numerical" else codes.astype(str)), y


def fit_each_kind(method, **options):
    for kind in METHODS[method].capabilities.kinds:
        x, y = make_column(kind)
        yield x, y, bw.fit(x, y, method=method, **options)


def test_sixteen_heuristics_are_exported():
    assert len(METHODS) == 16


def test_registration_order_is_alphabetical():
    names = [name for name in bw.methods()["name"] if name in METHODS]
    assert names == sorted(METHODS)


@parametrize_methods
def test_custom_constraints_are_satisfied(method):
    for *_, binning in fit_each_kind(method, min_bins=2, constraints=[MaxWoEStep(0.7)]):
        assert binning.n_bins > 1
        assert np.abs(np.diff(binning.woe[: binning.n_bins])).max() <= 0.7
    for x, _, binning in fit_each_kind(method, constraints=[Concentration()]):
        assert ((np.bincount(binning.transform(x, "index")) / len(x)) ** 2).sum() <= 0.3


@parametrize_methods
@pytest.mark.parametrize(
    "options",
    [{"max_share": 0.35}, {"min_bins": 5, "max_bins": 5}, {"min_bins": 3, "max_pvalue": 0.01}],
    ids=str,
)
def test_constraints_that_require_splits_are_satisfied(method, options):
    for x, y, binning in fit_each_kind(method, **options):
        assert binning.status == "feasible"
        assert not find_violations(binning, x, y, **options)


@parametrize_methods
def test_no_period_is_reversed(method):
    period = np.arange(3000) % 5
    for *_, binning in fit_each_kind(method, period=period, max_reversal_z=0, min_bins=2):
        counts = np.array(binning.period_counts[: binning.n_bins])
        assert (np.diff(counts[..., 1] / counts.sum(axis=-1), axis=0) >= 0).all()


@parametrize_methods
@pytest.mark.parametrize("weight", [0.25, 1024])
def test_result_is_invariant_to_weight_scale(method, weight):
    for x, y, unweighted in fit_each_kind(method):
        weighted = bw.fit(x, y, method=method, weights=np.full(len(y), weight))
        assert (weighted.cuts, weighted.groups) == (unweighted.cuts, unweighted.groups)


@parametrize_numerical_methods
@pytest.mark.parametrize(
    "transform",
    [
        lambda x: np.where(x > 5, np.inf, np.where(x < -1, -np.inf, x)),
        lambda x: np.where(x > 2, np.inf, -np.inf),
        lambda x: np.where(x > 6, 1.7e308, np.where(x < -2, -1.7e308, x)),
        lambda x: x * 1e-310,
        lambda x: np.maximum(x, 5),
    ],
    ids=["infinities", "only infinities", "outliers", "tiny", "heavy tie"],
)
def test_extreme_values_give_feasible_bins(method, transform):
    x, y = make_column("numerical")
    binning = bw.fit(transform(x), y, method=method, min_bins=2)
    assert not find_violations(binning, transform(x), y, min_bins=2)


@pytest.mark.parametrize(
    "method",
    [
        name
        for name, method_class in METHODS.items()
        if "categorical" in method_class.capabilities.kinds
    ],
)
@pytest.mark.parametrize("trend", ["auto", "descending", "none"])
def test_high_cardinality_column_gives_feasible_bins(method, trend):
    x, y = make_column("categorical", row_count=30_000, level_count=2000)
    binning = bw.fit(x, y, method=method, trend=trend)
    assert binning.n_bins > 1
    assert not find_violations(binning, x, y, trend=trend)


@parametrize_numerical_methods
def test_cuts_are_a_subset_of_candidates(method):
    x, y = make_column("numerical")
    binning = bw.fit(x.round(1), y, method=method, candidates=[0, 1, 2, 3.5], min_bins=2)
    assert set(binning.cuts) <= {0, 1, 2, 3.5}


@parametrize_methods
def test_invalid_tuning_option_error_names_the_option(method):
    for option in fields(METHODS[method]):
        for invalid_value in -1, np.nan, "3":
            with pytest.raises(bw.BinwrightError, match=option.name):
                METHODS[method](**{option.name: invalid_value})


def test_unsupported_kind_error_names_the_kind():
    with pytest.raises(bw.ColumnError, match="'ewb' does not handle categorical"):
        bw.fit(*make_column("categorical"), method="ewb")


def test_methods_give_distinct_results(real_table):
    table, layouts = real_table("hmeq"), {name: {} for name in METHODS}
    for name, x in table.X.items():
        for method, method_class in METHODS.items():
            if bw.problem(x, table.y).counts.kind in method_class.capabilities.kinds:
                binning = bw.fit(x, table.y, method=method)
                assert not find_violations(binning, x, table.y)
                layouts[method][name] = binning.cuts, binning.groups
    identical_pairs = [
        pair for pair in combinations(METHODS, 2) if layouts[pair[0]] == layouts[pair[1]]
    ]
    assert identical_pairs in ([], [("ga", "sab")])  # both may reach the optimum
