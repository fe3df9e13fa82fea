"""DeLong's test against its pairwise definition, and the swap set against a recount."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import binwright as bw
from binwright.aggregation.target_data import TargetData
from binwright.decisions.challenger import compare_samples
from binwright.decisions.sample import ScoredSample


@pytest.fixture(scope="module")
def champion(loans):
    return bw.Scorecard(pdo=40).fit(loans[0][["age", "debt"]], loans[1])


def test_standard_error_matches_the_pairwise_definition(champion, card, loans):
    X, y = loans[0][:800], loans[1][:800]
    first, second = (
        (1 + np.sign(scores[~y, None] - scores[y])) / 2
        for scores in (champion.points(X), card.points(X))
    )
    difference = second - first
    variance = sum(stats.sem(difference.mean(axis=axis)) ** 2 for axis in (0, 1))
    result = bw.compare_scorecards(champion, card, X, y)
    assert result.auc_difference == pytest.approx(difference.mean())
    assert result.std_error == pytest.approx(variance**0.5)
    assert result.p_value == pytest.approx(2 * stats.norm.sf(difference.mean() / variance**0.5))


def test_weights_and_clusters_follow_the_evidence_model(champion, loans):
    X, y = loans
    challenger = bw.Scorecard().fit(X, y)
    repeats = np.random.default_rng(0).integers(1, 4, len(y))
    rows = np.repeat(np.arange(len(y)), repeats)
    repeated = bw.compare_scorecards(champion, challenger, X.iloc[rows], y[rows])
    clustered = bw.compare_scorecards(champion, challenger, X.iloc[rows], y[rows], cluster=rows)
    sampled = bw.compare_scorecards(champion, challenger, X, y, repeats)
    counted_champion = bw.Scorecard.from_json(champion.to_json()).set_params(
        weight_kind="frequency"
    )
    counted = bw.compare_scorecards(counted_champion, challenger, X, y, repeats)
    assert counted.std_error == pytest.approx(repeated.std_error)
    assert sampled.std_error == pytest.approx(clustered.std_error, rel=1e-3)
    assert sampled.swap_set.to_numpy() == pytest.approx(repeated.swap_set.to_numpy())
    expected_auc = roc_auc_score(y, -challenger.points(X), sample_weight=repeats)
    assert sampled.challenger_auc == pytest.approx(expected_auc)


def test_swap_set_matches_a_recount():
    rng = np.random.default_rng(0)
    first, second, y = rng.random(200), rng.random(200), rng.random(200) < 0.3
    target = TargetData.from_columns(y)
    result = compare_samples(ScoredSample(first, target), ScoredSample(second, target), 0.75)
    old, new = (stats.rankdata(scores) > 50 for scores in (first, second))
    expected = [0.75, first[old].min(), second[new].min(), y[old].mean(), y[new].mean()]
    expected += [(new & ~old).sum(), y[new & ~old].mean(), y[old & ~new].mean()]
    assert result.swap_set.iloc[0].tolist() == pytest.approx(expected)


def test_equal_rankings_swap_nothing(card, loans):
    result = bw.compare_scorecards(card, card.calibrate_rate(loans[0], 0.05), *loans)
    assert (result.p_value, result.swap_set["swapped"].max()) == (1, 0)


def test_cards_of_opposite_events_are_rejected(champion, loans):
    with pytest.raises(bw.BinwrightError, match="same event"):
        bw.compare_scorecards(champion, bw.Scorecard(event=False).fit(*loans), *loans)
