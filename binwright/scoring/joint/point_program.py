"""Refit the points of fixed bins under constraints: a convex program, by Newton's method."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from binwright.base.arrays import Floats, Level
from binwright.base.errors import BinwrightError, ColumnError, format_values
from binwright.core.layout import UNSEEN
from binwright.formulations.mip.highs import MODEL_BUILD_LOCK
from binwright.results.binning import Binning
from binwright.results.binning_2d import Binning2D
from binwright.scoring.joint.backfitting import AdditiveModel
from binwright.scoring.joint.point_constraints import PointConstraint
from binwright.scoring.joint.selection import JointFit
from binwright.scoring.joint.smooth_model import MAX_STEP
from binwright.scoring.scaling import Scaling

# The order of the differences whose signs a trend fixes. It is 1 for any other trend.
_TREND_ORDERS = {"none": 0, "convex": 2, "concave": 2}
_MAX_ITERATIONS = 50
_STEP_TOLERANCE = 1e-4  # in log odds
# A ridge toward the unconstrained effects determines the effects of bins without rows.
_RIDGE_WEIGHT = 1e-2


def constrain_points(
    fit: JointFit,
    binnings: Mapping[str, Binning | Binning2D],
    constraints: Sequence[PointConstraint],
    scaling: Scaling,
) -> None:
    """Move `fit` to the minimum of its log loss on the soft labels under `constraints`.

    An ordered feature keeps the sign of each step between its regular bins, so that its trend
    still holds, though two bins may then have equal points.
    """
    model, soft_events = fit.model, fit.soft_events
    fit.reset_loss()
    slices = model.get_bin_slices()
    effects = cp.Variable(sum(term.bin_count for term in model.terms.values()))
    intercept = cp.Variable()
    conditions = []
    for name, term in model.terms.items():
        conditions.append(term.sum_by_bin(term.cell_shares) @ effects[slices[name]] == 0)
        has_trend = name in fit.bin_steps and fit.table.columns[name].is_ordered
        order = _TREND_ORDERS.get(fit.bin_steps[name].problem.trend.name, 1) if has_trend else 0
        if order and (bin_count := binnings[name].n_bins) > order:
            signs = np.sign(np.diff(term.bin_effects[:bin_count], order))
            differences = cp.diff(effects[slices[name]][:bin_count], order)
            conditions.append(cp.multiply(signs, differences) >= 0)
    for constraint in constraints:
        name = constraint.feature
        points = scaling.compute_term_points(intercept, effects[slices[name]], len(model.terms))
        conditions.append(constraint.build_constraint(points, partial(_find_bin, binnings[name])))

    ridge = _RIDGE_WEIGHT / 2 * cp.sum_squares(effects - model.bin_effects)
    for _ in range(_MAX_ITERATIONS):
        step = _solve_newton_step(model, soft_events, effects, intercept, ridge, conditions)
        if step is None:
            raise BinwrightError(
                f"no points meet {format_values(constraints)} and the trends together; "
                "remove a constraint, or set trend='none' for its feature"
            )
        step_length = np.abs(step).max()
        for name, term in model.terms.items():
            damped_step = step[slices[name]] / max(step_length / MAX_STEP, 1)
            model.set_effects(name, term.effects + damped_step[term.cell_bins])
        if step_length < _STEP_TOLERANCE:
            return
    raise BinwrightError(
        f"the points did not converge under {format_values(constraints)}; "
        "check that the pinned points are near those of the unconstrained card"
    )


def _solve_newton_step(
    model: AdditiveModel,
    soft_events: Mapping[str, Floats],
    effects: Any,
    intercept: Any,
    ridge: Any,
    conditions: list[Any],
) -> Floats | None:
    """Return the change of each bin's effect, with that of the intercept spread over the terms."""
    terms = model.terms
    gradient = np.concatenate(
        [
            term.sum_by_bin(model.compute_expected_events(name) - soft_events[name])
            for name, term in terms.items()
        ]
    )
    hessian = model.compute_hessian()
    step = effects - model.bin_effects
    step += (intercept - model.intercept) / len(terms)
    loss = gradient @ step + cp.quad_form(step, cp.psd_wrap(hessian)) / 2
    with MODEL_BUILD_LOCK:
        program = cp.Problem(cp.Minimize(loss + ridge), conditions)
        program.solve(solver=cp.CLARABEL, tol_gap_abs=1e-10, tol_feas=1e-10)
    return step.value


def _find_bin(binning: Any, value: Level | None) -> int:
    bin_index = int(binning.layout.assign_bins([value], binning.name)[0])
    if bin_index == UNSEEN:
        raise ColumnError(
            binning.name, f"a point constraint names {value!r}, which is not a fitted level"
        )
    return bin_index
