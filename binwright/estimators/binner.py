"""`bw.WoEBinner`, the transformer that bins each column."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from binwright.estimators.transformer import BinningTransformer, ColumnFitter
from binwright.fitting.evaluator import bin_column
from binwright.fitting.options import OPTION_NAMES, Options
from binwright.fitting.table import Overrides, resolve_column_options


@dataclass(kw_only=True, eq=False, repr=False)
class BaseBinner(Options, BinningTransformer):
    """A transformer that bins each column with the options of `bw.fit`."""

    overrides: Overrides | None = None
    cv: Any = None
    n_jobs: int | None = None

    def summary(self) -> pd.DataFrame:
        """Return a row for each feature, in descending order of IV or objective value."""
        check_is_fitted(self)
        return self.table_.summary()

    def _make_column_fitter(self, names: Collection[str]) -> ColumnFitter:
        options = {name: getattr(self, name) for name in OPTION_NAMES}
        options_by_name = resolve_column_options(
            names, options, self.overrides, self._table_type.target_types
        )
        return lambda name, x, target: bin_column(name, x, target, options_by_name[name])


@dataclass(kw_only=True, eq=False, repr=False)
class WoEBinner(BaseBinner):
    """Bin each column, and replace its values by the Weight of Evidence of their bins.

    The constructor also takes every option of `bw.fit`, and applies it to all columns.

    Parameters
    ----------
    overrides : mapping, optional
        For single columns, a `Binning` to reuse or options that replace the shared ones.
    cv : int or cross-validation splitter, optional
        The folds with which `fit_transform` computes out-of-fold WoE.
    n_jobs : int, optional
        The number of threads. By default, large tables use every core.

    Attributes
    ----------
    binnings_ : dict of str to Binning
        The binning of each fitted column.
    skipped_ : dict of str to str
        The error for each column that could not be fitted.

    Examples
    --------
    >>> import binwright as bw
    >>> X = {"age": [25] * 100 + [50] * 100}
    >>> y = [0] * 60 + [1] * 40 + [0] * 90 + [1] * 10
    >>> bw.WoEBinner(max_bins=2).fit(X, y).transform({"age": [25, 50]}).round(2)
    array([[ 0.69],
           [-1.1 ]])
    """
