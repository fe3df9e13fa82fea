"""The `binwright calibrate` command."""

from pathlib import Path
from typing import Annotated

import typer

from binwright.base.errors import BinwrightError
from binwright.cli.decisions.samples import SampleOptions
from binwright.cli.models import load_card, write_or_print_text
from binwright.cli.options import CardPath, make_option, make_output_option
from binwright.console.output import print_line


def calibrate(
    card: CardPath,
    path: Annotated[
        Path | None, typer.Argument(metavar="[TABLE]", help="The rows to calibrate on.")
    ] = None,
    *,
    out: Annotated[Path, make_output_option("Where to save the new card")],
    event_rate: Annotated[
        float | None, make_option(None, "RATE", "The mean probability that the rows get.")
    ] = None,
    score_range: Annotated[
        tuple[float, float] | None,
        make_option(None, "MIN MAX", "The lowest and the highest possible score."),
    ] = None,
    sample_options: SampleOptions,
) -> None:
    """Shift a card to a long-run event rate, or scale it to a range of scores."""
    from binwright.decisions.calibration import calibrate_card
    from binwright.decisions.rescaling import compute_score_range
    from binwright.decisions.sample import ScoredSample
    from binwright.decisions.score_range import scale_card

    if event_rate is None and score_range is None:
        raise BinwrightError("give --event-rate, --score-range or both")
    fitted_card = load_card(card)
    needs_target = score_range is not None and fitted_card.scaling.whole_points
    arguments = {}
    if path:
        opened = sample_options.open_rows(path, fitted_card, needs_target=needs_target)
        arguments = sample_options.read_arguments(opened, fitted_card)
    elif event_rate is not None:
        raise BinwrightError("--event-rate needs a TABLE after the CARD")
    elif needs_target:
        raise BinwrightError(
            "the card has whole points, so --score-range needs its training TABLE and --target"
        )
    if event_rate is not None:
        sample = ScoredSample.from_columns(fitted_card, **arguments)
        old_rate = sample.compute_mean(fitted_card.scaling.compute_probability(sample.scores))
        fitted_card = calibrate_card(fitted_card, sample, event_rate)
        print_line(f"The mean probability moves from {old_rate:.2%} to {event_rate:.2%}")
    if score_range is not None:
        rows = [arguments.get(name) for name in ("X", "y", "weights", "event")]
        fitted_card = scale_card(fitted_card, *score_range, *rows)
    scaling, (low, high) = fitted_card.scaling, compute_score_range(fitted_card)
    print_line(
        f"Scores run from {low:z.1f} to {high:z.1f}. A score of {scaling.base_points:.6g} has odds "
        f"of {scaling.odds:.6g} to 1, and {scaling.pdo:.6g} more points double the odds"
    )
    write_or_print_text(fitted_card.to_json(), "the card", out)
