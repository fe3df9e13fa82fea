"""Each control has an effect. Those that tune a method are in test_tuning.py."""

import threading

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.formulations import DynamicProgram
from binwright.r_style.control import FIELD_BY_KEY
from tests.samples import make_rows, make_three_groups


def fit_woebin(x, y, method="dplc", **control):
    frame = pd.DataFrame({"x": x, "y": y})
    return bw.obwoe(frame, "y", method=method, min_bins=1, outputall=False, control=control)


def count_outliers(run_obwoe, **control):
    return run_obwoe("income", outlier_process=True, **control).report_preprocess["outlier_count"][
        0
    ]


@pytest.mark.parametrize(
    ("control", "bins"),
    [
        ({}, 2),
        ({"bin_cutoff": 0.01}, 3),
        ({"min_bin_size": 0.01}, 3),
        ({"bin_cutoff": 0.3}, 1),
        ({"min_bin_size": 0.3}, 1),
        ({"bin_cutoff": 0.01, "min_bin_size": 0.3}, 1),
        ({"bin_cutoff": 0.3, "min_bin_size": 0.01}, 1),
    ],
)
def test_bin_cutoff_and_min_bin_size(control, bins):
    assert len(fit_woebin(*make_rows((1, 770, 77), (2, 200, 60), (3, 30, 20)), **control)) == bins


@pytest.mark.parametrize("method", ["dplc", "auto"])
def test_cat_cutoff(method):
    x, y = make_rows(("a", 450, 45), ("b", 400, 120), ("c", 80, 48), ("d", 70, 63))
    assert list(fit_woebin(x, y, method)["bin"]) == ["a", "b", "c", "d"]
    assert list(fit_woebin(x, y, method, cat_cutoff=0.1)["bin"]) == ["a", "b", "c%;%d"]
    assert list(fit_woebin(x, y, method, cat_cutoff=0.07)["bin"]) == ["a", "b", "c", "d"]


def test_min_bads():
    assert list(fit_woebin(*make_three_groups(), min_bads=0.1)["pos"]) == [4, 12, 24]
    assert list(fit_woebin(*make_three_groups(), min_bads=0.11)["pos"]) == [16, 24]


def test_max_n_prebins(loans, run_obwoe):
    expected = bw.fit(
        loans["age"], loans["outcome"], event="Default", max_bins=4, trend="monotone", min_events=1
    )
    assert run_obwoe("age", min_bads=0).binnings["age"].cuts == expected.cuts
    halves = run_obwoe("utilization", max_n_prebins=2).woebin
    assert list(halves["count_perc"]) == pytest.approx([0.5, 0.5], abs=0.01)


def test_is_monotonic():
    x, y = make_rows((1, 40, 24), (2, 40, 4), (3, 40, 20))
    assert list(fit_woebin(x, y)["pos"]) == [24, 24]
    assert list(fit_woebin(x, y, is_monotonic=False)["pos"]) == [24, 4, 20]


def test_monotonicity_direction():
    x, y = make_rows((1, 40, 24), (2, 40, 4), (3, 40, 20))
    assert list(fit_woebin(x, y, monotonicity_direction="increase")["pos"]) == [28, 20]
    assert list(fit_woebin(x, y, monotonicity_direction="decrease")["pos"]) == [24, 24]
    levels = fit_woebin(*make_three_groups("abc"), monotonicity_direction="decrease")
    assert list(levels["bin"]) == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("feature", "control", "value", "label"),
    [
        ("income", {}, -999, "-999"),
        ("income", {"num_miss_value": 50000.25}, 50000.25, "50000.25"),
        ("housing", {}, "N/A", "N/A"),
        ("housing", {"char_miss_value": "?"}, "?", "?"),
    ],
)
def test_num_miss_value_and_char_miss_value(loans, run_obwoe, feature, control, value, label):
    result, missing = run_obwoe(feature, outlier_process=True, **control), loans[feature].isna()
    assert set(result.data[f"{feature}.feature"][missing]) == {value}
    assert list(result.woebin.iloc[-1][["bin", "count"]]) == [label, missing.sum()]
    default = run_obwoe(feature, outlier_process=True)
    assert result.binnings == default.binnings
    pd.testing.assert_frame_equal(result.report_preprocess, default.report_preprocess)


def test_num_miss_value_may_be_nan(loans, run_obwoe):
    values = run_obwoe("income", num_miss_value=np.nan).data["income.feature"]
    np.testing.assert_array_equal(values, loans["income"])


def test_outlier_process(loans, run_obwoe):
    assert run_obwoe("income").data["income.feature"].max() == loans["income"].max()
    assert (
        run_obwoe("income", outlier_process=True).data["income.feature"].max()
        < loans["income"].max()
    )


def test_outlier_method(run_obwoe):
    outlier_counts = [
        count_outliers(run_obwoe, outlier_method=outlier_method)
        for outlier_method in ("iqr", "zscore", "grubbs")
    ]
    assert outlier_counts[0] > outlier_counts[1] > outlier_counts[2] > 0


def test_iqr_k(run_obwoe):
    assert (
        count_outliers(run_obwoe, iqr_k=1)
        > count_outliers(run_obwoe)
        > count_outliers(run_obwoe, iqr_k=3)
    )


@pytest.mark.parametrize("threshold", [2, 3])
def test_zscore_threshold(loans, run_obwoe, threshold):
    z = (loans["income"] - loans["income"].mean()) / loans["income"].std()
    actual = count_outliers(run_obwoe, outlier_method="zscore", zscore_threshold=threshold)
    assert actual == (z.abs() > threshold).sum()


def test_grubbs_alpha(run_obwoe):
    actual = [
        count_outliers(run_obwoe, outlier_method="grubbs", grubbs_alpha=alpha)
        for alpha in (1e-6, 0.05, 0.9)
    ]
    assert actual[0] < actual[1] < actual[2]


def test_n_threads(run_obwoe):
    barrier, threads = threading.Barrier(2, timeout=30), set()

    class SynchronizedMethod(DynamicProgram):
        def solve(self, problem, rng):
            threads.add(threading.get_ident())
            barrier.wait()
            return super().solve(problem, rng)

    parallel_result = run_obwoe(
        ["age", "income"], SynchronizedMethod(), n_threads=2, max_n_prebins=20
    )
    assert len(threads) == 2
    pd.testing.assert_frame_equal(
        parallel_result.data, run_obwoe(["age", "income"], max_n_prebins=20).data
    )


def test_include_upper_bound():
    frame = pd.DataFrame(dict(zip("xy", make_three_groups(), strict=True)))
    result = bw.obwoe(frame, "y", method="dplc", control={"include_upper_bound": False})
    assert list(result.woebin["bin"]) == ["(-inf, 2)", "[2, 3)", "[3, inf)"]
    assert list(result.binnings["x"].transform([1.5, 2, 3], "index")) == [0, 1, 2]


def test_bin_separator():
    x, y = make_rows(("a", 40, 4), ("b, c", 40, 4), ("d", 40, 24))
    assert list(fit_woebin(x, y)["bin"]) == ["a%;%b, c", "d"]
    assert list(fit_woebin(x, y, bin_separator=" + ")["bin"]) == ["a + b, c", "d"]


@pytest.mark.parametrize(
    ("control", "message"),
    [
        ({"bin_cuttoff": 0.1}, "unknown control 'bin_cuttoff'; did you mean 'bin_cutoff'"),
        ({"lamda": 1}, "did you mean 'lambda'"),
        ({"explicit_fields": 1}, "unknown control"),
        ({"min_bads": 5}, "min_bads must be a number from 0 to 1"),
        ({"lambda": np.nan}, "lambda must be a number"),
        ({"max_depth": 2.5}, "max_depth must be a whole number"),
        ({"outlier_method": "z-score"}, "did you mean 'zscore'"),
        ({"is_monotonic": "no"}, "is_monotonic must be True or False"),
        ({"num_miss_value": "x"}, "num_miss_value must be a number"),
        ({"bin_separator": 1}, "bin_separator must be text"),
        ({"is_monotonic": False, "monotonicity_direction": "increase"}, "is_monotonic is false"),
    ],
)
def test_invalid_controls_are_rejected(control, message):
    with pytest.raises(bw.BinwrightError, match=message):
        fit_woebin(*make_three_groups(), **control)


def test_reference_page_lists_every_control(request):
    page = (request.config.rootpath / "docs" / "reference" / "obwoe.md").read_text(encoding="utf-8")
    assert [key for key in FIELD_BY_KEY if f"`{key}`" not in page] == []
