"""The status, bound and notes for each solver termination condition."""

import highspy
import numpy as np
import pytest

import binwright as bw
from binwright.core.objectives import Objective
from binwright.formulations import (
    BranchAndBound,
    LinearProgram,
    MixedIntegerProgram,
    RegressionProgram,
    SupervisedPath,
)
from binwright.formulations.deadline import Deadline
from tests.samples import make_rows, make_three_groups

CONCENTRATION_CONSTRAINTS = [bw.MaxConcentration(0.19)]


def patch_highs_status(monkeypatch, status, unpatched_call_count=0):
    """Make HiGHS report `status` after `unpatched_call_count` calls."""
    get_actual_status, calls = highspy.Highs.getModelStatus, []

    def get_patched_status(solver):
        calls.append(solver)
        return (
            getattr(highspy.HighsModelStatus, status)
            if len(calls) > unpatched_call_count
            else get_actual_status(solver)
        )

    monkeypatch.setattr(highspy.Highs, "getModelStatus", get_patched_status)


@pytest.mark.parametrize("method_class", [MixedIntegerProgram, LinearProgram, RegressionProgram])
def test_zero_time_limit_is_not_reported_as_infeasible(loans, method_class):
    with pytest.raises(bw.ColumnError, match=r"though one may exist.*time limit of 0 s"):
        bw.fit(loans["income"], loans["bad"], method=method_class(time_limit=0))


@pytest.mark.parametrize("method_class", [MixedIntegerProgram, LinearProgram])
def test_time_limit_is_passed_to_highs(loans, method_class, monkeypatch):
    monkeypatch.setattr(Deadline, "remaining_seconds", 1e-9)
    with pytest.raises(bw.ColumnError, match=r"though one may exist.*time limit"):
        bw.fit(loans["income"], loans["bad"], method=method_class())


@pytest.mark.parametrize("method", ["milp", "mblp"])
def test_timeout_in_one_shape_gives_feasible_status(loans, method, monkeypatch):
    optimum = bw.fit(loans["utilization"], loans["bad"], method="bb")
    patch_highs_status(monkeypatch, "kTimeLimit", unpatched_call_count=1)
    binning = bw.fit(loans["utilization"], loans["bad"], method=method)
    assert binning.status == "feasible"
    assert binning.notes == ("stopped at the time limit of 30 s",)
    assert binning.iv <= optimum.iv <= binning.bound


@pytest.mark.parametrize("method", ["milp", "mblp"])
def test_shape_whose_bound_is_below_the_solution_needs_no_model(loans, method):
    arguments = {
        "x": loans["utilization"],
        "y": loans["bad"],
        "trend": "monotone",
        "candidates": 20,
    }
    binning = bw.fit(**arguments, method=method)
    assert (binning.status, binning.details["models"]) == ("optimal", 1)
    assert binning.cuts == bw.fit(**arguments).cuts


def test_grouping_that_attains_the_bound_needs_no_model(loans):
    binning = bw.fit(loans["purpose"], loans["bad"], method=MixedIntegerProgram(time_limit=0))
    assert (binning.status, binning.details["models"]) == ("optimal", 0)
    extended = MixedIntegerProgram(extend=lambda model: None)
    assert binning.groups == bw.fit(loans["purpose"], loans["bad"], method=extended).groups


def test_method_is_not_run_if_the_cells_cannot_fill_min_bins():
    x, y = make_rows(("a", 480, 100), ("b", 480, 200), ("c", 20, 15), ("d", 20, 18))
    with pytest.warns(bw.BinwrightWarning, match="no binning on the candidate cuts"):
        assert bw.fit(x, y, method="gmb", min_bins=3, min_share=0.05).n_bins == 2
    assert bw.fit(x, y, method="gmb", min_bins=3, min_share=0.04).n_bins == 3


def test_timeout_returns_incumbent(loans, monkeypatch):
    options = {
        "method": "milp",
        "constraints": CONCENTRATION_CONSTRAINTS,
        "trend": "ascending",
        "candidates": 40,
    }
    optimum = bw.fit(loans["utilization"], loans["bad"], **options)
    patch_highs_status(monkeypatch, "kTimeLimit", unpatched_call_count=1)
    binning = bw.fit(loans["utilization"], loans["bad"], **options)
    assert (optimum.status, binning.status) == ("optimal", "feasible")
    assert "time limit" in binning.notes[0]
    assert binning.iv <= optimum.iv <= binning.bound


@pytest.mark.parametrize("method", ["milp", "mblp", "mrblp"])
@pytest.mark.parametrize("status", ["kSolveError", "kUnknown", "kMemoryLimit"])
def test_solver_failure_reports_highs_status(loans, method, status, monkeypatch):
    patch_highs_status(monkeypatch, status)
    with pytest.raises(bw.ColumnError, match=f"though one may exist; HiGHS failed .* {status[1:]}"):
        bw.fit(loans["income"], loans["bad"], method=method)


def test_categorical_timeout_returns_rate_order_grouping():
    x, y = make_rows(("a", 10, 1), ("b", 80, 40), ("c", 10, 6))
    ordered = bw.fit(x, y, min_share=0.2)
    binning = bw.fit(x, y, min_share=0.2, method=MixedIntegerProgram(time_limit=0))
    assert (binning.status, binning.groups) == ("feasible", ordered.groups)
    assert binning.bound >= ordered.bound >= binning.value
    assert "time limit" in binning.notes[-1]


def test_optimum_is_resolved_below_default_highs_gap():
    # The two best binnings differ by less than HiGHS's default relative gap of 1e-4.
    x, weights = np.repeat([1, 2, 3], 2), [900.0, 100, 500, 500, 100, 900]
    for perturbation, cuts in (1e-4, (1.0,)), (-1e-4, (2.0,)):
        perturbed_weights = np.add(weights, [perturbation, 0, 0, 0, 0, 0])
        for method in "dplc", "mblp", "milp":
            binning = bw.fit(x, [0, 1] * 3, weights=perturbed_weights, method=method, max_bins=2)
            assert (binning.status, tuple(np.floor(binning.cuts))) == ("optimal", cuts)


def test_nonzero_gap_gives_feasible_status(loans):
    x, y, options = (
        loans["noise"],
        loans["bad"],
        {"constraints": CONCENTRATION_CONSTRAINTS, "trend": "none"},
    )
    optimum = bw.fit(x, y, method="milp", **options)
    binning = bw.fit(x, y, method=MixedIntegerProgram(gap=0.2), **options)
    assert (binning.status, binning.notes) == ("feasible", ("stopped within a gap of 0.2",))
    assert 0.8 * optimum.iv <= binning.iv <= optimum.iv


@pytest.mark.parametrize("method", ["milp", "mblp", "bb"])
def test_infeasible_problem_is_relaxed_or_rejected(method):
    with pytest.warns(bw.BinwrightWarning, match="no binning on the candidate cuts meets"):
        binning = bw.fit(*make_three_groups(), method=method, trend="descending", min_bins=2)
    assert (binning.status, binning.n_bins) == ("relaxed", 1)
    with pytest.raises(bw.ColumnError, match=r"no binning on the candidate cuts .*max_share=0\.2"):
        bw.fit(*make_three_groups(), method=method, max_share=0.2)


def test_violation_within_solver_tolerance_is_rejected():
    x, y = make_rows((1, 40, 4), (2, 40, 12), (3, 20, 12))
    options = {"method": "milp", "max_bins": 2}
    assert bw.fit(x, y, constraints=[bw.MaxConcentration(0.52)], **options).n_bins == 2
    with pytest.raises(bw.ColumnError, match="no binning on the candidate cuts"):
        bw.fit(x, y, constraints=[bw.MaxConcentration(0.52 - 1e-9)], **options)


@pytest.mark.parametrize("method", ["dplc", "mblp", "mrblp", "bb", "oslp", "ir"])
def test_other_methods_reject_max_concentration(method):
    with pytest.raises(bw.ColumnError, match=r"MaxConcentration\(0.19\); choose .* 'milp'"):
        bw.fit(*make_three_groups(), method=method, constraints=CONCENTRATION_CONSTRAINTS)


@pytest.mark.parametrize(
    ("method", "note"), [(BranchAndBound(time_limit=0), "time limit"), (BranchAndBound(0.5), "gap")]
)
def test_early_stop_in_branching_keeps_valid_bound(loans, method, note):
    optimum = bw.fit(loans["noise"], loans["bad"], method="bb", trend="peak")
    binning = bw.fit(loans["noise"], loans["bad"], method=method, trend="peak")
    assert (optimum.status, optimum.gap, binning.status) == ("optimal", 0, "feasible")
    assert note in binning.notes[0]
    assert binning.iv <= optimum.iv
    assert (
        binning.bound is None
        if note == "time limit"
        else optimum.iv <= binning.bound <= 1.5 * binning.iv
    )


def test_branching_rejects_non_convex_objective(loans):
    class SquareRootShare(Objective):
        def score(self, bins):
            return np.sqrt(bins.share)

    with pytest.raises(bw.ColumnError, match="not convex"):
        bw.fit(loans["noise"], loans["bad"], method="bb", objective=SquareRootShare())


def test_oversized_model_is_rejected(loans):
    x, y = loans["noise"], loans["bad"]
    with pytest.raises(bw.ColumnError, match="candidates are over the limit of 400"):
        bw.fit(x, y, method="milp", candidates=1000)
    with pytest.raises(bw.ColumnError, match="variables is over the limit of 2,000,000"):
        bw.fit(x, y, method="mblp", candidates=300, max_bins=100, min_share=0)


@pytest.mark.parametrize(
    ("constructor", "options"),
    [
        (MixedIntegerProgram, {"gap": -1}),
        (LinearProgram, {"time_limit": "long"}),
        (BranchAndBound, {"leaf_cuts": 5000}),
        (RegressionProgram, {"quantiles": 1}),
        (SupervisedPath, {"folds": 1}),
        (bw.MaxConcentration, {"limit": 25}),
    ],
)
def test_invalid_option_error_names_parameter(constructor, options):
    with pytest.raises(bw.BinwrightError, match=next(iter(options))):
        constructor(**options)
