"""The aggregated form of one feature, computed in one pass over its rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from binwright.core.counts import Counts
from binwright.stability.cells import CellTable, compute_percentile_cuts
from binwright.stability.censoring import describe_censoring
from binwright.stability.clusters import adjust_for_clusters
from binwright.stability.imbalance import classify_imbalance
from binwright.stability.inputs import StabilityData
from binwright.stability.results import FeatureMeta
from binwright.stability.sorted_values import SortedValues
from binwright.stability.tails import find_tail_cuts


@dataclass(frozen=True)
class AggregatedFeature:
    meta: FeatureMeta
    counts: Counts
    table: CellTable  # with clusters, reduced to the effective sample size
    tables_by_test: dict[str, CellTable]  # with clusters, the tables of the period tests
    sorted_values: SortedValues | None  # None for a categorical feature
    censoring_detail: str

    @classmethod
    def from_data(cls, data: StabilityData, name: str) -> Self:
        counts = data.count_feature(name)
        meta = FeatureMeta(
            feature=name,
            n=data.row_count,
            feature_type=counts.kind,
            missing_rate=float(counts.special_and_missing_counts[-1].sum()) / data.row_count,
            event_rate=data.event_rate,
            imbalance_severity=classify_imbalance(data.event_rate),
            period=data.period,
            periods=counts.periods,
            period_unit=data.period_unit,
        )
        if counts.kind == "categorical":
            table = CellTable.from_counts(counts, np.arange(len(counts.levels) - 1.0), np.empty(0))
            return cls(meta, counts, *adjust_for_clusters(data, name, table), None, "")
        sorted_values = SortedValues.from_counts(counts)
        sides = sorted_values.make_sides()
        tail_boundaries = np.empty(0) if data.target is None else find_tail_cuts(sides)
        table = CellTable.from_counts(
            counts, compute_percentile_cuts(counts, sorted_values), tail_boundaries
        )
        tables = adjust_for_clusters(data, name, table)
        return cls(meta, counts, *tables, sorted_values, describe_censoring(sides))
