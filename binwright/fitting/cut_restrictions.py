"""Choose the cuts that users see, so that they satisfy `fixed_cuts` and `cut_step`."""

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.builtin_constraints import FixedCuts
from binwright.core.counts import Counts
from binwright.core.layout import compute_thresholds
from binwright.core.problem import Problem
from binwright.fitting.cut_rounding import find_gaps, round_cuts
from binwright.fitting.cut_step import CutStep
from binwright.fitting.options import ValidatedOptions


def restrict_cuts(
    problem: Problem, cuts: Floats, options: ValidatedOptions
) -> tuple[Floats, tuple[float, ...], list[str]]:
    """Return the cuts on the axis and in the `Layout`, and notes on what `fixed_cuts` force."""
    counts = problem.counts
    layout_cuts = _choose_layout_cuts(counts, cuts, options)
    if not problem.get_constraints(FixedCuts):
        return cuts, layout_cuts, []
    unmet, notes = problem.describe_unmet_bin_constraints(problem.make_bins(cuts)), []
    if unmet and len(cuts):
        notes.append(f"`fixed_cuts` leave a bin that falls short of {unmet}")
    layout_cuts = tuple(sorted({*layout_cuts, *options.fixed_cuts}))
    if empty_bin_count := len(layout_cuts) - len(cuts):
        notes.append(f"`fixed_cuts` leave {empty_bin_count} of the bins without rows")
        cuts = compute_thresholds(layout_cuts, options.closed, counts.single_precision)
    return cuts, layout_cuts, notes


def _choose_layout_cuts(
    counts: Counts, cuts: Floats, options: ValidatedOptions
) -> tuple[float, ...]:
    """Return a fixed cut, a multiple of `cut_step` or a short decimal in each gap of `cuts`."""
    chosen = np.array(round_cuts(counts, cuts, options.closed))
    if options.cut_step is not None:
        step = CutStep(options.cut_step, options.closed, counts.single_precision)
        # No multiple follows -inf, so start more than one step below the next cell.
        upper = np.nan_to_num(find_gaps(counts, cuts)[1], posinf=0.0)
        chosen = step.find_next_multiples(np.where(cuts > -np.inf, cuts, upper - 1.5 * step.step))
    thresholds = compute_thresholds(options.fixed_cuts, options.closed, counts.single_precision)
    fixed_cells = counts.find_adjacent_values(thresholds)[0]
    for value, cell in zip(options.fixed_cuts, fixed_cells, strict=True):
        chosen[cuts == cell] = value
    return tuple(chosen.tolist())
