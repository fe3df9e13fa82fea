"""`ContinuousBinning`: the immutable result of a fit against a continuous target."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from binwright.base.arrays import Floats, convert_whole_counts
from binwright.base.serialization import JsonFormat
from binwright.core.bins import BinStatistics
from binwright.core.targets.continuous import ContinuousTotals, ExplainedVariance
from binwright.results.base import resolve_reserved_values
from binwright.results.target_binning import TargetBinning


@dataclass(frozen=True, repr=False, kw_only=True)
class ContinuousBinning(TargetBinning):
    """The bins of one column against a continuous target, from `bw.fit`.

    It has the attributes and methods of `Binning` that do not depend on two classes. `table` has
    the `count`, `mean` and `std` of each bin, and `transform` gives the mean by default.

    Attributes
    ----------
    value : float
        By default, the share of the target's variance that the bin means explain.

    Examples
    --------
    >>> import binwright as bw
    >>> binning = bw.fit([1, 2, 3, 4], [10, 10, 30, 30], target_type="continuous")
    >>> binning.transform([0, 9]).tolist(), binning.value
    ([10.0, 30.0], 1.0)
    """

    totals: ContinuousTotals

    value_output = "mean"
    default_objective = ExplainedVariance()
    _json_format = JsonFormat("continuous_binning", version=2)

    @cached_property
    def means(self) -> tuple[float, ...]:
        """The output of each bin, in the order of `table`. An empty bin gives the overall mean."""
        bins = self._statistics
        means = np.where(bins.count > 0, self._compute_means(bins), self.totals.mean)
        for index, given_value in resolve_reserved_values(self.layout, self.given_values).items():
            means[index] = given_value
        return tuple(means.tolist())

    @property
    def unseen_mean(self) -> float:
        """The output for a level that `groups` do not list, according to `unseen_rule`."""
        layout, rule = self.layout, self.layout.unseen_rule
        uses_bin = (rule == "auto" and layout.pool) or (rule == "worst" and self.n_bins)
        is_neutral = isinstance(rule, str) and not uses_bin
        return self.totals.mean if is_neutral else layout.resolve_unseen_value(self.means)

    def plot(self, ax: Any = None) -> Any:
        """Draw the counts and means on `ax` or a new figure, and return matplotlib's figure."""
        from binwright.results.plot_targets import plot_means

        title = f"{self.objective.replace('_', ' ')} {self.value:.4f}"
        return plot_means(self.table, self.kind, self.name, title, self.totals.mean, ax)

    def _get_bin_values(self) -> tuple[tuple[float, ...], float]:
        return self.means, self.unseen_mean

    def _is_valid_shape(self, bin_count: int, channel_count: int) -> bool:
        return channel_count in {3, 5}

    def _build_columns(self, bins: BinStatistics) -> dict[str, Any]:
        is_empty = bins.count == 0
        return {
            "count": convert_whole_counts(bins.count),
            "mean": np.where(is_empty, np.nan, self._compute_means(bins)),
            "std": np.where(is_empty, np.nan, self.totals.compute_standard_deviation(bins.sums)),
        }

    def _compute_means(self, bins: BinStatistics) -> Floats:
        # Rounding must not move the mean of a bin of zero losses below zero.
        return bins.mean.clip(self.totals.minimum, self.totals.maximum)
