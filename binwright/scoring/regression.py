"""Logistic regression on WoE, by Newton's method over the aggregated bin patterns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from binwright.base.arrays import Floats
from binwright.scoring.effective_sample_size import EffectiveSampleSize
from binwright.scoring.normal import compute_two_sided_p_value
from binwright.scoring.patterns import BinPatterns, PatternSource
from binwright.scoring.records import CoefficientEstimate

_MAX_ITERATIONS = 100
# The fit diverges if the smallest eigenvalue of the Hessian, relative to that of the null
# model, falls below this value.
_MIN_RELATIVE_CURVATURE = 1e-9


@dataclass(frozen=True)
class RegressionResult:
    estimates: tuple[CoefficientEstimate, ...]  # the intercept, then each feature
    inverse_hessian: Floats
    separating_features: tuple[str, ...] = ()  # their coefficients diverge without shrinkage


@dataclass(frozen=True)
class _NewtonState:
    coefficients: Floats
    loss: float
    gradient: Floats
    hessian: Floats


@dataclass(frozen=True)
class _LogLoss:
    """The sums that one part of the patterns adds to the regression on `names`."""

    names: Sequence[str]
    observation_weight: float
    # For each class, the pseudo-observations that are added for each observation.
    pseudo_rates: Floats | None = None

    def compute_derivatives(self, coefficients: Floats, part: BinPatterns) -> Floats:
        """Return the rows of the Hessian, then the gradient, then a row filled with the loss."""
        sums = np.zeros((len(coefficients) + 2, len(coefficients)))
        counts = part.class_counts / self.observation_weight
        if self.pseudo_rates is not None:
            counts += np.outer(counts.sum(axis=1), self.pseudo_rates)
        for block, design in part.iterate_design_blocks(self.names):
            non_events, events = counts[block].T
            non_event_probability, event_probability = _compute_probabilities(coefficients @ design)
            sums[-1] -= non_events @ np.log(non_event_probability) + events @ np.log(
                event_probability
            )
            sums[-2] += design @ (non_events * event_probability - events * non_event_probability)
            design *= np.sqrt((non_events + events) * event_probability * non_event_probability)
            sums[:-2] += design @ design.T
        return sums

    def compute_gradient_covariance(self, coefficients: Floats, part: BinPatterns) -> Floats:
        blocks = part.iterate_design_blocks(self.names)
        log_odds = np.concatenate([coefficients @ design for _, design in blocks])
        _, probabilities = _compute_probabilities(log_odds)
        covariance = part.compute_gradient_covariance(self.names, probabilities)
        if self.pseudo_rates is not None:
            squared_residuals = np.column_stack([probabilities, 1 - probabilities]) ** 2
            sizes = part.class_counts.sum(axis=1) / self.observation_weight
            covariance += part.compute_moments(
                self.names, sizes * (squared_residuals @ self.pseudo_rates)
            )
        return covariance


def fit_logistic_regression(
    patterns: PatternSource,
    names: Sequence[str],
    sample_size: EffectiveSampleSize,
    penalty: float,
    optimism: Floats,
) -> RegressionResult:
    """Minimize the log loss, summed over observations, plus `penalty` / 2 x the squared slopes.

    `optimism` holds the value from `shrink_levels` of each feature. The loss includes the
    covariance penalty that it implies, so the slopes estimate those of out-of-fold WoE.
    """
    log_loss = _LogLoss(names, sample_size.mean_observation_weight)
    penalties = np.append(0.0, np.full(len(names), penalty))
    state, divergence_direction = _minimize_loss(patterns, log_loss, penalties)
    separating_features: tuple[str, ...] = ()
    if divergence_direction is not None:
        magnitudes = np.abs(divergence_direction[1:])
        separating_features = tuple(np.array(names)[magnitudes >= magnitudes.max() / 100].tolist())
        # Add one observation for each coefficient at the overall event rate, as for a pure bin.
        totals = patterns.class_totals / log_loss.observation_weight
        log_loss = replace(log_loss, pseudo_rates=(len(names) + 1) * totals / totals.sum() ** 2)
        state, _ = _minimize_loss(patterns, log_loss, penalties)
    if optimism.any():
        linear_penalties = np.append(0.0, optimism) * state.hessian[0, 0]
        state, _ = _minimize_loss(
            patterns, log_loss, penalties, linear_penalties, state.coefficients
        )
    covariance = inverse_hessian = np.linalg.inv(state.hessian)
    coefficients = state.coefficients.tolist()
    if penalty:
        estimates = tuple(CoefficientEstimate(value, None, None) for value in coefficients)
        return RegressionResult(estimates, inverse_hessian)
    if not sample_size.has_equal_weights:  # the sandwich estimator: HC0, or by cluster
        gradient_covariance = patterns.sum_parts(
            names, partial(log_loss.compute_gradient_covariance, state.coefficients)
        )
        covariance = inverse_hessian @ gradient_covariance @ inverse_hessian
    std_errors = np.sqrt(covariance.diagonal()).tolist()
    estimates = tuple(
        CoefficientEstimate(value, std_error, compute_two_sided_p_value(value / std_error))
        for value, std_error in zip(coefficients, std_errors, strict=True)
    )
    return RegressionResult(estimates, inverse_hessian, separating_features)


def _minimize_loss(
    patterns: PatternSource,
    log_loss: _LogLoss,
    penalties: Floats,
    linear_penalties: Floats | float = 0.0,
    estimate: Floats | None = None,
) -> tuple[_NewtonState, Floats | None]:
    """Return the final state and, if the loss has no minimum, the direction of divergence."""
    evaluate_loss = partial(_evaluate_loss, patterns, log_loss, penalties, linear_penalties)
    null_coefficients, null_loss, null_hessian = _fit_null_model(patterns, log_loss, penalties)
    if estimate is None:
        estimate = _estimate_coefficients(null_coefficients[0], null_hessian, penalties)
    # Each evaluation is a pass over a streamed table, so a good start saves several.
    if not (state := evaluate_loss(estimate)).loss <= null_loss:
        state = evaluate_loss(null_coefficients)
    whitening = np.linalg.inv(np.linalg.cholesky(null_hessian))
    for _ in range(_MAX_ITERATIONS):
        step = np.linalg.solve(state.hessian, state.gradient)
        if np.abs(step).max() < 1e-10:
            break
        if not penalties.any():
            min_curvature = np.linalg.eigvalsh(whitening @ state.hessian @ whitening.T)[0]
            if min_curvature < _MIN_RELATIVE_CURVATURE:
                return state, step
        step /= max(np.abs(step).max() / 4, 1)
        next_state = evaluate_loss(state.coefficients - step)
        while next_state.loss > state.loss + abs(state.loss) * 1e-12:
            step /= 2
            next_state = evaluate_loss(state.coefficients - step)
        state = next_state
    return state, None


def _fit_null_model(
    patterns: PatternSource, log_loss: _LogLoss, penalties: Floats
) -> tuple[Floats, float, Floats]:
    """Return the coefficients, the loss and the Hessian of the best model without slopes."""
    totals = patterns.class_totals / log_loss.observation_weight
    if log_loss.pseudo_rates is not None:
        totals = totals + totals.sum() * log_loss.pseudo_rates
    rates = totals / totals.sum()
    coefficients = np.append(math.log(rates[1] / rates[0]), np.zeros(len(log_loss.names)))
    hessian = totals.sum() * rates.prod() * patterns.get_moments(log_loss.names)
    return coefficients, -float(totals @ np.log(rates)), hessian + np.diag(penalties)


def _estimate_coefficients(intercept: float, null_hessian: Floats, penalties: Floats) -> Floats:
    """Return the coefficients of a linear approximation, in which each WoE alone has slope 1."""
    cross_terms = null_hessian[0, 1:]
    covariance = null_hessian[1:, 1:] - np.outer(cross_terms, cross_terms) / null_hessian[0, 0]
    return np.append(intercept, np.linalg.solve(covariance, covariance.diagonal() - penalties[1:]))


def _evaluate_loss(
    patterns: PatternSource,
    log_loss: _LogLoss,
    penalties: Floats,
    linear_penalties: Floats | float,
    coefficients: Floats,
) -> _NewtonState:
    sums = patterns.sum_parts(log_loss.names, partial(log_loss.compute_derivatives, coefficients))
    loss = sums[-1, 0] + (penalties * coefficients / 2 + linear_penalties) @ coefficients
    gradient = sums[-2] + penalties * coefficients + linear_penalties
    return _NewtonState(coefficients, float(loss), gradient, sums[:-2] + np.diag(penalties))


def _compute_probabilities(log_odds: Floats) -> tuple[Floats, Floats]:
    """Return the probabilities of a non-event and of an event, neither of which is 0."""
    odds = np.exp(log_odds.clip(-300, 300))
    non_event_probability = 1 / (1 + odds)
    return non_event_probability, odds * non_event_probability
