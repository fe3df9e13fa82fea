"""A mixed-integer program as sparse arrays, solved by HiGHS with reduced-cost fixing.

The reduced cost of a binary variable in the LP relaxation is a lower bound on the objective lost
by setting it to 1. For most variables that loss exceeds the gap of a good solution, so the integer
search runs on the remaining columns only.
"""

import time
from dataclasses import dataclass, replace
from typing import Any, Self

import highspy
import numpy as np
from scipy import sparse

from binwright.base.arrays import Bools, Floats, Ints
from binwright.formulations.deadline import Deadline
from binwright.formulations.mip.highs import (
    OBJECTIVE_SCALE,
    SolverResult,
    is_integral,
    make_highs_options,
)
from binwright.formulations.statistics import SolveStatistics
from binwright.formulations.tie_penalty import compute_max_magnitude

_INITIAL_COLUMN_COUNT = 64
_GROWTH_FACTOR = 4
_ABSOLUTE_GAP_TOLERANCE = 1e-6  # for an objective scaled to OBJECTIVE_SCALE


@dataclass(frozen=True)
class MatrixProgram:
    """Maximise `objective @ x` with `matrix @ x` in `row_bounds` and `x` in `column_bounds`."""

    objective: Floats
    matrix: Any  # compressed sparse columns
    row_bounds: Floats  # (rows, 2)
    column_bounds: Floats  # (columns, 2)
    is_integer: Bools
    offset: float = 0.0  # the objective's constant term, which solvers do not receive

    def append_row(self, coefficients: Floats, upper_bound: float) -> Self:
        """Return a copy with `coefficients @ x[:len(coefficients)] <= upper_bound` added."""
        row = np.pad(coefficients, (0, len(self.objective) - len(coefficients)))
        matrix = sparse.vstack([self.matrix, sparse.csc_array(row[None])], format="csc")
        row_bounds = np.vstack([self.row_bounds, [-np.inf, upper_bound]])
        return replace(self, matrix=matrix, row_bounds=row_bounds)

    def make_statistics(self, node_count: int | None, seconds: float) -> SolveStatistics:
        row_count, column_count = self.matrix.shape
        return SolveStatistics(column_count, row_count, self.matrix.nnz, node_count, seconds)

    def compute_root_bound(self, deadline: Deadline) -> float:
        """Return the optimum of the LP relaxation, or infinity if it was not solved."""
        scale = OBJECTIVE_SCALE / compute_max_magnitude(self.objective)
        scaled = replace(self, objective=self.objective * scale)
        return scaled._run_highs(deadline, None)[0].bound / scale

    def maximize_objective(self, deadline: Deadline, gap: float) -> SolverResult:
        start, scale = time.perf_counter(), OBJECTIVE_SCALE / compute_max_magnitude(self.objective)
        scaled = replace(self, objective=self.objective * scale)
        relaxed, reduced_costs = scaled._run_highs(deadline, None)
        result = scaled._solve_with_fixing(relaxed, reduced_costs, deadline, gap)
        statistics = self.make_statistics(result.statistics.nodes, time.perf_counter() - start)
        statistics = replace(statistics, root_bound=relaxed.bound / scale)
        return replace(result, bound=result.bound / scale, statistics=statistics)

    def _solve_with_fixing(
        self, relaxed: SolverResult, reduced_costs: Floats, deadline: Deadline, gap: float
    ) -> SolverResult:
        """Solve on a growing set of columns until no excluded column can improve the solution."""
        if relaxed.values is None or is_integral(relaxed.values[self.is_integer]):
            return relaxed
        is_fixable = self.is_integer & (self.column_bounds[:, 0] == 0) & (relaxed.values == 0)
        # An upper bound on the objective of any solution in which the column is nonzero.
        upper_bounds = np.where(is_fixable, relaxed.bound - np.abs(reduced_costs), np.inf)
        order = np.argsort(-upper_bounds, kind="stable")
        required_count, optional_count = np.count_nonzero(~is_fixable), _INITIAL_COLUMN_COUNT
        incumbent, score, node_count = None, -np.inf, 0
        while True:
            columns = np.sort(order[: required_count + optional_count])
            excluded_bounds = upper_bounds[order[required_count + optional_count :]]
            warm_start = None if incumbent is None else incumbent[columns]
            result = self._select_columns(columns)._run_highs(deadline, gap, warm_start)[0]
            node_count += result.statistics.nodes or 0
            if result.values is not None and self.objective[columns] @ result.values >= score:
                incumbent = np.zeros(len(self.objective))
                incumbent[columns] = result.values
                score = float(self.objective @ incumbent)
            bound = min(max(result.bound, excluded_bounds.max(initial=-np.inf)), relaxed.bound)
            threshold = -np.inf
            if incumbent is not None:
                threshold = score + max(gap * abs(score), _ABSOLUTE_GAP_TOLERANCE)
            improving_count = int(np.count_nonzero(excluded_bounds > threshold))
            if not (result.proved and improving_count):
                proved = result.proved and (not gap or bound <= score + _ABSOLUTE_GAP_TOLERANCE)
                notes = result.notes or (() if proved else (f"stopped within a gap of {gap:g}",))
                return SolverResult(
                    incumbent, proved, bound, notes, SolveStatistics(nodes=node_count)
                )
            optional_count = min(optional_count + improving_count, optional_count * _GROWTH_FACTOR)

    def _select_columns(self, columns: Ints) -> Self:
        return replace(
            self,
            objective=self.objective[columns],
            matrix=self.matrix[:, columns],
            column_bounds=self.column_bounds[columns],
            is_integer=self.is_integer[columns],
        )

    def _run_highs(
        self, deadline: Deadline, gap: float | None, warm_start: Floats | None = None
    ) -> tuple[SolverResult, Floats]:
        """Return the result and the reduced costs; `gap=None` solves the LP relaxation."""
        highs, matrix = highspy.Highs(), self.matrix
        options = make_highs_options(deadline)
        if gap is not None:
            # By default HiGHS reports optimality at a relative gap of 1e-4 or an absolute 1e-6.
            options |= {"mip_rel_gap": float(gap), "mip_abs_gap": 0.0, "presolve": "on"}
        for name, value in options.items():
            highs.setOptionValue(name, value)
        highs.passModel(
            *matrix.shape[::-1],
            matrix.nnz,
            int(highspy.MatrixFormat.kColwise),
            int(highspy.ObjSense.kMaximize),
            0.0,
            self.objective,
            *self.column_bounds.T,
            *self.row_bounds.T,
            matrix.indptr,
            matrix.indices,
            matrix.data,
            self.is_integer & (gap is not None),
        )
        if warm_start is not None:
            highs.setSolution(len(warm_start), np.arange(len(warm_start)), warm_start)
        highs.run()
        status, info, solution = highs.getModelStatus().name, highs.getInfo(), highs.getSolution()
        if gap is None:
            has_solution = status == "kOptimal"
            bound = info.objective_function_value if has_solution else np.inf
        else:
            has_solution = info.primal_solution_status == highspy.kSolutionStatusFeasible
            bound = info.mip_dual_bound if has_solution else np.inf
        values = np.array(solution.col_value) if has_solution else None
        result = SolverResult.from_status(status, values, bound, deadline)
        statistics = SolveStatistics(nodes=max(info.mip_node_count, 0))
        return replace(result, statistics=statistics), np.array(solution.col_dual)
