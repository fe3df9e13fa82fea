"""Find adjacent bins whose event rates are in the opposite order to training."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from binwright.base.arrays import Floats
from binwright.core.totals import Totals
from binwright.results.binning import Binning


class Reversal(NamedTuple):
    """A reversed pair of bins. The field names are columns of `MonitoringResult.reversals`."""

    safer_bin: str  # the bin with the lower event rate in training
    riskier_bin: str
    safer_rate: float  # the event rate of `safer_bin` in the monitored rows
    riskier_rate: float
    z: float
    significant: bool


def find_reversals(
    binning: Binning, class_counts: Floats, totals: Totals, alpha: float
) -> tuple[list[Reversal], float]:
    """Test each adjacent pair of non-empty regular bins, with the Bonferroni correction.

    Returns the reversed pairs, and their smallest corrected p-value.
    """
    bin_count, labels = binning.n_bins, binning.layout.labels
    has_rows = class_counts[:bin_count].any(axis=1) & np.any(binning.counts, axis=1)[:bin_count]
    bin_indices = np.flatnonzero(has_rows)
    left, right = bin_indices[:-1], bin_indices[1:]
    fitted_signs = np.sign(np.take(binning.woe, right) - np.take(binning.woe, left))
    z_scores = totals.compute_z_score(tuple(class_counts[left].T), tuple(class_counts[right].T))
    reversal_scores = -fitted_signs * z_scores
    p_values = ndtr(-reversal_scores) * len(left)
    reversals = []
    for pair_index in np.flatnonzero(reversal_scores > 0):
        safer, riskier = (left[pair_index], right[pair_index])[:: int(fitted_signs[pair_index])]
        pair_counts = class_counts[[safer, riskier]]
        safer_rate, riskier_rate = (pair_counts[:, 1] / pair_counts.sum(axis=1)).tolist()
        z = float(reversal_scores[pair_index])
        is_significant = bool(p_values[pair_index] <= alpha)
        reversals.append(
            Reversal(labels[safer], labels[riskier], safer_rate, riskier_rate, z, is_significant)
        )
    return reversals, float(p_values.min(initial=1))
