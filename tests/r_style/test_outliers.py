import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import binwright as bw
from binwright.r_style.outliers import OUTLIER_METHODS, compute_grubbs_limits


def compute_reference_grubbs_limits(values, alpha):
    while (n := len(values)) > 2 and values.std() > 0:
        z = np.abs(stats.zscore(values, ddof=1))
        t = stats.t.isf(alpha / (2 * n), n - 2)
        if z.max() <= (n - 1) / np.sqrt(n) * np.sqrt(t**2 / (n - 2 + t**2)):
            break
        values = np.delete(values, z.argmax())
    return values.min(), values.max()


@given(st.integers(0, 10**6), st.integers(3, 120), st.sampled_from([0.01, 0.05, 0.5]))
def test_grubbs_matches_reference_implementation(seed, size, alpha):
    values = np.sort(np.random.default_rng(seed).standard_cauchy(size))
    assert compute_grubbs_limits(values, alpha) == compute_reference_grubbs_limits(values, alpha)


def test_grubbs_handles_extreme_and_many_outliers():
    rng = np.random.default_rng(0)
    values = np.sort([-1e18, 1e30, *1e9 + rng.normal(size=3000), *2e9 * 1.03 ** np.arange(600)])
    low, high = compute_grubbs_limits(values, 0.05)
    assert (low, high) == compute_reference_grubbs_limits(values, 0.05)
    assert high - low < 10


@pytest.mark.parametrize("outlier_method", OUTLIER_METHODS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("include_upper_bound", [True, False])
def test_raw_values_get_the_bins_of_their_clipped_values(
    outlier_method, dtype, include_upper_bound
):
    rng = np.random.default_rng(1)
    x = np.append(rng.standard_t(2, 2000), [np.inf, -np.inf, np.nan]).astype(dtype)
    # puts the optimal cuts in the tails
    y = rng.random(len(x)) < np.where(np.abs(x) > 4, 0.9, 0.2)
    control = {"outlier_process": True, "outlier_method": outlier_method, "is_monotonic": False}
    control |= {"bin_cutoff": 0, "min_bads": 0, "include_upper_bound": include_upper_bound}
    result = bw.obwoe(pd.DataFrame({"x": x, "y": y}), "y", method="dplc", control=control)
    binning, output_values = result.binnings["x"], result.data["x.feature"].to_numpy()
    assert np.isfinite(output_values).all()
    assert list(np.bincount(binning.transform(x, "index"))) == list(result.woebin["count"])
    np.testing.assert_array_equal(binning.transform(x[:-1]), binning.transform(output_values[:-1]))
    extremes = [output_values[:-1].min(), output_values[:-1].max()]
    np.testing.assert_array_equal(binning.transform([-1e30, 1e30]), binning.transform(extremes))


def test_clipping_to_a_constant_is_skipped():
    frame = pd.DataFrame({"late": [0] * 90 + [1] * 10, "y": [1] * 9 + [0] * 86 + [1] * 5})
    with pytest.warns(bw.BinwrightWarning, match="'late' is not clipped"):
        result = bw.obwoe(frame, "y", method="dplc", min_bins=2, control={"outlier_process": True})
    assert list(result.woebin["count"]) == [90, 10]
    assert list(result.report_preprocess["outlier_count"]) == [0]


@pytest.mark.parametrize("outlier_method", OUTLIER_METHODS)
def test_constant_and_empty_columns_are_not_clipped(outlier_method):
    frame = pd.DataFrame({"same": [7.0] * 4, "blank": [np.nan] * 4, "y": [0, 1, 0, 1]})
    control = {"outlier_process": True, "outlier_method": outlier_method}
    result = bw.obwoe(frame, "y", method="dplc", min_bins=1, control=control)
    assert list(result.woebin["bin"]) == ["(-inf, inf)", "-999"]
    assert list(result.report_preprocess["missing_count"]) == [0, 4]


def test_value_equal_to_fill_value_warns():
    table = {"x": [-999.0, 1.0, 2.0, np.nan] * 50, "y": [0, 1, 1, 0, 1] * 40}
    arguments = {"method": "dplc", "min_bins": 1}
    with pytest.warns(bw.BinwrightWarning, match="'x' holds -999, which is binned as a number"):
        result = bw.obwoe(table, "y", **arguments)
    assert result.woebin.set_index("bin")["count"]["-999"] == 50
    bw.obwoe(table, "y", **arguments, control={"num_miss_value": -1})
    bw.obwoe(table, "y", **arguments, preprocess=False)
