"""Compare the searches of `Counts` with scans over all rows."""

import numpy as np
import pytest

import binwright as bw

PROBES = np.array([2.5, -np.inf, 7.0, 7.0, np.inf, 0.0, 39.0, 6.5, -1.0, 38.5, 20.0])


@pytest.fixture(params=[False, True], ids=["unweighted", "weighted"])
def sample(request):
    rng = np.random.default_rng(0)
    x = np.append(rng.integers(40, size=500), [-np.inf, np.inf])
    y = rng.integers(2, size=len(x))
    weights = rng.integers(1, 5, size=len(x)) if request.param else np.ones(len(x))
    return x, y, weights, bw.problem(x, y, weights=weights if request.param else None).counts


def test_grid_sums_the_rows_up_to_cuts_in_any_order(sample):
    x, y, weights, counts = sample
    for label, actual in enumerate(counts.grid(PROBES).sums):
        expected = [weights[(y == label) & (x <= cut)].sum() for cut in PROBES]
        assert actual.tolist() == [0, *expected, weights[y == label].sum()]


def test_snap_cuts_returns_distinct_cells_with_rows_on_both_sides(sample):
    x, _, _, counts = sample
    cuts = np.append(PROBES, np.nan)
    expected = sorted({x[x <= cut].max() for cut in PROBES if (x > cut).any()})
    assert counts.snap_cuts(cuts).tolist() == expected
    assert cuts[:-1].tolist() == PROBES.tolist()


@pytest.mark.parametrize(("low", "high"), [(-np.inf, np.inf), (3.0, 17.5), (39.0, 39.0)])
def test_find_cells_between_returns_none_above_max_count(sample, low, high):
    x, _, _, counts = sample
    expected = np.unique(x[(x >= low) & (x <= high)]).tolist()
    assert counts.find_cells_between(low, high, len(expected)).tolist() == expected
    assert counts.find_cells_between(low, high, len(expected) - 1) is None


def test_pure_bin_rule_is_skipped_only_if_min_share_implies_it():
    x, y = np.arange(1000), np.arange(1000) % 10 == 0  # a bin without events needs 100 rows
    for min_share, min_pure_rows in (0.05, 100), (0.2, 200):
        problem = bw.problem(x, y & (x < 500) | (x >= 950), min_share=min_share)
        ends = np.arange(1, 400)
        bins = problem.counts.grid(x[:-1] + 0.0).make_bins(np.full(len(ends), 501), 501 + ends)
        assert problem.allows_bins(bins).tolist() == (ends >= min_pure_rows).tolist()
