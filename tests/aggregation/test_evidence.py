import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.model_selection import GroupKFold

import binwright as bw
from binwright.aggregation.evidence import assign_quantile_cells
from binwright.aggregation.target_data import TargetData


def make_noise(rng, row_count, column_count):
    return pd.DataFrame(rng.normal(size=(row_count, column_count))).add_prefix("noise_")


def count_significant(X, y, **options):
    return int((bw.screen(X, y, **options)["p_value"] <= 0.05).sum())


@pytest.mark.parametrize("values", [np.arange(1, 31) * 1000, [1, 5]])
def test_round_sampling_weights_do_not_make_noise_significant(values):
    rng = np.random.default_rng(0)
    X, y = make_noise(rng, 2000, 60), rng.random(2000) < 0.2
    assert count_significant(X, y, weights=rng.choice(values, 2000)) <= 7


def test_aggregated_table_needs_frequency_weights_and_the_reason_says_so():
    X, y, counts = {"grade": [*"aabb"]}, [0, 1, 0, 1], [900, 100, 700, 300]
    with pytest.warns(bw.BinwrightWarning, match="were pooled"):
        assert "weight_kind='frequency'" in bw.screen(X, y, weights=counts)["reason"][0]
    with pytest.warns(bw.BinwrightWarning, match=r"were pooled|no feature"):
        assert "weight_kind='frequency'" in bw.Scorecard().fit(X, y, counts).dropped_["grade"]
    actual = bw.screen(X, y, weights=counts, weight_kind="frequency")
    expected = bw.screen({"grade": np.repeat(X["grade"], counts)}, np.repeat(y, counts))
    pd.testing.assert_frame_equal(actual, expected)
    assert actual["selected"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [0.5, 1, 1, 1], "weight_kind": "frequency"}, "fractional in 1 rows"),
        ({"weight_kind": "counts"}, "weight_kind"),
        ({"cluster": ["a", None, "b", "b"]}, "missing in 1 rows"),
        ({"cluster": [1, 1, 1, 1]}, "1 distinct label"),
        ({"cluster": [1, 2]}, "cluster"),
    ],
)
def test_invalid_weights_and_clusters_are_rejected(options, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.fit([1, 2, 3, 4], [0, 1, 0, 1], **options)


def test_duplicated_rows_carry_the_evidence_of_one_row():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=500), rng.random(500) < 0.3
    rows = np.arange(500).repeat(5)
    for column in x, np.round(x).astype(str):
        totals = bw.fit(column[rows], y[rows], cluster=rows).totals
        assert totals.event_observations == pytest.approx(y.sum())
        assert totals.non_event_observations == pytest.approx((~y).sum())


@pytest.mark.parametrize("within_sd", [0, 1])
def test_clustered_noise_is_rarely_significant(within_sd):
    rng = np.random.default_rng(2)
    rows = np.arange(400).repeat(5)
    X = make_noise(rng, 400, 60).iloc[rows] + within_sd * rng.normal(size=(2000, 60))
    y = (rng.random(400) < 0.2)[rows]
    assert count_significant(X, y, cluster=[f"b{row}" for row in rows]) <= 7


def test_feature_that_varies_freely_within_clusters_keeps_its_evidence():
    rng = np.random.default_rng(3)
    rows = np.arange(2000).repeat(5)
    target = TargetData.from_columns((rng.random(2000) < 0.2)[rows], cluster=rows)
    assert target.design_effect == pytest.approx(5)
    assert target.compute_feature_totals(rng.normal(size=10_000)).event_unit < 1.3


def test_standard_errors_equal_the_cluster_robust_estimator():
    rng = np.random.default_rng(4)
    rows = np.arange(1000).repeat(4)
    X = make_noise(rng, 1000, 2).iloc[rows] + rng.normal(0, 0.3, (4000, 2))
    y = X.sum(axis=1).to_numpy() + rng.logistic(size=1000)[rows] > 1
    card = bw.Scorecard().fit(X, y, cluster=rows)
    woe = [binning.transform(X[name]) for name, binning in card.binnings_.items()]
    model = sm.Logit(y, sm.add_constant(np.column_stack(woe)))
    reference = model.fit(disp=False, cov_type="cluster", cov_kwds={"groups": rows})
    np.testing.assert_allclose(card.coefficients_["std_error"], reference.bse, rtol=0.02)


def test_fit_transform_passes_groups_to_the_splitter():
    rng = np.random.default_rng(5)
    rows = np.arange(300).repeat(4)
    X, y = make_noise(rng, 300, 1).iloc[rows], (rng.random(300) < 0.3)[rows]
    expected = np.empty((1200, 1))
    for train, test in GroupKFold(3).split(X, y, rows):
        expected[test] = bw.WoEBinner().fit(X.iloc[train], y[train]).transform(X.iloc[test])
    actual = bw.WoEBinner(cv=GroupKFold(3)).fit_transform(X, y, groups=rows)
    np.testing.assert_array_equal(actual, expected)
    for argument in "groups", "cluster":
        woe = bw.WoEBinner(cv=3).fit_transform(X, y, **{argument: rows})
        assert not np.ptp(woe.reshape(300, 4), axis=1).any()


@pytest.mark.parametrize("distinct_count", [1, 3, 500])
def test_quantile_cells_follow_the_mid_ranks(distinct_count):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(1000) < 0.1, np.nan, rng.integers(distinct_count, size=1000))
    mid_ranks = pd.Series(x).rank() - 0.5
    expected = (8 * mid_ranks // len(x)).fillna(8)
    assert assign_quantile_cells(x).tolist() == expected.tolist()
