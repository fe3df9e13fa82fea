import csv
import shlex
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from binwright import BinwrightError, stability
from binwright.cli.app import main
from binwright.stability import BootstrapStability, demo

SPECIAL_CHARACTER_NAME = "$\\oops$,=1+1\n\x1b[31m"


def test_report_lists_tests_run(drift_table, drift_panel, capsys):
    stability.print_report(drift_panel.results["moving"])
    text = capsys.readouterr().out
    for part in "4 periods of t", "Verdict: severe (p = 0.004)", "monotonicity", "not a gate":
        assert part in text
    assert "not tested" not in text
    stability.print_report(stability.PermutationBaseline().fit(drift_table, "capped"))
    text = capsys.readouterr().out
    assert "drift was not tested" in text and "spike at the upper end: 40 rows" in text


def test_text_periods_are_not_reported_as_range(drift_table, capsys):
    months = np.array(["Jan-24", "Feb-24", "Mar-24", "Apr-24"])[drift_table["t"]]
    stability.print_report(
        BootstrapStability().fit(drift_table.assign(t=months), "steady", "y", "t")
    )
    assert "4 periods of t, 'Jan-24', 'Feb-24', 'Mar-24', 'Apr-24'\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    "consume_result",
    [
        stability.plot_panel,
        stability.plot_results,
        stability.print_holdout_report,
        stability.get_complexity_score,
        lambda result: stability.panel_to_csv(result, "panel.csv"),
        lambda result: stability.compare_views(result, result),
    ],
)
def test_wrong_result_type_error_names_both_types(drift_panel, consume_result):
    with pytest.raises(BinwrightError, match=r"expected a result of .*, not a DataFrame"):
        consume_result(drift_panel.summary)


def test_report_prints_confidence_interval(drift_table, capsys):
    result = stability.MetaBootstrap(3).fit(drift_table, "moving", "y", "t")
    stability.print_report(result)
    assert f"{result.ci_upper:.4f}" in capsys.readouterr().out
    with pytest.raises(BinwrightError, match="or compare, not a DataFrame"):
        stability.print_report(drift_table)


def test_csv_files_round_trip_results(drift_panel, tmp_path):
    result = drift_panel.results["moving"]
    stability.to_csv(result, tmp_path / "feature.csv")
    pools, curve = pd.read_csv(tmp_path / "feature.csv", comment="#"), result.learning_curves["iv"]
    assert pools["pool_size"].tolist() == curve.pool_sizes.tolist()
    assert pools["iv_mean"].tolist() == pytest.approx(curve.means)
    assert "# band: severe\n" in (tmp_path / "feature.csv").read_text()
    stability.panel_to_csv(drift_panel, tmp_path / "all.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "all.csv"), drift_panel.summary, check_dtype=False
    )


def test_special_characters_are_escaped_in_all_outputs(drift_table, tmp_path, capsys):
    table = {
        SPECIAL_CHARACTER_NAME: drift_table["grade"] + SPECIAL_CHARACTER_NAME,
        "y": drift_table["y"],
    }
    result = BootstrapStability().fit(table, SPECIAL_CHARACTER_NAME, "y")
    stability.print_report(result)
    assert "\x1b" not in capsys.readouterr().out
    stability.to_csv(result, tmp_path / "feature.csv")
    with (tmp_path / "feature.csv").open() as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]
    stability.plot_results(result, tmp_path / "feature.svg")
    assert ElementTree.parse(tmp_path / "feature.svg").getroot().tag.endswith("svg")


def test_panel_plot_marks_censoring_in_red(drift_panel, tmp_path):
    ax = stability.plot_panel(drift_panel, tmp_path / "panel.png").axes[0]
    assert [bar.get_width() for bar in ax.patches] == drift_panel.summary[
        "complexity_score"
    ].tolist()
    bars = zip(ax.get_yticklabels(), ax.patches, strict=True)
    assert [name.get_text() for name, bar in bars if bar.get_facecolor() == (1, 0, 0, 1)] == [
        "capped"
    ]
    with pytest.raises(BinwrightError, match=r"\.png"):
        stability.plot_panel(drift_panel, tmp_path / "panel.docx")
    assert [path.name for path in tmp_path.iterdir()] == ["panel.png"]


def test_outputs_accept_result_without_pools(drift_table, tmp_path, capsys):
    result = BootstrapStability().fit(drift_table[:60].assign(y=np.arange(60) < 9), "steady", "y")
    figure = stability.plot_results(result, tmp_path / "few.png")
    assert [ax.axison for ax in figure.axes] == [False, True, True, False]
    stability.to_csv(result, tmp_path / "few.csv")
    assert pd.read_csv(tmp_path / "few.csv", comment="#").empty
    stability.print_report(result)
    assert "wasserstein" in capsys.readouterr().out


def test_demo_writes_figures_and_csv_files(tmp_path, capsys):
    demo.run_demo(tmp_path)
    assert "event rate 37.3%" in capsys.readouterr().out
    assert len(pd.read_csv(tmp_path / "panel.csv")) == 30
    assert len(list(tmp_path.glob("*.png"))) == 4


@pytest.fixture
def run_command(drift_table, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    dates = pd.to_datetime((2020 + drift_table["t"]).astype(str) + "-06-15")
    drift_table.assign(t=dates, flat=1, rare=np.arange(2000) < 20).to_csv("loans.csv", index=False)
    return lambda arguments: (
        main(["stability", "loans.csv", *shlex.split(arguments)]),
        *capsys.readouterr(),
    )


def test_command_prints_and_writes_panel(run_command, drift_panel, tmp_path):
    status, stdout, _ = run_command("--target y --period t --drop rare")
    assert status == 0
    assert (
        "4 periods of t by year, 2020 to 2023" in stdout
        and "Skipped flat: the column is constant" in stdout
    )
    names = {path.name for path in (tmp_path / "loans-stability").iterdir()}
    assert names == {"panel.csv", "panel.png", "feature-moving.csv", "feature-moving.png"}
    saved = pd.read_csv("loans-stability/panel.csv").query("feature != 'grade'")
    assert saved["complexity_score"].tolist() == pytest.approx(
        drift_panel.summary["complexity_score"].tolist()
    )


def test_command_with_no_files_writes_nothing(run_command, tmp_path):
    _, stdout, _ = run_command("--target y --no-files --show capped --special capped=-9")
    assert "drift was not tested" in stdout and "Stability of capped" in stdout
    assert [path.name for path in tmp_path.iterdir()] == ["loans.csv"]


@pytest.mark.parametrize("kind_option", ["--categorical code", "--overrides overrides.json"])
def test_command_reads_declared_codes_as_levels(run_command, drift_table, tmp_path, kind_option):
    table = drift_table[["y", "t"]].assign(code=np.arange(2000) % 12)
    table.to_csv("loans.csv", index=False)
    (tmp_path / "overrides.json").write_text('{"code": {"kind": "categorical"}}')
    _, stdout, _ = run_command(
        f"--target y --period t --no-files --show code --special 3 {kind_option}"
    )
    expected = BootstrapStability().fit(table.astype({"code": "category"}), "code", "y", "t", [3])
    assert "code (categorical" in stdout and "special 3" in stdout
    assert f"volume {expected.volume_score:.4f}" in stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--target rare --event True", "--allow-imbalance"),
        ("--target y --weights flat", "no --weights"),
        ("--target y --out loans.csv", "it is a file"),
        ("--target y --show flat", "the column is constant"),
        ("--target y --period flat", "period 'flat' needs at least 2"),
    ],
)
def test_command_rejects_invalid_arguments_without_output(
    run_command, tmp_path, arguments, message
):
    status, stdout, stderr = run_command(arguments)
    assert (status, stdout) == (1, "") and message in stderr
    assert [path.name for path in tmp_path.iterdir()] == ["loans.csv"]
