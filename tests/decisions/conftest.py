import numpy as np
import pandas as pd
import pytest

import binwright as bw

CARDS = {
    "regression": lambda: bw.Scorecard(),
    "whole": lambda: bw.Scorecard(whole_points=True),
    "joint": lambda: bw.JointScorecard(interactions=1),
    "joint_whole": lambda: bw.JointScorecard(interactions=1, whole_points=True),
}


@pytest.fixture(scope="session")
def loans():
    """Features with missing values, levels and an interaction, and their outcomes."""
    rng, row_count = np.random.default_rng(0), 6000
    age, debt, income = rng.normal(size=(3, row_count))
    region = rng.integers(4, size=row_count)
    log_odds = -2 - 0.6 * age + 0.6 * debt - 0.4 * income + 0.3 * region
    log_odds += 1.5 * (debt > 0.3) * np.where(region < 2, 1, -1)
    X = pd.DataFrame(
        {
            "age": (40 + 8 * age).round(),
            "debt": debt.round(2),
            "income": np.where(rng.random(row_count) < 0.1, np.nan, income.round(2)),
            "region": np.array(list("abcd"))[region],
        }
    )
    return X, rng.random(row_count) < 1 / (1 + np.exp(-log_odds))


@pytest.fixture(scope="session", params=CARDS)
def card(request, loans):
    fitted = CARDS[request.param]().fit(*loans)
    assert bool(fitted.card_.interactions) == request.param.startswith("joint")
    return fitted


@pytest.fixture(params=["unweighted", "weighted"])
def weights(request, loans):
    row_count = len(loans[1])
    return (
        np.random.default_rng(1).integers(0, 9, row_count) / 4
        if request.param == "weighted"
        else None
    )
