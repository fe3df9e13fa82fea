"""Other solvers than HiGHS, solver statistics and model files."""

import sys

import highspy
import pyscipopt
import pytest

import binwright as bw
from binwright import testing
from binwright.formulations import LinearProgram, MixedIntegerProgram, RegressionProgram
from binwright.formulations.deadline import Deadline
from tests.programs import find_program
from tests.samples import make_three_groups

OPTIONS = {"trend": "monotone", "candidates": 12}
SOLVER_PROGRAMS = {"cbc": ("cbc", "coinor-cbc"), "glpk": ("glpsol", "glpk-utils")}
CONCENTRATION = {"trend": "none", "candidates": 14, "constraints": [bw.MaxConcentration(0.19)]}


@pytest.fixture(params=["scip", "cbc", "glpk"])
def milp_solver(request):
    if request.param in SOLVER_PROGRAMS:
        find_program(*SOLVER_PROGRAMS[request.param])
    return request.param


@pytest.mark.parametrize("method_class", [MixedIntegerProgram, LinearProgram, RegressionProgram])
def test_scip_meets_the_contracts(method_class):
    testing.check_method(method_class(solver="scip"), examples=10)


@pytest.mark.parametrize(("column", "options"), [("noise", CONCENTRATION), ("purpose", {})])
def test_milp_solver_agrees_with_highs(loans, milp_solver, column, options, capfd):
    expected = bw.fit(loans[column], loans["bad"], method="milp", **options)
    method = MixedIntegerProgram(solver=milp_solver)
    binning = bw.fit(loans[column], loans["bad"], method=method, **options)
    assert (binning.status, binning.counts) == ("optimal", expected.counts)
    assert binning.details["solver"] == milp_solver
    assert binning.details["root_gap"] == pytest.approx(expected.details["root_gap"])
    assert capfd.readouterr() == ("", "")


def test_milp_solver_proves_infeasibility(milp_solver):
    method, constraints = MixedIntegerProgram(solver=milp_solver), [bw.MaxConcentration(0.1)]
    with pytest.raises(bw.ColumnError, match="no binning on the candidate cuts meets"):
        bw.fit(*make_three_groups(), method=method, constraints=constraints)


@pytest.mark.parametrize(
    ("solver", "status"), [("SCIP", "optimal"), ("scipy", "optimal"), ("clarabel", "feasible")]
)
def test_lp_solver_agrees_with_the_dynamic_program(loans, solver, status, capfd):
    expected = bw.fit(loans["income"], loans["bad"], **OPTIONS)
    binning = bw.fit(loans["income"], loans["bad"], method=LinearProgram(solver=solver), **OPTIONS)
    assert (binning.status, binning.cuts) == (status, expected.cuts)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("method_class", [MixedIntegerProgram, LinearProgram])
def test_time_limit_is_passed_to_scip(loans, method_class, monkeypatch):
    monkeypatch.setattr(Deadline, "remaining_seconds", 1e-9)
    with pytest.raises(bw.ColumnError, match="though one may exist"):
        bw.fit(loans["income"], loans["bad"], method=method_class(solver="scip"), **OPTIONS)


@pytest.mark.parametrize("method_class", [MixedIntegerProgram, LinearProgram, RegressionProgram])
def test_missing_solver_gets_an_install_hint(method_class, monkeypatch):
    monkeypatch.setitem(sys.modules, "gurobipy", None)
    with pytest.raises(bw.BinwrightError, match="pip install gurobipy"):
        method_class(solver="gurobi")
    with pytest.raises(bw.BinwrightError, match="did you mean 'scip'"):
        method_class(solver="sciip")


@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize("method", [MixedIntegerProgram(), LinearProgram()], ids=["milp", "mblp"])
def test_model_file_is_written_silently_and_read_by_scip(
    loans, method, suffix, tmp_path, caplog, capfd
):
    x, y, options = loans["utilization"], loans["bad"], {"trend": "ascending", "candidates": 10}
    method.build(bw.problem(x, y, **options)).write(path := tmp_path / f"model.{suffix}")
    assert (caplog.text, *capfd.readouterr()) == ("", "", "")
    model = pyscipopt.Model()
    model.readProblem(str(path))
    model.optimize()
    binning = bw.fit(x, y, method=method, **options)
    assert model.getObjVal() == pytest.approx(binning.table["iv"][: binning.n_bins].sum())


def test_details_match_the_exported_model(loans, tmp_path):
    x, y = loans["noise"], loans["bad"]
    MixedIntegerProgram().build(bw.problem(x, y, **CONCENTRATION)).write(tmp_path / "model.lp")
    highs = highspy.Highs()
    highs.setOptionValue("solve_relaxation", True)
    highs.readModel(str(tmp_path / "model.lp"))
    highs.run()
    binning = bw.fit(x, y, method="milp", **CONCENTRATION)
    details, score = binning.details, binning.table["iv"][: binning.n_bins].sum()
    size = highs.getNumCol(), highs.getNumRow(), highs.getNumNz()
    assert (details["variables"], details["constraints"], details["nonzeros"]) == size
    assert details["root_gap"] == pytest.approx(highs.getObjectiveValue() / score - 1)
    assert details["root_gap"] > 0


def test_details_of_the_lp_and_branch_and_bound(loans):
    x, y, options = loans["income"], loans["bad"], {"trend": "descending", "candidates": 10}
    lp = bw.fit(x, y, method="mblp", **options).details
    arc_count = LinearProgram().build(bw.problem(x, y, **options)).graph.arc_count
    assert (lp["variables"], lp["nonzeros"]) == (arc_count, 2 * arc_count)
    assert (lp["models"], lp["nodes"], lp["root_gap"]) == (1, 0, 0)
    search = bw.fit(x, y, method="bb", trend="peak").details
    assert search.keys() == lp.keys()
    assert search["nodes"] > 0 < search["root_gap"]
