import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.aggregation import column as column_aggregation
from binwright.core.notes import TimeoutNote
from binwright.core.registry import METHODS, Capabilities, Proposal
from binwright.formulations import DynamicProgram
from tests.samples import make_rows, make_three_groups


@dataclass(frozen=True)
class FailingMethod:
    capabilities = Capabilities()

    def solve(self, problem, rng):
        raise ZeroDivisionError("internal error")


@dataclass(frozen=True)
class NumericalOnlyMethod:
    """Returns the optimal cuts without a proof."""

    capabilities = Capabilities(kinds={"numerical"}, chooses_shape=True)

    def solve(self, problem, rng):
        return Proposal(DynamicProgram().solve(problem, rng).cuts)


@pytest.fixture
def reduced_registry():
    stub_methods = {
        "unproved": NumericalOnlyMethod,
        "broken": FailingMethod,
        "dplc": DynamicProgram,
    }
    original_methods = dict(METHODS)
    METHODS.clear()
    METHODS.update(stub_methods)
    yield
    METHODS.clear()
    METHODS.update(original_methods)


def test_shared_results_equal_those_of_each_method_alone(real_table):
    table = real_table("german_credit")
    frame = table.X[["duration", "number_credits", "other_debtors", "purpose"]].assign(y=table.y)
    columns = ["feature", "model_method", "total_iv", "total_bins", "status"]
    with warnings.catch_warnings(action="ignore", category=bw.BinwrightWarning):
        shared, *separate = (
            bw.obwoe(frame, "y", method=method, trace=False).report_best_model[columns]
            for method in ["auto", *METHODS]
        )
    assert sorted(shared.values.tolist()) == sorted(pd.concat(separate).values.tolist())


@pytest.fixture
def mixed_table():
    x, y = make_three_groups()
    return pd.DataFrame({"number": x, "level": make_three_groups("abc")[0], "y": y})


def test_auto_runs_every_suitable_method_and_keeps_the_best(run_obwoe):
    result = run_obwoe(["utilization", "purpose"], "auto", bins=(3, 4))
    for name, report in result.report_best_model.groupby("feature"):
        best = result.binnings[name]
        supported_methods = {
            method_name
            for method_name, method_class in METHODS.items()
            if best.kind in method_class.capabilities.kinds
        }
        assert set(report["model_method"]) == supported_methods
        feasible = report[report["status"] != "relaxed"]
        assert feasible["total_iv"].round(10).is_monotonic_decreasing
        assert (best.method, best.iv) == tuple(report.iloc[0][["model_method", "total_iv"]])
        assert feasible["total_bins"].between(3, 4).all()
        assert report["is_monotonic"].all()


def test_proof_breaks_ties_and_failures_are_logged(reduced_registry, mixed_table, caplog):
    report = bw.obwoe(mixed_table, "y", "number").report_best_model
    assert list(report["model_method"]) == ["dplc", "unproved"]
    assert list(report["status"]) == ["optimal", "feasible"]
    caplog.clear()
    bw.obwoe(mixed_table, "y")
    assert caplog.messages == [
        "broken failed on 'number', 'level': ZeroDivisionError: internal error",
        "unproved skipped on 'level': does not handle categorical columns",
    ]
    caplog.clear()
    bw.obwoe(mixed_table, "y", trace=False)
    assert caplog.messages == []


def test_solver_timeout_is_logged(caplog):
    x, y = make_rows(("a", 10, 1), ("b", 80, 40), ("c", 10, 6))
    method, control = METHODS["milp"](time_limit=0), {"bin_cutoff": 0.2}
    bw.obwoe({"purpose": x, "y": y}, "y", method=method, min_bins=1, control=control)
    assert caplog.messages == ["milp ran out of time on 'purpose': another run may differ"]


def test_timeout_is_detected_by_note_type_not_text(mixed_table, caplog):
    class MethodWithNote(NumericalOnlyMethod):
        def solve(self, problem, rng):
            return replace(super().solve(problem, rng), notes=("well within its time limit",))

    class TimeoutAtThreeBins(NumericalOnlyMethod):
        def solve(self, problem, rng):
            if problem.min_bins == 3:
                return Proposal(notes=(TimeoutNote("deadline exceeded"),))
            return super().solve(problem, rng) if problem.min_bins < 3 else Proposal()

    bw.obwoe(mixed_table, "y", "number", MethodWithNote())
    assert caplog.messages == []
    with pytest.warns(bw.BinwrightWarning, match="relaxed to 2"):
        result = bw.obwoe(mixed_table, "y", "number", TimeoutAtThreeBins(), min_bins=4)
    assert "ran out of time" in caplog.text
    binning = result.binnings["number"]
    assert bw.Binning.from_json(binning.to_json()) == binning


def test_each_column_is_counted_once(mixed_table, monkeypatch):
    counted_names, count_numbers = [], column_aggregation.count_numbers
    monkeypatch.setattr(
        column_aggregation,
        "count_numbers",
        lambda *arguments: counted_names.append(arguments[0]) or count_numbers(*arguments),
    )
    bw.obwoe(mixed_table, "y")
    assert counted_names == ["number"]


def test_feasible_result_outranks_relaxed_result_with_higher_iv(reduced_registry):
    class TwoBins(NumericalOnlyMethod):
        def solve(self, problem, rng):
            return super().solve(problem, rng) if problem.min_bins < 3 else Proposal()

    METHODS["unproved"] = TwoBins
    x, y = make_rows((1, 100, 10), (2, 20, 2), (3, 20, 19), (4, 100, 90))
    control = {"bin_cutoff": 0.15, "min_bads": 0}
    report = bw.obwoe({"x": x, "y": y}, "y", control=control).report_best_model
    assert list(report["status"]) == ["optimal", "relaxed"]
    assert report["total_iv"][0] < report["total_iv"][1]


def test_only_the_selected_result_warns_of_relaxation():
    x, y = make_rows(("a", 60, 10), ("b", 60, 30))
    with pytest.warns(bw.BinwrightWarning, match="'x'.*min_bins was relaxed to 2") as warned:
        result = bw.obwoe({"x": x, "y": y}, "y")
    assert len(warned) == 1
    assert result.binnings["x"].status == "relaxed"


def test_invalid_columns_are_skipped(reduced_registry, mixed_table):
    mixed_table["day"] = pd.Timestamp("2024-01-01")
    mixed_table["nested"] = [[1]] * len(mixed_table)
    with pytest.warns(bw.BinwrightWarning, match="skipped column") as warned:
        result = bw.obwoe(mixed_table, "y", method="unproved")
    assert len(warned) == 3
    assert list(result.binnings) == ["number"]
    assert "does not handle categorical" in result.skipped["level"]
    assert "dates" in result.skipped["day"]
    with pytest.raises(bw.ColumnError, match="'level': method 'unproved' skipped"):
        bw.obwoe(mixed_table, "y", "level", method="unproved")


def test_result_is_invariant_to_row_order_and_thread_count(loans):
    def build_report(frame, **control):
        features = ["income", "debt_to_income", "purpose"]
        result = bw.obwoe(frame, "outcome", features, positive="default", control=control)
        return result.report_best_model.drop(columns="seconds")

    shuffled = loans.iloc[np.random.default_rng(0).permutation(len(loans))]
    pd.testing.assert_frame_equal(build_report(loans), build_report(shuffled, n_threads=3))
