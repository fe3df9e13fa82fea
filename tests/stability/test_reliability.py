import numpy as np
import pandas as pd
import pytest
from scipy import stats

from binwright.stability import ReliabilityConfig, ReliabilityScorer

PANEL = pd.DataFrame(
    {
        "feature": list("abcd"),
        "complexity_score": [0.0, 0.1, 0.5, np.nan],
        "importance_rank": [4, 1, 2, 3],
        "coverage_ratio": [1, 0.5, 1, 1],
        "cross_seed_std": 0.1 / 3,
    },
    index=[7, 5, 3, 1],
)


def test_overall_score_is_weighted_sum():
    result = ReliabilityScorer().compute(0.05, 5, 0.9, 0.02)
    assert result.overall_score == pytest.approx(
        0.4 * 0.8 + 0.3 * 15 / 19 + 0.15 * 0.9 + 0.15 * 0.8
    )
    assert result.grade == "A"


@pytest.mark.parametrize(
    ("inputs", "score", "grade"),
    [
        ((-0.1, 1, 1.5, 0), 1, "A"),
        ((0.125, 1, 1, 0), 0.8, "A"),
        ((0, 20, 1, 0), 0.7, "B"),
        ((np.nan, np.nan, np.nan, None), 0.5, "C"),
        ((0, 99, 0, 1), 0.4, "D"),
        ((1, 99, 0, 1), 0, "F"),
    ],
)
def test_grades_with_clipped_and_missing_inputs(inputs, score, grade):
    result = ReliabilityScorer().compute(*inputs)
    assert (result.overall_score, result.grade) == (pytest.approx(score), grade)


@pytest.mark.parametrize(
    ("method", "stability", "consistency"),
    [
        ("minmax", [1, 0.6, 0], 2 / 3),
        ("rank", [1, 0.5, 0], 0.5),
        ("zscore", stats.norm.sf(stats.zscore([0, 0.1, 0.5], ddof=1)), 0.5),
    ],
)
def test_compute_panel_applies_normalization_method(method, stability, consistency):
    scorer = ReliabilityScorer(ReliabilityConfig(normalization_method=method))
    scored = scorer.compute_panel(PANEL)
    assert scored[PANEL.columns].equals(PANEL)
    assert scored["stability_component"].tolist() == pytest.approx([*stability, 0.5])
    assert scored["consistency_component"].tolist() == pytest.approx([consistency] * 4)
    assert np.isfinite(scorer.compute_panel(PANEL[:1])["overall_score"]).all()


def test_invalid_config_and_missing_column_are_rejected():
    with pytest.raises(ValueError, match="sum to 1"):
        ReliabilityConfig(stability_weight=0.5)
    with pytest.raises(ValueError, match="did you mean 'zscore'"):
        ReliabilityConfig(normalization_method="z-score")
    with pytest.raises(ValueError, match="cross_seed_std"):
        ReliabilityScorer().compute_panel(PANEL.drop(columns="cross_seed_std"))
