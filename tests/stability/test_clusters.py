import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from binwright import BinwrightError
from binwright.stability import BootstrapStability, MetaBootstrap, PermutationBaseline

ANALYSER = PermutationBaseline(n_permutations=199)


def generate_borrowers(seed, count=600):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=count)
    y = rng.random(count) < expit(x - 1.5)
    return pd.DataFrame({"x": x, "y": y, "t": np.arange(count) % 4, "id": np.arange(count)})


def repeat_rows(borrowers):
    return borrowers.loc[borrowers.index.repeat(5)]


def test_duplicated_rows_give_the_verdict_of_one_copy():
    borrowers = generate_borrowers(0, 400)
    expected = BootstrapStability().fit(borrowers, "x", "y", "t")
    panel = BootstrapStability().fit_panel(repeat_rows(borrowers), "y", "t", cluster_col="id")
    assert list(panel["results"]) == ["x"]
    actual = panel["results"]["x"]
    assert (actual.p_value, actual.volume_score) == (expected.p_value, expected.volume_score)
    meta_bootstrap = MetaBootstrap(n_splits=3)
    assert (
        meta_bootstrap.fit(repeat_rows(borrowers), "x", "y", "t", cluster_col="id").ci_upper
        == meta_bootstrap.fit(borrowers, "x", "y", "t").ci_upper
    )


@pytest.mark.parametrize("within_sd", [0, 0.5])
def test_clustered_rows_rarely_raise_false_alarms(within_sd):
    alarm_count = 0
    for seed in range(100):
        rows = repeat_rows(generate_borrowers(seed))
        rows["x"] += np.random.default_rng([seed, 1]).normal(0, within_sd, len(rows))
        alarm_count += ANALYSER.fit(rows, "x", "y", "t", cluster_col="id").significant
    assert alarm_count <= 7


def test_shift_is_found_when_borrowers_span_the_periods():
    rows = repeat_rows(generate_borrowers(0)).assign(t=np.arange(3000) % 5)
    rows["x"] += 0.25 * (rows["t"] > 2)
    assert ANALYSER.fit(rows, "x", "y", "t", cluster_col="id").findings == ["distribution"]


def test_cluster_column_cannot_have_another_role():
    with pytest.raises(BinwrightError, match="cluster_col must differ"):
        ANALYSER.fit(generate_borrowers(0), "x", "y", "t", cluster_col="t")


def test_duplicated_rows_give_the_percentile_spread_of_one_copy():
    borrowers, analyser = generate_borrowers(0, 400), BootstrapStability()
    expected = analyser.fit(borrowers, "x", "y").percentile_stability
    actual = analyser.fit(repeat_rows(borrowers), "x", "y", cluster_col="id").percentile_stability
    pd.testing.assert_frame_equal(actual, expected)
