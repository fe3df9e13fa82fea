"""Candidate refinement in the LP and MILP methods."""

import numpy as np
import pytest

import binwright as bw
from binwright.formulations import MixedIntegerProgram
from binwright.formulations.deadline import Deadline
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.mip.shape_search import make_solver_candidates

parametrize_solvers = pytest.mark.parametrize("method", ["mblp", "milp"])


def make_narrow_peak_sample():
    x = np.arange(4000)
    event_interval = np.select([x <= 1009, x <= 1236], [10, 2], 3)
    return x, x % event_interval == 0


@parametrize_solvers
@pytest.mark.parametrize("qualified_column", ["taiwan_default.BILL_AMT4", "german_credit.amount"])
def test_auto_candidates_are_refined(method, qualified_column, real_table):
    name, column = qualified_column.split(".")
    x, y = real_table(name).X[column], real_table(name).y
    initial_candidates = make_solver_candidates(FeasibleCutRange(bw.problem(x, y))).tolist()
    refined = bw.fit(x, y, method=method)
    assert refined.iv == pytest.approx(bw.fit(x, y).iv, rel=1e-9)
    assert refined.iv > 1.02 * bw.fit(x, y, method=method, candidates=initial_candidates).iv
    assert refined.status == "optimal"


@parametrize_solvers
def test_tight_size_constraints_use_dense_candidates(method):
    x = np.arange(994)
    y = x % 142 <= 10 * (x // 142)
    options = {"min_bins": 7, "max_bins": 7, "min_share": 1 / 7, "trend": "ascending"}
    binning = bw.fit(x, y, method=method, **options)
    assert binning.cuts == (141, 283, 425, 567, 709, 851)


def test_timeout_in_refinement_keeps_bins_with_feasible_status(monkeypatch):
    built_models = []
    monkeypatch.setattr(
        Deadline, "remaining_seconds", property(lambda _: 0.0 if len(built_models) > 1 else 30.0)
    )
    method = MixedIntegerProgram(extend=built_models.append)
    binning = bw.fit(*make_narrow_peak_sample(), method=method, trend="peak")
    assert binning.n_bins > 2
    assert binning.status == "feasible"
    assert "stopped at the time limit of 30 s" in binning.notes
