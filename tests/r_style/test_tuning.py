"""Each control that tunes a method has an effect on every such method."""

from dataclasses import fields

import numpy as np
import pytest

import binwright as bw
from binwright.core.registry import METHODS
from binwright.r_style.control import FIELD_BY_KEY
from binwright.r_style.settings import TUNING_FIELDS

CONTRASTING_VALUES = {
    "pvalue_threshold": (1e-9, 0.9),
    "lambda": (0, 1000),
    "min_iv_gain": (0, 0.5),
    "max_depth": (1, 10),
    "max_n_prebins": (3, 50),
}
CONTROL_METHOD_PAIRS = [
    (key, name)
    for key in CONTRASTING_VALUES
    for name, method in METHODS.items()
    if FIELD_BY_KEY[key] in {field.name for field in fields(method)}
]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, level = rng.normal(size=(2, 6000))
    x += rng.choice([-3, 0, 2, 5], len(x))
    y = rng.random(len(x)) < 1 / (1 + np.exp(1 - x / 2 - level))
    return {"number": x, "level": "band " + (level * 15).round().astype(str), "y": y}


def fit_binning(table, method, control):
    feature = "number" if "numerical" in METHODS[method].capabilities.kinds else "level"
    result = bw.obwoe(table, "y", feature, method, min_bins=1, max_bins=12, control=control)
    return result.binnings[feature]


def fit_layout(table, method, control):
    return fit_binning(table, method, control).layout


def fit_trace(table, method, **control):
    """Return the search trace, which is more sensitive to the controls than the final bins."""
    return fit_binning(table, method, {"min_bads": 0} | control).details["trace"]


def test_each_tuning_control_belongs_to_a_method():
    assert {field.name for method in METHODS.values() for field in fields(method)} >= TUNING_FIELDS


@pytest.mark.parametrize(("key", "method"), CONTROL_METHOD_PAIRS)
def test_the_control_changes_the_bins(table, key, method):
    base_control = {"min_bads": 0, "bin_cutoff": 0.02}
    first, second = (
        fit_layout(table, method, base_control | {key: value}) for value in CONTRASTING_VALUES[key]
    )
    assert first != second


def test_max_iterations(table):
    assert len(fit_trace(table, "sab", max_iterations=7)["best"]) == 1 + 7
    assert len(fit_trace(table, "sab")["best"]) == 1 + 1000


def count_accepted_losses(table, start=0, **control):
    return np.count_nonzero(np.diff(fit_trace(table, "sab", **control)["current"][start:]) < -1e-9)


def test_initial_temperature(table):
    assert count_accepted_losses(table, initial_temperature=0) == 0
    assert count_accepted_losses(table, initial_temperature=1e6) > 100


def test_cooling_rate(table):
    assert count_accepted_losses(table, 100, initial_temperature=1e6, cooling_rate=0.5) == 0
    assert count_accepted_losses(table, 100, initial_temperature=1e6, cooling_rate=1) > 100


def test_max_generations(table):
    assert [len(fit_trace(table, "ga", max_generations=n)["best"]) for n in (2, 9)] == [
        1 + 2,
        1 + 9,
    ]


def test_population_size(table):
    """The population size changes the mean fitness from the first generation on."""
    means = {fit_trace(table, "ga", population_size=size)["mean"][0] for size in (2, 20, 200)}
    assert len(means) == 3


def test_mutation_rate(table):
    unmutated, mutated = (fit_trace(table, "ga", mutation_rate=rate)["mean"] for rate in (0, 1))
    assert unmutated[0] == mutated[0]
    assert unmutated[-1] != mutated[-1]


@pytest.mark.parametrize(
    "method", sorted(name for name in METHODS if METHODS[name].capabilities.exact)
)
def test_max_n_prebins_limits_the_cuts_of_exact_methods(table, method):
    assert len(fit_layout(table, method, {"max_n_prebins": 3}).cuts) == 2


def test_ewb_ignores_max_n_prebins(table):
    expected = bw.fit(table["number"], table["y"], method="ewb", max_bins=12, trend="monotone")
    assert fit_layout(table, "ewb", {"min_bads": 0, "max_n_prebins": 3}) == expected.layout


def test_a_method_object_keeps_its_tuning_unless_a_control_is_given(run_obwoe):
    shallow = METHODS["ivb"](max_depth=1)
    assert run_obwoe("utilization", shallow).binnings["utilization"].n_bins == 2
    assert run_obwoe("utilization", shallow, max_depth=5).binnings["utilization"].n_bins > 2
