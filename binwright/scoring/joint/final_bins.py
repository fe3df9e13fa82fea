"""Convert the fitted terms to `Binning`s, applying the rules for special and missing values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from binwright.base.errors import emit_warning
from binwright.core.layout_2d import Layout2D
from binwright.core.notes import RelaxationNote
from binwright.fitting.assembly import describe_restrictions
from binwright.results.base import resolve_reserved_values
from binwright.results.binning import Binning
from binwright.results.binning_2d import Binning2D
from binwright.scoring.assembly import convert_to_points
from binwright.scoring.joint.backfitting import AdditiveModel
from binwright.scoring.joint.selection import JointFit
from binwright.scoring.records import CardTerm, InteractionTerm, ScorecardTerm
from binwright.scoring.scaling import Scaling

_INTERCEPT_ITERATIONS = 3
_POINT_DECIMALS = 4  # rounding removes a solver's tolerance from pinned and equal points


def build_binnings(
    fit: JointFit, pair_layouts: Mapping[str, Layout2D]
) -> dict[str, Binning | Binning2D]:
    """Return the binning of each term, and make the bins of `fit.model` match them."""
    model, binnings = fit.model, dict[str, Binning | Binning2D]()
    for name in filter(model.terms.__contains__, fit.table.columns):
        binnings[name] = binning = _build_binning(fit, name)
        _apply_reserved_bin_rules(fit, name, binning)
    for name, layout in pair_layouts.items():
        term = model.terms[name]
        # Any one cell of a rectangle can carry its counts, since only their sum is kept.
        cell_counts = np.zeros((*np.shape(layout.cell_bins), 2))
        first_cells = np.unique(layout.cell_bins, return_index=True)[1]
        cell_counts.reshape(-1, 2)[first_cells] = term.class_counts
        binnings[name] = Binning2D.from_cells(
            layout, fit.table.target.totals, cell_counts, method="joint", status="feasible"
        )
        model.set_effects(name, term.effects * (term.cell_shares > 0))
    if model.terms:
        _refit_intercept(model)
    return binnings


def build_terms(
    fit: JointFit, binnings: Mapping[str, Binning | Binning2D], scaling: Scaling
) -> list[CardTerm]:
    """Convert the effects of `fit` to points, with their standard errors and contributions."""
    model, terms = fit.model, list[CardTerm]()
    for name, binning in binnings.items():
        effects = np.append(model.terms[name].bin_effects, binning.unseen_woe)
        points, unseen_points = convert_to_points(
            binning, effects, model.intercept, len(binnings), scaling
        )
        term_type: Any = ScorecardTerm if isinstance(binning, Binning) else InteractionTerm
        terms.append(
            term_type(
                binning,
                tuple(round(value, _POINT_DECIMALS) for value in points),
                round(unseen_points, _POINT_DECIMALS),
                std_errors=tuple((scaling.factor * fit.loss.compute_std_errors(name)).tolist()),
                contribution=fit.loss.compute_contribution(name),
            )
        )
    return terms


def _refit_intercept(model: AdditiveModel) -> None:
    """Match the observed event count, by Newton steps on a constant added to the first term."""
    name, term = next(iter(model.terms.items()))
    events = model.compute_observed_events(name)
    for _ in range(_INTERCEPT_ITERATIONS):
        responses, curvatures = model.compute_responses(name, events)
        shift = np.average(responses - term.effects, weights=curvatures)
        model.set_effects(name, term.effects + shift)


def _build_binning(fit: JointFit, name: str) -> Binning:
    binning = fit.table.columns[name].build_binning(fit.model.terms[name].cell_bins)
    if (step := fit.bin_steps.get(name)) is None:
        return binning
    relaxations = [note for note in step.notes if isinstance(note, RelaxationNote)]
    for note in relaxations:
        emit_warning(f"column {name!r}: {note}")
    return replace(
        binning,
        status="relaxed" if relaxations else "feasible",
        constraints=describe_restrictions(step.problem, fit.table.columns[name].options),
        notes=(*binning.notes, *step.notes),
    )


def _apply_reserved_bin_rules(fit: JointFit, name: str, binning: Binning) -> None:
    """Give a joined cell its bin's effect, a given WoE its value, and a bin without rows 0."""
    term, layout = fit.model.terms[name], binning.layout
    effects = term.bin_effects
    if fit.table.columns[name].counts is not None:
        regular_bins = term.cell_bins[: -len(layout.joined)]
        if fit.table.columns[name].options.fixed_cuts:  # they can add bins that have no cell
            nonempty_bins = np.flatnonzero(np.any(binning.counts[: binning.n_bins], axis=1))
            regular_bins, effects = nonempty_bins[regular_bins], np.zeros(len(binning.woe))
        new_bins = np.r_[regular_bins, layout.reserved_bin_indices]
        # In reverse order, a regular cell overwrites a reserved cell that joined its bin.
        effects[new_bins[::-1].astype(np.intp)] = term.effects[::-1]
        if term.bin_count != len(binning.woe):
            fit.reset_loss()
        term.cell_bins = new_bins.astype(np.intp)
    shares = term.sum_by_bin(term.cell_shares)
    effects = effects[: len(shares)]
    fixed_effects = np.where(shares > 0, np.nan, 0.0)
    for bin_index, woe in resolve_reserved_values(layout, binning.given_woe).items():
        fixed_effects[bin_index] = woe
    is_free = np.isnan(fixed_effects)
    effects = np.where(is_free, effects, fixed_effects)
    if is_free.any():
        effects[is_free] -= shares @ effects / shares[is_free].sum()
    fit.model.set_effects(name, effects[term.cell_bins])
