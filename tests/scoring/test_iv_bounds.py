from itertools import combinations

import numpy as np
import pytest

from binwright.core.totals import Totals
from binwright.core.trend import PHASES, Trend
from binwright.scoring.iv_bounds import compute_iv_bounds


def find_max_iv(table, totals, shape):
    table, ivs = table[table.any(axis=1)], []
    for cut_count in range(len(table)):
        for cuts in combinations(range(1, len(table)), cut_count):
            bins = np.add.reduceat(table, [0, *cuts])
            if Trend(shape).is_satisfied((bins[:, 1] / bins.sum(axis=1)).tolist()):
                ivs.append(totals.compute_iv(*bins.T).sum())
    return max(ivs)


@pytest.mark.parametrize("shape", PHASES)
@pytest.mark.parametrize("min_count", [0, 1])
def test_bound_covers_brute_force_and_is_attained_without_pure_cells(shape, min_count):
    tables = np.random.default_rng(0).integers(min_count, 6, size=(40, 6, 2)).astype(float)
    totals = Totals(40.0, 30.0)
    [bounds] = compute_iv_bounds(tables, totals, (shape,))
    expected = np.array([find_max_iv(table, totals, shape) for table in tables])
    assert (bounds >= expected - 1e-12).all()
    if min_count:
        assert bounds == pytest.approx(expected)
