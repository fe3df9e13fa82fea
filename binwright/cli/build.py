"""The `binwright build` command."""

from pathlib import Path
from typing import Annotated

import typer

from binwright.base.numerals import format_exact_number
from binwright.cli.summaries import print_card
from binwright.console.output import print_frame, print_line

_RATE_COLUMNS = "event_rate", "approval_rate", "approved_event_rate", "pd", "share"
_FORMATS = {"rows": ",", "profit": ",.2f", "min_score": ".2f"} | dict.fromkeys(_RATE_COLUMNS, ".2%")


def build(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", help="A TOML file.")],
) -> None:
    """Run a whole build from a recipe: split, fit, calibration, grades, cut-off and outputs."""
    from binwright.cli.recipe.running import run_recipe

    result = run_recipe(recipe)
    result.label_counts.print_summary()
    print_card(result.card)
    if grades := result.card.grades:
        print_line()
        print_frame(grades.table[["grade", "min_score", "pd", "share", "event_rate"]], _FORMATS)
    print_line()
    if result.cutoff is not None:
        print_line(f"Cut-off: approve a score of {format_exact_number(result.cutoff)} or more")
    print_frame(result.summary, _FORMATS)
    print_line()
    paths = ", ".join(map(str, result.output_paths.values()))
    print_line(f"Wrote {paths}" if paths else "The recipe has no [outputs], so no file was written")
