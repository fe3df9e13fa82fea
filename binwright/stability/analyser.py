"""Base classes of the analysers: seeding, threads, and fitting one feature or a panel."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Annotated, Any

from binwright.base.parallel import map_in_parallel
from binwright.base.validation import Bounds, check_fields
from binwright.console.progress import show_progress, track_progress
from binwright.core.periods import CalendarUnit
from binwright.fitting.table import fit_each_column
from binwright.stability.feature import AggregatedFeature
from binwright.stability.inputs import StabilityData
from binwright.stability.panel import PanelResult
from binwright.stability.permutation_tester import PermutationTester
from binwright.stability.results import PermutationResult

type PermutationCount = Annotated[int, Bounds(1, 100_000)]
type SignificanceLevel = Annotated[float, Bounds(1e-4, 1)]


@dataclass(kw_only=True)
class SeededAnalyser:
    """Results depend on `random_state`, but not on `n_jobs` or the row order."""

    random_state: Annotated[int, Bounds(0)] | None = 42
    n_jobs: int | None = -1

    def __post_init__(self) -> None:
        check_fields(self)

    def _map_in_parallel[T, R](self, function: Callable[[T], R], items: Collection[T]) -> list[R]:
        results = map_in_parallel(function, items, self.n_jobs, 0)
        return track_progress(results, "Refitting", len(items))


class FeatureAnalyser[R: PermutationResult](SeededAnalyser, ABC):
    """An analyser that aggregates each feature into counts and returns a result of type `R`."""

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
    ) -> R:
        """Analyse one feature.

        Parameters
        ----------
        df : table
            A pandas, Polars or Arrow table, or a dict of columns.
        feature_col : str
            The column to analyse.
        target_col : str, optional
            A column with two classes. Without it, only the distribution is analysed.
        period_col : str, optional
            A column of period labels or dates. Without it, drift is not tested.
        special : sequence or dict
            Values that are counted separately, or a dict of them by feature.
        event : optional
            The event label of the target; required unless the labels are 0 and 1.
        period_unit : "month", "quarter" or "year", optional
            The calendar unit that groups the dates in `period_col`; "year" by default.
        cluster_col : str, optional
            A column of labels, such as a borrower's id. Rows with one label are not independent.

        Returns
        -------
        StabilityResult or PermutationResult
            The former from `BootstrapStability`, the latter from `PermutationBaseline`.
        """
        data = StabilityData.from_table(
            df, target_col, period_col, special, event, period_unit, cluster_col
        )
        (name,) = data.select_features([feature_col])
        with show_progress("Resampling"):
            tester = self.build_tester(data)
            return self._analyse_feature(AggregatedFeature.from_data(data, name), tester)

    def fit_panel(
        self,
        df: Any,
        target_col: Any = None,
        period_col: Any = None,
        special: Any = (),
        feature_cols: Any = None,
        *,
        event: Any = None,
        period_unit: CalendarUnit | None = None,
        cluster_col: Any = None,
        on_column: Callable[[str], None] | None = None,
    ) -> PanelResult[R]:
        """Analyse several features in parallel.

        Parameters
        ----------
        df, target_col, period_col, special, event, period_unit, cluster_col
            As in `fit`.
        feature_cols : sequence of str, optional
            The columns to analyse; by default, the numerical ones except the target and the period.
        on_column : callable, optional
            Called with the name of each finished column.

        Returns
        -------
        PanelResult
            A feature that cannot be analysed is listed in `skipped`, with a warning.
        """
        data = StabilityData.from_table(
            df, target_col, period_col, special, event, period_unit, cluster_col
        )
        names = data.select_features(feature_cols)
        tester = self.build_tester(data)

        def analyse_column(name: str) -> R:
            return self._analyse_feature(AggregatedFeature.from_data(data, name), tester)

        return PanelResult(
            *fit_each_column(
                analyse_column, names, self.n_jobs, data.row_count, on_column, "Resampling"
            )
        )

    @abstractmethod
    def build_tester(self, data: StabilityData) -> PermutationTester:
        """Validate `data` as a whole, and return the tester that scores its features."""

    @abstractmethod
    def _analyse_feature(self, feature: AggregatedFeature, tester: PermutationTester) -> R: ...
