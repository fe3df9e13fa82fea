"""Find pairs of columns whose joint effect the additive model misses, and add them as terms."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import chdtrc, log_ndtr

from binwright.base.arrays import Floats, Ints
from binwright.core.layout_2d import AxisLayout, Layout2D
from binwright.formulations.rectangles.guillotine import find_guillotine_partition
from binwright.formulations.rectangles.problem import RectangleProblem
from binwright.scoring.joint.backfitting import Term
from binwright.scoring.joint.selection import JointFit

_ALPHA = 0.05  # the family-wise error rate over all pairs
_MAX_COLUMNS = 40  # the pairs of this many columns are tested, strongest columns first
_AXIS_BIN_COUNT = 16
_REGULARIZATION = 1.0  # added to the hessian of each rectangle
_MIN_SHARE = 0.005  # of a rectangle, under min_share="auto"
_REFIT_STEP_SIZES = (1.0, 1.0)


@dataclass(frozen=True)
class _Residuals:
    """Each row's gradient and hessian under the current model, in units of the weights."""

    gradients: Floats
    curvatures: Floats
    observation_weight: float

    @classmethod
    def from_fit(cls, fit: JointFit) -> _Residuals:
        rows, target = fit.model.rows, fit.table.target
        expected_events, curvatures = rows.compute_row_moments()
        gradients = target.row_weights * target.is_event - expected_events
        return cls(gradients, curvatures, rows.observation_weight)

    def sum_by_bin_pair(self, first: Term, second: Term) -> tuple[Floats, Floats]:
        """Return the gradients and hessians on a grid, with both main effects projected out."""
        gradients = first.sum_by_bin_pair(second, self.gradients) / self.observation_weight
        curvatures = first.sum_by_bin_pair(second, self.curvatures) / self.observation_weight
        for axis in (0, 1) * 4:
            totals = curvatures.sum(axis, keepdims=True) + 1e-9
            gradients -= curvatures * gradients.sum(axis, keepdims=True) / totals
        return gradients, curvatures


def add_interactions(
    fit: JointFit, max_count: int, candidate_names: Collection[str]
) -> dict[str, Layout2D]:
    """Add up to `max_count` significant pairs of `candidate_names` to the smooth model `fit`."""
    strengths = {name: term.cell_shares @ term.effects**2 for name, term in fit.model.terms.items()}
    names = sorted(candidate_names, key=lambda name: -strengths.get(name, 0))[:_MAX_COLUMNS]
    axes = {name: _coarsen_term(fit, name) for name in names}
    pairs = list(combinations(sorted(names, key=fit.table.column_names.index), 2))
    alpha, layouts = _ALPHA / max(len(pairs), 1), dict[str, Layout2D]()
    while pairs and len(layouts) < max_count:
        residuals = _Residuals.from_fit(fit)
        log_p_values = {
            pair: _compute_log_p_value(*residuals.sum_by_bin_pair(*map(axes.__getitem__, pair)))
            for pair in pairs
        }
        pairs = [pair for pair in pairs if log_p_values[pair] < math.log(alpha)]
        pairs.sort(key=log_p_values.__getitem__, reverse=True)
        if pairs and (layout := _add_pair(fit, pairs.pop(), axes, residuals)):
            layouts[layout.name] = layout
            fit.fit_smooth_effects(_REFIT_STEP_SIZES)
    return layouts


def _compute_log_p_value(gradients: Floats, curvatures: Floats) -> float:
    """Test a grid of residuals by all its cells and by its best division into four quadrants.

    Each hessian is increased by 1, so that a few rows cannot give a large statistic.
    """
    margin_count = sum(np.count_nonzero(curvatures.sum(axis) > 1e-6) for axis in (0, 1)) - 1
    shrinkage = curvatures / (curvatures + 1)
    cell_count = np.count_nonzero(curvatures > 1e-6)
    if cell_count <= margin_count:
        return 0.0
    degrees_of_freedom = max(shrinkage.sum() * (1 - margin_count / cell_count), 1)
    grid_p_value = chdtrc(degrees_of_freedom, (gradients**2 / (curvatures + 1)).sum())

    corner_gradients, sums = (grid.cumsum(0).cumsum(1) for grid in (gradients, curvatures))
    corners, tops, lefts = sums[:-1, :-1], sums[:-1, -1:], sums[-1:, :-1]
    quadrants = corners, tops - corners, lefts - corners, sums[-1, -1] - tops - lefts + corners
    statistics = corner_gradients[:-1, :-1] ** 2 * sum(1 / (item + 1) for item in quadrants)
    split_count = max(int(np.count_nonzero(np.minimum.reduce(quadrants) > 1e-6)), 1)
    log_split_p_value = log_ndtr(-math.sqrt(statistics.max())) + math.log(2 * split_count)
    return math.log(2) + min(math.log(max(grid_p_value, 1e-300)), float(log_split_p_value))


def _coarsen_term(fit: JointFit, name: str) -> Term:
    """Group the regular cells of a column into quantiles; the other cells stay apart."""
    cells = fit.table.columns[name]
    term = fit.model.terms.get(name, fit.table.terms[name])
    regular_count = cells.cell_binning.n_bins
    cell_bins: Ints = np.arange(len(term.effects))
    if cells.counts is not None and cells.counts.regular_count:
        order = np.arange(regular_count)
        if not cells.is_ordered:
            order = term.effects[:regular_count].argsort(kind="stable")
        shares = term.cell_shares[order]
        quantiles = (shares.cumsum() - shares / 2) / shares.sum() * _AXIS_BIN_COUNT // 1
        ranks = np.unique(quantiles, return_inverse=True)[1]
        cell_bins[order] = ranks if regular_count > _AXIS_BIN_COUNT else np.arange(regular_count)
        cell_bins = cells.extend_regular_bins(cell_bins[:regular_count])
    return replace(term, cell_bins=cell_bins)


def _add_pair(
    fit: JointFit, pair: tuple[str, str], axes: Mapping[str, Term], residuals: _Residuals
) -> Layout2D | None:
    """Add the best rectangles of `pair` as a term without any effect yet, if there are several."""
    first, second = axes[pair[0]], axes[pair[1]]
    target = fit.table.target
    class_counts = np.dstack(
        [
            first.sum_by_bin_pair(second, target.row_weights * is_member)
            for is_member in (~target.is_event, target.is_event)
        ]
    )
    shares = class_counts.sum(axis=2) / target.totals.count
    grid_bins = _find_rectangles(fit, pair, shares, *residuals.sum_by_bin_pair(first, second))
    layout = Layout2D.from_table(*_build_axes(fit, pair, (first, second), grid_bins))
    if len(np.unique(grid_bins[shares > 0])) < 2 or layout.name in fit.table.column_names:
        return None
    codes = grid_bins.astype(np.uint8)[first.cell_bins[first.codes], second.cell_bins[second.codes]]
    bin_counts = np.zeros((layout.bin_count, 2))
    np.add.at(bin_counts, grid_bins, class_counts)
    for name in pair:
        fit.restore_feature(name)
    fit.model.terms[layout.name] = Term.from_codes(codes, bin_counts)
    return layout


def _find_rectangles(
    fit: JointFit, pair: tuple[str, str], shares: Floats, gradients: Floats, curvatures: Floats
) -> Ints:
    """Return the bin of each grid cell. Cells on an axis bin without rows form a last bin."""
    options = [fit.table.columns[name].options for name in pair]
    min_share = max(_MIN_SHARE if item.min_share == "auto" else item.min_share for item in options)

    def compute_gains(sums: tuple[Floats, ...]) -> Floats:
        gains = sums[1] ** 2 / (sums[2] + _REGULARIZATION)
        return np.where(sums[0] >= max(min_share - 1e-12, 1e-12), gains, -np.inf)

    observed = np.ix_(shares.any(axis=1), shares.any(axis=0))
    problem = RectangleProblem.from_cells(
        [channel[observed] for channel in (shares, gradients, curvatures)],
        compute_gains,
        max_bins=min(item.max_bins for item in options),
    )
    partition = find_guillotine_partition(problem)
    grid_bins = np.full(shares.shape, len(partition.rectangles))
    grid_bins[observed] = partition.build_cell_bins()
    return grid_bins


def _build_axes(
    fit: JointFit, pair: tuple[str, str], terms: tuple[Term, Term], grid_bins: Ints
) -> tuple[AxisLayout, AxisLayout, Ints]:
    """Return both axes without the cuts that no rectangle uses, and the bin of each cell."""
    axes = []
    for dimension, (name, term) in enumerate(zip(pair, terms, strict=True)):
        cells = fit.table.columns[name]
        slices = grid_bins.swapaxes(0, dimension)
        is_kept = np.ones(len(slices), bool)
        if cells.counts is not None:
            regular_count = len(slices) - len(cells.cell_binning.layout.joined)
            is_kept[1:regular_count] = np.diff(slices[:regular_count], axis=0).any(axis=1)
        cell_bins = (is_kept.cumsum() - 1)[term.cell_bins]
        axes.append(AxisLayout(name, cells.build_binning(cell_bins, join_reserved=False).layout))
        grid_bins = grid_bins.compress(is_kept, axis=dimension)
    return axes[0], axes[1], grid_bins
