import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binwright import BinwrightError, BinwrightWarning
from binwright.stability import (
    BootstrapStability,
    ImbalanceError,
    MetaBootstrap,
    PermutationBaseline,
    SplitStrategy,
)

ROW_INDICES = np.arange(2000)


@pytest.mark.parametrize(
    ("replaced_columns", "message"),
    [
        ({"y": ROW_INDICES % 3}, "'y' has 3 classes"),
        ({"y": np.where(ROW_INDICES < 5, np.nan, ROW_INDICES % 2)}, "'y' is missing .* in 5 rows"),
        ({"y": 1}, "one class"),
        ({"steady": 4.0}, "'steady': the column is constant"),
        ({"steady": np.nan}, "every value is missing"),
        ({"steady": ROW_INDICES.astype(str)}, "every level has under 1%"),
        ({"t": np.where(ROW_INDICES < 3, np.nan, ROW_INDICES % 2)}, "'t' is missing in 3 rows"),
        ({"t": 1}, "at least 2 periods"),
        ({"t": pd.Timestamp("2020-03-01")}, "when grouped by year"),
        ({"t": ROW_INDICES % 501}, "501 labels"),
    ],
)
def test_invalid_column_error_names_cause(drift_table, replaced_columns, message):
    with pytest.raises(ValueError, match=message):
        BootstrapStability().fit(drift_table.assign(**replaced_columns), "steady", "y", "t")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["stedy"], {}, "did you mean 'steady'"),
        (["y", "y"], {}, "is the target"),
        (["steady", "y", "y"], {}, "different columns"),
        (["steady"], {"event": 1}, "needs target_col"),
        (["steady"], {"period_unit": "year"}, "needs period_col"),
        (["steady", "y", "t"], {"period_unit": "year"}, "holds no dates"),
        (["steady"], {"special": {"stedy": [1]}}, "unknown column"),
    ],
)
def test_fit_rejects_invalid_arguments(drift_table, arguments, options, message):
    with pytest.raises(BinwrightError, match=message):
        BootstrapStability().fit(drift_table, *arguments, **options)


@pytest.mark.parametrize(
    "setting",
    [
        {"resample_frac": 0},
        {"n_bins": 2.5},
        {"significance": 5},
        {"alpha_bounds": (1, 0.5)},
        {"extrapolate_to": 500},
        {"random_state": -1},
        {"metric_weights": [1, 2]},
    ],
)
def test_invalid_setting_error_names_parameter(setting):
    with pytest.raises(BinwrightError, match=next(iter(setting))):
        BootstrapStability(**setting)


def test_fit_rejects_fewer_rows_than_min_pool(drift_table):
    with pytest.raises(BinwrightError, match="49 rows, fewer than min_pool=50"):
        BootstrapStability().fit(drift_table[:49], "steady")


@pytest.mark.parametrize(
    ("events", "severity", "min_minority_count"),
    [
        (200, "none", 20),
        (1800, "none", 20),
        (100, "moderate", 30),
        (1920, "severe", 40),
        (19, "critical", 60),
    ],
)
def test_imbalance_excludes_small_pools(drift_table, events, severity, min_minority_count):
    table, share = drift_table.assign(y=events > ROW_INDICES), min(events, 2000 - events) / 2000
    if share < 0.05:
        with pytest.raises(ImbalanceError, match="allow_imbalance=True"):
            BootstrapStability().fit_panel(table, "y")
        with pytest.warns(BinwrightWarning, match="minority class"):
            result = BootstrapStability(allow_imbalance=True).fit(table, "steady", "y")
    else:
        result = BootstrapStability().fit(table, "steady", "y")
    all_sizes = BootstrapStability().fit(table, "steady").learning_curves["ks"].pool_sizes
    assert result.meta.imbalance_severity == severity
    assert (
        result.learning_curves["ks"].pool_sizes.tolist()
        == all_sizes[all_sizes * share >= min_minority_count].tolist()
    )
    assert PermutationBaseline().fit(table, "steady", "y").volume_score == result.volume_score


def test_panel_skips_invalid_feature_with_reason(drift_table):
    table = drift_table.assign(flat=1, when=pd.Timestamp("2020-01-01"))
    with pytest.warns(BinwrightWarning, match="skipped column"):
        panel = BootstrapStability().fit_panel(table, "y", feature_cols=["flat", "grade", "when"])
    assert list(panel.results) == ["grade"]
    assert panel.skipped["flat"] == "the column is constant"
    assert "dates" in panel.skipped["when"]


EXTREME_VALUES = st.sampled_from(
    [np.nan, np.inf, -np.inf, -9.0, 0.0, 1e308, -1e308, 5e-324, 1.0, 2.0]
)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(EXTREME_VALUES, st.booleans(), st.integers(0, 3)), min_size=2, max_size=30),
    st.sampled_from(SplitStrategy),
)
def test_small_tables_with_extreme_values_give_finite_scores(rows, strategy):
    table = pd.DataFrame([*rows, (np.nan, False, 0), (-9.0, True, 1)], columns=["x", "y", "t"])
    analyser = BootstrapStability(
        min_pool=2, min_events=0, imbalance_threshold=0, n_permutations=19, significance=0.5
    )
    result = analyser.fit(table, "x", "y", "t", [-9])
    assert np.isfinite(
        [result.complexity_score, result.volume_score, *result.woe_profiles["sd_woe"]]
    ).all()
    assert all(np.isfinite(curve.means).all() for curve in result.learning_curves.values())
    meta = MetaBootstrap(3, strategy, analyser).fit(table, "x", "y", "t", [-9])
    assert np.isfinite([meta.ci_lower, meta.ci_upper]).all()


def test_import_loads_no_plotting_model_or_solver_library():
    slow_modules = {
        "matplotlib",
        "lightgbm",
        "shap",
        "sklearn",
        "scipy.stats",
        "cvxpy",
        "pyomo",
        "duckdb",
    }
    script = (
        "import sys, binwright; binwright.stability.to_csv; "
        f"print({slow_modules} & {{*sys.modules}})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
