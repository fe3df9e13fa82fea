"""What a joint card makes of bins and columns that have little evidence."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.feature_selection import RFE, SelectFromModel

import binwright as bw


def make_sample():
    rng = np.random.default_rng(1)
    x = rng.normal(size=8000)
    return x, rng.random(8000) < expit(0.5 * x), rng


@pytest.mark.parametrize("code", [np.nan, -9])
@pytest.mark.parametrize("is_event", [False, True])
def test_four_rows_earn_points_within_the_regular_range(code, is_event):
    x, y, _ = make_sample()
    x[:4], y[:4] = code, is_event
    card = bw.JointScorecard(special=[-9]).fit({"x": x}, y)
    regular_points = card.table_.query("kind == 'regular'")["points"]
    assert regular_points.min() < card.points({"x": [code]})[0] < regular_points.max()


def test_large_missing_bin_keeps_its_event_rate():
    x, y, rng = make_sample()
    x[:1000], y[:1000] = np.nan, rng.random(1000) < 0.9
    card = bw.JointScorecard().fit({"x": x}, y)
    assert card.predict_proba({"x": [np.nan]})[0, 1] == pytest.approx(y[:1000].mean(), abs=0.01)


def test_feature_selectors_reject_the_noise_column():
    x, y, rng = make_sample()
    X = pd.DataFrame({"noise": rng.normal(size=len(x)), "x": x})
    for selector in RFE(bw.JointScorecard()), SelectFromModel(bw.JointScorecard()):
        assert selector.fit(X, y).get_support().tolist() == [False, True]
