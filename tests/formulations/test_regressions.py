"""The regression and cross-validation steps of `ir`, `mrblp` and `oslp`."""

from itertools import combinations_with_replacement

import numpy as np
import pytest

import binwright as bw
from binwright.formulations import SupervisedPath
from binwright.formulations.deadline import Deadline
from binwright.formulations.regression_program import fit_monotone_regression
from tests.samples import make_rows

UNCONSTRAINED_OPTIONS = {"min_share": 0, "max_bins": 100, "min_events": 0, "min_non_events": 0}


def test_unconstrained_ir_equals_sklearn_isotonic_regression(loans):
    from sklearn.isotonic import IsotonicRegression

    x, y = loans["utilization"].fillna(0), loans["bad"]
    binning = bw.fit(x, y, method="ir", trend="ascending", **UNCONSTRAINED_OPTIONS)
    rates = binning.table["event_rate"].to_numpy()[binning.transform(x, "index")]
    np.testing.assert_allclose(rates, IsotonicRegression().fit_transform(x, y), atol=1e-12)


@pytest.mark.parametrize("method", ["ir", "mrblp", "oslp"])
@pytest.mark.parametrize("trend", ["auto", "valley", "none"])
def test_valley_is_detected(method, trend):
    x, y = make_rows(
        *((value, 400, events) for value, events in enumerate([240, 120, 40, 120, 200]))
    )
    binning = bw.fit(x, y, method=method, trend=trend)
    assert (binning.trend, binning.n_bins, binning.status) == ("valley", 5, "feasible")


@pytest.mark.parametrize("seed", range(4))
def test_regression_minimizes_absolute_error(seed):
    rng = np.random.default_rng(seed)
    x, y = make_rows(*((value, rng.integers(30, 90), rng.integers(1, 30)) for value in range(6)))
    cells = bw.problem(x, y).counts.grid(np.arange(5.0)).split()
    fitted = fit_monotone_regression(cells, "ascending", Deadline(30)).values
    # Some optimal fit takes only observed event rates.
    monotone_fits = np.array(list(combinations_with_replacement(np.sort(cells.rate), 6)))
    assert (np.diff(fitted) >= -1e-9).all()
    min_error = (np.abs(monotone_fits - cells.rate) @ cells.count).min()
    assert np.abs(fitted - cells.rate) @ cells.count == pytest.approx(min_error)


def test_mrblp_uses_all_candidates_when_steps_are_infeasible():
    x, y = make_rows((1, 100, 30), (2, 20, 0), (3, 100, 29))
    assert bw.fit(x, y, method="mrblp", trend="ascending").n_bins == 1
    assert bw.fit(x, y, method="mrblp", trend="ascending", min_bins=2).n_bins == 2


def test_oslp_path_contains_optimum_for_each_bin_count(loans):
    x, y = loans["utilization"].fillna(0), loans["bad"]
    binning = bw.fit(x, y, method=SupervisedPath(penalty=2), candidates=30)
    path = binning.details["path"]
    assert [record["bins"] for record in path] == [1, 2, 3, 4, 5, 6]
    for record in path:
        expected = bw.fit(x, y, candidates=30, min_bins=record["bins"], max_bins=record["bins"])
        assert record["score"] == pytest.approx(expected.iv, abs=1e-12)
        assert bw.fit(x, y, cuts=record["cuts"]).counts == expected.counts
    best_record = max(path, key=lambda record: record["cv_log_likelihood"] - 2 * record["bins"])
    assert [record for record in path if record["chosen"]] == [best_record]
    assert binning.n_bins == best_record["bins"]
    rate = y.mean()
    entropy = -len(y) * (rate * np.log(rate) + (1 - rate) * np.log(1 - rate))
    assert path[0]["cv_log_likelihood"] == pytest.approx(-entropy, rel=0.002)


def test_cross_validation_finds_the_true_number_of_steps():
    bin_counts = {1: [], 3: []}
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x, uniform = rng.integers(30, size=6000), rng.random(6000)
        for step_count, rates in (1, 0.2), (3, 0.1 + 0.15 * (x // 10)):
            bin_counts[step_count].append(bw.fit(x, uniform < rates, method="oslp").n_bins)
    assert [np.median(counts) for counts in bin_counts.values()] == [1, 3]


def test_oslp_applies_penalty_and_is_invariant_to_weight_scale(loans):
    x, y = loans["utilization"], loans["bad"]
    baseline = bw.fit(x, y, method="oslp")
    assert bw.fit(x, y, method=SupervisedPath(penalty=1e6)).n_bins == 1 < baseline.n_bins
    assert bw.fit(x, y, method="oslp", weights=np.full(len(y), 0.25)).cuts == baseline.cuts
