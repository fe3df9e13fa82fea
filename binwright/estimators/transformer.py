"""The base class of `WoEBinner`, `WoEEncoder` and `TargetBinner`."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted

from binwright.aggregation.row_data import RowData
from binwright.aggregation.target_reader import read_target
from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError, BinwrightWarning, format_values
from binwright.base.parallel import map_in_parallel
from binwright.console.progress import track_progress
from binwright.estimators.folds import split_folds
from binwright.estimators.inputs import (
    align_columns,
    read_training_columns,
    set_feature_attributes,
    set_input_tags,
)
from binwright.fitting.table import bin_columns
from binwright.inputs.alignment import check_row_order
from binwright.inputs.weights import WeightKind
from binwright.results.base import BaseBinning
from binwright.results.table import BaseTable, BinnedTable

type ColumnFitter = Callable[[str, Any, Any], BaseBinning]  # of the name, the column and the target


class BinningTransformer(TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Table fitting, cross-fitting, feature names and serialization for the transformers."""

    event: Any
    weight_kind: WeightKind
    cv: Any
    seed: int | None
    n_jobs: int | None
    table_: Any

    _table_type: ClassVar[Any] = BinnedTable

    @abstractmethod
    def _make_column_fitter(self, names: Collection[str]) -> ColumnFitter:
        """Validate the parameters, and return the function that fits one column."""

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        period: Any = None,
        cluster: Any = None,
        groups: Any = None,
    ) -> Self:
        """Fit each column. A column that cannot be fitted is listed in `skipped_`.

        Parameters
        ----------
        X : DataFrame, mapping of columns or 2-D array
            The features.
        y : array-like
            The target, paired with `X` by position.
        sample_weight, period : array-like, optional
            The weight and the period label of each row.
        cluster : array-like, optional
            A label for each row, such as a borrower's id. Rows with one label are not independent.
        groups : array-like, optional
            Ignored. It lets a pipeline route `groups` to `fit_transform`.

        Returns
        -------
        self
        """
        self._fit_table(X, y, sample_weight, period, cluster)
        return self

    def transform(self, X: Any, output: str | None = None) -> NDArray[Any]:
        """Map each value of the fitted columns to its bin.

        Parameters
        ----------
        X : DataFrame, mapping of columns or 2-D array
            The fitted columns are matched by name, and other columns are ignored.
        output : str, optional
            By default, the value of each bin: its WoE, or for `TargetBinner` its mean or class
            rates. "bin" gives its label, and "index" its index.

        Returns
        -------
        ndarray of shape (rows, output columns)
        """
        check_is_fitted(self)
        return self._transform_columns(align_columns(self, X, self.table_.columns), output)

    def fit_transform(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        period: Any = None,
        cluster: Any = None,
        groups: Any = None,
    ) -> NDArray[Any]:
        """Fit each column and transform `X`, out-of-fold if `cv` is set.

        Parameters
        ----------
        X, y, sample_weight, period, cluster
            As in `fit`.
        groups : array-like, optional
            A label for each row, which is passed to the splitter. If `cv` is a number, rows with
            one label stay in one fold. It defaults to `cluster`.

        Returns
        -------
        ndarray of shape (rows, output columns)
        """
        columns, target, fit_column = self._fit_table(X, y, sample_weight, period, cluster)
        if self.cv is None:
            return self._transform_columns(columns, None)
        splits = split_folds(self.cv, target, groups, self.seed)
        folds = [(target[train], train, test) for train, test in splits]

        def cross_fit_column(name: str) -> Floats:
            column = self.binnings_[name].layout.read_column(columns[name], name)
            fold_values = []
            for train_target, train, test in folds:
                binning = _accept_unseen_levels(fit_column(name, column[train], train_target))
                fold_values.append(binning.transform(column[test]))
            values = np.empty((len(target), *fold_values[0].shape[1:]))
            values[np.concatenate([test for _, test in splits])] = np.concatenate(fold_values)
            return values

        # The fit on all rows has already issued these warnings.
        with warnings.catch_warnings(action="ignore", category=BinwrightWarning):
            results = map_in_parallel(cross_fit_column, self.binnings_, self.n_jobs, len(target))
            return _stack_columns(track_progress(results, "Cross-fitting", len(self.binnings_)))

    @property
    def binnings_(self) -> dict[str, Any]:
        """The binning of each fitted column."""
        return self.table_.binnings

    @property
    def skipped_(self) -> dict[str, str]:
        """The error for each column that could not be fitted."""
        return self.table_.skipped

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the output columns, which exclude the skipped columns."""
        check_is_fitted(self)
        fitted_names = self.table_.columns
        names = fitted_names if input_features is None else tuple(input_features)
        if hasattr(self, "feature_names_in_") and names != fitted_names:
            raise BinwrightError(
                "input_features is not equal to feature_names_in_: expected "
                f"{format_values(fitted_names)}, got {format_values(names)}"
            )
        if len(names) != len(fitted_names):
            raise BinwrightError(
                f"input_features should have length equal to the {len(fitted_names)} fitted "
                f"features, got {len(names)}"
            )
        is_fitted = [name in self.binnings_ for name in fitted_names]
        return np.array(names, dtype=object)[is_fitted]

    def to_json(self) -> str:
        """Serialize the fitted bins, in the format that the command line reads and writes."""
        check_is_fitted(self)
        return self.table_.to_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Load a fitted transformer, with default parameters, from the result of `to_json`."""
        return cls.from_table(cls._table_type.from_json(text))

    @classmethod
    def from_table(cls, table: BaseTable[Any], **parameters: Any) -> Self:
        """Return a fitted transformer that uses the binnings in `table`."""
        transformer = cls(**parameters)
        transformer.table_ = table
        set_feature_attributes(transformer, table.columns)
        return transformer

    def __sklearn_tags__(self) -> Tags:
        tags = set_input_tags(super().__sklearn_tags__())
        if self._table_type is BinnedTable:
            tags.classifier_tags = ClassifierTags(multi_class=False)  # declares a binary target
        return tags

    def _fit_table(
        self, X: Any, y: Any, weights: Any, period: Any, cluster: Any
    ) -> tuple[dict[str, Any], RowData[Any], ColumnFitter]:
        """Set `table_`, and return the inputs that cross-fitting reuses."""
        columns = read_training_columns(self, X, y)
        fit_column = self._make_column_fitter(columns)
        check_row_order(X=X, y=y, sample_weight=weights, period=period, cluster=cluster)
        target = read_target(
            y,
            getattr(self, "target_type", "binary"),
            self.event,
            weights,
            period,
            weight_kind=self.weight_kind,
            cluster=cluster,
        )
        self.table_ = bin_columns(
            lambda name: fit_column(name, columns[name], target),
            columns,
            self.n_jobs,
            len(target),
            table_type=self._table_type,
        )
        set_feature_attributes(self, self.table_.columns, X)
        return columns, target, fit_column

    def _transform_columns(self, columns: Mapping[str, Any], output: str | None) -> NDArray[Any]:
        return _stack_columns(self.table_.transform(columns, output, self.n_jobs).values())


def _accept_unseen_levels(binning: BaseBinning) -> BaseBinning:
    """Remove unseen_rule="error" from a fold's binning, since a fold may lack a training level."""
    if binning.layout.unseen_rule != "error":
        return binning
    return replace(binning, layout=binning.layout.remove_unseen_rule())


def _stack_columns(blocks: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Join 1-D and 2-D blocks of columns into one column-major array."""
    return np.vstack([block.T for block in blocks]).T
