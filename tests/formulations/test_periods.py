"""The `max_reversal_z` constraint and the period table, recomputed with pandas."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

import binwright as bw

KINDS_BY_METHOD = bw.methods().set_index("name")["kinds"]


def compute_max_reversal_z(index, y, period):
    """Return the largest z-score by which any period reverses the order of adjacent bins."""
    frame = pd.DataFrame({"bin": index, "y": y, "period": period})
    overall_rates, max_z = frame.groupby("bin")["y"].mean(), 0.0
    for _, period_rows in frame.groupby("period"):
        for left, right in pairwise(overall_rates.index):
            left_y = period_rows["y"][period_rows["bin"] == left]
            right_y = period_rows["y"][period_rows["bin"] == right]
            if len(left_y) and len(right_y) and left_y.mean() != right_y.mean():
                pooled_rate = pd.concat([left_y, right_y]).mean()
                variance = pooled_rate * (1 - pooled_rate) * (1 / len(left_y) + 1 / len(right_y))
                direction = np.sign(overall_rates[right] - overall_rates[left])
                max_z = max(max_z, direction * (left_y.mean() - right_y.mean()) / np.sqrt(variance))
    return max_z


def make_drifting_sample(seed, value_count=6):
    rng = np.random.default_rng(seed)
    x, period = rng.integers(value_count, size=1500), rng.integers(3, size=1500)
    rates = (
        0.15 + 0.25 * np.arange(value_count) / value_count + rng.normal(0, 0.06, (3, value_count))
    )
    return x, (rng.random(1500) < rates[period, x]).astype(int), period


@pytest.mark.parametrize(("seed", "max_z"), [(0, 0), (1, 0), (2, 1.0), (3, 0.5)])
def test_max_reversal_z_equals_brute_force(seed, max_z):
    x, y, period = make_drifting_sample(seed)
    all_cuts = (cuts for cut_count in range(6) for cuts in combinations(range(5), cut_count))
    feasible_cuts = [
        cuts
        for cuts in all_cuts
        if compute_max_reversal_z(np.searchsorted(cuts, x), y, period) <= max_z
    ]
    expected_iv = max(bw.fit(x, y, cuts=cuts).iv for cuts in feasible_cuts if cuts)
    binning = bw.fit(x, y, period=period, max_reversal_z=max_z, trend="none")
    assert binning.iv == pytest.approx(expected_iv)
    assert binning.iv < bw.fit(x, y, trend="none").iv


@pytest.mark.parametrize("method", KINDS_BY_METHOD.index)
def test_every_method_satisfies_max_reversal_z(method):
    x, y, period = make_drifting_sample(5, value_count=12)
    assert compute_max_reversal_z(bw.fit(x, y).transform(x, "index"), y, period) > 0
    for kind in KINDS_BY_METHOD[method].split(", "):
        binning = bw.fit(x, y, period=period, max_reversal_z=0, method=method, kind=kind)
        assert compute_max_reversal_z(binning.transform(x, "index"), y, period) == 0


@pytest.mark.parametrize("column", ["income", "purpose"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_period_table_equals_pandas_aggregation(loans, column, is_weighted):
    weights = 1 + loans["age"] % 3 / 2 if is_weighted else None
    dates, x = loans["application_date"], loans[column]
    binning = bw.fit(x, loans["bad"], period=dates, weights=weights, method="milp", max_bins=3)
    frame = pd.DataFrame({"period": dates.dt.year.astype(str), "bin": binning.transform(x, "bin")})
    frame["count"] = 1.0 if weights is None else weights
    frame["events"] = frame["count"] * loans["bad"]
    expected = frame.groupby(["period", "bin"]).sum()
    expected["non_events"] = expected["count"] - expected["events"]
    expected["event_rate"] = expected["events"] / expected["count"]
    shares = expected / expected.groupby("period").transform("sum")
    expected["woe"] = np.log(shares["events"] / shares["non_events"])
    table = binning.period_table.set_index(["period", "bin"])
    assert table["count"].sum() == pytest.approx(frame["count"].sum())
    np.testing.assert_allclose(table.loc[expected.index, expected.columns], expected)
    reloaded = bw.Binning.from_json(binning.to_json())
    pd.testing.assert_frame_equal(reloaded.period_table, binning.period_table)


def test_cuts_are_invariant_to_unconstrained_periods_and_weight_scale():
    x, y, period = make_drifting_sample(2)
    assert bw.fit(x, y, period=period).cuts == bw.fit(x, y).cuts
    for max_z in 0, 1:
        unweighted = bw.fit(x, y, period=period, max_reversal_z=max_z)
        for weight in 0.1, 1000:
            weights = np.full(len(y), weight)
            assert (
                bw.fit(x, y, period=period, max_reversal_z=max_z, weights=weights).cuts
                == unweighted.cuts
            )


def test_period_without_events_or_with_empty_bin_has_no_reversal():
    x = [1] * 40 + [2] * 40 + [1] * 20 + [1, 2] * 10
    y = [1] * 4 + [0] * 36 + [1, 0] * 20 + [1, 0] * 10 + [0] * 20
    period = ["a"] * 80 + ["b"] * 20 + ["c"] * 20
    binning = bw.fit(x, y, period=period, max_reversal_z=0)
    assert binning.n_bins == 2
    assert binning.period_table.query("period == 'c'")["woe"].isna().all()


def test_invalid_period_arguments_are_rejected():
    x, y, period = make_drifting_sample(0)
    with pytest.raises(bw.BinwrightError, match="needs `period`"):
        bw.fit(x, y, max_reversal_z=0)
    with pytest.raises(bw.BinwrightError, match="missing in 1 row"):
        bw.fit(x, y, period=[None, *period[1:]])
    with pytest.raises(bw.BinwrightError, match="without `period`"):
        _ = bw.fit(x, y).period_table
