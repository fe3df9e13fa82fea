"""`MetaBootstrap`: a confidence interval for the complexity score."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats, Ints
from binwright.base.errors import BinwrightError, make_unknown_name_error
from binwright.base.validation import Bounds
from binwright.core.periods import CalendarUnit
from binwright.stability.analyser import FeatureAnalyser, SeededAnalyser
from binwright.stability.bootstrap import BootstrapStability
from binwright.stability.draws import (
    make_generator,
    remove_random_rows,
    repeat_table,
    resample_tables,
)
from binwright.stability.feature import AggregatedFeature
from binwright.stability.inputs import StabilityData
from binwright.stability.results import FeatureMeta, compute_complexity_scores
from binwright.stability.subscripts import SubscriptableResult

_SUBSAMPLE_SHARE = 0.8


class SplitStrategy(StrEnum):
    """The resampling scheme of `MetaBootstrap`.

    Attributes
    ----------
    KFOLD
        Each split omits one fold, stratified by class and period.
    REPEATED_RANDOM
        Each split is a random 80% of the rows.
    BOOTSTRAP
        Each split is drawn with replacement.
    """

    KFOLD = auto()
    REPEATED_RANDOM = auto()
    BOOTSTRAP = auto()

    def draw_splits(self, rng: Generator, table: Ints, split_count: int) -> Ints:
        """Return `split_count` resampled versions of `table`, of shape (periods, cells, 2)."""
        match self:
            case SplitStrategy.KFOLD:
                return table - _draw_folds(rng, table, split_count)
            case SplitStrategy.REPEATED_RANDOM:
                return remove_random_rows(
                    rng, repeat_table(table, split_count), round(_SUBSAMPLE_SHARE * table.sum())
                )
            case SplitStrategy.BOOTSTRAP:
                return resample_tables(rng, repeat_table(table, split_count), int(table.sum()))

    def compute_error_factor(self, split_count: int) -> float:
        """Return the standard error divided by the standard deviation of the overlapping splits."""
        match self:
            case SplitStrategy.KFOLD:
                return (split_count - 1) / math.sqrt(split_count)
            case SplitStrategy.REPEATED_RANDOM:
                return math.sqrt(_SUBSAMPLE_SHARE / (1 - _SUBSAMPLE_SHARE))
            case SplitStrategy.BOOTSTRAP:
                return 1.0


@dataclass(frozen=True, eq=False)
class ScoreSpread(SubscriptableResult):
    """The distribution of a score over the splits.

    Attributes
    ----------
    mean_complexity, std_complexity : float
        The mean and standard deviation of `scores`.
    ci_lower, ci_upper : float
        The 95% confidence interval.
    scores : ndarray
        The score of each split.
    """

    mean_complexity: float
    std_complexity: float
    ci_lower: float
    ci_upper: float
    scores: Floats = field(repr=False)

    @classmethod
    def from_scores(cls, scores: Floats, error_factor: float) -> Self:
        from scipy.special import stdtrit

        mean, sd = float(scores.mean()), float(scores.std(ddof=1))
        margin = float(stdtrit(len(scores) - 1, 0.975)) * error_factor * sd
        return cls(mean, sd, mean - margin, mean + margin, scores)


@dataclass(frozen=True, eq=False, kw_only=True)
class MetaBootstrapResult(ScoreSpread):
    """The `ScoreSpread` of the overall complexity score, with those of its components.

    Attributes
    ----------
    complexity_scores_by_category : dict of ScoreSpread
        Keyed by "overall", "target_agnostic", "target_dependent" and "volume".
    strategy : SplitStrategy
        The resampling scheme.
    meta : FeatureMeta
        The description of the feature and the sample.
    """

    complexity_scores_by_category: dict[str, ScoreSpread]
    strategy: SplitStrategy
    meta: FeatureMeta


@dataclass
class MetaBootstrap(SeededAnalyser):
    """Estimate a confidence interval for the complexity score from splits of the counts.

    Parameters
    ----------
    n_splits : int, default 10
        The number of splits.
    strategy : SplitStrategy or str, default "kfold"
        The resampling scheme.
    base_analyzer : BootstrapStability or PermutationBaseline, optional
        Supplies the settings that score each split.
    random_state : int or None, default 42
        The seed. Results do not depend on the row order or on `n_jobs`.
    n_jobs : int or None, default -1
        The number of threads; -1 uses every core.

    Examples
    --------
    >>> table = {"x": range(200), "t": [0] * 100 + [1] * 100}
    >>> result = MetaBootstrap(n_splits=3).fit(table, "x", period_col="t")
    >>> result.ci_lower < result.mean_complexity < result.ci_upper
    True
    """

    n_splits: Annotated[int, Bounds(2, 1000)] = 10
    strategy: SplitStrategy | str = SplitStrategy.KFOLD
    base_analyzer: FeatureAnalyser[Any] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.strategy not in SplitStrategy:
            raise make_unknown_name_error("strategy", self.strategy, map(str, SplitStrategy))
        if not isinstance(self.base_analyzer, FeatureAnalyser | None):
            raise BinwrightError(
                "base_analyzer must be a BootstrapStability or PermutationBaseline, "
                f"not a {type(self.base_analyzer).__name__}"
            )

    def fit(
        self,
        df: Any,
        feature_col: Any,
        target_col: Any = None,
        period_col: Any = None,
        special: Any = (),
        *,
        event: Any = None,
        period_unit: CalendarUnit | None = None,
        cluster_col: Any = None,
    ) -> MetaBootstrapResult:
        """Score each split of one feature. The parameters are those of `BootstrapStability.fit`."""
        data = StabilityData.from_table(
            df, target_col, period_col, special, event, period_unit, cluster_col
        )
        analyser = self.base_analyzer or BootstrapStability(random_state=self.random_state)
        tester = analyser.build_tester(data)
        feature = AggregatedFeature.from_data(data, *data.select_features([feature_col]))
        strategy, segment_counts = SplitStrategy(self.strategy), feature.table.segment_counts
        if self.n_splits > feature.table.row_count:
            raise BinwrightError(
                f"n_splits must be at most the row count, {feature.table.row_count}, "
                f"not {self.n_splits}"
            )

        def score_split(split: Ints) -> dict[str, float]:
            table = replace(feature.table, segment_counts=split)
            complexity_scores = compute_complexity_scores(tester.run_tests(table), table.has_target)
            return complexity_scores | {"volume": tester.compute_volume(table)[0]}

        splits = strategy.draw_splits(
            make_generator(self.random_state, "splits", segment_counts),
            segment_counts,
            self.n_splits,
        )
        split_scores = self._map_in_parallel(score_split, splits)
        scores = {
            name: np.array([split_score[name] for split_score in split_scores])
            for name in split_scores[0]
        }
        if strategy is SplitStrategy.BOOTSTRAP:
            # Duplicated rows inflate the scores, so centre them on the full sample's scores.
            scores = {
                name: scores[name] - scores[name].mean() + full_score
                for name, full_score in score_split(segment_counts).items()
            }
        factor = strategy.compute_error_factor(self.n_splits)
        spreads = {name: ScoreSpread.from_scores(values, factor) for name, values in scores.items()}
        return MetaBootstrapResult(
            **vars(spreads["overall"]),
            complexity_scores_by_category=spreads,
            strategy=strategy,
            meta=feature.meta,
        )


def _draw_folds(rng: Generator, table: Ints, fold_count: int) -> Ints:
    """Assign the rows of each period and class to the folds in round-robin order."""
    period_count, cell_count, class_count = table.shape
    remaining_counts = table.swapaxes(1, 2).reshape(-1, cell_count).copy()
    edges = np.append(0, remaining_counts.sum(axis=1).cumsum())
    folds = [
        remove_random_rows(rng, remaining_counts, np.diff((edges + fold) // fold_count))
        for fold in range(fold_count)
    ]
    return np.reshape(folds, (fold_count, period_count, class_count, cell_count)).swapaxes(2, 3)
