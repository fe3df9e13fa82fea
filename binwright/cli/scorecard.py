"""The `binwright scorecard` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from binwright.cli.card_fit import CardFitOptions, read_card_training
from binwright.cli.loading import TrainingData, open_training_table
from binwright.cli.options import TrainingOptions, make_option, make_output_option
from binwright.cli.sample_record import add_provenance
from binwright.cli.summaries import print_card
from binwright.console.output import print_line
from binwright.files.writing.atomic import write_text

if TYPE_CHECKING:
    from binwright.cli.streamed_fit import StreamedTraining


def scorecard(
    table: TrainingOptions,
    fit_options: CardFitOptions,
    bins: Annotated[
        Path | None,
        make_option(None, "JSON", "Use the features and bins that `fit` saved, or edits."),
    ] = None,
    out: Annotated[Path | None, make_output_option("Save the scorecard here, as JSON")] = None,
    points: Annotated[
        Path | None, make_output_option("Save the points table here", table=True)
    ] = None,
    stream: Annotated[
        bool, typer.Option(help="Read a Parquet table in batches, in constant memory.")
    ] = False,
) -> None:
    """Bin, select features, fit a logistic model, and scale it to points."""
    fit_options.validate_options()
    data: StreamedTraining | TrainingData
    if stream:
        from binwright.cli.streamed_card import fit_streamed_card

        card, data = fit_streamed_card(table, fit_options, bins)
    else:
        data = read_card_training(open_training_table(table, fit_options.periods), bins)
        card = fit_options.fit_card(data)
    card = add_provenance(card, data.opened, [bins, table.overrides])
    if points:
        card.export(points)
    if out:
        write_text(card.to_json() + "\n", out)
    data.count_labels().print_summary()
    print_card(card)
    for description, path in ("scorecard", out), ("points table", points):
        if path:
            print_line(f"Saved the {description} to {path}")
