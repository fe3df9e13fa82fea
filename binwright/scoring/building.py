"""Build a `Card`: select features, regress the target on their WoE, and scale to points."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from binwright.aggregation.reliability import MIN_CORRECTED_RELIABILITY
from binwright.base.validation import Bounds
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.table import Overrides
from binwright.scoring.assembly import assemble_card, convert_to_points
from binwright.scoring.card import Card
from binwright.scoring.elimination import EliminationCriteria, eliminate_features
from binwright.scoring.records import ScorecardTerm
from binwright.scoring.regression import RegressionResult
from binwright.scoring.scaling import Scaling, ScalingOptions
from binwright.scoring.selection import FeatureSelection, SelectionCriteria, select_features
from binwright.scoring.shrinkage import shrink_small_bins
from binwright.scoring.training_rows import TrainingRows, read_training_rows


@dataclass(kw_only=True, eq=False, repr=False)
class CardOptions(SelectionCriteria, ScalingOptions):
    """The options of a scorecard in addition to those of `bw.fit`; see `Scorecard`."""

    penalty: Annotated[float, Bounds(0, sys.float_info.max)] = 0.0
    max_vif: Annotated[float | None, Bounds(1)] = 10
    drop_wrong_signs: bool = True
    alpha_to_remove: Annotated[float | None, Bounds(1e-300, 1)] = 0.3


def build_card(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    overrides: Overrides | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Card:
    """Fit a scorecard. `options` holds fields of `CardOptions` and options of `bw.fit`."""
    card_options, fit_options = CardOptions.split_options(options)
    rows, options_by_name = read_training_rows(
        X, y, fit_options, overrides, weights=weights, period=period, cluster=cluster
    )
    return fit_card(rows, card_options, options_by_name, n_jobs)


def fit_card(
    rows: TrainingRows,
    card_options: CardOptions,
    options_by_name: Mapping[str, ValidatedOptions],
    n_jobs: int | None = None,
) -> Card:
    """Fit a scorecard to loaded or streamed rows."""
    scaling = card_options.build_scaling()
    selection = select_features(
        rows,
        card_options,
        options_by_name,
        n_jobs=n_jobs,
        min_reliability=MIN_CORRECTED_RELIABILITY,
    )
    criteria = EliminationCriteria(
        card_options.max_vif,
        card_options.drop_wrong_signs,
        None if card_options.alpha is None else card_options.alpha_to_remove,
    )
    names, regression, drop_reasons = eliminate_features(selection, criteria, card_options.penalty)
    hint = selection.target.frequency_hint
    drop_reasons = {name: reason + hint for name, reason in drop_reasons.items()}
    return assemble_card(
        _build_terms(selection, names, regression, scaling),
        regression.estimates[0],
        scaling,
        rows=rows,
        column_names=selection.table.columns,
        drop_reasons=drop_reasons | selection.table.skipped,
        separating_names=regression.separating_features,
    )


def _build_terms(
    selection: FeatureSelection,
    names: list[str],
    regression: RegressionResult,
    scaling: Scaling,
) -> tuple[ScorecardTerm, ...]:
    """Convert WoE to points, dividing the intercept equally among the features."""
    vifs = np.linalg.inv(selection.patterns.get_correlations(names)).diagonal().tolist()
    intercept, terms = regression.estimates[0].coefficient, []
    for name, estimate, vif in zip(names, regression.estimates[1:], vifs, strict=True):
        # Shrinking follows the regression, whose coefficient would otherwise undo it.
        binning = shrink_small_bins(selection.patterns.binnings[name])
        woe = np.array([*binning.woe, binning.unseen_woe])
        points = convert_to_points(
            binning, estimate.coefficient * woe, intercept, len(names), scaling
        )
        terms.append(ScorecardTerm(binning, *points, estimate, vif))
    return tuple(terms)
