"""Extended objectives, declared trends, and the exact fallback of `repair`."""

import cvxpy as cp
import numpy as np
import pytest

import binwright as bw
from binwright.core.registry import Capabilities, Proposal
from binwright.core.repair import repair
from binwright.formulations import LinearProgram, MixedIntegerProgram
from tests.enumeration import make_column

_PENALTY = 0.05


def penalize_milp(milp):
    milp.model.score.expr -= _PENALTY * milp.total(np.ones(len(milp.bins)))


def penalize_lp(lp):
    lp.objective = cp.Minimize(_PENALTY * cp.sum(lp.use) - lp.objective.expr)


@pytest.mark.parametrize(
    "method", [MixedIntegerProgram(extend=penalize_milp), LinearProgram(extend=penalize_lp)]
)
def test_shapes_are_ranked_by_the_extended_objective(method):
    # The ascending bins have the higher IV, but need more bins for it.
    events, sizes = [665, 100, 250, 500, 650], [1000] * 5
    x = np.repeat(np.arange(5), sizes)
    y = np.concatenate([np.arange(size) < count for size, count in zip(sizes, events, strict=True)])
    assert bw.fit(x, y, trend="monotone").trend == "ascending"
    expected = bw.fit(x, y, trend="monotone", bin_penalty=_PENALTY)
    assert expected.trend == "descending"
    assert bw.fit(x, y, trend="monotone", method=method).cuts == expected.cuts


def test_undeclared_trend_is_refused():
    class MonotoneMedian:
        capabilities = Capabilities(trends={"ascending", "descending"})

        def solve(self, problem, rng):
            return Proposal(repair(problem, problem.counts.quantile_cuts(2)))

    x, y, _ = make_column(0)
    assert bw.fit(x, y, method=MonotoneMedian(), trend="monotone").n_bins == 2
    for trend in "auto", "peak", "none", "convex":
        with pytest.raises(bw.ColumnError, match=f"does not handle trend='{trend}'.*'ascending'"):
            bw.fit(x, y, method=MonotoneMedian(), trend=trend)
    with pytest.raises(bw.BinwrightError, match="trend"):
        Capabilities(trends={"rising"})


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
@pytest.mark.parametrize("trend", ["ascending", "peak", "convex"])
def test_repair_finds_a_binning_whenever_one_exists(trend):
    for seed in range(40):
        x, y, _ = make_column(seed, value_count=40)
        options = {
            "trend": trend,
            "min_bins": 5,
            "min_share": 0.08,
            "min_rate_gap": 0.01 * (seed % 3),
        }
        problem = bw.problem(x, y, **options)
        cuts = repair(problem, problem.counts.quantile_cuts(3))
        assert (cuts is None) == (bw.fit(x, y, **options).status == "relaxed")
        assert cuts is None or not problem.broken_by(problem.make_bins(cuts))
