"""Shared options. A command takes a whole group by using it as a parameter's type."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from binwright.base.errors import BinwrightError
from binwright.files.reading.options import ReadOptions
from binwright.inputs.text.conventions import DateOrder, DecimalMark


def make_option(panel: str | None, metavar: str | None, help_text: str, **settings: Any) -> Any:
    return typer.Option(help=help_text, metavar=metavar, rich_help_panel=panel, **settings)


def make_output_option(help_text: str, *, table: bool = False) -> Any:
    """Declare an output file, which `make_command` checks against the command's other paths."""
    formats = " (.csv, .csv.gz, .parquet or .xlsx)" if table else ""
    metavar = "TABLE" if table else "FILE"
    return make_option(None, metavar, f"{help_text}{formats}.", writable=True, readable=False)


TablePath = Annotated[
    Path,
    typer.Argument(metavar="TABLE", help="A CSV (also gzipped), Parquet, xlsx, SAS or Stata file."),
]
CardPath = Annotated[Path, typer.Argument(metavar="CARD", help="The JSON that `scorecard` saved.")]
KeepOption = Annotated[
    list[str] | None, make_option(None, "COLUMN", "Copy this column, such as an id, to the output.")
]
StreamOption = Annotated[
    bool | None,
    typer.Option(
        "--stream/--no-stream", help="Read Parquet in batches.", show_default="if it is large"
    ),
]
_FILE, _TARGET, _COLUMNS, _BINS = "Reading the file", "Target", "Columns", "Bins"
_NUMBER_OR_NAME_OPTIONS = {"min_share", "unseen_rule"}
ClusterOption = Annotated[
    str | None, make_option(_TARGET, "COLUMN", "An id, such as the borrower, that rows share.")
]
WeightKindOption = Annotated[
    Literal["sampling", "frequency"] | None,
    make_option(
        _TARGET, "KIND", "frequency, if a weight counts repeated rows.", show_default="sampling"
    ),
]


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    sheet: Annotated[str | None, make_option(_FILE, "NAME", "The workbook's sheet.")] = None
    encoding: Annotated[str, make_option(_FILE, "NAME", "The CSV file's encoding.")] = "utf-8"
    decimal: Annotated[
        DecimalMark | None,
        make_option(_FILE, "MARK", "point or comma: how to read 1.234 and 1,234."),
    ] = None
    date_order: Annotated[
        DateOrder | None, make_option(_FILE, "ORDER", "dmy or mdy: how to read 01/02/2024.")
    ] = None
    missing: Annotated[list[str] | None, make_option(_FILE, "TEXT", "Read this as missing.")] = None
    footer_rows: Annotated[
        int | None, make_option(_FILE, "N", "Leave out this many rows under the table.", min=0)
    ] = None
    unit_rows: Annotated[
        int | None, make_option(_FILE, "N", "Leave out this many rows under the header.", min=0)
    ] = None

    def to_read_options(self) -> ReadOptions:
        return ReadOptions(**{**asdict(self), "missing": tuple(self.missing or ())})


@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    event: Annotated[
        list[str] | None,
        make_option(_TARGET, "LABEL", "The event's label; repeat for several. Not needed for 0/1."),
    ] = None
    non_event: Annotated[
        list[str] | None,
        make_option(_TARGET, "LABEL", "The other labels, if one of three or more is the event."),
    ] = None
    exclude: Annotated[
        list[str] | None,
        make_option(_TARGET, "LABEL", "Leave out the rows with this label, such as Current."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """A table with a target; `loading.load_training` reads it."""

    path: TablePath
    target: Annotated[str, make_option(_TARGET, "COLUMN", "The outcome.")]
    labels: LabelOptions
    weights: Annotated[str | None, make_option(_TARGET, "COLUMN", "Row weights.")] = None
    cluster: ClusterOption = None
    feature: Annotated[
        list[str] | None,
        make_option(_COLUMNS, "COLUMN", "Use only this column; repeat for several."),
    ] = None
    drop: Annotated[list[str] | None, make_option(_COLUMNS, "COLUMN", "Leave out this column.")] = (
        None
    )
    categorical: Annotated[
        list[str] | None,
        make_option(_COLUMNS, "COLUMN", "Read as levels, even if it holds numbers."),
    ] = None
    numerical: Annotated[
        list[str] | None, make_option(_COLUMNS, "COLUMN", "Read as numbers, even if written 007.")
    ] = None
    ordinal: Annotated[
        list[str] | None,
        make_option(_COLUMNS, "COLUMN=A,B,C", "Levels in order; only neighbours are grouped."),
    ] = None
    special: Annotated[
        list[str] | None,
        make_option(
            _COLUMNS, "VALUE", "A value with a bin of its own: -9, or COLUMN=-9 for one column."
        ),
    ] = None
    fixed_cuts: Annotated[
        list[str] | None,
        make_option(_BINS, "COLUMN=A,B", "Cuts that are always kept; the others are optimised."),
    ] = None
    cut_step: Annotated[
        list[str] | None,
        make_option(_BINS, "STEP", "Cut only at multiples: 500, or COLUMN=500 for one column."),
    ] = None
    overrides: Annotated[
        Path | None, make_option(_COLUMNS, "JSON", 'A file like {"age": {"trend": "valley"}}.')
    ] = None
    file: FileOptions


@dataclass(frozen=True, kw_only=True)
class PeriodOptions:
    period: Annotated[
        str | None, make_option("Periods", "COLUMN", "Dates or period labels; not a feature.")
    ] = None
    period_unit: Annotated[
        Literal["month", "quarter", "year"] | None,
        make_option(
            "Periods", "UNIT", "Group dates by month, quarter or year.", show_default="year"
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.period_unit and self.period is None:
            raise BinwrightError("--period-unit needs --period")


@dataclass(frozen=True, kw_only=True)
class ConstraintOptions:
    """The options of `binwright.fit` that all methods share; None keeps the default."""

    min_bins: Annotated[
        int | None, make_option(_BINS, "N", "Minimum number of bins.", show_default="1")
    ] = None
    max_bins: Annotated[
        int | None, make_option(_BINS, "N", "Maximum number of bins.", show_default="6")
    ] = None
    min_share: Annotated[
        str | None,
        make_option(_BINS, "SHARE", "Minimum share of the rows in a bin.", show_default="auto"),
    ] = None
    max_share: Annotated[float | None, make_option(_BINS, "SHARE", "Maximum share.")] = None
    min_level_rows: Annotated[
        int | None,
        make_option(_BINS, "N", "Smaller levels are pooled.", show_default="auto"),
    ] = None
    min_events: Annotated[int | None, make_option(_BINS, "N", "Minimum events in a bin.")] = None
    min_non_events: Annotated[
        int | None, make_option(_BINS, "N", "Minimum non-events in a bin.")
    ] = None
    trend: Annotated[
        str | None,
        make_option(
            _BINS,
            "TREND",
            "ascending, descending, monotone, peak, valley, convex, concave or none.",
            show_default="auto",
        ),
    ] = None
    min_rate_gap: Annotated[
        float | None, make_option(_BINS, "GAP", "Minimum event rate gap between adjacent bins.")
    ] = None
    max_pvalue: Annotated[
        float | None, make_option(_BINS, "P", "Adjacent bins must differ at this significance.")
    ] = None
    objective: Annotated[
        str | None, make_option(_BINS, "NAME", "What to maximise.", show_default="auto")
    ] = None
    bin_penalty: Annotated[
        float | None,
        make_option(_BINS, "GAIN", "What each further bin must add to the objective."),
    ] = None
    candidates: Annotated[
        int | None, make_option(_BINS, "N", "Cut only at this many quantiles.", show_default="auto")
    ] = None
    special_rule: Annotated[
        Literal["own", "nearest"] | None,
        make_option(_BINS, "RULE", "own bin, or the nearest in event rate.", show_default="own"),
    ] = None
    missing_rule: Annotated[
        Literal["own", "nearest"] | None,
        make_option(_BINS, "RULE", "The same for missing values.", show_default="own"),
    ] = None
    weight_kind: WeightKindOption = None
    unseen_rule: Annotated[
        str | None,
        make_option(
            _BINS,
            "RULE",
            "For a new level: auto (the rare levels' bin), neutral, worst, error or a WoE.",
            show_default="auto",
        ),
    ] = None
    seed: Annotated[int | None, make_option(_BINS, "N", "Seed of the randomized methods.")] = None
    max_reversal_z: Annotated[
        float | None,
        make_option(
            "Periods", "Z", "Maximum z-score of a reversal of adjacent bins in any period."
        ),
    ] = None

    def to_fit_options(self) -> dict[str, Any]:
        """Return the options that were set, as keyword arguments for `fit_table`."""
        options = {name: value for name, value in asdict(self).items() if value is not None}
        for name in options.keys() & _NUMBER_OR_NAME_OPTIONS:
            with suppress(ValueError):  # a name stays text
                options[name] = float(options[name])
        return options

    def validate_options(self, periods: PeriodOptions, target_type: str = "binary") -> None:
        """Raise on invalid options before the table is read."""
        from binwright.fitting.validation import validate_options

        validate_options(self.to_fit_options() | {"target_type": target_type}, [target_type])
        if self.max_reversal_z is not None and periods.period is None:
            raise BinwrightError("--max-reversal-z needs --period")


@dataclass(frozen=True, kw_only=True)
class BinOptions(ConstraintOptions):
    method: Annotated[
        str | None, make_option(_BINS, "NAME", "See `binwright methods`.", show_default="dplc")
    ] = None
