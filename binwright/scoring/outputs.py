"""The result columns of scoring, which files, Spark and SQL share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from binwright.base.arrays import Ints
from binwright.scoring.card import Card
from binwright.scoring.reasons import compute_reason_codes


def compute_result_columns(
    card: Card, bin_indices: Mapping[str, Ints], row_count: int, reason_count: int, detail: bool
) -> dict[str, Any]:
    """Return the score and probability, then any grade, reasons and points of each term."""
    scores = card.sum_points(bin_indices, row_count)
    score_dtype = "int64" if card.scaling.whole_points else "float64"
    columns: dict[str, Any] = {
        "score": scores.astype(score_dtype),
        "probability": card.scaling.compute_probability(scores),
    }
    if card.grades is not None:
        columns["grade"] = card.grades.transform(scores)
    if reason_count:
        columns |= dict(compute_reason_codes(card, bin_indices, row_count, reason_count).items())
    for term in card.terms if detail else ():
        points_by_bin = term.points_by_bin.astype(score_dtype)
        columns[f"{term.name}_points"] = points_by_bin.take(bin_indices[term.name])
    return columns


def list_result_names(card: Card, reason_count: int, detail: bool) -> list[str]:
    """Return the keys of `compute_result_columns`."""
    no_rows = {term.name: np.empty(0, np.int32) for term in card.terms}
    return list(compute_result_columns(card, no_rows, 0, reason_count, detail))
