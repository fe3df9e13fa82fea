"""The boosted models that the joint scorecard is compared with, each on one thread."""

from typing import Any

import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from experiments import peer


def make_ebm(**options: Any) -> Pipeline:
    """An explainable boosting machine; by default without interactions."""
    model = ExplainableBoostingClassifier(**{"interactions": 0, "n_jobs": 1, **options})
    return make_pipeline(FunctionTransformer(_convert_text, kw_args={"dtype": object}), model)


def make_lightgbm(**options: Any) -> Pipeline:
    """LightGBM, which maps the categories of new rows to those of its training rows."""
    model = LGBMClassifier(n_jobs=1, verbose=-1, **options)
    return make_pipeline(FunctionTransformer(_convert_text, kw_args={"dtype": "category"}), model)


def _convert_text(X: pd.DataFrame, dtype: Any) -> pd.DataFrame:
    return X.astype({name: dtype for name in X if peer.is_text(X[name])})
