"""Binning methods that are formulated as mathematical programs or recursions.

The public API is the method classes in `__all__`. The subpackages are internal: `dp`, `branching`,
`grouping` and `mip` serve those methods, `rectangles` serves `bw.fit_2d`, and `piecewise` serves
`bw.fit_piecewise`.
"""

from binwright.core.builtin_constraints import MaxConcentration
from binwright.formulations.branch_and_bound import BranchAndBound
from binwright.formulations.dynamic_program import DynamicProgram
from binwright.formulations.isotonic_regression import IsotonicRegression
from binwright.formulations.linear_program import LinearProgram
from binwright.formulations.mixed_integer_program import MixedIntegerProgram
from binwright.formulations.regression_program import RegressionProgram
from binwright.formulations.supervised_path import SupervisedPath

__all__ = [
    "BranchAndBound",
    "DynamicProgram",
    "IsotonicRegression",
    "LinearProgram",
    "MaxConcentration",
    "MixedIntegerProgram",
    "RegressionProgram",
    "SupervisedPath",
]
