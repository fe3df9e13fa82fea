import sys
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import ThreadpoolController

from binwright import BinwrightError, stability
from binwright.stability import SHAPStability, TrainHoldoutStability
from binwright.stability.model import agreement
from binwright.stability.model.explain import compute_shap_values
from experiments import stability_targets as targets
from experiments.stability_generators import generate_model_table

pytest.importorskip("lightgbm", reason="requires the shap extra")
pytest.importorskip("shap", reason="requires the shap extra")

RNG = np.random.default_rng(0)
TRAIN, HOLDOUT = generate_model_table(RNG, 3000), generate_model_table(RNG, 1500)
REVERSED = generate_model_table(RNG, 1500, top_slope=-1.5)
SHIFTED = generate_model_table(RNG, 1500, shift=1)
make_small_booster = partial(targets.make_boosted_trees, 15)


def explain_linear(model, X):
    return (X - X.mean()).to_numpy() * model.coef_[0]


@pytest.fixture(scope="module")
def logistic_result():
    return SHAPStability(LogisticRegression, n_points=5, explainer=explain_linear).fit(
        *TRAIN, n_resamples=6
    )


def test_agreement_measures_match_scipy():
    scores = RNG.integers(5, size=(6, 9)).astype(float)
    assert agreement.compute_kendalls_w(scores) == pytest.approx(
        stats.friedmanchisquare(*scores.T).statistic / (6 * 8)
    )
    assert agreement.compute_rank_correlation(*scores[:2]) == pytest.approx(
        stats.spearmanr(*scores[:2]).statistic
    )
    distance = agreement.compute_wasserstein(scores[:3], scores[3:])[0]
    assert distance == pytest.approx(stats.wasserstein_distance(scores[:3, 0], scores[3:, 0]))
    assert (
        agreement.compute_top_k_overlap(np.array([4, 3, 2, 1]), np.array([4, 1, 2, 3]), 10) == 1 / 3
    )


def test_predictive_features_are_more_stable_than_noise(logistic_result):
    summary = logistic_result.summary.set_index("feature")
    assert summary.index[:4].tolist() == ["x0", "x1", "x2", "x3"]
    assert summary["direction_consistency"].iloc[:4].tolist() == pytest.approx([1] * 4)
    assert summary["magnitude_cv"].iloc[0] < 0.1 < summary["magnitude_cv"].iloc[4:].min()
    curves = logistic_result.learning_curves
    assert curves["magnitude_cv"].means[0] > 2 * curves["magnitude_cv"].means[-1]
    assert curves["rank_stability"].means[-1] == 1 - logistic_result.metrics["rank_stability"]
    floors = [curve.means[-1] if curve.anomalous else curve.floor for curve in curves.values()]
    assert logistic_result.complexity_score == pytest.approx(
        np.dot(floors, [0.3, 0.3, 0.15, 0.15, 0.1])
    )


@pytest.mark.parametrize(
    "factory", [make_small_booster, partial(RandomForestClassifier, 5, max_depth=3)]
)
def test_tree_results_are_invariant_to_row_order_table_type_and_n_jobs(factory):
    (X, y), options = TRAIN, {"pool_sizes": [300, 1000], "n_resamples": 3}
    result = SHAPStability(factory, n_jobs=1).fit(X, y, **options)
    repeated = SHAPStability(factory, n_jobs=2).fit(pl.from_pandas(X[::-1]), y[::-1], **options)
    assert result.summary.equals(repeated.summary) and result.metrics == repeated.metrics
    assert result.summary["feature"][0] == "x0"


@pytest.mark.parametrize(
    ("factory", "predict_score"),
    [
        (make_small_booster, lambda model, X: model.predict(X, raw_score=True)),
        (LogisticRegression, lambda model, X: model.decision_function(X)),
        (
            partial(RandomForestClassifier, 3, max_depth=3),
            lambda model, X: model.predict_proba(X)[:, 1],
        ),
        (
            lambda: make_pipeline(StandardScaler(), LogisticRegression()),
            lambda model, X: model.predict_proba(X)[:, 1],
        ),
    ],
)
def test_shap_values_sum_to_event_score(factory, predict_score):
    model, rows = factory().fit(*TRAIN), TRAIN[0][:12]
    assert (
        np.ptp(predict_score(model, rows) - compute_shap_values(model, rows, None).sum(axis=1))
        < 1e-6
    )


@pytest.mark.parametrize("levels", [[1, 2, 3, 4], list("abcd")])
def test_histogram_boosting_attributes_effect_to_categorical_column(levels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.normal(size=1000), "level": rng.choice(levels, 1000)})
    y = rng.random(1000) < np.where(X["level"].isin(levels[::2]), 0.7, 0.1)
    X = X.astype({"level": "category"})
    model = HistGradientBoostingClassifier(max_iter=10, max_depth=2).fit(X, y)
    values = compute_shap_values(model, X[:20], None)
    noise, level = agreement.compute_importances(values)
    assert level > 5 * noise
    assert np.ptp(model.predict_proba(X[:20])[:, 1] - values.sum(axis=1)) < 1e-6


def test_refit_limits_openmp_to_one_thread():
    openmp, thread_counts = ThreadpoolController().select(user_api="openmp"), set()

    def explainer(model, X):
        thread_counts.update(library["num_threads"] for library in openmp.info())
        return explain_linear(model, X)

    with openmp.limit(limits=2):
        TrainHoldoutStability(LogisticRegression, explainer=explainer).compare(*TRAIN, SHIFTED[0])
        assert {library["num_threads"] for library in openmp.info()} == {2}
    assert thread_counts == {1}


def test_missing_shap_error_names_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ImportError, match="`pip install shap`"):
        SHAPStability(LogisticRegression).fit(*TRAIN)


def test_drift_grades_meet_accuracy_targets():
    assert targets.compute_drift_grades(1) == "A"
    assert targets.compute_drift_grades(1, top_slope=-1.5) >= "C"


def test_reversal_detection_requires_holdout_target(capsys):
    analyser = TrainHoldoutStability(LogisticRegression)
    result = analyser.compare(*TRAIN, *REVERSED)
    # Reversing a share s of the squared effects puts the two models sqrt(s) apart.
    assert result.drift_score == pytest.approx(1.5 / np.linalg.norm([1.5, 1, 0.7, 0.4]), abs=0.06)
    assert result.feature_drift.query("direction_flipped")["feature"].tolist() == ["x0"]
    assert result.drift_metrics["direction_flip_rate"] == pytest.approx(1.5 / 3.6, abs=0.06)
    unlabelled_result = analyser.compare(*TRAIN, REVERSED[0])
    assert unlabelled_result.drift_grade == "A" and np.isnan(
        unlabelled_result.drift_metrics["relationship"]
    )
    stability.print_holdout_report(unlabelled_result)
    assert "Only the population was tested" in capsys.readouterr().out


def test_population_shift_is_not_relationship_drift():
    analyser = TrainHoldoutStability(LogisticRegression, explainer=explain_linear)
    result = analyser.compare(*TRAIN, *SHIFTED)
    assert result.drift_metrics["relationship"] < 0.1 < 0.5 < result.drift_metrics["population"]
    assert result.feature_drift["feature"][0] == "x0"
    repeated = replace(analyser, n_jobs=1).compare(
        *TRAIN, SHIFTED[0].iloc[::-1, ::-1], SHIFTED[1][::-1]
    )
    assert repeated.drift_metrics == result.drift_metrics


def test_compare_accepts_categorical_and_missing_values():
    def add_levels_and_missing(X, levels):
        kind = pd.Categorical(np.resize(levels, len(X)))
        return X.assign(x0=X["x0"].mask(X["x7"] > 1), kind=kind)

    arguments = (
        add_levels_and_missing(TRAIN[0], ["a", "b"]),
        TRAIN[1],
        add_levels_and_missing(HOLDOUT[0], ["b", "c"]),
        HOLDOUT[1],
    )
    assert TrainHoldoutStability(make_small_booster).compare(*arguments).drift_grade == "A"


def test_compare_views_labels_disagreements(logistic_result, capsys):
    X, y = TRAIN
    t = (X["x0"] + X["x7"] > 0).astype(int)
    panel = stability.PermutationBaseline().fit_panel(X.assign(y=y, t=t), "y", "t")
    views = stability.compare_views(panel, logistic_result).set_index("feature")
    assert views["label"][["x0", "x6", "x7"]].tolist() == ["marginal only", "model only", "agree"]
    stability.print_report(logistic_result)
    assert "drift was not tested" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SHAPStability(LogisticRegression()).fit(*TRAIN), "returns a new model"),
        (lambda: SHAPStability(cache(LogisticRegression)).fit(*TRAIN), "on each call"),
        (lambda: SHAPStability(make_small_booster).fit(TRAIN[0][:100], TRAIN[1][:100]), "min_pool"),
        (lambda: SHAPStability(make_small_booster).fit(*TRAIN, [2600]), "from 10 to 2500"),
        (lambda: SHAPStability(make_small_booster).fit(TRAIN[0], TRAIN[1][1:]), "unequal lengths"),
        (
            lambda: SHAPStability(make_small_booster, explainer=lambda *_: [1]).fit(*TRAIN),
            "each row",
        ),
        (
            lambda: TrainHoldoutStability(make_small_booster).compare(*TRAIN, SHIFTED[0][["x0"]]),
            "'x1'",
        ),
        (
            lambda: TrainHoldoutStability(make_small_booster).compare(*TRAIN, SHIFTED[0][:5]),
            "at least 20",
        ),
    ],
)
def test_model_analysers_reject_invalid_arguments(call, message):
    with pytest.raises(BinwrightError, match=message):
        call()


@pytest.mark.parametrize("slope", [0.5, 2])
@pytest.mark.parametrize("seed", range(3))
def test_complete_reversal_gets_the_worst_grade(slope, seed):
    rng = np.random.default_rng(seed)

    def generate_rows(signed_slope):
        X = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["signal", "noise"])
        return X, signed_slope * X["signal"] > rng.logistic(size=2000)

    analyser = TrainHoldoutStability(LogisticRegression, explainer=explain_linear)
    train = generate_rows(slope)
    result = analyser.compare(*train, *generate_rows(-slope))
    assert result["drift_grade"] == "F"
    assert result.feature_drift.query("direction_flipped")["feature"].tolist() == ["signal"]
    assert analyser.compare(*train, *generate_rows(slope)).drift_grade in "AB"
