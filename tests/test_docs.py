"""The manual's Python examples run, and its links, anchors and source paths exist."""

import ast
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import griffe
import pytest
from markdown.extensions.toc import slugify

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAPERS = sorted((ROOT / "papers").rglob("*.md"))
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def get_relative_path(page):
    return page.relative_to(ROOT).as_posix()


def read_code(page, language):
    blocks = CODE_BLOCK.findall(page.read_text(encoding="utf-8"))
    return "".join(code for block_language, code in blocks if block_language == language)


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


@cache
def read_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return {slugify(heading, "-") for heading in headings}


def is_valid_link(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in read_anchors(target))


def run_examples(page, working_directory):
    """Run the `python` blocks of `page` as one script in a new process, and return its stdout."""
    (working_directory / "example.py").write_text(read_code(page, "python"), encoding="utf-8")
    process = subprocess.run(
        [sys.executable, "example.py"],
        cwd=working_directory,
        env=os.environ | {"MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != README and read_code(page, "python")],
    ids=get_relative_path,
)
def test_examples_run(page, tmp_path, request):
    if '"data/' in read_code(page, "python"):
        (tmp_path / "data").symlink_to(request.getfixturevalue("data_directory"))
    run_examples(page, tmp_path)


def test_readme_shows_the_output_of_its_examples(tmp_path):
    assert run_examples(README, tmp_path) == read_code(README, "text")


@pytest.mark.parametrize("page", PAGES + PAPERS, ids=get_relative_path)
def test_link_targets_and_anchors_exist(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", read_prose(page))
    assert [link for link in links if not is_valid_link(page, link)] == []


def test_source_paths_in_the_manual_exist():
    pattern = re.compile(r"`((?:binwright|docs|experiments|tests)/[a-z0-9_./]*)`")
    paths = {path for page in PAGES for path in pattern.findall(read_prose(page))}
    assert paths
    assert sorted(path for path in paths if not (ROOT / path).exists()) == []


def test_navigation_lists_every_page():
    listed_paths = re.findall(r"\S+\.md$", (ROOT / "mkdocs.yml").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed_paths) == sorted(map(get_relative_path, PAGES + PAPERS))


def iterate_definitions(parent):
    for member in parent.members.values():
        if not member.is_alias:
            yield member
            yield from iterate_definitions(member)


def parse_literal(expression):
    try:
        return ast.literal_eval(str(expression))
    except ValueError, SyntaxError:
        return ...


def test_api_reference_shows_the_defaults_of_the_signatures():
    """Names that share a docstring entry are all shown with the default of the first."""
    package = griffe.load("binwright", search_paths=[ROOT], docstring_parser="numpy")
    defaults = [
        (f"{definition.path}.{entry.name}", entry.value, definition.parameters[entry.name].default)
        for definition in iterate_definitions(package)
        if definition.docstring and (definition.is_function or definition.is_class)
        for section in definition.docstring.parsed
        if section.kind is griffe.DocstringSectionKind.parameters
        for entry in section.value
        if entry.value is not None and entry.name in definition.parameters
    ]
    assert len(defaults) > 100
    mismatches = [
        name
        for name, shown, actual in defaults
        if actual is not None and parse_literal(actual) not in (..., parse_literal(shown))
    ]
    assert mismatches == []
