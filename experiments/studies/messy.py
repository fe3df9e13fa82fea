"""What one nuisance at a time costs each model on held-out rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from binwright.benchmark.tasks import Row, Tasks
from experiments.scorecard_models import MODELS, Labels, evaluate_model
from experiments.studies.setting import Setting
from experiments.tables import Dataset

CLEAN = "clean"
MAX_ROWS = 12_000
_FOLD_COUNT = 2
_FLAG_SHARE = 0.02
METRICS = ["auc", "log_loss", "calibration_error"]


@dataclass(frozen=True)
class MessyTable:
    X: pd.DataFrame
    weights: Any = None  # for training only
    rows_per_borrower: int = 1  # for training only


type Nuisance = Callable[[pd.DataFrame, Labels, np.random.Generator], MessyTable]


def add_noise_levels(
    level_count: int, X: pd.DataFrame, y: Labels, rng: np.random.Generator
) -> MessyTable:
    return MessyTable(X.assign(postcode="P" + rng.integers(level_count, size=len(y)).astype(str)))


def add_unique_names(X: pd.DataFrame, y: Labels, rng: np.random.Generator) -> MessyTable:
    """Add an employer column: 30% of the rows have a unique name, and the others share 20."""
    codes = np.where(
        rng.random(len(y)) < 0.3, 20 + np.arange(len(y)), rng.integers(20, size=len(y))
    )
    return MessyTable(X.assign(employer="E" + codes.astype(str)))


def add_missing_rows(X: pd.DataFrame, y: Labels, rng: np.random.Generator) -> MessyTable:
    """Blank 8 random rows in each of the first 5 numerical columns that have no missing value."""
    names = X.select_dtypes("number").dropna(axis=1).columns[:5]
    columns = {name: X[name].mask(rng.permutation(len(y)) < 8) for name in names}
    return MessyTable(X.assign(**columns))


def add_noise_flags(X: pd.DataFrame, y: Labels, rng: np.random.Generator) -> MessyTable:
    flags = {f"flag_{index}": (rng.random(len(y)) < _FLAG_SHARE) * 1 for index in range(5)}
    return MessyTable(X.assign(**flags))


def add_real_flag(X: pd.DataFrame, y: Labels, rng: np.random.Generator) -> MessyTable:
    """Add a rare flag that is 20 times as frequent among events."""
    rates = np.where(y, 20.0, 1.0)
    return MessyTable(X.assign(flag=(rng.random(len(y)) < _FLAG_SHARE * rates / rates.mean()) * 1))


def add_round_weights(X: pd.DataFrame, y: Labels, rng: np.random.Generator) -> MessyTable:
    return MessyTable(X, weights=1000.0 * rng.integers(1, 31, len(y)))


NUISANCES: dict[str, Nuisance] = {
    CLEAN: lambda X, y, rng: MessyTable(X),
    **{f"{count:,} noise levels": partial(add_noise_levels, count) for count in (50, 500, 5000)},
    "unique names": add_unique_names,
    "a few missing rows": add_missing_rows,
    "rare noise flags": add_noise_flags,
    "a rare real flag": add_real_flag,
    "round weights": add_round_weights,
    "repeated borrowers": lambda X, y, rng: MessyTable(X, rows_per_borrower=3),
}


def tasks(setting: Setting) -> Tasks:
    names = setting.select_size(list(MODELS), ["Scorecard", "optbinning"])
    return {
        table.name: partial(run_trials, table.sample_rows(MAX_ROWS), names, setting.seed)
        for table in setting.tables
    }


def run_trials(table: Dataset, model_names: Sequence[str], seed: int = 0) -> Iterator[Row]:
    """Yield the held-out metrics of each nuisance, fold and model."""
    y = table.y
    folds = list(StratifiedKFold(_FOLD_COUNT, shuffle=True, random_state=seed).split(y, y))
    for nuisance_index, (nuisance, add_nuisance) in enumerate(NUISANCES.items()):
        messy = add_nuisance(table.X, y, np.random.default_rng([seed, nuisance_index]))
        for borrowers, test in folds:
            train = np.repeat(borrowers, messy.rows_per_borrower)
            keywords = {"cluster": train} if messy.rows_per_borrower > 1 else {}
            if messy.weights is not None:
                keywords["sample_weight"] = messy.weights[train]
            data = messy.X.iloc[train], y[train], messy.X.iloc[test], y[test]
            for name in model_names:
                metrics = evaluate_model(MODELS[name], *data, **keywords)
                yield {"table": table.name, "nuisance": nuisance, "model": name, **metrics}


def compute_changes(results: pd.DataFrame) -> pd.DataFrame:
    """Return each metric minus its value on the clean table, by nuisance, model and table."""
    means = results.groupby(["nuisance", "model", "table"], sort=False)[METRICS].mean()
    return (
        (means - means.loc[CLEAN]).reorder_levels(means.index.names).drop(CLEAN, level="nuisance")
    )
