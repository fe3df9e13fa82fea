"""The `binwright counterfactual` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from binwright.base.errors import BinwrightError
from binwright.cli.loading import open_table
from binwright.cli.models import load_card
from binwright.cli.options import CardPath, FileOptions, TablePath, make_option, make_output_option
from binwright.console.output import print_frame, print_line
from binwright.files.reading.header import resolve_names

if TYPE_CHECKING:
    from binwright.decisions.feature_changes import Direction

_MAX_PRINTED_ROWS = 20
_COLUMNS = [
    "row",
    "score",
    "new_score",
    "feature",
    "value",
    "new_value",
    "new_bin",
    "points_gained",
]


def counterfactual(
    card: CardPath,
    path: TablePath,
    *,
    target_score: Annotated[float, make_option(None, "SCORE", "The score to reach.")],
    row: Annotated[
        list[int] | None,
        make_option(None, "N", "A data row, from 1.", min=1, show_default="all below the score"),
    ] = None,
    immutable: Annotated[
        list[str] | None, make_option(None, "COLUMN", "A feature that must not change.")
    ] = None,
    increase: Annotated[
        list[str] | None, make_option(None, "COLUMN", "A feature that may only increase.")
    ] = None,
    decrease: Annotated[
        list[str] | None, make_option(None, "COLUMN", "A feature that may only decrease.")
    ] = None,
    out: Annotated[Path | None, make_output_option("Every change", table=True)] = None,
    file: FileOptions,
) -> None:
    """Find the fewest and smallest changes that lift each row to a score."""
    import pandas as pd

    from binwright.cli.new_rows import read_fitted_columns
    from binwright.decisions.counterfactual import CounterfactualSearch, UnreachableScoreError
    from binwright.files.writing.tables import write_table

    fitted_card = load_card(card)
    immutable, increase, decrease = (
        resolve_names(names, fitted_card.columns) for names in (immutable, increase, decrease)
    )
    directions: dict[str, Direction] = dict.fromkeys(increase, "increase")
    if conflicts := directions.keys() & set(decrease):
        raise BinwrightError(f"{min(conflicts)!r} is in --increase and --decrease; give only one")
    directions.update(dict.fromkeys(decrease, "decrease"))
    search = CounterfactualSearch(fitted_card, immutable, directions)
    source = open_table(path, fitted_card.binnings, file)
    if row and max(row) > source.row_count:
        raise BinwrightError(f"--row must be at most {source.row_count:,}, got {max(row):,}")
    columns = read_fitted_columns(source, fitted_card.binnings)
    scores = fitted_card.compute_points(columns or source.table)
    indices = [number - 1 for number in row] if row else range(len(scores))
    indices = [index for index in indices if scores[index] < target_score]
    records, unreachable_count = [], 0
    for index in indices if out else indices[:_MAX_PRINTED_ROWS]:
        cells = {name: column[index : index + 1] for name, column in columns.items()}
        record = {"row": index + 1, "score": scores[index]}
        try:
            result = search.find_changes(cells, target_score)
        except UnreachableScoreError as error:
            if row and len(row) == 1:
                raise
            unreachable_count += 1
            records.append({**record, "new_score": error.best_score, "new_bin": "unreachable"})
        else:
            records += [
                {**record, "new_score": result.score, **item._asdict()} for item in result.records
            ]
    table = pd.DataFrame(records, columns=_COLUMNS, dtype=object).infer_objects()
    for name in "value", "new_value":
        table[name] = table[name].map(_format_value, na_action="ignore").astype("str")
    print_line(f"{len(indices):,} of the rows score below {target_score:g}")
    if len(printed := table[table["row"].isin(table["row"].unique()[:_MAX_PRINTED_ROWS])]):
        print_frame(printed, dict.fromkeys(["score", "new_score", "points_gained"], ".1f"))
    if out:
        write_table(table, out)
        print_line(f"Wrote the changes to {out}; {unreachable_count:,} rows cannot reach the score")
    elif len(indices) > _MAX_PRINTED_ROWS:
        print_line(f"These are the first {_MAX_PRINTED_ROWS} rows; --out writes all")


def _format_value(value: object) -> str:
    from binwright.base.numerals import format_exact_number

    return format_exact_number(value) if isinstance(value, float) else str(value)
