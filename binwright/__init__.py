"""Optimal binning, Weight of Evidence and feature stability."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each name loads its module on first use, so that importing the package costs nothing.
_MODULE_BY_NAME = {
    "Binning": "results.binning",
    "JointScorecard": "estimators.joint_scorecard",
    "MaxPointRange": "scoring.joint.point_constraints",
    "NoBetterThan": "scoring.joint.point_constraints",
    "PinnedPoints": "scoring.joint.point_constraints",
    "Binning2D": "results.binning_2d",
    "BinwrightError": "base.errors",
    "BinwrightWarning": "base.errors",
    "ColumnError": "base.errors",
    "ContinuousBinning": "results.continuous",
    "MulticlassBinning": "results.multiclass",
    "TargetBinner": "estimators.target_binner",
    "MaxConcentration": "core.builtin_constraints",
    "DemographicParity": "core.builtin_constraints",
    "Options": "fitting.options",
    "PiecewiseBinning": "results.piecewise",
    "WoEBinner": "estimators.binner",
    "WoEEncoder": "estimators.encoder",
    "Scorecard": "estimators.scorecard",
    "run_recipe": "cli.recipe.running",
    "screen": "scoring.screening",
    "compare": "comparison.compare",
    "compare_scorecards": "estimators.decision_functions",
    "infer_rejects": "estimators.decision_functions",
    "Grades": "scoring.grades",
    "demo_loans": "datasets",
    "fit": "fitting.column",
    "fit_2d": "fitting.pair.fit",
    "fit_large": "large.fitting",
    "fit_large_scorecard": "large.scorecard",
    "fit_piecewise": "fitting.piecewise.fit",
    "score_large": "large.applying",
    "transform_large": "large.applying",
    "methods": "fitting.column",
    "obwoe": "r_style.whole_table",
    "problem": "fitting.column",
}
__all__ = sorted([*_MODULE_BY_NAME, "stability"])  # noqa: RUF100

if TYPE_CHECKING:
    from binwright import stability as stability
    from binwright.base.errors import BinwrightError as BinwrightError
    from binwright.base.errors import BinwrightWarning as BinwrightWarning
    from binwright.base.errors import ColumnError as ColumnError
    from binwright.cli.recipe.running import run_recipe as run_recipe
    from binwright.comparison.compare import compare as compare
    from binwright.core.builtin_constraints import DemographicParity as DemographicParity
    from binwright.core.builtin_constraints import MaxConcentration as MaxConcentration
    from binwright.datasets import demo_loans as demo_loans
    from binwright.estimators.binner import WoEBinner as WoEBinner
    from binwright.estimators.decision_functions import compare_scorecards as compare_scorecards
    from binwright.estimators.decision_functions import infer_rejects as infer_rejects
    from binwright.estimators.encoder import WoEEncoder as WoEEncoder
    from binwright.estimators.joint_scorecard import JointScorecard as JointScorecard
    from binwright.estimators.scorecard import Scorecard as Scorecard
    from binwright.estimators.target_binner import TargetBinner as TargetBinner
    from binwright.fitting.column import fit as fit
    from binwright.fitting.column import methods as methods
    from binwright.fitting.column import problem as problem
    from binwright.fitting.options import Options as Options
    from binwright.fitting.pair.fit import fit_2d as fit_2d
    from binwright.fitting.piecewise.fit import fit_piecewise as fit_piecewise
    from binwright.large.applying import score_large as score_large
    from binwright.large.applying import transform_large as transform_large
    from binwright.large.fitting import fit_large as fit_large
    from binwright.large.scorecard import fit_large_scorecard as fit_large_scorecard
    from binwright.r_style.whole_table import obwoe as obwoe
    from binwright.results.binning import Binning as Binning
    from binwright.results.binning_2d import Binning2D as Binning2D
    from binwright.results.continuous import ContinuousBinning as ContinuousBinning
    from binwright.results.multiclass import MulticlassBinning as MulticlassBinning
    from binwright.results.piecewise import PiecewiseBinning as PiecewiseBinning
    from binwright.scoring.grades import Grades as Grades
    from binwright.scoring.joint.point_constraints import MaxPointRange as MaxPointRange
    from binwright.scoring.joint.point_constraints import NoBetterThan as NoBetterThan
    from binwright.scoring.joint.point_constraints import PinnedPoints as PinnedPoints
    from binwright.scoring.screening import screen as screen


def __getattr__(name: str) -> Any:
    if name == "stability":
        return import_module("binwright.stability")
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'binwright' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"binwright.{_MODULE_BY_NAME[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
