"""The `binwright rejects` command."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from binwright.cli.decisions.samples import SampleOptions
from binwright.cli.models import load_card
from binwright.cli.options import CardPath, LabelOptions, make_option, make_output_option
from binwright.console.output import print_line

if TYPE_CHECKING:
    from binwright.files.reading.source import TableSource

_WEIGHT_COLUMN = "weight"


def rejects(
    card: CardPath,
    accepted: Annotated[Path, typer.Argument(metavar="ACCEPTED", help="Rows with outcomes.")],
    rejected: Annotated[Path, typer.Argument(metavar="REJECTED", help="Rows without outcomes.")],
    *,
    out: Annotated[Path, make_output_option("The table to refit on", table=True)],
    method: Annotated[
        Literal["fuzzy", "parcelling"], make_option(None, "NAME", "fuzzy or parcelling.")
    ] = "fuzzy",
    odds_multiplier: Annotated[
        float, make_option(None, "RATIO", "How much higher a rejected row's odds are assumed.")
    ] = 1.0,
    seed: Annotated[int, make_option(None, "N", "The seed of parcelling.")] = 0,
    sample_options: SampleOptions,
) -> None:
    """Infer outcomes for rejected applicants, and write a weighted table to refit on."""
    import pyarrow as pa

    from binwright.decisions.reject_inference import InferenceOptions, augment_rows
    from binwright.files.reading.header import normalize_name
    from binwright.files.writing.tables import write_table

    options = InferenceOptions(method=method, odds_multiplier=odds_multiplier, seed=seed)
    fitted_card = load_card(card)
    rejected_options = replace(sample_options, target=None, labels=LabelOptions())
    first = sample_options.open_rows(accepted, fitted_card)
    second = rejected_options.open_rows(rejected, fitted_card, needs_target=False)
    rows = augment_rows(
        fitted_card,
        sample_options.score_rows(first, fitted_card),
        rejected_options.score_rows(second, fitted_card),
        options,
    )
    target, weight_name = first.table.target, sample_options.weights or _WEIGHT_COLUMN
    first_keys, second_keys = (
        {*map(normalize_name, item.source.column_names)} for item in (first, second)
    )
    names = [
        name for name in fitted_card.columns if normalize_name(name) in first_keys & second_keys
    ]
    if (cluster := sample_options.cluster) and cluster not in names:
        names.append(cluster)
    if normalize_name(weight_name) in map(normalize_name, [*names, target]):
        weight_name = f"inferred_{weight_name}"
    columns = {
        name: _stack_cells(first.source, second.source, name, rows.rejected_indices)
        for name in names
    }
    columns[target] = first.source.get_raw_column(target).take(rows.label_indices)
    write_table(pa.table({**columns, weight_name: rows.weights}), out, verbatim=columns)
    cluster_option = f" --cluster {cluster}" if cluster else ""
    print_line(
        f"Wrote {first.source.row_count:,} accepted and {second.source.row_count:,} rejected rows "
        f"to {out}; refit on it with --weights {weight_name}{cluster_option}"
    )


def _stack_cells(accepted: TableSource, rejected: TableSource, name: str, indices: Any) -> Any:
    """Concatenate the cells of a column as stored, or as text if their types differ."""
    import pyarrow as pa

    parts = [accepted.get_raw_column(name), rejected.get_raw_column(name).take(indices)]
    if parts[0].type != parts[1].type:
        parts = [part.cast(pa.string()) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
