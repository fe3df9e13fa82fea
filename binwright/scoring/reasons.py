"""Reason codes: the features on which each row loses the most points."""

from collections.abc import Mapping
from numbers import Integral
from typing import Protocol

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats, Ints, compile_kernel
from binwright.base.validation import check_number
from binwright.scoring.records import CardTerm
from binwright.scoring.scaling import Scaling


class PointsModel(Protocol):
    """The attributes of a fitted scorecard that reason codes depend on."""

    @property
    def terms(self) -> tuple[CardTerm, ...]: ...

    @property
    def scaling(self) -> Scaling: ...


def compute_reason_codes(
    model: PointsModel, bin_indices: Mapping[str, Ints], row_count: int, reason_count: int
) -> pd.DataFrame:
    """Return the columns `reason_1`, `points_lost_1`, `reason_2`, ... by descending loss.

    A row that loses points on fewer than `reason_count` features has missing reasons.
    """
    check_reason_count(reason_count, minimum=1)
    term_indices = np.full((reason_count, row_count), -1, np.int32)
    losses = np.zeros((reason_count, row_count))
    for term_index, term in enumerate(model.terms):
        loss_by_bin = compute_reference_points(term) - term.points_by_bin
        _insert_losses(term_indices, losses, term_index, loss_by_bin, bin_indices[term.name])
    names = pd.Index([term.name for term in model.terms], dtype="str")
    loss_dtype = np.int64 if model.scaling.whole_points else np.float64
    columns = {}
    for rank in range(reason_count):
        columns[f"reason_{rank + 1}"] = pd.Categorical.from_codes(term_indices[rank], names)
        columns[f"points_lost_{rank + 1}"] = losses[rank].astype(loss_dtype, copy=False)
    return pd.DataFrame(columns)


def check_reason_count(reason_count: int, minimum: int = 0) -> None:
    check_number("the number of reasons", reason_count, Integral, minimum, 100)


def compute_reference_points(term: CardTerm) -> float:
    """Return the maximum points of the non-empty regular bins, or of all non-empty bins if none."""
    has_rows = np.any(term.binning.counts, axis=1)
    is_regular = has_rows & (np.array(term.binning.layout.bin_kinds) == "regular")
    return float(np.compress(is_regular if is_regular.any() else has_rows, term.points).max())


@compile_kernel
def _insert_losses(
    term_indices: Ints, losses: Floats, term_index: int, loss_by_bin: Floats, bin_indices: Ints
) -> None:
    """Insert one term into each row's descending list of losses, after any equal loss."""
    last_rank = len(losses) - 1
    for row_index in range(len(bin_indices)):
        loss, rank = loss_by_bin[bin_indices[row_index]], last_rank
        if loss > losses[last_rank, row_index]:
            while rank and loss > losses[rank - 1, row_index]:
                term_indices[rank, row_index] = term_indices[rank - 1, row_index]
                losses[rank, row_index] = losses[rank - 1, row_index]
                rank -= 1
            term_indices[rank, row_index], losses[rank, row_index] = term_index, loss
