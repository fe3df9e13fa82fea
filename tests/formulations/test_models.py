"""Building, exporting and extending the Pyomo and CVXPY models."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import highspy
import pytest

import binwright as bw
from binwright.core.constraints import BinConstraint
from binwright.formulations import LinearProgram, MixedIntegerProgram
from tests.samples import make_three_groups


def compute_regular_iv(binning):
    return binning.table["iv"][: binning.n_bins].sum()


@pytest.mark.parametrize("suffix", ["lp", "MPS"])
@pytest.mark.parametrize(
    ("column", "trend"), [("income", "descending"), ("age", "valley"), ("purpose", "auto")]
)
def test_exported_model_has_same_optimum(loans, tmp_path, suffix, column, trend):
    options = {"trend": trend, "candidates": 12, "min_bins": 2, "max_bins": 4}
    path = tmp_path / f"model.{suffix}"
    MixedIntegerProgram().build(bw.problem(loans[column], loans["bad"], **options)).write(path)
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("mip_rel_gap", 0.0)
    solver.readModel(str(path.rename(path.with_suffix(f".{suffix.lower()}"))))
    solver.run()
    expected = compute_regular_iv(bw.fit(loans[column], loans["bad"], method="milp", **options))
    assert solver.getObjectiveValue() == pytest.approx(expected)


def test_cvxpy_problem_is_solvable_directly(loans):
    options = {"trend": "descending", "candidates": 20}
    formulation = LinearProgram().build(bw.problem(loans["income"], loans["bad"], **options))
    expected = bw.fit(loans["income"], loans["bad"], **options)
    assert formulation.program.solve("HIGHS") == pytest.approx(compute_regular_iv(expected))
    assert not formulation.program.is_mixed_integer()
    assert (
        formulation.bins.count[formulation.use.value > 0.5].tolist()
        == expected.table["count"].tolist()[:-1]
    )


class MaxShareConstraint(BinConstraint):
    def allows(self, bins):
        return bins.share <= 0.4


def add_mip_constraint(formulation):
    formulation.model.sums.add(formulation.total(formulation.bins.share > 0.4) <= 0)


def fix_variables(formulation):
    for index in (formulation.bins.share > 0.4).nonzero()[0]:
        formulation.model.use[index].fix(0)


def add_lp_constraint(formulation):
    formulation.constraints.append((formulation.bins.share > 0.4) @ formulation.use <= 0)


@pytest.mark.parametrize(
    ("column", "method"),
    [
        ("utilization", MixedIntegerProgram(extend=add_mip_constraint)),
        ("utilization", MixedIntegerProgram(extend=fix_variables)),
        ("utilization", LinearProgram(extend=add_lp_constraint)),
        ("purpose", MixedIntegerProgram(extend=add_mip_constraint)),
    ],
)
def test_model_extension_equals_bin_constraint(loans, column, method):
    x, y = loans[column], loans["bad"]
    options = {"max_bins": 3, "candidates": 25, "min_level_rows": 10}
    unconstrained = bw.fit(x, y, method="milp", **options)
    expected = bw.fit(x, y, method="milp", constraints=[MaxShareConstraint()], **options)
    actual = bw.fit(x, y, method=method, **options)
    assert actual.counts == expected.counts != unconstrained.counts
    assert (actual.status, actual.notes[-1]) == ("optimal", "the model was changed by `extend`")
    assert actual.bound >= unconstrained.iv - 1e-12


def test_fractional_lp_solution_raises_error():
    def add_fractional_bin_limit(formulation):
        formulation.constraints.append(formulation.use.sum() <= 2.5)

    with pytest.raises(bw.ColumnError, match="fractional"):
        bw.fit(
            *make_three_groups(),
            method=LinearProgram(extend=add_fractional_bin_limit),
            trend="ascending",
        )


def test_build_and_write_reject_unsupported_input(tmp_path):
    milp, categorical_sample = MixedIntegerProgram(), make_three_groups("abc")
    with pytest.raises(bw.BinwrightError, match="a model has one shape"):
        milp.build(bw.problem(*make_three_groups()))
    with pytest.raises(bw.ColumnError, match="cannot express the constraints max_pvalue"):
        milp.build(bw.problem(*categorical_sample, max_pvalue=0.05))
    with pytest.raises(bw.ColumnError, match=r"no binning on the candidates meets .*max_share"):
        milp.build(bw.problem(*categorical_sample, max_share=0.1))
    with pytest.raises(bw.ColumnError, match="does not handle categorical"):
        LinearProgram().build(bw.problem(*categorical_sample))
    with pytest.raises(bw.BinwrightError, match=r"\.lp or \.mps"):
        milp.build(bw.problem(*categorical_sample)).write(tmp_path / "model.txt")


# OR-Tools, which optbinning uses, ships a HiGHS library of its own.
ORTOOLS_SCRIPT = """
from ortools.linear_solver.pywraplp import Solver
solver = Solver.CreateSolver("CBC")
solver.Maximize(solver.IntVar(0, 2.5, "x"))
assert solver.Solve() == Solver.OPTIMAL
"""
HIGHS_SCRIPT = """
import sys
import binwright as bw
x, y = [1] * 40 + [2] * 40, [0, 0, 0, 1] * 10 + [0, 1] * 20
assert bw.fit(x, y).n_bins == 2
assert not {"cvxpy", "pyomo", "highspy"} & set(sys.modules)
assert bw.fit(x, y, method="mblp").cuts == bw.fit(x, y, method="milp").cuts == bw.fit(x, y).cuts
"""


@pytest.mark.parametrize(
    "script",
    [ORTOOLS_SCRIPT + HIGHS_SCRIPT, HIGHS_SCRIPT + ORTOOLS_SCRIPT],
    ids=["ortools_first", "highs_first"],
)
def test_solvers_import_lazily_without_output_or_ortools_conflict(script):
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")


@pytest.mark.parametrize("method", ["milp", "mblp", "mrblp", "bb", "oslp", "ir"])
def test_concurrent_fits_equal_sequential_fits(loans, method):
    def fit_column(name):
        return bw.fit(loans[name], loans["bad"], method=method, candidates=20)

    names = ["age", "income", "utilization", "noise"]
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(fit_column, names)) == [fit_column(name) for name in names]
