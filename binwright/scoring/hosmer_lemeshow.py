"""The Hosmer-Lemeshow test that predicted and observed event rates agree in each score band."""

from dataclasses import dataclass

import numpy as np

from binwright.base.arrays import Floats

_MIN_PROBABILITY = 1e-12


@dataclass(frozen=True)
class CalibrationTest:
    """The mean predicted event rate, and the chi-square statistic over the score bands."""

    predicted_rate: float
    statistic: float
    degrees_of_freedom: int

    @property
    def p_value(self) -> float:
        """NaN if there are no degrees of freedom."""
        from scipy.special import chdtrc

        if self.degrees_of_freedom < 1:
            return np.nan
        return float(chdtrc(self.degrees_of_freedom, self.statistic))


def run_hosmer_lemeshow_test(
    class_counts: Floats,
    expected_events: Floats,
    observation_weights: tuple[float, float],
    *,
    is_in_sample: bool,
) -> CalibrationTest:
    """Test `class_counts`, of shape (bands, 2). The fit costs two degrees of freedom in-sample.

    `observation_weights` holds the weight of one independent non-event and of one event.
    """
    has_rows = class_counts.any(axis=1)
    counts, events = class_counts[has_rows].sum(axis=1), class_counts[has_rows, 1]
    rates = np.clip(expected_events[has_rows] / counts, _MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    non_event_weight, event_weight = observation_weights
    weights = rates * non_event_weight + (1 - rates) * event_weight
    variances = counts * rates * (1 - rates) * weights
    return CalibrationTest(
        predicted_rate=float(expected_events.sum() / counts.sum()),
        statistic=float(((events - counts * rates) ** 2 / variances).sum()),
        degrees_of_freedom=max(len(counts) - 2 * is_in_sample, 0),
    )
