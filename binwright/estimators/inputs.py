"""Convert scikit-learn inputs to named columns. Its estimator checks match the error messages."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array

from binwright.base.errors import BinwrightError, format_values
from binwright.inputs.frames import convert_records, get_columns


def read_training_columns(estimator: BaseEstimator, X: Any, y: Any) -> dict[str, Any]:
    """Return the columns of `X`, after checking that `y` was passed."""
    if y is None:
        name = type(estimator).__name__
        raise BinwrightError(f"{name} requires y to be passed, but the target y is None")
    _check_labels_not_encoded(y, getattr(estimator, "event", None))
    return _read_columns(estimator, convert_records(X))


def set_feature_attributes(estimator: BaseEstimator, names: Sequence[str], X: Any = None) -> None:
    """Set `n_features_in_`, and `feature_names_in_` if the input had string column names."""
    estimator.n_features_in_ = len(names)
    vars(estimator).pop("feature_names_in_", None)
    input_names = getattr(X, "column_names", getattr(X, "columns", None))
    if input_names is None:
        has_string_names = not _are_default_names(names)
    else:
        has_string_names = all(isinstance(name, str) for name in input_names)
    if has_string_names:
        estimator.feature_names_in_ = np.array(names, dtype=object)


def align_columns(estimator: BaseEstimator, X: Any, fitted_names: Sequence[str]) -> dict[str, Any]:
    """Match the columns of `X` to `fitted_names`: by name if both have names, else by position."""
    X = convert_records(X)
    columns = _read_columns(estimator, X)
    if _has_column_names(X):
        are_both_named = not (_are_default_names(list(columns)) or _are_default_names(fitted_names))
        if are_both_named or columns.keys() >= set(fitted_names):
            return columns
    if len(columns) != len(fitted_names):
        raise BinwrightError(
            f"X has {len(columns)} features, but {type(estimator).__name__} is expecting "
            f"{len(fitted_names)} features as input"
        )
    return dict(zip(fitted_names, columns.values(), strict=True))


def set_input_tags(tags: Tags) -> Tags:
    """Declare that missing values, categories and strings are accepted, and `y` is required."""
    tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
    tags.target_tags.required = True
    return tags


def _check_labels_not_encoded(y: Any, event: Any) -> None:
    """Raise if `y` holds the class indices 0, 1, ... and `event` names a label outside them."""
    if event is None or not (isinstance(y, np.ndarray) and y.dtype.kind == "i"):
        return
    labels = np.unique(y).tolist()
    events = list(event) if isinstance(event, set | frozenset) or np.ndim(event) else [event]
    are_indices = len(labels) > 1 and labels == list(range(len(labels)))
    if are_indices and not all(label in labels for label in events):
        raise BinwrightError(
            f"event={event!r} is not a label of target 'y', which has {format_values(labels)}. "
            "scikit-learn's cross_val_predict and ensembles replace labels by class indices; "
            f"pass numpy.isin(y, {events!r}) as the target, and leave `event` unset"
        )


def _read_columns(estimator: BaseEstimator, X: Any) -> dict[str, Any]:
    if not _has_column_names(X):
        # Without dtype=object, NumPy converts a list of numbers and strings to strings.
        dtype = object if isinstance(X, list | tuple) else None
        X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=estimator)
    return get_columns(X)


def _has_column_names(X: Any) -> bool:
    return not issparse(X) and (isinstance(X, Mapping) or hasattr(X, "columns"))


def _are_default_names(names: Sequence[str]) -> bool:
    """Return whether `names` are "x0", "x1", ... (an array) or "0", "1", ... (a default frame)."""
    return any(
        all(name == f"{prefix}{index}" for index, name in enumerate(names)) for prefix in ("x", "")
    )
