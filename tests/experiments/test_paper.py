"""The paper says what the committed results say."""

import re

import pytest

from experiments.studies import STUDIES, paper, results
from experiments.studies.setting import ROOT

PAPERS = ROOT / "papers"


@pytest.fixture(scope="module")
def paper_text():
    return (PAPERS / "binwright.md").read_text(encoding="utf-8")


def test_the_paper_is_generated_from_the_committed_results(paper_text):
    assert paper.render_page(PAPERS) == ("binwright.md", paper_text), (
        "make experiments ARGS=--report"
    )


def test_table_cell_matches_independent_calculation(paper_text):
    rows = results.load_results(PAPERS, "quality").query(
        "kind == 'numerical' and method == 'optbinning'"
    )
    share = rows.groupby("table")["share"].mean().mean()
    assert f"| optbinning | {share:.2%} (" in paper_text


def test_no_method_exceeds_the_proved_bound():
    assert (
        results.load_results(PAPERS, "quality").query("method != 'optbinning'")["share"].max() <= 1
    )


def test_link_and_figure_targets_exist(paper_text):
    links = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", paper_text)
    assert {f"figures/{study}.png" for study in STUDIES} <= set(links)
    assert [link for link in links if not (PAPERS / link).exists()] == []
