"""Code a column once into a few dozen cells; every later step reads only those codes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from binwright.aggregation.column import count_column
from binwright.aggregation.reliability import compute_credibility
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats, Ints
from binwright.core.builtin_constraints import FixedCuts
from binwright.core.counts import Counts
from binwright.core.problem import Problem
from binwright.core.registry import Proposal
from binwright.fitting.evaluator import evaluate_proposal, fit_counts
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.problem_builder import build_problem
from binwright.results.binning import Binning
from binwright.scoring.flags import is_identifier
from binwright.scoring.joint.backfitting import Term
from binwright.scoring.joint.smooth_model import CellGeometry

_QUANTILE_COUNT = 64
_VALUE_WEIGHT = 0.3  # a cell's position is a weighted mean of its value and its rank


@dataclass(frozen=True)
class ColumnCells:
    """The cells of one column: its regular cells, then each special value, then missing."""

    options: ValidatedOptions
    cell_binning: Binning  # with one bin for each cell
    counts: Counts | None  # of the cells; None if `options` fix the bins, which are then the cells
    is_identifier: bool

    @property
    def is_ordered(self) -> bool:
        return self.cell_binning.kind != "categorical"

    @cached_property
    def geometry(self) -> CellGeometry:
        cell_count = self.cell_binning.n_bins
        reserved_counts = np.reshape(self.cell_binning.counts[cell_count:], (-1, 2))
        credibility = compute_credibility(reserved_counts, self.cell_binning.totals)
        if not self.is_ordered or cell_count < 2:
            return CellGeometry(cell_count, None, credibility)
        positions = np.linspace(0, 1, cell_count)
        if self.counts is not None:
            values, class_counts = self.counts.cells()
            low, high = np.quantile(
                values, [0.02, 0.98], weights=class_counts.sum(axis=1), method="inverted_cdf"
            ).tolist()
            if 0 < high - low < np.inf:
                positions += _VALUE_WEIGHT * (
                    (values.clip(low, high) - low) / (high - low) - positions
                )
        return CellGeometry(cell_count, np.append(np.diff(positions), 0.0), credibility)

    def extend_regular_bins(self, regular_bins: Ints) -> Ints:
        """Return the bin of every cell: `regular_bins`, then a new bin for each reserved cell."""
        reserved_count = len(self.cell_binning.counts) - self.cell_binning.n_bins
        return np.append(regular_bins, regular_bins.max() + 1 + np.arange(reserved_count))

    def build_binning(self, cell_bins: Ints, *, join_reserved: bool = True) -> Binning:
        """Return the binning that puts each regular cell in the bin that `cell_bins` gives it."""
        if self.counts is None:
            return self.cell_binning
        order = cell_bins[: self.cell_binning.n_bins].argsort(kind="stable")
        counts = reorder_cells(self.counts, order)
        cuts = counts.cells()[0][np.flatnonzero(np.diff(cell_bins[order]))]
        return _evaluate_cuts(counts, cuts, self.options, join_reserved=join_reserved)


def code_column(
    name: str, x: Any, target: TargetData, options: ValidatedOptions
) -> tuple[ColumnCells, Term]:
    """Divide the column `x` into cells, and return them with a term that has no effect yet."""
    column = options.aggregation.read_column(x, name)
    counts = count_column(name, column, target, options.aggregation)
    if options.cuts is not None or options.groups is not None:
        cells = ColumnCells(options, fit_counts(counts, options), None, is_identifier=False)
    else:
        cell_counts = _merge_values(counts, options) if counts.kind == "numerical" else counts
        all_cuts = cell_counts.cells()[0][:-1]
        cell_binning = _evaluate_cuts(cell_counts, all_cuts, options, join_reserved=False)
        cells = ColumnCells(options, cell_binning, cell_counts, is_identifier(counts))
    class_counts = np.array(cells.cell_binning.counts)
    codes = cells.cell_binning.layout.remove_unseen_rule().assign_bins(column, name)
    # A level that only rows of weight 0 have is unseen, and its cell does not matter.
    codes = codes.clip(0).astype(np.uint8 if len(class_counts) <= 256 else np.uint32)
    return cells, Term.from_codes(codes, class_counts)


def reorder_cells(counts: Counts[Any], order: Ints) -> Counts[Any]:
    """Return `counts` with the cells of an unordered column in this order."""
    if counts.kind != "categorical" or not len(order):
        return counts
    levels = tuple(counts.levels[index] for index in order.tolist())
    values: Floats = np.arange(float(len(order)))
    return counts.replace_cells(values, counts.get_cell_statistics()[order], levels=levels)


def _evaluate_cuts(
    counts: Counts, cuts: Floats, options: ValidatedOptions, *, join_reserved: bool
) -> Binning:
    """Build a binning without checking any constraint, since those apply to the points."""
    problem = Problem(counts)
    if not join_reserved:
        options = replace(options, special_rule="own", missing_rule="own")
    elif options.fixed_cuts:  # the final bins also have the fixed cuts that add an empty bin
        problem = replace(problem, constraints=(FixedCuts(options.fixed_cuts, ()),))
    return evaluate_proposal(problem, Proposal(cuts), options, "joint")


def _merge_values(counts: Counts, options: ValidatedOptions) -> Counts:
    """Merge the values between adjacent candidate cuts into one cell each."""
    if not counts.regular_count:
        return counts
    cuts = build_problem(counts, replace(options, min_share=0.0)).candidate_cuts(_QUANTILE_COUNT)
    minimum, maximum = counts.value_range
    cell_minima = np.append(minimum, counts.find_adjacent_values(cuts)[1])
    return counts.replace_cells(
        np.append(cuts, maximum), counts.count_bins(cuts), cell_minima=cell_minima
    )
