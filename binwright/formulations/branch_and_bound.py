"""`bb`: branch and bound over every cut between distinct values.

Each iteration bounds the binnings through every open pair of cut ranges, searches for a better
incumbent where the bound is highest, prunes the pairs that cannot improve on the incumbent, and
splits the ranges with the highest bounds.
"""

import time
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats
from binwright.base.errors import ColumnError
from binwright.base.validation import Bounds, check_fields
from binwright.core.problem import SCORE_TOLERANCE, Problem, is_better_solution
from binwright.core.registry import Capabilities, Proposal, register
from binwright.core.search.interval_graph import MAX_CANDIDATES_WITH_PAIRS
from binwright.core.trend import classify_shape
from binwright.formulations.branching.curve import CumulativeCountCurve
from binwright.formulations.branching.ranges import CutRangeGraph
from binwright.formulations.deadline import Deadline
from binwright.formulations.dp.bounds import compute_upper_bound, get_tightest_bound
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.paths import find_best_paths
from binwright.formulations.dynamic_program import DynamicProgram
from binwright.formulations.statistics import SolveStatistics, add_solver_details

_INITIAL_RANGE_COUNT = 24
_MAX_SPLITS_PER_ITERATION = 24
_BRANCHING_FACTOR = 4
_HEURISTIC_CANDIDATE_COUNT = 48  # hull points searched for a better incumbent in each iteration
_MAX_TABLE_SIZE = 4_000_000


@register("bb")
@dataclass(frozen=True)
class BranchAndBound:
    """Branch and bound over every cut, until a gap or a time limit; it reports its bound.

    Parameters
    ----------
    gap : float, default 0
        Stop when the bound exceeds the incumbent's score by at most this fraction of that score.
    time_limit : float, default 10
        Time limit for one column, in seconds.
    leaf_cuts : int, default 100
        Solve a shape with the dynamic program once at most this many cuts remain open.

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.formulations import BranchAndBound
    >>> x, y = [1] * 40 + [2] * 40, [0, 0, 0, 1] * 10 + [0, 1] * 20
    >>> binning = bw.fit(x, y, method=BranchAndBound(time_limit=5))
    >>> binning.n_bins, binning.status
    (2, 'optimal')
    """

    gap: Annotated[float, Bounds(0, 1)] = 0.0
    time_limit: Annotated[float, Bounds(0)] = 10.0
    leaf_cuts: Annotated[int, Bounds(0, MAX_CANDIDATES_WITH_PAIRS)] = 100

    capabilities = Capabilities(kinds={"numerical"}, exact=True, chooses_shape=True)

    def __post_init__(self) -> None:
        check_fields(self)

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        deadline, cut_range = Deadline(self.time_limit), FeasibleCutRange(problem)
        incumbent, shapes = _Incumbent(problem), problem.trend.shapes
        is_auto, (low, high) = problem.candidates == "auto", cut_range.span
        cuts = problem.counts.cells()[0][:-1] if is_auto else problem.candidate_cuts(0)
        cuts = cuts[(cuts >= low) & (cuts <= high)]
        hull_bounds = {
            shape: np.inf if (bound := compute_upper_bound(cut_range, shape)) is None else bound
            for shape in shapes
        }
        bounds = dict(hull_bounds)
        notes: tuple[str, ...] = ()
        progress = _SearchProgress()
        if len(cuts) <= (self.leaf_cuts if problem.objective.convex else MAX_CANDIDATES_WITH_PAIRS):
            incumbent.search_candidates(cuts, shapes)
            bounds = dict.fromkeys(shapes, -np.inf)
        elif problem.objective.convex:
            if is_auto and (initial_cuts := DynamicProgram().solve(problem, rng).cuts) is not None:
                incumbent.update_best(np.asarray(initial_cuts, np.float64))
            curve = CumulativeCountCurve(problem, problem.counts.grid(cuts))
            notes = self._search_shapes(curve, incumbent, bounds, deadline, progress)
        else:
            raise ColumnError(
                problem.counts.name,
                f"objective {problem.objective.name!r} is not convex, so method 'bb' has no bound "
                f"and expects at most {MAX_CANDIDATES_WITH_PAIRS} candidate cuts, got "
                f"{len(cuts):,}; reduce `candidates` or use method='dplc'",
            )
        # A search over explicit candidates proves no bound on the other cuts.
        global_bounds = bounds if is_auto else hull_bounds
        competing_shapes = problem.get_competing_shapes(incumbent.shape_penalty)
        bound = get_tightest_bound(
            max(incumbent.score, *(global_bounds[shape] for shape in competing_shapes))
        )
        # A shape that was never branched on keeps its initial bound.
        root_bounds = (
            min(hull_bounds[shape], progress.root_bounds.get(shape, bounds[shape]))
            for shape in competing_shapes
        )
        statistics = SolveStatistics(
            variables=len(cuts),
            constraints=len(problem.constraints),
            nonzeros=None,
            nodes=progress.node_count,
            solve_seconds=time.monotonic() - deadline.start_time,
            root_bound=get_tightest_bound(max(incumbent.score, *root_bounds)),
            score=incumbent.score,
        )
        proposal = Proposal(incumbent.cuts, proved=not notes, bound=bound, notes=notes)
        return add_solver_details(problem, proposal, "bb", [statistics])

    def _search_shapes(
        self,
        curve: CumulativeCountCurve,
        incumbent: _Incumbent,
        bounds: dict[str, float],
        deadline: Deadline,
        progress: _SearchProgress,
    ) -> tuple[str, ...]:
        """Tighten `bounds` in place; return the reason if the search stops without a proof."""
        part_counts = np.array([1, _INITIAL_RANGE_COUNT, 1])
        graphs = {
            shape: CutRangeGraph.make_root(curve, shape).split_ranges(part_counts)
            for shape in bounds
        }
        while True:
            gaps = {
                shape: bound - incumbent.get_score_threshold(shape)
                for shape, bound in bounds.items()
                if bound > -np.inf
            }
            shape = max(gaps, key=gaps.__getitem__, default=None)
            if shape is None or gaps[shape] <= SCORE_TOLERANCE:
                return ()
            if incumbent.cuts is not None and gaps[shape] <= self.gap * abs(incumbent.score):
                return (f"stopped within a gap of {self.gap:g}",)
            if not deadline.remaining_seconds:
                return (deadline.timeout_note,)
            if graphs[shape].table_size > _MAX_TABLE_SIZE:
                return ("stopped with too many cuts still open to bound them all",)
            bound, next_graph = self._run_iteration(graphs[shape], incumbent, progress)
            bounds[shape] = min(bounds[shape], bound)
            progress.node_count += len(graphs[shape].head)
            if next_graph is None:
                return ("stopped: the bound leaves out a constraint that binds",)
            graphs[shape] = next_graph

    def _run_iteration(
        self, graph: CutRangeGraph, incumbent: _Incumbent, progress: _SearchProgress
    ) -> tuple[float, CutRangeGraph | None]:
        """Return the shape's new bound and open ranges; None if splitting cannot tighten it."""
        cuts, shapes = graph.curve.grid.cuts, (graph.shape,)
        arc_bounds, point_bounds = graph.compute_bounds()
        bound = float(arc_bounds.max(initial=-np.inf))
        progress.root_bounds.setdefault(graph.shape, bound)
        if bound <= incumbent.get_score_threshold(graph.shape) + SCORE_TOLERANCE:
            return -np.inf, graph
        best_points = np.argsort(-point_bounds[1:-1], kind="stable")[:_HEURISTIC_CANDIDATE_COUNT]
        best_nodes = graph.hull_points[0][1:-1][best_points]
        incumbent_cuts = np.empty(0) if incumbent.cuts is None else incumbent.cuts
        incumbent.search_candidates(np.union1d(cuts[best_nodes - 1], incumbent_cuts), shapes)

        is_open = arc_bounds > incumbent.get_score_threshold(graph.shape) + SCORE_TOLERANCE
        graph, arc_bounds = graph.select_arcs(is_open), arc_bounds[is_open]
        range_bounds = np.full(len(graph.low), -np.inf)
        np.maximum.at(range_bounds, graph.head, arc_bounds)
        widths = graph.high - graph.low + 1
        splittable = np.flatnonzero(widths > 1)
        # If only single-cut ranges attain the bound, it is loose because of a constraint that
        # the relaxation omits, and splitting the other ranges cannot tighten it.
        is_stalled = range_bounds[splittable].max(initial=-np.inf) < bound - SCORE_TOLERANCE
        if widths[1:-1].sum() <= (MAX_CANDIDATES_WITH_PAIRS if is_stalled else self.leaf_cuts):
            nodes = [np.arange(*ends) for ends in zip(graph.low, graph.high + 1, strict=True)]
            incumbent.search_candidates(cuts[np.concatenate(nodes)[1:-1] - 1], shapes)
            return -np.inf, graph
        if is_stalled and len(widths) - 2 > MAX_CANDIDATES_WITH_PAIRS:
            return bound, None
        order = np.argsort(-range_bounds[splittable], kind="stable")
        part_counts = np.ones(len(widths), np.intp)
        part_counts[splittable[order[:_MAX_SPLITS_PER_ITERATION]]] = _BRANCHING_FACTOR
        return bound, graph.split_ranges(part_counts)


@dataclass
class _SearchProgress:
    """The pairs of cut ranges that were bounded, and each shape's first bound."""

    node_count: int = 0
    root_bounds: dict[str, float] = field(default_factory=dict)


@dataclass
class _Incumbent:
    """The best feasible binning that the search has found."""

    problem: Problem
    cuts: Floats | None = field(default=None, init=False)
    score: float = field(default=-np.inf, init=False)
    shape_penalty: float = field(default=0.0, init=False)

    def get_score_threshold(self, shape: str) -> float:
        """Return the score at which a binning of `shape` ties with the incumbent."""
        return self.score - self.shape_penalty + self.problem.get_shape_penalty(shape)

    def search_candidates(self, cuts: Floats, shapes: tuple[str, ...]) -> None:
        for path in find_best_paths(
            self.problem, self.problem.add_fixed_cuts(cuts), shapes
        ).values():
            self.update_best(path.cuts)

    def update_best(self, cuts: Floats) -> None:
        """Make the feasible binning at `cuts` the incumbent if it ranks higher."""
        problem = self.problem
        bins = problem.make_bins(cuts)
        shape, score = classify_shape(bins.rate.tolist()), float(problem.score(bins).sum())
        best_bin_count = 0 if self.cuts is None else len(self.cuts) + 1
        if is_better_solution(score, len(bins), self.get_score_threshold(shape), best_bin_count):
            self.cuts, self.score = cuts, score
            self.shape_penalty = problem.get_shape_penalty(shape)
