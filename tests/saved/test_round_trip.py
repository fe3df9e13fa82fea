"""A saved model loads to an equal model, whose methods work in a fresh process."""

import math
import subprocess
import sys

import pytest

import binwright as bw
from tests.samples import make_three_groups

X, Y = make_three_groups((1, 2, 3), (-9, 20, 15), (math.nan, 20, 5))
BINNINGS = {
    "edits": lambda: bw.fit(X, Y, special=[-9]).merge(0, 1).split(1, X, Y),
    "joined special": lambda: bw.fit(X, Y, special=[-9], special_rule="nearest"),
    "WoE override": lambda: bw.fit(X, Y, missing_rule=0.5),
    "infinite special": lambda: bw.fit(*make_three_groups((1, 2, math.inf)), special=[math.inf]),
    "infinite levels": lambda: bw.fit(
        *make_three_groups((-math.inf, 0.5, math.inf)), kind="categorical"
    ),
    "periods and weights": lambda: bw.fit(X, Y, weights=[0.3, 1.1] * 80, period=[*"ab"] * 80),
}
BINNING_SCRIPT = """
binning = bw.Binning.from_json(text)
x, y = loans["age"], loans["outcome"] == "Default"
assert binning.refit(x, y) == binning
assert binning.split(40, x, y).move_cut(40, 41, x, y).merge(0, 1).cuts == (41, 50)
assert binning.psi(x) == 0 and "CASE" in binning.to_sql() and binning.plot().axes
"""
TABLE_SCRIPT = """
binner = bw.WoEBinner.from_json(text)
assert binner.transform(X).shape == X.shape and len(binner.summary()) == X.shape[1]
assert binner.binnings_["age"].refit(X["age"], y) == binner.binnings_["age"]
"""
SCORECARD_SCRIPT = """
card = bw.Scorecard.from_json(text)
assert len(card.points(X)) == len(card.reasons(X)) == len(card.predict_proba(X)) == len(X)
assert "SELECT" in card.to_sql("loans") and card.monitor(X, y) is not None
"""
SETUP_SCRIPT = """
import sys, matplotlib, binwright as bw
matplotlib.use("agg")
text, loans = sys.stdin.read(), bw.demo_loans(2000)
X, y = loans[["age", "utilization"]], loans["outcome"] == "Default"
"""


@pytest.mark.parametrize("fit_binning", BINNINGS.values(), ids=BINNINGS)
def test_load_then_dump_is_the_identity(fit_binning):
    binning = fit_binning()
    loaded = bw.Binning.from_json(binning.to_json())
    assert (loaded, loaded.to_json()) == (binning, binning.to_json())


@pytest.mark.parametrize(
    ("fit_model", "script"),
    [
        (lambda X, y: bw.fit(X["age"], y, cuts=[30, 50]), BINNING_SCRIPT),
        (lambda X, y: bw.WoEBinner().fit(X, y), TABLE_SCRIPT),
        (lambda X, y: bw.Scorecard().fit(X, y), SCORECARD_SCRIPT),
    ],
    ids=["binning", "table", "scorecard"],
)
def test_loaded_model_works_in_a_fresh_process(fit_model, script):
    loans = bw.demo_loans(2000)
    model = fit_model(loans[["age", "utilization"]], loans["outcome"] == "Default")
    assert type(model).from_json(model.to_json()).to_json() == model.to_json()
    command = [sys.executable, "-c", SETUP_SCRIPT + script]
    process = subprocess.run(command, input=model.to_json(), capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
