"""Base classes of the heuristics: tuning option validation and the initial grid."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, ClassVar

from binwright.base.arrays import KINDS, Floats, Kind
from binwright.base.validation import Bounds, check_fields
from binwright.core.constraints import Constraint
from binwright.core.problem import MAX_CANDIDATES, Problem
from binwright.core.registry import Capabilities, Proposal
from binwright.core.repair import repair
from binwright.core.search.interval_table import IntervalTable
from binwright.core.search.merging import MergeCriterion, merge_adjacent_bins
from binwright.core.totals import ALL_TARGETS

# Tuning option types that several methods share; `check_fields` enforces their bounds.
type Bandwidth = Annotated[float, Bounds(0.01, 100)]
type PrebinCount = Annotated[int, Bounds(2, MAX_CANDIDATES)]
type SignificanceLevel = Annotated[float, Bounds(1e-300, 1)]
type TreeDepth = Annotated[int, Bounds(1)]


def make_capabilities(*kinds: Kind, targets: Collection[str] = ALL_TARGETS) -> Capabilities:
    """Return the capabilities that `repair` gives a method: every constraint and shape."""
    return Capabilities(kinds, constraints=(Constraint,), chooses_shape=True, targets=targets)


@dataclass(frozen=True, kw_only=True)
class Heuristic:
    """A method without optimality proofs, whose fields are validated tuning options."""

    capabilities: ClassVar[Capabilities] = make_capabilities(*KINDS)

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True, kw_only=True)
class GridHeuristic(Heuristic):
    """A heuristic that starts from a grid of `max_n_prebins` quantile intervals."""

    max_n_prebins: PrebinCount = 32

    def get_initial_cuts(self, problem: Problem) -> Floats:
        return problem.candidate_cuts(max(self.max_n_prebins, problem.max_bins))

    def merge_and_repair(self, criterion: MergeCriterion, problem: Problem) -> Proposal:
        """Merge the initial grid by `criterion`, then repair the result with the same criterion."""
        table = IntervalTable.from_cuts(problem, self.get_initial_cuts(problem))
        edges = merge_adjacent_bins(table, table.all_edges, criterion)
        return Proposal(repair(problem, table.get_cuts(edges), criterion))
