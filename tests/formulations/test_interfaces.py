"""Each formulation through scikit-learn, `obwoe` and the command line, on a real table."""

import pytest
from typer.testing import CliRunner

import binwright as bw
from binwright.cli.app import COMMANDS, create_app
from binwright.results.table import BinnedTable

FEATURES = ["LOAN", "DEBTINC", "NINQ"]


@pytest.mark.parametrize("method", ["milp", "mblp", "mrblp", "bb", "oslp", "ir"])
def test_every_interface_gives_the_same_bins(real_table, tmp_path, method):
    table = real_table("hmeq")
    X, frame = table.X[FEATURES], table.X[FEATURES].assign(BAD=table.y)
    expected = {name: bw.fit(X[name], table.y, method=method).cuts for name in FEATURES}

    binner = bw.WoEBinner(method=method).fit(X, table.y)
    assert {name: binning.cuts for name, binning in binner.binnings_.items()} == expected

    frame.to_csv(input_path := tmp_path / "loans.csv", index=False)
    output_path = tmp_path / "bins.json"
    arguments = [
        "fit",
        str(input_path),
        "--target",
        "BAD",
        "--method",
        method,
        "--out",
        str(output_path),
    ]
    result = CliRunner().invoke(create_app(COMMANDS), arguments)
    assert result.exit_code == 0, result.output
    binnings = BinnedTable.from_json(output_path.read_text()).binnings
    assert {name: binning.cuts for name, binning in binnings.items()} == expected

    report = bw.obwoe(frame, "BAD", method=method, progress=False, trace=False).report_best_model
    assert sorted(report["feature"]) == sorted(FEATURES)
    assert set(report["model_method"]) == {method}
    assert report["total_bins"].between(3, 5).all()
