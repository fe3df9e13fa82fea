"""Warn about a batch whose values cannot have the meaning that they had in training."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from binwright.base.arrays import Ints
from binwright.base.errors import emit_warning
from binwright.core.layout import UNSEEN
from binwright.results.base import BaseBinning

_MIN_ROWS = 10
_MAX_SAMPLE_ROWS = 2048
_SAMPLE_POSITIONS = np.sort(np.random.default_rng(0).random(_MAX_SAMPLE_ROWS))
_MIN_LOG_LIKELIHOOD_RATIO = math.log(1e6)  # by the Chernoff bound, a p-value of at most 1e-6
_MIN_TRAINING_SHARE = 0.001
# A share is far beyond training's if it meets either pair of minimums: the share of all other rows
# that moved into the bin, and the odds ratio.
_RESERVED_BIN_LIMITS = (0.05, 10), (0.3, 4)
_END_BIN_LIMITS = ((0.5, 10),)


def check_batch(binnings: Mapping[str, BaseBinning], bin_indices: Mapping[str, Ints]) -> None:
    """Warn about each suspect feature. A large batch is sampled, so the cost is bounded."""
    for name, binning in binnings.items():
        indices = bin_indices[name]
        if len(indices) < _MIN_ROWS:
            return
        if len(indices) > _MAX_SAMPLE_ROWS:
            indices = indices[(_SAMPLE_POSITIONS * len(indices)).astype(np.intp)]
        check_bin_counts(name, binning, count_bin_indices(binning, indices))


def count_bin_indices(binning: BaseBinning, bin_indices: Ints) -> Ints:
    """Return the row count of each bin, and then of unseen levels."""
    return np.roll(np.bincount(bin_indices + 1, minlength=len(binning.counts) + 1), -1)


def check_bin_counts(name: str, binning: BaseBinning, bin_counts: Ints) -> None:
    """Warn if the result of `count_bin_indices` suggests broken input."""
    message = next(_describe_excess_shares(binning, bin_counts.tolist()), None)
    if message is not None:
        emit_warning(f"column {name!r}: {message}")


def _describe_excess_shares(binning: BaseBinning, counts: list[int]) -> Iterator[str]:
    layout, training_counts = binning.layout, [*binning.bin_weights.tolist(), 0.0]
    *special_indices, missing_index = layout.reserved_bin_indices
    suspects = [(missing_index, "missing values", "the source of the column and its missing codes")]
    suspects += [(index, "special values", "the source of the column") for index in special_indices]
    if layout.pool and layout.unseen_index == UNSEEN:  # the pooled levels score as unseen ones
        training_counts[UNSEEN] = layout.pool.share * binning.totals.count
        training_counts[layout.pool.bin_index] -= training_counts[UNSEEN]
    if binning.kind != "numerical" and layout.unseen_index is not None:
        suspects.append((layout.unseen_index, "unseen levels", "their spelling and letter case"))
    for index, description, remedy in suspects:
        if shares := _find_excess_share(counts, training_counts, index, _RESERVED_BIN_LIMITS):
            verb = "are in the bin of" if 0 <= index < binning.n_bins else "have"
            yield (
                f"{shares[0]:.0%} of the rows {verb} {description}, against {shares[1]:.0%} in "
                f"training; check {remedy}"
            )
    if binning.kind == "numerical" and binning.n_bins > 1:
        regular_counts = counts[: binning.n_bins], training_counts[: binning.n_bins]
        for index in 0, binning.n_bins - 1:
            if shares := _find_excess_share(*regular_counts, index, _END_BIN_LIMITS):
                yield (
                    f"{shares[0]:.0%} of the numbers fall in {layout.labels[index]}, against "
                    f"{shares[1]:.0%} in training; check their unit and decimal mark"
                )


def _find_excess_share(
    counts: list[int],
    training_counts: list[float],
    index: int,
    limits: tuple[tuple[float, float], ...],
) -> tuple[float, float] | None:
    """Return the new and the training share of a bin, if the excess is significant and large."""
    row_count, training_count = sum(counts), sum(training_counts)
    if row_count < _MIN_ROWS or not training_count:
        return None
    share, training_share = counts[index] / row_count, training_counts[index] / training_count
    expected = max(training_share, _MIN_TRAINING_SHARE)
    if share <= expected:
        return None
    is_large = any(
        share - expected >= min_moved_share * (1 - expected)
        and share * (1 - expected) >= min_odds_ratio * expected * (1 - share)
        for min_moved_share, min_odds_ratio in limits
    )
    is_significant = row_count * compute_divergence(share, expected) >= _MIN_LOG_LIKELIHOOD_RATIO
    return (share, training_share) if is_large and is_significant else None


def compute_divergence(rate: float, expected_rate: float) -> float:
    """Return the Kullback-Leibler divergence of two Bernoulli distributions, in nats."""
    pairs = (rate, expected_rate), (1 - rate, 1 - expected_rate)
    return sum(share * math.log(share / expected) for share, expected in pairs if share > 0)
