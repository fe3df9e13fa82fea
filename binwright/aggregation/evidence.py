"""The evidence model: how many independent observations a set of weighted rows is worth.

A row of weight w adds w to a count. It adds w**2 to the variance of that count if w is a sampling
weight, and w if it is a frequency weight. For any set of rows,

    observation weight = variance / count        effective sample size = count / observation weight

For sampling weights that is Kish's formula. Rows of one cluster are correlated, which multiplies
the variance by a design effect. `Totals` stores the observation weight of each class, and every
test, standard error and shrinkage factor divides its counts by those two numbers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats, Ints
from binwright.base.errors import BinwrightError
from binwright.inputs.columns import Column
from binwright.inputs.levels import LevelColumn
from binwright.inputs.vectors import convert_to_vector, get_series_name
from binwright.inputs.weights import WeightKind, round_weights

_QUANTILE_CELL_COUNT = 8  # the resolution at which a feature's design effect is estimated
_DESIGN_EFFECT_DECIMALS = 8  # rounding makes a design effect independent of the row order


def compute_row_variances(weights: Floats, kind: WeightKind) -> Floats:
    """Return each row's contribution to the variance of a weighted count."""
    return weights if kind == "frequency" else weights**2


def sum_relative_variances(
    weights: Floats, kind: WeightKind, max_weight: float, row_count: int
) -> float:
    """Return the sum of the row variances over `max_weight`**2, exact in any row order."""
    if kind == "frequency":
        return float(weights.sum()) / max_weight**2
    return float(round_weights((weights / max_weight) ** 2, 1.0, row_count).sum())


def compute_observation_weight(
    total_weight: float, relative_variance: float, kind: WeightKind, max_weight: float
) -> float:
    """Return the weight of one observation, given the result of `sum_relative_variances`."""
    if kind == "frequency":
        return 1.0
    return max_weight * (relative_variance / (total_weight / max_weight))


def read_clusters(values: Any) -> Ints:
    """Return a code for the cluster label of each row. The codes follow the sorted labels."""
    name = get_series_name(values, "cluster")
    vector = convert_to_vector(values, name)
    codes, distinct_labels = pd.factorize(np.asarray(vector), sort=True)
    if missing_count := np.count_nonzero(codes < 0):
        raise BinwrightError(
            f"cluster {name!r} is missing in {missing_count:,} rows; expected a label in each row, "
            "so give each independent row a label of its own"
        )
    if len(distinct_labels) < 2:
        raise BinwrightError(
            f"cluster {name!r} has {len(distinct_labels)} distinct label; expected one label for "
            "each independent unit, such as a borrower"
        )
    return codes


@dataclass(frozen=True)
class ClusteredSum:
    """The sum of `weights` x `residuals` over rows that are correlated within each cluster.

    A design effect is the variance estimated from the clusters' sums, divided by the variance
    estimated from independent rows. It is never taken to be below 1.
    """

    cluster_codes: Ints
    residuals: Floats
    weights: Floats
    kind: WeightKind

    @cached_property
    def design_effect(self) -> float:
        """The design effect of the whole sum, and of a feature that is constant in each cluster."""
        cluster_sums = np.bincount(self.cluster_codes, self._terms)
        row_variance = float(self._variances.sum())
        ratio = float(cluster_sums @ cluster_sums) / row_variance if row_variance else 1.0
        return max(round(ratio, _DESIGN_EFFECT_DECIMALS), 1.0)

    def compute_contrast_effect(self, cell_indices: Ints) -> float:
        """Return the largest design effect of a contrast between cells, up to `design_effect`.

        This is the largest eigenvalue of Rao and Scott's design effect matrix. It is close to 1
        for a feature that varies independently within each cluster.
        """
        if self.design_effect == 1:
            return 1.0
        shares = np.bincount(cell_indices, self.weights) / self.weights.sum()
        cell_count, cluster_count = len(shares), int(self.cluster_codes.max()) + 1
        centering = np.eye(cell_count) - shares
        cluster_sums = np.bincount(
            self.cluster_codes * cell_count + cell_indices, self._terms, cluster_count * cell_count
        ).reshape(cluster_count, cell_count)
        row_variances = np.bincount(cell_indices, self._variances)
        eigenvalues, eigenvectors = np.linalg.eigh((centering.T * row_variances) @ centering)
        is_contrast = eigenvalues > 1e-10 * row_variances.sum()
        if not is_contrast.any():
            return self.design_effect
        whitening = centering @ eigenvectors[:, is_contrast] / np.sqrt(eigenvalues[is_contrast])
        ratios = np.linalg.eigvalsh(whitening.T @ (cluster_sums.T @ cluster_sums) @ whitening)
        ratio = round(float(ratios[-1]), _DESIGN_EFFECT_DECIMALS)
        return min(max(ratio, 1.0), self.design_effect)

    @cached_property
    def _terms(self) -> Floats:
        return self.weights * self.residuals

    @cached_property
    def _variances(self) -> Floats:
        return compute_row_variances(self.weights, self.kind) * self.residuals**2


def assign_quantile_cells(column: Column, cell_count: int = _QUANTILE_CELL_COUNT) -> Ints:
    """Group the values or levels of `column` into cells of similar size, without the target."""
    if isinstance(column, LevelColumn):
        labels = np.array([repr(level) for level in column.levels])
        values = np.unique(labels, return_inverse=True)[1][column.codes].astype(np.float64)
    else:
        values = column.astype(np.float64)
    distinct_values, counts = np.unique(values, return_counts=True)
    cells = cell_count * (2 * counts.cumsum() - counts) // (2 * len(values))
    # A few comparisons of all rows are faster than the argsort behind `return_inverse`.
    indices = np.zeros(len(values), np.min_scalar_type(cell_count))
    for rank in cells.searchsorted(np.arange(1, cell_count)):
        if rank < len(cells):
            indices += values >= distinct_values[rank]
    indices[np.isnan(values)] = cell_count
    return indices.astype(np.intp)
