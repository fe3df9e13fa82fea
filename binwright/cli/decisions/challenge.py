"""The `binwright challenge` command."""

from pathlib import Path
from typing import Annotated

import typer

from binwright.base.errors import BinwrightError
from binwright.cli.decisions.samples import SampleOptions, print_decision_table
from binwright.cli.models import load_card
from binwright.cli.options import TablePath, make_option, make_output_option
from binwright.console.output import print_line


def challenge(
    champion: Annotated[Path, typer.Argument(metavar="CHAMPION", help="The card in use.")],
    challenger: Annotated[Path, typer.Argument(metavar="CHALLENGER", help="The new card.")],
    path: TablePath,
    *,
    sample_options: SampleOptions,
    approval_rate: Annotated[
        list[float] | None,
        make_option(None, "SHARE", "A rate for the swap set.", show_default="0.5 to 0.9"),
    ] = None,
    out: Annotated[Path | None, make_output_option("The swap set", table=True)] = None,
) -> None:
    """Compare two cards on the same rows: DeLong's test of the AUCs, and the swap set."""
    from binwright.decisions.challenger import DEFAULT_APPROVAL_RATES, compare_samples
    from binwright.files.writing.tables import write_table

    cards = load_card(champion), load_card(challenger)
    first_labels, second_labels = (card.labels for card in cards)
    if sample_options.labels.event is None and (
        {*first_labels.events} & {*second_labels.non_events}
        or {*second_labels.events} & {*first_labels.non_events}
    ):
        raise BinwrightError(
            f"the cards predict different events, {list(first_labels.events)} and "
            f"{list(second_labels.events)}; name the event to compare them on with --event"
        )
    opened = sample_options.open_rows(path, cards[0])
    first, second = (sample_options.score_rows(opened, card) for card in cards)
    result = compare_samples(first, second, approval_rate or DEFAULT_APPROVAL_RATES)
    for line in *result.format_test().splitlines(), "":
        print_line(line)
    print_decision_table(result.swap_set)
    if out:
        write_table(result.swap_set, out)
        print_line(f"Wrote the swap set to {out}")
