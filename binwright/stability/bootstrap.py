"""`BootstrapStability`: learning curves of sampling noise, and tests for structural change."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated

import numpy as np

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.base.validation import Bounds, check_number
from binwright.stability.analyser import FeatureAnalyser, PermutationCount, SignificanceLevel
from binwright.stability.cells import CellTable
from binwright.stability.curves import CurveFitter, PoolSchedule, compute_pool_sizes
from binwright.stability.draws import (
    make_generator,
    remove_random_rows,
    repeat_table,
    resample_tables,
)
from binwright.stability.feature import AggregatedFeature
from binwright.stability.imbalance import (
    MIN_EVENTS_MULTIPLIERS,
    check_class_balance,
    compute_minority_share,
)
from binwright.stability.inputs import StabilityData
from binwright.stability.metrics import DeviationMetrics
from binwright.stability.permutation import (
    DEFAULT_BIN_COUNT,
    build_permutation_result,
    resolve_permutation_count,
)
from binwright.stability.permutation_tester import PermutationTester
from binwright.stability.profiles import compute_percentile_stability, compute_woe_profiles
from binwright.stability.results import FeatureMeta, StabilityResult
from binwright.stability.weights import METRICS_BY_CATEGORY, normalize_metric_weights


@dataclass
class BootstrapStability(FeatureAnalyser[StabilityResult]):
    """Measure a feature's learning curves and WoE profiles, and test it for structural change.

    Parameters
    ----------
    resample_frac : float, default 0.8
        The size of a resample as a share of its pool.
    n_resamples : int, default 20
        The number of resamples at each pool size.
    n_bins : int, default 5
        The number of quantile bins for the WoE metrics and profiles.
    min_events : float, default 20
        Pools that expect fewer minority-class rows are excluded. Class imbalance raises this limit.
    imbalance_threshold : float, default 0.05
        A smaller minority-class share raises `ImbalanceError`.
    allow_imbalance : bool, default False
        Warn instead of raising `ImbalanceError`.
    metric_weights : mapping, optional
        Overrides of `DEFAULT_WEIGHTS`.
    min_pool : int, default 50
        The smallest pool size.
    linear_threshold : int, default 1000
        Pool sizes are spaced linearly up to this size, and geometrically above it.
    n_points : int, default 25
        The number of pool sizes.
    r2_threshold : float, default 0.70
        A curve with a lower R-squared is marked as anomalous.
    extrapolate_to : sequence of int, default (500, 1000)
        The sample sizes at which each fitted curve is evaluated.
    store_raw : bool, default True
        Keep the deviation of each resample in `raw_bootstrap`.
    estimate_alpha : bool, default False
        Fit the exponent of each curve instead of fixing it at 0.5.
    alpha_bounds : tuple of float, default (0.1, 1.0)
        The search range of the exponent.
    n_permutations : int, default 499
        The number of permutations in each test.
    significance : float, default 0.05
        The significance level of the adjusted p-value.
    random_state : int or None, default 42
        The seed. Results do not depend on the row order or on `n_jobs`.
    n_jobs : int or None, default -1
        The number of threads; -1 uses every core.

    Examples
    --------
    >>> table = {"x": range(200), "t": [0] * 100 + [1] * 100}
    >>> result = BootstrapStability().fit(table, "x", period_col="t")
    >>> result.band, list(result.learning_curves)
    ('severe', ['wasserstein', 'ks', 'js'])
    """

    resample_frac: Annotated[float, Bounds(0.01, 1)] = 0.8
    n_resamples: Annotated[int, Bounds(2, 2000)] = 20
    n_bins: Annotated[int, Bounds(2, 100)] = DEFAULT_BIN_COUNT
    min_events: Annotated[float, Bounds(0)] = 20
    imbalance_threshold: Annotated[float, Bounds(0, 0.5)] = 0.05
    allow_imbalance: bool = False
    metric_weights: Mapping[str, float] | None = None
    min_pool: Annotated[int, Bounds(2)] = 50
    linear_threshold: Annotated[int, Bounds(1)] = 1000
    n_points: Annotated[int, Bounds(2, 200)] = 25
    r2_threshold: Annotated[float, Bounds(0, 1)] = 0.70
    extrapolate_to: Sequence[int] = (500, 1000)
    store_raw: bool = True
    estimate_alpha: bool = False
    alpha_bounds: tuple[float, float] = (0.1, 1.0)
    n_permutations: PermutationCount = 499
    significance: SignificanceLevel = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        normalize_metric_weights(self.metric_weights)
        if np.ndim(self.extrapolate_to) != 1:
            raise BinwrightError(
                f"extrapolate_to must be a sequence of row counts, not {self.extrapolate_to!r}"
            )
        if np.shape(self.alpha_bounds) != (2,):
            raise BinwrightError(f"alpha_bounds must be (lower, upper), not {self.alpha_bounds!r}")
        for size in self.extrapolate_to:
            check_number("each element of extrapolate_to", size, Real, 1, math.inf)
        check_number("alpha_bounds[0]", self.alpha_bounds[0], Real, 0.01, 5)
        check_number("alpha_bounds[1]", self.alpha_bounds[1], Real, self.alpha_bounds[0], 5)

    def build_tester(self, data: StabilityData) -> PermutationTester:
        if data.row_count < self.min_pool:
            raise BinwrightError(
                f"the table has {data.row_count} rows, fewer than min_pool={self.min_pool}; "
                "pass more rows or lower min_pool"
            )
        check_class_balance(
            data.target, data.event_rate, self.imbalance_threshold, self.allow_imbalance
        )
        permutation_count = resolve_permutation_count(self.n_permutations, self.significance)
        weights = normalize_metric_weights(self.metric_weights)
        return PermutationTester(weights, self.n_bins, permutation_count, self.random_state)

    def _analyse_feature(
        self, feature: AggregatedFeature, tester: PermutationTester
    ) -> StabilityResult:
        table, pools = feature.table, self._build_pools(feature.meta, feature.table.row_count)
        deviations, fitter = self._draw_deviations(table, pools), self._build_curve_fitter()
        volume, draws = tester.compute_volume(table)
        profiles, non_monotone_rate = compute_woe_profiles(feature, draws, self.n_bins)
        rng = make_generator(self.random_state, "percentiles", table.pooled)
        raw_deviations = {
            size: {metric: values[pool_index] for metric, values in deviations.items()}
            for pool_index, size in enumerate(pools.sizes.tolist())
        }
        return StabilityResult(
            **vars(build_permutation_result(feature, tester, self.significance, volume)),
            learning_curves={
                metric: fitter.fit(pools, values.mean(axis=1), values.std(axis=1, ddof=1))
                for metric, values in deviations.items()
            },
            raw_bootstrap=raw_deviations if self.store_raw else None,
            woe_profiles=profiles,
            non_monotone_rate=non_monotone_rate,
            percentile_stability=compute_percentile_stability(
                feature, pools, self.n_resamples, rng
            ),
        )

    def _build_pools(self, meta: FeatureMeta, row_count: int) -> PoolSchedule:
        min_pool = min(self.min_pool, row_count)
        sizes = compute_pool_sizes(row_count, min_pool, self.linear_threshold, self.n_points)
        if meta.has_target:
            min_minority_count = self.min_events * MIN_EVENTS_MULTIPLIERS[meta.imbalance_severity]
            sizes = sizes[
                sizes * compute_minority_share(meta.event_rate) >= min_minority_count - 1e-6
            ]
        return PoolSchedule(sizes, row_count, self.resample_frac)

    def _draw_deviations(self, table: CellTable, pools: PoolSchedule) -> dict[str, Floats]:
        """Return the deviations of each metric, with shape (pools, resamples)."""
        rng = make_generator(self.random_state, "curves", table.pooled)
        resample_count = self.n_resamples
        source_tables = repeat_table(table.pooled, len(pools.sizes) * resample_count)
        drawn_pools = remove_random_rows(rng, source_tables, np.repeat(pools.sizes, resample_count))
        draws = resample_tables(rng, drawn_pools, np.repeat(pools.draw_sizes, resample_count))
        by_category = DeviationMetrics(table, self.n_bins).compute_by_category(draws)
        return {
            metric: values.reshape(-1, resample_count)
            for category, deviations in by_category.items()
            for metric, values in zip(METRICS_BY_CATEGORY[category], deviations.T, strict=True)
        }

    def _build_curve_fitter(self) -> CurveFitter:
        min_alpha, max_alpha = self.alpha_bounds if self.estimate_alpha else (0.5, 0.5)
        alphas = np.round(np.arange(min_alpha, max_alpha + 1e-9, 0.01), 10)
        return CurveFitter(tuple(alphas), self.r2_threshold, self.extrapolate_to)
