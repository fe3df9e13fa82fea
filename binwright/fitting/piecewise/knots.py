"""The knots and values of a piecewise fit, with the knots searched for or given."""

from dataclasses import dataclass, replace

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.base.errors import ColumnError, format_values
from binwright.fitting.piecewise.link import Link
from binwright.formulations.piecewise.convex_program import build_normal_equations, minimize_loss
from binwright.formulations.piecewise.knot_search import KnotLimits, search_knots
from binwright.formulations.piecewise.loss import Loss
from binwright.formulations.piecewise.shapes import SlopeSigns

_QUANTILE_COUNT = 60
_TAIL_SHARES = np.array([0.001, 0.003, 0.01])
_CANDIDATE_SHARES = np.concatenate(
    [np.linspace(0, 1, _QUANTILE_COUNT + 1), _TAIL_SHARES, 1 - _TAIL_SHARES]
)
_MAX_KNOT_MAGNITUDE = 1e300  # so that differences of knots are finite


@dataclass(frozen=True)
class KnotFit:
    signs: SlopeSigns
    knots: Floats
    values: Floats
    is_optimal: bool


def fit_free_knots(
    name: str,
    loss: Loss,
    link: Link,
    penalties: dict[SlopeSigns, float],
    min_weight: float,
    max_knots: int,
) -> KnotFit:
    """Search for knots among quantiles of the values, then solve the convex program on them."""
    indices = np.flatnonzero(np.abs(loss.x) < _MAX_KNOT_MAGNITUDE)
    if not len(indices):
        raise ColumnError(name, "every value is missing, special or infinite; expected numbers")
    cumulative = loss.weights.cumsum()
    if len(indices) > len(_CANDIDATE_SHARES):
        indices = np.unique(_select_candidates(loss.weights).clip(indices[0], indices[-1]))
    through = cumulative[indices]
    limits = KnotLimits(
        through - loss.weights[indices], through, cumulative[-1], min_weight, max_knots
    )
    start = loss.expand_at(loss.x[indices], np.full(len(indices), link.null_value))
    signs, knots, values = search_knots(loss, start, limits, penalties)
    constraints = signs.build_constraints(knots, int((signs.before * values).argmax()))
    values, _ = minimize_loss(loss, loss.expand_at(knots, values), constraints)
    return KnotFit(signs, knots, values, False)


def _select_candidates(weights: Floats) -> Ints:
    """Return the indices of quantiles, and of each frequent value with its two neighbours."""
    max_weight = weights.sum() / _QUANTILE_COUNT
    cumulative = np.minimum(weights, max_weight).cumsum()  # a frequent value takes one quantile
    quantiles = cumulative.searchsorted(_CANDIDATE_SHARES * cumulative[-1] * (1 - 1e-13))
    frequent = np.flatnonzero(weights > 2 * max_weight)
    return np.concatenate([quantiles, frequent - 1, frequent, frequent + 1])


def fit_given_knots(
    name: str, loss: Loss, link: Link, penalties: dict[SlopeSigns, float], knots: Floats
) -> KnotFit:
    """Solve the convex program for each shape and turning knot, and return the best."""
    given_knots = knots.tolist()
    if len(loss.x):  # a segment must not extrapolate beyond the training values
        knots = knots.clip(loss.x[0], loss.x[-1])
    start = loss.expand_at(knots, np.full(len(knots), link.null_value))
    hessian = build_normal_equations(start.moments)[0]
    norms = np.sqrt(np.maximum(hessian.diagonal(), 1e-100))
    if not np.diff(knots).all() or np.linalg.eigvalsh(hessian / np.outer(norms, norms))[0] < 1e-9:
        raise ColumnError(
            name,
            f"too few distinct values lie around the knots {format_values(given_knots)} to "
            "determine the function; remove a knot or omit `knots`",
        )
    fits, scores = [], []
    for signs, penalty in penalties.items():
        for turn_index in range(len(knots) if signs.has_turn else 1):
            values, converged = minimize_loss(
                loss, start, signs.build_constraints(knots, turn_index)
            )
            fits.append(KnotFit(signs, knots, values, converged))
            scores.append(loss.expand_at(knots, values).loss + penalty)
    return replace(fits[np.argmin(scores)], is_optimal=all(fit.is_optimal for fit in fits))
