"""`bw.WoEEncoder`, the transformer that gives each level its own bin."""

import sys
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from binwright.aggregation.column import AggregationOptions, count_column
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats
from binwright.base.validation import Bounds, check_values
from binwright.core.layout import Layout
from binwright.core.totals import Totals
from binwright.estimators.transformer import BinningTransformer, ColumnFitter
from binwright.inputs.weights import WeightKind
from binwright.results.binning import Binning


@dataclass(kw_only=True, eq=False, repr=False)
class WoEEncoder(BinningTransformer):
    """Replace each level by its Weight of Evidence, without merging. Unseen levels get 0.

    Parameters
    ----------
    laplace : float, optional
        A pseudocount that is added to both class counts of each level, and so to the totals.
        By default only a level that lacks a class is smoothed, like a pure bin.
    missing : {"zero", "level"}, default "zero"
        Whether missing values get WoE 0 or are encoded as another level.
    event : label or list of labels, optional
        As in `bw.fit`.
    weight_kind : {"sampling", "frequency"}, default "sampling"
        As in `bw.fit`.
    seed : int, default 0
        The seed that shuffles the folds of `cv`.
    cv, n_jobs
        As in `WoEBinner`.

    Attributes
    ----------
    binnings_ : dict of str to Binning
        The binning of each fitted column, with one bin for each level.
    skipped_ : dict of str to str
        The error for each column that could not be fitted.

    Examples
    --------
    >>> import binwright as bw
    >>> encoder = bw.WoEEncoder().fit({"grade": [*"aaabbb"]}, [0, 0, 1, 0, 1, 1])
    >>> encoder.transform({"grade": ["a", "b", "unseen"]}).round(2).ravel()
    array([-0.69,  0.69,  0.  ])
    """

    laplace: Annotated[float | None, Bounds(0, sys.float_info.max)] = None
    missing: Literal["zero", "level"] = "zero"
    event: Any = None
    weight_kind: WeightKind = "sampling"
    cv: Any = None
    seed: int | None = 0
    n_jobs: int | None = None

    def tidy(self) -> pd.DataFrame:
        """Return the counts and WoE of each feature and level. The missing level is None."""
        check_is_fitted(self)
        tables = []
        for name, binning in self.binnings_.items():
            table = binning.table[["count", "events", "non_events", "event_rate", "woe"]]
            levels = pd.Series([*(level for (level,) in binning.groups), None], dtype=object)
            table.insert(0, "level", levels)
            table.insert(0, "feature", name)
            tables.append(table[table["count"] > 0])
        return pd.concat(tables, ignore_index=True)

    def _make_column_fitter(self, names: Collection[str]) -> ColumnFitter:
        check_values(
            WoEEncoder,
            {name: getattr(self, name) for name in ("laplace", "missing", "weight_kind")},
        )
        return self._encode_column

    def _encode_column(self, name: str, x: Any, target: TargetData) -> Binning:
        options = AggregationOptions(kind="categorical", min_level_rows=1)
        counts = count_column(name, x, target, options)
        level_counts = counts.get_cell_statistics()[: len(counts.levels)]
        bin_counts = np.concatenate([level_counts, counts.special_and_missing_counts])
        binning = Binning.from_counts(
            name,
            Layout("categorical", groups=counts.levels, joined=(None,)),
            counts.totals,
            bin_counts,
            periods=counts.periods,
            given_woe=(None if self.missing == "level" else 0.0,),
            woe=self._smooth_woe(bin_counts.sum(axis=1), self.laplace) if self.laplace else None,
            method="encoder",
        )
        # Pure bins are expected without merging, so their notes are omitted.
        return replace(binning, notes=counts.notes)

    def _smooth_woe(self, class_counts: Floats, pseudocount: float) -> Floats:
        """Return the WoE after adding `pseudocount` to each level. The last bin is missing."""
        is_level = class_counts.any(axis=1)
        is_level[-1] &= self.missing == "level"
        smoothed_counts = class_counts + pseudocount * is_level[:, None]
        woe = Totals(*smoothed_counts.sum(axis=0)).compute_woe(*smoothed_counts.T) * is_level
        return woe + 0.0  # adding 0.0 converts -0.0 to 0.0
