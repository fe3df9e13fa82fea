"""Conversions between Pyomo or CVXPY models and sparse arrays."""

from itertools import pairwise
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import InfeasibleConstraintException
from pyomo.core.expr import LinearExpression, MonomialTermExpression
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat

from binwright.base.arrays import Floats
from binwright.formulations.mip.highs import MODEL_BUILD_LOCK
from binwright.formulations.mip.matrix_program import MatrixProgram


def compile_model(model: Any) -> MatrixProgram | None:
    """Compile with `model.use` as the leading columns; None if a constant constraint is false."""
    # Pyomo's own HiGHS interface redirects the process's output, which is not thread-safe.
    with MODEL_BUILD_LOCK:
        for variable in model.use.values():
            if variable.fixed:  # the compiler would drop the column of a fixed variable
                variable.bounds = variable.value, variable.value
                variable.unfix()
        try:
            form = LinearStandardFormCompiler().write(
                model,
                format=StandardFormFormat.MIXED_STANDARD_FORM,
                set_sense=pyo.maximize,
                column_order=[model.use],
            )
        except InfeasibleConstraintException:
            return None
    senses, rhs = np.array([row.bound_type for row in form.rows]), np.array(form.rhs, float)
    row_bounds = np.where([senses > 0, senses < 0], [[-np.inf], [np.inf]], rhs).T
    column_bounds = np.array([variable.bounds for variable in form.columns], float)
    column_bounds = np.where(np.isnan(column_bounds), [-np.inf, np.inf], column_bounds)
    is_integer = np.array([variable.is_integer() for variable in form.columns])
    objective, offset = form.c.toarray()[0], float(form.c_offset[0])
    return MatrixProgram(objective, form.A, row_bounds, column_bounds, is_integer, offset)


def compile_lp(program: Any) -> MatrixProgram:
    """Compile a CVXPY linear program, as a maximisation without its constant term."""
    data = program.get_problem_data("HIGHS")[0]
    rhs, column_count = data["b"], len(data["c"])
    is_equation = np.arange(len(rhs)) < data["dims"].zero
    row_bounds = np.column_stack([np.where(is_equation, rhs, -np.inf), rhs])
    column_bounds = np.column_stack([data["lower_bounds"], data["upper_bounds"]])
    is_integer = np.zeros(column_count, bool)
    return MatrixProgram(-data["c"], data["A"], row_bounds, column_bounds, is_integer)


def build_pyomo_model(program: MatrixProgram) -> Any:
    """Return `program` as a model with the variables `x`, an `objective` and the list `rows`."""
    model = pyo.ConcreteModel("binning")
    model.x = pyo.Var(
        range(len(program.objective)),
        domain=lambda _, index: pyo.Integers if program.is_integer[index] else pyo.Reals,
        bounds=lambda _, index: tuple(program.column_bounds[index].tolist()),
    )
    variables = list(model.x.values())
    score = make_linear_expression(program.objective.tolist(), variables)
    model.objective = pyo.Objective(expr=score, sense=pyo.maximize)
    add_rows(model, "rows", program.matrix.tocsr(), variables, program.row_bounds)
    return model


def add_rows(model: Any, name: str, matrix: Any, variables: list[Any], bounds: Floats) -> None:
    """Add the constraint list `name`: the CSR `matrix @ variables` is within `bounds` (rows, 2)."""
    model.add_component(name, rows := pyo.ConstraintList())
    coefficients = matrix.data.tolist()
    terms = [variables[index] for index in matrix.indices.tolist()]
    for (start, stop), (lower, upper) in zip(pairwise(matrix.indptr), bounds.tolist(), strict=True):
        expression = make_linear_expression(coefficients[start:stop], terms[start:stop])
        rows.add((expression, lower) if lower == upper else (lower, expression, upper))


def make_linear_expression(coefficients: list[float], variables: Any) -> Any:
    return LinearExpression(
        [
            variable if coefficient == 1 else MonomialTermExpression((coefficient, variable))
            for coefficient, variable in zip(coefficients, variables, strict=True)
        ]
    )
