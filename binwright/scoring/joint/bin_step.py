"""Choose each term's bins and points by the dynamic program on Newton statistics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from binwright.base.arrays import Bools, Floats, Ints
from binwright.core.bins import BinStatistics
from binwright.core.constraints import BinConstraint
from binwright.core.counts import Counts
from binwright.core.problem import Problem
from binwright.core.solving import resolve_proposal, solve_problem
from binwright.core.targets.newton import NewtonGain, build_newton_counts
from binwright.fitting.problem_builder import build_problem
from binwright.scoring.joint.backfitting import AdditiveModel
from binwright.scoring.joint.cells import ColumnCells, reorder_cells
from binwright.scoring.joint.smooth_model import MAX_STEP

# The soft events have little noise, so a turn needs to gain only this chi-square.
_TURN_THRESHOLD = 1.0
_MIN_SHARE_WITHOUT_EVIDENCE = 0.02
_MIN_SMALL_BIN_CHI_SQUARE = 1.0
_MIN_SMALL_BIN_OBSERVATIONS = 10


@dataclass(frozen=True)
class SmallBinEvidence(BinConstraint):
    """A bin holds 2% of the rows, or 10 observations and a shrunk effect that differs from 0."""

    observation_weight: float

    def allows(self, bins: BinStatistics) -> Bools:
        chi_square = bins.mean * bins.sums[3] / self.observation_weight
        is_large = bins.share >= _MIN_SHARE_WITHOUT_EVIDENCE * (1 - 1e-12)
        has_evidence = chi_square >= _MIN_SMALL_BIN_CHI_SQUARE
        has_evidence &= bins.count >= _MIN_SMALL_BIN_OBSERVATIONS * self.observation_weight
        return is_large | has_evidence | bins.is_whole

    def __str__(self) -> str:
        return "min_share='auto'"


@dataclass(frozen=True)
class BinStep:
    """The problem that a term's last step solved, and the notes of its method."""

    problem: Problem
    notes: tuple[str, ...]


def fit_bins(
    model: AdditiveModel,
    columns: Mapping[str, ColumnCells],
    soft_events: Mapping[str, Floats],
    sweep_count: int,
) -> dict[str, BinStep]:
    """Make each term of `model` constant within bins, and fit it to the `soft_events` of its cells.

    A term that is not in `columns`, or whose bins are fixed, keeps one effect for each cell.
    """
    steps = {}
    for _ in range(sweep_count):
        for name, term in model.terms.items():
            effects, curvatures = model.compute_responses(name, soft_events[name])
            effects = effects.clip(term.effects - MAX_STEP, term.effects + MAX_STEP)
            counts = columns[name].counts if name in columns else None
            if counts is not None and counts.regular_count:
                steps[name], term.cell_bins = _solve_bins(
                    columns[name], effects, curvatures, model.rows.observation_weight
                )
                bin_effects = term.sum_by_bin(effects * curvatures) / term.sum_by_bin(curvatures)
                effects = bin_effects[term.cell_bins]
            model.set_effects(name, effects)
    return steps


def _solve_bins(
    cells: ColumnCells, effects: Floats, curvatures: Floats, observation_weight: float
) -> tuple[BinStep, Ints]:
    """Return the solved problem, and the bin of each cell."""
    assert cells.counts is not None
    options, regular_count = cells.options, cells.cell_binning.n_bins
    order = np.arange(regular_count)
    if not cells.is_ordered:
        direction = -1 if options.trend == "descending" else 1
        order = (direction * effects[:regular_count]).argsort(kind="stable")
    counts: Counts[Any] = build_newton_counts(
        reorder_cells(cells.counts, order), curvatures[order] * observation_weight, effects[order]
    )
    if options.min_share == "auto":
        constraints = (SmallBinEvidence(observation_weight), *options.constraints)
        options = replace(options, min_share=0.0, constraints=constraints)
    # `bin_penalty` is in units of IV, which is about 2 / (p (1 - p)) times the gain per row.
    rate = cells.counts.totals.rate
    bin_penalty = options.bin_penalty * rate * (1 - rate) / 2
    options = replace(options, objective=NewtonGain(), candidates="auto", bin_penalty=bin_penalty)
    problem = replace(build_problem(counts, options), turn_threshold=_TURN_THRESHOLD)
    rng = np.random.default_rng(options.seed)
    problem, proposal = solve_problem(problem, options.method, rng, warn=False)

    regular_bins = np.arange(regular_count)
    if proposal.groups is None:
        cuts = resolve_proposal(problem, proposal)[1]
        regular_bins[order] = cuts.searchsorted(counts.cells()[0])
    else:
        for bin_index, group in enumerate(filter(len, proposal.groups)):
            regular_bins[order[list(group)]] = bin_index
    return BinStep(problem, proposal.notes), cells.extend_regular_bins(regular_bins)
