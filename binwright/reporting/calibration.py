"""Predicted and observed event rates in the score bands of the training rows."""

import numpy as np
import pandas as pd

from binwright.aggregation.evidence import compute_row_variances
from binwright.reporting.monitoring_data import MonitoringData
from binwright.scoring.card import Card
from binwright.scoring.normal import INTERVAL_Z_SCORE


def build_training_calibration(card: Card) -> pd.DataFrame:
    """Return each band's training event rate, and the range of rates that its scores predict."""
    bands = card.score_bands
    edge_rates = card.scaling.compute_probability(np.array([-np.inf, *bands.cuts, np.inf]))
    table = bands.table.iloc[: bands.n_bins][["bin", "count", "events", "event_rate"]]
    return table.assign(min_predicted_rate=edge_rates[1:], max_predicted_rate=edge_rates[:-1])


def build_monitored_calibration(data: MonitoringData) -> pd.DataFrame:
    """Return each band's mean predicted rate, and its event rate with the Wilson interval."""
    bands, target = data.card.score_bands, data.target
    weights = target.row_weights
    variances = compute_row_variances(weights, target.weight_kind) * target.design_effect
    probabilities = data.card.scaling.compute_probability(data.scores)
    counts, events, expected_events, count_variances = (
        pd.Series(np.bincount(data.band_indices, values, bands.n_bins))
        for values in (weights, weights * target.is_event, weights * probabilities, variances)
    )
    rates = events / counts
    correction = INTERVAL_Z_SCORE**2 * count_variances / counts**2  # z² / effective sample size
    center = (rates + correction / 2) / (1 + correction)
    half_width = np.sqrt(correction * rates * (1 - rates) + correction**2 / 4) / (1 + correction)
    return pd.DataFrame(
        {
            "bin": bands.layout.labels[: bands.n_bins],
            "count": counts,
            "events": events,
            "predicted_rate": expected_events / counts,
            "event_rate": rates,
            "lower_bound": (center - half_width).clip(lower=0),
            "upper_bound": center + half_width,
        }
    )
