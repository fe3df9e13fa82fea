"""`strata` and `DemographicParity`."""

from itertools import pairwise

import numpy as np
import pytest

import binwright as bw
from binwright.core.constraints import BinConstraint
from tests.enumeration import TARGET_TYPES, find_best_score, make_column


def make_groups(x, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(
        rng.random(len(x)) < 0.3 + 0.4 * (x > np.median(x)), "b", rng.choice(["a", "c"], len(x))
    )


def compute_parity_gap(is_in_bin, groups):
    return np.ptp([is_in_bin[groups == label].mean() for label in set(groups)])


@pytest.mark.parametrize("target_type", TARGET_TYPES)
@pytest.mark.parametrize("method", ["dplc", "milp"])
def test_parity_equals_enumeration(method, target_type):
    for seed in range(3):
        x, y, options = make_column(seed, target_type, 8)
        groups = make_groups(x, seed)

        def is_feasible(cuts, means, shares, x=x, groups=groups):
            masks = ((x > low) & (x <= high) for low, high in pairwise([-np.inf, *cuts, np.inf]))
            return all(compute_parity_gap(mask, groups) <= 0.22 for mask in masks)

        expected = find_best_score(x, y, target_type, np.unique(x)[:-1], 4, is_feasible)
        options |= {"trend": "none", "min_share": 0, "max_bins": 4, "method": method}
        binning = bw.fit(x, y, strata=groups, constraints=[bw.DemographicParity(0.22)], **options)
        assert binning.value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("method", "kind"),
    [(row.name, kind) for row in bw.methods().itertuples() for kind in row.kinds.split(", ")],
)
def test_every_method_honours_parity(method, kind):
    x, y, _ = make_column(1, value_count=8)
    groups, periods = make_groups(x), np.arange(len(x)) % 2
    options = {"kind": kind, "method": method, "period": periods, "min_level_rows": 1}
    binning = bw.fit(x, y, strata=groups, constraints=[bw.DemographicParity(0.2)], **options)
    indices = binning.transform(x, output="index")
    assert max(compute_parity_gap(indices == index, groups) for index in set(indices)) <= 0.2


@pytest.mark.parametrize("kind", ["numerical", "categorical", "ordinal"])
def test_strata_and_periods_are_counted_apart(kind):
    x, y, _ = make_column(2)
    groups, periods, tables = make_groups(x), np.arange(len(x)) % 2, []

    class RecordWholeColumn(BinConstraint):
        def allows(self, bins):
            whole = bins[bins.is_whole]
            tables.extend(zip(whole.by_stratum.tolist(), whole.by_period.tolist(), strict=True))
            return bins.count > 0

    options = {
        "period": periods,
        "kind": kind,
        "max_reversal_z": 1,
        "min_level_rows": 1,  # "auto" merges levels only if there is no custom constraint
        "constraints": [RecordWholeColumn()],
    }
    binning = bw.fit(x, y, strata=groups, **options)
    assert tables[0] == (
        [np.bincount(y[groups == label]).tolist() for label in "abc"],
        [np.bincount(y[periods == label]).tolist() for label in (0, 1)],
    )
    del options["constraints"]
    expected = bw.fit(x, y, **options)
    assert (binning.periods, binning.period_counts) == (expected.periods, expected.period_counts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": [bw.DemographicParity(0.1)]}, "pass `strata`"),
        ({"strata": ["a", None] * 300}, "strata is missing in 300 rows"),
        ({"strata": ["a"]}, "strata"),
        ({"strata": list(range(600))}, "600 strata"),
        ({"strata": ["a", "b"] * 300, "max_reversal_z": 1}, "needs `period`"),
    ],
)
def test_invalid_strata_are_named(options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.fit(np.arange(600) % 7, np.arange(600) % 2, **options)
