"""Groupings of levels that are not contiguous in event rate order."""

import numpy as np
import pytest

import binwright as bw
from binwright.formulations.grouping import partition_bound, regrouping, subsets
from tests.samples import assert_close, make_rows


def test_small_non_adjacent_levels_are_grouped():
    x, y = make_rows(("a", 10, 1), ("b", 80, 40), ("c", 10, 6))
    binning = bw.fit(x, y, method="milp", min_share=0.2)
    assert (binning.groups, binning.status, binning.gap) == ((("a", "c"), ("b",)), "optimal", 0)
    assert_close(binning.iv, 0.0596)
    assert bw.fit(x, y, min_share=0.2).n_bins == 1


def test_unordered_grouping_exceeds_iv_of_rate_order():
    events, non_events = [29, 50, 22, 61, 99, 16, 8], [99, 169, 53, 143, 222, 19, 6]
    x, y = make_rows(*zip("abcdefg", np.add(events, non_events), events, strict=True))
    unordered, ordered = (
        bw.fit(x, y, method=method, min_bins=3, max_bins=5) for method in ("milp", "dplc")
    )
    assert_close([unordered.iv, ordered.iv], [0.0552, 0.0498])
    assert unordered.iv <= ordered.bound


def make_categorical_sample(level_count, seed):
    rng = np.random.default_rng(seed)
    x = rng.choice(level_count, 6000, p=rng.dirichlet(np.full(level_count, 2)))
    return [f"L{level}" for level in x], rng.random(len(x)) < rng.uniform(0.05, 0.4, level_count)[x]


def compute_best_three_group_iv(x, y, min_share):
    """Return the highest IV of at most three groups, by enumerating all assignments."""
    codes = np.unique(x, return_inverse=True)[1]
    subset_counts = np.zeros((1, 2))
    for level in range(codes.max() + 1):
        level_counts = [((codes == level) & (y == event)).sum() for event in (0, 1)]
        subset_counts = np.vstack([subset_counts, subset_counts + level_counts])
    q, p = (np.maximum(subset_counts, 1e-9) / subset_counts[-1]).T
    iv = np.where(subset_counts.sum(axis=1) >= min_share * len(y), (p - q) * np.log(p / q), -np.inf)
    iv[0], masks, best_iv = 0, np.arange(len(iv)), -np.inf
    for first_mask in masks[1::2]:
        second_masks = masks[masks & first_mask == 0]
        best_iv = max(
            best_iv,
            iv[first_mask] + (iv[second_masks] + iv[masks[-1] - first_mask - second_masks]).max(),
        )
    return best_iv


def test_fourteen_levels_equal_brute_force():
    x, y = make_categorical_sample(14, seed=3)
    binning = bw.fit(x, y, method="milp", max_bins=3, min_share=0.3, min_level_rows=1)
    assert (binning.status, binning.gap) == ("optimal", 0)
    assert binning.iv == pytest.approx(compute_best_three_group_iv(x, y, 0.3))
    assert binning.iv > bw.fit(x, y, max_bins=3, min_share=0.3, min_level_rows=1).iv


@pytest.mark.parametrize("options", [{}, {"max_pvalue": 0.2}, {"trend": "descending"}])
def test_local_search_improves_iv_with_feasible_status(options):
    x, y = make_categorical_sample(20, seed=2)
    binning, ordered = (
        bw.fit(x, y, method=method, min_share=0.15, min_level_rows=10, **options)
        for method in ("milp", "dplc")
    )
    assert ordered.iv < binning.iv < binning.bound
    assert binning.status == "feasible"
    assert "not every grouping was searched" in binning.notes[-1]


def test_local_search_is_optimal_when_bound_is_attained():
    binning = bw.fit(*make_categorical_sample(40, seed=1), method="milp", min_share=0, max_bins=3)
    assert (binning.status, binning.gap) == ("optimal", 0)


def test_local_search_is_within_one_percent_of_optimum(monkeypatch):
    x, y = make_categorical_sample(12, seed=2)
    exact = bw.fit(x, y, method="milp", min_share=0.15)
    for module in subsets, regrouping:
        monkeypatch.setattr(module, "MAX_EXACT_LEVELS", 4)
    monkeypatch.setattr(partition_bound, "MAX_PARTITION_LEVELS", 4)
    assert 0.99 * exact.iv < bw.fit(x, y, method="milp", min_share=0.15).iv <= exact.iv + 1e-12


def test_local_search_finds_grouping_when_rate_order_is_infeasible():
    small_levels = [
        (f"{prefix}{index}", 10, events)
        for index in range(8)
        for prefix, events in (("l", 1), ("h", 6))
    ]
    x, y = make_rows(("large", 400, 200), *small_levels)
    binning = bw.fit(x, y, method="milp", min_share=0.25, min_bins=2)
    assert (binning.n_bins, binning.status) == (2, "feasible")
    assert bw.fit(x, y, min_share=0.25).n_bins == 1
