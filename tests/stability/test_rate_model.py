import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from binwright.stability import PermutationBaseline
from binwright.stability.rate_model import AdditiveRateModel

PERIODS = np.arange(2000) // 500
ANALYSER = PermutationBaseline(n_permutations=199)


def test_fit_equals_logistic_regression_and_draws_keep_the_margins():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 40, (3, 4, 2))
    model = AdditiveRateModel(counts)
    design = np.hstack([np.eye(3).repeat(4, axis=0), np.tile(np.eye(4), (3, 1))[:, 1:]])
    reference = sm.GLM(counts.reshape(-1, 2)[:, ::-1], design, sm.families.Binomial()).fit()
    rates = model.expected_counts[..., 1] / counts.sum(axis=2)
    np.testing.assert_allclose(rates.ravel(), reference.fittedvalues, rtol=1e-5)
    for table in next(model.draw_tables(rng, 5)):
        for axis in range(3):
            np.testing.assert_allclose(table.sum(axis), counts.sum(axis), atol=1e-4)


def generate_flag_shift(rng):
    x = rng.random(2000) < np.where(PERIODS > 1, 0.3, 0.02)
    return x, np.where(x, 0.25, 0.1)


def generate_shift_with_rate_change(rng):
    x = rng.normal(size=2000) + (PERIODS > 1)
    return x, expit(x - 2 + 0.7 * (PERIODS > 1))


def generate_disjoint_periods(rng):
    x = PERIODS + rng.random(2000)
    return x, expit(x - 3)


@pytest.mark.parametrize(
    "generate", [generate_flag_shift, generate_shift_with_rate_change, generate_disjoint_periods]
)
def test_population_shift_is_not_a_changed_relationship(generate):
    findings = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x, rates = generate(rng)
        table = pd.DataFrame({"x": x, "y": rng.random(2000) < rates, "t": PERIODS})
        findings.append(ANALYSER.fit(table, "x", "y", "t").findings)
    assert findings.count(["distribution"]) >= 0.93 * len(findings)


def test_reversal_is_found_beside_a_population_shift():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000) + 0.5 * (PERIODS > 1)
    y = rng.random(2000) < expit(np.where(PERIODS > 1, -x, x) - 1)
    result = ANALYSER.fit({"x": x, "y": y, "t": PERIODS}, "x", "y", "t")
    assert result.findings == ["distribution", "relationship"]
