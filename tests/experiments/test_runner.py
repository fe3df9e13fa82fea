"""The runner, in quick mode."""

import json
import shutil
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.core.registry import METHODS, Capabilities, Proposal
from experiments.studies import STUDIES, recovery, results
from experiments.studies.__main__ import main


@dataclass(frozen=True)
class OneBin:
    """Never cut."""

    capabilities = Capabilities()

    def solve(self, problem, rng):
        return Proposal(cuts=())


def run_quick(output_directory, *arguments):
    main(["--quick", "--out", str(output_directory), *arguments])


@pytest.fixture(scope="module")
def completed_run(tmp_path_factory):
    """A whole quick run, with a method that is registered only for this test."""
    output_directory = tmp_path_factory.mktemp("studies")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(METHODS, "one_bin", OneBin)
        run_quick(output_directory)
    return output_directory


@pytest.fixture
def scenario_calls(monkeypatch):
    """The recovery tasks that ran; the third is interrupted, as by Ctrl-C."""
    recorded_calls, run_scenario = [], recovery.run_scenario

    def record_call(setting, *keys):
        recorded_calls.append(keys)
        if len(recorded_calls) == 3:
            raise KeyboardInterrupt
        return run_scenario(setting, *keys)

    monkeypatch.setattr(recovery, "run_scenario", record_call)
    return recorded_calls


@pytest.mark.parametrize("study", STUDIES)
def test_each_study_writes_results_a_record_and_a_figure(completed_run, study):
    assert len(results.load_results(completed_run, study)) > 0
    record = json.loads((completed_run / "results" / f"{study}.json").read_text())
    assert record["versions"]["numpy"] == np.__version__
    assert record["cores"] >= 1
    assert (completed_run / "figures" / f"{study}.png").read_bytes().startswith(b"\x89PNG")
    assert f"figures/{study}.png" in (completed_run / "summary.md").read_text()


def test_quick_run_does_not_write_the_paper(completed_run):
    assert not (completed_run / "binwright.md").exists()


@pytest.mark.parametrize("study", ["quality", "recovery", "generalisation", "profiles", "scaling"])
def test_registered_method_is_included_automatically(completed_run, study):
    expected = {"one_bin", "optbinning", *bw.methods().query("kinds != 'categorical'")["name"]}
    assert expected <= set(results.load_results(completed_run, study)["method"])


def test_registered_method_has_expected_measurements(completed_run):
    assert set(
        results.load_results(completed_run, "recovery").query("method == 'one_bin'")["bins"]
    ) == {1}
    quality = results.load_results(completed_run, "quality").query(
        "column == 'age' and table == 'demo_loans'"
    )
    shares = quality.set_index("method")["share"]
    assert (shares["one_bin"], shares["bb"], shares.max()) == (0, 1, 1)
    assert "| one_bin |" in (completed_run / "summary.md").read_text()


def test_an_interrupted_run_resumes_to_the_same_results(
    completed_run, scenario_calls, tmp_path, capsys
):
    with pytest.raises(SystemExit, match="again to resume"):
        run_quick(tmp_path, "--only", "verdict", "recovery")
    assert list(results.load_records(tmp_path)) == ["verdict"]
    capsys.readouterr()
    run_quick(tmp_path, "--only", "verdict", "recovery")
    assert "verdict: 0 of" in capsys.readouterr().out
    assert (
        len(scenario_calls) == len(set(scenario_calls)) + 1 == 5
    )  # only the interrupted task began twice
    uninterrupted = results.load_results(completed_run, "recovery").query("method != 'one_bin'")
    resumed = results.load_results(tmp_path, "recovery")
    pd.testing.assert_frame_equal(resumed, uninterrupted.reset_index(drop=True))
    assert not list(tmp_path.glob(".progress/*"))


def test_checkpoints_are_discarded_when_the_methods_change(scenario_calls, tmp_path, monkeypatch):
    with pytest.raises(SystemExit):
        run_quick(tmp_path, "--only", "recovery")
    monkeypatch.setitem(METHODS, "one_bin", OneBin)
    run_quick(tmp_path, "--only", "recovery")
    assert len(scenario_calls) == 3 + 4


def test_only_keeps_the_other_studies(completed_run, tmp_path):
    (tmp_path / "results").mkdir()
    for file in (completed_run / "results").glob("quality.*"):
        shutil.copy(file, tmp_path / "results")
    run_quick(tmp_path, "--only", "verdict")
    assert results.load_results(tmp_path, "quality").equals(
        results.load_results(completed_run, "quality")
    )
    assert "figures/quality.png" in (tmp_path / "summary.md").read_text()


def test_results_of_two_settings_are_never_mixed(completed_run):
    before = results.load_records(completed_run)
    with pytest.raises(SystemExit, match="choose another directory"):
        run_quick(completed_run, "--seed", "1")
    assert results.load_records(completed_run) == before


def test_missing_data_files_are_named_in_the_error(tmp_path):
    with pytest.raises(SystemExit, match=r"lacks german_credit\.csv\.gz"):
        run_quick(tmp_path / "out", "--data", str(tmp_path))
    assert not (tmp_path / "out").exists()


def test_the_data_directory_is_used(data_directory, tmp_path):
    run_quick(tmp_path, "--data", str(data_directory), "--only", "quality")
    assert set(results.load_results(tmp_path, "quality")["table"]) == {
        "german_credit",
        "lending_club",
    }
    assert str(data_directory) not in (tmp_path / "results" / "quality.json").read_text()
