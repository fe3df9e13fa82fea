import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import binwright as bw


def make_table(seed, strength, row_count=3000):
    """`a` and `b` have no main effects, and `level` changes the sign of the slope of `c`."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(row_count, 4)).round(2), columns=[*"abcd"])
    X["level"] = rng.choice(["p", "q", "r's"], row_count)
    interactions = np.sign(X["a"] * X["b"]) + X["c"] * (X["level"] == "p")
    y = rng.random(row_count) < expit(X["d"] - 1 + strength * interactions)
    return X.assign(a=X["a"].mask(rng.random(row_count) < 0.05)), y.to_numpy()


@pytest.fixture(scope="module")
def interaction_card():
    return bw.JointScorecard(interactions=4).fit(*make_table(0, 1))


def test_true_pairs_are_found_and_raise_holdout_auc(interaction_card):
    assert [term.name for term in interaction_card.card_.interactions] == ["a & b", "c & level"]
    additive, holdout = bw.JointScorecard().fit(*make_table(0, 1)), make_table(1, 1)
    assert interaction_card.evaluate(*holdout)["auc"] > additive.evaluate(*holdout)["auc"] + 0.05


def test_additive_data_rarely_get_an_interaction():
    cards = [bw.JointScorecard(interactions=3).fit(*make_table(seed, 0)) for seed in range(20)]
    assert sum(bool(card.card_.interactions) for card in cards) <= 2


def test_feature_with_a_declared_trend_is_in_no_interaction():
    card = bw.JointScorecard(interactions=4, overrides={"c": {"trend": "ascending"}})
    assert [term.name for term in card.fit(*make_table(0, 1)).card_.interactions] == ["a & b"]


def test_sql_json_and_table_agree_with_the_points(interaction_card, embedded_database):
    X = make_table(2, 1, 300)[0]
    X.loc[:5, "level"], X.loc[3:9, "b"] = "new", np.nan
    expected = interaction_card.points(X)
    assert (bw.JointScorecard.from_json(interaction_card.to_json()).points(X) == expected).all()
    embedded_database.load_table(X)
    query = interaction_card.to_sql("loans", embedded_database.dialect)
    assert (np.array(embedded_database.fetch_scores(query)) == expected).all()


def test_rectangle_counts_equal_a_recount(interaction_card):
    X, y = make_table(0, 1)
    for term in interaction_card.card_.interactions:
        indices = term.binning.transform(*(X[name] for name in term.binning.names), "index")
        events = np.bincount(indices, y, len(term.points))
        assert events.tolist() == term.binning.table["events"].tolist()


def test_interactions_appear_in_reasons_and_the_report(interaction_card):
    X, y = make_table(2, 1, 300)
    assert "a & b" in set(interaction_card.reasons(X)["reason_1"])
    assert "a &amp; b" in interaction_card.report(X, y)
