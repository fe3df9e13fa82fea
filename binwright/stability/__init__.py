"""Separate sampling noise, which decreases with the row count, from structural change.

See docs/guide/stability.md for features, and docs/guide/model-stability.md for models.
`output.messages.format_conclusion` is internal API for `binwright.reporting`.
"""

from binwright.stability.bootstrap import BootstrapStability
from binwright.stability.curves import LearningCurve
from binwright.stability.imbalance import ImbalanceError
from binwright.stability.instabilities import InstabilityType
from binwright.stability.meta_bootstrap import (
    MetaBootstrap,
    MetaBootstrapResult,
    ScoreSpread,
    SplitStrategy,
)
from binwright.stability.model.holdout import HoldoutResult, TrainHoldoutStability
from binwright.stability.model.refits import SHAPResult, SHAPStability
from binwright.stability.model.views import compare_views
from binwright.stability.output.exports import panel_to_csv, to_csv
from binwright.stability.output.figures import plot_panel, plot_results
from binwright.stability.output.model_reports import print_holdout_report
from binwright.stability.output.reports import print_report
from binwright.stability.panel import PanelResult
from binwright.stability.permutation import PermutationBaseline
from binwright.stability.reliability import ReliabilityConfig, ReliabilityResult, ReliabilityScorer
from binwright.stability.results import (
    FeatureMeta,
    NullTest,
    PermutationResult,
    StabilityResult,
    get_complexity_score,
)
from binwright.stability.synthetic import SyntheticMetadata, SyntheticValidation, ValidationResult
from binwright.stability.weights import DEFAULT_WEIGHTS, get_metric_category

__all__ = [
    "DEFAULT_WEIGHTS",
    "BootstrapStability",
    "FeatureMeta",
    "HoldoutResult",
    "ImbalanceError",
    "InstabilityType",
    "LearningCurve",
    "MetaBootstrap",
    "MetaBootstrapResult",
    "NullTest",
    "PanelResult",
    "PermutationBaseline",
    "PermutationResult",
    "ReliabilityConfig",
    "ReliabilityResult",
    "ReliabilityScorer",
    "SHAPResult",
    "SHAPStability",
    "ScoreSpread",
    "SplitStrategy",
    "StabilityResult",
    "SyntheticMetadata",
    "SyntheticValidation",
    "TrainHoldoutStability",
    "ValidationResult",
    "compare_views",
    "get_complexity_score",
    "get_metric_category",
    "panel_to_csv",
    "plot_panel",
    "plot_results",
    "print_holdout_report",
    "print_report",
    "to_csv",
]
