"""The `binwright pmml` command."""

from pathlib import Path
from typing import Annotated

from binwright.cli.models import load_card, write_or_print_text
from binwright.cli.options import CardPath, make_option, make_output_option


def pmml(
    card: CardPath,
    *,
    reasons: Annotated[
        int, make_option(None, "N", "Output this many reasons for a low score.", min=0, max=100)
    ] = 3,
    out: Annotated[
        Path | None, make_output_option("Write the document here, instead of printing it")
    ] = None,
) -> None:
    """Write a scorecard as PMML 4.4, which gives the same scores and reasons as `score`."""
    from binwright.reporting.pmml.document import generate_card_pmml

    document = generate_card_pmml(load_card(card), reasons)
    write_or_print_text(document, "the PMML document", out)
