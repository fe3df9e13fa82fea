"""Terminal reports on a model."""

import math

from binwright.console.output import print_frame, print_line, print_table
from binwright.stability.model.holdout import HoldoutResult
from binwright.stability.model.refits import METRIC_GUIDELINES, SHAPResult
from binwright.stability.output.messages import DIAGNOSTIC_NOTICE
from binwright.stability.output.reports import print_curves, print_paragraph, print_report
from binwright.stability.results import check_result_type

_METRIC_DESCRIPTIONS = {
    "relationship": "how differently a model of each set uses the features",
    "population": "how far the training model's SHAP values moved",
    "rank_correlation": "of the features' importances",
    "topk_overlap": "of the leading features",
    "direction_flip_rate": "the share of importance whose effect reversed",
}


@print_report.register
def _print_shap_report(result: SHAPResult) -> None:
    print_line(f"SHAP stability: complexity {result.complexity_score:z.4f}")
    print_line(
        "Tested: does a model refitted on resampled rows explain the same rows the same way?"
    )
    print_line("The resamples share one sample, so drift was not tested.")
    print_line()
    rows = []
    for name, value in result.metrics.items():
        guideline = METRIC_GUIDELINES[name]
        limit = f"{'above' if guideline.higher_is_better else 'below'} {guideline.limit:g}"
        rows.append((name, value, limit, guideline.is_met(value)))
    print_table(["metric", "value", "guide", "met"], rows)
    print_curves(result.learning_curves)
    print_line()
    print_frame(result.summary)
    print_line()
    print_line(DIAGNOSTIC_NOTICE)


@print_report.register
def print_holdout_report(result: HoldoutResult) -> None:
    """Print the drift grade, its metrics and the drift of each feature.

    Parameters
    ----------
    result : HoldoutResult
        A result of `TrainHoldoutStability.compare`.
    """
    check_result_type(result, HoldoutResult, "TrainHoldoutStability.compare")
    print_line(f"Drift from {result.n_train:,} training rows to {result.n_holdout:,} holdout rows")
    print_line(
        f"Grade {result.drift_grade} (score {result.drift_score:.3f}; A is no drift, F severe)"
    )
    if math.isnan(result.drift_metrics["relationship"]):
        print_paragraph(
            "Only the population was tested. Without the holdout's target, a change in the "
            "relationship between the features and the target, even a reversal, was not tested."
        )
    else:
        print_line("Tested: the population, and each feature's main effect on the target.")
    print_line()
    rows = [
        (name, value, _METRIC_DESCRIPTIONS[name]) for name, value in result.drift_metrics.items()
    ]
    print_table(["metric", "value", "meaning"], rows)
    print_line()
    print_frame(result.feature_drift)
    print_line()
    print_line(DIAGNOSTIC_NOTICE)
