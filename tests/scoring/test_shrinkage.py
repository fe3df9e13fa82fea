import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import binwright as bw
from tests.samples import make_rows, make_three_groups

pytestmark = pytest.mark.filterwarnings("ignore:.*(may be a leak|dates):binwright.BinwrightWarning")

TRAINING_ROWS = 12_000
MODELS = {
    "card": bw.Scorecard,
    "pipeline": lambda: make_pipeline(bw.WoEBinner(), LogisticRegression()),
}


def generate_postcodes(level_count, effect, seed):
    """Return a table in which odd postcodes add `effect` to the log odds."""
    rng = np.random.default_rng(seed)
    signal, codes = rng.normal(size=30_000), rng.integers(level_count, size=30_000)
    y = rng.random(30_000) < expit(-2.5 + signal + effect * (codes % 2))
    return pd.DataFrame({"signal": signal, "postcode": pd.Categorical("P" + codes.astype(str))}), y


def compute_auc_gain(make_model, X, y):
    """Return the holdout AUC with all columns minus that with `signal` alone."""
    aucs = []
    for columns in X, X[["signal"]]:
        model = make_model().fit(columns[:TRAINING_ROWS], y[:TRAINING_ROWS])
        probabilities = model.predict_proba(columns[TRAINING_ROWS:])[:, 1]
        aucs.append(roc_auc_score(y[TRAINING_ROWS:], probabilities))
    return aucs[0] - aucs[1]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("level_count", "effect"), [(20, 0), (200, 0), (800, 0), (800, 0.5)])
def test_noise_levels_cost_no_auc(model, level_count, effect):
    for seed in range(3):
        X, y = generate_postcodes(level_count, effect, seed)
        assert compute_auc_gain(MODELS[model], X, y) > -0.003


@pytest.mark.parametrize(
    ("model", "level_count", "effect"),
    [(model, *case) for model in MODELS for case in [(50, 1), (200, 1.2), (800, 2)]]
    + [("card", 800, 1.2)],
)
def test_levels_with_an_effect_add_auc(model, level_count, effect):
    assert compute_auc_gain(MODELS[model], *generate_postcodes(level_count, effect, 0)) > 0.01


@pytest.mark.parametrize("effect", [0, 0.5])
def test_card_corrects_unmerged_noise_levels(effect):
    X, y = generate_postcodes(800, effect, 0)
    assert compute_auc_gain(lambda: bw.Scorecard(min_level_rows=10, alpha=None), X, y) > -0.003


@pytest.mark.parametrize("reuse_bins", [False, True])
def test_card_with_many_levels_is_calibrated_on_new_rows(reuse_bins):
    X, y = generate_postcodes(800, 1.2, 1)
    card = bw.Scorecard().fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    if reuse_bins:
        card = bw.Scorecard(overrides=card.binnings_).fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    X, y = X[TRAINING_ROWS:], y[TRAINING_ROWS:]
    rows = pd.DataFrame({"predicted": card.predict_proba(X)[:, 1], "observed": y})
    rates = rows.groupby(card.binnings_["postcode"].transform(X["postcode"], "index")).mean()
    np.testing.assert_allclose(rates["predicted"], rates["observed"], rtol=0.25)


def test_shrunk_levels_are_invariant_to_row_order():
    X, y = generate_postcodes(2000, 1.2, 2)
    card = bw.Scorecard().fit(X, y)
    assert "postcode" in card.binnings_
    assert bw.Scorecard().fit(X[::-1], y[::-1]).to_json() == card.to_json()


def test_drop_reason_names_the_noise_levels():
    X, y = generate_postcodes(200, 0, 0)
    assert "mostly noise" in bw.Scorecard().fit(X, y).dropped_["postcode"]


@pytest.mark.filterwarnings("ignore:column .mths_since")  # 0 stopped meaning "never" in 2009
def test_noisy_states_cost_no_gini_out_of_time(real_table):
    table = real_table("lending_club")
    is_old = (table.dates <= table.dates.median()).to_numpy()

    def compute_gini(X):
        card = bw.Scorecard().fit(X[is_old], table.y[is_old])
        return card.evaluate(X[~is_old], table.y[~is_old])["gini"]

    expected = compute_gini(table.X)
    for seed in range(2):
        suffixes = np.random.default_rng(seed).integers(20, size=len(is_old)).astype(str)
        X = table.X.assign(district=table.X["addr_state"] + suffixes)
        assert compute_gini(X) > expected - 0.006


def test_blank_income_is_not_the_best_application(real_table):
    X, y = real_table("lending_club").X, real_table("lending_club").y
    card = bw.Scorecard().fit(X, y)
    bins = card.table_.query("feature == 'annual_inc'").set_index("kind")
    assert bins.loc["missing", "count"] == 4
    assert bins.loc["missing", "points"] < bins.loc["regular", "points"].max()
    assert bw.fit(X["annual_inc"], y).woe[-1] < -1


@pytest.mark.parametrize("event_count", [100, 1000])
@pytest.mark.parametrize("value", [np.nan, -9])
@pytest.mark.parametrize("missing_events", [0, 4])
def test_four_rows_stay_within_the_regular_points(event_count, value, missing_events):
    x, y = make_rows(
        (1, 2000, event_count * 8 // 10),
        (2, 2000, event_count * 12 // 10),
        (value, 4, missing_events),
    )
    points = bw.Scorecard(special=[-9]).fit({"x": x}, y).points({"x": [1, value, 2]})
    assert points[0] > points[1] > points[2] - 5 * bool(missing_events)


def test_coefficient_does_not_undo_the_shrinkage():
    x, y = make_rows((1, 2000, 400), (np.nan, 5, 4))
    points = bw.Scorecard(keep="x").fit({"x": x}, y).points({"x": [1, np.nan]})
    assert 0 < points[0] - points[1] < 5


@pytest.mark.parametrize("missing_events", [2, 30, 400])
def test_large_missing_bin_keeps_its_woe(missing_events):
    x, y = make_rows((1, 5000, 60), (2, 5000, 140), (np.nan, 1000, missing_events))
    assert bw.Scorecard().fit({"x": x}, y).binnings_["x"].woe == bw.fit(x, y).woe


def test_given_woe_is_not_shrunk():
    x, y = make_three_groups((1, 2, 3), (np.nan, 3, 1))
    assert bw.Scorecard(missing_rule=0.7).fit({"x": x}, y).binnings_["x"].woe[-1] == 0.7


def test_shrinkage_preserves_the_order_of_regular_bins():
    x, y = make_rows((0, 12, 0), (1, 1000, 50), (2, 1000, 300), (3, 12, 11))
    card = bw.Scorecard(cuts=[0.5, 1.5, 2.5]).fit({"x": x}, y)
    points = card.points({"x": [0, 1, 2, 3]})
    assert (np.diff(points) <= 0).all()
    assert points[0] == points[1]


def test_small_segment_far_beyond_chance_keeps_its_risk_and_leaves_other_bins_alone():
    x, y = make_rows((1, 2000, 100), (2, 2000, 300), (np.nan, 40, 36))
    probabilities = bw.Scorecard().fit({"x": x}, y).predict_proba({"x": [1, 2, np.nan]})[:, 1]
    np.testing.assert_allclose(probabilities, [0.05, 0.15, 0.9], rtol=0.05)
