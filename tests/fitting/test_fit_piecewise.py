"""`bw.fit_piecewise` against row-level convex programs, and its result's outputs."""

import json
from itertools import combinations

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from matplotlib.figure import Figure

import binwright as bw
from binwright.fitting.piecewise.clipping import clip_function
from experiments.bench_surfaces import compare_piecewise

KNOTS = [-2.0, -1.0, -0.2, 0.5, 1.2, 2.0]
SHAPES = ["ascending", "descending", "peak", "valley", "convex", "concave"]
TARGET_TYPES = ["binary", "continuous"]


def make_rows(target_type, row_count=600, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=row_count).round(2)
    latent = np.sin(2.5 * x) + x / 3 + rng.logistic(size=row_count)
    return x, (latent > 0.5).astype(int) if target_type == "binary" else latent


def build_basis(x, knots):
    return np.transpose([np.interp(x, knots, unit) for unit in np.eye(len(knots))])


def has_shape(knots, values, shape):
    rises = np.diff(values) * (-1 if shape in {"descending", "valley", "concave"} else 1)
    if shape in {"convex", "concave"}:
        return (np.diff(rises / np.diff(knots)) > -1e-6).all()
    signs = np.sign(rises[rises != 0])
    return (np.diff(signs) <= 0).all() if shape in {"peak", "valley"} else (signs > 0).all()


def solve_on_rows(x, y, weights, target_type, shape):
    """Return the best knot values, from exponential-cone or least-squares programs on the rows."""
    values = cp.Variable(len(KNOTS))
    fitted = build_basis(x, KNOTS) @ values
    if target_type == "binary":
        y = y + (np.average(y, weights=weights) - y) / (weights.sum() + 1)
        objective = weights @ cp.logistic(fitted) - (weights * y) @ fitted
    else:
        objective = weights @ cp.square(fitted - y)
    slopes = cp.diff(values) / np.diff(KNOTS)
    slopes *= -1 if shape in {"descending", "valley", "concave"} else 1
    alternatives = [slopes]
    if shape in {"convex", "concave"}:
        alternatives = [cp.diff(slopes)]
    elif shape in {"peak", "valley"}:
        alternatives = [
            cp.multiply(np.sign(turn - 0.5 - np.arange(5)), slopes) for turn in range(6)
        ]
    solutions = [
        (cp.Problem(cp.Minimize(objective), [terms >= 0]).solve("CLARABEL"), values.value.tolist())
        for terms in alternatives
    ]
    return min(solutions)[1]


@pytest.mark.parametrize("target_type", TARGET_TYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_given_knots_equal_a_program_on_the_rows(target_type, shape):
    x, y = make_rows(target_type, 250)
    weights = np.random.default_rng(1).integers(1, 4, len(x))
    options = {"weights": weights, "weight_kind": "frequency", "knots": KNOTS, "trend": shape}
    binning = bw.fit_piecewise(x, y, target_type=target_type, **options)
    expected = solve_on_rows(x, y, weights, target_type, shape)
    assert binning.knot_values == pytest.approx(expected, abs=1e-3)
    assert binning.status == "optimal"
    assert has_shape(KNOTS, binning.knot_values, shape)


def test_unconstrained_fit_equals_statsmodels():
    x, y = make_rows("binary", 20_000)
    binning = bw.fit_piecewise(x, y, trend="none")
    model = sm.Logit(y, build_basis(x, binning.knots)).fit(disp=False)
    assert binning.knot_values == pytest.approx(model.params, abs=0.01)
    assert binning.value == pytest.approx((model.llf - model.llnull) / len(x), rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_knot_search_is_close_to_exhaustive_search(seed):
    x, y = make_rows("continuous", seed=seed)
    x = (3 * x.clip(-2, 2)).round()
    errors = [
        np.linalg.lstsq(build_basis(x, knots), y)[1][0] for knots in combinations(np.unique(x), 4)
    ]
    expected = 1 - min(errors) / (len(y) * y.var())
    binning = bw.fit_piecewise(
        x, y, target_type="continuous", trend="none", max_bins=3, min_share=0
    )
    assert 0.97 * expected <= binning.value <= expected + 1e-9


def test_true_knots_are_recovered_without_extra_ones():
    x = np.arange(400.0) % 40
    y = np.interp(x, [5, 17, 30], [1, 7, 8])
    binning = bw.fit_piecewise(x, y, target_type="continuous")
    assert (binning.knots, binning.trend) == ((5, 17, 30), "ascending")
    assert binning.transform(x) == pytest.approx(y)
    assert binning.value == pytest.approx(1)


@pytest.mark.parametrize("target_type", TARGET_TYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_searched_knots_satisfy_the_constraints(target_type, shape):
    x, y = make_rows(target_type)
    options = {"target_type": target_type, "trend": shape}
    binning = bw.fit_piecewise(x, y, max_bins=4, min_share=0.1, **options)
    assert has_shape(binning.knots, binning.knot_values, shape)
    assert binning.n_bins <= 4
    assert np.bincount(np.searchsorted(binning.knots[1:-1], x)).min() >= 60
    if binning.n_bins:
        refitted = bw.fit_piecewise(x, y, knots=binning.knots, **options)
        assert binning.value == pytest.approx(refitted.value, abs=1e-7)


def test_auto_trend_turns_only_on_evidence():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    assert bw.fit_piecewise(x, rng.logistic(size=2000) < x**2 - 2).trend == "valley"
    trends = [bw.fit_piecewise(x, rng.random(2000) < 0.2).trend for _ in range(30)]
    assert sum(trend in {"peak", "valley"} for trend in trends) <= 3


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1e9)])
def test_knots_do_not_depend_on_the_unit_of_the_target(scale, offset):
    x, y = make_rows("continuous")
    expected = bw.fit_piecewise(x, y, target_type="continuous")
    actual = bw.fit_piecewise(x, scale * y + offset, target_type="continuous")
    assert actual.knots == expected.knots
    assert (actual.transform(x) - offset) / scale == pytest.approx(expected.transform(x), abs=1e-5)


@pytest.mark.parametrize("target_type", TARGET_TYPES)
def test_frequency_weights_equal_shuffled_repeated_rows(target_type):
    x, y = make_rows(target_type)
    rng = np.random.default_rng(0)
    weights = rng.integers(0, 4, len(x))
    order = rng.permutation(np.repeat(np.arange(len(x)), weights))
    expected = bw.fit_piecewise(x[order], y[order], target_type=target_type)
    actual = bw.fit_piecewise(
        x, y, target_type=target_type, weights=weights, weight_kind="frequency"
    )
    assert actual.knots == expected.knots
    assert actual.knot_values == pytest.approx(expected.knot_values)


@pytest.mark.parametrize("target_type", TARGET_TYPES)
@pytest.mark.parametrize("trend", ["auto", "convex"])
@pytest.mark.parametrize(
    "x",
    [
        np.arange(200.0),  # separates the classes
        np.r_[np.arange(199.0), 1e12],
        np.r_[-np.inf, np.arange(197.0), 1.7e308, np.inf],
        np.ones(200),
        np.r_[np.zeros(100), np.full(100, np.nan)],
        np.float32(np.arange(200) // 50 / 10),
    ],
)
def test_degenerate_columns_give_finite_values(x, trend, target_type):
    y = np.r_[np.zeros(100), np.ones(99), 1 if target_type == "binary" else 1e12]
    binning = bw.fit_piecewise(x, y, target_type=target_type, trend=trend)
    assert np.isfinite(binning.transform(x)).all()
    assert binning.value >= -1e-12
    assert binning.table["count"].sum() == 200


@pytest.mark.parametrize(
    ("target_type", "output"),
    [
        ("continuous", None),
        *(("binary", name) for name in (None, "woe", "event_rate", "index", "bin")),
    ],
)
def test_sql_of_a_loaded_result_equals_the_transform(target_type, output, database):
    x, y = make_rows(target_type)
    x[:40], x[40:90] = np.nan, -9
    fitted = bw.fit_piecewise(x, y, target_type=target_type, special=[-9], trend="none")
    binning = bw.PiecewiseBinning.from_json(fitted.to_json())
    assert binning == fitted
    new_values = np.r_[x, fitted.knots, -1e9, 1e9]
    database.load_table(pd.DataFrame({"x": new_values}))
    actual = database.evaluate_expression(binning.to_sql(dialect=database.dialect, output=output))
    assert actual == pytest.approx(fitted.transform(new_values, output).tolist(), abs=1e-12)


@pytest.mark.parametrize("target_type", TARGET_TYPES)
def test_special_and_missing_values_get_their_own_mean(target_type):
    x, y = make_rows(target_type)
    x[:40], x[40:90] = np.nan, -9
    binning = bw.fit_piecewise(x, y, target_type=target_type, special=[-9, -8])
    output = "event_rate" if target_type == "binary" else "mean"
    expected = [y[:40].mean(), y[40:90].mean(), y.mean()]
    assert binning.transform([None, -9, -8], output) == pytest.approx(expected)
    ax = Figure().subplots()
    binning.plot(ax)
    assert ax.lines[1].get_ydata().tolist() == list(binning.knot_values)
    assert len(ax.get_legend().get_texts()) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trend": "ascend"}, "did you mean 'ascending'"),
        ({"target_type": "multiclass"}, "unknown target_type"),
        ({"max_bins": 31}, "max_bins must be a whole number from 1 to 30"),
        ({"knots": [1, 1]}, "two or more increasing"),
        ({"knots": [0, 50, 60]}, "too few distinct values"),
        ({"x": ["a", "b"] * 300}, "column 'x'"),
        ({"x": [None] * 600}, "every value is missing"),
    ],
)
def test_invalid_arguments_are_rejected(options, message):
    x, y = make_rows("binary")
    with pytest.raises(bw.BinwrightError, match=message):
        bw.fit_piecewise(**{"x": x, "y": y} | options)


def test_text_codes_are_special():
    binning = bw.fit_piecewise(["NOHIT", "1", "2", "3"] * 50, [0, 1, 1, 0, 1] * 40, special="NOHIT")
    assert binning.transform(["NOHIT"], "event_rate") == pytest.approx([0.6])


def test_one_line_is_allowed_beside_a_dominant_value():
    x, y = [1] * 30 + [999] * 970, [1, 1, 0] * 10 + [1] * 97 + [0] * 873
    rates = bw.fit_piecewise(x, y).transform([1, 999], "event_rate")
    assert rates == pytest.approx([2 / 3, 0.1], abs=1e-3)


def test_a_few_outliers_do_not_get_a_slope():
    binning = bw.fit_piecewise([0] * 997 + [5, 70, 9000], [0, 1] * 498 + [1] * 4)
    assert binning.n_bins == 0


def test_invalid_output_and_damaged_file_are_rejected():
    binning = bw.fit_piecewise(*make_rows("continuous"), target_type="continuous")
    with pytest.raises(bw.BinwrightError, match="unknown output 'woe'"):
        binning.transform([0], "woe")
    document = json.loads(binning.to_json()) | {"knot_values": []}
    with pytest.raises(bw.BinwrightError, match="do not match"):
        bw.PiecewiseBinning.from_json(json.dumps(document))


def test_likelihood_is_not_below_optbinning(each_real_table):
    X, y = each_real_table.X[:3000].select_dtypes("number"), each_real_table.y[:3000]
    actual, peer = compare_piecewise(X[X.nunique().idxmax()], y, "binary")
    assert actual >= peer - 1e-6


@pytest.mark.parametrize("target_type", TARGET_TYPES)
@pytest.mark.parametrize("outlier", [150, 1e12])
@pytest.mark.parametrize(
    "options",
    [{}, {"min_share": 0}, {"trend": "convex"}, {"max_bins": 1}, {"knots": [-3, 0, 100]}],
    ids=str,
)
def test_a_far_outlier_gives_no_extreme_value(target_type, outlier, options):
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=999), outlier)
    y = (rng.logistic(size=1000) < 2 * x).astype(int)
    binning = bw.fit_piecewise(x, y, target_type=target_type, **options)
    values = binning.transform([-np.inf, *x, 50, np.inf])
    low, high = (0, 1) if target_type == "continuous" else (-np.log(2200), np.log(2200))
    assert low - 1e-12 <= values.min() <= values.max() <= high + 1e-12


def test_given_knots_do_not_extrapolate_beyond_the_training_values():
    x, y = make_rows("binary")
    binning = bw.fit_piecewise(x, y, knots=[-1000, 0, 1000], trend="none")
    assert binning.knots == (x.min(), 0, x.max())
    reference = sm.Logit(y, np.column_stack([x**0, x, x.clip(0)])).fit(disp=False)
    np.testing.assert_allclose(binning.transform(x), reference.fittedvalues, atol=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_clipped_knots_interpolate_the_clipped_function(seed):
    rng = np.random.default_rng(seed)
    knots, values = np.sort(rng.random(6)), rng.permutation([0, *rng.normal(size=5) * 2])
    x = np.linspace(-1, 2, 500)
    actual = np.interp(x, *clip_function(knots, values, -1, 1))
    np.testing.assert_allclose(actual, np.interp(x, knots, values).clip(-1, 1), atol=1e-9)
