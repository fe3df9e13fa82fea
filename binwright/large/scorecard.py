"""`bw.fit_large_scorecard`: fit a WoE scorecard without loading the table into memory."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from binwright.console.progress import show_progress
from binwright.core.periods import CalendarUnit
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.table import Overrides
from binwright.large.counting import count_profiled_table
from binwright.large.fitting import prepare_large_fit
from binwright.large.outcomes import BinaryOutcomes
from binwright.large.passes import LargeTable
from binwright.large.profiling import TableProfile
from binwright.large.training_rows import StreamedRows
from binwright.scoring.building import CardOptions, fit_card
from binwright.scoring.card import Card
from binwright.scoring.labels import read_target_labels
from binwright.scoring.selection import resolve_forced_names

if TYPE_CHECKING:
    from binwright.estimators.scorecard import Scorecard


def fit_large_scorecard(
    source: Any,
    target: str,
    *,
    features: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    weights: str | None = None,
    period: str | None = None,
    period_unit: CalendarUnit | None = None,
    overrides: Overrides | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Scorecard:
    """Fit a `Scorecard` to a table that does not fit in memory.

    Each iteration of the regression reads the selected features once.

    Parameters
    ----------
    source, target, features, drop, weights, period, period_unit, overrides, n_jobs
        As in `fit_large`.
    **options
        The options of `Scorecard`.

    Returns
    -------
    Scorecard
        The fitted scorecard.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import binwright as bw
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     source = pathlib.Path(directory, "loans.parquet")
    ...     bw.demo_loans(2000).to_parquet(source)
    ...     card = bw.fit_large_scorecard(
    ...         source, "outcome", event="Default", features=["bureau_score"]
    ...     )
    >>> list(card.binnings_)
    ['bureau_score']
    """
    from binwright.estimators.scorecard import Scorecard

    card_options, fit_options = CardOptions.split_options(options)
    prepared_fit = prepare_large_fit(
        source, target, features, drop, weights, period, period_unit, overrides, n_jobs, fit_options
    )
    card = fit_profiled_card(*prepared_fit, card_options, n_jobs)
    return Scorecard.from_card(card, overrides=overrides, n_jobs=n_jobs, **options)


def fit_profiled_card(
    table: LargeTable,
    profile: TableProfile,
    column_options: Mapping[str, ValidatedOptions],
    card_options: CardOptions,
    n_jobs: int | None = None,
) -> Card:
    outcomes = profile.target_reader.outcomes
    assert isinstance(outcomes, BinaryOutcomes)
    resolve_forced_names(card_options.keep, column_options)  # validate before counting
    label_values = profile.target_reader.decoder.decode_label_values(outcomes.labels)
    labels = read_target_labels(label_values, outcomes.is_event)
    with show_progress("Fitting"):  # covers passes that are each too short to show a bar
        rows = StreamedRows(count_profiled_table(table, profile, column_options, n_jobs), labels)
        with threadpool_limits(1, "blas"):  # each reading thread multiplies its own matrices
            return fit_card(rows, card_options, column_options, n_jobs)
