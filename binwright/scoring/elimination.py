"""Backward elimination of features that are collinear, have the wrong sign or add nothing."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from binwright.base.arrays import Floats
from binwright.scoring.normal import compute_two_sided_p_value
from binwright.scoring.regression import RegressionResult, fit_logistic_regression
from binwright.scoring.schur import SchurComplement
from binwright.scoring.selection import FeatureSelection, sort_by_priority
from binwright.scoring.shrinkage import compute_woe_variance

_MIN_RESIDUAL_VARIANCE = 1e-7  # as a share of the variance of a feature's WoE
# An approximated statistic must fail its criterion by these margins; otherwise a refit decides.
_SLOPE_MARGIN = 0.01
_Z_SCORE_MARGIN = 0.1
# With more features, the elimination starts on a linear model, which needs no iterations.
_MAX_INITIAL_FEATURES = 100
_MIN_LINEAR_FEATURES = 30  # the linear model leaves at least this many
_MIN_LINEAR_P_VALUE = 0.3  # the linear model drops only features with a larger p-value


@dataclass(frozen=True)
class EliminationCriteria:
    """The criteria that the features must meet jointly. None disables a limit."""

    max_vif: float | None
    drop_wrong_signs: bool
    max_p_value: float | None


def eliminate_features(
    selection: FeatureSelection, criteria: EliminationCriteria, penalty: float
) -> tuple[list[str], RegressionResult, dict[str, str]]:
    """Return the remaining features in column order, their regression, and the drop reasons."""
    reasons = {name: result.reason for name, result in selection.results.items() if result.reason}
    for name in _find_collinear_features(selection, reasons):
        reasons[name] = "WoE is a linear combination of the WoE of other features"
    if not penalty:
        reasons |= _eliminate_in_linear_model(selection, reasons, criteria)
    if criteria.max_vif is not None:
        reasons |= _find_high_vif_features(selection, reasons, criteria.max_vif)
    while True:
        names = [name for name in selection.results if name not in reasons]
        optimism = np.array([selection.results[name].optimism for name in names])
        regression = fit_logistic_regression(
            selection.patterns, names, selection.sample_size, penalty, optimism
        )
        estimates = regression.estimates[1:]
        model = _QuadraticModel(
            names,
            np.array([estimate.coefficient for estimate in estimates]),
            regression.inverse_hessian[1:, 1:],
            np.array([estimate.std_error or np.nan for estimate in estimates]),
        )
        new_reasons = model.eliminate_slopes(
            selection.forced_names, criteria.drop_wrong_signs, criteria.max_p_value
        )
        if not new_reasons:
            return names, regression, reasons
        reasons |= new_reasons


@dataclass(frozen=True)
class _QuadraticModel:
    """The second-order approximation of a regression's loss at its minimum."""

    names: list[str]
    slopes: Floats
    inverse_hessian: Floats
    std_errors: Floats  # NaN for a penalized fit, which has no significance test

    def eliminate_slopes(
        self,
        forced_names: frozenset[str],
        drop_wrong_signs: bool,
        max_p_value: float | None,
        min_feature_count: int = 0,
    ) -> dict[str, str]:
        """Repeatedly remove the most negative or least significant slope; return the reasons.

        One update of the inverse Hessian replaces the refit after each removal.
        """
        slopes, covariance = self.slopes.copy(), SchurComplement(self.inverse_hessian)
        design_effects = self.std_errors**2 / covariance.diagonal  # assumed constant
        min_z_score = 0.0 if max_p_value is None else -NormalDist().inv_cdf(max_p_value / 2)
        is_removable = np.array([name not in forced_names for name in self.names], bool)
        reasons: dict[str, str] = {}
        while is_removable.any() and len(self.names) - len(reasons) > min_feature_count:
            indices = np.flatnonzero(is_removable)
            variances = design_effects[indices] * covariance.diagonal[indices]
            z_scores = np.abs(slopes[indices]) / np.sqrt(variances)
            is_approximate = bool(reasons)
            if drop_wrong_signs and slopes[indices].min() < -_SLOPE_MARGIN * is_approximate:
                index = int(indices[slopes[indices].argmin()])
                finding = "has the wrong sign"
            elif z_scores.min() < min_z_score - _Z_SCORE_MARGIN * is_approximate:
                index = int(indices[z_scores.argmin()])
                p_value = compute_two_sided_p_value(z_scores.min())
                finding = f"is not significant (p = {p_value:.2f})"
            else:
                break
            reasons[self.names[index]] = (
                f"coefficient {slopes[index]:.2g} {finding} in the joint regression"
            )
            is_removable[index] = False
            slopes -= covariance.eliminate_pivot(index) * slopes[index]
        return reasons


def _eliminate_in_linear_model(
    selection: FeatureSelection, reasons: dict[str, str], criteria: EliminationCriteria
) -> dict[str, str]:
    """Reduce a wide table with the first Newton step from the intercept-only model."""
    names = _list_remaining_features(selection, reasons)
    if len(names) <= _MAX_INITIAL_FEATURES:
        return {}
    mean_differences, deviations = np.empty((2, len(names)))
    for index, name in enumerate(names):
        binning = selection.patterns.binnings[name]
        class_counts, woe = np.array(binning.counts), np.array(binning.woe)
        non_event_mean, event_mean = woe @ class_counts / class_counts.sum(axis=0)
        mean_differences[index] = event_mean - non_event_mean - selection.results[name].optimism
        deviations[index] = math.sqrt(compute_woe_variance(binning))
    from scipy.linalg import inv

    precision = inv(selection.patterns.get_correlations(names), assume_a="pos")
    precision /= np.outer(deviations, deviations)
    std_errors = np.sqrt(precision.diagonal() * selection.target.totals.noise_variance)
    model = _QuadraticModel(names, precision @ mean_differences, precision, std_errors)
    max_p_value = criteria.max_p_value and max(criteria.max_p_value, _MIN_LINEAR_P_VALUE)
    return model.eliminate_slopes(
        selection.forced_names, criteria.drop_wrong_signs, max_p_value, _MIN_LINEAR_FEATURES
    )


def _list_remaining_features(selection: FeatureSelection, reasons: dict[str, str]) -> list[str]:
    """Return the features without a drop reason, by descending priority."""
    names = sort_by_priority(selection.patterns.binnings, selection.forced_names)
    return [name for name in names if name not in reasons]


def _find_high_vif_features(
    selection: FeatureSelection, reasons: dict[str, str], max_vif: float
) -> dict[str, str]:
    """Repeatedly remove the lowest-IV feature whose VIF exceeds `max_vif`; return the reasons."""
    names = _list_remaining_features(selection, reasons)
    precision = SchurComplement(np.linalg.inv(selection.patterns.get_correlations(names)))
    vif_reasons: dict[str, str] = {}
    # A removal never increases a VIF, so one pass by ascending priority is enough.
    for index, name in reversed(list(enumerate(names))):
        if (vif := precision.diagonal[index]) > max_vif and name not in selection.forced_names:
            vif_reasons[name] = f"VIF {vif:.1f} is above {max_vif:g}"
            precision.eliminate_pivot(index)
    return vif_reasons


def _find_collinear_features(selection: FeatureSelection, reasons: dict[str, str]) -> list[str]:
    """Return the features whose WoE is a linear combination of higher-priority features."""
    names = _list_remaining_features(selection, reasons)
    residual, collinear_names = SchurComplement(selection.patterns.get_correlations(names)), []
    for index, name in enumerate(names):
        if residual.diagonal[index] < _MIN_RESIDUAL_VARIANCE:
            collinear_names.append(name)
        else:
            residual.eliminate_pivot(index)
    return collinear_names
