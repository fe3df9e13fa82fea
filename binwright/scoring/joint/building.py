"""Build a jointly fitted `Card`: code the columns, fit and select terms, and scale to points."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from binwright.base.arrays import Ints
from binwright.base.errors import BinwrightError, ColumnError, format_values
from binwright.base.validation import Bounds
from binwright.core.layout_2d import Layout2D
from binwright.fitting.table import Overrides
from binwright.inputs.parsing import parse_items
from binwright.results.binning import Binning
from binwright.scoring.assembly import assemble_card
from binwright.scoring.card import Card
from binwright.scoring.joint.backfitting import Term
from binwright.scoring.joint.coded_table import CodedTable
from binwright.scoring.joint.final_bins import build_binnings, build_terms
from binwright.scoring.joint.point_constraints import PointConstraint
from binwright.scoring.joint.selection import (
    JointFit,
    drop_redundant_features,
    fit_evident_features,
    select_best_features,
)
from binwright.scoring.records import CoefficientEstimate
from binwright.scoring.scaling import ScalingOptions
from binwright.scoring.selection import resolve_forced_names
from binwright.scoring.training_rows import IndexedRows, read_training_rows


@dataclass(kw_only=True, eq=False, repr=False)
class JointOptions(ScalingOptions):
    """The options of a joint card in addition to those of `bw.fit`; see `JointScorecard`."""

    max_features: Annotated[int | None, Bounds(1)] = None
    interactions: Annotated[int, Bounds(0, 100)] = 0
    keep: Collection[str] | str | None = ()
    point_constraints: Sequence[PointConstraint] = ()


class JointCardBuilder:
    """Codes a training table once, and builds cards of any size from it.

    `options` holds fields of `JointOptions` and options of `bw.fit`.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        weights: Any = None,
        period: Any = None,
        cluster: Any = None,
        overrides: Overrides | None = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> None:
        self._options, fit_options = JointOptions.split_options(options)
        self._scaling = self._options.build_scaling()
        self._constraints = _parse_point_constraints(self._options.point_constraints)
        rows, options_by_name = read_training_rows(
            X, y, fit_options, overrides, weights=weights, period=period, cluster=cluster
        )
        self._y, columns = y, rows.columns
        for name, column_options in options_by_name.items():
            if column_options.objective.name != "iv":
                reason = "a joint card maximizes its likelihood; remove `objective`"
                raise ColumnError(name, reason)
        self._constrained_names = {constraint.feature for constraint in self._constraints}
        self._forced_names = resolve_forced_names(self._options.keep, columns)
        self._forced_names |= resolve_forced_names(self._constrained_names, columns)
        self._table = CodedTable.from_columns(
            columns, rows.target, options_by_name, self._forced_names, n_jobs
        )
        for name in self._constrained_names & self._table.drop_reasons.keys():
            reason = self._table.drop_reasons[name]
            raise ColumnError(name, f"a point constraint needs this feature, but {reason}")
        self._forced_names &= self._table.columns.keys()

    @property
    def forced_count(self) -> int:
        """The number of features that every card has."""
        return len(self._forced_names)

    def build_card(self) -> Card:
        """Build the card that the options describe."""
        fit = fit_evident_features(self._table, self._forced_names)
        if (count := self._options.max_features) is not None and len(fit.model.terms) > count:
            fit.fit_binned_effects()
            fit = self._select_features(fit, count)
        return self._finish_card(fit, count)

    def build_cards(self, feature_counts: Iterable[int]) -> Iterator[Card]:
        """Build the card with each of `feature_counts` as `max_features`."""
        full_fit = fit_evident_features(self._table, self._forced_names)
        full_fit.fit_binned_effects()
        for count in feature_counts:
            if count < len(full_fit.model.terms):
                fit = self._select_features(full_fit, count)
            else:  # `_finish_card` changes its fit, so it cannot take `full_fit`
                fit = fit_evident_features(self._table, self._forced_names)
            yield self._finish_card(fit, count)

    def _select_features(self, fit: JointFit, count: int) -> JointFit:
        if count < len(self._forced_names):
            raise BinwrightError(
                f"max_features={count} is below the {len(self._forced_names)} features that `keep` "
                "and `point_constraints` name; raise it, or name fewer"
            )
        return select_best_features(fit, count, self._forced_names)

    def _finish_card(self, fit: JointFit, max_features: int | None) -> Card:
        """Add interactions to the smooth model `fit`, bin it, and convert it to a card."""
        pair_layouts = self._add_interactions(fit, max_features)
        parent_names = {name for layout in pair_layouts.values() for name in layout.names}
        fit.fit_binned_effects()
        drop_redundant_features(fit, {*self._forced_names, *parent_names, *pair_layouts})
        binnings = build_binnings(fit, pair_layouts)
        if self._constraints:
            from binwright.scoring.joint.point_program import constrain_points

            constrain_points(fit, binnings, self._constraints, self._scaling)
        for constraint in self._constraints:
            if isinstance(binning := binnings[constraint.feature], Binning):
                descriptions = *binning.constraints, f"{constraint!r} at the fit"
                binnings[constraint.feature] = replace(binning, constraints=descriptions)
        terms, totals = build_terms(fit, binnings, self._scaling), self._table.target.totals
        intercept = fit.model.intercept if terms else math.log(totals.events / totals.non_events)
        return assemble_card(
            terms,
            CoefficientEstimate(intercept, None, None),
            self._scaling,
            rows=IndexedRows(self._y, self._table.target, _LazyBinIndices(fit.model.terms)),
            column_names=self._table.column_names,
            drop_reasons=fit.drop_reasons,
        )

    def _add_interactions(self, fit: JointFit, max_features: int | None) -> dict[str, Layout2D]:
        if not self._options.interactions:
            return {}
        from binwright.scoring.joint.interactions import add_interactions

        columns = self._table.columns
        # An interaction could reverse a declared trend, or undo a constraint on the points.
        candidate_names = [
            name
            for name in (columns if max_features is None else fit.model.terms)
            if columns[name].options.trend in {"auto", "none"} or not columns[name].is_ordered
            if name not in self._constrained_names
        ]
        return add_interactions(fit, self._options.interactions, candidate_names)


def build_joint_card(X: Any, y: Any, **arguments: Any) -> Card:
    """Fit a joint scorecard; `JointCardBuilder` lists the arguments."""
    return JointCardBuilder(X, y, **arguments).build_card()


class _LazyBinIndices(dict[str, Ints]):
    """Computes the bin of each row in a term on access, so that one such array exists at a time."""

    def __init__(self, terms: Mapping[str, Term]) -> None:
        self._terms = terms

    def __missing__(self, name: str) -> Ints:
        term = self._terms[name]
        return term.cell_bins.astype(np.int16)[term.codes]


def _parse_point_constraints(values: Any) -> tuple[PointConstraint, ...]:
    constraints = parse_items(values)
    if invalid := [item for item in constraints if not isinstance(item, PointConstraint)]:
        raise BinwrightError(
            "point_constraints must hold PinnedPoints, MaxPointRange or NoBetterThan objects, "
            f"got {format_values(invalid)}"
        )
    return constraints
