"""Terminal output. User text is never interpreted as markup or control codes."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from shutil import get_terminal_size
from typing import Any, TextIO

from binwright.console.display import DISPLAY

_MIN_TEXT_WIDTH = 12
_COLUMN_GAP = 2


def escape_control_characters(text: object) -> str:
    """Return `text` with line breaks and other non-printable characters as escape sequences."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(
        character
        if character.isprintable() or character in "\u00a0\u200d"
        else repr(character)[1:-1]
        for character in text
    )


def print_line(text: object = "") -> None:
    with DISPLAY.suspend_drawing():
        _write_line(sys.stdout, escape_control_characters(text))


def print_diagnostic(level: str, message: object) -> None:
    with DISPLAY.suspend_drawing():
        _write_line(sys.stderr, f"{level}: {escape_control_characters(message)}")


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_frame(frame: Any, formats: Mapping[str, str] | None = None) -> None:
    """Print a pandas frame without its index; see `print_table`."""
    print_table(list(map(str, frame.columns)), frame.itertuples(index=False), formats)


def print_table(
    names: Sequence[str], rows: Iterable[Sequence[object]], formats: Mapping[str, str] | None = None
) -> None:
    """Print `rows` under the headings `names`, with numeric columns aligned right.

    Floats have four decimals unless `formats` maps their column to a spec such as ".1%". In a
    terminal, text columns wrap to the window width. In a pipe or a file each row is one line.
    """
    from rich.cells import cell_len

    rows = list(rows)
    format_specs = [(formats or {}).get(name) for name in names]
    headings = list(map(escape_control_characters, names))
    text_rows = [list(map(_format_cell, row, format_specs, strict=True)) for row in rows]
    is_text = [any(isinstance(row[index], str) for row in rows) for index in range(len(names))]
    widths = [max(map(cell_len, column)) for column in zip(headings, *text_rows, strict=True)]
    if sys.stdout.isatty():
        widths = _shrink_text_columns(widths, is_text, get_terminal_size().columns)

    def pad_cell(cell: str, width: int, is_left_aligned: bool) -> str:
        padding = " " * (width - cell_len(cell))
        return cell + padding if is_left_aligned else padding + cell

    # rich's `Table` is slow on thousands of rows, so rich only measures and wraps the cells.
    lines = []
    for row in headings, ["-" * width for width in widths], *text_rows:
        wrapped_cells = [
            [cell] if cell_len(cell) <= width else _wrap_cell(cell, width)
            for cell, width in zip(row, widths, strict=True)
        ]
        for cells in zip_longest(*wrapped_cells, fillvalue=""):
            padded_cells = map(pad_cell, cells, widths, is_text, strict=True)
            lines.append((" " * _COLUMN_GAP).join(padded_cells).rstrip())
    with DISPLAY.suspend_drawing():
        _write_line(sys.stdout, "\n".join(lines))


def _shrink_text_columns(widths: list[int], is_text: list[bool], max_width: int) -> list[int]:
    """Narrow the widest text columns until a row fits, but not below `_MIN_TEXT_WIDTH`."""
    available_width = max_width - _COLUMN_GAP * (len(widths) - 1)
    for limit in range(max(max_width, _MIN_TEXT_WIDTH), _MIN_TEXT_WIDTH - 1, -1):
        widths = [
            min(width, limit) if can_wrap else width
            for width, can_wrap in zip(widths, is_text, strict=True)
        ]
        if sum(widths) <= available_width:
            break
    return widths


def _wrap_cell(cell: str, width: int) -> list[str]:
    from rich import get_console
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(cell).wrap(get_console(), width, overflow="fold")]


def _format_cell(value: Any, format_spec: str | None) -> str:
    if value is None or type(value).__name__ in {"NAType", "NaTType"} or value != value:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if math.isinf(value) and format_spec and format_spec.endswith("%"):  # a share of zero
            return "-"
        return format(value, format_spec or "z.4f")
    if isinstance(value, int):
        return format(value, format_spec or ",")
    return escape_control_characters(value)


def _write_line(stream: TextIO, line: str) -> None:
    encoding = stream.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream)
