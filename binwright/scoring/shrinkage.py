"""Corrections for the sampling noise in the WoE of a scorecard's features."""

from dataclasses import replace

import numpy as np

from binwright.aggregation.reliability import estimate_reliabilities, shrink_woe
from binwright.base.arrays import Floats
from binwright.core.counts import Counts
from binwright.fitting.options import ValidatedOptions
from binwright.results.base import resolve_reserved_values
from binwright.results.binning import Binning

# A regular bin of this share is never small relative to the others, so the slope corrects it.
_MIN_UNSHRUNK_SHARE = 0.05 - 1e-9
_MAX_UNSHRUNK_LEVELS = 12  # so few levels have no more freedom than the cuts of a numerical column
_MIN_RETAINED_VARIANCE = 0.95
_MIN_RELIABILITY = 0.1  # keeps the WoE of a feature from becoming constant


def shrink_for_regression(
    counts: Counts, binning: Binning, options: ValidatedOptions
) -> tuple[Binning, float]:
    """Return `binning` with the WoE to regress on, and the optimism from `shrink_levels`.

    If shrinking small bins removes much of the WoE's variance, the slope would rise to undo it and
    distort the other bins. They are then left unchanged here, and shrunk when points are computed.
    """
    binning, optimism = shrink_levels(counts, binning, options)
    shrunk_binning = shrink_small_bins(binning)
    if shrunk_binning is binning:
        return binning, optimism
    min_variance = _MIN_RETAINED_VARIANCE * compute_woe_variance(binning)
    is_shrinkage_minor = compute_woe_variance(shrunk_binning) > min_variance
    return shrunk_binning if is_shrinkage_minor else binning, optimism


def compute_woe_variance(binning: Binning) -> float:
    """Return the variance of the WoE over the training rows."""
    return _compute_variance(np.array(binning.woe), np.sum(binning.counts, axis=1))


def shrink_small_bins(binning: Binning) -> Binning:
    """Return `binning` with the WoE of each bin that has little evidence moved toward 0.

    A WoE that the user fixed is unchanged, and the regular bins keep their order. A second call
    changes nothing.
    """
    class_counts, woe = np.array(binning.counts), np.array(binning.woe)
    is_regular = np.arange(len(woe)) < binning.n_bins
    shares = class_counts.sum(axis=1) / binning.totals.count
    is_fixed = is_regular & (shares >= _MIN_UNSHRUNK_SHARE)
    is_fixed[list(resolve_reserved_values(binning.layout, binning.given_woe))] = True
    if (is_fixed | (shares == 0)).all():
        return binning
    shrunk_woe = np.where(is_fixed, woe, shrink_woe(class_counts, binning.totals))
    if np.array_equal(shrunk_woe, woe):
        return binning
    plain_woe = binning.totals.compute_woe(*class_counts.T)
    for sign in -1, 1:  # no regular bin passes a less extreme one on its side of 0
        indices = np.flatnonzero(is_regular & (sign * plain_woe > 0))
        indices = indices[np.argsort(sign * plain_woe[indices], kind="stable")]
        shrunk_woe[indices] = sign * np.maximum.accumulate(sign * shrunk_woe[indices])
    shrunk_woe = np.where(is_fixed | (np.abs(woe) < np.abs(shrunk_woe)), woe, shrunk_woe)
    return replace(binning, woe=tuple(shrunk_woe.tolist()))


def shrink_levels(
    counts: Counts, binning: Binning, options: ValidatedOptions
) -> tuple[Binning, float]:
    """Return `binning` with the WoE of its levels' posterior event rates, and its optimism.

    A row's outcome moves its level's rate, and thus the WoE that grouping by rate assigns to it.
    The optimism is the resulting difference between the mean WoE of events and of non-events,
    which is absent on new rows. It is estimated by Stein's lemma.
    """
    if not _is_grouped_by_rate(binning, options):
        return binning, 0.0
    bin_by_level = {level: index for index, group in enumerate(binning.groups) for level in group}
    cell_bins = [bin_by_level.get(cell[0], -1) if len(cell) == 1 else -1 for cell in counts.levels]
    bin_indices = np.array(cell_bins, np.intp)
    level_counts, bin_indices = counts.cells()[1][bin_indices >= 0], bin_indices[bin_indices >= 0]
    [sample] = counts.totals.make_level_samples(level_counts)
    reliabilities = estimate_reliabilities(sample, counts.totals)[0].clip(_MIN_RELIABILITY)
    if len(level_counts) <= _MAX_UNSHRUNK_LEVELS or (reliabilities == 1).all():
        return binning, 0.0
    inlier_counts = level_counts[reliabilities < 1].sum(axis=0)
    expected = np.outer(level_counts.sum(axis=1), inlier_counts / inlier_counts.sum())
    class_counts = np.array(binning.counts[: binning.n_bins])
    retained_share = _compute_rate_variance(class_counts) / _compute_rate_variance(
        counts.cells()[1]
    )
    np.add.at(class_counts, bin_indices, (1 - reliabilities[:, None]) * (expected - level_counts))
    woe = (*counts.totals.compute_woe(*class_counts.T).tolist(), *binning.woe[binning.n_bins :])
    degrees = reliabilities.sum() * min(retained_share, 1)
    return replace(binning, woe=woe), float(degrees * counts.totals.noise_variance)


def _is_grouped_by_rate(binning: Binning, options: ValidatedOptions) -> bool:
    """Return whether a method grouped the levels of `binning` by the outcomes of these rows."""
    if (
        binning.kind != "categorical"
        or binning.n_bins < 2
        or np.ptp(binning.woe[: binning.n_bins]) < 1e-9
    ):
        return False
    if options.bins is None:
        return options.groups is None
    has_method = options.bins.method != "manual" or bool(options.bins.edits)
    return has_method and options.bins.counts == binning.counts


def _compute_rate_variance(class_counts: Floats) -> float:
    """Return the variance of the event rates, weighted by size."""
    class_counts = class_counts[class_counts.any(axis=1)]
    sizes = class_counts.sum(axis=1)
    return _compute_variance(class_counts[:, 1] / sizes, sizes)


def _compute_variance(values: Floats, weights: Floats) -> float:
    shares = weights / weights.sum()
    return float(shares @ (values - shares @ values) ** 2)
