"""`SyntheticValidation`: inject a known instability and measure the detection rate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Ints
from binwright.base.errors import BinwrightError, ColumnError, make_unknown_name_error
from binwright.base.validation import check_number
from binwright.inputs.frames import get_columns
from binwright.stability.analyser import SeededAnalyser
from binwright.stability.instabilities import InstabilityType, inject_instability
from binwright.stability.permutation import PermutationBaseline
from binwright.stability.subscripts import SubscriptableResult


@dataclass(frozen=True, eq=False)
class SyntheticMetadata(SubscriptableResult):
    """The ground truth of a generated table.

    Attributes
    ----------
    corrupted_features, clean_features : list of str
        The features with and without the injected instability.
    instability_type : InstabilityType
        The injected instability.
    period : ndarray or None
        The period of each row, for the types that change between periods.
    """

    corrupted_features: list[str]
    clean_features: list[str]
    instability_type: InstabilityType
    period: Ints | None


@dataclass(frozen=True)
class ValidationResult(SubscriptableResult):
    """The detection accuracy on a generated table. A rate with a zero denominator is NaN.

    Attributes
    ----------
    detection_method : {"permutation", "threshold"}
        Whether p-values or complexity scores flagged the features.
    detection_rate, recall : float
        Both are the share of corrupted features that were flagged.
    false_positive_rate : float
        The share of clean features that were flagged.
    precision, f1_score : float
        The share of flagged features that are corrupted, and its harmonic mean with `recall`.
    flagged_features : list of str
        The names of the flagged features.
    feature_scores, feature_p_values : dict of float
        The complexity score and the p-value of each feature.
    """

    detection_method: str
    detection_rate: float
    false_positive_rate: float
    precision: float
    recall: float
    f1_score: float
    flagged_features: list[str]
    feature_scores: dict[str, float]
    feature_p_values: dict[str, float]


@dataclass
class SyntheticValidation(SeededAnalyser):
    """Measure the accuracy of the permutation tests on data with a known instability.

    Parameters
    ----------
    random_state : int or None, default 42
        The seed. Results do not depend on the row order or on `n_jobs`.
    n_jobs : int or None, default -1
        The number of threads; -1 uses every core.

    Examples
    --------
    >>> validation = SyntheticValidation()
    >>> X, y, metadata = validation.generate_test_data(instability_type="slope_reversal")
    >>> validation.run_test(X, y, metadata).detection_rate
    1.0
    """

    def generate_test_data(
        self,
        n_samples: int = 2000,
        n_features: int = 10,
        instability_type: InstabilityType | str = InstabilityType.HETEROSCEDASTIC,
        n_corrupted: int = 3,
        n_periods: int = 4,
        shift: float = 0.5,
    ) -> tuple[pd.DataFrame, pd.Series, SyntheticMetadata]:
        """Generate standard normal features, of which the first three predict the target.

        Parameters
        ----------
        n_samples : int, default 2000
            The number of rows.
        n_features : int, default 10
            The number of features.
        instability_type : InstabilityType or str
            The instability to inject.
        n_corrupted : int, default 3
            The number of randomly selected features to corrupt.
        n_periods : int, default 4
            The number of periods.
        shift : float, default 0.5
            The offset that `PERIOD_SHIFT` adds in the later half of the periods.

        Returns
        -------
        tuple of DataFrame, Series and SyntheticMetadata
            The features, the target and the ground truth.
        """
        if instability_type not in InstabilityType:
            raise make_unknown_name_error(
                "instability_type", instability_type, map(str, InstabilityType)
            )
        check_number("n_samples", n_samples, Integral, 10, math.inf)
        check_number("n_features", n_features, Integral, 1, math.inf)
        check_number("n_corrupted", n_corrupted, Integral, 0, n_features)
        check_number("n_periods", n_periods, Integral, 2, n_samples)
        check_number("shift", shift, Real, -1e6, 1e6)
        kind, rng = InstabilityType(instability_type), np.random.default_rng(self.random_state)
        X = rng.standard_normal((n_samples, n_features))
        corrupted_indices = np.sort(rng.choice(n_features, n_corrupted, replace=False))
        y, period = inject_instability(rng, X, corrupted_indices, kind, n_periods, shift)
        names = [f"feature_{index}" for index in range(n_features)]
        corrupted = [names[index] for index in corrupted_indices]
        clean = [name for name in names if name not in corrupted]
        metadata = SyntheticMetadata(corrupted, clean, kind, period)
        return pd.DataFrame(X, columns=names), pd.Series(y, name="target"), metadata

    def run_test(
        self,
        X: Any,
        y: Any,
        metadata: SyntheticMetadata,
        threshold: float = 0.05,
        use_permutation: bool = True,
        n_permutations: int = 499,
    ) -> ValidationResult:
        """Test each feature, and compare the flagged features with the ground truth.

        Parameters
        ----------
        X, y, metadata
            The values that `generate_test_data` returns.
        threshold : float, default 0.05
            The largest flagged p-value or, without `use_permutation`, the smallest flagged score.
        use_permutation : bool, default True
            Flag by p-value instead of by complexity score.
        n_permutations : int, default 499
            The number of permutations in each test.

        Returns
        -------
        ValidationResult
        """
        check_number("threshold", threshold, Real, 0, math.inf)
        significance = threshold if use_permutation else 0.05
        analyser = PermutationBaseline(
            n_permutations, significance, random_state=self.random_state, n_jobs=self.n_jobs
        )
        corrupted, clean = metadata.corrupted_features, metadata.clean_features
        if overlap := sorted(set(corrupted) & set(clean)):
            raise BinwrightError(
                f"metadata lists {overlap} in both corrupted_features and clean_features"
            )
        table, target, period = _add_target_and_period(get_columns(X), y, metadata.period)
        panel = analyser.fit_panel(table, target, period, feature_cols=[*corrupted, *clean])
        for name, reason in panel.skipped.items():
            raise ColumnError(name, reason)
        flagged = [
            name
            for name, result in sorted(panel.results.items())
            if (result.significant if use_permutation else result.complexity_score >= threshold)
        ]
        true_positive_count = len(set(flagged).intersection(corrupted))
        recall = _compute_rate(true_positive_count, len(corrupted))
        return ValidationResult(
            detection_method="permutation" if use_permutation else "threshold",
            detection_rate=recall,
            false_positive_rate=_compute_rate(len(flagged) - true_positive_count, len(clean)),
            precision=_compute_rate(true_positive_count, len(flagged)),
            recall=recall,
            f1_score=_compute_rate(2 * true_positive_count, len(flagged) + len(corrupted)),
            flagged_features=flagged,
            feature_scores={
                name: result.complexity_score for name, result in panel.results.items()
            },
            feature_p_values={name: result.p_value for name, result in panel.results.items()},
        )


def _compute_rate(numerator: int, denominator: int) -> float:
    return numerator / denominator if denominator else math.nan


def _add_target_and_period(
    features: Mapping[str, Any], y: Any, period: Any
) -> tuple[dict[str, Any], str, str | None]:
    """Return one table with `y` and `period` added, and the names of those two columns.

    The names differ from every key of `features`. The period name is None if `period` is None.
    """
    target_name, period_name = "target", "period"
    while features.keys() & {target_name, period_name}:
        target_name, period_name = f"{target_name}_", f"{period_name}_"
    if period is None:
        return {**features, target_name: y}, target_name, None
    return {**features, target_name: y, period_name: period}, target_name, period_name
