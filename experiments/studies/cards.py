"""The AUC and the fit time of `bw.JointScorecard`, beside optbinning's card and boosted models."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import binwright as bw
from binwright.benchmark.tasks import Row, Tasks
from experiments.boosted_models import make_ebm, make_lightgbm
from experiments.scorecard_models import PeerCard
from experiments.studies.setting import Setting
from experiments.tables import Dataset

# The constants of the joint fit were chosen on these tables only.
TUNING_TABLES = ("german_credit", "hmeq", "heloc", "bank_marketing", "give_me_some_credit")
OUT_OF_TIME = "lending_club, 2011"
MAX_ROWS = 20_000
FOLDS = 4
_LEAKING_COLUMNS = ["duration"]  # of bank_marketing; it is known only after the outcome


make_joint_card = partial(bw.JointScorecard, n_jobs=1)
MODELS: dict[str, Callable[[], Any]] = {
    "JointScorecard": make_joint_card,
    "JointScorecard, max_bins=12": partial(make_joint_card, max_bins=12),
    "JointScorecard, interactions=5": partial(make_joint_card, interactions=5),
    "JointScorecard, max_features=8": partial(make_joint_card, max_features=8),
    "Scorecard": partial(bw.Scorecard, n_jobs=1),
    "optbinning": PeerCard,
    "optbinning, 8 features": partial(PeerCard, 8),
    "LightGBM": partial(
        make_lightgbm, n_estimators=300, num_leaves=12, learning_rate=0.03, colsample_bytree=0.5
    ),
    "EBM": make_ebm,
}


def tasks(setting: Setting) -> Tasks:
    names = setting.select_size(list(MODELS), [name for name in MODELS if name != "EBM"])
    fold_count, splits = setting.select_size(FOLDS, 1), {}
    for table in setting.tables:
        sample = table.sample_rows(MAX_ROWS)
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=setting.seed)
        for fold, (train, test) in enumerate(islice(folds.split(sample.X, sample.y), fold_count)):
            splits[table.name, fold] = sample, train, test
        if table.name == "lending_club" and table.dates is not None:
            is_later = (table.dates.dt.year == 2011).to_numpy()
            splits[OUT_OF_TIME, 0] = table, np.flatnonzero(~is_later), np.flatnonzero(is_later)
    return {
        f"{label} {fold}": partial(_run_split, label, fold, names, *split)
        for (label, fold), split in splits.items()
    }


def _run_split(
    label: str, fold: int, names: list[str], table: Dataset, train: Any, test: Any
) -> Iterator[Row]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in names:
            measures = _evaluate_split(name, table, train, test)
            yield {"table": label, "fold": fold, "model": name, **measures}


def _evaluate_split(name: str, table: Dataset, train: Any, test: Any) -> dict[str, float]:
    X = table.X.drop(columns=_LEAKING_COLUMNS) if table.name == "bank_marketing" else table.X
    if "Scorecard" in name:  # an untimed fit compiles the kernels that this table needs
        MODELS[name]().fit(X.iloc[train], table.y[train])
    start = time.process_time()
    model = MODELS[name]().fit(X.iloc[train], table.y[train])
    seconds, y = time.process_time() - start, table.y[test]
    probabilities = model.predict_proba(X.iloc[test])[:, 1]
    log_odds = logit(probabilities.clip(1e-9, 1 - 1e-9))[:, None]
    terms = model.card_.terms if hasattr(model, "card_") else ()
    return {
        "auc": roc_auc_score(y, probabilities),
        "log_loss": log_loss(y, probabilities),
        "calibration_slope": LogisticRegression(C=np.inf).fit(log_odds, y).coef_.item(),
        "features": len(getattr(model, "binnings_", ())) or np.nan,
        "bins": sum(np.any(term.binning.counts, axis=1).sum() for term in terms) or np.nan,
        "cpu_seconds": seconds,
    }
