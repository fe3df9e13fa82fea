"""The variation of each bin's WoE and of each percentile over resamples."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from binwright.base.arrays import Floats, Ints
from binwright.core.layout import Layout
from binwright.core.pool import remove_pooled_levels
from binwright.core.totals import Totals
from binwright.fitting.cut_rounding import round_cuts
from binwright.stability.curves import PoolSchedule
from binwright.stability.feature import AggregatedFeature

PERCENTILES = np.array([1, 5, 10, 25, 50, 75, 90, 95, 99])
_WOE_COLUMNS = ["bin", "woe", "mean_woe", "sd_woe", "sign_flip_rate", "status"]


def compute_woe_profiles(
    feature: AggregatedFeature, draws: Ints, n_bins: int
) -> tuple[pd.DataFrame, float]:
    """Return the WoE statistics of each bin over `draws`, and the share of non-monotone draws."""
    table = feature.table
    if not table.has_target:
        return pd.DataFrame(columns=_WOE_COLUMNS), math.nan
    starts = table.compute_bin_starts(n_bins)
    bin_counts = np.add.reduceat(draws[draws.any(axis=1).all(axis=1)], starts, axis=1).astype(float)
    non_events, events = bin_counts[..., 0], bin_counts[..., 1]
    class_totals: Any = non_events.sum(1, keepdims=True), events.sum(1, keepdims=True)
    resampled_woe = Totals(*class_totals).compute_woe(non_events, events)
    is_nonempty = non_events + events > 0
    woe = feature.counts.totals.compute_woe(*np.add.reduceat(table.pooled, starts).T)
    mean = resampled_woe.mean(axis=0, where=is_nonempty)
    sd = resampled_woe.std(axis=0, ddof=1, where=is_nonempty)
    flip_rates = ((resampled_woe > 0) != (woe > 0)).mean(axis=0, where=is_nonempty)
    status = np.select(
        [flip_rates > 0.3, (sd < 0.15) & (flip_rates < 0.1)], ["unstable", "stable"], "noisy"
    )
    regular_starts = starts[starts < table.regular_cell_count]
    columns = _build_bin_labels(feature, regular_starts), woe, mean, sd, flip_rates, status
    frame = pd.DataFrame(dict(zip(_WOE_COLUMNS, columns, strict=True)))
    return frame, _compute_non_monotone_rate(
        np.where(is_nonempty, resampled_woe, np.nan)[:, : len(regular_starts)]
    )


def _compute_non_monotone_rate(woe: Floats) -> float:
    """Return the share of rows of `woe` that are not monotone, ignoring NaN (empty bins)."""
    has_decrease = (woe < np.fmax.accumulate(woe, axis=1) - 1e-12).any(axis=1)
    has_increase = (woe > np.fmin.accumulate(woe, axis=1) + 1e-12).any(axis=1)
    return float((has_decrease & has_increase).mean())


def _build_bin_labels(feature: AggregatedFeature, starts: Ints) -> list[str]:
    counts, table = feature.counts, feature.table
    cuts = round_cuts(counts, table.cuts[starts[1:] - 1], "right") if table.is_numerical else ()
    groups, pool = remove_pooled_levels(counts.levels, counts.levels)
    layout = Layout(
        counts.kind,
        cuts,
        groups,
        counts.special,
        (None,) * len(counts.special_and_missing_counts),
        pool=pool,
    )
    reserved_indices = (
        np.flatnonzero(counts.special_and_missing_counts.any(axis=(1, 2)))
        + layout.regular_bin_count
    )
    return [layout.labels[bin_index] for bin_index in (*range(len(starts)), *reserved_indices)]


@np.errstate(invalid="ignore", over="ignore")  # a percentile may be infinite
def compute_percentile_stability(
    feature: AggregatedFeature, pools: PoolSchedule, resample_count: int, rng: Generator
) -> pd.DataFrame:
    """Return the mean and standard deviation of each percentile at each pool size.

    The r-th smallest of m resampled values is the quantile at a Beta(r, m + 1 - r) share, so no
    rows are resampled.
    """
    if not feature.sorted_values:
        return pd.DataFrame(columns=["pool_size", "percentile", "mean", "sd"])
    regular_row_counts = np.ceil(
        pools.draw_sizes[:, None] * len(feature.sorted_values) / feature.meta.n
    )
    ranks = np.ceil(PERCENTILES * regular_row_counts / 100)
    shares = rng.beta(ranks, regular_row_counts + 1 - ranks, (resample_count, *ranks.shape))
    values = feature.sorted_values.get_quantiles(shares)
    return pd.DataFrame(
        {
            "pool_size": np.repeat(pools.sizes, len(PERCENTILES)),
            "percentile": np.tile(PERCENTILES, len(pools.sizes)),
            "mean": values.mean(axis=0).ravel(),
            "sd": values.std(axis=0, ddof=1).ravel(),
        }
    )
