"""The model sizes and search effort that `Binning.details` reports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from binwright.core.problem import SCORE_TOLERANCE, Problem
from binwright.core.registry import Proposal
from binwright.core.solving import make_proposal_bins


@dataclass(frozen=True)
class SolveStatistics:
    """The measurements of one model. What a solver does not report is None."""

    variables: int = 0
    constraints: int = 0
    nonzeros: int | None = 0
    nodes: int | None = 0
    solve_seconds: float = 0.0
    # The objective of the root relaxation and of the solution.
    root_bound: float | None = None
    score: float | None = None

    @property
    def root_gap(self) -> float | None:
        if self.root_bound is None or self.score is None:
            return None
        gap, magnitude = self.root_bound - self.score, abs(self.score)
        is_closed = gap <= 1e-9 * magnitude + SCORE_TOLERANCE
        return 0.0 if is_closed else gap / max(magnitude, SCORE_TOLERANCE)


def add_solver_details(
    problem: Problem, proposal: Proposal, solver: str, models: Sequence[SolveStatistics]
) -> Proposal:
    """Report the totals over `models`, and the size and root gap of the one that gave the bins."""
    final_model = SolveStatistics()
    scores = [(model.score, model) for model in reversed(models) if model.score is not None]
    if proposal.has_solution and scores:
        score = float(problem.score(make_proposal_bins(problem, proposal)).sum())
        final_model = min(scores, key=lambda pair: abs(pair[0] - score))[1]
    node_counts = [model.nodes for model in models if model.nodes is not None]
    details = {
        "solver": solver,
        "models": len(models),
        **{name: getattr(final_model, name) for name in ("variables", "constraints", "nonzeros")},
        "nodes": sum(node_counts) if len(node_counts) == len(models) else None,
        "root_gap": final_model.root_gap,
        "solve_seconds": sum((model.solve_seconds for model in models), 0.0),
    }
    return replace(proposal, details={**proposal.details, **details})
