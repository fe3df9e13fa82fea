"""The bound over all groupings of many levels."""

import numpy as np
import pytest

import binwright as bw
from binwright.formulations.dp.bounds import compute_upper_bound
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.paths import find_best_paths


def test_bound_over_several_batches_equals_the_unconstrained_optimum():
    level_count, row_count = 300, 400  # the rows of each level
    x = np.repeat([f"level {index}" for index in range(level_count)], row_count)
    y = (np.arange(row_count) < np.arange(1, level_count + 1)[:, None]).ravel()
    problem = bw.problem(x, y, min_share=0, min_level_rows=1)
    all_cuts = np.arange(level_count - 1.0)
    expected = find_best_paths(problem, all_cuts, ("ascending",))["ascending"].score
    assert compute_upper_bound(FeasibleCutRange(problem), "ascending") == pytest.approx(expected)
