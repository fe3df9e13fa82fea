"""Loading of the JSON files that commands take: saved bins, scorecards and overrides."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from binwright.console.output import print_line
from binwright.files.reading.options import make_read_error
from binwright.files.writing.atomic import write_text

if TYPE_CHECKING:
    from binwright.scoring.card import Card


def load_json_file[T](path: Path, from_json: Callable[[bytes], T]) -> T:
    """Parse `path` with `from_json`, such as `BinnedTable.from_json`. Errors name the path."""
    try:
        return from_json(path.read_bytes())
    except (ValueError, OSError) as error:
        raise make_read_error(path, error) from error


def write_or_print_text(text: str, description: str, path: Path | None) -> None:
    """Write an exported model to `path`, or to standard output if `path` is None."""
    if path:
        write_text(text, path)
        print_line(f"Wrote {description} to {path}")
    else:
        # Write bytes: terminal escaping would change the string literals.
        typer.echo(text.encode(), nl=False)


def load_card(path: Path) -> Card:
    from binwright.scoring.card import Card

    return load_json_file(path, Card.from_json)
