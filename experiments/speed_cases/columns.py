"""Cases on one or two columns."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import binwright as bw
from experiments import bench_heuristics, bench_shapes, bench_surfaces, peer
from experiments.speed_cases.case import Case, TimedCall

# binwright's options and the equivalent optbinning options.
SETTINGS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    **{
        f"trend {trend}": (
            {"trend": trend},
            {"monotonic_trend": None if trend == "none" else trend},
        )
        for trend in ("auto", "ascending", "descending", "peak", "valley", "none")
    },
    "p-value limit": ({"max_pvalue": 0.001}, {"max_pvalue": 0.001}),
    "rate gap": ({"min_rate_gap": 0.06}, {"min_event_rate_diff": 0.06}),
    "minimum events": ({"min_events": 20}, {"min_bin_n_event": 20}),
    "largest share": ({"max_share": 0.3}, {"max_bin_size": 0.3}),
    "special values": ({"special": [0, -1]}, {"special_codes": [0, -1]}),
    "10 bins": ({"max_bins": 10}, {"max_n_bins": 10}),
    "Hellinger": ({"objective": "hellinger"}, {"divergence": "hellinger"}),
}


def make_sample(row_count: int, seed: int = 7) -> tuple[Any, Any]:
    """A skewed amount whose risk falls, and then rises a little."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=row_count)
    y = rng.random(row_count) < 1 / (1 + np.exp(1.4 + 0.6 * z - 0.1 * z**2))
    return np.exp(8 + z), y.astype(np.int64)


def make_text_levels(x: Any, level_count: int) -> Any:
    """Text levels of unequal size that carry some of the signal of `x`."""
    noisy = np.log(x) + np.random.default_rng(0).normal(size=len(x))
    return pd.Series(pd.cut(noisy, level_count, labels=False)).astype(str).radd("code ")


def generate_inputs(row_count: int) -> Iterator[tuple[str, Any, Any]]:
    x, y = make_sample(row_count)
    yield "float64", x, y
    yield "ties", x.round(-3), y
    yield "100 values", np.floor(pd.Series(x).rank(pct=True).to_numpy() * 100), y
    yield "sorted", np.sort(x), y[np.argsort(x)]
    yield "float32", x.astype(np.float32), y
    yield "integers", x.astype(np.int64), y
    yield "mostly missing", np.where(np.arange(row_count) % 5, np.nan, x), y
    yield "list", x.tolist(), y.tolist()
    for name, convert in ("pandas", pd.Series), ("Polars", pl.Series), ("Arrow", pa.array):
        yield f"{name} numbers", convert(x), convert(y)
        yield f"{name} text", convert(make_text_levels(x, 30)), convert(y)
    yield "category", make_text_levels(x, 30).astype("category"), y
    yield "object text", make_text_levels(x, 30).to_numpy(object), y
    yield "NumPy text", make_text_levels(x, 30).to_numpy(str), y
    yield (
        f"{min(row_count // 10, 5000):,} levels",
        make_text_levels(x, min(row_count // 10, 5000)),
        y,
    )


def convert_for_peer(column: Any) -> Any:
    """optbinning takes lists, NumPy and pandas; converting the others is not charged to it."""
    return np.asarray(column) if isinstance(column, pl.Series | pa.Array) else column


def make_conversion_floor(*columns: Any) -> tuple[str, TimedCall] | None:
    """Return the conversion of `columns` to typed arrays, unless they are such already."""
    if isinstance(columns[0], list):
        return "list to array", lambda: [np.fromiter(column, float) for column in columns]
    if isinstance(columns[0], np.ndarray) and columns[0].dtype == object:
        return "hashing the strings", partial(pd.factorize, columns[0])
    if isinstance(columns[0], pl.Series) and columns[0].dtype == pl.String:
        return "Polars to Arrow", lambda: [pa.chunked_array(column) for column in columns]
    return None


def generate_column_cases(row_count: int) -> Iterator[Case]:
    for name, x, y in generate_inputs(row_count):
        peer_x, peer_y = convert_for_peer(x), convert_for_peer(y)
        fit = partial(bw.fit, x, y, **peer.BINWRIGHT_OPTIONS)
        fit_peer = partial(peer.fit_column, peer_x, peer_y, **peer.OPTBINNING_OPTIONS)
        yield Case(f"fit, {name}", fit, fit_peer, floor=make_conversion_floor(x, y))
        transforms = partial(fit().transform, x), partial(fit_peer().transform, peer_x)
        yield Case(f"transform, {name}", *transforms, floor=make_conversion_floor(x))
        for output, metric in (("bin", "bins"), ("index", "indices")) * (name == "float64"):
            outputs = partial(transforms[0], output), partial(transforms[1], metric)
            labels = np.array(fit().layout.labels, object)
            take_labels = partial(labels.take, transforms[0]("index"))
            floor = ("indexing the labels", take_labels) if output == "bin" else None
            yield Case(f"transform to {output}", *outputs, floor=floor)
    x, y = make_sample(row_count)
    fit = partial(bw.fit, x, y, **peer.BINWRIGHT_OPTIONS)
    fit_peer = partial(peer.fit_column, x, y, **peer.OPTBINNING_OPTIONS)
    for name, (options, peer_options) in SETTINGS.items():
        yield Case(f"fit, {name}", partial(fit, **options), partial(fit_peer, **peer_options))
    yield Case("fit, defaults", partial(bw.fit, x, y), partial(peer.fit_column, x, y))
    weights = np.random.default_rng(0).uniform(0.5, 2, row_count)
    yield Case("fit, weights", partial(fit, weights=weights), partial(fit_peer, weights))


def generate_method_cases(row_count: int) -> Iterator[Case]:
    for kind, x, y in bench_heuristics.generate_columns(row_count):
        fit_peer = partial(peer.fit_column, x, y, max_n_bins=6, min_bin_size=0.05)
        for method in "sab", "ga":
            yield Case(
                f"{method}, {kind}", partial(bw.fit, x, y, method=method), fit_peer, target=5
            )


def generate_option_cases(row_count: int) -> Iterator[Case]:
    """Options that optbinning lacks, against the default fit of the same column."""
    x, y = make_sample(row_count)
    rng, levels = np.random.default_rng(3), make_text_levels(x, 12)
    groups, clusters = rng.integers(4, size=row_count), rng.integers(row_count // 3, size=row_count)
    cases: dict[str, tuple[Any, dict[str, Any]]] = {
        "fixed cuts": (x, {"fixed_cuts": [3000]}),
        "cut step": (x, {"cut_step": 50}),
        "bin penalty": (x, {"bin_penalty": 0.005}),
        "periods": (x, {"period": groups, "max_reversal_z": 2}),
        "clusters": (x, {"cluster": clusters}),
        "frequency weights": (x, {"weights": groups + 1, "weight_kind": "frequency"}),
        "parity": (x, {"strata": groups, "constraints": [bw.DemographicParity(max_gap=0.05)]}),
        "ordinal": (levels, {"order": [f"code {index}" for index in range(12)]}),
        "amounts as text": (pd.Series(x.round(-1)).map("${:,.2f}".format), {}),
    }
    fit_default = partial(bw.fit, x, y)
    for name, (column, options) in cases.items():
        fit = partial(bw.fit, column, y, **options)
        yield Case(f"fit, {name}", fit, fit_default, "the default fit", None)


def generate_target_cases(row_count: int) -> Iterator[Case]:
    x, y = make_sample(row_count)
    rng = np.random.default_rng(5)
    second_x, amounts = rng.gamma(2 + y), np.log(x) + rng.standard_t(5, row_count)
    classes = np.searchsorted([7, 8.5], amounts)
    fit = partial(bw.fit, x, min_share=0.05)
    for target_type, target in ("continuous", amounts), ("multiclass", classes):
        fit_peer = partial(peer.fit_nonbinary, x, target, target_type, "auto")
        fit_target = partial(fit, target, target_type=target_type)
        yield Case(f"fit, {target_type}", fit_target, fit_peer, target=25)
        fit_binner = partial(bw.TargetBinner(target_type=target_type).fit, {"x": x}, target)
        yield Case(f"TargetBinner.fit, {target_type}", fit_binner, fit_peer)
    fit_peer = partial(bench_shapes.fit_peer, x, y, "convex")
    yield Case("fit, convex", partial(fit, y, trend="convex"), fit_peer, target=25)
    fit_2d = partial(bw.fit_2d, x, second_x, y, max_bins=6, min_share=0.05)
    yield Case("fit_2d", fit_2d, partial(bench_surfaces.fit_peer_rectangles, x, second_x, y))
    for target_type, target, trend in (
        ("binary", y, "descending"),
        ("continuous", amounts, "ascending"),
    ):
        yield Case(
            f"fit_piecewise, {target_type}",
            partial(bw.fit_piecewise, x, target, target_type=target_type, trend=trend),
            partial(bench_surfaces.fit_peer_piecewise, x, target, target_type, trend),
            target=3,
        )
