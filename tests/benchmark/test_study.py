import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass

import pandas as pd
import pytest

import binwright as bw
from binwright import benchmark
from binwright.benchmark.provenance import hash_object
from binwright.core.registry import Capabilities, Proposal
from binwright.formulations import BranchAndBound
from tests.samples import make_rows

INSTANCES = benchmark.generate_instances(3, row_count=300)
SOLVED_PROBLEMS = []


@dataclass(frozen=True)
class Faulty:
    fault: str

    capabilities = Capabilities(chooses_shape=True)

    def solve(self, problem, rng):
        match self.fault:
            case "hang":  # in native code, which holds the GIL
                re.fullmatch("(a+)+b", "a" * 100)
            case "crash":
                os._exit(1)
            case "exit":
                sys.exit(3)
        raise RuntimeError("no idea")


@dataclass(frozen=True)
class InterruptedOnce:
    capabilities = Capabilities(chooses_shape=True)

    def solve(self, problem, rng):
        SOLVED_PROBLEMS.append(problem)
        if len(SOLVED_PROBLEMS) == 3:
            raise KeyboardInterrupt
        return Proposal(())


def run_in_process(instances=INSTANCES, methods=("dplc",), **arguments):
    return benchmark.run_study(instances, methods, time_limit=None, **arguments)


def test_rows_cover_the_design_and_match_direct_fits():
    options = [{"max_bins": 2}, {"trend": "monotone"}]
    results = run_in_process(methods=["dplc", "sab"], options=options, seeds=[4, 7])
    expected = [
        bw.fit(instance.x, instance.y, method=method, seed=seed, **values).value
        for instance in INSTANCES
        for values in options
        for method in ("dplc", "sab")
        for seed in (4, 7)
    ]
    assert results["value"].tolist() == expected
    assert set(results["options"]) == {"max_bins=2", "trend=monotone"}
    monotone = results[results["options"] == "trend=monotone"]
    best = monotone.groupby("instance")["value"].transform("max")
    assert monotone["gap_to_best"].tolist() == pytest.approx(list(1 - monotone["value"] / best))


def test_faults_become_rows_and_workers_match_this_process():
    methods = {fault: Faulty(fault) for fault in ("hang", "crash", "exit", "raise")}
    results = benchmark.run_study(INSTANCES[:1], methods | {"ewb": "ewb"}, time_limit=1, n_jobs=2)
    assert results["status"].tolist() == ["timeout", "failed", "failed", "failed", "feasible"]
    assert results["note"].tolist()[2:4] == ["SystemExit: 3", "RuntimeError: no idea"]
    assert results["value"].iloc[-1] == run_in_process(INSTANCES[:1], ["ewb"])["value"].item()


def test_method_stopped_by_its_own_time_limit_keeps_its_bins():
    results = run_in_process(INSTANCES[2:], [BranchAndBound(time_limit=0, leaf_cuts=0)])
    assert results["status"].item() == "timeout"
    assert results["value"].item() > 0


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
def test_other_target_types_match_direct_fits(target_type):
    x, y = list(range(60)), [0, 0, 1] * 10 + [1, 2, 2] * 10
    results = run_in_process(benchmark.make_instances({"x": x}, y, target_type=target_type))
    assert results["value"].item() == bw.fit(x, y, target_type=target_type).value


def test_unsupported_and_invalid_columns_are_rows():
    table = {"grade": ["a", "b"] * 20, "date": pd.date_range("2020", periods=40)}
    results = run_in_process(benchmark.make_instances(table, [0, 1, 1, 1] * 10), ["bb"])
    assert results["status"].tolist() == ["skipped", "failed"]


def test_interrupted_study_resumes_and_changed_inputs_run_again(tmp_path):
    arguments = {"methods": [InterruptedOnce()], "output_directory": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        run_in_process(**arguments)
    resumed = run_in_process(**arguments)
    assert len(SOLVED_PROBLEMS) == 4
    assert json.loads((tmp_path / "provenance.json").read_text())["reused_runs"] == 2
    uninterrupted = run_in_process(methods=[InterruptedOnce()])
    pd.testing.assert_frame_equal(*(r.drop(columns="seconds") for r in (resumed, uninterrupted)))
    first, *others = INSTANCES
    changed = [benchmark.Instance(first.name, first.x, 1 - first.y, family=first.family), *others]
    assert run_in_process(changed, **arguments).attrs["provenance"]["reused_runs"] == 2


def test_hash_distinguishes_closures():
    def make_function(limit):
        return lambda value: value < limit

    first, same, other = (hash_object(make_function(limit)) for limit in (1, 1, 2))
    assert first == same != other


def test_hash_of_a_script_class_follows_its_code_only():
    script = """
from dataclasses import dataclass
from binwright.benchmark import provenance
@dataclass(frozen=True)
class Method:
    size: int = 1
    kinds = {"numerical", "categorical"}
    def solve(self): return get_limit()
def get_limit(): return LIMIT
for LIMIT in 1, 2: print(provenance.hash_object(Method()))
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", prefix + script]).split()
        for prefix in ("", "\n\n")
    )
    assert first == second
    assert first[0] != first[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["dplx"]}, "did you mean 'dplc'"),
        ({"methods": ["bb", BranchAndBound(gap=0.1)]}, "repeated methods: 'bb'"),
        ({"instances": INSTANCES * 2}, "repeated instance names"),
        ({"instances": []}, "non-empty list"),
        ({"options": {"maxbins": 3}}, "did you mean 'max_bins'"),
        ({"options": {"seed": 3}}, "use `seeds`"),
        ({"instances": benchmark.make_instances({"x": [1, 2]}, ["a", "b"])}, "event"),
        ({"seeds": 0}, "seeds must be"),
    ],
)
def test_invalid_design_is_rejected(arguments, message):
    with pytest.raises(bw.BinwrightError, match=message):
        run_in_process(**arguments)


@dataclass(frozen=True)
class EveryCut:
    capabilities = Capabilities(chooses_shape=True)

    def solve(self, problem, rng):
        return Proposal((1, 2))


def test_merit_subtracts_the_bin_penalty():
    instance = benchmark.Instance("x", *make_rows((1, 1000, 100), (2, 1000, 300), (3, 1000, 320)))
    results = benchmark.run_study(
        [instance], ["dplc", EveryCut()], options={"bin_penalty": 0.05}, time_limit=None
    )
    assert (results["value"] - results["merit"]).tolist() == pytest.approx([0.05, 0.1])
    assert (results["gap_to_best"] == 0).tolist() == [True, False]
