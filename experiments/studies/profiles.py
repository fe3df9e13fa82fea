"""Stability profiles: how far each method's bins move when the rows are resampled."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

import binwright as bw
from binwright.benchmark.tasks import Row, Tasks
from binwright.core.problem import Problem
from binwright.core.registry import Capabilities, Proposal
from experiments import peer
from experiments.peer import infer_kind
from experiments.studies import compared_methods
from experiments.studies.compared_methods import PEER
from experiments.studies.setting import Setting
from experiments.tables import Dataset

MAX_ROWS, RESAMPLES, MAX_LEVELS = 5000, 20, 8
MEASURES = ["rows_moved", "cut_shift", "bins_changed", "woe_spread", "iv_lost"]


@dataclass(frozen=True)
class Optbinning:
    """optbinning as a method, so that it is refitted to the very same resamples."""

    capabilities = Capabilities(kinds={"numerical"}, chooses_shape=True)

    def solve(self, problem: Problem, rng: np.random.Generator) -> Proposal:
        values, table = problem.counts.cells()
        row_counts = table.astype(np.int64).ravel()
        x, y = (
            np.repeat(values, 2).repeat(row_counts),
            np.tile([0, 1], len(values)).repeat(row_counts),
        )
        splits = peer.fit_column(x, y, **peer.OPTBINNING_OPTIONS).splits
        return Proposal(np.nextafter(splits, -np.inf))  # its bins are closed on the left


def tasks(setting: Setting) -> Tasks:
    sampled = [setting.subsample(MAX_ROWS, table) for table in setting.tables]
    return {
        f"{table.name} {name}": partial(profile_column, setting, table, name)
        for table in sampled
        for name in select_strongest_columns(table)
    }


def select_strongest_columns(table: Dataset) -> list[str]:
    """By IV: one numerical column of many values, and one categorical column of a few levels."""
    by_kind: dict[str, list[str]] = {}
    for name, x in table.X.items():
        # The adapter above sees no missing rows, so its size floor would differ if there were any.
        is_suitable = 4 <= x.nunique() <= MAX_LEVELS if peer.is_text(x) else x.nunique() >= 30
        if is_suitable and (peer.is_text(x) or x.notna().all()):
            by_kind.setdefault(infer_kind(x), []).append(name)
    return [
        max(names, key=lambda name: bw.fit(table.X[name], table.y, **peer.BINWRIGHT_OPTIONS).iv)
        for names in by_kind.values()
    ]


def profile_column(setting: Setting, table: Dataset, name: str) -> Iterator[Row]:
    x, kind = table.X[name], infer_kind(table.X[name])
    methods = [
        *compared_methods.get_methods(kind),
        *([Optbinning()] if kind == "numerical" else []),
    ]
    options = peer.BINWRIGHT_OPTIONS | {"folds": 0, "resamples": setting.select_size(RESAMPLES, 2)}
    comparison = bw.compare(x, table.y, methods, seed=setting.seed, **options)
    comparison = comparison.replace({"method": {Optbinning.__name__: PEER}}).sort_values("method")
    for row in comparison[["method", "refits", *MEASURES]].round(5).to_dict("records"):
        yield {"table": table.name, "column": name, "kind": kind} | row
