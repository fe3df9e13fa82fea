"""Out-of-sample Information Value of fitted bins."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats, Ints
from binwright.comparison.resampling.samples import ColumnResampler
from binwright.console.progress import show_progress
from binwright.core.totals import Totals
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.trials import run_trial
from binwright.results.binning import Binning


def refit_methods(
    resampler: ColumnResampler, draw: Ints, method_options: Sequence[ValidatedOptions]
) -> list[Binning | None]:
    """Return each method's binning of `draw`, or None where the method fails."""
    return [
        trial.binning
        for trial in map(partial(run_trial, resampler.count_draw(draw)), method_options)
    ]


def get_segment_woe(binnings: Sequence[Binning], bin_indices: Ints) -> Floats:
    """Look up the WoE of the indices from `assign_segments`."""
    return np.array(
        [
            np.append(binning.woe, binning.unseen_woe)[indices]
            for binning, indices in zip(binnings, bin_indices, strict=True)
        ]
    )


def compute_out_of_sample_iv(table: Floats, woe: Floats, totals: Totals) -> Floats:
    """Compute IV from the class shares of `table` and a `woe` that was fitted on other rows.

    Its expectation on noise is 0, unlike that of the IV with the held-out rows' own WoE.
    """
    return woe @ (table[:, 1] / totals.events - table[:, 0] / totals.non_events)


def cross_validate_iv(
    resampler: ColumnResampler,
    method_options: Sequence[ValidatedOptions],
    folds: int,
    rng: Generator,
) -> Floats:
    """Return the cross-validated IV of each method over the same folds.

    The value is NaN if the method fails in any fold, or if a class has only one observation.
    """
    observations, iv_sums = resampler.observations, np.zeros(len(method_options))
    if not folds or observations.minority_class_size < 2:
        return iv_sums + np.nan
    with show_progress("Cross-validating", folds) as advance:
        for held_out in observations.draw_folds(folds, rng):
            refits = refit_methods(resampler, observations.sizes - held_out, method_options)
            is_fitted = np.array([binning is not None for binning in refits], bool)
            iv_sums[~is_fitted] = np.nan
            if binnings := [binning for binning in refits if binning is not None]:
                table, bin_indices = resampler.assign_segments(binnings, held_out)
                iv_sums[is_fitted] += compute_out_of_sample_iv(
                    table, get_segment_woe(binnings, bin_indices), resampler.full_counts.totals
                )
            advance()
    return iv_sums
