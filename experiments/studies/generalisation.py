"""Generalisation: AUC and log loss of a logistic regression on the WoE, on unseen rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

import binwright as bw
from binwright.base.arrays import Floats, Ints
from binwright.benchmark.tasks import Row, Tasks
from binwright.fitting.table import fit_table
from experiments import peer
from experiments.peer import infer_kind
from experiments.studies import compared_methods
from experiments.studies.compared_methods import DEFAULT, PEER
from experiments.studies.quality import OPTIONS
from experiments.studies.setting import Setting
from experiments.tables import Dataset

MAX_ROWS, FOLDS = 20_000, 3
HELD_OUT, OUT_OF_TIME = "held out", "out of time"
EQUAL, DEFAULTS = "equal", "defaults"
PEER_ZERO_MISSING_WOE, BOOSTING = f"{PEER}, missing at 0", "gradient boosting"


def tasks(setting: Setting) -> Tasks:
    sampled = [setting.subsample(MAX_ROWS, table) for table in setting.tables]
    return {
        f"{table.name} {design} {split}": partial(run_trial, table, design, split, train, test)
        for table in sampled
        for design, split, train, test in generate_splits(table, setting)
    }


def generate_splits(table: Dataset, setting: Setting) -> Iterator[tuple[str, int, Ints, Ints]]:
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=setting.seed).split(table.X, table.y)
    for split, rows in zip(range(setting.select_size(FOLDS, 1)), folds, strict=False):
        yield HELD_OUT, split, *rows
    if (period := get_periods(table)) is not None:
        for test_period in np.unique(period)[-setting.select_size(3, 1) :]:
            yield (
                OUT_OF_TIME,
                int(test_period),
                *map(np.flatnonzero, (period < test_period, period == test_period)),
            )


def get_periods(table: Dataset) -> Ints | None:
    if table.dates is not None:
        return table.dates.dt.year.to_numpy()
    if "Year_Sold" in table.X:
        return table.X["Year_Sold"].to_numpy()
    if table.name == "bank_marketing":  # in date order, with no year
        return np.arange(len(table.y)) * 5 // len(table.y) + 1
    return None


def run_trial(table: Dataset, design: str, split: int, train: Ints, test: Ints) -> Iterator[Row]:
    X, y = table.X, table.y

    def score_model(options: str, method: str, model: object, inputs: Floats) -> Row:
        probability = model.fit(inputs[train], y[train]).predict_proba(inputs[test])[:, 1]
        return {
            "table": table.name,
            "design": design,
            "split": split,
            "options": options,
            "method": method,
            "auc": round(roc_auc_score(y[test], probability), 5),
            "log_loss": round(log_loss(y[test], probability), 5),
        }

    for options, method, woe in _generate_encodings(X, y, train):
        yield score_model(options, method, LogisticRegression(solver="newton-cholesky"), woe)
    # A reference model that assumes neither bins nor additivity.
    raw = X.apply(lambda x: pd.factorize(x, sort=True)[0] if peer.is_text(x) else x)
    trees = HistGradientBoostingClassifier(max_depth=3, early_stopping=False, random_state=0)
    yield score_model(DEFAULTS, BOOSTING, trees, raw.to_numpy(float))


def _generate_encodings(X: pd.DataFrame, y: Ints, train: Ints) -> Iterator[tuple[str, str, Floats]]:
    training_X, labels = X.iloc[train], y[train]

    def fit_woe(names: list[str], **options: object) -> dict[str, Floats]:
        return {
            name: bw.fit(training_X[name], labels, kind=infer_kind(X[name]), **options).transform(
                X[name]
            )
            for name in names
        }

    def stack_columns(woe: dict[str, Floats]) -> Floats:
        return np.column_stack(list(woe.values()))

    # A method bins one kind of column (numbers, if it can), and the default method the other.
    default_woe = fit_woe(list(X), **OPTIONS)
    for name, method in compared_methods.get_methods().items():
        kind = "numerical" if "numerical" in method.capabilities.kinds else "categorical"
        supported_columns = [column for column in X if infer_kind(X[column]) == kind]
        yield (
            EQUAL,
            name,
            stack_columns(default_woe | fit_woe(supported_columns, method=name, **OPTIONS)),
        )
    peer_process = peer.make_process(X, **peer.OPTBINNING_OPTIONS).fit(training_X, labels)
    yield EQUAL, PEER, peer_process.transform(X, metric_missing="empirical").to_numpy()

    yield DEFAULTS, DEFAULT, stack_columns(fit_table(training_X, labels).transform(X))
    peer_process = peer.make_process(X).fit(training_X, labels)
    yield DEFAULTS, PEER, peer_process.transform(X, metric_missing="empirical").to_numpy()
    yield DEFAULTS, PEER_ZERO_MISSING_WOE, peer_process.transform(X).to_numpy()
