import cvxpy as cp
import numpy as np
import pytest

import binwright as bw

FEATURES = ["bureau_score", "income", "utilization", "housing"]
CONSTRAINTS = [
    bw.PinnedPoints("housing", "rent", 130),
    bw.MaxPointRange("bureau_score", 30),
    bw.NoBetterThan("income", None, reference=1000),
]


def get_points(card, feature, value):
    term = next(term for term in card.card_.features if term.name == feature)
    return term.points[term.binning.transform([value], "index")[0]]


@pytest.mark.parametrize("whole_points", [False, True])
def test_constraints_and_trends_hold_on_the_points(loans, whole_points):
    X, y = loans
    card = bw.JointScorecard(
        point_constraints=CONSTRAINTS, trend="monotone", whole_points=whole_points
    ).fit(X[FEATURES], y)
    score_points = card.table_.query("feature == 'bureau_score'")
    assert get_points(card, "housing", "rent") == 130
    assert np.ptp(score_points["points"]) == pytest.approx(30, abs=1e-3)
    assert get_points(card, "income", None) <= get_points(card, "income", 1000)
    assert score_points.query("kind == 'regular'")["points"].is_monotonic_increasing
    assert card.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)


def test_points_equal_those_of_an_exponential_cone_program(loans):
    """The unconstrained card's probabilities have the same sums by bin as the soft labels."""
    X, y = loans[0][FEATURES][:1500], loans[1][:1500]
    options = {"keep": FEATURES, "trend": "none", "max_bins": 4}
    free = bw.JointScorecard(**options).fit(X, y)
    constrained = bw.JointScorecard(point_constraints=CONSTRAINTS, **options).fit(X, y)
    for name, binning in free.binnings_.items():
        assert constrained.binnings_[name].layout == binning.layout

    scaling, soft_labels = free.card_.scaling, free.predict_proba(X)[:, 1]
    indices = {name: item.transform(X[name], "index") for name, item in free.binnings_.items()}
    points = {name: cp.Variable(len(item.woe)) for name, item in free.binnings_.items()}
    row_points = [points[name][indices[name]] for name in FEATURES]
    log_odds = (scaling.offset - sum(row_points)) / scaling.factor
    rent = free.binnings_["housing"].transform(["rent"], "index")[0]
    conditions = [
        *(cp.mean(term) == cp.mean(row_points[0]) for term in row_points[1:]),
        points["housing"][rent] == 130,
        cp.ptp(points["bureau_score"]) <= 30,
        points["income"][-1] <= points["income"][0],
    ]
    loss = cp.sum(cp.logistic(log_odds)) - soft_labels @ log_odds
    cp.Problem(cp.Minimize(loss), conditions).solve(solver=cp.CLARABEL)
    assert np.abs(free.points(X) - constrained.points(X)).max() > 5
    np.testing.assert_allclose(constrained.points(X), sum(row_points).value, atol=0.3)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ([bw.PinnedPoints("age", 30, 10), bw.PinnedPoints("age", 30, 20)], "no points meet"),
        ([bw.PinnedPoints("housing", "castle", 10)], "'castle', which is not a fitted level"),
        ([bw.MaxPointRange("incme", 10)], "did you mean 'income'"),
        (["age"], "must hold PinnedPoints"),
    ],
)
def test_invalid_constraints_are_rejected(loans, constraints, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.JointScorecard(point_constraints=constraints).fit(*loans)
