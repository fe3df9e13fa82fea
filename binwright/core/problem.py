"""A binning problem: counts, one objective and a list of constraints."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, Literal

import numpy as np

from binwright.base.arrays import Bools, Floats
from binwright.base.errors import BinwrightError, ColumnError, format_values
from binwright.core.bins import Bins, BinStatistics, Grid
from binwright.core.builtin_constraints import FixedCuts, MinPureBinSize
from binwright.core.constraints import (
    BinConstraint,
    BinCount,
    Constraint,
    MinBinSize,
    MinSizeConstraint,
    PairConstraint,
    SumConstraint,
    TripleConstraint,
)
from binwright.core.counts import Counts
from binwright.core.objectives import InformationValue, Objective
from binwright.core.targets.continuous import ExplainedVariance
from binwright.core.trend import (
    TURN_THRESHOLD_MAX_CELLS,
    Trend,
    classify_shape,
    compute_turn_threshold,
    has_turn,
)

MAX_BINS = 100
MAX_CANDIDATES = 1_000
# Scores that differ by less than this are tied, and the binning with fewer bins is preferred.
SCORE_TOLERANCE = 1e-12

type Candidates = Literal["auto"] | int | tuple[float, ...]


@dataclass(frozen=True)
class Problem:
    """The input of a method: counts, an objective and constraints. `bw.problem` builds one.

    Attributes
    ----------
    counts : Counts
        The aggregated column.
    objective : Objective
        The score to maximise.
    constraints : tuple of Constraint
        All constraints, including the trend and the bin count.
    candidates : "auto", int or tuple of float
        The `candidates` option.
    bin_penalty : float
        The `bin_penalty` option, which `score` subtracts for each bin.
    fixed_cuts : ndarray of float
        The cuts, on the axis of `counts`, that every feasible binning has.
    trend : Trend
        The trend constraint; `trend.name` is the `trend` option.
    min_bins, max_bins : int
        The inclusive bounds on the number of regular bins.

    Examples
    --------
    >>> import binwright as bw
    >>> x, y = [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> problem = bw.problem(x, y)
    >>> bins = problem.counts.grid(problem.candidate_cuts(quantiles=10)).split()
    >>> problem.score(bins).round(3).tolist(), round(problem.merit(bins), 3)
    ([0.549, 0.549], 1.099)
    >>> problem.broken_by(bins)
    []
    """

    counts: Counts[Any]
    objective: Objective = field(default_factory=InformationValue)
    constraints: tuple[Constraint, ...] = ()
    candidates: Candidates = "auto"
    # The chi-square that a turn must gain under trend="auto"; None derives it from the cell count.
    turn_threshold: float | None = None
    bin_penalty: float = 0.0

    def __post_init__(self) -> None:
        if (target_type := self.counts.totals.target_type) not in self.objective.targets:
            raise BinwrightError(
                f"the objective {self.objective.name!r} cannot score a {target_type} target; its "
                f"`targets` are {format_values(sorted(self.objective.targets))}"
            )

    def get_constraints[C](self, constraint_type: type[C]) -> tuple[C, ...]:
        # `isinstance` is several times slower for an abstract class.
        matches: list[Any] = [
            item for item in self.constraints if constraint_type in type(item).__mro__
        ]
        return tuple(matches)

    @cached_property
    def bin_constraints(self) -> tuple[BinConstraint, ...]:
        return self.get_constraints(BinConstraint)  # type: ignore[type-abstract]

    @cached_property
    def pair_constraints(self) -> tuple[PairConstraint, ...]:
        return self.get_constraints(PairConstraint)  # type: ignore[type-abstract]

    @cached_property
    def triple_constraints(self) -> tuple[TripleConstraint, ...]:
        return self.get_constraints(TripleConstraint)  # type: ignore[type-abstract]

    @cached_property
    def fixed_cuts(self) -> Floats:
        return np.array([cell for fixed in self.get_constraints(FixedCuts) for cell in fixed.cells])

    @cached_property
    def sum_constraints(self) -> tuple[SumConstraint, ...]:
        return self.get_constraints(SumConstraint)  # type: ignore[type-abstract]

    @cached_property
    def trend(self) -> Trend:
        return (self.get_constraints(Trend) or (Trend("none"),))[0]

    @cached_property
    def min_bins(self) -> int:
        return max(
            (constraint.min_count for constraint in self.get_constraints(BinCount)), default=1
        )

    @cached_property
    def max_bins(self) -> int:
        return min(
            (constraint.max_count for constraint in self.get_constraints(BinCount)),
            default=MAX_BINS,
        )

    @cached_property
    def min_bin_size(self) -> MinBinSize:
        """The elementwise maximum of the sizes that the `MinSizeConstraint`s require."""
        size_constraints = self.get_constraints(MinSizeConstraint)  # type: ignore[type-abstract]
        sizes = [constraint.compute_min_size(self.counts.totals) for constraint in size_constraints]
        return MinBinSize(*map(max, zip(MinBinSize(), MinBinSize(), *sizes, strict=True)))

    @cached_property
    def minimum_constraints(self) -> tuple[BinConstraint, ...]:
        """The bin constraints that are minimums, except one that `min_bin_size` implies."""
        implied = [
            constraint
            for constraint in self.get_constraints(MinPureBinSize)
            if max(constraint.compute_min_counts(self.counts.totals)) <= self.min_bin_size.count
        ]
        return tuple(
            constraint
            for constraint in self.bin_constraints
            if constraint.is_minimum and constraint not in implied
        )

    def replace_constraint(self, constraint: BinCount | Trend) -> Problem:
        """Return a copy in which `constraint` replaces the constraints of its type."""
        others = [other for other in self.constraints if type(other) is not type(constraint)]
        return replace(self, constraints=(constraint, *others))

    def drop_constraints(self, *constraint_types: type) -> Problem:
        """Return the relaxation without the constraints of these types."""
        remaining = tuple(
            constraint
            for constraint in self.constraints
            if not isinstance(constraint, constraint_types)
        )
        return replace(self, constraints=remaining)

    def describe_constraints(self) -> tuple[str, ...]:
        """Return the distinct descriptions of the constraints."""
        return tuple(dict.fromkeys(map(str, self.constraints)))

    def add_fixed_cuts(self, cuts: Floats) -> Floats:
        """Return the sorted union of the ascending `cuts` and `fixed_cuts`."""
        return np.union1d(cuts, self.fixed_cuts) if len(self.fixed_cuts) else cuts

    def make_bins(self, cuts: Floats) -> Bins:
        """Return the bins, in order, that these ascending cuts define."""
        return self.counts.grid(cuts).split()

    def candidate_cuts(self, quantiles: int) -> Floats:
        """Return the cuts that a method may choose from.

        Parameters
        ----------
        quantiles : int
            The number of quantiles to use if `candidates` is "auto".

        Returns
        -------
        ndarray of float
            Ascending cuts: every possible cut, if there are no more cells than quantiles. The
            fixed cuts are always included.
        """
        counts = self.counts
        if isinstance(self.candidates, tuple):
            return self.add_fixed_cuts(counts.snap_cuts(self.candidates))
        quantile_count = quantiles if self.candidates == "auto" else self.candidates
        cells = counts.find_cells_between(*counts.value_range, quantile_count)
        cuts = counts.quantile_cuts(quantile_count) if cells is None else cells[:-1]
        return self.add_fixed_cuts(cuts)

    def score(self, bins: BinStatistics) -> Floats:
        """Return the objective score of each bin, minus `bin_penalty`.

        Parameters
        ----------
        bins : Bins
            Any bins of this column.

        Returns
        -------
        ndarray of float
        """
        scores = np.asarray(self.objective.score(bins), np.float64)
        if np.count_nonzero(np.isfinite(scores)) < scores.size:
            reason = f"the objective {self.objective.name!r} returned a score that is not finite"
            raise ColumnError(self.counts.name, reason)
        return scores - self.bin_penalty if self.bin_penalty else scores

    def is_exempt_from_minimums(self, bins: Bins) -> Bools:
        """Flag the bins that no merge can enlarge: all regular rows, or all between fixed cuts."""
        if not len(self.fixed_cuts):
            return bins.is_whole
        return self.get_constraints(FixedCuts)[0].covers_segment(bins)

    def allows_bins(self, bins: Bins) -> Bools:
        """Return whether each bin satisfies all bin constraints.

        Parameters
        ----------
        bins : Bins
            Any bins of this column.

        Returns
        -------
        ndarray of bool
        """
        minimums = [constraint.allows(bins) for constraint in self.minimum_constraints]
        meets_minimums = reduce(np.logical_and, minimums) if minimums else True
        allowed = self.is_exempt_from_minimums(bins) | meets_minimums
        for constraint in self.bin_constraints:
            if not constraint.is_minimum:
                allowed &= constraint.allows(bins)
        return allowed

    def describe_unmet_bin_constraints(self, bins: Bins) -> str:
        """Return the bin constraints that any of `bins` fails, exempt or not; "" if none."""
        unmet = (item for item in self.bin_constraints if not item.allows(bins).all())
        return ", ".join(map(str, unmet))

    def allows_pairs(self, left: Bins, right: Bins) -> Bools:
        """Return whether each pair satisfies the pair constraints. The trend is not checked.

        Parameters
        ----------
        left, right : Bins
            `left[i]` directly precedes `right[i]`.

        Returns
        -------
        ndarray of bool
        """
        allowed = np.ones(left.sums[0].shape, bool)
        for constraint in self.pair_constraints:
            allowed &= constraint.allows(left, right)
        return allowed

    def allows_triples(self, left: Bins, middle: Bins, right: Bins) -> Bools:
        """Return whether each triple satisfies the triple constraints.

        Parameters
        ----------
        left, middle, right : Bins
            `left[i]`, `middle[i]` and `right[i]` are consecutive.

        Returns
        -------
        ndarray of bool
        """
        allowed = np.ones(left.sums[0].shape, bool)
        for constraint in self.triple_constraints:
            allowed &= constraint.allows(left, middle, right)
        return allowed

    def broken_by(self, bins: Bins) -> list[Constraint]:
        """Return the constraints that a binning violates.

        Parameters
        ----------
        bins : Bins
            The consecutive bins of a complete binning.

        Returns
        -------
        list of Constraint
            Empty if the binning is feasible.
        """
        # One test of all bin constraints together usually clears each of them.
        cleared_ids = set(map(id, self.bin_constraints)) if self.allows_bins(bins).all() else set()
        return [
            constraint
            for constraint in self.constraints
            if id(constraint) not in cleared_ids and not self._is_satisfied(constraint, bins)
        ]

    def merit(self, bins: Bins) -> float:
        """Return the value that ranks binnings: the total score minus the shape penalty.

        Parameters
        ----------
        bins : Bins
            The consecutive bins of a complete binning.

        Returns
        -------
        float
        """
        return float(self.score(bins).sum()) - self.get_shape_penalty(
            classify_shape(bins.mean.tolist())
        )

    def get_shape_penalty(self, shape: str) -> float:
        """Return the gain that `shape` needs over a monotone one; 0 unless trend="auto"."""
        return self._turn_penalty if self.trend.name == "auto" and has_turn(shape) else 0.0

    def get_competing_shapes(self, max_penalty: float) -> list[str]:
        """Return the shapes whose penalty is at most `max_penalty`.

        The bound of a result with that penalty must cover these shapes. With trend="auto", the
        bound of a monotone result therefore covers monotone binnings only.
        """
        return [
            shape for shape in self.trend.shapes if self.get_shape_penalty(shape) <= max_penalty
        ]

    def _is_satisfied(self, constraint: Constraint, bins: Bins) -> bool:
        match constraint:
            case BinCount():
                return constraint.min_count <= len(bins) <= constraint.max_count
            case Trend():
                return constraint.is_satisfied(bins.mean.tolist())
            case BinConstraint():
                allowed = constraint.allows(bins)
                return bool(allowed.all()) or (
                    constraint.is_minimum
                    and bool((allowed | self.is_exempt_from_minimums(bins)).all())
                )
            case PairConstraint():
                return len(bins) == 1 or bool(constraint.allows(bins[:-1], bins[1:]).all())
            case TripleConstraint():
                return len(bins) < 3 or bool(
                    constraint.allows(bins[:-2], bins[1:-1], bins[2:]).all()
                )
            case SumConstraint():
                return constraint.is_satisfied(bins)
        raise TypeError(f"{constraint} is not a bin, pair, triple or sum constraint")

    @cached_property
    def _turn_penalty(self) -> float:
        totals = self.counts.totals
        cells = self.counts.find_cells_between(*self.counts.value_range, TURN_THRESHOLD_MAX_CELLS)
        threshold = self.turn_threshold
        if threshold is None:
            cell_count = TURN_THRESHOLD_MAX_CELLS if cells is None else len(cells)
            threshold = compute_turn_threshold(cell_count)
        if isinstance(self.objective, InformationValue):
            return threshold * totals.noise_variance
        if type(self.objective) is ExplainedVariance:
            return threshold / totals.effective_size
        # Near independence, every smooth objective is proportional to the chi-square statistic.
        # The baseline also has two bins, so that a penalty for each bin cancels out.
        table = totals.make_perturbed_table()
        halves = Grid.from_table(table, totals).split()
        equal_halves = Grid.from_table((table + table[::-1]) / 2, totals).split()
        gain = max(float(self.score(halves).sum() - self.score(equal_halves).sum()), 0.0)
        if totals.target_type == "binary":
            iv_ratio = gain / float(InformationValue().score(halves).sum())
            return threshold * totals.noise_variance * iv_ratio
        chi_square = float(totals.compute_z_score(halves[0].sums, halves[1].sums) ** 2)
        return threshold * gain / chi_square if chi_square else 0.0


def is_better_solution(
    score: float, bin_count: int, best_score: float, best_bin_count: int
) -> bool:
    """Rank two binnings by score and, if the scores are tied, by fewer bins."""
    return score > best_score + SCORE_TOLERANCE or (
        score > best_score - SCORE_TOLERANCE and bin_count < best_bin_count
    )
