"""What reject inference recovers, on simulated applicants whose outcomes are all known.

Run as `python -m experiments.reject_inference`.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import binwright as bw

ROW_COUNT = 20_000
SEED_COUNT = 10
ACCEPTED_SHARE = 0.7
POLICIES = "noisy score", "hard rule", "private information"


def simulate_applicants(policy: str, seed: int) -> tuple[pd.DataFrame, Any, Any]:
    """Return four features, the outcomes, and which applicants the old policy accepts."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(ROW_COUNT, 4)), columns=list("abcd"))
    risk = X.to_numpy() @ [0.9, 0.6, 0.4, 0.3]
    hidden_risk, noise = rng.normal(size=(2, ROW_COUNT))
    y = rng.logistic(size=ROW_COUNT) < risk + hidden_risk - 2.5
    old_score = {
        "noisy score": risk + 1.5 * noise,
        "hard rule": X["a"].to_numpy(),
        "private information": risk + hidden_risk + 1.1 * noise,
    }[policy]
    return X, y, old_score < np.quantile(old_score, ACCEPTED_SHARE)


def fit_cards(X: pd.DataFrame, y: Any, is_accepted: Any) -> Iterator[tuple[str, bw.Scorecard]]:
    accepted = X[is_accepted], y[is_accepted]
    card = bw.Scorecard().fit(*accepted)
    yield "accepted only", card
    for method in "fuzzy", "parcelling":
        for multiplier in 1, 3:
            sample = bw.infer_rejects(
                card, *accepted, X[~is_accepted], method=method, odds_multiplier=multiplier
            )
            yield f"{method}, odds x {multiplier}", bw.Scorecard().fit(*sample)
    yield "all outcomes known", bw.Scorecard().fit(X, y)


def measure_recovery(policy: str, seed: int) -> Iterator[dict[str, Any]]:
    """Evaluate each card on new applicants under the same policy."""
    X, y, is_accepted = simulate_applicants(policy, SEED_COUNT + seed)
    for name, card in fit_cards(*simulate_applicants(policy, seed)):
        yield {
            "policy": policy,
            "card": name,
            "auc": card.evaluate(X, y)["auc"],
            "predicted_reject_rate": card.predict_proba(X)[~is_accepted, 1].mean(),
            "true_reject_rate": y[~is_accepted].mean(),
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore", bw.BinwrightWarning)
    results = pd.DataFrame(
        row
        for policy in POLICIES
        for seed in range(SEED_COUNT)
        for row in measure_recovery(policy, seed)
    )
    print(results.groupby(["policy", "card"], sort=False).agg(["mean", "sem"]).round(4).to_string())
