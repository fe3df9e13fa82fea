"""`PermutationBaseline`: permutation tests for structural change in a feature."""

import math
from dataclasses import dataclass

import numpy as np

from binwright.base.errors import emit_warning
from binwright.stability.analyser import FeatureAnalyser, PermutationCount, SignificanceLevel
from binwright.stability.feature import AggregatedFeature
from binwright.stability.inputs import StabilityData
from binwright.stability.permutation_tester import PermutationTester
from binwright.stability.results import (
    NullTest,
    PermutationResult,
    classify_band,
    compute_bonferroni_p_value,
    compute_complexity_scores,
)
from binwright.stability.weights import (
    DEFAULT_WEIGHTS,
    METRICS_BY_CATEGORY,
    TARGET_AGNOSTIC,
    normalize_metric_weights,
)

DEFAULT_BIN_COUNT = 5


@dataclass
class PermutationBaseline(FeatureAnalyser[PermutationResult]):
    """Test a feature for structural change, without learning curves and at any event rate.

    Parameters
    ----------
    n_permutations : int, default 499
        The number of permutations in each test; raised to `10 / alpha - 1` with a warning.
    alpha : float, default 0.05
        The significance level of the adjusted p-value.
    random_state : int or None, default 42
        The seed. Results do not depend on the row order or on `n_jobs`.
    n_jobs : int or None, default -1
        The number of threads; -1 uses every core.

    Examples
    --------
    >>> table = {"x": range(200), "t": [0] * 100 + [1] * 100}
    >>> PermutationBaseline().fit(table, "x", period_col="t").findings
    ['distribution']
    """

    n_permutations: PermutationCount = 499
    alpha: SignificanceLevel = 0.05

    def build_tester(self, data: StabilityData) -> PermutationTester:
        permutation_count = resolve_permutation_count(self.n_permutations, self.alpha)
        return PermutationTester(
            normalize_metric_weights(None), DEFAULT_BIN_COUNT, permutation_count, self.random_state
        )

    def _analyse_feature(
        self, feature: AggregatedFeature, tester: PermutationTester
    ) -> PermutationResult:
        return build_permutation_result(
            feature, tester, self.alpha, tester.compute_volume(feature.table)[0]
        )


def resolve_permutation_count(requested: int, significance: float) -> int:
    """Return `requested`, or the larger count that resolves p-values at `significance`."""
    required = math.ceil(round(10 / significance, 9)) - 1
    if requested < required:
        message = (
            f"n_permutations was raised from {requested} to {required}, "
            f"to resolve p = {significance:g}"
        )
        emit_warning(message)
    return max(requested, required)


def build_permutation_result(
    feature: AggregatedFeature, tester: PermutationTester, significance: float, volume: float
) -> PermutationResult:
    meta, tests = feature.meta, tester.run_tests(feature.table, feature.tables_by_test)
    empty_test = NullTest(0.0, np.empty(0))
    deciding_test = min(
        tests.values(), key=lambda test: (test.p_value, -test.excess), default=empty_test
    )
    p_value = compute_bonferroni_p_value(deciding_test, tests)
    significant = bool(tests) and p_value <= significance
    scores = compute_complexity_scores(tests, meta.has_target)
    floors = dict.fromkeys(
        DEFAULT_WEIGHTS if meta.has_target else METRICS_BY_CATEGORY[TARGET_AGNOSTIC], 0.0
    )
    for test in tests.values():
        floors |= test.excess_by_metric
    return PermutationResult(
        meta=meta,
        band=classify_band(scores["overall"], significant, bool(meta.periods)),
        significant=significant,
        p_value=p_value,
        complexity_score=scores["overall"],
        complexity_scores=scores,
        per_metric_floors=floors,
        volume_score=volume,
        tests=tests,
        observed=deciding_test.observed,
        null_mean=deciding_test.null_mean,
        null_distribution=deciding_test.null_distribution,
        significance=significance,
        censoring_flag=bool(feature.censoring_detail),
        censoring_detail=feature.censoring_detail,
    )
