"""Short, seeded runs of experiments/stability_targets.py."""

import numpy as np
import pytest

from binwright import BinwrightError
from binwright.stability import (
    InstabilityType,
    PermutationBaseline,
    SplitStrategy,
    SyntheticValidation,
)
from experiments import stability_generators as generators
from experiments import stability_targets as targets


def test_false_positive_rate_is_near_significance_level():
    factories = [*generators.CLEAN.values(), *generators.CLEAN_UNTUNED.values()]
    rates = [
        targets.measure_flag_rate(factory, 15, seed, row_count=1000)
        for seed, factory in enumerate(factories)
    ]
    # With a true rate of 5.5%, the mean of 345 runs is below 8% with probability 0.95.
    assert 0.01 < np.mean(rates) < 0.08


@pytest.mark.parametrize("kind", InstabilityType)
def test_each_instability_type_is_detected(kind):
    is_fade = kind is InstabilityType.GRADUAL_FADE
    rate = targets.measure_flag_rate(
        targets.make_corrupted_generator(kind, shift=0.25), 60 if is_fade else 10
    )
    assert rate >= (0.8 if is_fade else 0.95)


def test_censoring_detection_meets_accuracy_targets():
    assert (
        np.mean(
            [targets.measure_censoring_rate(draw, 20) for draw in generators.UNCENSORED.values()]
        )
        <= 0.02
    )
    assert targets.measure_censoring_rate(generators.sample_clipped, 20) >= 0.98
    assert targets.measure_censoring_rate(generators.sample_truncated, 50) >= 0.9


def test_uniform_feature_is_truncated_at_both_ends():
    result = PermutationBaseline().fit({"x": np.linspace(10, 11, 1000)}, "x")
    assert result.censoring_detail.count("truncation") == 2


def test_agnostic_curves_have_alpha_near_half_and_zero_floor():
    alphas, floors = targets.fit_agnostic_curves(3)
    assert 0.35 <= alphas.min() <= alphas.max() <= 0.65
    assert np.abs(floors).max() < 0.005


def test_confidence_interval_meets_coverage_and_width_targets():
    coverage, width = targets.measure_interval_quality(
        SplitStrategy.KFOLD, 10, reference_sample_count=40
    )
    assert coverage >= 0.88
    assert width <= 2


def test_breast_cancer_radius_has_lower_volume_score():
    assert targets.count_lower_radius_scores(5) == 5


def test_lending_club_drift_is_detected_only_with_true_periods(real_table):
    panel = targets.fit_lending_club_panel(real_table("lending_club"))
    assert panel.loc[["term", "mths_since_last_record"], "band"].tolist() == ["severe"] * 2
    assert (
        targets.fit_lending_club_panel(real_table("lending_club"), shuffle=0)["significant"].sum()
        <= 4
    )


@pytest.mark.parametrize("use_permutation", [True, False])
def test_validation_rates_match_flagged_features(use_permutation):
    validation = SyntheticValidation()
    X, y, metadata = validation.generate_test_data(instability_type=InstabilityType.PERIOD_SHIFT)
    assert X.shape == (2000, 10) and np.bincount(metadata.period).tolist() == [500] * 4
    result = validation.run_test(X, y, metadata, use_permutation=use_permutation)
    flagged = {
        name
        for name in X
        if (
            result.feature_p_values[name] <= 0.05
            if use_permutation
            else result.feature_scores[name] >= 0.05
        )
    }
    assert flagged == set(result.flagged_features) >= set(metadata.corrupted_features)
    assert result.detection_rate == result.recall == 1
    assert result.false_positive_rate == (len(flagged) - 3) / 7
    assert (result.precision, result.f1_score) == (3 / len(flagged), 6 / (len(flagged) + 3))


def test_generated_minority_has_documented_shares():
    X, y, metadata = SyntheticValidation().generate_test_data(
        20_000, instability_type="missing_not_at_random"
    )
    x = X[metadata.corrupted_features[0]]
    is_detached = (x * (2 * y - 1)).between(4, 8)
    assert metadata.period is None
    assert is_detached.mean() == pytest.approx(0.2, abs=0.001)
    assert x[~is_detached].isna().groupby(y).mean().tolist() == pytest.approx([0.1, 0.3], abs=0.02)
    with pytest.raises(BinwrightError, match="n_corrupted"):
        SyntheticValidation().generate_test_data(n_features=2)
