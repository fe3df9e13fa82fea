"""Contract checks for built-in and custom methods, constraints and objectives."""

from binwright.testing.brute_force import best_by_brute_force
from binwright.testing.contracts import check_contracts, check_method
from binwright.testing.properties import check_constraint, check_objective
from binwright.testing.recount import find_violations
from binwright.testing.strategies import Sample, constraint_options, samples

__all__ = [
    "Sample",
    "best_by_brute_force",
    "check_constraint",
    "check_contracts",
    "check_method",
    "check_objective",
    "constraint_options",
    "find_violations",
    "samples",
]
