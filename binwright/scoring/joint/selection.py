"""Fit the smooth model and its bins, and drop the features that add nothing."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile

import numpy as np

from binwright.base.arrays import Floats
from binwright.scoring.joint.backfitting import AdditiveModel
from binwright.scoring.joint.bin_step import BinStep, fit_bins
from binwright.scoring.joint.coded_table import CodedTable
from binwright.scoring.joint.inference import QuadraticLoss
from binwright.scoring.joint.smooth_model import STEP_SIZES, CellGeometry, fit_smooth_model

# Without any real effect, the mean Bayes factor of the columns has expectation 1.
_MIN_MEAN_BAYES_FACTOR = 3.0
_MIN_LOG_BAYES_FACTOR = -3.0
_SCREENING_SWEEPS = 4
# A feature stays if its gain in log likelihood reaches the first in total, or the second per row.
_MIN_CONTRIBUTION = 2.0
_MIN_CONTRIBUTION_PER_ROW = 3e-4


@dataclass
class JointFit:
    """A model of some columns of `table`, and the reason for leaving out each other column."""

    table: CodedTable
    model: AdditiveModel
    drop_reasons: dict[str, str]
    # The events that the smooth model expects in each cell; the bins are fitted to these.
    soft_events: dict[str, Floats] = field(default_factory=dict)
    bin_steps: dict[str, BinStep] = field(default_factory=dict)

    @classmethod
    def from_table(cls, table: CodedTable, drop_reasons: dict[str, str]) -> JointFit:
        """Start at the constant model on the columns that are not in `drop_reasons`."""
        terms = {name: term for name, term in table.terms.items() if name not in drop_reasons}
        return cls(table, AdditiveModel.from_terms(table.target, terms), dict(drop_reasons))

    def fit_smooth_effects(self, step_sizes: tuple[float, ...] = STEP_SIZES) -> dict[str, float]:
        """Run sweeps of the smooth model, and return each term's log Bayes factor."""
        columns = self.table.columns
        geometries = {
            name: columns[name].geometry if name in columns else CellGeometry(len(term.effects))
            for name, term in self.model.terms.items()
        }
        return fit_smooth_model(self.model, geometries, step_sizes)

    def fit_binned_effects(self, sweep_count: int = 2) -> None:
        """Replace the smooth effects by bins and points."""
        model = self.model
        self.soft_events = self.soft_events or {
            name: model.compute_expected_events(name) for name in model.terms
        }
        self.bin_steps = fit_bins(model, self.table.columns, self.soft_events, sweep_count)
        self.reset_loss()

    def reset_loss(self) -> None:
        """Discard the cached `loss` after a change of the bins or a large change of the effects."""
        vars(self).pop("loss", None)

    @cached_property
    def loss(self) -> QuadraticLoss:
        return QuadraticLoss.from_model(self.model)

    def restore_feature(self, name: str) -> None:
        """Put a dropped column back into the model, without any effect yet."""
        if self.drop_reasons.pop(name, None):
            self.model.terms[name] = self.table.terms[name].copy_cells()

    def drop_feature(self, name: str, reason: str) -> None:
        self.model.remove_term(name)
        self.drop_reasons[name] = reason + self.table.target.frequency_hint


def fit_evident_features(table: CodedTable, forced_names: Collection[str]) -> JointFit:
    """Fit the smooth model on the columns for which the data give some evidence."""
    fit = JointFit.from_table(table, table.drop_reasons)
    optional_names = [name for name in fit.model.terms if name not in forced_names]
    marginal_log_factors = list(fit.fit_smooth_effects((0.0,)).values())
    threshold = math.log(_MIN_MEAN_BAYES_FACTOR * max(len(marginal_log_factors), 1))
    if np.logaddexp.reduce(marginal_log_factors) < threshold:
        for name in optional_names:
            fit.drop_feature(name, "no column is related to the target beyond chance")
    log_factors = fit.fit_smooth_effects(STEP_SIZES[:_SCREENING_SWEEPS])
    for name, log_factor in log_factors.items():
        if name not in forced_names and log_factor < _MIN_LOG_BAYES_FACTOR:
            reason = "given the other features, the data favour no effect"
            fit.drop_feature(name, f"{reason} (Bayes factor {math.exp(log_factor):.2g})")
    fit.fit_smooth_effects(STEP_SIZES[_SCREENING_SWEEPS:])
    return fit


def drop_redundant_features(fit: JointFit, forced_names: Collection[str]) -> None:
    """Drop the binned features whose information the others already carry."""
    eliminated = fit.loss.eliminate_terms(forced_names) if fit.model.terms else ()
    observation_count = fit.table.target.totals.count / fit.model.rows.observation_weight
    threshold = min(_MIN_CONTRIBUTION, _MIN_CONTRIBUTION_PER_ROW * observation_count)
    if redundant := list(takewhile(lambda pair: pair[1] < threshold, eliminated)):
        for name, cost in redundant:
            fit.drop_feature(
                name, f"the log likelihood gains only {cost:z.3f} over the other features"
            )
        fit.fit_binned_effects(sweep_count=1)


def select_best_features(fit: JointFit, count: int, forced_names: Collection[str]) -> JointFit:
    """Return a smooth model of the `count` features of the binned `fit` that are best together."""
    names = set(fit.model.terms)
    eliminated = islice(fit.loss.eliminate_terms(forced_names), max(len(names) - count, 0))
    selected = fit.loss.exchange_terms(names - {name for name, _ in eliminated}, forced_names)
    reason = f"the column is not among the best max_features={count} together"
    smaller = JointFit.from_table(
        fit.table, fit.drop_reasons | dict.fromkeys(names - selected, reason)
    )
    smaller.fit_smooth_effects()
    return smaller
