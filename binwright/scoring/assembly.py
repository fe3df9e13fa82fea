"""The last step of either fit: from log odds by bin to a `Card` with its training statistics."""

from collections.abc import Mapping, Sequence

import numpy as np

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats
from binwright.core.counts import Counts
from binwright.fitting.cut_rounding import round_cuts
from binwright.fitting.evaluator import fit_counts
from binwright.fitting.validation import validate_options
from binwright.results.binning import Binning
from binwright.results.binning_2d import Binning2D
from binwright.scoring.card import Card
from binwright.scoring.metrics import compute_count_performance, count_scores
from binwright.scoring.notes import build_card_notes
from binwright.scoring.provenance import Provenance, get_version
from binwright.scoring.records import (
    CardTerm,
    CoefficientEstimate,
    InteractionTerm,
    Performance,
    ScorecardTerm,
)
from binwright.scoring.scaling import Scaling
from binwright.scoring.training_rows import ScorableRows
from binwright.scoring.training_statistics import compute_training_statistics

_SCORE_BAND_COUNT = 10


def convert_to_points(
    binning: Binning | Binning2D,
    effects: Floats,
    intercept: float,
    term_count: int,
    scaling: Scaling,
) -> tuple[tuple[float, ...], float]:
    """Convert the log odds of each bin, and then of an unseen level, to their points."""
    exact_points = scaling.compute_term_points(intercept, effects, term_count)
    *points, unseen_points = scaling.round_points(exact_points).tolist()
    layout = binning.layout if isinstance(binning, Binning) else binning.layout.first.layout
    if layout.unseen_rule == "worst":  # by the points, whose order may differ from that of the WoE
        unseen_points = min(points[: binning.n_bins], default=unseen_points)
    return tuple(points), unseen_points


def assemble_card(
    terms: Sequence[CardTerm],
    intercept: CoefficientEstimate,
    scaling: Scaling,
    *,
    rows: ScorableRows,
    column_names: tuple[str, ...],
    drop_reasons: Mapping[str, str],
    separating_names: Sequence[str] = (),
) -> Card:
    """Build the card, with the statistics of its scores on the training `rows`."""
    features = tuple(term for term in terms if isinstance(term, ScorecardTerm))
    base_points = scaling.compute_term_points(intercept.coefficient, np.zeros(1), 1)
    constant = 0.0 if terms else scaling.round_points(base_points).item()
    score_counts = rows.count_scores(terms, constant)
    performance, score_bands = _summarize_score_counts(score_counts)
    return Card(
        features=features,
        constant=constant,
        intercept=intercept,
        scaling=scaling,
        dropped={name: drop_reasons[name] for name in column_names if name in drop_reasons},
        columns=column_names,
        training=performance,
        score_bands=score_bands,
        notes=build_card_notes(features, separating_names),
        labels=rows.read_labels(),
        interactions=tuple(term for term in terms if isinstance(term, InteractionTerm)),
        training_statistics=compute_training_statistics(score_counts, score_bands, scaling),
        provenance=Provenance(version=get_version(), sample=rows.record_sample()),
    )


def summarize_scores(scores: Floats, target: TargetData) -> tuple[Performance, Binning]:
    """Return the ranking metrics and the decile binning of the training scores."""
    return _summarize_score_counts(count_scores(scores, target))


def _summarize_score_counts(counts: Counts) -> tuple[Performance, Binning]:
    cuts = round_cuts(counts, counts.quantile_cuts(_SCORE_BAND_COUNT), "right")
    score_bands = fit_counts(counts, validate_options({"cuts": cuts}))
    return compute_count_performance(counts.cells()[1]), score_bands
