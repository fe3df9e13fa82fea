"""The cross-validated AUC and log loss of default models on the nine public tables.

Run as `python -m experiments.cross_validation`. It uses only the public interface, so it also
measures an installed earlier version.
"""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from experiments import tables
from experiments.scorecard_models import MODELS, evaluate_model

_MAX_ROWS = 20_000
_FOLD_COUNT = 4
_SMALL_TABLE_ROWS = 5_000  # a smaller table has noisier results, so its folds are redrawn
_SMALL_TABLE_REPEATS = 4


def run_folds(table: tables.Dataset, model_names: Sequence[str]) -> Iterator[dict[str, Any]]:
    X, y = table.X, table.y
    repeats = _SMALL_TABLE_REPEATS if len(y) < _SMALL_TABLE_ROWS else 1
    splitter = RepeatedStratifiedKFold(n_splits=_FOLD_COUNT, n_repeats=repeats, random_state=0)
    for train, test in splitter.split(X, y):
        for name in model_names:
            metrics = evaluate_model(MODELS[name], X.iloc[train], y[train], X.iloc[test], y[test])
            yield {"table": table.name, "model": name, **metrics}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    model_names = parser.parse_args().models
    results = pd.DataFrame(
        row
        for name in tables.TARGETS
        for row in run_folds(tables.load_dataset(name).sample_rows(_MAX_ROWS), model_names)
    )
    means = results.pivot_table(["auc", "log_loss"], "table", "model", sort=False)
    means.loc["mean"] = means.mean()
    print(means.round(5).to_string())


if __name__ == "__main__":
    main()
