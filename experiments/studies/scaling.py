"""Scaling: the time of a fit as rows, candidate cuts, levels and columns grow."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import binwright as bw
from binwright.base.arrays import Floats, Ints
from binwright.benchmark.runs import apply_time_limit
from binwright.benchmark.tasks import Row, Tasks
from experiments import peer
from experiments.studies import compared_methods
from experiments.studies.compared_methods import (
    DEFAULT,
    PEER,
    TIME_LIMIT,
    reached_time_limit,
    run_timed,
)
from experiments.studies.setting import Setting

SIZES = {
    "rows": (1000, 10_000, 100_000, 1_000_000),
    "candidates": (16, 32, 64, 256, 1000),
    "levels": (10, 100, 1000, 10_000),
    "columns": (4, 16, 64, 256),
}
# The rows of the other axes.
ROWS = {"candidates": 50_000, "levels": 200_000, "columns": 5000}
SAMPLES = 3


def tasks(setting: Setting) -> Tasks:
    numerical = compared_methods.get_methods("numerical")
    methods_by_axis = {
        "rows": list(numerical),
        "candidates": [name for name, method in numerical.items() if method.capabilities.exact],
        "levels": list(compared_methods.get_methods("categorical")),
        "columns": [DEFAULT],
    }
    return {
        f"{axis} {method}": partial(time_sizes, setting, axis, method)
        for axis, methods in methods_by_axis.items()
        for method in [*methods, PEER]
    }


def time_sizes(setting: Setting, axis: str, method: str) -> Iterator[Row]:
    """Time each size in ascending order, until a fit reaches its time limit or raises."""
    for step, size in enumerate(SIZES[axis][: setting.select_size(None, 1)]):
        for sample in range(setting.select_size(SAMPLES, 1)):
            row_count = setting.select_size(ROWS.get(axis, size), 500)
            x, y = _make_sample(setting.rng("scaling", axis, size, sample), axis, size, row_count)
            keys = {"axis": axis, "method": method, "size": size, "sample": sample}
            try:
                fitted, seconds = run_timed(
                    _make_fit_call(axis, method, size, x, y), is_warm=step + sample > 0
                )
            except bw.ColumnError as error:
                yield keys | {"outcome": "stopped" if reached_time_limit(error) else "refused"}
                return
            stopped = axis != "columns" and reached_time_limit(fitted)
            yield keys | {"outcome": "stopped" if stopped else "done", "seconds": seconds}
            if stopped:
                return


def _make_sample(
    rng: np.random.Generator, axis: str, size: int, row_count: int
) -> tuple[object, Ints]:
    def sample_target(effect: Floats) -> Ints:
        return (rng.random(row_count) < expit(0.7 * effect - 2)).astype(np.int64)

    if axis == "levels":
        codes = rng.integers(size, size=row_count)
        names = pd.array([f"level {code}" for code in range(size)], dtype="str")
        return pd.Series(names.take(codes)), sample_target(rng.normal(size=size)[codes])
    signal = rng.normal(size=row_count)
    if axis == "columns":
        noisy = signal[:, None] * rng.random(size) + rng.normal(size=(row_count, size))
        return pd.DataFrame(noisy).add_prefix("x"), sample_target(signal)
    return signal, sample_target(signal)


def _make_fit_call(axis: str, method: str, size: int, x: object, y: Ints) -> Callable[[], object]:
    if axis == "columns":
        binner = bw.WoEBinner(n_jobs=1, **peer.BINWRIGHT_OPTIONS)
        return partial(
            (peer.make_process(x, **peer.OPTBINNING_OPTIONS) if method == PEER else binner).fit,
            x,
            y,
        )
    if method == PEER:
        grid = {"prebinning_method": "quantile", "max_n_prebins": size, "min_prebin_size": 1e-6}
        options = peer.OPTBINNING_OPTIONS | (grid if axis == "candidates" else {})
        return partial(peer.fit_column, x, y, time_limit=TIME_LIMIT, **options)
    options = peer.BINWRIGHT_OPTIONS | ({"candidates": size} if axis == "candidates" else {})
    return partial(
        bw.fit,
        x,
        y,
        method=apply_time_limit(compared_methods.get_methods()[method], TIME_LIMIT),
        **options,
    )
