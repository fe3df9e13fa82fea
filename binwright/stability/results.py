"""The result classes for one feature, and the scores derived from its tests."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats, Kind, Level
from binwright.base.errors import BinwrightError, make_unknown_name_error
from binwright.stability.curves import LearningCurve
from binwright.stability.subscripts import SubscriptableResult
from binwright.stability.weights import TARGET_AGNOSTIC, TARGET_DEPENDENT

MODERATE_THRESHOLD = 0.05
SEVERE_THRESHOLD = 0.10


@dataclass(frozen=True)
class FeatureMeta(SubscriptableResult):
    """The description of an analysed feature and its sample.

    Attributes
    ----------
    feature : str
        The column name.
    n : int
        The row count.
    feature_type : {"numerical", "categorical"}
        The kind of the column.
    missing_rate, event_rate : float
        Shares of the rows; `event_rate` is NaN without a target.
    imbalance_severity : str
        "none", "moderate", "severe" or "critical".
    period : str or None
        The name of the period column.
    periods : tuple
        The period labels.
    period_unit : str or None
        The calendar unit, if the period column contains dates.
    """

    feature: str
    n: int
    feature_type: Kind
    missing_rate: float
    event_rate: float
    imbalance_severity: str
    period: str | None
    periods: tuple[Level, ...]
    period_unit: str | None

    @property
    def has_target(self) -> bool:
        return not math.isnan(self.event_rate)


@dataclass(frozen=True, eq=False)
class NullTest(SubscriptableResult):
    """A test statistic and its permutation distribution.

    Attributes
    ----------
    observed : float
        The statistic of the actual labels.
    null_distribution : ndarray
        The statistic of each permutation.
    null_mean, excess : float
        The mean of `null_distribution`, and `observed` minus that mean.
    excess_by_metric : dict of float
        The excess of each metric, for a period test.
    p_value : float
        The p-value, not adjusted for the number of tests.
    """

    observed: float
    null_distribution: Floats = field(repr=False)
    excess_by_metric: dict[str, float] = field(default_factory=dict, repr=False)
    null_mean: float = field(init=False)
    excess: float = field(init=False)
    p_value: float = field(init=False)

    def __post_init__(self) -> None:
        null_statistics = self.null_distribution
        mean = float(null_statistics.mean()) if len(null_statistics) else 0.0
        # Ties count towards the p-value; the tolerance absorbs rounding error.
        exceedance_count = int(np.count_nonzero(null_statistics >= self.observed - 1e-9))
        object.__setattr__(self, "null_mean", mean)
        object.__setattr__(self, "excess", self.observed - mean)
        object.__setattr__(self, "p_value", (1 + exceedance_count) / (len(null_statistics) + 1))


@dataclass(frozen=True, eq=False, kw_only=True)
class PermutationResult(SubscriptableResult):
    """The outcome of the permutation tests of one feature.

    Attributes
    ----------
    meta : FeatureMeta
        The description of the feature and the sample.
    band : str
        "untested", "stable", "mild", "moderate" or "severe".
    p_value, significance : float
        The smallest p-value times the number of tests, and the significance level.
    significant : bool
        Whether a test was run and `p_value` is at most `significance`.
    complexity_score : float
        The largest excess of a test.
    complexity_scores, per_metric_floors : dict of float
        The excess by metric category, and the period excess by metric.
    volume_score : float
        The mean deviation of resamples as large as the sample.
    tests : dict of NullTest
        Those of "distribution", "relationship" and "minority" that apply.
    observed, null_mean, null_distribution
        Those of the test with the smallest p-value.
    censoring_flag, censoring_detail : bool, str
        Whether an end of the feature appears clipped or truncated, and the evidence.
    """

    meta: FeatureMeta
    band: str
    significant: bool
    p_value: float
    complexity_score: float
    complexity_scores: dict[str, float]
    per_metric_floors: dict[str, float]
    volume_score: float
    tests: dict[str, NullTest]
    observed: float
    null_mean: float
    null_distribution: Floats = field(repr=False)
    significance: float
    censoring_flag: bool
    censoring_detail: str

    @property
    def findings(self) -> list[str]:
        """The names of the tests that are significant after the Bonferroni adjustment."""
        significance = self.significance
        return [
            name
            for name, test in self.tests.items()
            if compute_bonferroni_p_value(test, self.tests) <= significance
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class StabilityResult(PermutationResult):
    """A `PermutationResult` with the sampling noise as a function of the sample size.

    Attributes
    ----------
    learning_curves : dict of LearningCurve
        The fitted curve of each metric.
    raw_bootstrap : dict or None
        The deviation of each resample, by pool size and metric; None if `store_raw=False`.
    woe_profiles : DataFrame
        The mean, standard deviation and sign flip rate of each bin's WoE over resamples.
    non_monotone_rate : float
        The share of those resamples whose WoE is not monotone.
    percentile_stability : DataFrame
        The mean and standard deviation of nine percentiles at each pool size.
    """

    learning_curves: dict[str, LearningCurve] = field(repr=False)
    raw_bootstrap: dict[int, dict[str, Floats]] | None = field(repr=False)
    woe_profiles: pd.DataFrame = field(repr=False)
    non_monotone_rate: float
    percentile_stability: pd.DataFrame = field(repr=False)


def compute_bonferroni_p_value(test: NullTest, tests: Mapping[str, NullTest]) -> float:
    """Return the Bonferroni-adjusted p-value, rounded so that 3 * 10/600 does not exceed 0.05."""
    return min(1.0, round(max(len(tests), 1) * test.p_value, 14))


def compute_complexity_scores(tests: Mapping[str, NullTest], has_target: bool) -> dict[str, float]:
    agnostic = tests["distribution"].excess if "distribution" in tests else 0.0
    if not has_target:
        return {"overall": agnostic, TARGET_AGNOSTIC: agnostic, TARGET_DEPENDENT: math.nan}
    dependent = max((tests[name].excess for name in tests if name != "distribution"), default=0.0)
    return {
        "overall": max(agnostic, dependent),
        TARGET_AGNOSTIC: agnostic,
        TARGET_DEPENDENT: dependent,
    }


def classify_band(complexity: float, significant: bool, has_periods: bool) -> str:
    if not significant:
        return "stable" if has_periods else "untested"
    if complexity < MODERATE_THRESHOLD:
        return "mild"
    return "moderate" if complexity <= SEVERE_THRESHOLD else "severe"


def get_complexity_score(result: Any, category: str = "overall") -> float:
    """Return the complexity score of a result in one metric category.

    Parameters
    ----------
    result : PermutationResult
        A result of `BootstrapStability.fit` or `PermutationBaseline.fit`.
    category : {"overall", "target_agnostic", "target_dependent"}, default "overall"
        The metric category.

    Returns
    -------
    float

    Examples
    --------
    >>> from binwright.stability import PermutationBaseline
    >>> get_complexity_score(PermutationBaseline().fit({"x": [1, 2, 3]}, "x"))
    0.0
    """
    check_result_type(
        result, PermutationResult, "BootstrapStability.fit or PermutationBaseline.fit"
    )
    if category not in result.complexity_scores:
        raise make_unknown_name_error("category", category, result.complexity_scores)
    return result.complexity_scores[category]


def get_learning_curves(result: Any) -> dict[str, LearningCurve]:
    check_result_type(result, StabilityResult, "BootstrapStability.fit")
    return result.learning_curves


def check_result_type(result: object, expected_type: type, source: str) -> None:
    if not isinstance(result, expected_type):
        raise BinwrightError(f"expected a result of {source}, not a {type(result).__name__}")
