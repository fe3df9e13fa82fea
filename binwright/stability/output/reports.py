"""Terminal reports on a feature, a confidence interval and a panel."""

from functools import singledispatch
from textwrap import wrap
from typing import Any

from binwright.base.errors import BinwrightError
from binwright.console.output import format_count, print_frame, print_line, print_table
from binwright.stability.curves import LearningCurve
from binwright.stability.meta_bootstrap import MetaBootstrapResult
from binwright.stability.output import messages
from binwright.stability.panel import PanelResult
from binwright.stability.results import PermutationResult, StabilityResult

_P_VALUE_FORMATS = {"p": ".3f", "q": ".3f", "p_value": ".3f"}


def print_paragraph(text: str) -> None:
    for line in wrap(text, 96):
        print_line(line)


@singledispatch
def print_report(result: object) -> None:
    """Print a stability result, including which tests were run.

    Parameters
    ----------
    result : object
        A result of the `fit`, `fit_panel` or `compare` method of any analyser.

    Examples
    --------
    >>> from binwright.stability import PermutationBaseline
    >>> print_report(PermutationBaseline().fit({"x": range(200)}, "x"))  # doctest: +ELLIPSIS
    Stability of x (numerical, 0.0% missing)
    200 rows, no target
    ...
    """
    raise BinwrightError(
        f"expected a result of fit, fit_panel or compare, not a {type(result).__name__}"
    )


@print_report.register
def _print_feature(result: PermutationResult) -> None:
    """Print the sample, the tests and, for a `StabilityResult`, the curves and WoE profiles."""
    meta = result.meta
    print_line(
        f"Stability of {meta.feature} ({meta.feature_type}, {meta.missing_rate:.1%} missing)"
    )
    for line in messages.format_sample_lines(meta):
        print_line(line)
    print_line()
    print_line(f"Verdict: {result.band}" + (f" (p = {result.p_value:.3f})" if result.tests else ""))
    print_paragraph(messages.format_conclusion(result))
    print_line(
        f"Complexity {result.complexity_score:z.4f} (structural), "
        f"volume {result.volume_score:.4f} (sampling noise)"
    )
    if result.censoring_flag:
        print_paragraph(f"Censoring: {result.censoring_detail}.")
    if result.tests:
        print_line()
        rows = [
            (
                name,
                test.observed,
                test.null_mean,
                test.excess,
                test.p_value,
                messages.TEST_QUESTIONS[name],
            )
            for name, test in result.tests.items()
        ]
        print_table(
            ["test", "observed", "by chance", "excess", "p", "asks"], rows, _P_VALUE_FORMATS
        )
    if isinstance(result, StabilityResult):
        print_curves(result.learning_curves)
        _print_woe(result)
    print_line()
    print_line(messages.DIAGNOSTIC_NOTICE)


def print_curves(curves: dict[str, LearningCurve]) -> None:
    print_line()
    print_line("Learning curves: deviation = k / rows^alpha + floor")
    sizes = [f"at {size:,}" for size in next(iter(curves.values())).extrapolations]
    rows = [
        (
            name,
            curve.k,
            curve.alpha,
            curve.floor,
            curve.r2,
            *curve.extrapolations.values(),
            curve.anomalous,
        )
        for name, curve in curves.items()
    ]
    names = ["metric", "k", "alpha", "floor", "r2", *sizes, "anomalous"]
    print_table(names, rows, {"k": ".3f", "alpha": ".2f", "r2": ".2f"})


def _print_woe(result: StabilityResult) -> None:
    if result.woe_profiles.empty:
        return
    print_line()
    print_line(f"WoE over resamples of all rows; {result.non_monotone_rate:.0%} are not monotone")
    print_frame(result.woe_profiles, {"sign_flip_rate": ".0%"})


@print_report.register
def _print_interval(result: MetaBootstrapResult) -> None:
    print_line(
        f"Stability of {result.meta.feature} over {len(result.scores)} splits ({result.strategy})"
    )
    for line in messages.format_sample_lines(result.meta):
        print_line(line)
    print_line()
    rows = [
        (name, spread.mean_complexity, spread.std_complexity, spread.ci_lower, spread.ci_upper)
        for name, spread in result.complexity_scores_by_category.items()
    ]
    print_table(["score", "mean", "sd", "95% from", "to"], rows)
    print_line()
    print_line(messages.DIAGNOSTIC_NOTICE)


@print_report.register(PanelResult)
def _print_panel(panel: PanelResult[Any]) -> None:
    """Print one line per feature, the most stable first, with the tests run and their findings."""
    results, summary = panel.results, panel.summary
    for line in messages.format_sample_lines(panel.sample):
        print_line(line)
    print_line()
    rows = [
        (
            *(row.feature, row.complexity_score, row.volume_score, row.band),
            *(row.p_value, row.q_value, _format_findings(results[row.feature])),
        )
        for row in summary.itertuples()
    ]
    print_table(
        ["feature", "complexity", "volume", "band", "p", "q", "found"], rows, _P_VALUE_FORMATS
    )
    for name, reason in panel.skipped.items():
        print_line(f"Skipped {name}: {reason}")
    print_line()
    if tested_count := sum(bool(result.tests) for result in results.values()):
        flagged_count = summary["significant"].sum()
        tested_text = format_count(tested_count, "tested feature")
        print_line(f"Structural instability was found in {flagged_count} of {tested_text}.")
    else:
        print_line("No feature could be tested for structure, so they are ranked by volume.")
    print_line(
        "Complexity is structural change beyond chance; volume is noise, which more rows reduce."
    )
    for name, question in messages.TEST_QUESTIONS.items():
        if tested_count := sum(name in result.tests for result in results.values()):
            print_line(f"  {name} ({tested_count} tested): {question}")
    if summary["censoring_flag"].any():
        print_line("  censoring: an end of the feature looks clipped or cut off.")
    print_line(messages.DIAGNOSTIC_NOTICE)


def _format_findings(result: PermutationResult) -> str:
    return ", ".join(result.findings + ["censoring"] * result.censoring_flag)
