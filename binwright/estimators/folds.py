"""Cross-validation folds that keep each group or cluster of rows together."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, check_cv

from binwright.aggregation.row_data import RowData
from binwright.base.arrays import Ints
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_equal_lengths


def split_folds(
    cv: Any, target: RowData[Any], groups: Any, seed: int | None
) -> list[tuple[Ints, Ints]]:
    """Return the train and test row indices of each fold of `cv`."""
    splitter = cv
    if groups is None:
        groups = target.cluster_codes
    else:
        check_equal_lengths({"the target": len(target), "`groups`": len(groups)})
    if isinstance(splitter, Integral):
        has_classes = target.totals.target_type != "continuous"
        ungrouped_type = StratifiedKFold if has_classes else KFold
        splitter_type = ungrouped_type if groups is None else GroupKFold
        splitter = splitter_type(splitter, shuffle=True, random_state=seed)
    folds = list(check_cv(splitter).split(target.outcomes, target.outcomes, groups))
    test_indices = np.sort(np.concatenate([test for _, test in folds]))
    if not np.array_equal(test_indices, np.arange(len(target))):
        raise BinwrightError(
            f"cv must put each row in exactly one test fold, but {type(splitter).__name__} "
            "does not; pass a number of folds or a splitter such as KFold"
        )
    return folds
