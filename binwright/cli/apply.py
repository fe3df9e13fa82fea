"""The `binwright apply` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from binwright.base.errors import BinwrightError
from binwright.cli.models import load_json_file
from binwright.cli.options import (
    FileOptions,
    KeepOption,
    StreamOption,
    TablePath,
    make_option,
    make_output_option,
)
from binwright.console.output import format_count, print_line
from binwright.files.reading.header import resolve_names


def apply(
    bins: Annotated[Path, typer.Argument(metavar="BINS", help="The JSON that `fit` saved.")],
    path: TablePath,
    *,
    out: Annotated[Path, make_output_option("Where to write the rows", table=True)],
    output: Annotated[
        Literal["woe", "mean", "rate", "bin", "index"] | None,
        make_option(None, "WHAT", "bin (its label) or index.", show_default="woe, mean or rate"),
    ] = None,
    keep: KeepOption = None,
    drop: Annotated[
        list[str] | None, make_option(None, "COLUMN", "Leave out this feature.")
    ] = None,
    stream: StreamOption = None,
    file_options: FileOptions,
) -> None:
    """Replace each feature by its bin's WoE, mean or class rates, keeping the row order."""
    from binwright.cli.result_rows import write_results
    from binwright.results.table import make_output_names
    from binwright.results.target_table import load_any_table

    fitted = load_json_file(bins, load_any_table)
    dropped = resolve_names(drop, fitted.columns)
    binnings = {name: binning for name, binning in fitted.binnings.items() if name not in dropped}
    if not binnings:
        raise BinwrightError("--drop leaves no feature to apply")
    output_name = output or next(iter(binnings.values())).value_output

    def transform_batch(
        columns: Mapping[str, Any], batch_size: int, kept_names: Sequence[str]
    ) -> dict[str, Any]:
        transformed = {}
        for name, values in type(fitted)(binnings).transform(columns, output).items():
            if values.ndim == 1:
                transformed[name] = values
            else:
                transformed |= zip(binnings[name].make_column_names(name), values.T, strict=True)
        names = make_output_names(transformed, kept_names, output_name)
        return dict(zip(names, transformed.values(), strict=True))

    row_count = write_results(
        transform_batch, binnings, path, out, keep=keep, file_options=file_options, stream=stream
    )
    print_line(
        f"Wrote {format_count(row_count, 'row')} of {format_count(len(binnings), 'feature')} to"
        f" {out}"
    )
