"""The `binwright screen` command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from binwright.base.errors import BinwrightError, format_values
from binwright.cli.loading import TrainingData, load_training
from binwright.cli.options import (
    BinOptions,
    PeriodOptions,
    TrainingOptions,
    make_option,
    make_output_option,
)
from binwright.cli.summaries import print_dropped
from binwright.console.output import print_frame, print_line
from binwright.files.reading.header import resolve_names

_PANEL = "Selection"
_PRINTED_COLUMNS = [
    "feature",
    "iv",
    "iv_adjusted",
    "p_value",
    "band",
    "gini",
    "ks",
    "missing",
    "selected",
]


@dataclass(frozen=True, kw_only=True)
class SelectionOptions:
    min_iv: Annotated[float, make_option(_PANEL, "IV", "Minimum IV of a feature.", min=0)] = 0.02
    alpha: Annotated[
        float,
        make_option(_PANEL, "P", "The share of noise features that may pass.", min=1e-4, max=1),
    ] = 0.05
    max_correlation: Annotated[
        float, make_option(_PANEL, "R", "Above this, drop the weaker feature.", min=0, max=1)
    ] = 0.9
    force: Annotated[
        list[str] | None,
        make_option(_PANEL, "COLUMN", "Select this feature regardless of the tests."),
    ] = None

    def to_arguments(self, data: TrainingData) -> dict[str, Any]:
        """Return the keyword arguments that `screen` and `build_card` share, except bin options."""
        keep = resolve_names(self.force, data.source.column_names)
        if unknown_names := [name for name in keep if name not in data.features]:
            raise BinwrightError(
                f"--force {format_values(unknown_names)} is not among the features"
            )
        return {
            "weights": data.weights,
            "period": data.period,
            "cluster": data.cluster,
            "overrides": data.overrides,
            "min_iv": self.min_iv,
            "alpha": self.alpha,
            "max_correlation": self.max_correlation,
            "keep": keep,
        }


def screen(
    table: TrainingOptions,
    bin_options: BinOptions,
    periods: PeriodOptions,
    selection: SelectionOptions,
    out: Annotated[Path | None, make_output_option("Save the full result here", table=True)] = None,
) -> None:
    """Test each feature's IV against chance, and select the features to keep."""
    from binwright.scoring import screening

    bin_options.validate_options(periods)
    data = load_training(table, periods)
    result = screening.screen(
        data.features,
        data.y,
        **selection.to_arguments(data),
        **bin_options.to_fit_options(),
    )
    result = screening.append_skipped_columns(result, data.skipped)
    if out:
        from binwright.files.writing.tables import write_table

        write_table(result, out)
    data.count_labels().print_summary()
    print_line()
    printed_frame = result.rename(columns={"missing_share": "missing"})[_PRINTED_COLUMNS]
    print_frame(printed_frame, {"p_value": ".2g", "missing": ".1%", "gini": ".3f", "ks": ".3f"})
    print_line()
    print_line(f"Selected {result['selected'].sum()} of {len(result)}")
    print_dropped(dict(result.loc[~result["selected"], ["feature", "reason"]].to_numpy().tolist()))
    if out:
        print_line(f"Saved the result to {out}")
