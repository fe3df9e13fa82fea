"""Compare `count_column` with a sum over the rows that match each value, period and class."""

import numpy as np
import pytest

from binwright.aggregation.column import AggregationOptions, count_column
from binwright.aggregation.target_data import TargetData

ROW_COUNT = 400


@pytest.mark.parametrize("kind", ["numerical", "categorical"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_counts_equal_direct_sums(kind, is_weighted):
    rng = np.random.default_rng(0)
    x = rng.choice([1, 2, 3, -9, -999, np.nan], ROW_COUNT)
    y, period = rng.integers(2, size=(2, ROW_COUNT))
    weights = rng.integers(4, size=ROW_COUNT) if is_weighted else np.ones(ROW_COUNT)
    target = TargetData.from_columns(y, weights=weights if is_weighted else None, period=period)
    options = AggregationOptions(kind=kind, special=(-9,), missing_codes=(-999,))

    counts = count_column("x", x, target, options)

    def sum_weights(mask):
        return [
            [weights[mask & (period == period_code) & (y == label)].sum() for label in (0, 1)]
            for period_code in (0, 1)
        ]

    cells, _ = counts.cells()
    values = cells.tolist() if kind == "numerical" else [level for (level,) in counts.levels]
    assert sorted(values) == [1, 2, 3]
    assert counts.count_bins(cells[:-1]).tolist() == [sum_weights(x == value) for value in values]
    assert counts.special_and_missing_counts.tolist() == [
        sum_weights(x == -9),
        sum_weights(np.isnan(x) | (x == -999)),
    ]
