"""The `binwright score` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from binwright.cli.models import load_card
from binwright.cli.options import (
    CardPath,
    FileOptions,
    KeepOption,
    StreamOption,
    TablePath,
    make_option,
    make_output_option,
)
from binwright.console.output import format_count, print_line


def score(
    card: CardPath,
    path: TablePath,
    *,
    out: Annotated[Path, make_output_option("Where to write the scores", table=True)],
    keep: KeepOption = None,
    reasons: Annotated[
        int, make_option(None, "N", "Add this many reasons for a low score.", min=0, max=100)
    ] = 0,
    detail: Annotated[bool, typer.Option("--detail", help="Add each feature's points.")] = False,
    stream: StreamOption = None,
    file_options: FileOptions,
) -> None:
    """Write the score, the event probability and any grade of every row, in the same order."""
    from binwright.cli.result_rows import write_results
    from binwright.scoring.outputs import compute_result_columns

    fitted_card = load_card(card)

    def score_batch(
        columns: Mapping[str, Any], batch_size: int, kept_names: Sequence[str]
    ) -> dict[str, Any]:
        bin_indices, _ = fitted_card.assign_bins(columns)
        return compute_result_columns(fitted_card, bin_indices, batch_size, reasons, detail)

    row_count = write_results(
        score_batch,
        fitted_card.binnings,
        path,
        out,
        keep=keep,
        file_options=file_options,
        stream=stream,
    )
    print_line(f"Wrote the scores of {format_count(row_count, 'row')} to {out}")
