"""The evidence model of `aggregation.evidence`, in the units that the regression uses."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from binwright.aggregation.evidence import compute_row_variances
from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Floats
from binwright.core.totals import Totals


@dataclass(frozen=True)
class EffectiveSampleSize:
    """The scale of the log likelihood, and the variance terms of its gradient."""

    mean_observation_weight: float  # over both classes
    row_variances: Floats | None  # each row's variance term, in `mean_observation_weight` squared
    has_equal_weights: bool  # whether the rows are independent observations of equal weight

    @classmethod
    def from_target(cls, target: TargetData) -> Self:
        if target.weights is None and target.cluster_codes is None:
            return cls(1.0, None, has_equal_weights=True)
        weights, mean_weight = target.row_weights, compute_mean_observation_weight(target.totals)
        variances = compute_row_variances(weights, target.weight_kind) * target.design_effect
        has_equal_weights = target.cluster_codes is None and (
            target.has_frequencies or not np.ptp(weights[weights > 0])
        )
        return cls(mean_weight, variances / mean_weight**2, has_equal_weights)


def compute_mean_observation_weight(totals: Totals) -> float:
    return totals.count / (totals.non_event_observations + totals.event_observations)
