import sys

import pytest

from binwright.console.output import print_table

LONG_TEXT = "word " * 60 + "end"


def test_text_aligns_left_and_numbers_align_right(capsys):
    rows = [["[b]貸付[/]", 1200, 0.5], ["a\nb", 3, None]]
    print_table(["name", "count", "rate"], rows, {"rate": ".1%"})
    assert capsys.readouterr().out.splitlines() == [
        "name        count   rate",
        "----------  -----  -----",
        "[b]貸付[/]  1,200  50.0%",
        "a\\nb            3      -",
    ]


def test_each_row_is_one_line_in_a_pipe(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    print_table(["bin", "count"], [[LONG_TEXT, 12345]])
    assert capsys.readouterr().out.splitlines()[2:] == [f"{LONG_TEXT}  12,345"]


@pytest.mark.parametrize("terminal_width", [10, 40])
def test_narrow_terminal_truncates_nothing(capsys, monkeypatch, terminal_width):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", str(terminal_width))
    print_table(["bin", "count"], [[LONG_TEXT, 123456789]])
    lines = capsys.readouterr().out.splitlines()
    assert lines[2].endswith("123,456,789")
    assert "".join(lines).count("word") == 60
    assert max(map(len, lines)) == max(terminal_width, 25)
