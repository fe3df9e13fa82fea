"""`mrblp`: monotonic regression as a linear program, whose steps are the candidates of `mblp`.

minimise    sum of count[c] |fitted[c] - mean[c]|
subject to  direction[c] (fitted[c + 1] - fitted[c]) >= 0
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats
from binwright.base.validation import Bounds, check_fields
from binwright.core.bins import Bins
from binwright.core.problem import MAX_CANDIDATES, Problem
from binwright.core.registry import Capabilities, Proposal, register
from binwright.core.totals import ALL_TARGETS
from binwright.formulations.deadline import Deadline
from binwright.formulations.dp.cut_range import FeasibleCutRange
from binwright.formulations.dp.isotonic import find_monotone_segments, get_directed_shapes
from binwright.formulations.linear_program import LinearProgram
from binwright.formulations.mip.highs import MODEL_BUILD_LOCK, SolverResult
from binwright.formulations.mip.linear import check_lp_solver, solve_linear_program
from binwright.formulations.mip.shape_search import solve_shapes
from binwright.formulations.mip.solver_session import (
    DEFAULT_SOLVER,
    SolverSession,
    parse_solver_name,
)
from binwright.formulations.statistics import add_solver_details

_STEP_TOLERANCE = 1e-9  # adjacent fitted means that differ by at most this form one step


@register("mrblp")
@dataclass(frozen=True)
class RegressionProgram:
    """Least-absolute-error monotonic regression as an LP, then the binning LP on its steps.

    Parameters
    ----------
    quantiles : int, default 64
        Number of quantile cells that the regression is fitted to under `candidates="auto"`.
    time_limit : float, default 30
        Time limit for one column, in seconds.
    solver : str, default "highs"
        As for `LinearProgram`.

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.formulations import RegressionProgram
    >>> x, y = [1] * 40 + [2] * 40, [0, 0, 0, 1] * 10 + [0, 1] * 20
    >>> binning = bw.fit(x, y, method=RegressionProgram(quantiles=32))
    >>> binning.n_bins, binning.status
    (2, 'feasible')
    """

    quantiles: Annotated[int, Bounds(2, MAX_CANDIDATES)] = 64
    time_limit: Annotated[float, Bounds(0)] = 30.0
    solver: str = DEFAULT_SOLVER

    capabilities = Capabilities(kinds={"numerical"}, chooses_shape=True, targets=ALL_TARGETS)

    def __post_init__(self) -> None:
        check_fields(self)
        check_lp_solver(parse_solver_name(self.solver))

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        candidates = problem.candidate_cuts(self.quantiles)
        session = SolverSession(self.solver.lower(), Deadline(self.time_limit))
        solver = partial(_solve_on_steps, session)
        proposal = solve_shapes(FeasibleCutRange(problem), candidates, solver)
        return add_solver_details(problem, proposal, session.solver, session.statistics)


def fit_monotone_regression(
    cells: Bins, shape: str, deadline: Deadline, solver: str = DEFAULT_SOLVER
) -> SolverResult:
    """Return a result whose `values` are the fitted standardised means of `cells`."""
    import cvxpy as cp
    from scipy.sparse import csr_array

    means, cell_count = cells.totals.standardize_means(cells.mean), len(cells)
    directions = np.zeros(cell_count - 1)  # 0 between two segments
    for start, stop, direction in find_monotone_segments(cells, shape):
        directions[start : stop - 1] = direction
    # CVXPY compiles one matrix inequality twice as fast as its three blocks. Each row has two
    # entries. The variables are the absolute errors and then the fitted means.
    errors, ones, cuts = np.arange(cell_count), np.ones(cell_count), directions.nonzero()[0]
    fitted = cell_count + errors
    first_columns = np.concatenate([errors, errors, fitted[cuts]])
    second_columns = np.concatenate([fitted, fitted, fitted[cuts + 1]])
    first_values = np.concatenate([-ones, -ones, directions[cuts]])
    second_values = np.concatenate([ones, -ones, -directions[cuts]])
    limits = np.concatenate([means, -means, np.zeros(len(cuts))])
    coordinates = np.tile(np.arange(len(limits)), 2), np.append(first_columns, second_columns)
    matrix = csr_array((np.append(first_values, second_values), coordinates))
    with MODEL_BUILD_LOCK:
        variables = cp.Variable(2 * cell_count)
        objective = cp.Minimize(np.pad(cells.share, (0, cell_count)) @ variables)
        program = cp.Problem(objective, [matrix @ variables <= limits])
    result = solve_linear_program(program, variables, deadline, solver)
    return result if result.values is None else replace(result, values=result.values[fitted])


def _solve_on_steps(session: SolverSession, problem: Problem, candidates: Floats) -> Proposal:
    """Solve the binning LP on the candidates at which the fitted mean changes."""
    cells, is_step = problem.make_bins(candidates), np.isin(candidates, problem.fixed_cuts)
    for shape in get_directed_shapes(problem.trend.name):
        result = fit_monotone_regression(cells, shape, session.deadline, session.solver)
        session.statistics.append(result.statistics)
        if result.values is None:
            return Proposal(notes=result.notes)
        is_step |= np.abs(np.diff(result.values)) > _STEP_TOLERANCE
    proposal = LinearProgram().solve_on_candidates(session, problem, candidates[is_step])
    if proposal.proved and not proposal.has_solution:
        # The steps admit no feasible binning, so use all candidates.
        proposal = LinearProgram().solve_on_candidates(session, problem, candidates)
    return replace(proposal, proved=False, bound=None)
