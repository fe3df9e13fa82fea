"""The `binwright cutoff` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from binwright.base.errors import BinwrightError
from binwright.cli.decisions.samples import SampleOptions, print_decision_table
from binwright.cli.models import load_card
from binwright.cli.options import CardPath, TablePath, make_option, make_output_option
from binwright.console.output import print_line

if TYPE_CHECKING:
    from binwright.decisions.sample import ScoredSample

_PANEL = "Cut-off"
_PLOT_SUFFIXES = ".png", ".svg", ".pdf"
_UNPRINTED_COLUMNS = ["events", "rejected_event_rate"]


def cutoff(
    card: CardPath,
    path: TablePath,
    *,
    sample_options: SampleOptions,
    approval_rate: Annotated[
        float | None, make_option(_PANEL, "SHARE", "Approve at least this share of the rows.")
    ] = None,
    max_event_rate: Annotated[
        float | None, make_option(_PANEL, "RATE", "Approve the most rows up to this event rate.")
    ] = None,
    gain: Annotated[
        float | None, make_option(_PANEL, "AMOUNT", "The gain from an approved non-event.")
    ] = None,
    loss: Annotated[
        float | None, make_option(_PANEL, "AMOUNT", "The loss from an approved event.")
    ] = None,
    steps: Annotated[int, make_option(None, "N", "The rows of the gains table.", min=1)] = 20,
    out: Annotated[Path | None, make_output_option("The gains table", table=True)] = None,
    plot: Annotated[Path | None, make_output_option("The trade-off (.png, .svg or .pdf)")] = None,
) -> None:
    """Print the gains by score, and find the cut-off for a rate or for the most profit."""
    from binwright.decisions.gains import compute_gains, find_cutoff
    from binwright.files.writing.tables import write_table

    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise BinwrightError(f"--plot must end in .png, .svg or .pdf, got {plot.name!r}")
    fitted_card = load_card(card)
    needs_gains = approval_rate is None or any((sample_options.target, out, plot, gain, loss))
    opened = sample_options.open_rows(path, fitted_card, needs_target=needs_gains)
    sample = sample_options.score_rows(opened, fitted_card)
    score = None
    if approval_rate is not None or max_event_rate is not None:
        score = find_cutoff(sample, approval_rate=approval_rate, max_event_rate=max_event_rate)
    elif gain is not None:
        score = find_cutoff(sample, gain=gain, loss=loss)
    if needs_gains:
        gains = compute_gains(sample, steps, gain, loss)
        if plot:
            _write_plot(sample, score, gain, loss, plot)
        if out:
            write_table(gains, out)
        print_decision_table(gains.drop(columns=_UNPRINTED_COLUMNS))
        print_line()
    if score is not None:
        approved = sample.compute_mean((sample.scores >= score) * 1.0)
        print_line(f"Cut-off {_format_cutoff(sample, score)} approves {approved:.2%} of the rows")
        if needs_gains:
            row = compute_gains(sample, [score], gain, loss).iloc[0]
            profit = f", and the profit is {row['profit']:,.10g}" if "profit" in row else ""
            print_line(f"Their event rate is {row['event_rate']:.2%}{profit}")
    if written_paths := [str(item) for item in (out, plot) if item]:
        print_line(f"Wrote {', '.join(written_paths)}")


def _format_cutoff(sample: ScoredSample, score: float) -> str:
    """Return a short decimal just at or below `score` that approves the same rows."""
    from binwright.base.numerals import format_exact_number
    from binwright.fitting.cut_rounding import find_shortest_decimal

    lower_score = float(sample.scores[sample.scores < score].max(initial=score - 0.001))
    return format_exact_number(0.0 - find_shortest_decimal(-score, -lower_score))


def _write_plot(
    sample: ScoredSample, score: float | None, gain: float | None, loss: float | None, path: Path
) -> None:
    from matplotlib.figure import Figure

    from binwright.decisions.plot import plot_tradeoff
    from binwright.files.writing.figures import write_figure

    ax = Figure(figsize=(8.8, 4.2), layout="constrained").subplots()
    write_figure(plot_tradeoff(sample, score, gain, loss, ax), path, dpi=150)
