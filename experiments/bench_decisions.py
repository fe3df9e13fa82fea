"""Gains, calibration and grades against a sort, and counterfactuals against optbinning's.

Run as `python -m experiments.bench_decisions`.
"""

import warnings
from functools import partial

import numpy as np
from optbinning.scorecard import Counterfactual

import binwright as bw
from binwright.aggregation.target_data import TargetData
from binwright.decisions.calibration import calibrate_card
from binwright.decisions.gains import compute_gains
from binwright.decisions.grade_search import GradeOptions, fit_grades
from binwright.decisions.sample import ScoredSample
from experiments import tables
from experiments.bench_scorecard import fit_peer
from experiments.timing import SpeedComparison, measure_seconds

ROW_COUNT = 1_000_000
QUERY_COUNT = 5


def print_sort_ratios() -> None:
    """Time each step on scored rows. A speedup of 0.33 is three times as long as the sort."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROW_COUNT, 10))
    y = rng.logistic(size=ROW_COUNT) < 0.35 * X.sum(axis=1) - 2.5
    card = bw.Scorecard().fit(X[:50_000], y[:50_000]).card_
    scores = card.compute_points(X)

    def make_sample() -> ScoredSample:  # a new sample has not sorted its scores yet
        return ScoredSample(scores, TargetData.from_columns(y))

    jobs = {
        "gains": lambda: compute_gains(make_sample(), gain=1, loss=8),
        "calibration": lambda: calibrate_card(card, make_sample(), 0.05),
        "grades": lambda: fit_grades(card, make_sample(), GradeOptions()),
    }
    sort_seconds = measure_seconds(partial(np.sort, scores), 0.3)
    for label, job in jobs.items():
        seconds = measure_seconds(job, 0.3)
        print(SpeedComparison(f"{label}, 1M rows", "numpy.sort", seconds, sort_seconds, 0.33))


def print_counterfactual_speed(name: str = "hmeq") -> None:
    """Lift rows from a probability above 0.4 to 0.1, each library on its own card."""
    table = tables.load_dataset(name)
    X, y = table.X.select_dtypes("number"), table.y
    card, peer_card = bw.Scorecard().fit(X, y), fit_peer(X, y)
    peer = Counterfactual(peer_card).fit(X)
    is_risky = (card.predict_proba(X)[:, 1] > 0.4) & (peer_card.predict_proba(X)[:, 1] > 0.4)
    rows = X[is_risky].dropna()[:QUERY_COUNT]
    scaling = card.card_.scaling
    target_score = scaling.offset + scaling.factor * np.log(9)
    queries = [rows[index : index + 1] for index in range(len(rows))]

    def run_peer() -> None:
        for query in queries:
            peer.generate(query, 0.1, "probability", n_cf=1, hard_constraints=["max_outcome"])
            assert peer.status == "OPTIMAL", peer.status

    seconds = (
        measure_seconds(lambda: [card.find_counterfactual(row, target_score) for row in queries]),
        measure_seconds(run_peer, min_runs=1),
    )
    per_query = (value / len(queries) for value in seconds)
    print(SpeedComparison(f"{name}: one counterfactual", "optbinning", *per_query, 10))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_sort_ratios()
    print_counterfactual_speed()
