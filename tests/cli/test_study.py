import sys

import pandas as pd
import pytest

import binwright as bw
from binwright.cli.app import main
from binwright.core.registry import METHODS

METHOD_MODULE = """
from binwright.core.registry import Capabilities, Proposal, register

@register("one_bin")
class OneBin:
    capabilities = Capabilities()

    def solve(self, problem, rng):
        return Proposal(())
"""
STUDY = """
modules = ["study_methods.py"]
methods = ["dplc", "one_bin"]
options = {max_bins = 3}

[variants.coarse]
method = "dplc"
settings = {refinements = 0}

[[tables]]
path = "loans.csv"
target = "outcome"
event = "Default"
features = ["age", "purpose"]

[[generated]]
count = 1
row_count = 300
"""


@pytest.fixture
def study_path(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    bw.demo_loans(500).to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "study_methods.py").write_text(METHOD_MODULE)
    (tmp_path / "study.toml").write_text(STUDY)
    yield tmp_path / "study.toml"
    METHODS.pop("one_bin", None)
    sys.modules.pop("study_methods", None)


def test_study_runs_a_custom_module_on_a_table_and_reuses_its_runs(study_path, capsys):
    assert main(["study", str(study_path)]) == 0
    output_directory = study_path.with_name("study-results")
    results = pd.read_csv(output_directory / "results.csv").set_index(["instance", "method"])
    loans = bw.demo_loans(500)
    expected = bw.fit(loans["age"], loans["outcome"], event="Default", max_bins=3).iv
    assert results.loc[("loans/age", "dplc"), "value"] == pytest.approx(expected)
    assert results.xs("one_bin", level="method")["bins"].tolist() == [1, 1, 1]
    assert [len(list(output_directory.glob(f"*.{suffix}"))) for suffix in ("png", "tex")] == [5, 5]
    assert main(["study", str(study_path)]) == 0
    assert "9 runs on 3 instances, 9 reused" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("target =", "targt =", "tables[0]: unknown key 'targt'; did you mean 'target'?"),
        ("max_bins", "max_bin", "did you mean 'max_bins'?"),
        ("refinements", "refinement", "did you mean 'refinements'?"),
        ('"one_bin"', '"onebin"', "did you mean 'one_bin'?"),
        ("study_methods.py", "absent.py", "cannot import 'absent.py'"),
        ("study_methods.py", "json.py", "the name of another Python module"),
        ("loans.csv", "study-results/results.csv", "could overwrite"),
    ],
)
def test_invalid_study_file_writes_nothing(study_path, capsys, old, new, message):
    study_path.write_text(STUDY.replace(old, new))
    assert main(["study", str(study_path)]) == 1
    assert message in capsys.readouterr().err
    assert not study_path.with_name("study-results").exists()
