"""`ir`: isotonic regression."""

from dataclasses import dataclass

from numpy.random import Generator

from binwright.core.problem import Problem
from binwright.core.registry import LOCAL_CONSTRAINTS, Capabilities, Proposal, register
from binwright.core.repair import repair
from binwright.core.solving import select_best_proposal
from binwright.core.totals import ALL_TARGETS
from binwright.core.trend import Trend
from binwright.formulations.dp.isotonic import (
    find_monotone_segments,
    find_segment_edges,
    get_directed_shapes,
)


@register("ir")
@dataclass(frozen=True)
class IsotonicRegression:
    """Isotonic regression (pool adjacent violators): its steps are the bins, once repaired.

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.formulations import IsotonicRegression
    >>> x, y = [1] * 40 + [2] * 40, [0, 0, 0, 1] * 10 + [0, 1] * 20
    >>> binning = bw.fit(x, y, method=IsotonicRegression())
    >>> binning.n_bins, binning.trend
    (2, 'ascending')
    """

    capabilities = Capabilities(
        kinds={"numerical"}, constraints=LOCAL_CONSTRAINTS, chooses_shape=True, targets=ALL_TARGETS
    )

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        is_auto = problem.candidates == "auto"
        cuts = problem.counts.cells()[0][:-1] if is_auto else problem.candidate_cuts(0)
        cells = problem.make_bins(cuts)
        proposals = []
        for shape in problem.trend.shapes:
            edge_sets = (
                find_segment_edges(cells, find_monotone_segments(cells, directed_shape))
                for directed_shape in get_directed_shapes(shape)
            )
            edges = max(edge_sets, key=lambda edges: problem.score(cells.grid.split(edges)).sum())
            shape_problem = problem.replace_constraint(Trend(shape))
            proposals.append(Proposal(repair(shape_problem, cuts[edges - 1])))
        return select_best_proposal(problem, proposals)
