"""The three permutation tests, drawn as tables with fixed margins."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.stability.cells import CellTable
from binwright.stability.draws import (
    make_generator,
    remove_random_rows,
    repeat_table,
    resample_tables,
)
from binwright.stability.metrics import DeviationMetrics
from binwright.stability.rate_model import AdditiveRateModel
from binwright.stability.results import NullTest
from binwright.stability.weights import METRICS_BY_CATEGORY, TARGET_AGNOSTIC, TARGET_DEPENDENT

_VOLUME_RESAMPLE_COUNT = 200


@dataclass(frozen=True)
class PermutationTester:
    """Computes the permutation tests and the volume score of a count table."""

    weights: dict[str, Floats]
    n_bins: int
    permutation_count: int
    seed: int | None

    def run_tests(
        self, table: CellTable, tables_by_test: Mapping[str, CellTable] | None = None
    ) -> dict[str, NullTest]:
        """Run each test for which `table` has the required periods, target or detached tail.

        `tables_by_test` replaces `table` in a period test.
        """
        tables, tests = tables_by_test or {}, {}
        if len(table.period_counts) > 1:
            tests["distribution"] = self._test_distribution(tables.get("distribution", table))
        if len(table.period_counts) > 1 and table.has_target:
            tests["relationship"] = self._test_relationship(tables.get("relationship", table))
        if len(table.zone_starts) > 1 and table.zone_counts.any(axis=0).all():
            tests["minority"] = self._test_minority(table.zone_counts)
        return tests

    def compute_volume(self, table: CellTable) -> tuple[float, Ints]:
        """Return the sampling noise at the full sample size, and the resamples that measure it."""
        rng = make_generator(self.seed, "volume", table.pooled)
        draws = resample_tables(
            rng, repeat_table(table.pooled, _VOLUME_RESAMPLE_COUNT), table.row_count
        )
        deviations = DeviationMetrics(table, self.n_bins).compute_by_category(draws)
        scores = [values.mean(axis=0) @ self.weights[name] for name, values in deviations.items()]
        return float(max(scores)), draws

    def _test_distribution(self, table: CellTable) -> NullTest:
        """Permute the period labels."""
        deviations = DeviationMetrics(table, self.n_bins)
        row_counts = table.period_counts.sum(axis=2)
        row_counts = row_counts[row_counts.any(axis=1)]
        sizes = row_counts.sum(axis=1)
        shares = sizes / sizes.sum()
        rng = make_generator(self.seed, TARGET_AGNOSTIC, row_counts)
        # Drawing one period at a time bounds the memory use.
        remaining_counts = repeat_table(row_counts.sum(axis=0), self.permutation_count)
        null_statistics = np.zeros((self.permutation_count, 3))
        for share, size in zip(shares, sizes, strict=True):
            drawn = remove_random_rows(rng, remaining_counts, size)
            null_statistics += 2 * share * deviations.compute_agnostic(drawn)
        observed = 2 * shares @ deviations.compute_agnostic(row_counts)
        return self._build_period_test(TARGET_AGNOSTIC, observed, null_statistics)

    def _test_relationship(self, table: CellTable) -> NullTest:
        """Redraw the outcomes under `AdditiveRateModel`, keeping each row's cell and period."""
        deviations = DeviationMetrics(table, self.n_bins)
        period_counts = table.period_counts[table.period_counts.any(axis=(1, 2))]
        shares = period_counts.sum(axis=(1, 2)) / period_counts.sum()
        model = AdditiveRateModel(period_counts)

        def compute_statistic(tables: Floats) -> Floats:
            return 2 * shares @ deviations.compute_dependent(tables, model.expected_counts)

        rng = make_generator(self.seed, TARGET_DEPENDENT, period_counts)
        batches = model.draw_tables(rng, self.permutation_count)
        null_statistics = np.concatenate([compute_statistic(batch) for batch in batches])
        observed = compute_statistic(model.compute_observed_table())
        return self._build_period_test(TARGET_DEPENDENT, observed, null_statistics)

    def _build_period_test(
        self, category: str, observed: Floats, null_statistics: Floats
    ) -> NullTest:
        """Combine the statistics of the three metrics of `category`."""
        excess = (observed - null_statistics.mean(0)).tolist()
        excess_by_metric = dict(zip(METRICS_BY_CATEGORY[category], excess, strict=True))
        weights = self.weights[category]
        return NullTest(
            float(observed @ weights), (null_statistics * weights).sum(axis=1), excess_by_metric
        )

    def _test_minority(self, zone_counts: Ints) -> NullTest:
        non_events, events = zone_counts.sum(axis=0)
        remaining_counts = repeat_table(zone_counts.sum(axis=1), self.permutation_count)
        drawn = remove_random_rows(
            make_generator(self.seed, "minority", zone_counts), remaining_counts, events
        )
        null_statistics = np.abs(drawn / events - remaining_counts / non_events).sum(axis=1) / 2
        observed = np.abs(zone_counts[:, 1] / events - zone_counts[:, 0] / non_events).sum() / 2
        return NullTest(float(observed), null_statistics)
