"""Complete the counts of a profiled table, with further passes for the columns that need them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from binwright.base.errors import ColumnError
from binwright.base.parallel import map_in_parallel
from binwright.fitting.evaluator import fit_counts
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.table import bin_columns
from binwright.large.distinct import make_table_changed_error
from binwright.large.features import FeatureCounter, NumericalCounter, make_feature_counter
from binwright.large.passes import Accumulator, LargeTable, Summaries, TablePass
from binwright.large.profiling import TableProfile
from binwright.large.refining import Refiner, build_refined_grid
from binwright.large.roles import TargetReader
from binwright.results.binning import Binning
from binwright.results.table import BaseTable, BinnedTable
from binwright.results.target_table import TargetTable

MAX_REFINEMENT_PASSES = 3


@dataclass(frozen=True)
class CountedTable:
    """A table with the counts of its features. A feature that cannot be binned has its error."""

    table: LargeTable
    target_reader: TargetReader
    counters: Mapping[str, FeatureCounter | ColumnError]
    totals: Any  # the `TargetModel` of the target's type

    def get_counter(self, name: str) -> FeatureCounter:
        if isinstance(counter := self.counters[name], ColumnError):
            raise counter
        return counter

    def summarize_rows(
        self, title: str, names: Sequence[str], factory: Callable[[], Accumulator]
    ) -> Any:
        """Run a pass with one accumulator, which reads all columns in `names`."""
        target = self.target_reader.roles.target
        return _run_pass(self.table, title, {target: factory}, self.target_reader, names)[target]


def fit_profiled_table(
    table: LargeTable,
    profile: TableProfile,
    column_options: Mapping[str, ValidatedOptions],
    n_jobs: int | None = None,
) -> BaseTable[Any]:
    """Count and bin every feature of `profile`; a feature with a `ColumnError` is skipped."""
    counted = count_profiled_table(table, profile, column_options, n_jobs)
    reader = profile.target_reader

    def fit_column(name: str) -> Binning:
        options = column_options[name]
        counts = counted.get_counter(name).build_counts(options.aggregation)
        return fit_counts(counts, options)

    table_type: type[BaseTable[Any]] = TargetTable if reader.roles.is_continuous else BinnedTable
    return bin_columns(fit_column, profile.features, n_jobs, reader.row_count, None, table_type)


def count_profiled_table(
    table: LargeTable,
    profile: TableProfile,
    column_options: Mapping[str, ValidatedOptions],
    n_jobs: int | None,
) -> CountedTable:
    target_reader = profile.target_reader
    counters: dict[str, FeatureCounter] = {}
    failures: dict[str, ColumnError] = {}
    for name, summary in profile.features.items():
        try:
            if isinstance(summary, ColumnError):
                raise summary
            counters[name] = make_feature_counter(name, summary, profile, column_options[name])
        except ColumnError as error:
            failures[name] = error
    numerical = [counter for counter in counters.values() if isinstance(counter, NumericalCounter)]
    _count_required_cuts(table, target_reader, numerical)
    _refine_features(table, target_reader, numerical, n_jobs)
    return CountedTable(table, target_reader, {**counters, **failures}, profile.totals)


def _count_required_cuts(
    table: LargeTable, target_reader: TargetReader, counters: Sequence[NumericalCounter]
) -> None:
    """Count again the columns in which a range contains a user's cut or a special value."""
    factories = {
        counter.name: counter.make_accumulator_factory(grid)
        for counter in counters
        if (grid := counter.build_required_grid()) is not None
    }
    summaries = _run_pass(table, "Recounting", factories, target_reader) if factories else {}
    for counter in counters:
        if counter.name in summaries:
            counter.replace_ranges(np.ones_like(counter.ranges.is_wide), summaries[counter.name])
        counter.separate_special_values()


def _refine_features(
    table: LargeTable,
    target_reader: TargetReader,
    counters: Sequence[NumericalCounter],
    n_jobs: int | None,
) -> None:
    refiners = [Refiner(counter) for counter in counters if counter.user_cuts is None]
    for _ in range(MAX_REFINEMENT_PASSES):
        masks = list(
            map_in_parallel(Refiner.select_ranges, refiners, n_jobs, target_reader.row_count)
        )
        pairs = [pair for pair in zip(refiners, masks, strict=True) if pair[1].any()]
        if not pairs:
            return
        refiners = [refiner for refiner, _ in pairs]
        selections = [(refiner.feature, is_selected) for refiner, is_selected in pairs]
        factories = {
            counter.name: counter.make_accumulator_factory(build_refined_grid(counter, is_selected))
            for counter, is_selected in selections
        }
        summaries = _run_pass(table, "Refining", factories, target_reader)
        for counter, is_selected in selections:
            counter.replace_ranges(is_selected, summaries.pop(counter.name))


def _run_pass(
    table: LargeTable,
    title: str,
    factories: Mapping[str, Callable[[], Accumulator]],
    target_reader: TargetReader,
    shared_columns: Sequence[str] = (),
) -> Summaries:
    summaries = table.run_pass(
        TablePass(title, factories, (*target_reader.roles.names, *shared_columns), target_reader)
    )
    for name in factories:
        if name not in summaries or isinstance(summaries[name], ColumnError):
            raise make_table_changed_error(str(summaries.get(name, "the last pass read no rows")))
    return summaries
