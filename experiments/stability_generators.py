"""Tables with a known answer, for measuring `binwright.stability`.

A generator takes `(rng, row_count)` and returns a frame with the feature `x`, the target `y` and
the period `t`. Those whose names end in `_UNTUNED` were written after the method was fixed.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator

type FeatureSampler = Callable[[Generator, int], np.ndarray]
type TableGenerator = Callable[[Generator, int], pd.DataFrame]

PERIOD_COUNT = 4


def make_equal_periods(row_count: int, period_count: int = PERIOD_COUNT) -> np.ndarray:
    return np.arange(row_count) * period_count // row_count


def make_frame(rng: Generator, x, log_odds, t=None) -> pd.DataFrame:
    y = (rng.logistic(size=len(x)) < log_odds).astype(np.int64)
    return pd.DataFrame({"x": x, "y": y, "t": make_equal_periods(len(x)) if t is None else t})


def make_stable_generator(
    sample_feature: FeatureSampler,
    slope: float = 1.0,
    intercept: float = -1.5,
    t: FeatureSampler | None = None,
) -> TableGenerator:
    """Independent rows, whose risk follows the feature's rank."""

    def generate_table(rng: Generator, row_count: int) -> pd.DataFrame:
        x = sample_feature(rng, row_count)
        score = (pd.Series(x).rank(pct=True).fillna(0.7).to_numpy() - 0.5) * 12**0.5
        return make_frame(rng, x, intercept + slope * score, t and t(rng, row_count))

    return generate_table


def sample_normal(rng: Generator, row_count: int) -> np.ndarray:
    return rng.normal(size=row_count)


def _replace_randomly(rng: Generator, x: np.ndarray, share: float, value) -> np.ndarray:
    return np.where(rng.random(len(x)) < share, value, x)


def _sample_levels(rng: Generator, row_count: int, level_count: int) -> np.ndarray:
    shares = 1 / np.arange(1, level_count + 1)
    return rng.choice(level_count, row_count, p=shares / shares.sum()).astype(str)


CLEAN: dict[str, TableGenerator] = {
    "normal": make_stable_generator(sample_normal),
    "no signal": make_stable_generator(sample_normal, slope=0),
    "strong signal": make_stable_generator(sample_normal, slope=3),
    "3% events": make_stable_generator(sample_normal, intercept=-3.9),
    "lognormal": make_stable_generator(lambda rng, row_count: rng.lognormal(size=row_count)),
    "exponential": make_stable_generator(lambda rng, row_count: rng.exponential(size=row_count)),
    "Student t(3)": make_stable_generator(lambda rng, row_count: rng.standard_t(3, row_count)),
    "uniform": make_stable_generator(lambda rng, row_count: rng.random(row_count)),
    "counts": make_stable_generator(lambda rng, row_count: rng.poisson(2, row_count)),
    "binary": make_stable_generator(lambda rng, row_count: rng.integers(2, size=row_count)),
    "zero-inflated": make_stable_generator(
        lambda rng, row_count: _replace_randomly(rng, rng.gamma(2, size=row_count), 0.6, 0)
    ),
    "20% missing": make_stable_generator(
        lambda rng, row_count: _replace_randomly(rng, sample_normal(rng, row_count), 0.2, np.nan)
    ),
    "8 levels": make_stable_generator(lambda rng, row_count: _sample_levels(rng, row_count, 8)),
}


def _generate_u_shaped(rng: Generator, row_count: int) -> pd.DataFrame:
    x = sample_normal(rng, row_count)
    return make_frame(rng, x, x**2 - 2.5)


CLEAN_UNTUNED: dict[str, TableGenerator] = {
    "Cauchy": make_stable_generator(lambda rng, row_count: rng.standard_cauchy(row_count)),
    "Pareto": make_stable_generator(lambda rng, row_count: rng.pareto(1.2, row_count)),
    "heaped amounts": make_stable_generator(
        lambda rng, row_count: np.round(rng.lognormal(9, 0.7, row_count), -3)
    ),
    "capped at 1": make_stable_generator(
        lambda rng, row_count: np.minimum(rng.gamma(2, 0.3, row_count), 1)
    ),
    "piled at both ends": make_stable_generator(
        lambda rng, row_count: rng.beta(0.5, 0.5, row_count)
    ),
    "95% missing": make_stable_generator(
        lambda rng, row_count: _replace_randomly(rng, sample_normal(rng, row_count), 0.95, np.nan)
    ),
    "60 levels": make_stable_generator(
        lambda rng, row_count: _sample_levels(rng, row_count, 60), slope=0.3
    ),
    "U-shaped risk": _generate_u_shaped,
    "24 periods": make_stable_generator(
        sample_normal, t=lambda rng, row_count: make_equal_periods(row_count, 24)
    ),
    "doubling periods": make_stable_generator(
        sample_normal, t=lambda rng, row_count: np.minimum(rng.geometric(0.5, row_count), 8)
    ),
}


def _make_drifting_generator(
    change: Callable[[Generator, np.ndarray, np.ndarray], np.ndarray],
) -> TableGenerator:
    """A normal predictor, recorded differently in each period."""

    def generate_table(rng: Generator, row_count: int) -> pd.DataFrame:
        x = sample_normal(rng, row_count)
        return make_frame(rng, change(rng, x, make_equal_periods(row_count)), x - 1.5)

    return generate_table


def _make_varying_slope_generator(*slopes: float) -> TableGenerator:
    def generate_table(rng: Generator, row_count: int) -> pd.DataFrame:
        x = sample_normal(rng, row_count)
        return make_frame(rng, x, np.take(slopes, make_equal_periods(row_count)) * x - 1.5)

    return generate_table


def _generate_new_level(rng: Generator, row_count: int) -> pd.DataFrame:
    is_new = (make_equal_periods(row_count) == 3) & (rng.random(row_count) < 0.15)
    return make_frame(rng, np.where(is_new, "new", _sample_levels(rng, row_count, 6)), -1.5)


def _generate_risky_segment(rng: Generator, row_count: int) -> pd.DataFrame:
    in_segment = rng.random(row_count) < 0.05
    return make_frame(rng, sample_normal(rng, row_count) + 8 * in_segment, 1.5 * in_segment - 1.5)


UNSTABLE_UNTUNED: dict[str, TableGenerator] = {
    "spread grows by half": _make_drifting_generator(
        lambda rng, x, t: x * np.where(t >= 2, 1.5, 1)
    ),
    "creep of 0.1 sd a period": _make_drifting_generator(lambda rng, x, t: x + 0.1 * t),
    "one period 0.4 sd off": _make_drifting_generator(lambda rng, x, t: x + 0.4 * (t == 1)),
    "missing goes from 5% to 15%": _make_drifting_generator(
        lambda rng, x, t: _replace_randomly(rng, x, np.where(t >= 2, 0.15, 0.05), np.nan)
    ),
    "rounded in the last period": _make_drifting_generator(
        lambda rng, x, t: np.where(t == 3, np.rint(x), x)
    ),
    "signal lost in one period": _make_varying_slope_generator(1, 1, 1, 0),
    "signal halves": _make_varying_slope_generator(1, 1, 0.5, 0.5),
    "a new level": _generate_new_level,
    "a risky 5% segment": _generate_risky_segment,
}

# Features that are neither clipped nor truncated.
UNCENSORED: dict[str, FeatureSampler] = {
    "normal": sample_normal,
    "lognormal": lambda rng, row_count: rng.lognormal(size=row_count),
    "exponential": lambda rng, row_count: rng.exponential(size=row_count),
    "Student t(3)": lambda rng, row_count: rng.standard_t(3, row_count),
    "counts": lambda rng, row_count: rng.poisson(6, row_count),
    "counts from 1": lambda rng, row_count: rng.geometric(0.2, row_count),
    "rounded scores": lambda rng, row_count: np.rint(rng.normal(680, 50, row_count)),
}


def sample_clipped(rng: Generator, row_count: int) -> np.ndarray:
    """The top 2% set to a cap."""
    x = sample_normal(rng, row_count)
    return np.minimum(x, np.quantile(x, 0.98))


def sample_truncated(rng: Generator, row_count: int) -> np.ndarray:
    """The lowest 5% never recorded."""
    return np.sort(sample_normal(rng, round(row_count / 0.95)))[-row_count:]


def generate_model_table(
    rng: Generator, row_count: int, top_slope: float = 1.5, shift: float = 0.0
):
    """Eight normal features, of which four predict; the first is the strongest."""
    X = rng.normal(size=(row_count, 8))
    X[:, 0] += shift
    y = rng.logistic(size=row_count) < X[:, :4] @ [top_slope, 1, 0.7, 0.4] - 1.5
    return pd.DataFrame(X).add_prefix("x"), y.astype(np.int64)
