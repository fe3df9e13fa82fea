"""A synthetic loan table with missing values, special codes and nonmonotonic risk."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from binwright.base.errors import BinwrightError

NO_BUREAU_RECORD = -9
MAX_ROWS = 50_000_000

# The share of the loans and the log-odds effect of each level.
_HOUSING = {
    "rent": (0.42, 0.3),
    "mortgage": (0.4, -0.1),
    "own": (0.15, -0.45),
    "other": (0.03, 0.4),
}
_PURPOSE = {
    "debt consolidation": (0.38, 0.1),
    "credit card": (0.2, -0.2),
    "home improvement": (0.14, -0.25),
    "car": (0.12, -0.5),
    "small business": (0.07, 0.85),
    "medical": (0.05, 0.4),
    "education": (0.03, 0.15),
    "wedding": (0.01, -0.2),
}


def demo_loans(rows: int = 10_000, seed: int = 0) -> pd.DataFrame:
    """Generate loans of 2021 to 2024, in date order, with an `outcome` of "Default" or "Paid".

    Risk falls with `bureau_score` (-9: no record), `income` (some missing) and `years_employed`,
    rises with `utilization`, `debt_to_income` and `late_payments`, and is lowest at middle `age`.
    `housing` (some missing) and `purpose` are categorical. `noise` and `application_date` are
    independent of the outcome.

    Parameters
    ----------
    rows : int, default 10_000
        Number of loans, from 1 to 50,000,000.
    seed : int, default 0
        Seed of the random generator.

    Returns
    -------
    pandas.DataFrame
        One row per loan.

    Examples
    --------
    >>> demo_loans(100).shape
    (100, 12)
    """
    if not 1 <= rows <= MAX_ROWS:
        raise BinwrightError(f"rows must be from 1 to {MAX_ROWS:,}, not {rows:,}")
    rng = np.random.default_rng(seed)
    creditworthiness = rng.normal(size=rows)  # latent; correlates the features

    age = np.round(19 + 60 * rng.beta(2, 2.8, rows)).astype(np.int64)
    income = np.round(np.exp(rng.normal(10.85 + 0.15 * creditworthiness, 0.45)), -2)
    years_employed = np.round(np.minimum(rng.gamma(1.5, 4, rows), age - 18), 1)
    bureau_score = np.clip(rng.normal(680 + 35 * creditworthiness, 45), 300, 850).astype(np.int64)
    utilization = np.round(_compute_logistic(rng.normal(-0.3 - 0.45 * creditworthiness, 1.1)), 3)
    debt_to_income = np.round(rng.gamma(5, 0.05, rows), 3)
    late_payments = rng.poisson(np.exp(-1.2 - 0.5 * creditworthiness))
    housing, housing_risk = _draw_levels(rng, _HOUSING, rows)
    purpose, purpose_risk = _draw_levels(rng, _PURPOSE, rows)
    no_record, no_income, no_housing = rng.random((3, rows)) < [[0.04], [0.08], [0.02]]

    log_odds = (
        -2.75
        + np.where(no_record, 0.7, (680 - bureau_score) / 115)
        + np.where(no_income, 0.4, -0.55 * (np.log(income) - 10.85))
        + 0.35 * ((age - 46) / 12) ** 2
        - 0.045 * (years_employed - 6)
        + 1.3 * (utilization - 0.45)
        + 2.8 * (debt_to_income - 0.25)
        + 0.3 * late_payments
        + housing_risk
        + purpose_risk
    )
    days = np.sort(rng.integers(0, 4 * 365 + 1, rows)).astype("timedelta64[D]")
    return pd.DataFrame(
        {
            "application_date": np.datetime64("2021-01-01") + days,
            "age": age,
            "income": np.where(no_income, np.nan, income),
            "years_employed": years_employed,
            "bureau_score": np.where(no_record, NO_BUREAU_RECORD, bureau_score),
            "utilization": utilization,
            "debt_to_income": debt_to_income,
            "late_payments": late_payments,
            "housing": housing.mask(no_housing),
            "purpose": purpose,
            "noise": np.round(rng.normal(size=rows), 3),
            "outcome": np.where(rng.random(rows) < _compute_logistic(log_odds), "Default", "Paid"),
        }
    )


def _compute_logistic(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-log_odds))


def _draw_levels(
    rng: np.random.Generator, levels: dict[str, tuple[float, float]], rows: int
) -> tuple[pd.Series, NDArray[np.float64]]:
    shares, risks = np.array(list(levels.values())).T
    drawn = rng.choice(len(levels), rows, p=shares)
    return pd.Series(pd.array(list(levels), dtype="str").take(drawn)), risks[drawn]
