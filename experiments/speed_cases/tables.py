"""Cases on tables in memory."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import binwright as bw
from binwright import benchmark
from experiments import bench_large, bench_scorecard, boosted_models, peer
from experiments.speed_cases.case import Case
from experiments.speed_cases.columns import make_sample, make_text_levels


def make_table(row_count: int, column_count: int) -> tuple[pd.DataFrame, Any]:
    x, y = make_sample(row_count)
    noise = np.random.default_rng(1).lognormal(0, 2, size=(column_count, row_count))
    columns = (
        make_text_levels(x * factor, 12) if index % 5 == 4 else x * factor
        for index, factor in enumerate(noise)
    )
    return pd.DataFrame({f"c{index}": column for index, column in enumerate(columns)}), y


def generate_table_cases(row_count: int, column_count: int) -> Iterator[Case]:
    X, y = make_table(row_count, column_count)
    binner = bw.WoEBinner(**peer.BINWRIGHT_OPTIONS).fit(X, y)
    process = peer.make_process(X, **peer.OPTBINNING_OPTIONS).fit(X, y)
    fit_peer, transform_peer = partial(process.fit, X, y), partial(process.transform, X)
    for name, frame in ("pandas", X), ("Polars", pl.from_pandas(X)), ("Arrow", pa.table(X)):
        yield Case(f"WoEBinner.fit, {name}", partial(binner.fit, frame, y), fit_peer)
        floor = "selecting the columns", partial(select_columns, frame, list(X))
        transform = partial(binner.transform, frame)
        yield Case(f"WoEBinner.transform, {name}", transform, transform_peer, floor=floor)

    def bin_and_report() -> object:
        return process.fit_transform(X, y), process.transform(X, metric="bins"), process.summary()

    obwoe = partial(bw.obwoe, X.assign(y=y), "y", max_bins=5, progress=False, trace=False)
    yield Case("obwoe, dplc", partial(obwoe, method="dplc"), bin_and_report)
    if column_count < 100:
        yield Case("obwoe, auto", obwoe, partial(peer.make_process(X).fit, X, y), target=1)
        card = bw.Scorecard(**peer.BINWRIGHT_OPTIONS).fit(X, y)
        peer_card = peer.make_scorecard(X, **peer.OPTBINNING_OPTIONS).fit(X, y)
        yield Case("Scorecard.fit", partial(card.fit, X, y), partial(peer_card.fit, X, y))
        yield Case("Scorecard.points", partial(card.points, X), partial(peer_card.score, X))


def select_columns(frame: Any, names: list[str]) -> list[Any]:
    return [frame[name] for name in names]


def generate_width_cases(row_count: int, column_count: int) -> Iterator[Case]:
    """Correlated columns, against a tenth of them and against binning them."""
    X, y = bench_scorecard.make_wide_table(row_count, column_count)
    fit, narrow_X = bw.Scorecard().fit, X[:, : column_count // 10]
    calls = partial(fit, X, y), partial(fit, narrow_X, y)
    yield Case("Scorecard.fit", *calls, "a tenth of the columns", 1 / 13)
    calls = partial(bw.screen, X, y), partial(bw.WoEBinner().fit, X, y)
    yield Case("screen", *calls, "`WoEBinner.fit`", None)


def make_loans(row_count: int, seed: int = 41) -> tuple[pd.DataFrame, Any]:
    X = bench_large.make_loans(row_count, seed).to_pandas()
    return X, X.pop("bad").to_numpy()


def generate_card_cases(row_count: int) -> Iterator[Case]:
    """The joint card, and the uses of a fitted card against scoring the same rows."""
    X, y = make_loans(row_count)
    fit_boosted = partial(boosted_models.make_lightgbm().fit, X, y)
    for name, options in ("", {}), (", interactions", {"interactions": 2}):
        fit = partial(bw.JointScorecard(n_jobs=1, **options).fit, X, y)
        yield Case(f"JointScorecard.fit{name}", fit, fit_boosted, "LightGBM", None)
    card, challenger = bw.Scorecard().fit(X, y), bw.JointScorecard().fit(X, y)
    compute_points, row = partial(card.points, X), X[:1]
    calls = {
        "JointScorecard.points": partial(challenger.points, X),
        "reasons": partial(card.reasons, X),
        "compute_gains": partial(card.compute_gains, X, y, gain=1, loss=8),
        "calibrate_rate": partial(card.calibrate_rate, X, 0.05),
        "fit_grades": partial(card.fit_grades, X, y),
        "compare_scorecards": partial(bw.compare_scorecards, card, challenger, X, y),
        "infer_rejects": partial(bw.infer_rejects, card, X, y, X[: row_count // 4]),
        "find_counterfactual": partial(card.find_counterfactual, row, card.points(row)[0] + 10),
        "monitor": partial(card.monitor, X, y),
        "report": partial(card.report, X, y),
        "to_sql": partial(card.to_sql, "loans"),
        "to_pmml": card.to_pmml,
        "to_json and from_json": lambda: bw.Scorecard.from_json(card.to_json()),
    }
    for label, call in calls.items():
        yield Case(label, call, compute_points, "`Scorecard.points`", None)


def generate_analysis_cases(row_count: int) -> Iterator[Case]:
    """Analyses that fit many times, against one fit of the same columns."""
    X, y = make_loans(row_count)
    X = X[["income", "arrears", "region"]]
    frame = X.assign(y=y, period=np.arange(row_count) % 4)
    methods, encode = ["dplc", "gmb", "mob"], bw.WoEEncoder().fit_transform

    def run_study() -> object:
        return benchmark.run_study(benchmark.make_instances(X, y, name="loans"), methods=methods)

    calls = {
        "screen": partial(bw.screen, X, y),
        "WoEEncoder.fit_transform, with a continuous column": partial(encode, X, y),
        "compare, 3 methods": lambda: [bw.compare(X[name], y, methods) for name in X],
        "run_study, 3 methods": run_study,
        "stability": partial(bw.stability.BootstrapStability().fit_panel, frame, "y", "period"),
    }
    fit = partial(bw.WoEBinner().fit, X, y)
    for label, call in calls.items():
        yield Case(label, call, fit, "`WoEBinner.fit`", None)
    levels = X[["arrears", "region"]]
    encoders = partial(encode, levels, y), partial(bw.WoEBinner().fit_transform, levels, y)
    yield Case("WoEEncoder.fit_transform", *encoders, "`WoEBinner.fit_transform`", None)
