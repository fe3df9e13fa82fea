"""The best values at fixed knots: a convex program, solved by constrained Newton steps.

Each step is a quadratic program with one variable for each knot. CVXPY compiles it once for each
size, with the data as parameters. A step that satisfies the constraints needs no solver.
"""

from functools import cache
from typing import Any

import numpy as np

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.formulations.mip.highs import MODEL_BUILD_LOCK
from binwright.formulations.piecewise.loss import Expansion, Loss

_MAX_STEPS = 200
_DECREMENT_TOLERANCE = 1e-12
_ROUNDING_TOLERANCE = 1e-7  # of a slope that a constraint holds at 0, relative to the values


def minimize_loss(loss: Loss, current: Expansion, constraints: Floats) -> tuple[Floats, bool]:
    """Return the best values with `constraints @ values >= 0`, and whether the steps converged.

    `current.values` must satisfy the constraints.
    """
    for _ in range(_MAX_STEPS):
        hessian, right_side = build_normal_equations(current.moments)
        values = _solve_step(hessian, right_side, constraints)
        step = values - current.values
        if step @ hessian @ step < _DECREMENT_TOLERANCE or not loss.is_logistic:
            return _flatten_active_segments(values, constraints), True
        current = loss.step_towards(current, values)
    return _flatten_active_segments(current.values, constraints), False


def build_normal_equations(moments: Floats) -> tuple[Floats, Floats]:
    """Return H and b of the expansion `values @ H @ values / 2 - b @ values`."""
    h, ht, htt, z, zt = moments[1:-1].T
    diagonal = np.append(moments[0, 0], htt) + np.append(h - 2 * ht + htt, moments[-1, 0])
    right_side = np.append(moments[0, 3], zt) + np.append(z - zt, moments[-1, 3])
    return np.diag(diagonal) + np.diag(ht - htt, 1) + np.diag(ht - htt, -1), right_side


def _solve_step(hessian: Floats, right_side: Floats, constraints: Floats) -> Floats:
    # With values = whitening @ u, the step is the projection of `center` onto a cone.
    whitening = np.linalg.inv(np.linalg.cholesky(hessian)).T
    center, normals = right_side @ whitening, constraints @ whitening
    if (normals @ center >= 0).all():
        return whitening @ center
    scale = np.linalg.norm(center)
    normals /= np.abs(normals).max(axis=1, keepdims=True)
    with MODEL_BUILD_LOCK:
        program = _build_projection(*normals.shape)
        program.param_dict["center"].value = center / scale
        program.param_dict["normals"].value = normals
        program.solve(solver="HIGHS", warm_start=False, qp_regularization_value=0.0)
        if program.status != "optimal":
            raise BinwrightError(f"HiGHS ended the trend's program with status {program.status!r}")
        return whitening @ program.var_dict["point"].value * scale


@cache
def _build_projection(constraint_count: int, knot_count: int) -> Any:
    import cvxpy as cp

    point, center = cp.Variable(knot_count, name="point"), cp.Parameter(knot_count, name="center")
    normals = cp.Parameter((constraint_count, knot_count), name="normals")
    objective = cp.Minimize(cp.sum_squares(point) / 2 - center @ point)
    return cp.Problem(objective, [normals @ point >= 0])


def _flatten_active_segments(values: Floats, constraints: Floats) -> Floats:
    """Make each slope that a constraint holds at 0 exactly 0, despite the solver's tolerance."""
    values, tolerance = values.copy(), _ROUNDING_TOLERANCE * np.abs(values).max()
    for row in constraints:
        indices = np.flatnonzero(row)
        if len(indices) == 2 and row @ values < tolerance:
            values[indices[1]] = values[indices[0]]
    return values
