"""The studies' measures and intervals, against values worked out another way."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import binwright as bw
from experiments import peer
from experiments.studies import generalisation
from experiments.studies.profiles import Optbinning
from experiments.studies.reports.intervals import (
    Estimate,
    estimate_mean,
    estimate_mean_over_tables,
    estimate_proportion,
    get_baseline_values,
)
from experiments.studies.setting import Setting


def test_optbinning_adapter_matches_direct_fit():
    loans = bw.demo_loans(3000)
    x, y = loans["bureau_score"], (loans["outcome"] == "Default").to_numpy(int)
    direct = bw.fit(x, y, **peer.get_bin_options(peer.fit_column(x, y, **peer.OPTBINNING_OPTIONS)))
    assert direct.n_bins > 2
    assert bw.fit(x, y, method=Optbinning(), **peer.BINWRIGHT_OPTIONS).counts == direct.counts


def test_no_split_trains_on_its_test_rows_or_on_the_future():
    setting = Setting()
    loans = setting.tables[0]
    splits = list(generalisation.generate_splits(loans, setting))
    assert [design for design, *_ in splits] == ["held out"] * 3 + ["out of time"] * 3
    for design, _, train, test in splits:
        assert not set(train) & set(test)
        if design == "out of time":
            assert loans.dates.iloc[train].max() < loans.dates.iloc[test].min()


def test_a_mean_has_students_interval():
    values = pd.Series([1.0, 2, 4, 9])
    estimate = estimate_mean(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected))


def test_each_table_counts_once():
    frame = pd.DataFrame({"table": list("aaab"), "share": [1, 1, 1, 0]})
    assert estimate_mean_over_tables(frame, "share").value == 0.5


def test_zero_successes_have_a_wilson_interval():
    assert estimate_proportion(0, 30).high == pytest.approx(1.96**2 / (30 + 1.96**2), abs=1e-4)


def test_baseline_values_are_matched_by_key():
    frame = pd.DataFrame({"fold": [0, 1, 1, 0], "who": list("abab"), "auc": [9, 2, 8, 1]})
    assert get_baseline_values(frame, "auc", ["fold"], "who", "b").tolist() == [1, 2, 2, 1]


@pytest.mark.parametrize(
    ("estimate", "spec", "text"),
    [
        (Estimate(0.5, 0.25, 0.75), ".0%", "50% (25% to 75%)"),
        (Estimate(-0.00001, -0.1, 0.1), "+.2f", "0.00 (-0.10 to +0.10)"),
        (Estimate(1234, 0.01234, 20_000), "r", "1,200 (0.012 to 20,000)"),
        (Estimate(1, 1, 1), "r", "1"),
        (Estimate(np.nan), ".1f", "-"),
    ],
)
def test_estimate_formatting(estimate, spec, text):
    assert format(estimate, spec) == text
