"""The sampling variability of a binning method, estimated by bootstrap refits."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats, Ints
from binwright.comparison.resampling.held_out import (
    compute_out_of_sample_iv,
    get_segment_woe,
    refit_methods,
)
from binwright.comparison.resampling.samples import ColumnResampler
from binwright.console.progress import track_progress
from binwright.fitting.options import ValidatedOptions
from binwright.results.binning import Binning


@dataclass(frozen=True)
class MethodProfile:
    """Means over the bootstrap refits, each compared with the binning of the full sample."""

    cut_shift: float = nan  # share of the regular rows between a cut and its nearest counterpart
    # share of all rows that are reassigned to another bin
    rows_moved: float = nan
    bins_changed: float = nan  # share of the refits
    trend_changed: float = nan
    woe_spread: float = nan  # standard deviation of a row's WoE, averaged over the rows
    # in-sample IV of a refit minus its IV on the full sample
    iv_lost: float = nan
    refits: int = 0  # number of successful refits


def compute_method_profiles(
    resampler: ColumnResampler,
    method_options: Sequence[ValidatedOptions],
    originals: Sequence[Binning],
    resamples: int,
    rng: Generator,
) -> list[MethodProfile]:
    """Return a profile for each of `method_options`; `originals` are the full-sample fits."""
    lazy_refits = (
        refit_methods(resampler, resampler.observations.draw_bootstrap(rng), method_options)
        for _ in range(resamples)
    )
    refits_by_draw = track_progress(lazy_refits, "Resampling", resamples)
    return [
        _compute_profile(
            resampler,
            original,
            [binning for refits in refits_by_draw if (binning := refits[index])],
        )
        for index, original in enumerate(originals)
    ]


def _compute_profile(
    resampler: ColumnResampler, original: Binning, refits: list[Binning]
) -> MethodProfile:
    if len(refits) < 2:
        return MethodProfile(refits=len(refits))
    table, (original_indices, *refit_indices) = resampler.assign_segments(
        [original, *refits], resampler.observations.sizes
    )
    share = table.sum(axis=1) / original.totals.count
    woe = get_segment_woe(refits, np.array(refit_indices))
    # Levels are ordered only by event rate, so cut shift and trend change are undefined.
    cut_shift = trend_changed = nan
    if original.kind != "categorical":
        regular = slice(-len(resampler.full_counts.special_and_missing_counts))
        cut_shift = _compute_mean(
            [
                _compute_cut_shift(share[regular], original_indices[regular], indices[regular])
                for indices in refit_indices
            ]
        )
        trend_changed = _compute_mean([refit.trend != original.trend for refit in refits])
    return MethodProfile(
        cut_shift=cut_shift,
        rows_moved=_compute_mean(
            [
                _compute_reassigned_share(share, original_indices, indices)
                for indices in refit_indices
            ]
        ),
        bins_changed=_compute_mean([refit.n_bins != original.n_bins for refit in refits]),
        trend_changed=trend_changed,
        woe_spread=float(share @ woe.std(axis=0, ddof=1)),
        iv_lost=_compute_mean(
            [refit.iv for refit in refits] - compute_out_of_sample_iv(table, woe, original.totals)
        ),
        refits=len(refits),
    )


def _compute_cut_shift(share: Floats, first: Ints, second: Ints) -> float:
    """Return the mean quantile distance from each cut to the other binning's nearest cut or end."""
    if not share.any():
        return 0.0
    cumulative_share = share.cumsum()[:-1] / share.sum()
    cuts = [cumulative_share[np.diff(bin_indices) != 0] for bin_indices in (first, second)]
    distances = np.concatenate(
        [
            np.abs(source[:, None] - np.append(target, [0.0, 1.0])).min(axis=1)
            for source, target in (cuts, cuts[::-1])
        ]
    )
    return _compute_mean(distances) if len(distances) else 0.0


def _compute_reassigned_share(share: Floats, first: Ints, second: Ints) -> float:
    """Return the share of rows outside their bin's best match; the maximum of both directions."""
    overlap = np.zeros((first.max() + 2, second.max() + 2))  # the last is for unseen levels
    np.add.at(overlap, (first, second), share)
    return max(float((overlap.sum(axis) - overlap.max(axis)).sum()) for axis in (0, 1))


def _compute_mean(values: Sequence[float] | Floats) -> float:
    return float(np.mean(values))
