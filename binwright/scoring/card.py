"""A fitted scorecard, independent of scikit-learn."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats, Ints, compile_tiered_kernel
from binwright.base.errors import BinwrightError, format_values
from binwright.inputs.frames import get_columns, get_common_length
from binwright.results.binning import Binning
from binwright.results.table import map_features
from binwright.scoring.card_format import SCORECARD_FORMAT
from binwright.scoring.grades import Grades
from binwright.scoring.input_check import check_batch
from binwright.scoring.labels import TargetLabels
from binwright.scoring.optimism import estimate_new_gini
from binwright.scoring.provenance import Provenance
from binwright.scoring.reasons import compute_reason_codes
from binwright.scoring.records import (
    CardTerm,
    CoefficientEstimate,
    InteractionTerm,
    Performance,
    ScorecardTerm,
)
from binwright.scoring.scaling import Scaling
from binwright.scoring.tables import (
    build_coefficient_table,
    build_contribution_table,
    build_points_table,
)
from binwright.scoring.training_statistics import TrainingStatistics


@dataclass(frozen=True, repr=False)
class Card:
    """The points of each bin, and the training statistics. `Scorecard.card_` is an instance.

    A score is `constant` plus the points of each term, added in the order of `terms`.

    Attributes
    ----------
    features : tuple of ScorecardTerm
        The binning, points and coefficient of each selected feature.
    constant : float
        The score of every row if `features` is empty. Otherwise it is 0, and the intercept is
        divided among the features.
    intercept : CoefficientEstimate
        The intercept of the logistic regression.
    scaling : Scaling
        The conversion between log odds and points.
    dropped : dict of str to str
        The reason for dropping each other column of the training table.
    columns : tuple of str
        The column names of the training table, in order.
    training : Performance
        AUC, Gini and KS on the training rows.
    score_bands : Binning
        The deciles of the training scores, with their counts.
    notes : tuple of str
        Findings to review, such as a likely leak or a top score based on few rows.
    labels : TargetLabels
        The target labels of each class.
    interactions : tuple of InteractionTerm
        The terms over two features, which only a `JointScorecard` has.
    grades : Grades or None
        The attached rating grades.
    central_tendency : float or None
        The event rate that the intercept was calibrated to.
    training_statistics : TrainingStatistics or None
        The standard error of the training AUC, and the calibration test at the fit.
    provenance : Provenance or None
        The version of binwright and the training sample. A command adds the file's digest, and
        `binwright build` the recipe. A file of format version 1 has neither of these two fields.

    Examples
    --------
    >>> import binwright as bw
    >>> X = {"grade": ["a"] * 100 + ["b"] * 100}
    >>> y = [0] * 75 + [1] * 25 + [0] * 55 + [1] * 45
    >>> bw.Scorecard().fit(X, y).card_.columns
    ('grade',)
    """

    features: tuple[ScorecardTerm, ...]
    constant: float
    intercept: CoefficientEstimate
    scaling: Scaling
    dropped: dict[str, str]
    columns: tuple[str, ...]
    training: Performance
    score_bands: Binning
    notes: tuple[str, ...] = ()
    labels: TargetLabels = field(default_factory=TargetLabels)
    interactions: tuple[InteractionTerm, ...] = ()
    grades: Grades | None = None
    central_tendency: float | None = None
    training_statistics: TrainingStatistics | None = None
    provenance: Provenance | None = None

    def __post_init__(self) -> None:
        listed_names = [*(term.name for term in self.features), *self.dropped]
        if sorted(self.columns) != sorted(listed_names):
            raise BinwrightError(
                f"each of columns ({format_values(self.columns)}) must occur once in features "
                f"or dropped, got {format_values(listed_names)}"
            )
        for term in self.interactions:
            if not self.binnings.keys() >= set(term.binning.names):
                raise BinwrightError(f"the interaction {term.name!r} needs two of the features")
        points = np.concatenate([[self.constant], *(term.points_by_bin for term in self.terms)])
        if self.scaling.whole_points and (fractional := points[points % 1 != 0].tolist()):
            raise BinwrightError(
                f"points must be integers if whole_points is True, got {format_values(fractional)}"
            )

    @cached_property
    def terms(self) -> tuple[CardTerm, ...]:
        """The features, and then the interactions."""
        return *self.features, *self.interactions

    @property
    def is_joint(self) -> bool:
        """Whether the points were fitted directly, and not as multiples of WoE."""
        return any(term.contribution is not None for term in self.features)

    @cached_property
    def binnings(self) -> dict[str, Binning]:
        return {term.name: term.binning for term in self.features}

    @cached_property
    def digest(self) -> str:
        """A short hash of the points and the scaling, which ties `Grades` to one card."""
        numbers = [term.points_by_bin for term in self.terms]
        numbers.append(np.array([self.constant, self.scaling.offset]))
        return hashlib.sha256(np.concatenate(numbers).astype("<f4").tobytes()).hexdigest()[:16]

    def get_grades(self) -> Grades:
        """Return `grades`, or raise if the card has none."""
        if self.grades is None:
            raise BinwrightError(
                "the card has no grades; add them with attach_grades or `binwright grades`"
            )
        return self.grades

    @cached_property
    def expected_gini(self) -> float:
        """The Gini expected on new rows of the training population: `training` less overfitting."""
        return estimate_new_gini(
            self.training.auc, self.terms, self.scaling.factor, len(self.columns)
        )

    @property
    def table(self) -> pd.DataFrame:
        """The points table: one row for each feature and bin, with counts, WoE and points."""
        return build_points_table(self.terms, self.constant, self.scaling.whole_points)

    @property
    def coefficients(self) -> pd.DataFrame:
        """The coefficient, std_error, p_value, vif and iv of the intercept and each feature."""
        return build_coefficient_table(self.intercept, self.features)

    @property
    def contributions(self) -> pd.DataFrame:
        """For each term of a joint card, its contribution to the likelihood and its point range."""
        return build_contribution_table(self.terms)

    def compute_points(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Return the score of each row of `X`. A higher score means a lower event probability."""
        bin_indices, row_count = self.assign_bins(X, n_jobs)
        check_batch(self.binnings, bin_indices)
        return self.sum_points(bin_indices, row_count)

    def compute_probability(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Return the event probability that corresponds to the score of each row of `X`."""
        return self.scaling.compute_probability(self.compute_points(X, n_jobs))

    def compute_reasons(self, X: Any, count: int = 3, n_jobs: int | None = None) -> pd.DataFrame:
        """Return, for each row of `X`, the `count` features with the largest loss of points."""
        return compute_reason_codes(self, *self.assign_bins(X, n_jobs), count)

    def assign_bins(self, X: Any, n_jobs: int | None = None) -> tuple[dict[str, Ints], int]:
        """Return the bin indices of each term (-1 for an unseen level) and the row count."""
        columns = get_columns(X)
        if isinstance(X, Mapping):  # a mapping of scalars is a single row
            columns = {
                name: [values] if pd.api.types.is_scalar(values) else values
                for name, values in columns.items()
            }
        bin_indices = map_features(
            lambda binning, column: binning.layout.assign_bins(column, binning.name),
            self.binnings,
            columns,
            n_jobs,
        )
        for term in self.interactions:
            first, second = term.binning.names
            bin_indices[term.name] = term.binning.layout.assign_bins(
                columns[first], columns[second]
            )
        return bin_indices, get_common_length(bin_indices or columns)

    def sum_points(self, bin_indices: Mapping[str, Ints], row_count: int) -> Floats:
        """Return the scores for the result of `assign_bins`."""
        return sum_term_points(self.terms, self.constant, bin_indices, row_count)

    def export(self, path: Path | str) -> None:
        """Write the points table to a .csv, .xlsx or .parquet file."""
        from binwright.files.writing.tables import write_table

        write_table(self.table, path)

    def to_json(self) -> str:
        return SCORECARD_FORMAT.dump_model(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Card:
        return SCORECARD_FORMAT.load_model(cls, text)

    def __repr__(self) -> str:
        return (
            f"Card of {len(self.features)} features ({len(self.dropped)} dropped): "
            f"AUC {self.training.auc:.4f}, KS {self.training.ks:.4f} in training"
        )


def sum_term_points(
    terms: Sequence[CardTerm], constant: float, bin_indices: Mapping[str, Ints], row_count: int
) -> Floats:
    """Return, for each row, `constant` plus the points of its bin in each term."""
    scores = np.full(row_count, constant)
    for term in terms:
        _accumulate_points(scores, term.points_by_bin, bin_indices[term.name])
    return scores


@compile_tiered_kernel
def _accumulate_points(scores: Floats, points_by_bin: Floats, bin_indices: Ints) -> None:
    for row_index in range(len(scores)):
        scores[row_index] += points_by_bin[bin_indices[row_index]]
