"""The `binwright grades` command."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from binwright.base.errors import BinwrightError
from binwright.cli.decisions.samples import SampleOptions, print_decision_table
from binwright.cli.loading import open_table
from binwright.cli.models import load_card, write_or_print_text
from binwright.cli.options import CardPath, FileOptions, TablePath, make_option, make_output_option
from binwright.console.output import print_line

_PANEL = "Fitted grades"


@dataclass(frozen=True, kw_only=True)
class GradeLimits:
    """The options of `fit_grades`; None keeps the default."""

    max_grades: Annotated[
        int | None, make_option(_PANEL, "N", "Maximum number of grades.", show_default="7")
    ] = None
    min_share: Annotated[
        float | None, make_option(_PANEL, "SHARE", "Minimum share of a grade.", show_default="0.01")
    ] = None
    max_share: Annotated[
        float | None, make_option(_PANEL, "SHARE", "Maximum share of a grade.", show_default="auto")
    ] = None
    max_concentration: Annotated[
        float | None, make_option(_PANEL, "HHI", "Maximum sum of the squared shares.")
    ] = None
    max_pvalue: Annotated[
        float | None,
        make_option(_PANEL, "P", "Adjacent grades differ at this level.", show_default="0.05"),
    ] = None
    names: Annotated[
        str | None, make_option(_PANEL, "A,B,C", "The grades' names, from the lowest risk.")
    ] = None


def grades(
    card: CardPath,
    path: TablePath,
    *,
    sample_options: SampleOptions,
    limits: GradeLimits,
    master_scale: Annotated[
        Path | None,
        make_option(None, "FILE", "A table with the columns grade, max_pd and optionally pd."),
    ] = None,
    backtest: Annotated[
        bool, typer.Option("--backtest", help="Test the card's saved grades on these rows.")
    ] = False,
    out: Annotated[Path | None, make_output_option("Where to save the card with grades")] = None,
    table_out: Annotated[Path | None, make_output_option("The grades", table=True)] = None,
) -> None:
    """Fit rating grades, map a card to a master scale, or backtest its grades."""
    from binwright.decisions import grading
    from binwright.decisions.grade_search import GradeOptions, fit_grades
    from binwright.files.writing.tables import write_table

    options = {name: value for name, value in asdict(limits).items() if value is not None}
    if bool(options) + bool(master_scale) + backtest > 1:
        raise BinwrightError(
            "choose one of --master-scale, --backtest and options of fitted grades"
        )
    if names := options.pop("names", None):
        options["labels"] = [name.strip() for name in names.split(",")]
    fitted_card = load_card(card)
    sample = sample_options.score_rows(sample_options.open_rows(path, fitted_card), fitted_card)
    if backtest:
        result = grading.evaluate_grades(fitted_card, fitted_card.get_grades(), sample)
    elif master_scale:
        result = grading.map_master_scale(fitted_card, sample, _read_master_scale(master_scale))
    else:
        result = fit_grades(fitted_card, sample, GradeOptions(**options))
    print_decision_table(result.table.drop(columns="non_events"))
    print_line()
    print_line(f"Concentration (HHI) {result.concentration:.4f}")
    if table_out:
        write_table(result.table, table_out)
        print_line(f"Wrote the grades to {table_out}")
    if out:
        write_or_print_text(grading.attach_grades(fitted_card, result).to_json(), "the card", out)


def _read_master_scale(path: Path) -> Any:
    import pandas as pd

    from binwright.files.reading.header import normalize_name

    source = open_table(path, ["grade", "max_pd"], FileOptions())
    has_pd = "pd" in map(normalize_name, source.column_names)
    names = ["max_pd", "pd"] if has_pd else ["max_pd"]
    columns = {name: source.read_column(name, "numerical").to_pylist() for name in names}
    return pd.DataFrame(
        {"grade": source.read_column("grade", "categorical").to_pylist(), **columns}
    )
