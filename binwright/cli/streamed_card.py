"""`binwright scorecard` on streamed Parquet."""

from dataclasses import asdict, replace
from pathlib import Path

from binwright.base.errors import BinwrightError
from binwright.cli.card_fit import CardFitOptions
from binwright.cli.loading import add_file_conventions
from binwright.cli.options import TrainingOptions
from binwright.cli.streamed_fit import StreamedTraining
from binwright.cli.streaming import open_streamed_table
from binwright.files.reading.header import resolve_names
from binwright.large.parquet import ParquetTable
from binwright.large.scorecard import fit_profiled_card
from binwright.scoring.building import CardOptions
from binwright.scoring.card import Card


def fit_streamed_card(
    table: TrainingOptions,
    fit_options: CardFitOptions,
    bins_path: Path | None,
) -> tuple[Card, StreamedTraining]:
    """Fit a WoE scorecard as `CardFitOptions.fit_card` does."""
    if fit_options.joint_options.joint:
        raise BinwrightError("--joint needs the whole table in memory; remove --stream")
    streamed_table = open_streamed_table(table.path, stream=True) or ParquetTable(table.path)
    criteria = asdict(fit_options.selection)
    criteria["keep"] = resolve_names(criteria.pop("force"), streamed_table.column_names)
    card_options = CardOptions(**criteria, **asdict(fit_options.point_options))
    training = StreamedTraining.from_table(
        streamed_table,
        table,
        fit_options.periods,
        fit_options.bin_options.to_fit_options(),
        bins_path=bins_path,
    )
    card = fit_profiled_card(
        training.table, training.profile, training.column_options, card_options
    )
    features = tuple(
        replace(term, binning=add_file_conventions(term.binning, training.opened.source))
        for term in card.features
    )
    labels = replace(card.labels, excluded=tuple(training.count_labels().excluded))
    return replace(card, features=features, columns=training.feature_names, labels=labels), training
