import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import binwright as bw
from binwright.scoring.schur import SchurComplement

pytestmark = pytest.mark.filterwarnings("ignore:.*may be a leak:binwright.BinwrightWarning")


def test_schur_complement_of_an_inverse_equals_inverting_the_submatrix():
    rng = np.random.default_rng(0)
    matrix = np.cov(rng.normal(size=(300, 900)))
    precision, order = SchurComplement(np.linalg.inv(matrix)), rng.permutation(300)
    for index in order[:279]:
        precision.eliminate_pivot(index)
    remaining = order[279:]
    expected = np.linalg.inv(matrix[np.ix_(remaining, remaining)])
    np.testing.assert_allclose(precision.diagonal[remaining], expected.diagonal())
    multipliers = precision.eliminate_pivot(remaining[0])
    np.testing.assert_allclose(multipliers[remaining], expected[0] / expected[0, 0], atol=1e-12)


@pytest.mark.parametrize("name", ["heloc", "taiwan_default"])
def test_elimination_equals_stepwise_refitting(real_table, name):
    X, y = real_table(name).X[:10_000], real_table(name).y[:10_000]
    binnings = bw.Scorecard(drop_wrong_signs=False, alpha_to_remove=None).fit(X, y).binnings_
    woe = X[list(binnings)].apply(lambda x: binnings[x.name].transform(x))
    while True:
        result = sm.Logit(y, sm.add_constant(woe)).fit(disp=False)
        slopes, p_values = result.params[1:], result.pvalues[1:]
        if slopes.min() >= 0 and p_values.max() <= 0.3:
            break
        del woe[slopes.idxmin() if slopes.min() < 0 else p_values.idxmax()]
    card = bw.Scorecard().fit(X, y)
    assert list(card.binnings_) == list(woe)
    assert any("not significant" in card.dropped_[name] for name in binnings.keys() - set(woe))


def test_redundant_feature_is_dropped_unless_forced():
    rng = np.random.default_rng(0)
    cause = np.repeat([0, 1], 2000)
    proxy = np.where(np.arange(4000) % 5, cause, 1 - cause)
    y = rng.random(4000) < expit(cause - 2)
    X = {"cause": cause, "proxy": proxy}
    options = {"drop_wrong_signs": False}
    assert "not significant (p = " in bw.Scorecard(**options).fit(X, y).dropped_["proxy"]
    for option in {"alpha_to_remove": None}, {"alpha": None}, {"keep": "proxy"}:
        assert not bw.Scorecard(**options, **option).fit(X, y).dropped_


def test_wide_table_gives_an_accurate_card_that_meets_every_criterion():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(8000, 3))
    y = rng.random(8000) < expit(causes.sum(axis=1) - 1)
    proxies = np.tile(causes, 50) + rng.normal(size=(8000, 150))
    card = bw.Scorecard(candidates=10).fit(proxies[:3000], y[:3000])
    assert len(card.binnings_) < 40
    best_auc = roc_auc_score(y[3000:], causes[3000:].sum(axis=1))
    assert card.evaluate(proxies[3000:], y[3000:])["auc"] > best_auc - 0.025
    statistics = card.coefficients_[1:]
    assert (statistics["coefficient"] > 0).all()
    assert statistics["p_value"].max() <= 0.3
