"""For levels, "optimal" means that no grouping is better."""

import pytest
from hypothesis import given, settings

import binwright as bw
from binwright import testing

# Only the grouping (a, c), (b) has two bins of 20%, and it is not contiguous in event rate order.
X = ["a"] * 10 + ["b"] * 80 + ["c"] * 10
Y = [1] + [0] * 9 + [0, 1] * 40 + [1] * 6 + [0] * 4


def test_rate_order_is_not_called_optimal_if_a_grouping_is_better():
    binning, best = (bw.fit(X, Y, min_share=0.2, method=method) for method in ("dplc", "milp"))
    assert (binning.iv, binning.status, best.status) == (0, "feasible", "optimal")
    assert f"feasible, bound {best.iv:.4f}" in repr(binning)
    problem = bw.problem(X, Y, min_share=0.2)
    assert problem.score(testing.best_by_brute_force(problem)).sum() == pytest.approx(best.iv)
    assert bw.compare(X, Y, methods=["dplc"], min_share=0.2)["share_of_optimum"].tolist() == [0]


@settings(max_examples=60)
@given(testing.samples("categorical", max_cells=6))
def test_status_is_optimal_exactly_if_no_grouping_is_better(sample):
    options = {"weights": sample.weights, "min_share": 0.2, "min_level_rows": 1}
    problem = bw.problem(sample.x, sample.y, **options)
    if problem.counts.levels:
        binning, best = bw.fit(sample.x, sample.y, **options), testing.best_by_brute_force(problem)
        regular_iv = binning.table["iv"][: binning.n_bins].sum()
        is_best = regular_iv > problem.score(best).sum() - 1e-9
        assert is_best == (binning.status == "optimal")
