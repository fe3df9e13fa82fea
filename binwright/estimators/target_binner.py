"""`bw.TargetBinner`, the transformer for a continuous or multiclass target."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from binwright.aggregation.target_reader import TargetType
from binwright.estimators.binner import BaseBinner
from binwright.results.target_table import TargetTable


@dataclass(kw_only=True, eq=False, repr=False)
class TargetBinner(BaseBinner):
    """Bin each column, and replace its values by the target mean or class rates of their bins.

    The constructor also takes every option of `bw.fit`, and applies it to all columns.

    Parameters
    ----------
    target_type : {"continuous", "multiclass"}, default "continuous"
        With "multiclass", each feature gives one output column for each class.
    overrides : mapping, optional
        For single columns, a fitted binning to reuse or options that replace the shared ones.
    cv : int or cross-validation splitter, optional
        The folds with which `fit_transform` computes out-of-fold values.
    n_jobs : int, optional
        The number of threads. By default, large tables use every core.

    Attributes
    ----------
    binnings_ : dict of str to ContinuousBinning or MulticlassBinning
        The binning of each fitted column.
    skipped_ : dict of str to str
        The error for each column that could not be fitted.

    Examples
    --------
    >>> import binwright as bw
    >>> X, y = {"age": [25] * 100 + [50] * 100}, [0.75] * 100 + [0.25] * 100
    >>> bw.TargetBinner(target_type="continuous").fit(X, y).transform({"age": [25, 50]})
    array([[0.75],
           [0.25]])
    """

    target_type: TargetType = "continuous"

    _table_type = TargetTable

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the output columns: `feature`, or `feature_class` for each class."""
        features = super().get_feature_names_out(input_features)
        if self.table_.target_type == "continuous":
            return features
        binnings = zip(features, self.binnings_.values(), strict=True)
        names = [
            name for feature, binning in binnings for name in binning.make_column_names(feature)
        ]
        return np.array(names, dtype=object)

    @classmethod
    def from_table(cls, table: Any, **parameters: Any) -> Self:
        """Return a fitted transformer that uses the binnings in `table`."""
        return super().from_table(table, **{"target_type": table.target_type} | parameters)
