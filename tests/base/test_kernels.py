"""Interpreted and compiled kernels give identical results, and each input gets the right tier."""

import sys
from copy import deepcopy
from itertools import count

import numpy as np
import pytest

import binwright as bw
from binwright.base.arrays import compile_kernel, compile_subroutine, compile_tiered_kernel
from binwright.base.kernel_cache import create_dispatcher
from binwright.base.kernels import MAX_INTERPRETED_ELEMENTS, Kernel, Searched

FIT_OPTIONS = [
    {},
    {"trend": "monotone", "max_bins": 5, "special": [0]},
    {"trend": "none", "max_bins": 3, "min_share": 0},
    {"trend": "peak", "max_bins": 4, "max_pvalue": 0.2},
]


def assert_identical(actual, expected):
    if isinstance(expected, tuple):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_identical(actual_item, expected_item)
    else:
        actual, expected = np.asarray(actual), np.asarray(expected)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert actual.tobytes() == expected.tobytes()


def generate_columns(risk, rng):
    special_values = [np.nan, np.inf, -np.inf, 0.0, -0.0]
    yield np.where(rng.random(len(risk)) < 0.3, rng.choice(special_values, len(risk)), risk)
    yield np.round(risk * 3)
    yield risk.astype(np.float32)
    yield np.tanh(risk) * np.finfo(float).max
    yield risk * 1e-320
    yield np.full(len(risk), np.nan)
    yield np.array(list("abcdef"))[(risk * 2).astype(int) % 6]


def test_both_tiers_give_identical_results(monkeypatch, loans):
    bw.Scorecard().fit(*loans)  # imports the modules that define tiered kernels
    modules = [module for name, module in sys.modules.items() if name.startswith("binwright.")]
    kernels = {
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, Kernel) and value.is_tiered
    }
    called_kernels = set()

    def compare_tiers(kernel):
        def call_both_tiers(*arguments):
            called_kernels.add(kernel)
            copies = deepcopy(arguments)
            expected = kernel.get_dispatcher()(*arguments)
            with np.errstate(all="ignore"):
                actual = kernel.function(*copies)
            assert_identical((actual, *copies), (expected, *arguments))
            return expected

        return call_both_tiers

    for kernel in kernels:
        monkeypatch.setattr(kernel, "__call__", compare_tiers(kernel))
    rng = np.random.default_rng(0)
    risk = rng.normal(size=300)
    y = rng.random(300) < 1 / (1 + np.exp(-risk))
    for x in generate_columns(risk, rng):
        for index, options in enumerate(FIT_OPTIONS):
            weights = rng.uniform(0.1, 3, 300) if index % 2 else None
            bw.fit(x, y, weights=weights, **options).transform(x)
    X, y = loans[0][:300], loans[1][:300]
    bw.Scorecard(max_bins=3).fit(X, y).points(X)
    assert not {kernel.__name__ for kernel in kernels - called_kernels}


def count_above_first(values, thresholds: Searched[np.ndarray]):
    total = 0
    for value in values:
        total += 1 if value * 1e308 > thresholds[0] else 0
    return total


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize(
    ("decorator", "budget", "size", "is_interpreted"),
    [
        (compile_tiered_kernel, 100.0, MAX_INTERPRETED_ELEMENTS, True),
        (compile_tiered_kernel, 100.0, MAX_INTERPRETED_ELEMENTS + 1, False),
        (compile_tiered_kernel, 0.0, 1, False),
        (compile_kernel, 100.0, 1, False),
    ],
)
def test_only_a_small_call_within_the_budget_is_interpreted(
    monkeypatch, empty_cache, decorator, budget, size, is_interpreted
):
    monkeypatch.setattr(Kernel, "interpreter_budget", budget)
    kernel = decorator(count_above_first)
    assert kernel(np.full(size, 10.0), np.zeros(10**5)) == size  # the overflow gives no warning
    assert bool(kernel.get_dispatcher().signatures) != is_interpreted


def test_a_kernel_is_compiled_once_the_budget_is_exhausted(monkeypatch, empty_cache):
    monkeypatch.setattr(Kernel, "interpreter_budget", 0.15)
    monkeypatch.setattr("binwright.base.kernels.thread_time", count(step=0.1).__next__)
    kernel = compile_tiered_kernel(count_above_first)
    signature_counts = []
    for _ in range(3):
        assert kernel(np.ones(2), np.zeros(1)) == 2
        signature_counts.append(len(kernel.get_dispatcher().signatures))
    assert signature_counts == [0, 0, 1]


def test_a_cached_kernel_is_not_interpreted_once_numba_is_imported(monkeypatch, empty_cache):
    compile_kernel(count_above_first)(np.ones(2), np.zeros(1))
    monkeypatch.setattr(Kernel, "interpreter_budget", 100.0)
    kernel = compile_tiered_kernel(count_above_first)
    assert kernel(np.ones(2), np.zeros(1)) == 2
    assert kernel.get_dispatcher().stats.cache_hits.total() == 1


def test_a_subroutine_declared_during_a_dispatcher_creation_is_registered(monkeypatch, empty_cache):
    def add_one(value):
        return value + 1

    def create_during_import(*arguments, **options):
        dispatcher = create_dispatcher(*arguments, **options)
        compile_subroutine(add_one)  # as an import in another thread does
        return dispatcher

    with monkeypatch.context() as patch:
        patch.setattr("binwright.base.kernel_cache.create_dispatcher", create_during_import)
        compile_kernel(count_above_first).get_dispatcher()
    assert compile_kernel(lambda value: add_one(value))(1) == 2
