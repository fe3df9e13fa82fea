"""Fit and explain models concurrently, on one thread each."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from threadpoolctl import ThreadpoolController

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.stability.model.dataset import ModelDataset
from binwright.stability.model.explain import Explainer, compute_shap_values

type ModelFactory = Callable[[], Any]


class ModelTrainer:
    def __init__(self, factory: ModelFactory, explainer: Explainer | None) -> None:
        # With a shared model instance, one thread would explain another thread's fit.
        if not callable(factory) or factory() is factory():
            raise BinwrightError(
                "model_factory must be a function that returns a new model on each call, such as "
                "`lambda: LGBMClassifier()` or `lambda: sklearn.clone(model)`"
            )
        self._factory, self._explainer = factory, explainer
        self._openmp = ThreadpoolController().select(user_api="openmp")

    def fit_and_explain(self, data: ModelDataset, seed: int, *tables: pd.DataFrame) -> list[Floats]:
        """Fit a new model to `data`, and return its SHAP values for each of `tables`."""
        with self._openmp.limit(limits=1):  # for models that have no `n_jobs`
            model = self._create_model(seed)
            model.fit(data.X, data.y)
            return [compute_shap_values(model, X, self._explainer) for X in tables]

    def _create_model(self, seed: int) -> Any:
        model = self._factory()
        if not hasattr(model, "get_params"):
            return model
        overrides, parameters = {}, model.get_params()
        for name, value in parameters.items():
            match name.rpartition("__")[2]:
                case "random_state" if value is None:
                    overrides[name] = seed
                case "n_jobs" if (
                    value is not None or name.replace("n_jobs", "num_leaves") in parameters
                ):
                    overrides[name] = 1  # in LightGBM, unlike scikit-learn, None means all cores
        model.set_params(**overrides)
        return model
