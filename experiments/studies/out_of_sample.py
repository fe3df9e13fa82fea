"""Held-out performance of variants of the defaults: selected on five tables, validated on four."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

import binwright as bw
from binwright.benchmark.tasks import Row, Tasks
from binwright.fitting.table import fit_table
from binwright.results.table import BinnedTable
from experiments import peer, tables
from experiments.scorecard_models import Labels
from experiments.studies.setting import Setting

# Alternate tables, in the order that they are listed.
SELECTION_TABLES, VALIDATION_TABLES = tuple(tables.TARGETS)[::2], tuple(tables.TARGETS)[1::2]
ROLES = dict.fromkeys(SELECTION_TABLES, "choose") | dict.fromkeys(VALIDATION_TABLES, "confirm")
DEFAULTS = "defaults"
_RESAMPLES = 9


def fit_shrunk_woe(X: pd.DataFrame, y: Labels, **options: Any) -> BinnedTable:
    """Shrink each WoE toward 0 by the factor signal variance / (signal + noise variance)."""

    def shrink(binning: bw.Binning) -> bw.Binning:
        counts, woe = np.array(binning.counts), np.array(binning.woe)
        noise = (1 / (counts + 0.5)).sum(axis=1)
        signal = max(np.average(woe**2 - noise, weights=counts.sum(axis=1)), 0)
        return replace(binning, woe=tuple((woe * signal / (signal + noise)).tolist()))

    fitted = fit_table(X, y, **options).binnings
    return BinnedTable({name: shrink(binning) for name, binning in fitted.items()})


def fit_cross_validated_bin_count(X: pd.DataFrame, y: Labels) -> BinnedTable:
    overrides = {name: {"method": "oslp"} for name in X if not peer.is_text(X[name])}
    return fit_table(X, y, overrides=overrides)


def fit_median_cuts(X: pd.DataFrame, y: Labels) -> BinnedTable:
    """Each cut at its median over bootstrap refits with the same trend and number of bins."""
    rng = np.random.default_rng(0)
    draws = rng.poisson(size=(_RESAMPLES, len(y)))
    binnings = dict(fit_table(X, y).binnings)
    for name, binning in binnings.items():
        if binning.cuts:
            refit_options = {
                "trend": binning.trend,
                "min_bins": binning.n_bins,
                "max_bins": binning.n_bins,
            }
            refits = [bw.fit(X[name], y, weights=draw, **refit_options).cuts for draw in draws]
            comparable_cuts = [
                cuts for cuts in [binning.cuts, *refits] if len(cuts) == len(binning.cuts)
            ]
            binnings[name] = bw.fit(X[name], y, cuts=np.unique(np.median(comparable_cuts, axis=0)))
    return BinnedTable(binnings)


def fit_with_period_constraint(X: pd.DataFrame, y: Labels) -> BinnedTable:
    """The period constraint, on interleaved thirds of the rows: most tables have no dates."""
    return fit_table(X, y, period=np.arange(len(y)) % 3, max_reversal_z=0)


VARIANTS: dict[str, Callable[[pd.DataFrame, Labels], BinnedTable]] = {
    "shrunk WoE": fit_shrunk_woe,
    "bins by cross-validation": fit_cross_validated_bin_count,
    "averaged cuts": fit_median_cuts,
    "period constraint": fit_with_period_constraint,
    "monotone": partial(fit_table, trend="monotone"),
    "max_bins=10": partial(fit_table, max_bins=10),
    "min_share=0.02": partial(fit_table, min_share=0.02),
    "max_bins=10, min_share=0.02": partial(fit_table, max_bins=10, min_share=0.02),
    "max_bins=10, min_share=0.02, shrunk": partial(fit_shrunk_woe, max_bins=10, min_share=0.02),
    "20 quantile candidates": partial(fit_table, candidates=20),
    "log-likelihood objective": partial(fit_table, objective="log_likelihood"),
    "max_pvalue=0.05": partial(fit_table, max_pvalue=0.05),
}


def tasks(setting: Setting) -> Tasks:
    return {table.name: partial(_run_trials, table, setting.seed) for table in setting.tables}


def _run_trials(table: tables.Dataset, seed: int) -> Iterator[Row]:
    """Yield the five-fold AUC and log loss of a logistic regression on each variant's WoE."""
    X, y = table.X, table.y
    folds = StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y)
    for split, (train, test) in enumerate(folds):
        for variant, fit in [(DEFAULTS, fit_table), *VARIANTS.items()]:
            with warnings.catch_warnings(action="ignore"):
                woe = np.column_stack(list(fit(X.iloc[train], y[train]).transform(X).values()))
                model = LogisticRegression(max_iter=1000).fit(woe[train], y[train])
            probability = model.predict_proba(woe[test])[:, 1]
            yield {
                "role": ROLES.get(table.name, "other"),
                "table": table.name,
                "variant": variant,
                "split": split,
                "auc": round(roc_auc_score(y[test], probability), 5),
                "log_loss": round(log_loss(y[test], probability), 5),
            }
